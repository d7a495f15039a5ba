# SPDX-License-Identifier: GPL-2.0
# Probes on programs.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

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

test_returns_beyond_the_depth_limit_are_counted() {
	use_fixtures deep
	trace -c ./deep '
		global calls, returns, levels
		probe process("./deep").function("descend") { calls++ }
		probe process("./deep").function("descend").return { returns++; levels += @entry(calls) }
		probe end { println(calls, " ", returns, " ", levels) }'
	expect_status 0
	expect_stdout "201 64 $((64 * 65 / 2))"
	expect_match stderr '\<137 '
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
			printdln(" ", ppfunc(), @entry(++n), $return)
		}'
	expect_output 'b 2 42' 'a 1 42'
}

test_partly_inlined_function() {
	compile gcc inlined inlined.c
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

test_known_sleep_lands_in_its_bucket() {
	use_fixtures nap
	trace -c './nap 130 5' '
		global ms
		probe process("./nap").function("nap").return {
			ms <<< gettimeofday_ms() - @entry(gettimeofday_ms())
		}
		probe end { println(@count(ms), " ", @min(ms) >= 130); print(@hist_log(ms)) }'
	expect_status 0
	expect_match stdout '^5 1$'
	expect_match stdout '^ *128 \|@+ +[1-5]$'
}

readonly FAMILY='
	global work, splits
	probe process("./family").function("work") { work++ }
	probe process("./family").function("split").return { splits += @entry(1) }
	probe begin { println("armed") }
	probe end { println(work, " ", splits) }'

test_children_are_followed_across_fork_and_exec() {
	use_fixtures family
	trace -c ./family "$FAMILY"
	expect_output armed '111 4'
}

test_attaching_covers_the_family_and_no_other() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		./family gate >ready &
		target=$!
		eventually test -s ready
		start sonde counter.ko -x "$target"
		eventually grep -q armed stdout
		[[ $(./family --code) != cc ]] || fail 'a stranger got a breakpoint'
		./family
		touch gate
		wait "$target"
		kill -INT "$pid" && finish
		cat stdout stderr
	EOF
	expect_output armed '111 2'
}

test_without_a_target_every_process_is_covered() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		start sonde counter.ko
		eventually grep -q armed stdout
		eventually sh -c './family --code | grep -q cc'
		./family && ./family
		kill -INT "$pid" && finish
		cat stdout stderr
	EOF
	expect_output armed '222 8'
}

test_threads_that_ran_before_the_attach() {
	use_fixtures threads
	attach './threads 4 25000 gate' '
		global n
		probe process("./threads").function("hit") { n++ }
		probe end { println(n) }'
	expect_output armed 100000
}

test_two_runs_keep_to_their_own_targets() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		sonde counter.ko -c './family gate' >first &
		eventually grep -q ready first
		sonde counter.ko -c './family; ./family'
		touch gate
		wait $!
		tail -n 1 first
	EOF
	expect_output armed '222 8' '111 4'
}

test_changed_program_is_refused() {
	use_fixtures family
	save counter "$FAMILY"
	cp "$FIXTURES/fib" family
	run in_guest sonde counter.ko -c ./family
	expect_status 1
	expect_match stderr 'cannot probe .*/family has changed since the script was compiled'
}

test_instruction_that_cannot_be_probed_is_refused() {
	local name

	cp "$FIXTURES/awkward_x86_64" awkward
	for name in odd_locked odd_vector; do
		trace -c ./awkward "probe process(\"./awkward\").function(\"$name\") { println(1) }"
		expect_status 1
		expect_match stderr "cannot probe $name: .* has an instruction there"
	done
	trace -c ./awkward 'probe process("./awkward").function("odd_*") { println(ppfunc()) }'
	expect_status 0
	expect_stdout odd_fine
	expect_match stderr '\<2 .*armed'
}
