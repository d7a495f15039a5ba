# SPDX-License-Identifier: GPL-2.0
# How perf events are named and chosen. A preloaded library stands in for the CPU's counters.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	use_workload
	cp "$FIXTURES/fake_pmu.so" .
	# The loader would split a path at its spaces.
	export LD_LIBRARY_PATH=$PWD LD_PRELOAD=fake_pmu.so LIBPFM_FORCE_PMU=skl
}

# sample POINT [OPTION...]: prints what was sampled in its place.
sample() {
	trace "${@:2}" -c './workload split' "global seen
		probe $1 { seen[sample_event(), sample_precision()] = 1; exit() }
		probe end { foreach ([event, precision] in seen) println(event, \" \", precision) }"
}

# refuses POINT MESSAGE
refuses() {
	run sonde --runtime=user -p2 -e "probe $1 { println(1) }"
	expect_status 1
	expect_match stderr "$2"
}

test_each_step_down() {
	PMU_PRECISION=3 sample perf.hw.cpu_cycles
	expect_output 'cycles precise-3'
	PMU_PRECISION=1 sample perf.hw.instructions -v
	expect_stdout 'instructions precise-1'
	expect_match stderr 'sampling instructions at precision 1 of 3'
	PMU_PRECISION=0 sample 'perf.hw_cache.l1d.read.miss.hz(1000)'
	expect_stdout 'L1-dcache-load-misses plain'
	sample 'perf.type(0).config(0)'
	expect_stdout 'cpu-clock software'
	expect_stderr 'WARNING: cycles cannot be sampled here; sampling cpu-clock'
}

# A plain sample has no address, so it is no step for data.
test_mem_steps_down() {
	PMU_PRECISION=2 ask mem -c './workload touch'
	holds 'map(select(.symbol == "large") | [.event, .precision]) | sort ==
		[["mem-loads", "precise-2"], ["mem-stores", "precise-2"]]'
	PMU_PRECISION=0 ask mem -c './workload touch'
	expect_stderr
	holds 'row("large") | .precision == "page-fault" and .samples == 768'
	LIBPFM_FORCE_PMU=amd64_fam17h_zen2 PMU_PRECISION=3 ask mem -c './workload touch'
	holds 'all(.precision == "page-fault")'
}

test_counters_step_down_unless_they_are_optional() {
	ask stat spin -e cycles,instructions -c './workload rest'
	expect_match stderr 'cycles cannot be counted here; counting nanoseconds of task-clock'
	holds '.[0].events | keys == ["task-clock", "time"] and (.["task-clock"] | within(95e6; 150e6))'
	ask stat spin -c './workload rest'
	expect_stderr
	holds '.[0].events | keys == ["context-switches", "page-faults", "task-clock", "time"]'
}

test_events_that_do_not_fit_together() {
	PMU_PRECISION=3 PMU_COUNTERS=2 trace -c 'touch ran' \
		'probe perf.hw.{cpu_cycles,instructions,branch_misses} { println(1) }'
	expect_status 1
	expect_match stderr 'cannot use the event branch-misses: it does not fit'
	[[ ! -e ran ]] || fail 'the command was started'
}

test_multiplexing_is_reported() {
	PMU_PRECISION=3 PMU_SHARE=50 ask profile -c './workload rest'
	expect_match stderr 'cycles was multiplexed, and counted only (49|50)% of the time'
}

test_without_perf_events() {
	PMU_FORBIDDEN=1 ask profile -c './workload split'
	expect_match stderr 'perf events are forbidden here'
	# shellcheck disable=SC2016 # jq's variables
	holds 'row("three_parts").samples as $three | row("one_part").samples as $one |
		($three + $one | within(800; 1100)) and $three > 1.5 * $one'
	PMU_FORBIDDEN=1 ask stat touch -c './workload touch'
	holds '.[0].events["page-faults"] == 1024'
	PMU_FORBIDDEN=1 run sonde mem --runtime=user -c true
	expect_status 1
	expect_match stderr 'forbidden to this user.*perf_event_paranoid'
}

test_names_of_the_cpu() {
	PMU_PRECISION=3 sample 'perf.event("MEM_LOAD_RETIRED:L1_MISS")'
	expect_output 'MEM_LOAD_RETIRED:L1_MISS precise-3'
	refuses 'perf.event("MEM_LOAD_RETIRED:L1_MIS")' "did you mean 'MEM_LOAD_RETIRED:L1_MISS'"
	refuses 'perf.event("cylces")' "did you mean 'cycles'"
}

test_what_is_refused() {
	refuses 'perf.hw.cpu_cycles.sample(1000)' 'every 1000 cycles would swamp the machine'
	refuses 'perf.sw.cpu_clock.sample(99999)' 'period must be at least 100000'
	refuses 'perf.sw.page_faults.sample(0)' 'period must be at least 1$'
	refuses 'perf.sw.page_faults.hz(10001)' 'frequency can be from 1 to 10000'
	refuses 'perf.type(2).config(1)' 'use kernel.trace'
	refuses 'perf.type(-1).config(1)' 'no perf events of type -1'
	refuses 'perf.sw.{cpu_clock,task_clock}.counter("c")' "a counter named 'c' already"
	refuses "$(printf 'perf.sw.cpu_clock.counter("%d"), ' {1..17}) never" 'at most 16 counters'
	trace -c true 'probe perf.sw.page_faults.counter("n") {} probe begin { println(@perf("n")) }'
	expect_status 1
	expect_match stderr 'does not run in a thread whose page-faults are counted'
}
