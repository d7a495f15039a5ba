# SPDX-License-Identifier: GPL-2.0
# needs-bpf: the kernel keeps these hooks for BPF
# Security hooks and XDP, whose handlers can deny what they see.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# Sends three datagrams, to each of two ports of the loopback device.
readonly SEND='for port in 7 9 7 9 7 9; do echo hello >/dev/udp/127.0.0.1/$port; done'

test_security_hooks_see_and_deny() {
	trace -g -c 'mkdir /tmp/allowed /tmp/denied 2>&1; rmdir /tmp/allowed' '
		global made
		probe lsm.inode_mkdir {
			made .= kernel_string(dentry->d_name->name) . " "
			if (user_long($ctx + 8) == dentry && kernel_string($dentry->d_name->name) == "denied")
				$return = -13
		}
		probe lsm.task_free {}
		probe end { println(made =~ "allowed .*denied") }'
	expect_status 0
	expect_match stdout "/tmp/denied.*Permission denied"
	expect_match stdout '^1$'
	expect_no_match stdout allowed
}

test_what_cannot_be_denied_is_refused() {
	trace 'probe lsm.file_open { $return = -1 }'
	expect_status 1
	expect_match stderr 'needs -g'
	trace -g 'probe lsm.task_free { $return = -1 }'
	expect_status 1
	expect_match stderr 'this security hook cannot deny anything'
	trace 'probe kernel.lsm("no_such") { exit() }'
	expect_status 1
	expect_match stderr "this kernel has no security hook 'no_such' for BPF"
}

test_xdp_sees_and_drops_packets() {
	trace -g -c "bash -c '$SEND'" '
		global seen, anywhere, arrived
		function port(frame) {
			return @cast(frame, "ethhdr", "kernel")->h_proto == 8 &&
			       @cast(frame + 14, "iphdr", "kernel")->protocol == 17 ?
			       ntohs(@cast(frame + 34, "udphdr", "kernel")->dest) : 0
		}
		probe xdp("lo") {
			seen[number = port(@cast($ctx, "xdp_md", "kernel")->data)]++
			$return = number == 7 ? XDP_DROP : XDP_PASS
		}
		probe xdp { anywhere += port($ctx->data) != 0 }
		probe kernel.function("udp_rcv") { arrived++ }
		probe end { printdln(" ", seen[7], seen[9], anywhere, arrived) }'
	expect_output '3 3 6 3'
}

test_xdp_changes_only_the_packet() {
	trace -g -c "bash -c '$SEND'" '
		global lives
		probe xdp("lo") {
			@cast($ctx->data, "ethhdr", "kernel")->h_source[5] = 42
			try { $ctx->frame_sz = 0 } catch (problem) { lives[problem =~ "not in the packet"]++ }
		}
		probe kernel.function("udp_rcv") {
			lives[@cast($skb->head + $skb->mac_header, "ethhdr", "kernel")->h_source[5]]++
		}
		probe end { printdln(" ", lives[42], lives[1] >= 6, lives[0]) }'
	expect_output '6 1 0'
}

test_xdp_drops_nothing_without_guru_mode() {
	trace -c "bash -c '$SEND'" 'probe xdp("lo") { $return = XDP_PASS; $return = XDP_DROP }'
	expect_status 1
	expect_match stderr 'any other verdict than XDP_PASS changes the traffic, and needs -g'
	trace 'probe xdp("lo,no_such") { exit() }'
	expect_status 1
	expect_match stderr "there is no network device 'no_such'"
}
