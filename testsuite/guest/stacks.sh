# SPDX-License-Identifier: GPL-2.0
# Stacks and symbols, of the kernel and of processes.

# shellcheck source=testsuite/stacks.sh
source "$SOURCE/testsuite/stacks.sh"

readonly GETPPID='kernel.function("__x64_sys_getppid")'
readonly DRIVER='module("./fixture.ko")'

expect_clean_run() {
	expect_status 0
	expect_stderr </dev/null
}

test_kernel_stacks_from_probes_returns_tracepoints_and_interrupts() {
	local event="$DRIVER.trace(\"fixture_event\")" raiser='event raise_event fixture_write vfs_write'

	# BPF has no way to the driver's tracepoint, which has no trace event.
	if on_bpf; then
		event='kernel.trace("module_free")'
		raiser='event'
	fi
	# shellcheck disable=SC2119 # it takes settings, not our arguments
	use_driver
	trace -c 'insmod fixture.ko; for c in "recurse 3" "interrupts 1" "event 1"; do
		echo $c >/proc/fixture; done; rmmod fixture' "$NAMES
		global returns
		function say(what) {
			stack = sprint_backtrace()
			println(what, names(stack, \"[fixture]\"), names(stack, \"vfs_write\"))
			assert(sprint_syms(backtrace()) == stack, \"the two ways differ\")
			assert(!isinstr(stack, \"sonde\") && !isinstr(stack, \"trampoline\"), stack)
		}
		probe $DRIVER.function(\"fixture_recurse\") {
			say(\"call\")
			assert(stack(0) == addr() && callers(1) == sprintf(\"%p %p \", addr(), caller_addr()))
			assert(stack_used() > 100 && stack_used() + stack_unused() == stack_size())
			assert(backtrace() == task_backtrace(__task()))
		}
		probe $DRIVER.function(\"fixture_recurse\").return {
			say(\"return\")
			assert(caller() == @entry(caller()) && probefunc() == symname(caller_addr()))
		}
		probe $DRIVER.function(\"fixture_interrupt\") {
			say(\"interrupt\")
			println(probefunc(), \" \", probemod(), \" \", modname(addr()), \" \", modname(stack(1)))
		}
		probe $event { say(\"event\") }"
	sed -i 's/ raise_interrupts//' stdout
	expect_output \
		'call fixture_recurse fixture_write vfs_write' \
		'call fixture_recurse fixture_recurse fixture_write vfs_write' \
		'call fixture_recurse fixture_recurse fixture_recurse fixture_write vfs_write' \
		'return fixture_recurse fixture_recurse fixture_write vfs_write' \
		'return fixture_recurse fixture_write vfs_write' \
		'return fixture_write vfs_write' \
		'interrupt fixture_interrupt fixture_write vfs_write' \
		'fixture_interrupt fixture fixture kernel' \
		"$raiser"
}

test_kernel_lines_and_the_stacks_of_timers_and_other_tasks() {
	local file=driver/fixture.c

	# shellcheck disable=SC2119 # it takes settings, not our arguments
	use_driver
	trace -DMAXBACKTRACE=64 -c 'insmod fixture.ko; echo steps 1 >/proc/fixture
		(echo sleep 1000 >/proc/fixture); rmmod fixture' "$NAMES
		global sleeper, asleep, idle, woken, shown
		probe $DRIVER.function(\"fixture_step\") {
			if (execname() == \"insmod\") next
			print_syms(sprintf(\"%p junk 1\", stack(1) - 1))
			println(symline(caller_addr() - 1), \" \", symfileline(caller_addr() - 1))
			println(symdata(addr()), \" \", symname(1), \" \", symfile(1))
			try { modname(1) == \"\" && print(1) } catch (e) { println(e) }
			try { print(stack(1000)) } catch (e) { println(e) }
			try { print(task_backtrace(1)) } catch (e) { println(e) }
		}
		probe $DRIVER.function(\"fixture_sleep\") { sleeper = __task() }
		probe $DRIVER.function(\"fixture_sleep\").return { sleeper = 0 }
		probe timer.ms(10) {
			if (sleeper)
				asleep |= isinstr(sprint_syms(task_backtrace(sleeper)), \"fixture_write\")
			if (!pid())
				idle |= isinstr(sprint_backtrace(), \"do_idle\") && stack(0) == addr()
		}
		probe kernel.trace(\"sched_switch\") {
			if (\$next == sleeper) woken = task_backtrace(sleeper) == \"\"
		}
		probe end { println(asleep, idle, woken) }"
	generalise
	# On BPF, timers wait while the probes of a new module are armed.
	! on_bpf || sed -i '/of a timer left out/,+1d' stderr
	# Only BPF can unwind a task that is waking inside a call whose return is probed.
	expect_output \
		" N : fixture_steps+N/N [fixture] at fixture.c:$(line_of $file 'fixture_step(i)')" ' N' \
		"$(line_of $file 'fixture_step(i)') fixture.c:$(line_of $file 'fixture_step(i)')" \
		'fixture_step+N/N [fixture] N N' 'no module is loaded at N' \
		'the stack has no frame at level 1000' 'there is no task at N' "11$(on_bpf && echo 0 || echo 1)"
}

test_user_stacks_through_every_kind_of_frame_and_return_probes() {
	use_fixtures stacks
	trace -c ./stacks "$NAMES
		function say(what) {
			stack = sprint_ubacktrace()
			println(what, names(stack, \"[stacks]\"), isinstr(stack, \"[vdso\") ? \" (vdso)\" : \"\")
			assert(sprint_usyms(ubacktrace()) == stack || isinstr(stack, \"ends_in\"), stack)
			assert(ustack(0) == uaddr() && ucallers(1) == sprintf(\"%p %p \", uaddr(), ustack(1)))
		}
		probe $GETPPID, kernel.function(\"process_cpu_clock_get\") {
			if (pid() == target()) say(\"kernel\")
		}
		probe process.function(\"plain\") { say(probefunc()) }
		probe process.function(\"plain\").return, process.function(\"leaf\").return {
			if (!returns++) say(\"return\")
		}
		global returns"
	expect_output \
		'plain plain main _start' \
		'kernel leaf plain main _start' \
		'return plain main _start' \
		'kernel leaf compare main _start' \
		'kernel leaf on_signal main _start' \
		'kernel leaf in_thread' \
		'kernel leaf realigned main _start' \
		'kernel through_vdso main _start (vdso)' \
		'kernel leaf leave ends_in_call main _start'
}

test_plugins_at_one_address_keep_their_names() {
	use_fixtures stacks plugin_a.so plugin_b.so
	trace --ldd --all-modules -d kernel -c './stacks ./plugin_a.so ./plugin_b.so' "
		global stacks, samples, starts
		probe $GETPPID { if (pid() == target()) { stacks[ubacktrace()]++; starts[ustack(1)]++ } }
		probe timer.profile { if (pid() == target()) samples[usymname(uaddr())]++ }
		probe end {
			foreach (stack in stacks) print_usyms(stack)
			foreach (start in starts) println(starts[start], \" at one address\")
			println(samples[\"plugin_a\"] > 0, samples[\"plugin_b\"] > 0)
		}"
	expect_clean_run
	expect_match stdout ' : plugin_a\+.*/plugin_a\.so\] at .*/twin\.c:'
	expect_match stdout ' : plugin_b\+.*/plugin_b\.so\] at .*/twin\.c:'
	expect_equal "$(grep -c ' : run_plugin+' stdout)" 2
	expect_equal "$(tail -n 2 stdout | xargs)" '2 at one address 11'
}

test_the_stack_of_a_write_in_each_style_as_json_and_cut_short() {
	use_fixtures stacks plugin_a.so
	trace --format=json -DMAXBACKTRACE=2 -c './stacks ./plugin_a.so' '
		probe kernel.function("vfs_write") {
			if (execname() != "stacks") next
			print_ubacktrace_fileline(); print_ubacktrace_brief(); print_backtrace()
			print_ubacktrace(uaddr(), __user_register(7), __user_register(6))
		}'
	expect_status 0
	expect_match stderr '4 stacks cut short'
	expect_match stderr MAXBACKTRACE
	expect_match stdout '^\{"type":"stack","space":"user","text":".* : main\+[^ ]* at [^ ]*/stacks\.c:[0-9]+ \['
	expect_match stdout '"text":"syscall\+0x[0-9a-f]+\\nmain\+0x[0-9a-f]+\\n\[truncated\]\\n"'
	expect_match stdout '"space":"kernel".*"function":"vfs_write","offset":[04],"object":"kernel".*"ksys_write"'
	expect_equal "$(grep -c "\"function\":\"main\".*\"line\":$(line_of stacks.c 'SYS_write')},{\"address\":\"0x0\"," stdout)" 3
}
