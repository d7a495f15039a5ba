# SPDX-License-Identifier: GPL-2.0
# The built-in commands, on work whose answers are known. A busy machine can only stretch times, so
# those are mostly checked from below.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

test_latency_of_sleeps() {
	use_fixtures nap
	ask latency nap -c './nap 20 10'
	expect_stderr
	holds 'length == 1' \
		'.[0] | .function == "nap" and .count == 10 and ([.buckets[].count] | add) == 10' \
		'.[0] | .min_ns >= 20e6 and .min_ns < 40e6 and (.mean_ns | within(20e6; 1e9))' \
		'.[0] | [.min_ns, .p50_ns, .p90_ns, .p99_ns, .p999_ns, .max_ns] | . == sort' \
		'.[0] | .overhead_ns > 0 and .floor_ns > 0 and .floor_ns < .min_ns'
}

test_latency_under_threads_and_recursion() {
	use_fixtures regions
	ask latency recurse 'inn*' --no-calibration -c './regions threads'
	holds 'row("inner").count == 8' 'row("recurse") | .count == 4 and .min_ns >= 5e6 and .max_ns >= 15e6'
}

test_latency_at_intervals_and_of_slow_calls() {
	use_fixtures nap
	ask latency nap --no-calibration --interval=0.1 --slower-than=250ms -c './nap 1 30; ./nap 300 2'
	holds 'length > 1 and (map(.count) | add) == 32 and (map(.time_ns) | . == sort)' \
		'[.[].slow[] | select(.arguments == "ms=300")] | length == 2 and all(.ns >= 300e6)' \
		'all(.[].slow[]; .ns > 250e6 and any(.stack[]; .function == "main"))'
}

test_calls_tell_sleep_from_work() {
	use_workload
	ask calls main,nap,spin -c './workload rest'
	expect_stderr
	holds 'all(.total_ns == .oncpu_ns + .blocked_ns + .preempted_ns)' \
		'(map(.self_ns) | add) == row("main").total_ns' \
		'row("nap") | .calls == 10 and .blocked_ns + .preempted_ns >= 170e6' \
		'row("nap") | .oncpu_ns < .blocked_ns / 2' \
		'row("nap").callers == [{"function": "main", "calls": 10}]' \
		'row("spin") | .calls == 1 and .oncpu_ns >= 95e6 and .blocked_ns < .oncpu_ns / 4'
}

test_calls_tell_preemption_from_sleep() {
	use_fixtures regions
	ask calls compete -c './regions compete'
	holds '.[0] | .calls == 2 and .oncpu_ns >= 350e6 and .preempted_ns >= 200e6 and .blocked_ns < 100e6'
}

test_calls_that_recurse_jump_or_exit() {
	use_fixtures fib longjmp regions
	ask calls fib -c ./fib
	holds '.[0] | .calls == 1973 and .total_ns == .self_ns'
	ask_for folded calls '[tml][oi][pdw]' -c ./longjmp
	expect_equal "$(cut -d ' ' -f 1 stdout | xargs)" 'top top;mid top;mid;low'
	ask calls main leave -c './regions leave'
	holds 'all(.calls == 1 and .blocked_ns + .preempted_ns >= 45e6 and .oncpu_ns < .blocked_ns)'
}

test_calls_that_an_exception_leaves() {
	build throw throw.cc
	touch gate
	ask calls late await_file main -c './throw gate'
	holds 'row("late").total_ns < row("main").total_ns and row("main").self_ns > 0'
	ask latency check 'che*' --no-calibration -c ./throw
	holds '.[0].count == 75'
	expect_match stderr '^sonde: 25 calls are left out, for not returning'
	ask stat check -c ./throw
	holds '.[0].calls == 75'
	expect_match stderr '25 calls are left out'
}

test_a_signal_on_a_higher_stack() {
	use_fixtures detours
	ask calls interrupted on_signal rest -c './detours signal'
	holds 'all(.calls == 1) and length == 3'
	holds 'row("interrupted").total_ns >= 50e6 and row("rest").callers[0].function == "interrupted"'
}

test_no_descriptor_is_taken_from_the_target_on_user() {
	use_fixtures detours
	ask calls rest -c './detours descriptors'
	holds '.[0].calls == 3000'
}

