# SPDX-License-Identifier: GPL-2.0
# Probes on the kernel and on modules.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly GETPPID='kernel.function("__x64_sys_getppid")'
readonly DRIVER='module("./fixture.ko")'

# A kernel that preempts a BPF program skips its other hits, so there the threads take turns.
test_entries_and_returns_are_counted_exactly() {
	use_fixtures threads
	trace -c "$(! on_bpf || echo chrt --fifo 1) ./threads 4 5000" "
		global calls, returns, matched
		probe $GETPPID { if (pid() == target()) calls++ }
		probe $GETPPID.return {
			if (pid() != target()) next
			returns++
			matched += @entry(tid()) == tid() && @entry(execname()) == \"threads\"
		}
		probe end { println(calls, \" \", returns, \" \", matched) }"
	expect_output '20000 20000 20000'
}

test_sites_on_one_function_run_in_order() {
	use_fixtures threads
	trace -c './threads 1 1' "
		global n
		function say(what) { if (pid() == target()) println(what) }
		probe $GETPPID { say(\"first\"); if (pid() == target()) n = 1 }
		probe $GETPPID.return { say(sprint(\"fourth, after \", @entry(n))) }
		probe $GETPPID { say(\"second\"); if (pid() == target()) n = 2 }
		probe $GETPPID.return { say(\"fifth\") }
		probe $GETPPID { say(\"third\") }"
	expect_output first second third 'fourth, after 2' fifth
}

test_entry_values_may_be_large() {
	use_fixtures threads
	trace -DMAXSTRINGLEN=4096 -c './threads 1 1' "
		probe $GETPPID.return {
			if (pid() == target())
				println(strlen(@entry(sprintf(\"%4000d\", 1)) . @entry(execname())))
		}"
	expect_output 4007
}

readonly SLEEPERS='{ if (execname() == "sleeper") n++ } global n; probe end { println(n) }'

test_sleeping_callers_all_return() {
	use_fixtures sleepers
	trace -c ./sleepers "probe kernel.function(\"vfs_read\").return $SLEEPERS"
	expect_output 200
}

test_calls_beyond_maxactive_are_counted() {
	use_driver
	trace -c 'insmod fixture.ko; echo recurse 30 >/proc/fixture; rmmod fixture' "
		global n
		probe $DRIVER.function(\"fixture_recurse\").return.maxactive(7) { n++ }
		probe end { println(n) }"
	# BPF cannot tell a kretprobe how much room to have. With a few CPUs, it has 10.
	expect_stdout "$(on_bpf && echo 10 || echo 7)"
	expect_match stderr "\\<$((30 - $(<stdout)))\\>"
	expect_match stderr maxactive
}

test_driver_that_is_loaded_already() {
	use_driver
	in_guest insmod fixture.ko
	trace -c 'echo steps 1000 >/proc/fixture; echo interrupts 50 >/proc/fixture' "
		global calls, returns
		probe $DRIVER.function(\"fixture_step\") { calls++ }
		probe $DRIVER.function(\"fixture_step\").return { returns += @entry(1) }
		probe end { println(calls, \" \", returns) }"
	in_guest rmmod fixture
	expect_output '1050 1050'
}

test_driver_that_comes_and_goes() {
	need_module 'probes on functions that are __exit'
	use_driver
	trace -c 'for n in 10 200; do insmod fixture.ko; echo steps $n >/proc/fixture; rmmod fixture; done' "
		global calls, returns
		probe $DRIVER.function(\"fixture_step\") { calls++ }
		probe $DRIVER.function(\"fixture_step\").return { returns += @entry(1) }
		probe $DRIVER.function(\"fixture_init\").return { println(\"in with \", calls) }
		probe $DRIVER.function(\"fixture_exit\") { println(\"out with \", returns) }"
	expect_output 'in with 3' 'out with 13' 'in with 16' 'out with 216'
}

# An odd number of zeros then follows the module's last function. Only 6.1 has memory after those.
test_function_that_the_kernel_would_overrun() {
	need_module 'probes on functions that are __exit'
	use_driver KCFLAGS=-DONE_MORE_BYTE
	trace -c 'insmod fixture.ko; rmmod fixture' "
		probe $DRIVER.{function(\"fixture_init\"), function(\"fixture_exi[t]\")} { println(ppfunc()) }"
	expect_output fixture_init fixture_exit
}

test_glob_takes_in_the_init_function() {
	local script="probe $DRIVER.function(\"fixture_??it\") { println(ppfunc()) }"

	need_module 'probes on functions that are __exit'
	use_driver
	in_guest insmod fixture.ko
	trace -c 'rmmod fixture; insmod fixture.ko; rmmod fixture' "$script"
	expect_output fixture_exit fixture_init fixture_exit
}

# The first of the two has no symbol before it to be told apart by.
test_static_functions_of_one_name() {
	local twin='static __attribute__((__noinline__, __noipa__, __used__)) int twin(int n) { asm("" : "+r"(n)); return n; }'

	printf '%s\n' 'obj-m := twins.o' 'twins-y := one.o two.o' 'ccflags-y := -g -w' >Kbuild
	printf '%s\n' "$twin" 'int one(void) { return twin(1) + 1; }' >one.c
	printf '%s\n' '#include <linux/module.h>' 'MODULE_LICENSE("GPL");' 'int one(void);' "$twin" \
		'static int start(void) { return twin(one()) - 2; }' 'static void stop(void) {}' \
		'module_init(start);' 'module_exit(stop);' >two.c
	kernel_make -s M="$PWD" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	trace -c 'insmod twins.ko; rmmod twins' \
		'probe module("./twins.ko").function("twin").return { println($return) }'
	expect_output 1 2
}

test_driver_of_another_build_is_refused() {
	local script="probe $DRIVER.function(\"fixture_step\") { println(\"hit\") }"

	use_driver KCFLAGS=-Os && mv fixture.ko other.ko
	use_driver
	trace -c 'insmod other.ko; rmmod fixture' "$script"
	in_guest sh -c 'rmmod fixture 2>/dev/null; insmod other.ko'
	expect_status 1
	expect_stdout
	expect_match stderr 'cannot probe fixture_step: the running module fixture is another build'
	trace -c true "$script"
	in_guest rmmod fixture
	expect_status 1
	expect_match stderr 'another build'
}

test_glob_covers_each_function() {
	local depth=20

	! on_bpf || depth=10 # all that a kretprobe has room for
	use_driver
	trace -c "insmod fixture.ko; echo recurse $depth >/proc/fixture; echo sleep 1 >/proc/fixture; rmmod fixture" "
		global n
		probe $DRIVER.function(\"fixture_[rs]*\").return { n[ppfunc()]++ }
		probe end { foreach (name+ in n) println(name, \" \", n[name]) }"
	expect_output "fixture_recurse $depth" 'fixture_sleep 1' 'fixture_step 3' 'fixture_steps 1'
}

# A sleep is never short; only a stalled guest makes it long, and never every one.
test_known_sleep_lands_in_its_bucket() {
	use_driver
	trace -c 'insmod fixture.ko; for i in 1 2 3 4 5; do echo sleep 130 >/proc/fixture; done; rmmod fixture' "
		global ms
		probe $DRIVER.function(\"fixture_sleep\").return {
			ms <<< (gettimeofday_ns() - @entry(gettimeofday_ns())) / 1000000
		}
		probe end { println(@count(ms), \" \", @min(ms) >= 130); print(@hist_log(ms)) }"
	expect_status 0
	expect_match stdout '^5 1$'
	expect_match stdout '^ *128 \|@+ +[1-5]$'
}

test_forbidden_function_is_refused_by_name() {
	trace -c true 'probe kernel.function("do_int3").call { println("hit") }'
	expect_status 1
	expect_match stderr "'do_int3' cannot be probed: it is on the kernel's kprobe blacklist"
}

# Only the running kernel sees that a function starts with a BUG(), where it puts no probe.
test_sites_that_cannot_be_armed() {
	local work='echo steps 1 >/proc/fixture' action='{ println(ppfunc()) }' name

	use_driver
	in_guest insmod fixture.ko
	for name in only_a_bug 'only_a_bu[g]'; do
		trace -c "$work" "probe $DRIVER.function(\"$name\") $action"
		echo "$status $(head -n 1 stderr)" >>refusals
	done
	trace -c "$work" "probe $DRIVER.{function(\"only_a_bu[g]\"), function(\"fixture_step\")} $action"
	in_guest rmmod fixture
	expect_equal "$(grep -c '^1 .*cannot probe only_a_bug: the kernel forbids it' refusals)" 2
	expect_status 0
	expect_stdout fixture_step
	expect_match stderr ' 1 probe site could not be armed'
}

test_dangerous_site_works() {
	trace -DSTP_NO_OVERLOAD -DMAXSKIPPED=1000000000 -c 'ls -lR /proc/sys/kernel >/dev/null' '
		global held
		probe kernel.function("_raw_spin_lock").return {
			held <<< gettimeofday_ns() - @entry(gettimeofday_ns())
		}
		probe timer.ms(10) { if (@count(held) < 0) println("never") }
		probe end { println(@count(held) > 100) }'
	expect_status 0
	expect_stdout 1
}

test_function_that_handlers_call_is_no_loop() {
	need_module 'call of that function'
	use_fixtures threads
	trace -DMAXSKIPPED=1000000000 -c './threads 1 100' "
		global n
		probe kernel.function(\"ktime_get_real_fast_ns\") { n += gettimeofday_ns() < 0 }
		probe $GETPPID { if (pid() == target()) n += gettimeofday_ns() > 0 }
		probe end { println(n) }"
	expect_status 0
	expect_stdout 100
	expect_match stderr '\<100 '
}

test_recursion_stops_short_of_each_stack() {
	need_module "frames on the kernel's stack"
	use_driver
	trace -DMAXNESTING=1000 -c 'insmod fixture.ko; echo interrupts 2 >/proc/fixture; rmmod fixture' "
		function descend(n) { return n ? descend(n - 1) + descend(0) + 1 : 0 }
		probe $DRIVER.function(\"fixture_init\"), $DRIVER.function(\"fixture_interrupt\") {
			try { descend(990) } catch (why) { println(descend(10), \" \", why =~ \"stack\") }
		}"
	expect_output '10 1' '10 1' '10 1'
}

# Kprobes would work too, but take a hundred times as long to arm. No pointer leads to these.
test_functions_are_armed_through_ftrace() {
	trace -c 'grep -c "vfs_read\|vfs_write" /sys/kernel/debug/kprobes/list || true' '
		probe kernel.function("vfs_read").call, kernel.function("vfs_write").return { if (target() < 0) exit() }'
	expect_output 0
}

test_ftrace_cannot_be_switched_off_in_silence() {
	allow_in_kernel_log "can't disable ftrace with permanent" 'no longer disables ftrace'
	save traced "probe $GETPPID { println(1) }"
	guest_shell <<-'EOF'
		switch=/proc/sys/kernel/ftrace_enabled
		# A module forbids it. BPF cannot, and ends the run.
		run sonde "traced.$SAVED" -c "! echo 0 2>/dev/null >$switch"
		if on_bpf && [[ $(<"$switch") == 0 ]]; then
			expect_match stderr 'ftrace is off'
		else
			expect_status 0
			expect_stderr </dev/null
		fi
		echo 0 2>/dev/null >$switch || exit 0 # since 7.3 nobody can
		run sonde "traced.$SAVED" -c true
		echo 1 >$switch
		expect_status 1
		expect_match stderr 'ftrace is off.*ftrace_enabled=1'
	EOF
	expect_output
}

# Each would call what all the others probe, if they could start within each other.
test_runs_do_not_hit_each_other_without_end() {
	use_fixtures threads
	save clock '
		global n
		probe begin { println("armed") }
		probe kernel.function("ktime_get_real_fast_ns").return { n += @entry(gettimeofday_ns()) < gettimeofday_ns() }
		probe kernel.function("__x64_sys_getppid") { n += gettimeofday_ns() > 0 }
		probe end { println(n >= 100) }'
	guest_shell <<-'EOF'
		touch out.{1..6}
		for i in {1..6}; do
			sonde "clock.$SAVED" -c 'until test -e gate; do sleep 0.5; done' >"out.$i" 2>/dev/null &
		done
		until test "$(cat out.* | grep -c armed)" = 6; do sleep 0.5; done
		./threads 1 100
		touch gate
		wait
		cat out.* | grep -c '^1$'
	EOF
	expect_output 6
}

# With room for one call, a sleeper whose return is hooked leaves none for the target. Any call
# takes that room while its filter runs, so the target waits until the other is asleep.
test_returns_of_other_processes_are_not_hooked() {
	local filter

	for filter in 'if (pid() == target() && $return >= 0) n++' 'if (target() != pid()) next; n += @entry(1)'; do
		trace -c 'setpriv --pdeathsig KILL sleep 1000 &
			until grep -q nanosleep /proc/$!/stack; do :; done
			exec sleep 0.1' "
			global n
			probe kernel.function(\"do_nanosleep\").return.maxactive(1) { $filter }
			probe end { println(n) }"
		expect_output 1
	done
}

test_a_filter_does_not_hide_what_comes_before_it() {
	use_fixtures threads
	trace -c './threads 1 7' "
		global a, b, c, d
		function count() { return execname() == \"threads\" ? ++b : 0 }
		probe $GETPPID.return { a += execname() == \"threads\"; if (pid() != 1) next; a = 0 }
		probe $GETPPID.return { if (pid() == 1) a = @entry(count()) }
		probe $GETPPID.return { if (pid() == 1) c = 0; c += execname() == \"threads\" }
		probe $GETPPID.return { if (pid() == 1 || execname() == \"threads\") d++ }
		probe end { println(a, b, c, d) }"
	expect_output 7777
}
