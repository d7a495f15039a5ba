# SPDX-License-Identifier: GPL-2.0
# testsuite/run itself, on a small suite whose "sonde" runs shell scripts and has no guests.

# program PATH TEXT
program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

setup() {
	mkdir -p build/testsuite/unit testsuite/{unit,cli,guest,script/a,diag/a}
	cp "$SOURCE"/testsuite/{run,lib.sh} testsuite
	echo script/a/one >testsuite/short-form.txt
	echo script/a/two >testsuite/short-form-bpf.txt
	program build/sonde 'shift; exec sh "$@"'
	program build/sonde-guest 'echo "sonde: error: no QEMU" >&2; exit 125'
	private_guest
	unset CI
}

expect_summary() {
	expect_equal "$(tail -n 1 stdout)" "$1"
}

test_scripts_are_compared_with_their_golden_files() {
	printf '%s\n' "# args: 'a b' c" '# status: 3' 'echo "$1"; exit 3' >testsuite/script/a/one.stp
	echo 'a b' >testsuite/script/a/one.out
	run testsuite/run --on=user
	expect_status 0
	expect_stdout 'PASS: script/a/one@user' '1 passed, 0 failed'

	echo other >testsuite/script/a/one.out
	echo 'echo wrong >&2; exit 1' >testsuite/diag/a/two.stp
	run testsuite/run --on=user
	expect_status 1
	expect_match stdout '^    -other$'
	expect_match stdout '^    \+wrong$'
	expect_summary '0 passed, 2 failed'

	run testsuite/run --on=user --update
	expect_file testsuite/diag/a/two.err wrong
	run testsuite/run --on=user
	expect_summary '2 passed, 0 failed'
}

test_functions_pass_fail_skip_and_time_out() {
	printf 'test_%s\n' 'passes() { run echo a; expect_stdout a; }' 'stops() { false; true; }' \
		'differs() { run echo a; expect_stdout; }' 'skips() { skip no reason; }' \
		'hangs() { sleep 1000; }' >testsuite/cli/some.sh
	run testsuite/run passes stops differs skips
	expect_match stdout '^    some.sh:2: failed: false$'
	expect_match stdout '^failed: cli/some:stops: some.sh:2: failed: false'
	expect_match stdout '^SKIP: cli/some:skips \(no reason\)$'
	expect_summary '1 passed, 2 failed, 1 skipped'
	run testsuite/run --timeout=1 hangs
	expect_match stdout 'timed out'
	expect_summary '0 passed, 1 failed'
}

test_each_unit_case_counts() {
	echo cmocka_run_group_tests | tee testsuite/unit/{cases,crash,unbuilt}.c
	program build/testsuite/unit/cases 'printf "ok 1 - a\nnot ok 2 - b\nok 3 - c\n"; exit 1'
	program build/testsuite/unit/crash 'echo "ok 1 - a"; exit 1'
	run testsuite/run
	expect_summary '3 passed, 3 failed'
}

test_missing_guest_fails_only_in_ci() {
	printf '# runtime: kernel\n' >testsuite/script/a/one.stp
	run testsuite/run
	expect_match stdout '^SKIP: script/a/one@6.12 \(no guest: no QEMU\)$'
	expect_summary '0 passed, 0 failed, 2 skipped'
	CI=true run testsuite/run
	expect_status 1
	expect_summary '0 passed, 2 failed'
}

test_pattern_must_match() {
	run testsuite/run nothing
	expect_status 2
}

test_the_older_kernel_has_the_short_form_unless_it_is_named() {
	local older newer

	{ read -r older && read -r newer; } < <(testsuite/run --kernels)
	touch testsuite/script/a/{one,two}.stp
	testsuite/run --list | grep '@[0-9]' | sort >listed
	printf 'script/a/%s\n' "one@$older" "two@$older+bpf" "one@$newer" "two@$newer" | sort | expect_file listed
	run testsuite/run --list --on="$older"
	expect_stdout "script/a/one@$older" "script/a/two@$older"
}
