# SPDX-License-Identifier: GPL-2.0
# Programs that would notice a tracer, a trap, a borrowed signal or much memory.
# shellcheck disable=SC2016

# shellcheck source=testsuite/attaching.sh
source "$SOURCE/testsuite/attaching.sh"

readonly STEPS='
	global steps
	probe process("./wary").function("step").return { steps += @entry(1) }'

setup() {
	cp "$FIXTURES/wary" .
}

# expect_steps COUNT COMMAND
expect_steps() {
	inside -c "$2" "$STEPS probe end { println(steps) }"
	expect_status 0
	expect_stderr </dev/null
	expect_stdout 'done' "$1"
}

# attach_and_count SCRIPT: for a target that waits for the gate.
attach_and_count() {
	start sonde --runtime=user -x "$target" -e "$1"' probe begin { println("armed") }'
	eventually grep -q . stdout stderr
	end_busy
	interrupt
	expect_status 0
	expect_stderr </dev/null
}

need_root() {
	((EUID == 0)) || skip 'it needs root'
}

test_bad_reads_and_tiny_functions_leave_blocked_signals_alone() {
	inside -c './wary blocked-signals' '
		global bad, tiny
		probe process.function("step") { try { user_char_error($text) } catch { bad++ } }
		probe process.function("tiny").return { tiny++ }
		probe end { println(bad, " ", tiny) }'
	expect_stderr </dev/null
	expect_stdout 'done' '1 1'
}

test_each_kind_of_signal_handler() {
	inside -c './wary handlers' '
		global texts
		probe process.function("step") { texts[user_string($text)]++ }
		probe process.function("once").return { texts["once"]++ }
		probe end { printdln(" ", texts["queued"], texts["once"], texts["nested"] % 100) }'
	expect_status 0
	expect_stderr </dev/null
	expect_stdout 'done' '500 100 0'
}

test_an_ignored_signal_cuts_no_write_short() {
	expect_steps 10 './wary ignored-signals'
}

is_in_call() {
	[[ $(cut -d ' ' -f 1 "/proc/$target/syscall") == "$1" ]]
}

test_attaching_cuts_no_transfer_short() {
	local call

	need_attach
	for call in write:1 writev:20 socket:0 terminal:0; do
		rm -f gate said
		start_target ./wary "blocked-${call%:*}"
		eventually is_in_call "${call#*:}"
		inside -x "$target" -T 0.05 "$STEPS"
		expect_status 0
		expect_stderr </dev/null
		inside -x "$target" -T 0.05 "$STEPS"
		expect_match stderr "another run of Sonde waits for thread $target "
		end_busy
	done
}

test_attaching_does_not_start_a_timeout_again() {
	local timeout

	need_attach
	grep -qs se.exec_start /proc/self/sched || skip 'the kernel does not tell how long a thread has slept'
	start_target ./wary blocked-poll
	eventually is_in_call 232
	sleep 0.2
	inside -x "$target" -T 0.2 "$STEPS"
	expect_status 0
	eventually is_in_call 232
	timeout=$(($(cut -d ' ' -f 5 "/proc/$target/syscall")))
	kill "$target"
	((timeout < 1000000 - 300 && timeout > 1000000 - 600000)) || fail "the timeout is $timeout"
}

test_timeouts_run_out_under_one_attach_after_another() {
	need_attach
	grep -qs se.exec_start /proc/self/sched || skip 'the kernel does not tell how long a thread has slept'
	start_target ./wary timeouts
	for _ in {1..100}; do
		[[ -e waited ]] && break
		inside -x "$target" -T 0.05 "$STEPS"
		expect_status 0
	done
	[[ -e waited ]] || fail 'the waits go on for good'
	end_busy
}

