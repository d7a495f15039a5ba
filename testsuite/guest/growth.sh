# SPDX-License-Identifier: GPL-2.0
# timeout: 600
# Arrays that grow: in bursts, from many CPUs, and on a machine that has little memory.
# shellcheck disable=SC2016 # the scripts' variables

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

# What the fixture named keys does.
readonly CALLS='
	probe call = kernel.trace("sys_enter") {
		if ($id != 110 || $regs->si != 0x6b657973) next
		key = $regs->di
	}'

# Histograms, which take over 1 KiB each. The end prints their number, and that of their samples.
readonly HISTOGRAMS='
	global h
	probe end {
		foreach (k in h) { keys++; samples += @hist_log(h[k])[65] }
		println(keys, " ", samples)
	}'

readonly OFFER='module("./tormentor.ko").function("tormentor_offer")'

on_small_machine() {
	private_guest
	export SONDE_GUEST_QEMU='-m 320M'
}

test_a_begin_probe_fills_an_array() {
	trace "$HISTOGRAMS probe oneshot { for (i = 0; i < 65536; i++) h[i] <<< 1 }"
	expect_output '65536 65536'
}

test_one_hit_fills_an_array() {
	trace -DSTP_NO_OVERLOAD "$HISTOGRAMS
		function add(k) { h[k] <<< 1 }
		probe timer.ms(1) { for (i = 0; i < 20000; i++) add(i); exit() }"
	expect_output '20000 20000'
}

flood_with_interrupts_off() {
	use_tormentor
	trace -DSTP_NO_OVERLOAD -c "insmod tormentor.ko; $1; rmmod tormentor" \
		"$HISTOGRAMS probe $OFFER { h[uint_arg(1) + 30000 * n] <<< 1 }
		global n probe kernel.function(\"__x64_sys_getppid\") { if (execname() == \"keys\") n++ }"
}

# Each CPU in turn, since either may be the one that was to add memory.
test_a_flood_with_interrupts_off() {
	use_fixtures keys
	flood_with_interrupts_off 'for cpu in 0 1; do
		taskset -c $cpu sh -c "echo flood 30000 >/proc/tormentor; ./keys 1"; done'
	expect_output '60000 60000'
}

test_a_flood_with_interrupts_off_on_the_only_cpu() {
	need_module 'way to arm a module as it loads on the only CPU'
	private_guest
	SONDE_GUEST_CPUS=1 flood_with_interrupts_off 'echo flood 30000 >/proc/tormentor'
	expect_output '30000 30000'
}

test_real_time_programs_flood_every_cpu() {
	use_fixtures keys
	trace -DSTP_NO_OVERLOAD -c 'chrt -f 10 ./keys 30000' "$CALLS $HISTOGRAMS probe call { h[key] <<< 1 }"
	expect_output '30000 60000'
}

test_every_key_from_48_cpus() {
	use_fixtures keys
	private_guest
	SONDE_GUEST_CPUS=48 trace -DSTP_NO_OVERLOAD -c './keys 10000' \
		"$CALLS $HISTOGRAMS probe call { h[key] <<< 1 }"
	expect_output '10000 480000'
}

# The second timer comes due while the shards are added up for the first, and must still follow it.
test_print_then_delete_loses_nothing() {
	use_fixtures keys
	trace -DSTP_NO_OVERLOAD -c 'for round in 1 2 3; do ./keys 20000; done' "$CALLS"'
		global counts, calls, seen, firsts, faults
		function collect() {
			foreach (k in counts) sum += counts[k]
			faults += sum != calls
			seen += sum
			delete counts
			delete calls
		}
		probe call { counts[key]++; calls++ }
		probe timer.ms(200) { collect(); firsts++ }
		probe timer.ms(200) { faults += !firsts; firsts = 0 }
		probe end { collect(); println(seen, " ", faults) }'
	# On a busy machine, a timer may miss a turn.
	sed -i '/ of a timer left out/,+1d' stderr
	expect_output '120000 0'
}

test_cpus_that_come_later_lose_nothing() {
	use_fixtures keys
	private_guest
	SONDE_GUEST_CPUS=4 SONDE_GUEST_APPEND=maxcpus=1 trace -DSTP_NO_OVERLOAD -c '
		cd /sys/devices/system/cpu
		for cpu in 1 2 3; do echo 1 >cpu$cpu/online; done
		taskset -c 0-3 "$OLDPWD/keys" 10000
		echo 0 >cpu1/online
		taskset -c 0-3 "$OLDPWD/keys" 20000' "$CALLS $HISTOGRAMS"'
		probe call { h[key] <<< 1; if (cpu() == 3 && key == 19999) println("the last") }'
	expect_output 'the last' '20000 100000'
}

# The script has memory ready for its loop, and the program needs that.
test_a_program_gets_the_memory_that_a_script_does_not_use() {
	need_module 'memory that grows and shrinks'
	on_small_machine
	trace -c 'dd if=/dev/zero of=/dev/null bs=150M count=1 status=none && echo survived' "$HISTOGRAMS"'
		probe kernel.function("vfs_read") { for (i = 0; i < 3; i++) h[i] <<< 2 }'
	expect_output survived '3 0'
}

test_a_script_ends_before_the_machine_is_full() {
	need_module 'memory that grows and shrinks'
	on_small_machine
	trace -DSTP_NO_OVERLOAD -DSTP_MAXMEMORY=1000000 -DMAXSTRINGLEN=65536 '
		global a, n, text
		probe begin { text = sprintf("%60000d", 1) }
		probe timer.ms(1) { a[n++] = text }
		probe end { println(n > 1000 && a[0] == text) }'
	expect_status 1
	expect_match stderr 'error: the machine has no more memory to spare'
	expect_stdout 1
}

test_a_script_gives_way_to_a_program() {
	need_module 'memory that grows and shrinks'
	use_fixtures keys
	on_small_machine
	translate -p4 -m large -DSTP_NO_OVERLOAD -e "$CALLS $HISTOGRAMS"'
		probe begin { println("armed") }
		probe call { h[key] <<< 1 }' >/dev/null
	guest_shell <<-EOF
		start sonde large.ko
		eventually grep -q armed stdout
		./keys 40000
		read -r _ available _ < <(grep ^MemAvailable /proc/meminfo)
		dd if=/dev/zero of=/dev/null bs=\$((available + 20000))K count=1 status=none
		finish
		cat stdout stderr
		expect_status 1
	EOF
	expect_status 0
	expect_match stdout 'error: the machine ran out of memory, so the script gave up its arrays'
}
