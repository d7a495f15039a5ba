# SPDX-License-Identifier: GPL-2.0
# Probes on the functions of programs, however those were compiled.
# variants: gcc-O0 gcc-O2 gcc-Os clang-O0 clang-O2 clang-Os

# shellcheck source=testsuite/values.sh
source "$SOURCE/testsuite/values.sh"

# Counts calls and returns by function. A return is matched if it has the number of its own call.
matching() {
	printf '%s\n' "
		global serial, open, depth, calls, returns, matched
		probe process(\"./$1\").function(\"$2\") {
			calls[ppfunc()]++
			open[tid(), ppfunc(), ++depth[tid(), ppfunc()]] = ++serial
		}
		probe process(\"./$1\").function(\"$2\").return {
			returns[ppfunc()]++
			matched[ppfunc()] += @entry(serial) == open[tid(), ppfunc(), depth[tid(), ppfunc()]--]
		}
		probe end {
			foreach (f+ in calls) printf(\"%s %d %d %d\\n\", f, calls[f], returns[f], matched[f])
		}"
}

test_recursion() {
	use_fixtures fib
	trace -c ./fib "$(matching fib fib)"'
		global ns, last
		probe process("./fib").function("fib").return {
			ns <<< last = gettimeofday_ns() - @entry(gettimeofday_ns())
		}
		probe end { println(@count(ns), " ", @max(ns) == last) }'
	expect_output 'fib 1973 1973 1973' '1973 1'
}

test_deep_returns() {
	use_fixtures deep
	trace -c ./deep '
		global calls, returns, levels
		probe process("./deep").function("descend") { calls++ }
		probe process("./deep").function("descend").return { returns++; levels += @entry(calls) }
		probe end { println(calls, " ", returns, " ", levels) }'
	expect_output "201 201 $((201 * 202 / 2))"
}

test_longjmp() {
	use_fixtures longjmp retry
	trace -c './longjmp && ./retry' "$(matching longjmp '[tml][oi][pdw]') "'
		global attempts
		probe process("./retry").function("attempt").return { println(@entry(++attempts)) }'
	expect_output 1001 'low 200 100 100' 'mid 200 100 100' 'top 200 200 200'
}

test_tail_call() {
	use_fixtures tail
	trace -c ./tail '
		global n
		probe process("./tail").function("[ab]").return {
			printdln(" ", ppfunc(), @entry(++n), @entry($x), $return)
		}'
	expect_output 'b 2 21 42' 'a 1 20 42'
}

test_partly_inlined_function() {
	build inlined inlined.c
	trace -c ./inlined '
		global hits, calls, returns
		probe process.function("scale") { hits++ }
		probe process.function("scale").call { calls++ }
		probe process.function("scale").return { returns++ }
		probe end { printdln(" ", hits, calls, returns) }'
	expect_status 0
	expect_stdout '300 100 100'
	expect_match stderr "'scale' is also inlined in 2 places"
}

test_tiny_functions() {
	use_fixtures tiny
	trace -c './tiny && echo unchanged' "$(matching tiny '[nm][ou]*')"
	expect_output unchanged 'mul 100 100 100' 'nothing 100 100 100'
}

test_children_are_followed_across_fork_and_exec() {
	use_fixtures family
	trace -c ./family "$FAMILY"
	expect_output armed '111 4'
}

test_threads_that_ran_before_the_attach() {
	use_fixtures threads
	attach './threads 4 250000 gate' '
		global n
		probe process("./threads").function("hit") { n++ }
		probe end { println(n) }'
	expect_output armed 1000000
}

test_ifunc_and_symbol_version() {
	build imports imports.c -fno-builtin
	trace -c ./imports '
		global lengths, numbers
		probe process.library("libc.so*").function("strlen").call { lengths++ }
		probe process.library("libc").function("strtol@GLIBC_2.2.5") { numbers++ }
		probe end { printdln(" ", lengths >= 1000 && lengths < 1100, numbers) }'
	expect_output '1 3'
}

test_exceptions_and_overloads() {
	local stubs='probe process("./throw-shared").plt("__cxa_*").return { returns[$$name]++ }' caught=150

	# BPF replaces no return address in a program that throws.
	! on_bpf || stubs='' caught=0
	build throw-shared throw.cc
	build throw-static throw.cc -static-libgcc -static-libstdc++
	trace -c './throw-shared && ./throw-static' '
		global returns
		probe process("./throw-*").function("check").return,
		      process("./throw-*").function("wrap").return,
		      process("./throw-*").function("run").return {
			returns[ppfunc()] += @entry(1)
		}
		'"$stubs"'
		probe process("./throw-shared").function("ns::Box::area").return {
			printdln(" ", ppfunc(), $return)
		}
		probe process("./throw-shared").function("area(int, int)") { println("overload") }
		probe end {
			printdln(" ", returns["check"], returns["wrap"], returns["run"],
				 returns["__cxa_throw"], returns["__cxa_begin_catch"])
		}'
	expect_output 'ns::Box::area 9' overload 'ns::Box::area 20' "150 150 2 0 $caught"
}

test_switched_stacks() {
	local returns='
		global returns, matched
		probe process.function("step").return { returns++; matched += $return == @entry(int_arg(2)) + 1 }
		probe end { printdln(" ", returns, matched) }'

	build coroutines coroutines.c
	trace -c ./coroutines "$returns"
	expect_output '100 100'
}

test_clone() {
	use_fixtures clone
	trace -c ./clone '
		global calls, sum
		probe process.function("pick") { calls++; sum += $kept }
		probe end { println(calls, " ", sum) }'
	expect_output '100 4950'
}

test_signs_load_addresses_and_debug_files() {
	local program expected=()

	need ld.lld
	build t-pie values/values.c "$VALUES/other.c" -fPIE -pie
	build t-fixed values/values.c "$VALUES/other.c" -fno-PIE -no-pie
	build t-lld values/values.c "$VALUES/other.c" -fuse-ld=lld -gz
	build t-static values/values.c "$VALUES/other.c" -static
	split_off t-pie .debug/t-pie.debug
	objcopy --add-gnu-debuglink=.debug/t-pie.debug t-pie
	for program in t-*; do
		expected+=("$program 41 "{-7,4294967289})
	done
	trace -c 'for program in t-*; do ./$program || exit; done' '
		probe process("./t-*").function("*signed_result").return {
			printdln(" ", execname(), @var("answer"), $return)
		}'
	expect_output "${expected[@]}"
}

test_plugins_at_one_address() {
	use_fixtures stacks
	build plugin_a.so twin.c -DNAME=plugin_a -shared -fPIC
	build plugin_b.so twin.c -DNAME=plugin_b -shared -fPIC
	trace -c './stacks ./plugin_a.so ./plugin_b.so ./plugin_a.so' '
		global stacks, places
		probe process("./plugin_?.so").function("plugin_?").call { stacks[ucallers(1)]++; places[uaddr()]++ }
		probe process("./plugin_?.so").function("plugin_?").return { println(ppfunc(), " ", probefunc()) }
		probe end {
			foreach (stack in stacks-) print(stacks[stack], " ", sprint_usyms(stack))
			foreach (place in places) println(places[place], " at one address")
		}'
	sed -i 's/+0x[0-9a-f]*//' stdout
	expect_output 'plugin_'{a,b,a}' run_plugin' '2 plugin_a [plugin_a.so]' 'run_plugin [stacks]' \
		'1 plugin_b [plugin_b.so]' 'run_plugin [stacks]' '3 at one address'
}

# No script can be compiled against a process in a guest, so guest/uprobes.sh goes another way.
test_program_whose_file_was_replaced_on_user() {
	local target

	use_fixtures threads fib
	./threads 2 50 gate >ready &
	target=$!
	eventually test -s ready
	mv fib threads
	start sonde --runtime=user -x "$target" -e '
		global n
		probe begin { println("armed") }
		probe process.function("hit").return { n[usymname(@entry(uaddr())), probefunc()]++ }
		probe end { foreach ([callee, caller] in n) printdln(" ", callee, caller, n[callee, caller]) }'
	eventually test -s stdout -o -s stderr
	touch gate
	wait "$target"
	interrupt
	expect_output armed 'hit work 100'
}