test_a_filter_that_allows_next_to_nothing() {
	inside -c './wary strict-filter' '
		probe process.function("step") { seen[execname(), user_string($text), uid(), ppid() > 0]++ }
		global seen'
	expect_stderr </dev/null
	expect_stdout 'done' "seen[\"wary\",\"text\",$UID,1]=10"
	run sonde calls step --runtime=user --format=json -c './wary strict-filter'
	expect_status 0
	expect_match stdout '"calls":10,'
}

test_services_with_filters() {
	local kind

	need_root
	grep -q '^Seccomp:.0' /proc/self/status || skip 'under a filter, no other can be read'
	for kind in mild strict; do
		rm -f gate said stdout
		start_target ./wary "$kind-service"
		inside -x "$target" -T 0.05 "$STEPS"
		expect_status 0
		attach_and_count "$STEPS"
		expect_stdout armed steps=10
	done
}

test_a_container() {
	local keeper

	need_attach
	unshare -rimpf --mount-proc true || skip 'this user cannot have namespaces'
	start_target unshare -rimpf --mount-proc ./wary gate
	keeper=$target
	attach_and_count '
		global ids
		probe process("./wary").function("step") { ids[ppid(), uid(), user_string($text)]++ }'
	expect_stdout armed "ids[$keeper,$UID,\"text\"]=10"
}

# Few CPUs have one, so the kernel's word for it is faked.
test_a_program_with_a_shadow_stack_is_refused() {
	need_root
	unshare -m true || skip 'there can be no mount namespace'
	start_target ./wary gate
	{ cat "/proc/$target/status" && printf 'x86_Thread_features:\tshstk\n'; } >status
	run unshare -m sh -c 'mount --bind status "/proc/$0/status" && exec "$@"' "$target" \
		sonde --runtime=user -x "$target" -e "$STEPS"
	expect_status 1
	expect_match stderr 'it has a shadow stack'
	end_busy
}

test_limits_on_locked_memory_and_addresses() {
	local without=()

	((EUID)) || without=(setpriv --bounding-set=-ipc_lock)
	"${without[@]}" prlimit --memlock=$((11 << 19)) ./wary locked-memory >/dev/null ||
		skip 'it cannot lock its memory by itself'
	expect_steps 10 "${without[*]} prlimit --memlock=$((11 << 19)) ./wary locked-memory"
	expect_steps 10 "prlimit --as=$((16 << 20)) ./wary"
}

