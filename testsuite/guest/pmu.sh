# SPDX-License-Identifier: GPL-2.0
# timeout: 600
# The ways of real PMUs, on each runtime, with a driver that stands in for them.
# shellcheck disable=SC2119 # the driver needs no settings here

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

if on_bpf; then RUNTIMES=(bpf); else RUNTIMES=(kernel user); fi
readonly RUNTIMES IN_KERNEL=${RUNTIMES[0]}

# with_pmu PARAMETER...: from here on, commands run in a guest of the test's own that has it.
with_pmu() {
	! grep -qwE 'vmx|svm' /proc/cpuinfo || [[ ! -w /dev/kvm ]] ||
		skip 'the driver stands in only for the PMU of an emulated CPU'
	DRIVER_NAME=pmu use_driver
	use_fixtures busy
	# As on a CPU that is newer than libpfm4.
	export LIBPFM_FORCE_PMU=ix86arch
	export SONDE_GUESTS=$PWD/guests SONDE_GUEST_CPUS=2
	sonde-guest serve "$KERNEL" >socket 2>console &
	eventually test -s socket
	in_guest insmod pmu.ko "$@" \
		"overflow=0x$(in_guest grep -w perf_event_overflow /proc/kallsyms | cut -d' ' -f1)"
}

# on RUNTIME ARGUMENT...: runs sonde in the guest, as `run` does. What it needs is compiled here.
on() {
	echo "on the $1 runtime: ${*:2}" >&2
	if [[ $1 != user ]]; then
		run sonde "${@:2}" --vm="$KERNEL"
	else
		sonde "${@:2}" --runtime=user -p4 >/dev/null
		run in_guest sonde "${@:2}" --runtime=user
	fi
}

# report RUNTIME COMMAND ARGUMENT...: the command must go well, on the fixture.
report() {
	on "$@" -c ./busy
	expect_status 0
	# Samples in the loader can outrun an emulated console that reads the symbols of libraries.
	sed '/address lookups\? made before/,+1d' stderr >complaints
	# A sample within a context switch has no callers. Its stack is marked, and a warning counts it.
	! grep -qF '[truncated]' stdout || sed -i '/user stacks\? cut short/,+1d' complaints
	expect_file complaints
}

