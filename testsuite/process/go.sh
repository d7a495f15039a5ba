# SPDX-License-Identifier: GPL-2.0
# Go, whose stacks grow and move.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# build_go NAME [OPTION...]
build_go() {
	need go
	cp -f "$SOURCE/testsuite/fixtures/$1.go" .
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build "${@:2}" "$1.go"
}

test_each_call_counts_once() {
	build_go growing
	trace -c './growing && echo unchanged' '
		global calls, depths
		probe process("./growing").function("main.wide"), process("./growing").function("main.narrow") {
			calls[ppfunc()]++
			depths[ppfunc()] += $depth
		}
		probe end { foreach (f+ in calls) printdln(" ", f, calls[f], depths[f]) }'
	expect_output unchanged 'main.narrow 100 4950' 'main.wide 100 4950'
}

test_returns_and_commands_follow_goroutines() {
	build_go goroutines
	trace -c ./goroutines '
		global returns, matched
		probe process.function("main.nap").return, process.function("main.survive").return {
			matched[ppfunc()] += returnval() == @entry($number) + 1
		}
		probe process.function("main.deep").return, process.function("main.load").return {
			returns[ppfunc()] += @entry(1)
		}
		probe end {
			printdln(" ", matched["main.nap"], matched["main.survive"], returns["main.deep"],
				 returns["main.load"])
		}'
	expect_output '10 10 2010 0'
	ask latency main.nap --no-calibration -c ./goroutines
	holds '.[0] | .count == 10 and .min_ns >= 20e6'
	ask calls main.nap main.touch main.survive -c ./goroutines
	holds 'row("main.nap") | .calls == 10 and .blocked_ns >= 190e6 and .callers == []' \
		'row("main.touch") | .calls == 1 and .callers == []'
	ask stat main.nap main.touch -e page-faults -c ./goroutines
	holds 'row("main.nap").calls == 10'
}

test_strings_and_ranges_of_lines() {
	build_go goroutines
	ask latency main.greet --split=name --no-calibration -c ./goroutines
	holds 'row("café").count == 10'
	ask latency main.greet --slower-than=1ns --no-calibration -c ./goroutines
	holds '.[0].slow[0].arguments == "name=\"café\" zero=0"'
	ask latency "$(line_of goroutines.go starts)-$(line_of goroutines.go stops)" -c ./goroutines
	expect_stderr
	holds '.[0] | .count == 10 and .min_ns >= 20e6'
	ask latency 'process.function("main.nap")..process.function("main.greet")' -c ./goroutines
	expect_stderr
	holds '.[0] | .count == 10 and .min_ns >= 20e6'
	run sonde stat goroutines.go:13-15 --runtime=user -c ./goroutines
	expect_status 1
	expect_match stderr 'cannot follow a goroutine'
}

# Frame pointers would skip the leaf's caller. A C linker lays the program out in its own way.
test_a_stripped_program_has_names_lines_and_callers() {
	local mode name expected=()

	for name in leaf between caller main; do
		expected+=("main.$name $(line_of leaves.go $name)")
	done
	for mode in $(by_runtime 'internal external' internal); do
		build_go leaves -ldflags="-s -w -linkmode=$mode"
		trace --format=json -c ./leaves '
			probe process.function("main.leaf") { print_ubacktrace(); print(usymfileline(uaddr())) }'
		expect_status 0
		jq -r '.frames // empty | .[:4][] | "\(.function) \(.file | sub(".*/"; "")):\(.line)"' stdout >frames
		expect_file frames "${expected[@]}"
		holds '.[0].frames | .[1].inlined and map(.function)[4:] == ["runtime.main", "runtime.goexit"]' \
			".[1].text | endswith(\"/$(line_of leaves.go leaf)\")"
	done
}

test_a_stripped_program_can_be_probed() {
	build_go goroutines -ldflags='-s -w'
	ask latency main.nap --no-calibration -c ./goroutines
	holds '.[0] | .count == 10 and .min_ns >= 20e6'
}
