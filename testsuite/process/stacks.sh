# SPDX-License-Identifier: GPL-2.0
# Stacks and symbols, from probes on processes.

# shellcheck source=testsuite/stacks.sh
source "$SOURCE/testsuite/stacks.sh"

test_every_kind_of_frame_and_return_probes() {
	use_fixtures stacks
	trace -c ./stacks "$NAMES"'
		global returns
		function say(what) {
			stack = sprint_ubacktrace()
			println(what, names(stack, "[stacks]"))
			assert(sprint_usyms(ubacktrace()) == stack || isinstr(stack, "ends_in"), stack)
			assert(ustack(0) == uaddr() && ucallers(1) == sprintf("%p %p ", uaddr(), ustack(1)))
		}
		probe process.library("libc.so*").function("getppid").call { say("libc") }
		probe process.function("plain") { say(probefunc()) }
		probe process.{function("plain"), function("leaf"), function("on_signal"), function("main")}.return {
			if (!returns++) say("return to " . probefunc())
		}'
	expect_output \
		'plain plain main _start' \
		'libc leaf plain main _start' \
		'return to plain plain main _start' \
		'libc leaf compare main _start' \
		'libc leaf on_signal main _start' \
		'libc leaf in_thread' \
		'libc leaf realigned main _start' \
		'libc leaf leave ends_in_call main _start'
}

test_printed_stacks_have_lines_and_outlast_the_process() {
	local leaf folded plain

	use_fixtures stacks
	leaf=$(line_of stacks.c 'in leaf')
	folded=$(line_of stacks.c 'in folded')
	plain=$(line_of stacks.c 'in plain')
	trace -c './stacks; true' '
		global kept, variable
		probe process("./stacks").library("libc.so*").function("getppid").call {
			if (kept != "") next
			kept = ucallers(2)
			variable = &@var("a_global", "./stacks")
			call = ustack(1) - 1
			printdln(" ", usymfileline(call), usymline(call), usymdata(call), umodname(uaddr()), probemod())
			printdln(" ", usymname(1), usymfile(1))
			try { print(umodname(1)) } catch (why) { println(why) }
			try { print(ustack(1000)) } catch (why) { println(why) }
		}
		probe end { print_ustack(kept); print(sprint_ustack(kept)); println(usymname(variable)) }'
	generalise
	sed -Ei 's/(libc.so.6\]) at .*/\1/' stdout
	expect_output \
		"stacks.c:$leaf $leaf leaf+N/N [stacks] libc.so.6 libc.so.6" 'N N' \
		'no module is loaded at N' 'the stack has no frame at level 1000' \
		' N : getppid+N/N [libc.so.6]' \
		" N : leaf+N/N [stacks] at stacks.c:$leaf" \
		" N : folded (inlined) [stacks] at stacks.c:$folded" \
		" N : plain+N/N [stacks] at stacks.c:$plain" \
		'getppid+N [libc.so.6]' 'leaf+N [stacks]' 'plain+N [stacks]' a_global
}

test_each_style_as_json_and_cut_short() {
	use_fixtures stacks
	trace --format=json -DMAXBACKTRACE=2 -c ./stacks '
		probe process.function("realigned") {
			print_ubacktrace_fileline(); print_ubacktrace_brief()
			print_ubacktrace(uaddr(), register("sp"), register("bp"))
		}'
	expect_status 0
	expect_match stderr '3 stacks cut short'
	expect_match stdout '^\{"type":"stack","space":"user","text":".* : main\+[^ ]* at [^ ]*/stacks\.c:[0-9]+ \['
	expect_match stdout '"text":"realigned\+0x[0-9a-f]+\\nmain\+0x[0-9a-f]+\\n\[truncated\]\\n"'
	expect_match stdout ',\{"address":"0x0","truncated":true\}\]\}$'
	expect_equal "$(grep -c "\"function\":\"main\".*\"line\":$(line_of stacks.c 'realigned(100)')},{\"address\":\"0x0\"," stdout)" 3
}

test_running_process_and_its_children() {
	local hit

	compile gcc threads threads.c -D_GNU_SOURCE -no-pie
	hit=0x$(nm threads | sed -n 's/^0*\(.*\) . hit$/\1/p')
	attach './threads 1 1 gate' "probe begin { print(sprint_usyms(\"$hit\"), uaddr(), ubacktrace(), \"\\n\") }"
	expect_output armed 'hit+0x0 [threads]' 0

	use_fixtures family
	trace -c ./family "$NAMES"'
		global stacks
		probe process.function("work") { stacks[names(sprint_ubacktrace(), "[family]")]++ }
		probe end { foreach (stack in stacks) println(stacks[stack], stack) }'
	expect_output '111 work main _start'
}
