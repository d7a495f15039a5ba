# SPDX-License-Identifier: GPL-2.0
# A run in the kernel: its timers, its output, and the ways in which it starts and ends.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly GETPPID='kernel.function("__x64_sys_getppid")'
readonly FLOOD="
	probe $GETPPID { printf(\"%d is busy\\n\", tid()) }
	probe end { println(\"the end\") }"

test_print_then_delete_loses_nothing() {
	use_fixtures threads
	trace -c './threads 2 50000' "
		global n
		probe $GETPPID { if (pid() == target()) n++ }
		probe timer.ms(10), end { println(n); delete n }"
	expect_status 0
	expect_stderr
	expect_equal "$(awk '$1 { total += $1; parts++ } END { print total, (parts > 1) }' stdout)" '100000 1'
}

test_output_is_in_time_order_across_cpus() {
	use_fixtures threads
	trace -c './threads 2 5000' "
		global n
		probe $GETPPID { if (pid() == target()) println(++n, \" \", cpu()) }"
	expect_status 0
	cut -d ' ' -f 1 stdout | cmp - <(seq 10000)
	expect_equal "$(cut -d ' ' -f 2 stdout | sort -u | xargs)" '0 1'
}

# Any tick can be late, but some are on time unless lateness adds up. The clock is read modulo the
# period, from half a period before the first tick.
test_timers_do_not_drift() {
	trace '
		global ticks, origin, early, late
		probe timer.ms(20) {
			if (!ticks++) origin = ktime_get_ns() - 10000000
			phase_us = (ktime_get_ns() - origin) % 20000000 / 1000
			if (ticks <= 20) early <<< phase_us; else if (ticks > 80) late <<< phase_us
			if (ticks == 100) exit()
		}
		probe end { println(@min(late) - @min(early) < 2000) }'
	expect_output 1
}

test_ctrl_c_under_load() {
	local signal

	use_fixtures threads
	for signal in INT TERM; do
		start sonde --vm="$KERNEL" -DSTP_NO_OVERLOAD -c './threads 1 1000000000' -e "$FLOOD"
		eventually grep -q busy stdout
		kill "-$signal" "$pid"
		finish
		expect_status 0
		expect_equal "$(tail -n 1 stdout)" 'the end'
	done
}

test_closed_pipe() {
	use_fixtures threads
	sonde --vm="$KERNEL" -m piped -DSTP_NO_OVERLOAD -c './threads 1 1000000000' -e "$FLOOD" 2>stderr |
		head -n 1 >stdout
	expect_match stdout 'is busy'
	expect_stderr
	eventually in_guest sh -c '! grep -q ^piped /proc/modules'
}

readonly EVERY_SOURCE="
	global n
	probe $GETPPID.return, process(\"./family\").function(\"work\").return { n += @entry(1) }
	probe timer.ms(10) { println(\"tick\") }"

# killing console|agent: prints what is armed before and after that process is killed.
killing() {
	use_fixtures family
	save killed "$EVERY_SOURCE"
	VICTIM=$1 guest_shell <<-'EOF'
		traced() { grep -c getppid /sys/kernel/tracing/enabled_functions || :; }
		unloaded() { ! grep -qs -e ^killed -e _sonde.*bpf /proc/modules /proc/kallsyms; }
		inert() { unloaded || grep -q '^killed[^ ]* [0-9]* 0 ' /proc/modules; }
		breakpoints() {
			local start offset=$((0x$(nm family | sed -n 's/ t work$//p')))

			start=$((0x$(sed -n '1s/-.*//p' "/proc/$target/maps")))
			dd if="/proc/$target/mem" bs=1 skip=$((start + offset)) count=1 status=none |
				od -An -tx1 | grep -c cc || :
		}

		./family gate >ready &
		target=$!
		eventually test -s ready
		start sonde "killed.$SAVED" -x "$target"
		eventually grep -q tick stdout
		echo "$(traced) $(breakpoints)"
		victim=$pid
		[[ $VICTIM == console ]] || read -r victim <"/proc/$pid/task/$pid/children" || :
		kill -KILL "$victim"
		finish 2>/dev/null
		eventually inert
		echo "$(traced) $(breakpoints)"
		[[ $VICTIM == console ]] || sonde "killed.$SAVED" -c true >/dev/null
		eventually unloaded
		touch gate
		wait "$target"
	EOF
	expect_status 0
	expect_stdout '1 1' '0 0'
}

test_killed_console_leaves_nothing() {
	killing console
}

test_killed_agent_leaves_an_inert_module_for_the_next_run() {
	killing agent
}

test_control_file_is_for_root_and_one_opener() {
	need_module 'control file'
	save guarded 'probe begin { println("ran") }'
	guest_shell <<-'EOF'
		try() { "$@" 2>&1 | sed 's/.*: //'; }

		insmod guarded.ko
		try setpriv --reuid=65534 cat /proc/sonde.guarded
		exec 3<>/proc/sonde.guarded
		try cat /proc/sonde.guarded
		for message in x '\10\0\0\0\3\0\0\0' '\20\0\0\0\4\0\0\0' '\10\0\0\0\77\0\0\0'; do
			env printf "$message" 2>&1 >&3 | sed 's/.*: //'
		done
		rmmod guarded 2>/dev/null && fail 'it was removed while open'
		exec 3<&-
		try cat /proc/sonde.guarded
		rmmod guarded
	EOF
	expect_output 'Permission denied' 'Device or resource busy' 'Invalid argument' \
		'Invalid argument' 'Invalid argument' 'Invalid argument' 'Device or resource busy'
}

test_ids_agree_in_a_pid_namespace() {
	use_fixtures threads
	save ids "
		global n
		probe $GETPPID { if (pid() == target()) n[tid() - pid()]++ }
		probe process(\"./threads\").function(\"hit\") { n[0] += pid() == target() && pid() < 10 }
		probe end { foreach (thread+ in n) println(thread > 0, \" \", n[thread]) }"
	run in_guest unshare --pid --fork --mount-proc sonde "ids.$SAVED" -c './threads 2 10'
	expect_output '0 20' '1 10' '1 10'
}

test_memory_is_read_safely() {
	trace -c true '
		function readable(address) {
			try { return sprintf("%1M", address) != "" } catch { return 0 }
		}
		probe begin, timer.ms(1) {
			println(readable(0), readable(4096), readable(1 << 55), readable(-1))
			if (pp() != "begin") exit()
		}'
	expect_status 0
	expect_match stdout '^0000$'
}

test_sonde_runs_without_a_guest_of_its_own() {
	local script="global n; probe $GETPPID { n += pid() == target() } probe end { println(n) }"

	use_fixtures threads
	run in_guest sonde -c './threads 2 21' -e "$script"
	expect_status 0
	expect_stdout 42
}
