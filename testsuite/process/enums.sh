# SPDX-License-Identifier: GPL-2.0
# Enums by name and by value.
# shellcheck disable=SC2016 # the dollars belong to the scripts

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

setup() {
	cat >t.c <<-'EOF'
		enum level { BELOW = -2, GROUND = 0, FLOOR = 0, ROOF = 9 };
		typedef enum { READ = 1, WRITE = 2, RUN = 4, TOP = 0x80000000 } mode;
		struct lift { enum level at; mode may : 3; } lift = { ROOF, RUN };
		volatile int sink;
		__attribute__((noipa)) enum level move(enum level to, mode how, struct lift *lift) { sink = how; return to; }
		int main(void) { move(BELOW, READ | RUN, &lift); move(5, TOP, &lift); return 0; }
	EOF
	echo 'enum { ROOF = 9, READ = 3 } other;' >u.c
	gcc -O2 -g -w -o t t.c u.c
}

test_names_and_values() {
	trace -c ./t 'function floor(n) { return @enumname(n, "enum level") }
		probe begin { printdln(" ", @enum("ROOF", "./t"), @enumname(2, "mode", "./t")) }
		probe process("./t").function("move") {
			printdln(" ", @enumname($to), @enumname($how), @enumname($lift->at), @enumname($lift->may),
				$to == @enum("BELOW"), $how == @enum("TOP"), @defined(@enum("CELLAR")))
			printdln(" ", floor(0), floor($to + 11), floor(9 + (1 << 32)), floor(-1))
			println(substr($$parms, 0, strpos($$parms, " lift")))
		}
		probe process("./t").function("move").return { printdln(" ", @enumname($to), @enumname($return), $$return) }'
	expect_output '9 WRITE' \
		'BELOW 5 ROOF RUN 1 0 0' 'GROUND ROOF 4294967305 -1' 'to=BELOW how=READ|RUN' 'BELOW BELOW return=BELOW' \
		'5 TOP ROOF RUN 0 1 0' 'GROUND 16 4294967305 -1' 'to=5 how=TOP' '5 5 return=5'
}

refuses() {
	run translate -p2 -e "probe process(\"./t\").function(\"move\") { println($1) }"
	expect_status 1
	expect_match stderr "error: .*$2"
}

test_refusals_on_user() {
	refuses '@enum("CELLAR")' "has no enumerator 'CELLAR'"
	refuses '@enum("READ")' "several enumerators named 'READ', such as 1 and 3"
	refuses '@enum(execname())' 'must be a string literal'
	refuses '@enumname($lift)' "'.lift' is not an enum: its type is 'struct lift\*'"
	refuses '@enumname(1)' 'it is not known which enum'
	refuses '@enumname(1, "lift")' "'lift' is not an enum"
	refuses '@enumname("ROOF", "level")' 'string'
}
