# SPDX-License-Identifier: GPL-2.0
# Runs that are killed, run at once or over and over, while what they probe comes and goes.
# timeout: 900

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

# An emulator translates a program anew for each address that it runs at. After hundreds of runs,
# forgetting one reused page of it takes so long that the kernel reports a lockup.
in_guest() {
	sonde-guest run "$KERNEL" setarch --addr-no-randomize "$@"
}

setup() {
	use_fixtures threads
	save_everything
}

# The time that one run takes is cut at even steps, so some kill lands in each phase.
test_killed_at_each_phase() {
	guest_shell <<-EOF
		steps=$(by_length 6 100)
		began=\${EPOCHREALTIME/./}
		sonde all.$SAVED -c './threads 2 100' >/dev/null
		span=\$((\${EPOCHREALTIME/./} - began))
		for ((step = 0; step < steps; step++)); do
			start sonde all.$SAVED -c './threads 2 100'
			sleep "\$((span * step / steps))e-6"
			victims=\$pid
			((step % 2)) && victims="\$pid \$(pgrep -P "\$pid" || :)"
			kill -KILL \$victims 2>/dev/null || :
			finish 2>/dev/null
		done
		until ! pgrep -x sonde-agent >/dev/null; do sleep 0.1; done
		sonde all.$SAVED -c true
		expect_no_match /proc/modules ^all
		expect_no_match /sys/kernel/tracing/enabled_functions vfs_
		expect_no_match /sys/kernel/debug/kprobes/list .
	EOF
	expect_status 0
	expect_stdout armed counted
}

test_ten_runs_at_once() {
	save_everything -DSTP_MAXMEMORY=16384
	guest_shell <<-EOF
		for ((i = 0; i < 10; i++)); do
			sonde all.$SAVED -c 'until test -e gate; do sleep 1; done; ./threads 2 20' >out.\$i \\
				2> >(grep -A 2 error >&2) &
			pids+=(\$!)
		done
		for i in "\${!pids[@]}"; do
			while ! grep -qs armed out.\$i && kill -0 "\${pids[i]}"; do sleep 0.5; done
		done
		touch gate
		for pid in "\${pids[@]}"; do wait "\$pid"; done
		cat out.* | sort | uniq -c | xargs
	EOF
	expect_status 0
	expect_stdout '10 armed 10 counted'
}

# Slabs and vmalloc are counted once the first runs have filled the kernel's own caches.
test_cycles_leak_nothing() {
	guest_shell <<-EOF
		cycle() { for ((i = 0; i < \$1; i++)); do sonde all.$SAVED -c './threads 2 5' >/dev/null 2>&1; done; }
		used() {
			sleep 1; echo 3 >/proc/sys/vm/drop_caches; sleep 1
			awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { kib += \$2 } END { print kib }' /proc/meminfo
		}
		cycle $(by_length 1 20)
		before=\$(used)
		cycle $(by_length 3 500)
		echo \$((\$(used) - before)) \$(grep -c ' host_alloc\\|\\[all' /proc/vmallocinfo)
	EOF
	expect_status 0
	read -r growth areas <stdout
	echo "the kernel grew by $growth KiB"
	expect_equal "$areas" 0
	# KASAN keeps freed memory back on purpose.
	kernel_has KASAN || ((growth < 2048)) || fail 'that is a leak'
}

test_cpus_go_and_come() {
	guest_shell <<-EOF
		online=/sys/devices/system/cpu/cpu1/online
		echo 0 >\$online
		start sonde all.$SAVED
		eventually grep -q armed stdout
		for ((i = 0; i < $(by_length 2 50); i++)); do
			echo 1 >\$online
			./threads 2 100
			echo 0 >\$online
		done
		kill -INT "\$pid"
		echo 1 >\$online
		finish
		cat stdout
		exit "\$status"
	EOF
	expect_status 0
	expect_stdout armed counted
}

