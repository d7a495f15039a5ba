# SPDX-License-Identifier: GPL-2.0
# Returns are seen at a function's exits, so a program may do what it likes with its stacks.
# shellcheck disable=SC2016

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# matching FUNCTION...: counts their returns, and those that have their own call's argument plus one.
matching() {
	local name

	echo 'global returns, matched'
	for name; do
		echo "probe process.function(\"$name\").return {
			returns[ppfunc()]++
			matched[ppfunc()] += returnval() == @entry(long_arg(1)) + 1
		}"
	done
	echo 'probe end { foreach (f+ in returns) printdln(" ", f, returns[f], matched[f]) }'
}

build_without_fibers() {
	compile gcc frames frames.c -D_GNU_SOURCE -DNO_FIBERS -pthread
}

# The fixture can load plugins and take backtraces, so BPF must be told that it will not.
trace_leaps() {
	if on_bpf; then trace -g "$@"; else trace "$@"; fi
}

test_a_fiber_that_changes_threads() {
	use_fixtures frames
	trace -c './frames migrating' "$(matching yield)"
	expect_output 'yield 5 5'
}

test_stacks_that_are_copied_away_and_back() {
	use_fixtures frames
	trace -c './frames copied' "$(matching yield)"
	expect_output 'yield 15 15'
}

test_only_the_user_runtime_replaces_an_address_among_fibers() {
	use_fixtures frames
	run translate -p2 -e 'probe process("./frames").function("through").return { next }'
	expect_status "$(by_runtime 0 1)"
	on_user_runtime || expect_match stderr 'where stacks are switched'
}

test_tail_calls_of_each_kind() {
	build_without_fibers
	trace_leaps -c './frames tails' "$(matching direct through imported)"
	expect_output 'direct 2 2' 'imported 1 1' 'through 2 2'
	trace_leaps -c './frames tails' "$(matching direct through plain)"
	expect_output 'direct 2 2' 'plain 4 4' 'through 2 2'
}

test_a_backtrace_is_whole() {
	build_without_fibers
	trace -c './frames walking' "$(matching look_back)"
	expect_output "$(./frames walking)" 'look_back 1 1'
	! on_bpf || return 0 # it refuses the rest
	trace -c './frames walking' "$(matching through)"
	expect_stdout "$(./frames walking)"
	expect_match stderr '1 return given up, as the program'
}

test_a_plugin_throws_through_a_program_in_c() {
	need_module 'way to put a return address back'
	need g++
	build_without_fibers
	compile g++ thrower.so thrower.cc -shared -fPIC
	trace -c './frames plugin' "$(matching through around)"
	expect_output 'around 2 2' 'through 2 2'
}

test_backtraces_during_exceptions_on_user() {
	need g++
	compile g++ thrower thrower.cc
	trace -c ./thrower "$(matching fail_if_odd)"
	expect_output 'fail_if_odd 1000 1000'
	trace -w -c './thrower && echo caught' 'probe process("./thrower").function("pass_on").return { next }'
	expect_status 0
	expect_stdout caught
}

test_no_return_address_is_replaced_in_a_virtual_machine() {
	need g++
	compile g++ machine thrower.cc -DGENERATES_CODE
	run translate -p2 -e 'probe process("./machine").function("pass_on").return { next }'
	expect_status 1
	expect_match stderr "'pass_on' cannot be probed: it may end in a jump through a pointer.*generates code"
	translate -p2 -e 'probe process("./machine").function("attempt").return { next }' >/dev/null
}

test_a_signal_handler_unwinds_through_a_probe_on_user() {
	need g++
	compile g++ thrower thrower.cc -fnon-call-exceptions
	trace -c './thrower signals' 'global n probe process.function("load").return { n += @entry(1) } probe end { println(n > 0) }'
	expect_output '0 cut short' 1
}

test_a_table_of_tail_calls_and_parts_that_no_jump_leads_to() {
	need clang
	compile gcc t-table frames.c -D_GNU_SOURCE -DNO_FIBERS -pthread -fno-pie -no-pie
	compile clang t-parts frames.c -D_GNU_SOURCE -DNO_FIBERS -pthread -fbasic-block-sections=all
	trace_leaps -c './t-table interpreting && ./t-parts interpreting' '
		global returns
		probe process("./t-*").{function("count_down"),function("choose")}.return { returns[ppfunc()]++ }
		probe end { println(returns["count_down"], " ", returns["choose"]) }'
	expect_output '12 12'
}

test_a_leap_to_the_dynamic_linker_is_refused() {
	local flag

	for flag in -fplt -fno-plt; do
		compile gcc frames frames.c -D_GNU_SOURCE -DNO_FIBERS -pthread "$flag"
		run translate -p2 -e 'probe process("./frames").function("open_library").return { next }'
		expect_status 1
		expect_match stderr "finds its caller's library by the return address"
	done
}