test_memory_grows_with_the_arrays_in_each_process() {
	inside -DMAXMAPENTRIES=300000 -c "$FIXTURES/threads 2 50000 & $FIXTURES/threads 2 50000; wait" "
		global all
		probe process(\"$FIXTURES/threads\").function(\"hit\") { all[tid(), \$i] = sprint(\$i) }
		probe end { foreach ([t, i] in all limit 1) println(all[t, i] == sprint(i)) }
		probe process(\"$FIXTURES/threads\").thread.end { if (all[tid(), 49999] == \"49999\") println(\"whole\") }"
	expect_stderr </dev/null
	expect_stdout whole whole whole whole 1
}

test_a_program_may_trace_another() {
	need_attach
	expect_steps 10 './wary tracing'
}

test_a_debugger_comes_and_goes() {
	need_attach
	need gdb
	start_target ./wary gate
	start sonde --runtime=user -x "$target" -e "$STEPS"' probe begin { println("armed") }'
	eventually grep -q . stdout stderr
	is_untraced
	gdb -q -batch -p "$target" -ex bt >debugged 2>&1
	expect_match debugged ' main '
	end_busy
	interrupt
	expect_stdout armed steps=10
}

test_memory_that_cannot_grow_in_a_debugger_is_explained() {
	need_attach
	need gdb
	start_target ./wary gate
	start sonde --runtime=user -x "$target" -DMAXACTION=1000000 -e '
		global all[100000]
		probe process.function("step") { for (i = 0; i < 100000; i++) all[i] = "text" }
		probe begin { println("armed") }
		probe end { delete all }'
	eventually grep -q . stdout stderr
	gdb -q -batch -p "$target" -ex 'shell touch gate' -ex continue >debugged 2>&1
	end_busy
	finish
	expect_match stderr "memory cannot grow in process $target: it is in a debugger"
}

test_a_program_gains_its_privileges() {
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups) folder

	need_root
	folder=$(mktemp -d /tmp/sonde-setuid.XXXXXX)
	# shellcheck disable=SC2064 # it is known now
	trap "rm -rf '$folder'" EXIT
	chmod 755 "$folder"
	install -m 4755 -o daemon wary "$folder"
	install -D -m 755 "$BUILD/sonde" "$folder/bin/sonde"
	install -D -m 755 "$BUILD/sonde-agent" "$folder/libexec/sonde/sonde-agent"
	cd "$folder" || return
	"${nobody[@]}" ./wary privileges >/dev/null || skip 'set-user-id programs do not work here'
	sonde --runtime=user -p4 -m steps -e "$STEPS" >/dev/null
	chmod 644 steps.so
	run "${nobody[@]}" bin/sonde steps.so -c './wary privileges'
	expect_match stdout '^done$'
	expect_match stderr 'runs wary, which gains privileges, and is not probed'
}

test_many_children_with_few_descriptors() {
	ulimit -n 128
	expect_steps 210 './wary children'
}

test_libraries_come_and_go_under_sigcont() {
	cp "$FIXTURES/plugin_a.so" .
	inside -c './wary reloading' '
		global loads
		probe process("./plugin_a.so").function("frame_dummy") { loads++ }'
	expect_stderr </dev/null
	expect_stdout 'done' loads=300
}

# Nothing is read until the program has loaded its library.
test_a_slow_reader_holds_up_no_library() {
	cp "$FIXTURES/plugin_a.so" .
	sonde --runtime=user -c './wary late-library >/dev/null' -e '
		probe process("./wary").function("step") { printf("%500s\n", usymname(uaddr())) }
		probe process.library("plugin_*").function("frame_dummy") { println(usymname(uaddr())) }' \
		2>stderr | { eventually test -e loaded && grep -v step >stdout; }
	expect_stderr </dev/null
	expect_stdout frame_dummy
}

test_a_tiny_function_outlives_the_tracer() {
	need_attach
	start_target ./wary tiny-calls
	start sonde --runtime=user -x "$target" -e 'global said probe process.function("tiny") { if (!said++) println("hit") }'
	eventually grep -q hit stdout
	kill -KILL "$(tracer_of "$pid")"
	finish
	expect_status 1
	expect_match stderr 'the tracer has died'
	end_busy
}

# The tracer spends most of this run making system calls in the program's name.
test_threads_and_children_outlive_the_tracer() {
	need_attach
	for _ in {1..10}; do
		rm -f gate said stdout
		start_target ./wary spawning
		start sonde --runtime=user -x "$target" -e 'global said probe process.function("step") { if (!said++) println("hit") }'
		eventually grep -qs hit stdout
		kill -KILL "$(tracer_of "$pid")"
		finish
		end_busy
	done
}

test_a_tiny_function_is_never_blocked() {
	gcc -Os -g -o tiny "$SOURCE/testsuite/fixtures/tiny.c"
	run sonde calls '*' --runtime=user --format=json -c ./tiny
	expect_status 0
	jq -es 'map(select(.function == "nothing"))[0] | .calls == 100 and .blocked_ns == 0' stdout
}

test_the_hits_that_a_stopped_timer_misses_are_counted() {
	local agent

	start sonde --runtime=user -e 'global n probe timer.ms(10) { if (++n % 5 == 0) println(n) }'
	eventually test -s stdout
	agent=$(pgrep -P "$pid" sonde-agent)
	kill -STOP "$agent"
	sleep 1
	: >seen && cp stdout seen
	kill -CONT "$agent"
	eventually sh -c '! cmp -s stdout seen'
	interrupt
	expect_match stderr '[0-9]{2,} hits of a timer left out'
}