test_threads_too_brief_to_sample_on_user() {
	use_fixtures detours
	ask profile --hz=100 -c './detours brief'
	expect_match stderr '[0-9]+% of the CPU time was in threads that ended before their first sample'
}

test_profile_sees_an_inlined_function() {
	use_workload
	ask profile -c './workload split'
	# shellcheck disable=SC2016 # jq's variables
	holds 'row("three_parts").samples as $three | row("one_part").samples as $one |
		$one > 50 and ($three / $one | within(2.2; 4))' \
		'.[0] | .function == "three_parts" and (.object | endswith("/workload"))'
}

test_stat_under_threads_recursion_and_sleep() {
	use_fixtures regions
	ask stat recurse inner -c './regions threads'
	expect_stderr
	holds 'row("inner") | .calls == 8 and (.events["page-faults"] | within(800; 810))' \
		'row("recurse") | .calls == 4 and (.events["page-faults"] | within(800; 830))' \
		'row("recurse").events | .["context-switches"] >= 4 and .time - .["task-clock"] >= 15e6'
	ask stat recurse --per-thread -e page-faults -c './regions threads'
	holds 'sort_by(.calls) | map([.calls, (.events["page-faults"] / 100 | floor)]) == [[1, 2], [3, 6]]' \
		'all(.events | keys == ["page-faults", "time"])'
}

test_stat_of_a_range() {
	use_fixtures regions
	start=$(line_of regions.c 'the range starts')
	ask stat "$start-$(line_of regions.c 'the range has ended')" --each -c './regions lines'
	holds 'length == 3 and all(.calls == 1 and (.events["page-faults"] | within(300; 303)))'
	expect_match stderr '1 call is left out'
}

test_stat_of_a_range_whose_end_a_recursion_passes() {
	use_fixtures regions
	start=$(line_of regions.c 'only the outer call starts')
	ask stat "$start-$(line_of regions.c 'both calls end')" -c './regions half_way'
	holds '.[0] | .calls == 1 and (.events["page-faults"] | within(700; 710))'
}

test_stat_of_a_range_to_the_end_on_user() {
	use_fixtures regions
	ask stat "$(line_of regions.c 'the range has ended')-$(line_of regions.c 'no code')" -c './regions lines'
	holds '.[0] | .calls == 3 and .events["page-faults"] == 1200'
}

test_mem_names_variables() {
	use_workload
	ask mem -e page-faults -c './workload touch'
	holds 'row("large") | .samples == 768 and .kind == "variable" and .precision == "page-fault"' \
		'row("small") | .samples == 256 and .event == "page-faults"' \
		'row("small").from | length == 1 and .[0].function == "touch" and (.[0].line | test("workload.c:[0-9]+$"))'
}

test_mem_names_the_heap_the_stack_and_mappings() {
	use_fixtures regions
	ask mem -e page-faults -c './regions everywhere'
	# shellcheck disable=SC2016 # jq's variables
	holds 'def touched($name): row($name).from | map(select(.function == "touch").samples) | add;
		touched("[heap]") == 160 and touched("[anon]") == 240 and touched("memfd:shared data") == 80 and
		(touched("[stack]") | within(115; 120))'
}

test_counters_in_a_script() {
	use_fixtures regions
	trace -c './regions lines' '
		probe perf.sw.page_faults.process("./regions").counter("faults") {}
		probe perf.sw.page_faults.counter("elsewhere").process("/bin/true") {}
		probe process.function("lines").return {
			println((@perf("faults") - @entry(@perf("faults"))) / 10, " ", @perf("elsewhere"))
		}'
	expect_output '75 0' '25 0' '75 0' '75 0'
}

test_samples_in_a_script() {
	use_fixtures regions
	trace -c './regions lines; ./regions threads' '
		global every, tenth
		probe perf.type(1).config(2).sample(1).process("./regions") {
			if (usymname(uaddr()) == "touch")
				every += sample_period()
		}
		probe perf.event("minor-faults").process.sample(10) { tenth += execname() == "regions" }
		probe end { println(every, " ", tenth >= 320 && tenth < 400) }'
	expect_status 0
	expect_stdout '3300 1'
}
