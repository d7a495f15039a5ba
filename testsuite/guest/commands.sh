# SPDX-License-Identifier: GPL-2.0
# The built-in commands on the kernel and on drivers.
# shellcheck disable=SC2119 # the driver needs no settings here

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

test_latency_of_aliases_and_kernel_functions() {
	ask latency vfs.write syscall.write ksys_write --no-calibration \
		-c 'dd if=/dev/zero of=/dev/null count=500 status=none'
	holds 'map([.function, .object, .count]) | sort ==
		[["ksys_write", "kernel", 500], ["sys_write", "kernel", 500], ["vfs_write", "kernel", 500]]'
}

test_latency_states_the_cost_of_a_kernel_probe() {
	ask_for text latency vfs_read -c 'cat /proc/version'
	expect_match stdout '^The probes cost about [0-9.]+ [nu]s a call'
}

test_calls_of_a_driver_that_spins_and_sleeps() {
	use_driver
	ask calls 'module("./fixture.ko").function("*")' -c 'insmod fixture.ko
		for work in "sleep 100" "spin 50" "interrupts 7" "worker 20"; do echo $work >/proc/fixture; done
		rmmod fixture'
	holds 'row("fixture_sleep") | .calls == 1 and .blocked_ns + .preempted_ns >= 95e6' \
		'row("fixture_sleep") | .oncpu_ns < .blocked_ns / 2' \
		'row("fixture_spin") | .calls == 2 and .oncpu_ns + .preempted_ns >= 70e6 and .blocked_ns == 0' \
		'row("fixture_work") | .calls == 1 and .total_ns >= 20e6 and .callers == []' \
		'row("fixture_interrupt") | .calls == 7 and .callers == []' \
		'row("fixture_write") | .calls == 4 and .blocked_ns + .preempted_ns >= 110e6 and .object == "fixture"'
}

test_calls_of_null_blk() {
	# Whether BPF arms so many functions before their loader goes on depends on the CPU's speed.
	! on_bpf || in_guest modprobe null_blk
	ask_for text calls 'module("null_blk").function("*")' -c 'modprobe null_blk
		dd if=/dev/nullb0 of=/dev/null bs=4k count=1000 iflag=direct status=none; rmmod null_blk'
	expect_match stdout '^ *1000 .* null_queue_rq$'
	expect_match stdout '^null_blk: [0-9.]+ [um]?s of CPU time in [0-9]+ calls$'
}

test_profile_goes_from_a_program_into_a_module() {
	use_driver
	ask_for folded profile -d fixture.ko -c 'insmod fixture.ko; echo spin 300 >/proc/fixture; rmmod fixture'
	expect_match stdout '^sh;.*;__libc_start_main;.*;write;.*;vfs_write;.*;fixture_write;fixture_spin'
}

# The outsider is no child of the target, and spins for as long as both runs last.
test_profile_of_the_whole_machine() {
	use_workload
	cp /bin/sh outsider
	sonde-guest run "$KERNEL" ./outsider -c 'echo $$; while :; do :; done' >outsider.pid &
	eventually test -s outsider.pid
	ask profile --by=process --all-processes -c './workload split'
	holds 'row("workload").samples > 200' "row(\"outsider\") | .pid == $(<outsider.pid) and .samples > 200"
	ask profile --by=process -c './workload rest'
	holds 'any(.process == "workload") and all(.process != "outsider")'
	in_guest kill "$(<outsider.pid)"
}

test_off_cpu_stacks() {
	use_workload
	ask profile --off-cpu -c './workload rest'
	# A sleeper that is preempted leaves the CPU once more.
	holds 'row("nap") | .total_samples >= 10 and .total_events >= 170e6' \
		'row("do_nanosleep").total_samples | within(10; 30)'
}

# Nothing wakes the OOM reaper on a machine that has enough memory.
test_off_cpu_of_the_whole_machine() {
	ask profile --off-cpu --all-processes --hz=10 -c 'sleep 0.5'
	holds 'row("oom_reaper") | .total_samples == 1 and .blocked_ns > 400e6'
}

test_stat_of_a_kernel_function() {
	use_driver
	ask stat 'module("./fixture.ko").function("fixture_s[lp]*")' \
		-c 'insmod fixture.ko; echo sleep 100 >/proc/fixture; echo spin 50 >/proc/fixture; rmmod fixture'
	holds 'row("fixture_sleep").events | .time >= 100e6 and .["task-clock"] < .time / 2 and .["context-switches"] >= 1' \
		'row("fixture_spin").events | .time >= 50e6 and .["task-clock"] >= 10e6 and .["page-faults"] == 0'
}

# An emulated CPU has no counters.
test_steps_down_to_software_events() {
	use_workload
	ask mem -c './workload touch'
	jq -se 'all(.precision == "page-fault")' stdout >/dev/null || skip 'the guest has counters'
	holds 'row("large").samples == 768'
	# One sample is enough, and a slow guest would throttle many.
	trace -c './workload rest' 'global events
		probe perf.hw_cache.ll.read.miss.sample(5000000) { events[sample_event()] = 1; exit() }'
	expect_stdout 'events["cpu-clock"]=1'
	expect_stderr 'WARNING: LLC-load-misses cannot be sampled here; sampling cpu-clock'
}

test_throttling_is_reported() {
	private_guest
	save fast 'global n; probe perf.sw.cpu_clock.hz(5000) { n++ } probe end { println(n > 0) }'
	use_workload
	guest_shell <<-'EOF'
		echo 250 >/proc/sys/kernel/perf_event_max_sample_rate
		sonde "fast.$SAVED" -c './workload split'
	EOF
	expect_stdout 1
	expect_match stderr 'pauses in sampling, where the kernel throttled the event'
}

test_latency_of_a_modules_functions_by_a_glob() {
	ask latency 'brd_s*' --no-calibration -c 'modprobe brd rd_nr=1 rd_size=1024
		dd if=/dev/zero of=/dev/ram0 bs=4k count=7 oflag=direct status=none; rmmod brd'
	holds 'row("brd_submit_bio").count >= 7'
}

test_latency_of_work_in_a_kernel_thread() {
	use_driver
	ask latency 'module("./fixture.ko").function("fixture_work")' --no-calibration \
		-c 'insmod fixture.ko; echo worker 1 >/proc/fixture; rmmod fixture'
	holds 'row("fixture_work").count == 1'
}