# A run that is starting holds the driver for a moment, as register_kprobe() itself does.
test_the_driver_goes_and_comes_while_runs_do() {
	local rounds

	rounds=$(by_length 4 100)
	! on_bpf || allow_in_kernel_log 'Could not probe notrace function' # of a driver that is going
	# shellcheck disable=SC2119
	use_driver
	save driver '
		global n, calls
		probe module("./fixture.ko").function("*").return { n <<< @entry(strlen(backtrace())) }
		probe module("./fixture.ko").trace("*")? { calls++ }
		probe end { println("ended after ", @count(n) + calls) }'
	guest_shell <<-EOF
		while test ! -e enough; do
			insmod fixture.ko
			echo sleep 20 >/proc/fixture & echo event 1 >/proc/fixture; echo interrupts 3 >/proc/fixture
			wait; eventually rmmod fixture 2>/dev/null
		done &
		for ((i = 0; i < $rounds; i++)); do sonde driver.$SAVED -T 0.3 2>errors || cat errors >&2; done | grep -c '^ended after '
		touch enough
		wait \$!
	EOF
	expect_output "$rounds"
}

# The kernel takes a while to undo a probe that it has made a jump. The driver goes meanwhile.
test_the_driver_goes_as_a_run_ends() {
	need_module 'kprobe where fentry will do'
	# shellcheck disable=SC2119
	use_driver
	compile gcc unload unload.c
	save driver 'probe module("./fixture.ko").function("fixture_exit") { println("gone") }'
	guest_shell <<-EOF
		for ((i = 0; i < $(by_length 3 30); i++)); do
			insmod fixture.ko
			start sonde driver.$SAVED
			until grep -q OPTIMIZED /sys/kernel/debug/kprobes/list; do kill -0 "\$pid"; sleep 0.1; done
			./unload fixture | { read -r _ && kill -INT "\$pid"; }
			finish
			expect_status 0
			expect_no_match /proc/modules ^fixture
		done
	EOF
	expect_status 0
}

test_the_target_is_killed_in_its_probes() {
	guest_shell <<-EOF
		start sonde all.$SAVED
		eventually grep -q armed stdout
		for ((i = 0; i < $(by_length 5 200); i++)); do
			timeout -s KILL 0.\$((RANDOM % 3 + 1)) ./threads 4 1000000000 || :
		done 2>/dev/null
		interrupt
		cat stdout
	EOF
	expect_stdout armed counted
}

# Such a run reads the files that processes have mapped, and a FUSE or NFS server may never answer.
test_a_mapped_file_that_cannot_be_read() {
	kernel_has FANOTIFY_ACCESS_PERMISSIONS || skip 'this kernel cannot hold up a read'
	use_fixtures stall
	guest_shell <<-'EOF'
		mkdir slow && mount -t tmpfs none slow && cp threads slow
		./stall slow/threads >ready &
		holder=$!
		eventually test -s ready
		sonde all.$SAVED -c true || :
		kill "$holder"
		umount -l slow
		eventually sh -c 'sonde all.$SAVED -c true >/dev/null 2>&1 && ! grep -q ^all /proc/modules'
	EOF
	expect_status 0
	expect_stdout armed counted
	# On BPF, the files that come after it are not read either.
	expect_match stderr " $(on_bpf && echo '[0-9]+' || echo 1) mapped files? not followed, .* stalled mount"
}

# The kernel goes only as far as freezing all tasks. Further on, some of its calls never return.
test_no_return_is_hooked_during_suspend() {
	kernel_has PM_DEBUG || skip 'this kernel cannot rehearse a suspend'
	save sleepy '
		global calls, returns
		probe kernel.function("freeze_processes") { calls++ }
		probe kernel.function("freeze_processes").{return, return.maxactive(3)} { returns++ }
		probe kernel.function("pm_suspend").return { returns += 10 }
		probe end { println(calls, " ", returns) }'
	guest_shell <<-'EOF'
		echo 0 >/sys/module/suspend/parameters/pm_test_delay
		echo freezer >/sys/power/pm_test
		sonde sleepy.$SAVED -c 'echo mem >/sys/power/state'
	EOF
	# The trampolines of BPF replace no return address.
	! on_bpf || { expect_stdout '1 12' && return; }
	expect_stdout '1 10'
	expect_match stderr ' 1 hit skipped .* during suspend'
}

test_no_return_is_hooked_in_an_nmi_unless_the_kernel_can_bear_it() {
	use_tormentor
	trace -c 'insmod tormentor.ko; echo nmi 1 >/proc/tormentor; rmmod tormentor' '
		global n
		probe module("./tormentor.ko").function("tormentor_offer").return { n++ }
		probe end { println(n) }'
	expect_status 0
	if [[ $KERNEL == 6.1 ]] || on_bpf; then
		expect_stdout 12
	else
		expect_stdout 0
		expect_match stderr ' 12 hits skipped where no handler may run'
	fi
}
