# SPDX-License-Identifier: GPL-2.0
# The user runtime inside a program, which must not notice.
# shellcheck disable=SC2016

# shellcheck source=testsuite/attaching.sh
source "$SOURCE/testsuite/attaching.sh"

# The program's mappings, and the bytes of its code.
snapshot() {
	local range start

	grep -v ' rw-p .* 0 *$\| ---p ' "/proc/$target/maps"
	range=$(grep -m1 ' r-xp ' "/proc/$target/maps" | cut -d' ' -f1)
	start=$((16#${range%-*}))
	dd if="/proc/$target/mem" bs=4096 skip=$((start / 4096)) \
		count=$(((16#${range#*-} - start) / 4096)) status=none | cksum
}

is_restored() {
	is_untraced && snapshot | cmp -s before
}

# Keeps arrays changing under a lock, so that a thread is nearly always inside a handler.
CHURN='
	global last, calls, returns
	probe process.function("step") { calls++; last[tid(), $i % 7] = sprint($i); if ($i % 3) delete last }
	probe process.function("step").return { if ($return != $i + 1) error("wrong"); returns++ }
	probe timer.ms(20) { if (calls > 1000 && !said++) println("hit") }
	global said
	probe end { foreach ([t, i] in last) assert(strtol(last[t, i], 10) % 7 == i); println(calls >= returns) }'

test_awkward_sites() {
	inside -v -c "$FIXTURES/sites_x86_64" '
		global hits
		probe process.function("site_*"), process.function("kept") { hits[ppfunc()]++ }
		probe process.function("site_[bdlnpr]*").return, process.function("site_short").return {}
		probe end { foreach (f+ in hits) printf("%s=%d ", f, hits[f]); println() }'
	expect_status 0
	expect_stdout undisturbed "$(printf '%s ' kept=3 site_{branch=2,call=1,data=1,data_immediate=1} \
		site_{early_call=1,far_landing=1,jump=1,loop=1,neighbour=2,padded=1,rcx=2,short=1} \
		site_{stack_call=1,switch=1})"
	expect_match stderr 'site_short.*armed with a jump of one byte'
	expect_match stderr 'site_early_call.*armed with a short jump'
}

test_static_and_fixed_programs() {
	local flags

	for flags in -static -static-pie -no-pie; do
		gcc -O2 -g -D_GNU_SOURCE -pthread "$flags" -o restless "$SOURCE/testsuite/fixtures/restless.c"
		./restless unwind >expected
		inside -c './restless unwind' '
			global returns
			probe process.{function("inner"),function("outer"),function("quit*"),function("main")}.return { returns++ }
			probe end { println(returns) }'
		echo 5 >>expected
		expect_stderr </dev/null
		expect_stdout <expected
	done
}

test_signals_wait_for_the_end_of_a_hit() {
	inside -c "$FIXTURES/restless signals" '
		global alarms
		probe process.function("on_alarm") { alarms++ }
		probe process.function("step").return { if ($return != $i + 1) error("wrong") }
		probe end { println(alarms >= 300) }'
	expect_status 0
	expect_stderr </dev/null
	expect_stdout interrupted 1
}

# Each reading lies between two of the program's own.
test_clock_keeps_to_the_kernels() {
	inside -c "$FIXTURES/restless time" '
		global before, readings, wrong
		probe process.function("step") {
			now = gettimeofday_ns()
			wrong += now < before || now < $i - 500 || before > $i + 500
			before = now
			readings++
		}
		probe end { printdln(" ", readings, wrong) }'
	expect_status 0
	expect_stdout '300000 0'
}

test_all_of_the_c_library() {
	seq 5000 | tac >numbers
	inside -c 'sort -n --parallel=2 -o sorted numbers' '
		global calls
		probe process.library("libc.so.6").function("*").call { calls[ppfunc()] <<< gettimeofday_ns() }
		probe process.library("libc.so.6").function("*").return { next }
		probe end { println(@count(calls["malloc"]) > 0) }'
	expect_status 0
	expect_stdout 1
	seq 5000 | expect_file sorted
}

test_bad_reads_and_a_crash() {
	inside -c "$FIXTURES/restless crash" '
		probe process.function("step") {
			try { user_long_error(0x1000000) } catch (why) { println(why) }
			try { user_string(1 << 60) } catch { println("caught") }
		}
		probe process.end { println("ended") }
		probe end { println("reported") }'
	expect_stdout 'read fault at 0x1000000: not mapped' caught ended reported
	expect_match stderr 'Segmentation fault|SIGSEGV|signal 11'
}

test_target_killed_inside_a_handler() {
	need_attach
	for _ in 1 2 3; do
		start_busy
		start sonde --runtime=user -x "$target" -e "$CHURN"
		eventually grep -q hit stdout
		kill -KILL "$target"
		wait "$target" || :
		interrupt
		expect_status 0
		sed -i '/left half done by a thread that was killed/,+1d' stderr
		expect_stderr </dev/null
		expect_stdout hit 1
		rm said stdout
	done
}

test_attaching_sees_no_return_without_its_call() {
	need_attach
	start_busy
	for _ in {1..15}; do
		inside -x "$target" -T 0.03 '
			global called, orphans
			probe process.function("step") { called[tid()] = 1 }
			probe process.function("step").return { if ($i >= 0 && !called[tid()]) orphans++ }
			probe end { println(orphans) }'
		expect_status 0
		expect_stdout 0
	done
	end_busy
}

test_attaching_again_and_again_leaves_no_trace() {
	need_attach
	start_busy
	snapshot >before
	for _ in 1 2 3 4 5; do
		inside -x "$target" -T 0.05 "$CHURN"
		expect_status 0
		expect_stderr </dev/null
	done
	snapshot | expect_file before
	end_busy
}

test_stopped_target_stays_stopped() {
	need_attach
	start_busy
	start sonde --runtime=user -x "$target" -e "$CHURN"
	eventually grep -q hit stdout
	kill -STOP "$target"
	eventually grep -qi '^State:.t' "/proc/$target/status"
	interrupt
	expect_status 0
	eventually grep -q '^State:.T' "/proc/$target/status"
	kill -KILL "$target"
}

probe_and_leave_heir() {
	start_target ./heir
	start sonde heir.so -x "$target"
	eventually grep -q . stdout stderr
	touch leave
	eventually grep -q alone said
	interrupt
	touch gate
	wait "$target" || fail "the program ended with status $?"
	expect_status 0
	expect_stdout armed cbrt
}

# A kernel may let /proc/PID/mem change code only while the main thread lives, or never.
test_code_is_changed_and_restored_where_proc_mem_cannot() {
	local rule
	export KERNEL=6.12

	need_guest
	private_guest
	gcc -O2 -g -pthread -o heir "$SOURCE/testsuite/fixtures/heir.c"
	sonde --runtime=user -p4 -m heir -e '
		probe begin { println("armed") }
		probe process("./heir").function("step") { assert($i >= 0) }
		probe process(@1).function("cbrt") { println("cbrt") }' \
		"$(gcc -print-file-name=libm.so.6)" >/dev/null
	for rule in ptrace never; do
		SONDE_GUEST_APPEND=proc_mem.force_override=$rule in_guest bash -c \
			'source "$SOURCE/testsuite/lib.sh" && run_test "$@"' bash \
			"$SOURCE/testsuite/cli/inside.sh" probe_and_leave_heir
	done
}

test_target_outlives_the_console() {
	need_attach
	start_busy
	snapshot >before
	start sonde --runtime=user -x "$target" -e "$CHURN"
	eventually grep -q hit stdout
	kill -KILL "$pid"
	eventually is_restored
	end_busy
}

test_target_outlives_the_tracer() {
	need_attach
	start_busy
	start sonde --runtime=user -x "$target" -e "$CHURN"
	eventually grep -q hit stdout
	kill -KILL "$(tracer_of "$pid")"
	finish
	expect_status 1
	expect_match stderr 'the tracer has died'
	end_busy
}

test_attaching_aborts_restartable_sequences() {
	need_attach
	start_target "$FIXTURES/rseq_x86_64"
	for _ in {1..8}; do
		inside -x "$target" 'probe process.function("gate_is_open") { exit() }'
		expect_status 0
	done
	end_busy
}

is_traced() {
	! is_untraced
}

get_stuck() {
	touch stick
	eventually test -e stuck
}

# A few signs of life, as the first may be from before the thread was asked to stop.
expect_life() {
	for _ in 1 2 3; do
		rm -f alive
		eventually test -e alive
	done
}

test_others_run_on_while_attaching_waits_for_a_thread() {
	local script='probe process.function("step") { println("hit"); exit() }'

	need_attach
	start_target "$FIXTURES/stuck"
	get_stuck
	inside -x "$target" "$script"
	expect_status 1
	expect_match stderr "cannot attach: thread [0-9]+ of process $target sleeps in the kernel"
	is_untraced
	start sonde --runtime=user -x "$target" -e "$script"
	eventually is_traced
	expect_life
	rm stick
	finish
	expect_status 0
	expect_stdout hit
	end_busy
}

test_threads_that_take_turns_at_sleeping_in_the_kernel() {
	need_attach
	start_target "$FIXTURES/stuck" turns
	inside -x "$target" 'probe process.function("step") { println("hit"); exit() }'
	expect_status 0
	expect_stderr </dev/null
	expect_stdout hit
	is_untraced
	end_busy
}

test_a_run_ends_without_a_thread_that_does_not_stop() {
	need_attach
	start_target "$FIXTURES/stuck"
	snapshot >before
	start sonde --runtime=user -x "$target" -e '
		global said
		probe process.function("step").return { if (!said++) println("hit") }
		probe end { println("end") }'
	eventually grep -q hit stdout
	get_stuck
	interrupt
	expect_status 0
	expect_stdout hit end
	expect_match stderr '^WARNING: thread .* does not leave the kernel; the probes are idle'
	expect_life
	rm stick
	eventually is_untraced
	snapshot | expect_file before
	end_busy
}

build_go() {
	need go
	cp "$SOURCE/testsuite/fixtures/$1.go" .
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build "$1.go"
}

test_all_of_the_go_runtime() {
	build_go growing
	inside -c ./growing '
		global hits
		probe process.function("runtime.*") { hits++ }
		probe end { println(hits > 0) }'
	expect_status 0
	expect_stdout 1
}

test_preempted_goroutines_go_on_where_they_were() {
	need_attach
	build_go spinning
	start_target ./spinning
	start sonde --runtime=user -x "$target" -e '
		probe process.statement("main.spin@spinning.go:" @1) { if (!tid()) exit() }
		probe begin { println("armed") }' "$(sed -n '/probed/=' spinning.go)"
	eventually grep -q . stdout stderr
	touch gate
	wait "$target" || fail "the program ended with status $?"
	interrupt
	expect_status 0
	expect_stdout armed
}

# Nearly each signal comes during the slow handler. None may cost or add a hit.
test_go_preempts_a_probed_loop() {
	local line

	build_go collecting
	for line in first last; do
		sonde --runtime=user -c './collecting >passes' -e '
			global hits
			probe process("./collecting").statement("main.spin@collecting.go:" @1) {
				for (i = 0; i < 200; i++) text = sprint(i)
				hits <<< strlen(text)
			}
			probe end { println(@count(hits)) }' "$(sed -n "\\|// $line|=" collecting.go)" >stdout
		expect_stdout "$(<passes)"
	done
}

test_sanitizers_find_their_memory_free() {
	local sanitizer

	need clang
	for sanitizer in gcc:{address,thread} clang:{address,memory,thread}; do
		"${sanitizer%:*}" -O1 -g -fsanitize="${sanitizer#*:}" -o fib "$SOURCE/testsuite/fixtures/fib.c"
		inside -c 'setarch -R ./fib' '
			global returns
			probe process("./fib").function("fib").return { returns++ }
			probe end { println(returns) }'
		expect_stderr </dev/null
		expect_stdout 1973
	done
}

test_nine_thousand_threads() {
	"$FIXTURES/crowd" 9000 || skip 'this machine does not allow as many threads'
	inside -c "$FIXTURES/crowd 9000" '
		global returns
		probe process.function("hit").return { returns++ }
		probe end { println(returns) }'
	expect_stderr </dev/null
	expect_stdout 9000
}

test_refusals() {
	inside "probe process(\"$FIXTURES/fib\").function(\"fib\") { println(1) }"
	expect_status 1
	expect_match stderr 'probes only the process of -c or -x'
	inside -g -c "$FIXTURES/fib" 'probe process.function("fib") { println(%{ 1 %}) }'
	expect_status 1
	expect_match stderr 'embedded C cannot run inside another program'
	inside -c "$FIXTURES/fib" 'probe process.function("fib") { println(kernel_long($n)) }'
	expect_status 1
	expect_match stderr "'kernel_long' needs the kernel or bpf runtime"
}

# The threads die wherever they are, while the tracer wants their lock for a handler of its own.
test_exit_with_threads_inside_handlers() {
	touch gate
	for _ in 1 2 3; do
		inside -c "$FIXTURES/restless busy" "$CHURN"'
			probe process.function("step") { if (!($i % 64)) try { user_long_error(1 << 30) } catch { calls++ } }
			probe process.thread.begin, process.thread.end { events++; delete last }
			global events
			probe end { println(events, " events") }'
		expect_status 0
		expect_stderr </dev/null
		expect_match stdout '^6 events$'
	done
}
