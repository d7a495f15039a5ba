# SPDX-License-Identifier: GPL-2.0
# The console and its agent with a kernel module: through --vm, and inside the guest.
# shellcheck disable=SC2016

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly FRAME='probe begin { println("begin") } probe end { println("end") }'

test_ctrl_c_ends_a_flood_with_the_end_output_last() {
	start sonde --vm="$KERNEL" -DSTP_NO_OVERLOAD -e \
		'probe timer.ms(1) { for (i = 0; i < 100; i++) println(i) } probe end { println("end") }'
	eventually test -s stdout
	kill -INT "$pid"
	finish
	expect_status 0
	expect_equal "$(tail -n 1 stdout)" end
}

catches_sigint() {
	grep -q '^SigCgt:.*[2367abef]$' "/proc/$1/status"
}

test_ctrl_c_ends_a_boot() {
	private_guest
	start sonde -v --vm="$KERNEL" -e "$FRAME"
	eventually grep -q Booting stderr
	eventually catches_sigint "$pid"
	kill -INT "$pid"
	finish
	expect_status 1
	expect_stdout
	expect_match stderr '^sonde: error: interrupted before the run began$'
}

test_closed_pipe_ends_the_run_quietly() {
	sonde --vm="$KERNEL" -e 'probe timer.ms(1) { println("x") }' 2>stderr | head -n 1 >stdout
	expect_equal "${PIPESTATUS[0]}" 0
	expect_stdout x
	expect_stderr
}

test_status_and_output_file_reach_the_host() {
	run sonde --vm="$KERNEL" -o file -e "$FRAME" -c 'echo command; exit 3'
	expect_status 1
	expect_file file begin end
	expect_stdout command
	expect_stderr 'sonde: warning: the command exited with status 3'
}

test_one_script_runs_twice_at_once() {
	need_module 'modules'
	save twice "$FRAME"
	start sonde --vm="$KERNEL" twice.ko
	eventually test -s stdout
	sonde --vm="$KERNEL" twice.ko -c 'grep -c ^twice /proc/modules' >second
	kill "$pid"
	finish
	expect_status 0
	expect_stdout begin end
	expect_file second begin 2 end
}

test_no_module_outlasts_a_kill() {
	need_module 'modules'
	save killed 'probe begin { println(pid()) }'
	run in_guest bash -ec '
		loaded() { grep -c "^killed.* $1 - Live" /proc/modules; }
		begin() {
			: >/tmp/$$.out
			sonde killed.ko >/tmp/$$.out &
			until test -s /tmp/$$.out; do sleep 0.1; done
		}
		begin
		kill -KILL $!
		while loaded . >/dev/null; do sleep 0.1; done

		begin
		kill -STOP $!
		kill -KILL $(</tmp/$$.out) $!
		until loaded 0 >/dev/null; do sleep 0.1; done
		sonde killed.ko -c true >/dev/null
		loaded . || true'
	expect_status 0
	expect_stdout 0
}

test_obstacles_to_loading_are_named() {
	need_module 'modules'
	save refused "$FRAME"
	run in_guest setpriv --bounding-set=-sys_module sonde refused.ko
	expect_status 1
	expect_match stderr '^sonde: error: root may not load modules here'
	unset SONDE_GUEST_QEMU # what suits this kernel may keep the other from booting
	run sonde --vm="$("$SOURCE/testsuite/run" --kernels | grep -vxF -m 1 "$KERNEL")" refused.ko
	expect_status 1
	expect_match stderr "^sonde: error: refused.ko was built for kernel $(kernel_file release | tr + .), but"
}
