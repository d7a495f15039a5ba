# SPDX-License-Identifier: GPL-2.0
# What only uprobes do with programs.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_without_a_target_every_process_is_covered() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		start sonde "counter.$SAVED"
		eventually grep -q armed stdout
		eventually sh -c './family --code | grep -q cc'
		./family && ./family
		interrupt
		cat stdout stderr
	EOF
	expect_output armed '222 8'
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

test_exception_after_the_run() {
	need g++
	compile g++ throw throw.cc
	save early '
		probe begin { println("armed") }
		probe process("./throw").function("late").return { println("returned") }
		probe process("./throw").function("await_file") { exit() }'
	guest_shell <<-'EOF'
		start sonde "early.$SAVED"
		eventually grep -q armed stdout
		./throw gate &
		finish
		touch gate
		wait $!
		cat stdout stderr
	EOF
	expect_output armed
}

# The script is compiled against a process here. Its twin is probed, in a pid namespace where it has
# the same id. That one's file is in a private mount and has been replaced, and it has a child.
test_one_process_whose_file_is_hidden() {
	use_fixtures fib
	compile gcc threads threads.c -D_GNU_SOURCE -no-pie
	cp threads t
	start ./t 1 1 released
	eventually grep -q ready stdout
	rm t
	run translate -p4 -m hidden -x "$pid" -e '
		global all, hits, raw, ends
		probe process.function("hit") { all++ }
		probe process($1).function("hit") { hits++ }
		probe process($1).statement($2).absolute { raw++ }
		probe process($1).thread.end { ends++ }
		probe begin { println("armed") }
		probe end { printdln(" ", all, hits, raw, ends) }' \
		"$pid" "0x$(nm threads | sed -n 's/ . hit$//p')"
	touch released
	wait "$pid"
	expect_status 0
	mkdir private
	cat >twin <<-'EOF'
		mount -t tmpfs none private && cp threads private/t
		private/t 1 7 gate &
		echo $! >child
		exec private/t 2 50 gate
	EOF
	cat >inside <<-'EOF'
		set -eu; source "$SOURCE/testsuite/lib.sh"
		echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
		unshare -m sh twin >ready &
		eventually awk 'END { exit NR != 2 }' ready
		nsenter -m -w -t "$1" sh -c 'rm private/t && cp fib private/t'
		start sonde hidden.*o -x "$1"
		eventually test -s stdout -o -s stderr
		touch gate
		wait "$1"
		eventually is_gone "$(<child)"
		interrupt
		cat stdout stderr
	EOF
	guest_shell <<-EOF
		echo $((1 << 22)) >/proc/sys/kernel/pid_max
		: >ready
		unshare -pf --mount-proc bash inside $pid
	EOF
	expect_output armed '107 100 100 2'
}

# Since 6.11 a probed return is a system call, which like rt_sigreturn wipes out its own number.
test_a_probed_return_is_no_return_from_a_signal() {
	use_fixtures threads
	trace -c './threads 1 5' '
		global returns, signals
		probe process("./threads").function("hit").return { returns++ }
		probe syscall.rt_sigreturn.return { signals += execname() == "threads" }
		probe end { println(returns, " ", signals) }'
	expect_output '5 0'
}
