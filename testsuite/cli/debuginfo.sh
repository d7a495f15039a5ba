# SPDX-License-Identifier: GPL-2.0
# Where debuginfo is found, and what is said when it or a value is not there.

# shellcheck source=testsuite/values.sh
source "$SOURCE/testsuite/values.sh"

setup() {
	export KERNEL=6.12
	need_guest
	unset DEBUGINFOD_URLS SONDE_DEBUGINFO_PATH
}

# check SCRIPT: only elaborates it.
check() {
	run sonde -r "$KERNEL" -p2 -e "$1"
}

# refused SCRIPT CAUSE [REMEDY]: both are regular expressions.
refused() {
	check "$1"
	expect_status 1
	expect_match stderr "error: $2"
	expect_match stderr "${3:+help: $3}"
}

# expect_described PROGRAM
expect_described() {
	run sonde -r "$KERNEL" -L "process(\"$1\").function(\"members\")"
	expect_status 0
	expect_match stdout ' \$r:struct record\* \$colour:enum colour$'
}

test_missing_names_come_with_those_that_exist() {
	local at='probe process("./t").function("members")'

	build_values t gcc -O2 -g
	refused "$at"' { print($color) }' "there is no '.color'" 'the variables there are .r .colour$'
	refused "$at"' { print($r->botom) }' "'struct record' has no member 'botom'" \
		"did you mean 'bottom'\? its members are flags, packed, whole, bottom, top, grid, "
	refused "$at"' { print(@cast($r, "recrod")->top) }' ".* has no type 'recrod'" \
		"did you mean 'record'"
	refused "$at"' { print(@var("anser")) }' "cannot find a variable 'anser'" \
		"did you mean 'answer'"
	refused "$at"'.return { print($return) }' "'members' returns nothing"
	refused 'probe begin { print(@var("twin", "./t")) }' \
		"there are several variables named 'twin', in .*/values.c, .*/other.c" \
		'choose one, as in @var\("twin@values.c"\)'
}

test_optimised_out_values_say_where_they_are() {
	local before after

	before=$(line_of before) after=$(line_of after)
	build_values t gcc -O2 -g
	refused 'probe process("./t").statement("forgetful@values.c:'"$after"'") { print($early) }' \
		"'early' is optimised out here" \
		"a .statement probe can read it at lines $((before - 3))-[0-9]+ of values.c"
	run sonde --runtime=user -c ./t -e 'probe process.statement("forgetful@values.c:'"$after"'") {
		printdln(" ", "shown", $early$, @defined($early), @defined($early$))
	}'
	expect_match stdout '^shown \? 0 0$'
	refused 'probe process("./t").function("forgetful") { print($sum) }' \
		"'sum' has no value yet at the entry of 'forgetful'" "a .statement probe .*-$((after + 1)) "
}

test_clones_give_no_guesses() {
	use_fixtures clone
	nm clone >symbols
	expect_match symbols ' pick\..*isra.*\.cold$'
	refused 'probe process("./clone").function("pick") { print($dropped) }' \
		"'dropped' is optimised out of 'pick\..*isra"
	refused 'probe process("./clone").function("pick") { print($from->weight) }' \
		"'from' is optimised out of"
	refused 'probe process("./clone").function("pick").return { print($return) }' \
		"the result of 'pick' may be optimised out"

	# clang drops a parameter without renaming the function.
	build_values t clang -O2 -g
	refused 'probe process("./t").function("pick") { print($dropped) }' "'dropped' is optimised out"
}

test_what_btf_does_not_say() {
	local dbg='install linux-image-.*-dbg' clone="'brd_alloc\.isra\.0'"

	# Whether BTF describes such a clone at all depends on the pahole that built the kernel.
	refused 'probe module("brd").function("brd_alloc") { print($i) }' \
		".*(the variables of $clone|has made $clone of 'brd_alloc'): module 'brd' has no DWARF" "$dbg"
	refused 'probe kernel.function("name_show") { print($buf) }' \
		".*BTF does not say which of the functions named 'name_show'" "$dbg"
	refused 'probe begin { print(@var("avenrun")) }' "nothing describes the type of 'avenrun'"
	check 'probe begin { print(@cast(&@var("avenrun"), "long")[1], @var("jiffies")) }
		probe kernel.function("__x64_sys_setuid") { print($regs->di) }'
	expect_status 0
}

