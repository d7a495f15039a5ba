# SPDX-License-Identifier: GPL-2.0
# The command line of sonde trace, its report on rows that are made up, and its timeline.

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

# refuses MESSAGE ARGUMENT...
refuses() {
	run sonde "${@:2}"
	((status)) || fail "this is taken: ${*:2}"
	expect_stdout
	expect_match stderr "$1"
}

test_bad_command_lines() {
	refuses 'needs to be told what to measure' trace -c true
	refuses '--depth takes' trace read --depth=0
	refuses '--under is only for sonde calls, trace$' latency read --under=main
	refuses "no function named 'nowhere'" trace --runtime=user --under nowhere -c "$FIXTURES/story"
	refuses "the report 'trace' has no stacks to show as svg" trace read -o calls.svg
	refuses "the report 'calls' has no timeline" calls read -o calls.trace
	refuses 'nothing to serve' trace --runtime=user add --serve=9999 -c "$FIXTURES/story"
}

# A call outlasts the report's patience, and the end of another is lost.
readonly ROWS='
	function entry(thread, key, us, depth) { @row("entry", thread, key, start_ns = us * 1000, depth) }
	function call(thread, key, us, ns, depth) { @row("call", thread, key, start_ns = us * 1000, ns, depth) }
	probe oneshot {
		@report("trace", has_entries = 1)
		@row("function", key = 1, function = "outer", object = "/a")
		@row("function", key = 2, function = "in\033ner", object = "")
		@row("thread", thread = 7, pid = 7, tid = 7, command = "one")
		@row("thread", thread = 8, pid = 7, tid = 8, command = "two")
		entry(7, 1, 1, 0)
		entry(8, 2, 5, 0)
		entry(7, 2, 3, 1)
		call(7, 2, 3, 999, 1)
		@row("lost", records = 1, start_ns = 6000)
		entry(8, 2, 9, 0)
		@row("wait", thread = 8, start_ns = 9000, ns = 9995, depth = 1, blocked_ns = 4000, preempted_ns = 1000)
		call(8, 2, 9, 9995, 0)
		for (i = 0; i < 2; i++)
			@row("interval", time_ns = 11000000000)
		call(7, 1, 1, 12340000000, 0)
	}'

test_report_as_text() {
	run sonde --runtime=user -e "$ROWS"
	expect_status 0
	expect_stdout <<-'END'
		    SECONDS  DURATION  THREAD                CALL
		   0.000001            one/7                 outer() ...
		   0.000003    999 ns  one/7                   in?ner()
		   0.000005            two/8                 in?ner() [its end was lost]
		   0.000006  [1 record lost before this: the buffer was full]
		   0.000009   10.0 us  two/8                 in?ner()
		   0.000009   5.00 us  two/8                   [blocked, and preempted for 1.00 us of that]
		  12.340001    12.3 s  one/7                 ... outer()
	END
}

test_report_as_json_and_events() {
	run sonde --runtime=user --format=json -e "$ROWS"
	holds 'map([.tid, .ns, .end, .lost_before, .blocked_ns]) == [[7, 999, null, null, null],
		[8, null, "lost", null, null], [8, 9995, null, 1, 4000], [7, 12340000000, null, null, null]]'
	run sonde --runtime=user --format=trace-event -e "$ROWS"
	holds '.[0].traceEvents | map(select(.ph != "M") | [.name, .ts, .dur]) == [["in\u001bner", 3, 0.999],
		["in\u001bner", 5, null], ["[records lost: 1]", 6, null], ["in\u001bner", 9, 9.995],
		["[blocked 40%, preempted 10%]", 9, 9.995], ["outer", 1, 12340000]]'
}

test_several_machines() {
	use_stand_in
	ask trace serve,nap --remote=one --remote=two -c "$FIXTURES/story"
	holds 'map(.start_ns) | . == sort' \
		'group_by(.host) | map(map([.host, .depth])) == [[["one", 0], ["one", 1]], [["two", 0], ["two", 1]]]'
}

# The console does the first two, of which one is too long for the room that it keeps at hand.
test_sprintf_in_a_row() {
	run sonde --runtime=user --format=json -e 'probe oneshot {
		n = -pid() / pid()
		text = sprintf("%600s", "x")
		@row("r", a = sprintf("%d%% %#x %s%c", n, n, "y", 122), b = sprintf("<%s>", text), c = sprintf("%3d", n))
	}'
	holds '.[0].values | .a == "-1% 0xffffffffffffffff yz" and .b == "<" + " " * 599 + "x>" and .c == " -1"'
}

test_chromium_reads_the_timeline() {
	need chromium python3
	ask trace serve,twice,add,nap --record story.rec -c "$FIXTURES/story threads"
	jq -c '[.command, .function, .depth, .ns, .result]' stdout | sort >ours
	sonde report story.rec -o story.trace
	run "$SOURCE/testsuite/fixtures/read_timeline.py" story.trace
	expect_status 0
	jq -c 'select(.name[:1] != "[") | [.thread, .name, .depth, (.us * 1000 | round), .args.result]' stdout |
		sort | expect_file ours
	holds 'map(select(.args.blocked_ns > 1e6 and .name[:1] == "[") | .depth) == [2, 2]'
}
