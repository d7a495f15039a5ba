# SPDX-License-Identifier: GPL-2.0
# needs-module: it is about the guest, with any runtime
# The guest itself: what a command sees in it, and how it is joined to the host.

# shellcheck disable=SC2119 # use_driver takes settings, not the arguments of its caller
# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_runs_as_root_in_the_same_folder_and_environment() {
	mkdir 'a, b' && cd 'a, b' || exit
	umask 027
	GREETING=$'two\nlines' run in_guest sh -c \
		'id -u; uname -r; pwd; umask; echo "$GREETING"; printf "[%s]\n" "$@"' sh '' '$x y'
	expect_stdout 0 "$(kernel_file release)" "$PWD" 0027 two lines '[]' '[$x y]'
}

test_streams_and_status_pass_through() {
	head -c 3000000 /dev/urandom >data
	run in_guest sh -c 'cat; echo complaint >&2; exit 7' <data
	expect_status 7
	expect_stderr complaint
	cmp data stdout
	run in_guest sh -c 'kill -KILL $$'
	expect_status 137
	run in_guest ./missing
	expect_status 127
	expect_stderr 'sonde: error: cannot run ./missing in the guest: No such file or directory'
}

test_one_file_for_both_outputs_keeps_their_order() {
	in_guest sh -c 'for i in 1 3 5; do echo $i; echo $((i + 1)) >&2; done' >stdout 2>&1
	expect_stdout 1 2 3 4 5 6
}

test_closed_output_is_a_closed_pipe() {
	in_guest yes | head -n 1 >stdout
	expect_equal "${PIPESTATUS[0]}" 141
	expect_stdout y
}

test_lost_output_is_reported() {
	in_guest echo words >/dev/full 2>stderr && fail 'it succeeded'
	expect_stderr "sonde: error: cannot write the guest's output: No space left on device"
}

test_stalled_reader_holds_up_only_its_own_stream() {
	mkfifo pipe && exec 4<>pipe
	in_guest sh -c 'timeout 2 yes; echo "yes ended with $?" >&2' >pipe 2>stderr 4<&- &
	eventually grep -q 'yes ended with 124' stderr
	expect_equal "$(in_guest echo others go on)" 'others go on'
	exec 5<pipe 4<&-
	(($(wc -c <&5) < 1000000)) || fail 'output piled up without bound'
}

test_signals_are_passed_on() {
	local signal

	for signal in INT TERM; do
		start sonde-guest run "$KERNEL" sh -c \
			"trap 'echo caught; exit 3' $signal; echo ready; while :; do sleep 0.1; done"
		eventually grep -q ready stdout
		kill "-$signal" "$pid"
		finish
		expect_status 3
		expect_stdout ready caught
	done
}

test_ctrl_c_reaches_the_command() {
	need script
	echo "trap 'echo caught; exit 3' INT; echo ready; sed -u 's/^/got /'" >job
	: >stdout
	# shellcheck disable=SC2094 # the keys wait for the screen
	{
		eventually grep -q ready stdout && echo typed
		eventually grep -q 'got typed' stdout && printf '\003'
		eventually grep -q caught stdout
	} | SHELL=/bin/sh run script -qec "exec sonde-guest run $KERNEL sh job" /dev/null
	expect_match stdout caught
}

test_command_dies_with_its_client() {
	start sonde-guest run "$KERNEL" sh -c \
		'trap ": >tidied" HUP; nohup sh -c "echo \$\$; exec sleep 1000" & wait'
	eventually test -s stdout
	kill -KILL "$pid"
	eventually in_guest test ! -e "/proc/$(<stdout)"
	in_guest test -e tidied
}

test_host_files_are_current_and_safe() {
	echo 'echo one' >program && chmod +x program && cp /bin/true binary
	run in_guest sh -c './program; ./binary; echo $?; test -e later; echo $?'
	expect_stdout one 0 1
	echo 'echo two' >program && cp /bin/false binary && touch later
	run in_guest sh -c './program; ./binary; echo $?; rm later; echo three >program; cat program'
	expect_stdout two 1 three
	expect_file program 'echo two'
	test -e later
}

test_system_is_set_up() {
	run in_guest sh -ec '
		ls /sys/class/net; cat /sys/class/net/lo/flags
		test "$(nproc)" -ge 2
		test -e /sys/kernel/btf/vmlinux -a -e /sys/kernel/debug/kprobes/list
		test -e /sys/kernel/tracing/uprobe_events
		modprobe brd; test -b /dev/ram0; rmmod brd'
	expect_status 0
	expect_stdout lo 0x9
}

test_headers_build_a_module() {
	echo 'obj-m := hello.o' >Kbuild
	printf '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >hello.c
	kernel_make -s M="$PWD" modules
	in_guest sh -c 'insmod hello.ko && rmmod hello'
}

test_crash_shows_the_kernel_log() {
	private_guest
	run in_guest sh -c 'echo c >/proc/sysrq-trigger'
	expect_status 125
	expect_match stderr '^sonde: error: the guest crashed; its log:$'
	expect_match stderr 'Kernel panic'
}

test_what_was_printed_before_an_oops_is_shown() {
	local in_interrupt

	use_driver
	private_guest
	for in_interrupt in 0 1; do
		trace -c "insmod fixture.ko; echo oops $in_interrupt >/proc/fixture" '
			probe module("./fixture.ko").function("fixture_step") {
				if (execname() != "insmod") println("last words")
			}'
		expect_status 1
		expect_stdout 'last words'
		expect_match stderr '^sonde: error: the guest crashed; its log:$'
		expect_match stderr 'NULL pointer dereference'
	done
}
