# SPDX-License-Identifier: GPL-2.0
# sonde locks, on programs. Each holder sees its rival asleep, and then keeps the lock for 20 ms more.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# expect_waits LINE...: the rows for locks that have names, as "LOCK KIND WAITER HOLDER WAITS".
expect_waits() {
	jq -r 'select(has("offset") and (.kind != "libc")) | "\(.lock) \(.kind) \(.waiter) \(.holder) \(.waits)"' stdout |
		LC_ALL=C sort >waits
	expect_file waits "$@"
}

test_who_waited_and_who_held() {
	build contention contention.c
	ask locks -DSTP_NO_OVERLOAD -c './contention plain timed recursive condition relock rwlock futex stream shared'
	expect_waits \
		'guard mutex signal_condition await_condition 1' \
		'guard mutex wake_late signal_and_hold 1' \
		'plain mutex want_plain hold_plain 3' \
		'recursive mutex want_recursive hold_recursive 1' \
		'table rwlock want_to_read hold_to_write 1' \
		'table rwlock want_to_write hold_to_read 1' \
		'timed mutex be_patient hold_timed 1' \
		'timed mutex give_up hold_timed 1' \
		'word futex want_word hold_word 1'
	holds 'all(.waiter == "give_up" or (.wait_ns >= .waits * 20e6 and .max_wait_ns >= 20e6))' \
		'all(.max_wait_ns <= .wait_ns and .unfinished == 0)' \
		'row("want_stream") | .kind == "libc" and .holder == "hold_stream" and (.call | test("fputs"))' \
		'row("want_shared") | .holder == "hold_shared" and (.lock | startswith("0x"))'
}

test_a_wait_is_split_among_its_holders_on_user() {
	build contention contention.c
	ask locks -c './contention queue'
	holds 'length == 2 and all(.lock == "stripes" and .offset > 0) and (map(.waits) | add) == 2' \
		'row("head_queue").wait_ns >= 60e6' 'map(select(.holder == "take_turn"))[0].wait_ns >= 20e6'
}

test_many_waiters_and_many_locks_on_user() {
	build contention contention.c
	ask locks -c './contention crowd many'
	expect_stderr
	holds 'row("hold_up_crowd").wait_ns >= 100 * 20e6' \
		'map(select(.lock == "plain").waits) | add == 100' \
		'map(select(.waiter == "use_many").waits) | add == 10000' 'row("[others]").waits < 2000'
}

test_no_wait_on_user() {
	build contention contention.c
	ask_for text locks -c './contention alone'
	expect_output 'No wait for a lock was seen.'
	build stripped contention.c -static -s
	ask locks -- ./stripped plain
	expect_match stderr 'both static and stripped'
}

test_a_wait_that_never_ends_on_user() {
	build contention contention.c
	ask locks -c './contention stuck'
	expect_waits 'plain mutex want_plain never_release 1'
	holds '.[0] | .unfinished == 1 and .wait_ns >= 20e6'
}

test_a_lock_that_was_taken_before_the_run_on_user() {
	local target

	(($(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0) == 0)) || skip 'Yama forbids attaching'
	build contention contention.c
	./contention early >ready &
	target=$!
	eventually test -s ready
	sonde locks --runtime=user --show-script -x "$target" >locks.stp
	echo 'probe begin { warn("armed") }' >>locks.stp
	start sonde --runtime=user --format=json -x "$target" locks.stp
	eventually grep -q armed stderr
	touch gate
	finish
	expect_status 0
	expect_waits 'plain mutex want_plain hold_early 1'
}

test_a_static_program_on_user() {
	build contention contention.c -static
	ask locks -c './contention plain futex'
	expect_waits 'plain mutex want_plain hold_plain 3' 'word futex want_word hold_word 1'
}

test_musl_is_refused_on_user() {
	need musl-gcc
	musl-gcc -x c -o program - <<-EOF
		#include <pthread.h>
		int main(void) { return pthread_mutex_lock(&(pthread_mutex_t){ 0 }); }
	EOF
	run sonde locks --runtime=user -- ./program
	expect_status 1
	expect_match stderr 'program uses musl'
}

test_cxx_on_user() {
	local level

	for level in -O0 '-O2 -g0'; do
		# shellcheck disable=SC2086 # two options
		build contention contention.cc -std=c++17 $level
		ask locks -- ./contention
		expect_waits 'plain mutex want_plain hold_plain 1' \
			'table rwlock want_to_read hold_to_write 1' 'timed mutex want_timed hold_timed 1'
	done
}

test_rust_on_user() {
	need rustc
	rustc -O -g "$SOURCE/testsuite/fixtures/contention.rs"
	ask locks -- ./contention
	sed -i 's/contention:://g' stdout
	expect_waits 'COUNTER mutex want_counter hold_counter 1' 'TABLE rwlock want_to_write hold_to_read 1'
	holds 'length == 2 and all(.offset == 0 and .wait_ns >= 20e6)'
}

test_go_on_user() {
	need go
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build "$SOURCE/testsuite/fixtures/contention.go"
	# Sonde cannot foresee what this starts.
	ask locks -c 'eval ./content""ion; true'
	sed -i 's/"main\./"/g' stdout
	expect_waits 'plain mutex wantPlain holdPlain 1' 'table rwlock wantToRead holdToWrite 1' \
		'table rwlock wantToWrite holdToRead 1'
	holds 'length == 3 and all(.offset == 0 and .wait_ns >= 20e6)'
}

test_recordings_on_user() {
	build contention contention.c
	ask_for text locks --record one.rec -c './contention plain'
	expect_match stdout '^ +3 +[0-9.]+ m?s +[0-9.]+ m?s  plain  mutex  want_plain  hold_plain$'
	sonde report one.rec | expect_stdout
	ask locks --record two.rec -c './contention plain recursive'
	run sonde report --format=json one.rec two.rec
	expect_waits 'plain mutex want_plain hold_plain 6' 'recursive mutex want_recursive hold_recursive 1'
	run sonde report --format=json --by=host one.rec
	holds '.[0] | has("host") and .waits == 3'
	run sonde report --format=folded one.rec
	expect_match stdout ';want_plain;\[mutex plain\] [0-9]+$'
	run sonde diff one.rec two.rec
	expect_match stdout 'new.* recursive'
}

test_the_instructions_of_a_system_call_on_user() {
	build contention contention.c
	trace -c './contention plain' 'global sleeps
		probe process.library("libc").syscall_site(202) { sleeps += usymname(pointer_arg(1)) == "plain" && int_arg(2) == 128 }
		probe end { println(sleeps) }'
	expect_output 3
	trace -c ./contention 'probe process.syscall_site(202) { print(1) }'
	expect_status 1
	expect_match stderr "no function in '.*contention' makes system call 202 by itself"
}
