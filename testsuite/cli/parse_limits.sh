# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # the dollars belong to the scripts
# Input past a limit of the front end is refused with one error, in bounded memory.

# repeat COUNT TEXT
repeat() {
	yes -- "$2" | head -n "$1" | tr -d '\n'
}

# refused MESSAGE [ARG...]: the script on stdin gets this error and no other.
refused() {
	cat >big.stp
	run prlimit --as=$((1 << 30)) sonde -p1 big.stp "${@:2}"
	expect_status 1
	expect_equal "$(sed -n 's/^[^ ]* error: //p' stderr)" "$1"
	(($(wc -c <stderr) < 1000)) || fail "the message is too long"
}

accepted() {
	sonde -p1 - >first.stp
	sonde -p1 first.stp | cmp first.stp -
}

test_size() {
	repeat 500000 '# comment ' | refused "'big.stp' is larger than 4 MiB, the limit for a script"
	repeat 1000001 ';' | refused 'the script is longer than 1000000 tokens'
	run sonde -p1 /dev/zero
	expect_status 1
	echo "probe begin { $(repeat 100000 'x = f(1) ') }" | accepted
}

# nest COUNT BEFORE MIDDLE AFTER
nest() {
	echo "probe begin { $(repeat "$1" "$2") $3 $(repeat "$1" "$4") }"
}

test_depth() {
	local shape parts

	for shape in '|x|+x' 'x=|x|' '!|x|' 'f(|x|)' '{|x|}' '|$x|->y' 'x?x:|x|' 'a[|x|]' \
		'if(x)x else |x|' 'foreach(k in a)|x|' 'for(;;)|x|'; do
		IFS='|' read -ra parts <<<"$shape|"
		nest 990 "${parts[@]}" | accepted
		nest 1000 "${parts[@]}" | refused 'this is nested more than 1000 levels deep'
		nest 50000 "${parts[@]}" | refused 'this is nested more than 1000 levels deep'
	done
	nest 100000 '(' x ')' | refused 'this is nested more than 1000 levels deep'
	echo "probe $(repeat 100000 '{')" | refused 'this is nested more than 1000 levels deep'
}

# doubling TEXT: a macro that stands for the text 2^40 times.
doubling() {
	local i

	echo "@define m0 %( $1 %)"
	for i in {1..40}; do
		echo "@define m$i %( @m$((i - 1)) @m$((i - 1)) %)"
	done
	echo 'probe begin { @m40 }'
}

test_macros() {
	local too_much='macros and arguments expand to more than 8 MiB of text'

	doubling '' | refused "$too_much"
	doubling "\"$(repeat 100000 x)\"" | refused "$too_much"
	doubling ';;;;;;;;' | refused 'the script is longer than 1000000 tokens'
	nest 1000 '@1' '' '' | refused "$too_much" "$(repeat 100000 x)"
	{ echo '@define m(x) %( @x %)' && nest 100 '@m(' x ')'; } | accepted
	{ echo '@define m(x) %( @x %)' && nest 101 '@m(' x ')'; } |
		refused "macros nest more than 100 deep at '@m'"
	echo "@define m($(repeat 64 'a,')a) %( %)" | refused 'a macro takes at most 64 parameters'
}

test_conditionals() {
	nest 100 '%( 1 == 1 %? ' x ' %)' | accepted
	nest 50000 '%( 1 == 1 %? ' x ' %)' | refused 'conditionals nest more than 100 deep'
}

test_groups() {
	echo "probe a$(repeat 10 '.{b,c}') {}" | accepted
	echo "probe a$(repeat 60 '.{b,c}') {}" | refused 'this stands for more than 1024 probe points'
	repeat 10000 "probe a$(repeat 10 '.{b,c}') {} " |
		refused 'the probe points that {a,b} stands for take more than 16 MiB'
}
