# SPDX-License-Identifier: GPL-2.0
# Go, whose stacks grow and move.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

setup() {
	need go
	cp "$SOURCE/testsuite/fixtures/growing.go" .
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build growing.go
}

test_each_call_counts_once() {
	trace -c './growing && echo unchanged' '
		global calls, depths
		probe process("./growing").function("main.wide"), process("./growing").function("main.narrow") {
			calls[ppfunc()]++
			depths[ppfunc()] += $depth
		}
		probe end { foreach (f+ in calls) printdln(" ", f, calls[f], depths[f]) }'
	expect_output unchanged 'main.narrow 100 4950' 'main.wide 100 4950'
}

test_returns_are_refused() {
	trace -c './growing; echo ran' 'probe process("./growing").function("main.wide").return { next }'
	expect_status 1
	expect_stdout
	expect_match stderr "error: the return of 'main.wide' cannot be probed: Go moves and inspects its stacks$"
}
