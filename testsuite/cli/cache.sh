# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cache, and building for the user runtime.

setup() {
	private_cache
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

# say NUMBER [OPTION...]: runs a script that prints it.
say() {
	run sonde --runtime=user "${@:2}" -e "probe oneshot { println($1) }"
	expect_status 0
	expect_stdout "$1"
}

expect_no_leftovers() {
	expect_equal "$(ls -A "$TMPDIR")" ''
}

# Puts a gcc first in PATH that notes each run in the file compiles, and then runs these lines.
wrap_compiler() {
	mkdir -p bin
	printf '%s\n' '#!/bin/sh' "echo >>'$PWD/compiles'" "$@" "exec $(PATH=${PATH#"$PWD/bin:"} command -v gcc) \"\$@\"" >bin/gcc
	chmod +x bin/gcc
	[[ $PATH == "$PWD/bin:"* ]] || PATH=$PWD/bin:$PATH
	: >compiles
}

expect_compiles() {
	expect_equal "$(wc -l <compiles)" "$1"
}

# Leaves only these programs, and the shell's own, to a command run with PATH=$PWD/few.
keep_only() {
	local program

	rm -rf few
	mkdir few
	for program in sonde "$@"; do
		ln -s "$(command -v "$program")" few/
	done
}

test_is_private() {
	umask 0
	say 1
	expect_stderr
	expect_equal "$(stat -c %a cache cache/*-* | sort -u)" 700
	expect_no_leftovers
}

test_place_follows_the_environment() {
	unset SONDE_CACHE XDG_CACHE_HOME
	mkdir home
	HOME=$PWD/home say 1
	[[ -d home/.cache/sonde ]]
	XDG_CACHE_HOME=$PWD/xdg say 1
	[[ -d xdg/sonde ]]
}

test_writable_by_others_is_not_trusted() {
	say 1
	chmod 777 cache
	wrap_compiler
	find cache >before
	say 1
	expect_stderr <<-EOF
		sonde: warning: the cache $PWD/cache is not trusted, because others can write to it; nothing will be kept for the next run
		  help: remove it, or set SONDE_CACHE to a private folder
	EOF
	find cache | expect_file before
	expect_no_leftovers
}

test_owned_by_another_is_not_trusted() {
	if ((EUID == 0)); then
		install -d -m 700 -o nobody cache
	else
		SONDE_CACHE=/
	fi
	say 1
	expect_match stderr 'is not trusted, because another user owns it'
	expect_match stderr 'help: set SONDE_CACHE to a folder of your own'
}

test_works_without_a_home() {
	unset SONDE_CACHE XDG_CACHE_HOME HOME
	say 1
	expect_match stderr 'warning: there is no home folder to keep a cache in'
	HOME=$PWD/missing say 2
	expect_match stderr 'warning: there is no home folder'
	SONDE_CACHE=/dev/null/cache say 3
	expect_match stderr 'warning: cannot make the cache /dev/null/cache: Not a directory'
	expect_no_leftovers
}

test_compiles_only_what_changed() {
	wrap_compiler
	say 1
	say 1
	expect_compiles 1
	say 2
	expect_compiles 2
	say 2 -DMAXACTION=12345
	expect_compiles 3
	say 2 --disable-cache
	expect_compiles 4
	wrap_compiler ': another compiler'
	say 2
	expect_compiles 1
	expect_no_leftovers
}

test_scripts_that_differ_in_data_share_code() {
	wrap_compiler
	run sonde --runtime=user -e 'probe oneshot { printf("%d\n", 255) }'
	expect_stdout 255
	run sonde --runtime=user -e 'probe oneshot { printf("%x\n", 255) }'
	expect_stdout ff
	expect_compiles 1
}

test_concurrent_first_runs_compile_once() {
	local i pids=()

	wrap_compiler
	for i in 0 1 2 3 4 5; do
		sonde --runtime=user -e 'probe oneshot { println(7) }' >"out$i" 2>&1 &
		pids+=($!)
	done
	for i in "${!pids[@]}"; do
		wait "${pids[i]}"
		expect_file "out$i" 7
	done
	expect_compiles 1
}

test_stays_within_its_bound() {
	local i

	export SONDE_CACHE_SIZE=200K
	for i in {1..12}; do
		say "$i"
	done
	(($(du -sk --apparent-size cache | cut -f 1) <= 250)) || fail "the cache is too large"
	SONDE_CACHE_SIZE=0 say 13
	SONDE_CACHE_SIZE=lots say 14
	expect_stderr 'sonde: warning: ignoring SONDE_CACHE_SIZE=lots, which is not a size like 500M or 4G'
}

test_killed_build_leaves_no_trace() {
	local signal

	wrap_compiler "if [ -e '$PWD/stall' ]; then" 'echo junk >script.o' \
		"sleep 600 & echo \$! >'$PWD/grandchild'" wait 'fi'
	touch stall
	for signal in INT TERM KILL; do
		: >grandchild
		start sonde --runtime=user -e 'probe oneshot { println(1) }'
		eventually test -s grandchild
		kill "-$signal" "${pid:?}"
		finish
		expect_status $((128 + $(kill -l "$signal")))
		eventually is_gone "$(<grandchild)"
	done
	rm stall
	say 1
	expect_no_leftovers
}

test_damaged_entries_are_made_again() {
	say 1
	truncate -s 0 cache/*/data/*
	say 1
}

test_paths_may_hold_anything() {
	export SONDE_CACHE="$PWD/a \$b 'c' #d" TMPDIR="$PWD/t m:p"
	mkdir "$TMPDIR"
	say 1
	say 2 --disable-cache
	expect_stderr
	expect_no_leftovers
}

test_environment_does_not_reach_the_compiler() {
	CC=false GCC_EXEC_PREFIX=/nowhere/ DEPENDENCIES_OUTPUT=$PWD/leak say 1
	[[ ! -e leak ]]
}

test_compiler_failure_is_our_fault() {
	local log

	wrap_compiler 'echo "script.c:1: gibberish" >&2' 'exit 1'
	run sonde --runtime=user -e 'probe oneshot {}'
	expect_status 1
	expect_match stderr '^sonde: error: internal error: gcc failed on the code made from this script$'
	expect_no_match stderr gibberish
	log=$(sed -n 's/.*please report it, with //p' stderr)
	expect_match "$log" gibberish
	expect_match "${log%/*}/script.c" sonde_script
	expect_no_leftovers
}

test_missing_tools_are_named() {
	keep_only as ld
	run env PATH="$PWD/few" sonde --runtime=user -e 'probe oneshot {}'
	expect_status 1
	expect_stderr <<-EOF
		sonde: error: a C compiler is needed to build a script, but none is installed
		  help: install one: apt install gcc
	EOF
	keep_only gcc as
	run env PATH="$PWD/few" sonde --runtime=user -e 'probe oneshot {}'
	expect_status 1
	expect_stderr <<-EOF
		sonde: error: 'ld' is needed to build a script, but is not installed
		  help: install it: apt install binutils
	EOF
}

test_doctor_reports_what_works() {
	mkdir -p "$SONDE_CACHE"
	run sonde doctor --runtime=user
	expect_status 0
	expect_stderr
	expect_match stdout "^ok  cache +$PWD/cache \(0 of 2048 MiB\)$"
	expect_match stdout "^ok  compiler +$(command -v gcc)$"
	expect_match stdout '^ok  tapsets +/.*/tapset$'
	expect_match stdout '^Scripts can run in user space'
	expect_match stdout '^Scripts can run inside a command'
	expect_equal "$(ls -A cache)" ''
}

test_doctor_tries_what_the_user_runtime_needs() {
	need strace
	run strace -f -o calls -e trace=memfd_create -e inject=memfd_create:error=ENOSPC sonde doctor --runtime=user
	expect_match stdout '^no  memory +cannot get shared memory: No space left'
	expect_match stdout 'help: allow memfd_create'
	expect_match stdout '^no  ptrace +cannot trace and patch a command of our own: Operation not'
	expect_match stdout '^no  attach '
	expect_no_match stdout '^Scripts can run.*--runtime=user'
}

test_doctor_says_only_what_it_has_tried() {
	wrap_compiler 'exit 1'
	run sonde doctor --runtime=user
	expect_status 1
	expect_match stdout '^ok  compiler '
	expect_match stdout '^Scripts cannot run in user space \(--runtime=user\): .*gcc failed'
	expect_no_match stdout '^Scripts can run'
}

test_auto_gives_the_reasons_of_both_runtimes() {
	wrap_compiler 'exit 1'
	run sonde -e 'probe oneshot { println(1) }'
	expect_status 1
	expect_match stderr '^sonde: error: .*gcc failed'
	expect_match stderr '^sonde: error: nor can the kernel runtime be used: '
}

test_doctor_names_each_cure() {
	keep_only
	install -d -m 777 cache
	run env PATH="$PWD/few" sonde doctor
	expect_status 1
	expect_match stdout '^no  cache .*is not trusted'
	expect_match stdout 'help: install one: apt install gcc$'
	expect_match stdout 'help: .*qemu-system'
	expect_no_match stdout '^Scripts can run'
}

# compiler_ends LINE MESSAGE...: the compiler does this, and the user is told that.
compiler_ends() {
	wrap_compiler "$1"
	run sonde --runtime=user -e 'probe oneshot {}'
	expect_status 1
	sed -i -E "s|$PWD/[^ ]*/gcc|gcc|; s|$PWD/.*|FOLDER|" stderr
	expect_stderr "${@:2}"
}

test_compiler_without_means_is_not_our_fault() {
	compiler_ends 'echo "No space left on device" >&2; exit 1' \
		'sonde: error: the disk filled up while building in FOLDER' '  help: make room there'
	compiler_ends 'kill -KILL $$' \
		'sonde: error: gcc was killed or ran out of memory' '  help: free some memory, and try again'
	compiler_ends 'kill -TERM $$' 'sonde: error: gcc was interrupted'
	expect_no_leftovers
}

test_entries_full_of_zeroes_heal() {
	local file size spared

	say 1
	for spared in stamp none; do
		find cache -mindepth 2 -type f ! -name "$spared" -printf '%s %p\n' | while read -r size file; do
			head -c "$size" /dev/zero >"$file"
		done
		say 1
	done
}

test_no_path() {
	run env -u PATH "$BUILD/sonde" --runtime=user -c true -e 'probe oneshot { println(1) }'
	expect_status 0
	expect_stdout 1
}
