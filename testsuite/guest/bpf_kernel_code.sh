# SPDX-License-Identifier: GPL-2.0
# needs-bpf: a module has other ways to arm the kernel's code, and is told of modules as they load
# What is peculiar to the kernel's functions and tracepoints on BPF.
# shellcheck disable=SC2119 # use_driver takes settings, not the arguments of its caller

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly DRIVER='module("./fixture.ko")'

# A handler that names a register needs a kprobe, and any other gets a trampoline.
test_trampolines_and_kprobes_agree() {
	local extra

	echo words >file
	for extra in 0 '!register("rsp")'; do
		trace -c 'dd if=file of=/dev/null bs=77 count=1 status=none' "
			@define here %( sprintd(\" \", $extra, addr(), stack(1)) %)
			probe kernel.function(\"ksys_read\") {
				if (pid() == target() && \$count == 77)
					println(ulong_arg(1), \" \", __kread(__register(7), 8) == stack(1), \" \", @here)
			}
			probe kernel.function(\"ksys_read\").return {
				if (pid() == target() && @entry(\$count) == 77)
					println(\$return, \" \", __register(7) - @entry(__register(7)), \" \", @here)
			}"
		expect_status 0
		cat stdout >>both
	done
	expect_match both '^0 1 0 '
	expect_match both '^6 8 0 '
	expect_equal "$(tail -n 2 both)" "$(head -n 2 both)"
}

# More than get a trampoline each, and more than the run waits for at its end.
test_many_functions_and_their_returns() {
	private_guest
	use_fixtures threads
	trace -w -c './threads 2 100' '
		global calls, returns
		probe kernel.function("__x64_sys_[g-l]*").call { calls += pid() == target() && ppfunc() =~ "ppid" }
		probe kernel.function("__x64_sys_[g-l]*").return { returns += @entry(pid()) == target() && ppfunc() =~ "ppid" }
		probe end { println(calls, " ", returns) }'
	expect_output '200 200'
}

test_calls_that_began_earlier_do_not_return() {
	save returns 'probe begin { println("armed") }
		probe kernel.function("do_nanosleep").return { if (execname() == "sleep") println(tid()) }'
	guest_shell <<-'EOF'
		sleep 1000 &
		early=$!
		eventually grep -q nanosleep "/proc/$early/wchan"
		sonde returns.bo -c "kill $early; sleep 0.1" >output
		expect_no_match output "^$early$"
		wc -l <output
	EOF
	expect_output 2
}

test_function_that_handlers_call_is_counted_as_skipped() {
	use_fixtures threads
	trace -DMAXSKIPPED=1000000000 -c './threads 1 100' '
		global n
		probe kernel.function("copy_from_kernel_nofault") { n += kernel_int(task_current()) == 1 << 40 }
		probe kernel.function("__x64_sys_getppid") {
			if (pid() == target()) n += kernel_int(task_current()) < 1 << 40
		}
		probe end { println(n) }'
	expect_status 0
	expect_stdout 100
	expect_match stderr '[0-9]{3} (hits|events) skipped (inside another handler|by the kernel while the same)'
}

test_what_preemption_skips_is_counted() {
	local skipped

	private_guest
	use_fixtures threads
	SONDE_GUEST_APPEND=preempt=full trace -DMAXSKIPPED=1000000 -DSTP_NO_OVERLOAD -c './threads 8 5000' '
		global n
		probe kernel.function("__x64_sys_getppid") { n++ }
		probe end { println(n) }'
	expect_status 0
	skipped=$(sed -n 's/^sonde: warning: \([0-9]*\) .* skipped .*/+\1/p' stderr | tr -d '\n')
	expect_equal $(($(<stdout) + (0${skipped}))) 40000
}

test_driver_is_armed_before_it_starts_each_time() {
	use_driver
	trace -c 'for n in 10 200; do insmod fixture.ko; echo steps $n >/proc/fixture; rmmod fixture; done' "
		global calls, returns
		probe $DRIVER.function(\"fixture_step\") { calls++ }
		probe $DRIVER.function(\"fixture_step\").return { returns += @entry(1) }
		probe $DRIVER.function(\"fixture_ini[t]\").return { println(\"in with \", calls) }
		probe end { println(returns) }"
	expect_output 'in with 3' 'in with 16' 216
}

test_driver_that_starts_unseen_is_a_loss() {
	private_guest
	use_driver
	save steps "probe $DRIVER.function(\"fixture_step\") { println(\$amount) }"
	guest_shell <<-'EOF'
		echo 0 >/sys/devices/system/cpu/cpu1/online
		sonde steps.bo -c 'chrt -f 1 insmod fixture.ko; sleep 3; echo public 1 >/proc/fixture'
	EOF
	expect_status 0
	expect_stdout 100 200 1
	expect_match stderr '1 load of a module not seen from its start'
}

test_exit_function_is_refused() {
	use_driver
	trace -c 'insmod fixture.ko; rmmod fixture' "probe $DRIVER.function(\"fixture_exit\") { println(1) }"
	in_guest sh -c 'rmmod fixture 2>/dev/null || true'
	expect_status 1
	expect_match stderr 'cannot probe fixture_exit: .* notrace, inline or __exit; use the kernel runtime'
}

# A kretprobe would have room for 10.
test_driver_with_types_has_room_on_request() {
	in_guest modprobe tun
	trace -c 'sh -c "for i in 1 2 3; do : </dev/net/tun; done; ! rmmod tun 2>/dev/null"' '
		global n
		probe module("tun").function("tun_chr_close").return.maxactive(100) { n += @entry($file) != 0 }
		probe end { println(n) }'
	in_guest rmmod tun
	expect_output 3
}

test_tracepoints_of_a_driver_that_loads_later() {
	trace -c 'modprobe kyber-iosched; until grep -q "kyber_iosched [0-9]* 3" /proc/modules; do sleep 0.1; done' '
		probe module("kyber-iosched").trace("kyber_*") { println(1) }'
	in_guest rmmod kyber-iosched
	expect_status 0
	expect_match stderr '1 load of a module not seen from its start'
}

test_a_tracepoint_from_no_trace_header_is_refused_beforehand() {
	# shellcheck disable=SC2119
	use_driver
	trace "probe $DRIVER.trace(\"fixture_*\") { println(1) }"
	expect_status 1
	expect_match stderr "'fixture_event' is defined outside a trace header, which needs the kernel runtime"
}

test_tracepoints_that_share_a_program_keep_their_arguments() {
	use_fixtures threads
	trace -DSTP_NO_OVERLOAD -c './threads 2 500' '
		global n
		probe kernel.trace("sys_e*"), kernel.trace("sched:*") {
			if (execname() == "threads" && @choose_defined($id, 0) == 110) n[$$name] <<< 1
		}
		probe end { println(@count(n["sys_enter"])) }'
	expect_output 1000
}

test_capabilities_and_what_a_killed_run_leaves() {
	private_guest
	use_fixtures threads
	save cheap 'global n
		probe kernel.function("__x64_sys_getppid").return { n += @entry(pid()) == target() }
		probe end { println(n, " ", @var("jiffies") > 0) }'
	save kprobe 'probe begin { println("armed") }
		probe kernel.function("ksys_sync").return.maxactive(1), module("brd").function("brd_submit_bio") {
			println(register("rip"))
		}'
	guest_shell <<-'EOF'
		without_admin() { setpriv --bounding-set=-all,+bpf,+perfmon --inh-caps=-all sonde "$@"; }
		without_admin cheap.bo -c './threads 1 10'
		run without_admin kprobe.bo -c true
		expect_status 1
		expect_match stderr 'takes a kprobe, .* CAP_SYS_ADMIN'
		modprobe brd
		sonde kprobe.bo -c 'kill -9 $PPID' >output 2>&1 || expect_match output armed
		is_clean() { ! grep -q . /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions; }
		eventually is_clean
		rmmod brd
	EOF
	expect_output '10 1'
}
