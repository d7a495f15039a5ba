# SPDX-License-Identifier: GPL-2.0
# How perf events are named and chosen. A preloaded library stands in for the CPU's counters.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	use_workload
	cp "$FIXTURES/fake_pmu.so" .
	# The loader would split a path at its spaces.
	export LD_LIBRARY_PATH=$PWD LD_PRELOAD=fake_pmu.so LIBPFM_FORCE_PMU=skl PMU_SYSFS=$PWD/sysfs
	# Without any PMU, a newer libpfm4 concludes that the kernel has no perf events.
	describe software type=1 perf_event_mux_interval_ms=4
}

# describe PMU FILE=TEXT...: writes its files in the stand-in for sysfs.
describe() {
	local entry

	mkdir -p "sysfs/$1"/{events,format}
	for entry in "${@:2}"; do
		echo "${entry#*=}" >"sysfs/$1/${entry%%=*}"
	done
}

# expect_encoding EVENT LINE...: each line is a type and three configs that are asked for.
expect_encoding() {
	rm -f log
	PMU_PRECISION=3 PMU_LOG=$PWD/log trace -c true "probe perf.event(\"$1\") { exit() }"
	expect_output
	sort -u log >asked
	expect_file asked "${@:2}"
}

# cannot_use EVENT MESSAGE
cannot_use() {
	PMU_PRECISION=3 trace -c 'touch ran' "probe perf.event(\"$1\") { exit() }"
	expect_status 1
	expect_match stderr "$2"
	[[ ! -e ran ]] || fail 'the command was started'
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
	PMU_FORBIDDEN=1 run sonde profile --runtime=user -c 'touch ran'
	expect_status 1
	expect_match stderr 'forbidden to this user.*perf_event_paranoid'
	[[ ! -e ran ]] || fail 'the command was started'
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

test_names_from_sysfs() {
	describe cpu type=4 format/event=config:0-7,32-35 format/umask=config:8-15 format/edge=config:18 \
		format/ldlat=config1:0-15 events/tx-start=event=0x1c9,umask=0x1,edge events/tx-start.scale=2
	describe uncore type=9 cpumask=0 events/clockticks=config=1
	expect_encoding tx-start '4 0x1000401c9 0 0'
	expect_encoding cpu/tx-start,umask=4,ldlat=30/:u '4 0x1000404c9 0x1e 0'
	refuses 'perf.event("tx-stat")' "did you mean 'tx-start'\?"
	refuses 'perf.event("clockticks")' 'unknown event'
	refuses 'perf.event("cpu/page-faults/")' 'the kernel counts page-faults'
	cannot_use cpu/umask=256/ "too large for the field 'umask'"
	cannot_use cpu/umask=x/ "takes a number, not 'x'"
	cannot_use cpu/../ "cpu has no event or field '..'"
	cannot_use uncore/clockticks/ 'no core of this machine has a PMU named uncore; use cpu$'
}

test_three_kinds_of_core() {
	describe big type=4 cpus=0-3 format/event=config:0-7 events/all=event=1 events/slots=event=9
	describe small type=10 cpus=4-7,9 format/event=config:8-15 events/all=event=2
	describe tiny type=11 cpus= format/event=config:0-7 events/all=event=3
	expect_encoding all '10 0x200 0 0' '11 0x3 0 0' '4 0x1 0 0'
	expect_encoding instructions '0 0x400000001 0 0' '0 0xa00000001 0 0' '0 0xb00000001 0 0'
	expect_encoding small/instructions/ '0 0xa00000001 0 0'
	cannot_use slots 'only some of .* kinds of core; to keep to one kind, name it big/slots/$'
	cannot_use MEM_LOAD_RETIRED:L1_MISS 'name it big/config=0x8d1/$'
	cannot_use small/MEM_LOAD_RETIRED:L1_MISS/ 'for another kind of core than small'
}

test_optional_event_that_does_not_fit() {
	PMU_PRECISION=3 PMU_COUNTERS=1 ask mem -c './workload touch'
	expect_match stderr 'mem-stores is left out: it does not fit'
	holds 'row("large") | .event == "mem-loads" and .precision == "precise-3"'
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
