# SPDX-License-Identifier: GPL-2.0
# needs-bpf: a module has no programs for the kernel to skip, and runs with every capability
# What is peculiar to perf events on BPF.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly SKIPPED_HITS='([0-9]+) hits? skipped by the kernel while another BPF program ran'

# beside_a_kprobe SCRIPT: ten calls take 30 ms each. A handler that names a register needs a kprobe.
beside_a_kprobe() {
	use_fixtures threads
	trace -DMAXACTION=10000000 -DSTP_NO_OVERLOAD -c './threads 1 10' "$1"'
		probe kernel.function("__x64_sys_getppid") {
			if (pid() == target() && register("rip"))
				for (until = ktime_get_ns() + 30000000; ktime_get_ns() < until;) {}
		}'
}

test_samples_within_a_kprobe_are_counted() {
	beside_a_kprobe 'probe perf.sw.cpu_clock.hz(1000).process { printf("") }'
	expect_status 0
	[[ $(<stderr) =~ $SKIPPED_HITS ]] || fail 'no sample was missed'
	((BASH_REMATCH[1] >= 10)) || fail "only ${BASH_REMATCH[1]} were missed"
}

test_samples_of_other_processes_are_not_missed() {
	beside_a_kprobe 'probe perf.sw.cpu_clock.hz(1000).process("/bin/false") { println(1) }'
	expect_output
}

test_a_counter_goes_on_after_its_cpu_was_offline() {
	private_guest
	trace -c 'cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online; sleep 1
		taskset -c 1 /bin/true' '
		probe perf.sw.page_faults.counter("faults") {}
		probe kernel.trace("sched_process_exec") { at_exec[tid()] = @perf("faults") }
		probe kernel.trace("sched_process_exit") {
			if (execname() == "true") println(cpu(), " ", @perf("faults") - at_exec[tid()] > 10)
		}
		global at_exec'
	expect_status 0
	expect_stdout '1 1'
}

test_a_watchpoint_moves_into_each_load_of_a_driver() {
	# shellcheck disable=SC2119 # the driver needs no settings here
	use_driver
	trace -c 'insmod fixture.ko; rmmod fixture; insmod fixture.ko; rmmod fixture' '
		probe module("./fixture.ko").data("total").length(8).write {
			println(__kread(__symbol("./fixture.ko:total"), 8))
		}'
	expect_output 0 1 3 0 1 3
}

test_the_missing_capability_is_named() {
	private_guest
	save samples 'probe timer.profile { println("sampled"); exit() }'
	save watch 'probe kernel.data("vm_swappiness").write { println(1) }'
	guest_shell <<-'EOF'
		without_admin() { setpriv --bounding-set=-all,+bpf,+perfmon --inh-caps=-all sonde "$@"; }
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		without_admin samples.bo | uniq
		run without_admin watch.bo
		expect_status 1
		expect_match stderr 'cannot watch this memory: .* needs CAP_SYS_ADMIN'
		# Only some distributions have this level.
		echo 3 >/proc/sys/kernel/perf_event_paranoid
		run without_admin samples.bo
		((status == 0)) || expect_match stderr 'perf_event_paranoid is above 2, .* CAP_SYS_ADMIN'
	EOF
	expect_output sampled
}