# expect_samples RUNTIME POINTS LINE...: each line is "EVENT PRECISION CPU", for 20 samples or more.
expect_samples() {
	on "$1" -c ./busy -e "global seen
		probe $2 { seen[sprintf(\"%s %s %d\", sample_event(), sample_precision(), cpu())]++ }
		probe end { foreach (n = line+ in seen) if (n >= 20) println(line) }"
	expect_status 0
	expect_no_match stderr WARNING
	expect_stdout "${@:3}"
}

# expect_loads_and_stores RUNTIME PRECISION PRECISION: the driver has them go to stack and heap.
expect_loads_and_stores() {
	report "$1" mem --format=json
	holds "map(select(any(.from[]; .function == \"outer\")) | [.event, .precision, .kind]) | sort ==
		[[\"mem-loads\", \"$2\", \"stack\"], [\"mem-stores\", \"$3\", \"heap\"]]"
}

test_samples_at_a_fixed_period_reach_the_handler() {
	with_pmu model=intel
	for runtime in "${RUNTIMES[@]}"; do
		expect_samples "$runtime" perf.hw.cpu_cycles.process 'cycles precise-3 '{0,1}
	done
}

# count_stacks REGEX: prints the number of samples whose folded stack matches.
count_stacks() {
	grep -E -- "$1" stdout | awk '{ sum += $NF } END { print sum + 0 }'
}

# The fixture's functions have frames of different sizes, so no other registers give true stacks. A
# stack that cannot be walked at all, as in a context switch, is marked after the sampled function.
test_stacks_of_precise_samples() {
	local start='^busy;_start;[^;]*;[^;]*;main;on_both;on_cpu' all whole cut

	with_pmu model=intel
	for runtime in "${RUNTIMES[@]}"; do
		report "$runtime" profile --format=folded
		expect_match stdout "$start;outer;inner [0-9]+\$"
		all=$(count_stacks ';(inner|outer) ')
		whole=$(count_stacks "$start;outer(;inner)? ")
		cut=$(count_stacks '^busy;\[truncated\];(inner|outer) ')
		((all >= 20 && whole + cut == all && cut < all / 5)) ||
			fail "of $all stacks, $whole are whole and $cut are cut"
		expect_equal "$(count_stacks ';vfs_read;read_zero[; ]')" \
			"$(count_stacks "$start;read;.*entry_SYSCALL.*;vfs_read;read_zero[; ]")"
	done
	! on_bpf || return 0
	on user -c ./busy -e 'probe perf.event("mem-loads") { print_ubacktrace() }'
	expect_status 1
	expect_match stderr 'only the kernel runtime can walk the stack of a precise sample'
}

test_precision_steps_down_for_a_counter() {
	with_pmu model=intel
	for runtime in "${RUNTIMES[@]}"; do
		expect_samples "$runtime" 'perf.hw.{cpu_cycles,instructions}.process' \
			'cycles precise-3 '{0,1} 'instructions precise-2 '{0,1}
		expect_match stderr 'sampling instructions at precision 2 of 3'
		# Stores need the very counter that loads have taken.
		expect_loads_and_stores "$runtime" precise-2 precise-3
	done
}

test_hybrid_samples() {
	with_pmu model=hybrid
	for runtime in "${RUNTIMES[@]}"; do
		expect_samples "$runtime" \
			'perf.event("mem-stores").process, perf.event("cycles").process,
			 perf.event("cpu_atom/event=0xc4,umask=2/").process' \
			'cpu_atom/event=0xc4,umask=2/ precise-2 1' 'cycles precise-2 '{0,1} \
			'mem-stores precise-3 '{0,1}
		on "$runtime" -c ./busy -e 'probe perf.event("LLC-loads") { println(1) }'
		expect_status 1
		expect_match stderr 'only some of .* kinds of core.* cpu_core/LLC-loads/'
	done
	on "$IN_KERNEL" -c ./busy -e 'probe perf.type(4).config(0xc4) { println(1) }'
	expect_status 1
	expect_match stderr 'name it cpu_core/config=0xc4/'
}

test_hybrid_counters_add_up() {
	with_pmu model=hybrid
	for runtime in "${RUNTIMES[@]}"; do
		report "$runtime" stat on_both --format=json \
			-e task-clock,cycles,cpu_core/slots/,cpu_atom/event=0xc4,umask=2/
		# shellcheck disable=SC2016 # jq's variable
		holds '.[0].events | .["task-clock"] as $all | (.cycles / $all | within(0.9; 1.1)) and
			([.["cpu_core/slots/", "cpu_atom/event=0xc4,umask=2/"] / $all | within(0.05; 0.95)] | all) and
			((.["cpu_core/slots/"] + .["cpu_atom/event=0xc4,umask=2/"]) / $all | within(0.9; 1.1))'
	done
}

test_amd_loads_and_stores() {
	with_pmu model=amd
	for runtime in "${RUNTIMES[@]}"; do
		expect_loads_and_stores "$runtime" precise-2 precise-2
	done
	# Precise cycles would take the one PMU that has loads, and which cannot leave out a mode.
	on "$IN_KERNEL" -c ./busy -e 'global seen
		probe perf.hw.cpu_cycles.process { seen[sample_precision(), 0, 0] = 1 }
		probe perf.event("mem-loads:u").process { seen["load", user_mode(), sample_period()] = 1 }
		probe end { foreach ([what+, user, period] in seen) println(what, " ", user, " ", period) }'
	expect_stdout 'load 1 1000000' 'plain 0 0'
	expect_match stderr 'sampling cycles without precise addresses'
}

test_amd_loads_and_stores_without_privilege() {
	need_module 'part in what the user runtime does'
	with_pmu model=amd swfilt=1
	sonde --runtime=user -p4 -m loads -e 'global seen
		probe perf.event("mem-loads") { seen[sample_event(), sample_mapping()]++ }
		probe end { foreach (n = [event, data] in seen) if (n >= 20) println(event, " ", data) }' >/dev/null
	guest_shell <<-'EOF'
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		setpriv --bounding-set=-all --inh-caps=-all sonde loads.so -c ./busy
	EOF
	expect_output 'mem-loads [stack]'
}

test_root_counts_in_the_process_of_another_user() {
	need_module 'part in what the user runtime does'
	with_pmu model=hybrid
	sonde --runtime=user -p4 -m counts -e 'probe begin { println("armed") }
		probe perf.hw.cpu_cycles.counter("cycles") {}
		probe process("./busy").function("on_cpu").return {
			println(@perf("cycles") - @entry(@perf("cycles")) > 50000000)
		}' >/dev/null
	guest_shell <<-'EOF'
		chmod a+rx .
		setpriv --reuid=65534 --regid=65534 --clear-groups ./busy gate >ready &
		target=$!
		eventually test -s ready
		ls "/proc/$target/fd" >before
		start sonde counts.so -x "$target"
		eventually grep -q . stdout stderr
		ls "/proc/$target/fd" | diff before -
		touch gate
		wait "$target"
		interrupt
		cat stdout && cat stderr >&2
		exit "$status"
	EOF
	expect_output armed 1 1
}
