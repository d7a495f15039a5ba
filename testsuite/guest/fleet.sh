# SPDX-License-Identifier: GPL-2.0
# --remote through a real sshd, into guests.

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

setup() {
	use_fixtures threads
}

# The other kernel gets no headers, and so no module.
test_two_kernels_are_merged_exactly() {
	local other

	other=$("$SOURCE/testsuite/run" --kernels | grep -vxF "$KERNEL" | tail -n 1)
	sonde-guest find "$other" >/dev/null || skip "there is no kernel $other for a guest"
	use_sshd "$KERNEL" "$other"
	on_bpf || export SONDE_RUNTIMES=kernel,bpf
	run sonde latency syscall.getppid --remote={"$KERNEL","$other"} -r "$KERNEL" -v --format=json \
		--record run.rec -c "$PWD/threads 2 500"
	expect_status 0
	holds 'map([.function, .count]) == [["sys_getppid", 2000]]'
	expect_match stderr "$KERNEL(, $other)?: Runtime: $(on_bpf && echo bpf || echo kernel) "
	expect_match stderr "$other: Runtime: bpf "
	run sonde report run.rec --by=host --format=json
	holds "map([.host, .count]) | sort == ([[\"$KERNEL\", 1000], [\"$other\", 1000]] | sort)"
}

# The program is only in the guest, and its symbols come from there.
test_a_program_is_read_through_the_agent() {
	use_sshd "$KERNEL"
	in_guest cp threads /root/only-there
	run sonde "--remote=$KERNEL" -r "$KERNEL" -c './only-there 1 1' -e '
		probe process("./only-there").function("hit") { printdln(" ", $i, usymname(uaddr())); print_ubacktrace() }'
	in_guest rm /root/only-there
	expect_status 0
	expect_match stdout '^0 hit$'
	expect_match stdout ' : work\+.*\[/root/only-there\]'
}

is_clean() {
	! in_guest sh -c 'pgrep -x "sonde-agent|sonde-remote" || ls -d /tmp/sonde.?????? /proc/sonde.*' 2>/dev/null | grep -q .
}

test_each_end_and_the_connection_can_die() {
	local victim

	use_sshd "$KERNEL"
	for victim in console ssh agent; do
		SONDE_SSH="echo \$\$ >ssh.pid; $SONDE_SSH" start sonde "--remote=$KERNEL" -r "$KERNEL" -e '
			probe begin { println("armed") } probe kernel.function("ksys_sync") { println("sync") }'
		eventually grep -q armed stdout
		case $victim in
		console) kill -KILL "$pid" ;;
		ssh) kill -KILL "$(<ssh.pid)" ;;
		agent) in_guest pkill -KILL -x sonde-agent ;;
		esac
		finish
		[[ $victim == console ]] || expect_status 1
		[[ $victim != ssh ]] || expect_match stderr 'error: the connection was lost'
		[[ $victim != agent ]] || expect_match stderr 'error: the agent .* was killed by signal 9'
		# The next run removes the module of an agent that was killed.
		[[ $victim != agent ]] || trace 'probe oneshot {}'
		eventually is_clean
	done
}
