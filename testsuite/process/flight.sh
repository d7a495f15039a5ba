# SPDX-License-Identifier: GPL-2.0
# A flight recorder on each runtime. cli/flight.sh has the rest.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_recorder_is_read_later_and_leaves_nothing() {
	export NAME=flight_$$_$RANDOM
	use_fixtures threads
	save "$NAME" 'global calls
		probe process("./threads").function("hit") { if (++calls % 50 == 0) println(calls) }
		probe end { warn(sprint(calls, " calls")) }'
	guest_shell <<-'EOF'
		column() { sonde --list-recorders | awk -v n="$1" -v name="$NAME" '$1 == name { print $n }'; }
		trap 'column 2 | xargs -r kill -KILL' EXIT
		family() {
			echo "$1"
			for child in $(pgrep -P "$1"); do family "$child"; done
		}
		record() {
			rm -f gate
			sonde -F "$NAME.$SAVED" -c "sh -c 'until test -e gate; do sleep 0.2; done; ./threads 1 100 >/dev/null; exec sleep 1000'" 2>/dev/null
			processes=$(family "$(column 2)")
		}
		expect_nothing_left() {
			for process in $processes; do eventually is_gone "$process"; done
			expect_equal "$(column 1)" ''
			test ! -e "/sys/module/$NAME"
		}
		has_all() { (($(column 4) >= 7)); }

		record
		[[ $SAVED != ko ]] || test -e "/sys/module/$NAME"
		touch gate
		eventually has_all
		sonde --attach="$NAME" -F
		sonde --remove="$NAME"
		expect_nothing_left

		record
		kill -KILL "$(column 2)"
		expect_nothing_left
	EOF
	expect_status 0
	expect_stdout 50 100
	allow_hits_that_give_way
	expect_stderr 'WARNING: 100 calls'
}
