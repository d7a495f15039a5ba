# SPDX-License-Identifier: GPL-2.0
# The tapsets that other packages install for SystemTap.
# shellcheck disable=SC2016 # scripts have dollars of their own

readonly TAPSETS=share/systemtap/tapset

setup() {
	mkdir -p "$TAPSETS"
	unset SYSTEMTAP_TAPSET
	export SONDE_RUNTIMES=user XDG_DATA_DIRS=/absent:$PWD/share
}

# install_tapset FILE LINE...
install_tapset() {
	mkdir -p "$(dirname "$TAPSETS/$1")"
	printf '%s\n' "${@:2}" >"$TAPSETS/$1"
}

# prints OUTPUT ARGUMENT...
prints() {
	run sonde "${@:2}"
	expect_status 0
	expect_stdout "$1"
	expect_stderr
}

test_an_alias_brings_what_it_needs() {
	cp "$FIXTURES/fib" .
	install_tapset fib.stp "probe fib.step = process(\"$PWD/fib\").function(\"fib\") { what = title(@twice(1)) }"
	install_tapset "$(uname -m)/titles.stp" 'function title(n) { return words[n] }'
	install_tapset s390/titles.stp 'function title(n) { return "of another CPU" }'
	install_tapset words.stp 'global words probe begin { words[2] = "step" }'
	install_tapset twice.stpm '@define twice(n) %( (2 * @n) %)'
	install_tapset idle.stp 'function idle() { return 1 } probe begin { println("idle") } probe onemore = end {}'
	run sonde -e 'global n probe fib.* { n[what]++ }' -c ./fib
	expect_match stdout '^n\["step"\]=1973$'
	expect_no_match stdout idle
	prints 'fib.step' -l 'fib.*'
	prints 8 -e 'probe oneshot { println(@twice(4)) }'
	prints $'onemore\noneshot' -l 'one*'
	sonde --dump-functions >functions
	expect_match functions '^idle:unknown \(\)$'
}

test_other_folders() {
	mkdir chosen lib
	echo 'function far() { return 7 }' >chosen/far.stp
	echo 'function near() { return far() }' >lib/near.stp
	SYSTEMTAP_TAPSET=$PWD/chosen prints 7 -I lib -e 'probe oneshot { println(near()) }'
}

test_a_script_that_uses_none_is_left_alone() {
	install_tapset broken.stp 'probe pet.cat = begin { ((( }'
	install_tapset broken.stpm '@define count(x) %( 9 %) junk'
	install_tapset binary.stp $'\xff\xfe\x01'
	install_tapset clash.stp 'global n = 100, argc function strlen(s) { return 9 }' \
		'probe oneshot = end {} probe pet.dog = begin { println($3) }'
	install_tapset good.stp 'function good() { return 1 }'
	mkfifo "$TAPSETS/pipe.stp"
	ln -s . "$TAPSETS/loop"
	prints 14 -W -e 'probe oneshot { n++; println(n, strlen("four")) }'
	prints 141 -W -e 'global s probe oneshot, pet.cat? { n++; s <<< good(); println(n, strlen("four"), @count(s)) }'
}

test_a_file_that_does_not_parse_is_named_to_those_who_need_it() {
	install_tapset broken.stp 'probe pet.cat = begin { ((( }'
	run sonde -e 'probe pet.cat {}'
	expect_status 1
	expect_match stderr "warning: .*/broken.stp may define this, but cannot be parsed"
	expect_match stderr "help: .*/broken.stp:1:[0-9]+: error: "
	expect_match stderr "error: unknown probe point 'pet.cat'"
}

test_names_that_are_taken_keep_their_meaning() {
	local version

	for version in 1 2; do
		install_tapset "pet$version.stp" "global version = $version function strlen(s) { return 9 }" \
			"probe pet.cat = begin(-$version) { name = sprint(version, strlen(\"\")) }" \
			'probe oneshot = end { println("not ours") }'
	done
	run sonde -e 'probe pet.cat { println(name) } probe oneshot { println(strlen("four")) }'
	expect_stdout 29 19 4
	expect_stderr
}

# Stand-ins for SystemTap's library, and for the package manager that knows it.
test_the_tapsets_of_systemtap_are_left_out() {
	local script

	install_tapset own.stp 'function own() { return 1 }'
	install_tapset linux/deep.stp 'function deep() { return 1 }'
	install_tapset other.stp 'function other() { return 2 }'
	mkdir bin
	ln -s /bin/false bin/rpm
	ln -s /bin/false bin/pacman
	printf '%s\n' '#!/bin/sh' "cat '$PWD/owned'" >bin/dpkg-query
	chmod +x bin/dpkg-query
	PATH=$PWD/bin:$PATH

	realpath "$TAPSETS"/{own,linux/deep}.stp >owned
	prints 2 -e 'probe oneshot { println(other()) }'
	XDG_DATA_DIRS=/absent prints 2 -I "$TAPSETS" -e 'probe oneshot { println(other()) }'
	for script in own deep; do
		run sonde -I share -I "$TAPSETS/linux" -e "probe oneshot { $script() }"
		expect_match stderr "unknown function '$script'"
	done
	: >owned
	run sonde -v -e '@define same(n) %( @n %) probe oneshot { println(@same(1)) }'
	expect_no_match stderr '^leaving out'
	run sonde -v -e 'probe oneshot { other() }'
	expect_status 1
	expect_match stderr "^leaving out .*: no package says which files there are SystemTap's"
}