test_missing_debuginfo_lists_the_paths_tried() {
	local script='probe process("./t").statement("*@values.c:*") {}'

	build_values t gcc -O2 -g
	split_off t t.debug
	objcopy --add-gnu-debuglink=t.debug t
	expect_described ./t

	mv t.debug whole.debug
	refused "$script" "'$PWD/t' has no DWARF debuginfo; tried /usr/lib/debug/$(build_id_path t), $PWD/t.debug, " \
		'build it with -g'
	head -c 3000 whole.debug >t.debug
	refused "$script" ".* $PWD/t.debug \(unreadable\)"
	build_values t.debug gcc -O1 -g
	refused "$script" ".* $PWD/t.debug \(of another build\)"
}

test_reduced_debuginfo_is_not_taken_for_the_whole() {
	build_values t gcc -O2 -g1
	refused 'probe process("./t").function("widths").return { print($return) }' \
		"nothing describes the variables of 'widths'" '.* build it with -g and not -g1'
}

test_missing_dwz_file() {
	need dwz
	build_values t gcc -O2 -g
	build_values u gcc -O1 -g
	dwz -m common.debug t u
	expect_described ./t
	rm common.debug
	refused 'probe process("./t").statement("*@values.c:*") {}' \
		"part of the DWARF of .* is in 'common.debug', which is missing"
}

# The client reads file: URLs as it does those of a server.
test_debuginfod_is_asked_only_if_set_up() {
	local id

	need debuginfod-find
	build_values t gcc -O2 -g
	id=$(readelf -n t | sed -n 's/.*Build ID: //p')
	split_off t "server/buildid/$id/debuginfo"
	export DEBUGINFOD_CACHE_PATH=$PWD/fetched

	refused 'probe process("./t").statement("*@values.c:*") {}' '.* has no DWARF'
	[[ ! -e fetched ]] || fail 'debuginfod was asked'
	refused 'probe debuginfod.process("./t").function("main") {}' 'no debuginfod server is named'
	DEBUGINFOD_URLS=file://$PWD/server expect_described ./t
	DEBUGINFOD_URLS=file://$PWD/server run sonde -l 'debuginfod.process("./t").function("main")'
	expect_match stdout 'function\("main@.*values.c:[0-9]+"\)$'
	DEBUGINFOD_URLS=file://$PWD/empty DEBUGINFOD_CACHE_PATH=$PWD/none \
		refused 'probe process("./t").statement("*@values.c:*") {}' ".* tried .*, file://$PWD/empty"
}

# patch_bytes FILE OFFSET BYTES
patch_bytes() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_truncated_and_foreign_files() {
	local probe='probe process("./bad").function("main") {}' size

	build_values t gcc -O2 -g
	for size in 20 100 5000 $(($(stat -c %s t) - 1)); do
		head -c "$size" t >bad
		refused "$probe" ".*bad' is (truncated|cut short)"
	done
	cp t bad
	patch_bytes bad 18 '\xb7'
	refused "$probe" ".*bad' is built for another kind of machine"
	echo 'no program' >bad
	refused "$probe" ".*bad' is not an ELF file"
	cp t bad.ko
	refused 'probe module("./bad.ko").function("main") {}' ".*bad.ko' is not a kernel module"
}

# Whatever is said of it, damaged DWARF must not crash or hang the translator.
test_damaged_dwarf() {
	local section offset size round

	build_values t gcc -O2 -g
	RANDOM=1
	for section in info abbrev loclists rnglists line; do
		read -r size offset < <(objdump -h t | awk -v s=".debug_$section" '$2 == s { print $3, $6 }')
		for ((round = 0; round < ${DAMAGE_ROUNDS:-4}; round++)); do
			cp t bad
			for _ in 1 2 3 4; do
				patch_bytes bad $((0x$offset + RANDOM % 0x$size)) "\\x$((RANDOM % 100))"
			done
			check 'probe process("./bad").statement("*@values.c:*") { print($$vars$$) }'
			((status <= 1)) || fail "status $status in round $round on .debug_$section"
		done
	done
}
