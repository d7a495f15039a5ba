# SPDX-License-Identifier: GPL-2.0
# Samples in the user runtime, which only watches. Each page fault is one, so the counts are exact.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly COUNT='
	global faults
	probe perf.sw.page_faults.sample(1) {
		if (user_mode() && usymname(uaddr()) =~ "^in_")
			faults[execname() . " " . usymname(uaddr())]++
	}
	probe end { foreach (place+ in faults) println(place, " ", faults[place]) }'

# build_faults FILE [OPTION...]: the function that faults is named in_FILE, without any suffix.
build_faults() {
	compile gcc "$1" faults.c -D_GNU_SOURCE -pthread "-DNAME=in_${1%.*}" "${@:2}"
}

setup() {
	build_faults first
	trace -c true "$COUNT"
	skip_if_perf_is_forbidden
}

# watch COMMAND...: starts it, and samples it once it is ready. Leaves its id in $target.
watch() {
	"$@" >said &
	target=$!
	eventually grep -qs ready said
	cat "/proc/$target/maps" >before
	start sonde --runtime=user -x "$target" -e "probe begin { println(\"armed\") } $COUNT"
	eventually grep -q . stdout stderr
}

end_watch() {
	touch gate
	wait "$target" || fail "the program ended with status $?"
	interrupt
}

test_the_target_is_not_touched() {
	watch ./first before ready after
	expect_match "/proc/$target/status" '^TracerPid:.0$'
	expect_file before <"/proc/$target/maps"
	end_watch
	expect_output armed 'first in_first 100'
}

test_programs_that_are_gone_before_their_samples_are_read() {
	build_faults second -no-pie
	build_faults third -static 2>warnings
	trace -c 'for i in 1 2 3 4 5; do ./first a; ./second a b; ./third a & done; wait' "$COUNT"
	expect_output 'first in_first 500' 'second in_second 1000' 'third in_third 500'
}

test_plugins_that_take_turns_at_one_address() {
	build_faults one.so -shared -fPIC
	build_faults two.so -shared -fPIC
	trace -c './first ./one.so ./two.so ./two.so ./one.so ./two.so' "$COUNT"
	expect_output 'first in_one 200' 'first in_two 300'
}

test_threads_that_come_and_go_while_it_attaches() {
	for _ in 1 2 3; do
		watch ./first threads
		end_watch
		expect_output armed 'first in_first 800'
		rm gate said
	done
}

test_descendants_that_are_there_already() {
	watch sh -c 'sh -c "./first ready a; ./first a; :"; :'
	end_watch
	expect_output armed 'first in_first 200'
}

test_a_program_under_a_debugger() {
	need strace
	trace -c 'strace -o calls ./first a' "$COUNT"
	expect_output 'first in_first 100'
}

test_a_container_with_a_seccomp_filter() {
	unshare -rimpf true || skip 'this user cannot have namespaces'
	mkdir inside
	watch unshare -rimpf sh -c 'mount -t tmpfs none inside && cp first inside/own &&
		exec inside/own ready sandbox'
	end_watch
	expect_output armed 'own in_first 100'
}

test_a_32_bit_program() {
	build_faults narrow -m32 || skip 'gcc cannot build 32-bit programs'
	trace -c './narrow a' "$COUNT"
	expect_output 'narrow in_narrow 100'
}

has_lines() {
	[[ $(grep -c "$2" stdout) == "$1" ]]
}

# Each program runs until it has been seen.
test_a_program_without_a_build_id_that_is_written_over() {
	build_faults one -Wl,--build-id=none
	build_faults two -Wl,--build-id=none -Os
	mkdir later
	start sonde --runtime=user -c 'cp one program; ./program a ready; cp two program
		cd later; ../program a ready' -e '
		global seen
		probe perf.sw.page_faults.sample(1) {
			if (user_mode() && usymname(uaddr()) =~ "^in_" && !seen[pid()]++)
				println(usymname(uaddr()))
		}'
	eventually has_lines 1 in_
	touch gate
	eventually has_lines 2 ready
	eventually has_lines 2 in_
	touch later/gate
	finish
	expect_status 0
	grep in_ stdout >names
	expect_file names in_one in_two
}

test_each_sample_is_handled_or_counted_as_lost() {
	local handled lost tracer

	./first ready {1..50} >said &
	target=$!
	eventually grep -qs ready said
	start sonde --runtime=user -x "$target" -e '
		global faults
		probe begin { println("armed") }
		probe perf.sw.page_faults.sample(1) { faults += ubacktrace() != "" }
		probe end { println(faults) }'
	eventually grep -q armed stdout
	tracer=$(pgrep -P "$(pgrep -P "$pid" sonde-agent)" sonde-tracer)
	kill -STOP "$tracer"
	touch gate
	wait "$target"
	kill -CONT "$tracer"
	interrupt
	expect_status 0
	handled=$(tail -n 1 stdout)
	lost=$(sed -n 's/.* \([0-9]*\) samples dropped.*/\1/p' stderr)
	((lost > 0 && handled + lost >= 5000 && handled + lost < 5200)) ||
		fail "$handled were handled and $lost lost, of some over 5000"
}

test_other_memory_is_refused() {
	trace -c 'touch ran' '
		function name(address) { return user_string(address) }
		probe perf.sw.cpu_clock { println(name(register("rdi"))) }'
	expect_status 1
	expect_match stderr "^<input>:2:35: error: reaching a program's memory .* needs the kernel or bpf runtime"
	[[ ! -e ran ]] || fail 'the command was started'
}
