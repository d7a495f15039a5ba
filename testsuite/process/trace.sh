# SPDX-License-Identifier: GPL-2.0
# sonde trace and --under, on a program whose calls are known.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# expect_calls CALL...: the JSON has these, each as its function after a dot for each level.
expect_calls() {
	expect_equal "$(jq -r '"." * .depth + .function' stdout | xargs)" "$*"
}

# Prints the last column of the text, but for the waits that a busy machine adds.
calls_in_text() {
	cut -c 46- stdout | grep -v '\[preempted\]' | sed 's/, and preempted.*\]/]/; s/0x\([0-9]\)\b/\1/g'
}

test_calls_come_in_order_with_their_values() {
	use_fixtures story
	ask trace add,twice,serve,nap -c ./story
	expect_calls add serve .twice ..add .nap .add twice .add
	holds 'map(.start_ns) | . == sort' \
		'all(.pid == .tid and .command == "story" and (.object | endswith("/story")) and .end == null)' \
		'map(select(.function == "add") | "\(.arguments) \(.result)" | gsub("0x"; "")) ==
			["a=1 b=2 3", "a=3 b=3 6", "a=6 b=1 7", "a=4 b=4 8"]' \
		'row("nap") | .ns >= 50e6 and .blocked_ns + .preempted_ns > 0' \
		'row("serve").blocked_ns >= row("nap").blocked_ns' \
		'.[1] as $outer | .[2:6] | all(.start_ns > $outer.start_ns and .start_ns + .ns <= $outer.start_ns + $outer.ns)'
}

test_text_and_its_recording_on_user() {
	use_fixtures story
	ask_for text trace add,twice,serve --record story.rec -c ./story
	expect_stderr
	expect_match stdout '^ +[0-9]+\.[0-9]{6} +[0-9.]+ m?s  story/[0-9]+ +serve\('
	calls_in_text >calls
	expect_file calls CALL 'add(a=1 b=2) = 3' 'serve(n=3) = 7' '  twice(n=3) = 6' '    add(a=3 b=3) = 6' \
		'  [blocked]' '  add(a=6 b=1) = 7' 'twice(n=4) = 8' '  add(a=4 b=4) = 8'
	sonde report story.rec | expect_stdout
	run sonde report story.rec story.rec --by=host --format=json
	holds 'length == 14 and all(.host != null)'
}

test_depth_and_least_duration_on_user() {
	use_fixtures story
	ask trace add,twice,serve,nap --depth=2 --no-arguments -c ./story
	expect_calls add serve .twice .nap .add twice .add
	holds 'all(has("arguments") or has("result") | not)' 'row("nap") | .blocked_ns + .preempted_ns >= 45e6'
	ask trace add,twice,serve,nap --slower-than=50ms -c ./story
	holds 'all(.ns >= 50e6)' 'row("serve") | .depth == 0 and (.arguments | endswith("3"))' 'row("nap").depth == 1'
}

test_under_takes_only_what_is_named() {
	use_fixtures story
	ask trace --under serve add,serve -c ./story
	expect_calls serve .add .add
}

test_under_follows_pointers_and_libraries_without_dwarf_on_user() {
	compile gcc story story.c -D_GNU_SOURCE -pthread -g0 -Wl,-z,now
	ask trace --under serve --depth=3 -c ./story
	expect_calls serve .twice ..add .nap ..nanosleep .parse ..strtoul .add
	holds 'row("strtoul").object | test("libc")'
	ask calls --under serve -c ./story
	holds 'row("add").calls == 2' 'row("serve").calls == 1' 'all(.function != "main")' \
		'row("strtoul").callers == [{function: "parse", calls: 1}]'
}

test_under_a_function_that_calls_itself_on_user() {
	use_fixtures story
	ask trace --under descend -c './story descend 100'
	holds 'map(.depth) == [range(101)]'
}

test_calls_that_do_not_return() {
	use_fixtures story
	ask trace attempt,bail_out,add -c './story attempt'
	expect_calls attempt .bail_out .add .bail_out
	holds 'map(.end) == ["unfinished", "left", null, "unfinished"]' '.[3].arguments | endswith("1")'
}

test_exceptions_on_user() {
	build throw throw.cc
	ask trace check -c ./throw
	holds 'length == 100 and all(.depth == 0)' 'map(select(.end == "thrown" and .result == null)) | length == 25'
}

test_goroutines_on_user() {
	need go
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build -o goroutines "$SOURCE/testsuite/fixtures/goroutines.go"
	ask trace main.nap -c ./goroutines
	holds 'length == 10 and all(.depth == 0 and .goroutine > 0 and .blocked_ns + .preempted_ns >= 19e6)'
}

test_threads_share_a_clock_and_their_names_stay_text_on_user() {
	use_fixtures story
	ask trace serve,nap --record story.rec -c './story threads'
	holds 'map(.start_ns) | . == sort' 'group_by(.tid) | map(map(.depth)) == [[0, 1], [0, 1]]' \
		'map(.command) | unique == ["\"se\\cond\u001b", "first"]'
	run sonde report story.rec
	expect_match stdout '"se\\cond\?/[0-9]+ +serve'
}

# These are more than the report holds back, so the outer call is shown at both its ends.
test_a_flood_loses_nothing_on_user() {
	use_fixtures story
	ask_for text trace repeat,add -c './story repeat 500000'
	expect_equal "$(grep -c '  add(.*) = ' stdout)" 500000
	grep -F 'repeat(' stdout | cut -c 46- | sed 's/0x7a120/500000/g' >outer
	expect_file outer 'repeat(count=500000) ...' '... repeat(count=500000) = 500000'
}

# The console is stopped for all of the flood, and a process of -x does not wait for it.
test_what_is_lost_is_counted_and_marked_on_user() {
	local target lost

	use_fixtures story
	./story gated 100000 &
	target=$!
	eventually test "/proc/$target/exe" -ef story
	start sonde trace -v --runtime=user --no-arguments add -x "$target"
	eventually grep -q -e 'All probes are armed' -e error stderr
	kill -STOP "$pid"
	touch gate
	eventually test -e finished
	kill -CONT "$pid"
	finish
	expect_status 0
	lost=$(sed -n 's/^sonde: warning: \([0-9]*\) records of output dropped.*/\1/p' stderr)
	((lost > 0 && lost + $(grep -c 'add()' stdout) >= 100000)) || fail "$lost are not all that is missing"
	expect_equal "$(awk '/records? lost/ { sum += substr($2, 2) } END { print sum }' stdout)" "$lost"
}

test_a_function_that_ends_with_its_catch_on_user() {
	need g++
	g++ -O2 -g -o catches -x c++ - <<-'END'
		#define PROBED __attribute__((noipa))
		PROBED void clean() { asm volatile("nop; nop; nop; nop; nop"); }
		struct Error { ~Error() { clean(); } };
		PROBED void boom() { throw Error(); }
		PROBED void handler() { try { boom(); } catch (...) {} }
		int main() { handler(); }
	END
	ask trace --under handler -c ./catches
	holds 'row("handler").end == null' 'row("boom").end == "thrown"' 'row("clean").depth > 0' \
		'row("__cxa_begin_catch").end == null'
}
