# SPDX-License-Identifier: GPL-2.0
# A function fires once for each call, and a line once for each pass.
# variants: gcc-O2 gcc-Os clang-O2 clang-Os

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

test_a_loop_at_the_start_is_one_call() {
	build loops meant/loops.c -fno-unroll-loops
	trace -c ./loops '
		global calls, returns, lines
		probe process.{function("last"),function("drain"),function("skip_odd")} { calls[ppfunc()]++ }
		probe process.{function("last"),function("drain"),function("skip_odd")}.return { returns[ppfunc()] += @entry(1) }
		probe process.statement("drain@'"$(line_of meant/loops.c 'each turn')"'") { lines++ }
		probe process.function("soak") { calls["soak"]++ }
		probe end {
			foreach (f+ in calls) println(f, " ", calls[f], " ", returns[f])
			println(lines)
		}'
	expect_output 'drain 2 2' 'last 2 2' 'skip_odd 2 2' 'soak 2 0' 600
}

test_entry_obeys_the_filter_of_its_return() {
	build callees meant/callees.c
	trace -c ./callees '
		global entries, returns, never
		function enter() { return ++entries }
		probe process.function("outer").callees.return { returns += !!@entry(enter()) }
		probe process.function("jumper").return if (never) { returns += !!@entry(enter()) }
		probe end { println(entries, " ", returns); never = 1 }'
	expect_output '5 5'
}

test_unrolled_loops() {
	build unrolled meant/unrolled.c -funroll-loops
	trace -c ./unrolled 'global open, fixed, heading
		probe process.statement("*@'"$(line_of meant/unrolled.c open)"'") { open++ }
		probe process.statement("*@'"$(line_of meant/unrolled.c fixed)"'") { fixed++ }
		probe process.statement("drain@unrolled.c+0-1") { heading++ }'
	expect_output open=100 fixed=4 heading=1
}
