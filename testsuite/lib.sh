# SPDX-License-Identifier: GPL-2.0
#
# What the test_* functions in cli/, guest/ and process/ are written with. Each runs in a shell of
# its own, in an empty folder, with `set -eu`, and with the built programs first in PATH. It is given:
#
#   SOURCE, BUILD   the tops of the two trees, which it must not write to
#   FIXTURES        the built fixtures
#   KERNEL          what --vm takes, such as 6.12 or 6.12-rt, unless it runs on the host alone
#   VARIANT         how to build fixtures, such as clang-Os, if its file asks for variants

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

# skip REASON
skip() {
	printf '%s\n' "$*"
	exit 77
}

# need PROGRAM...: skips the test unless all are installed.
need() {
	local program

	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# run COMMAND...: leaves its exit status in $status, and its output in the files stdout and stderr.
run() {
	status=0
	"$@" >stdout 2>stderr || status=$?
}

# start COMMAND...: the same in the background, where it still takes SIGINT. Leaves its id in $pid.
start() {
	: >stdout 2>stderr
	env --default-signal "$@" >stdout 2>stderr &
	pid=$!
}

# finish: waits for what was started, and leaves its exit status in $status.
finish() {
	status=0
	wait "$pid" || status=$?
}

# interrupt: the same after a SIGINT. What has ended already still gives its own status.
interrupt() {
	kill -INT "$pid" 2>/dev/null || :
	finish
}

# eventually COMMAND...: repeats the command until it succeeds. The test's time limit bounds it.
eventually() {
	until "$@"; do
		sleep 0.1
	done
}

# is_gone PID: whether the process has ended, reaped or not.
is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

expect_status() {
	[[ $status == "$1" ]] || fail "the exit status is $status, not $1"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# expect_file FILE [LINE...]: the file holds exactly these lines, or else what comes on stdin.
expect_file() {
	local file=$1

	shift
	if (($#)); then printf '%s\n' "$@"; else cat; fi |
		diff -au --label expected --label "$file" - "$file" >&2 || fail "$file differs"
}

# Tests get no input, so these two expect nothing where given no lines and no here-document.
expect_stdout() {
	expect_file stdout "$@"
}

expect_stderr() {
	expect_file stderr "$@"
}

# expect_match FILE REGEX: some line matches the extended regular expression.
expect_match() {
	grep -aEq -- "$2" "$1" || fail "nothing in $1 matches: $2"
}

expect_no_match() {
	[[ -e $1 ]] || fail "$1 does not exist"
	! grep -aE -- "$2" "$1" >&2 || fail "something in $1 matches: $2"
}

# in_guest COMMAND...: runs it as root in the suite's guest for $KERNEL.
in_guest() {
	sonde-guest run "$KERNEL" "$@"
}

# kernel_file release|build|image|modules|config: prints that of $KERNEL.
kernel_file() {
	sonde-guest find "$KERNEL" "$1"
}

# kernel_has OPTION: whether $KERNEL has CONFIG_OPTION built in.
kernel_has() {
	grep -qx "CONFIG_$1=y" "$(kernel_file config)"
}

# kernel_make ARGUMENT...: runs the kbuild of $KERNEL, with the compiler that built it.
kernel_make() {
	local llvm

	llvm=$(sed -n 's/^CONFIG_CLANG_VERSION=\(..\)....$/LLVM=-\1/p' "$(kernel_file config)")
	make -C "$(kernel_file build)" ${llvm:+"$llvm"} "$@"
}

on_bpf() {
	[[ ${SONDE_RUNTIMES-} == bpf ]]
}

# need_module WHAT: skips the test on the BPF runtime, which lacks that.
need_module() {
	! on_bpf || skip "BPF has no $1"
}

# For a test in cli/ that sets $KERNEL itself.
need_guest() {
	[[ ${CI-} == true ]] && return
	need qemu-system-x86_64
	kernel_file image >/dev/null || skip "there is no kernel $KERNEL for a guest"
}

# Where $KERNEL has DWARF, the first use of it says that it is being indexed.
index_kernel() {
	sonde -r "$KERNEL" -l 'kernel.function("vfs_read")' >/dev/null
}

# allow_in_kernel_log REGEX...: the lines that this test means the kernel to log.
allow_in_kernel_log() {
	printf '%s\n' "$@" >>"$test_folder/.allowed"
}

# From here on, each command boots a guest of its own, which it is free to crash.
private_guest() {
	unset SONDE_GUESTS
}

# From here on, the cache is empty and the test's own. $KERNEL still names the same kernel.
private_cache() {
	[[ -z ${KERNEL-} ]] || KERNEL=$(kernel_file build)
	export SONDE_CACHE=$PWD/cache
	unset SONDE_CACHE_SIZE
}

# The rest is for testsuite/run.

explain_failure() {
	local file

	for file in "$1"/stdout "$1"/stderr; do
		[[ ! -s $file ]] || printf -- '--- %s\n%s\n' "${file##*/}" "$(tail -n 40 "$file")" >&2
	done
}

# run_test FILE FUNCTION: a function named setup, if the file has one, runs first.
run_test() {
	readonly test_folder=$PWD
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
	trap '[[ $? =~ ^(0|77)$ ]] || explain_failure "$test_folder"' EXIT
	set -eEu
	# shellcheck source=/dev/null
	source "$1"
	if declare -F setup >/dev/null; then
		setup
	fi
	"$2"
}
