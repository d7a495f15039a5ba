# SPDX-License-Identifier: GPL-2.0
# The aliases of the network, from devices to NFS. All traffic stays in a namespace of the guest.

# shellcheck disable=SC2119 # expect_output reads here-documents
# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly SAY='@define say(text) %( if (execname() == "traffic") note(@text) %)
	@define ends %( str_replace(sprintf("%s:%d %s:%d", saddr, sport, daddr, dport), "0000:", "0:") %)'

# The frames come from 192.0.2.9, and are for the host, a neighbour and a stranger; then come
# one that is too large, an ARP request, and a message of the spanning tree.
write_workload() {
	use_fixtures traffic
	cat >workload <<-'EOF'
		set -e
		ip link set lo mtu 1500 up
		./traffic
		echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
		ip link add near address 02:00:00:00:00:07 type veth peer name far
		ip link set near address 02:00:00:00:00:01 mtu 1400 promisc on up
		ip link set far up
		ip address add 192.0.2.1/24 dev near
		ip neighbour add 192.0.2.8 lladdr 02:00:00:00:00:08 dev near
		ip neighbour add 192.0.2.9 lladdr 02:00:00:00:00:09 dev near
		frame() { ./traffic far "020000000001020000000009$1"; }
		frame 0800450000140000000040fdf5e2c0000209c0000201
		frame 0800450000140000000040fdf5dbc0000209c0000208
		echo 1 >/proc/sys/net/ipv4/ip_forward
		frame 0800450000140000000040fdf5dbc0000209c0000208
		frame 0800450000140000000040fd7be2c0000209cb007101
		ip route add 192.0.2.8 dev near mtu lock 68
		frame "0800450000500000400040fdb59fc0000209c0000208$(printf %0120d 0)"
		frame 08060001080006040001020000000009c0000209000000000000c0000201
		# Snooping would send reports on timers, also after the counters have been read.
		ip link add span type bridge mcast_snooping 0
		ip link set near master span
		ip link set span up
		until grep -q 3 /sys/class/net/near/brport/state; do sleep 0.1; done
		frame 0026424203000000000180000200000000aa0000001380010200000000bb80020100140002000f00
		ip link delete near
		cat /proc/net/snmp /proc/net/netstat >&2
	EOF
}

# On one CPU, each packet has arrived before the next is sent.
trace_workload() {
	write_workload
	echo 'mount -t sysfs sysfs /sys && exec sh workload' >isolated
	trace -c 'taskset 1 unshare --net --mount sh isolated' "$@"
	mv stderr counters
	grep -v -E '^[A-Za-z]+: [A-Z0-9]' counters >stderr || :
}

test_sockets_devices_and_counters() {
	local counter counters=(InReceives OutRequests ForwDatagrams InAddrErrors InUnknownProtos
		InDiscards InNoRoutes ReasmReqds ReasmTimeout FragOKs FragFails ActiveOpens PassiveOpens
		AttemptFails EstabResets CurrEstab InSegs OutSegs RetransSegs OutRsts DelayedACKs
		ListenOverflows ListenDrops TCPMemoryPressures) report=''

	for counter in "${counters[@]}"; do
		report+=" println(\"counted $counter \", ${counter}[1] + ${counter}[2])"
	done
	trace_workload "$NOTES $SAY probe end { $report }"'
		probe tcp.{sendmsg,recvmsg}, tcp.{sendmsg,recvmsg}.return, udp.{sendmsg,recvmsg},
		      udp.recvmsg.return { if (dport != 4001) @say(sprintd(" ", family, @ends, size)) }
		probe udp.sendmsg.return { @say(sprint(size)) }
		probe tcp.disconnect, udp.disconnect { if (sport != 4001 && dport != 4001) @say(@ends) }
		probe {tcp,udp}.disconnect.return, tcp.setsockopt.return { @say(sprint(ret)) }
		probe tcp.setsockopt { if (sport != 4001) @say(sprintd(" ", level, optstr, optlen)) }
		probe tcp.receive {
			if (dport == 4000 || sport == 4006 && syn)
				note(sprint(@ends, " ", protocol, " ", urg, ack, psh, rst, syn, fin))
		}
		probe tcp.sendmsg {
			if (dport == 4000)
				@say(sprintd(" ", tcp_sockstate_str(tcp_ts_get_info_state(sock)),
					inet_get_local_port(sock), inet_get_ip_source(sock),
					inet_get_ip_dest(sock), inet_get_dest_port(sock), family == AF_INET(),
					tcp_get_info_rto(sock) >= 200000, tcp_get_info_snd_cwnd(sock)))
		}
		probe socket.{send,receive,sendmsg,recvmsg,read_iter,write_iter},
		      socket.{read_iter,write_iter}.return {
			if (family == 2)
				@say(sprintd(" ", sock_prot_num2str(protocol), sock_type_num2str(type),
					sock_state_num2str(state), size))
		}
		probe socket.create.return { if (!success) @say(sprintd(" ", family, type, protocol, requester, err)) }
		probe socket.close { if (family == 10) @say(sprintd(" ", family, type, protocol)) }
		probe netdev.{transmit,hard_transmit,rx,receive} {
			if (ntohs(protocol) == 0x806) note(sprintd(" ", dev_name, length, truesize > length))
		}
		@define near(text) %( if (dev_name == "near") note(@text) %)
		probe netdev.{register,open,close,unregister,get_stats} { @near(dev_name) }
		probe netdev.change_mtu { @near(sprintd(" ", old_mtu, new_mtu)) }
		probe netdev.change_mac { @near(sprintd(" ", mac_len, old_mac, new_mac)) }
		probe netdev.set_promiscuity { @near(sprintd(" ", inc, enable, disable)) }
		probe netdev.change_rx_flag { @near(sprint(flags)) }
		probe netdev.ioctl { @say(sprintf("%#x %s", cmd, arg)) }

		function tcpmib_filter_key(sk, op) { return sk && tcpmib_local_port(sk) == 4000 ? 2 : 1 }
		probe linuxmib.* {}
		probe tcpmib.* {
			if (key == 2 && pn() =~ "Passive")
				note(sprintf("%x %x:%d", tcpmib_local_addr(sk), tcpmib_remote_addr(sk), tcpmib_remote_port(sk)))
		}
		probe ipmib.* {
			if (pn() =~ "InReceives" && ipmib_tcp_local_port(skb, 0) == 4002)
				note(sprintf("%d %x %x:%d", ipmib_get_proto(skb), ipmib_local_addr(skb, 0),
					ipmib_remote_addr(skb, 0), ipmib_tcp_remote_port(skb, 0)))
		}'
	# Each counter must agree with the kernel's own, which come as a row of names and one of values.
	# A kernel without OutTransmits takes forwarded packets for requests too, and one with it
	# takes a packet that was too large for a forwarded one.
	awk '$1 ~ /^(Ip|Tcp|TcpExt|IpExt):/ {
		for (i = 2; i <= NF; i++) if (NR % 2) name[i] = $i; else value[name[i]] = $i
	} END {
		if ("OutTransmits" in value) value["ForwDatagrams"] -= value["FragFails"]
		else value["OutRequests"] -= value["ForwDatagrams"]
		for (counter in value) print "counted", counter, value[counter]
	}' counters >kernel
	expect_equal "$(grep -c ^counted stdout)" "${#counters[@]}"
	for counter in "${counters[@]}"; do
		expect_match kernel "^counted $counter "
		expect_equal "$(grep "^counted $counter " stdout)" "$(grep "^counted $counter " kernel)"
	done
	sed -i /^counted/d stdout
	expect_output <<-'EOF'
		the first datagram to arrive has 4 bytes
		ipmib.InReceives 17 7f000001 7f000002:5002
		netdev.change_mac 6 02:00:00:00:00:07 02:00:00:00:00:01
		netdev.change_mtu 1500 1400
		netdev.change_rx_flag 256
		netdev.change_rx_flag 512
		netdev.close near
		netdev.get_stats near
		netdev.hard_transmit far 42 1
		netdev.hard_transmit near 42 1
		netdev.ioctl 0x8933 far
		netdev.open near
		netdev.receive far 28 1
		netdev.receive near 28 1
		netdev.register near
		netdev.rx far 28 1
		netdev.rx near 28 1
		netdev.set_promiscuity -1 0 1
		netdev.set_promiscuity 1 1 0
		netdev.transmit far 42 1
		netdev.transmit near 42 1
		netdev.unregister near
		socket.close 10 1 6
		socket.create.return 2 1 17 0 -93
		socket.read_iter TCP STREAM CONNECTED 64
		socket.read_iter.return TCP STREAM CONNECTED 5
		socket.receive TCP STREAM CONNECTED -104
		socket.receive TCP STREAM CONNECTED 5
		socket.receive UDP DGRAM UNCONNECTED 4
		socket.recvmsg TCP STREAM CONNECTED 32
		socket.recvmsg TCP STREAM CONNECTED 64
		socket.recvmsg UDP DGRAM UNCONNECTED 100
		socket.send TCP STREAM CONNECTED 5
		socket.send UDP DGRAM UNCONNECTED 3000
		socket.send UDP DGRAM UNCONNECTED 4
		socket.sendmsg TCP STREAM CONNECTED 5
		socket.sendmsg UDP DGRAM UNCONNECTED 3000
		socket.sendmsg UDP DGRAM UNCONNECTED 4
		socket.write_iter TCP STREAM CONNECTED 5
		socket.write_iter.return TCP STREAM CONNECTED 5
		tcp.disconnect 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006
		tcp.disconnect 127.0.0.2:5000 127.0.0.1:4000
		tcp.disconnect.return 0
		tcp.receive 0:0:0:0:0:0:0:0001:4006 0:0:0:0:0:0:0:0001:5006 6 010010
		tcp.receive 127.0.0.2:5000 127.0.0.1:4000 6 000010
		tcp.receive 127.0.0.2:5000 127.0.0.1:4000 6 010000
		tcp.receive 127.0.0.2:5000 127.0.0.1:4000 6 010100
		tcp.receive 127.0.0.2:5000 127.0.0.1:4000 6 011000
		tcp.recvmsg 10 0:0:0:0:0:0:0:0001:4006 0:0:0:0:0:0:0:0001:5006 32
		tcp.recvmsg 10 0:0:0:0:0:0:0:0001:4006 0:0:0:0:0:0:0:0001:5006 64
		tcp.recvmsg 2 127.0.0.1:4000 127.0.0.2:5000 32
		tcp.recvmsg 2 127.0.0.1:4000 127.0.0.2:5000 64
		tcp.recvmsg.return 10 0:0:0:0:0:0:0:0001:4006 0:0:0:0:0:0:0:0001:5006 -104
		tcp.recvmsg.return 10 0:0:0:0:0:0:0:0001:4006 0:0:0:0:0:0:0:0001:5006 5
		tcp.recvmsg.return 2 127.0.0.1:4000 127.0.0.2:5000 -104
		tcp.recvmsg.return 2 127.0.0.1:4000 127.0.0.2:5000 5
		tcp.sendmsg 10 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 5
		tcp.sendmsg 2 127.0.0.2:5000 127.0.0.1:4000 5
		tcp.sendmsg TCP_ESTABLISHED 5000 127.0.0.1 127.0.0.1 4000 1 1 10
		tcp.sendmsg.return 10 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 5
		tcp.sendmsg.return 2 127.0.0.2:5000 127.0.0.1:4000 5
		tcp.setsockopt 6 TCP_NODELAY 4
		tcp.setsockopt.return 0
		tcpmib.PassiveOpens 7f000001 7f000002:5000
		udp.disconnect 127.0.0.2:5002 127.0.0.1:4002
		udp.disconnect.return 0
		udp.recvmsg 2 127.0.0.1:4002 0.0.0.0:0 100
		udp.recvmsg.return 2 127.0.0.1:4002 0.0.0.0:0 4
		udp.sendmsg 2 127.0.0.2:5002 127.0.0.1:4002 3000
		udp.sendmsg 2 127.0.0.2:5002 127.0.0.1:4002 4
		udp.sendmsg.return 3000
		udp.sendmsg.return 4
	EOF
}

# BPF hooks only the namespace that Sonde is in, so there Sonde goes into the workload's.
hook_workload() {
	on_bpf || { trace_workload "$@" && return; }
	write_workload
	save hooks "${!#}" "${@:1:$#-1}"
	guest_shell <<<"taskset 1 unshare --net --mount sh -c 'mount -t sysfs sysfs /sys && exec sonde hooks.bo -c \"sh workload\"'"
	expect_match stderr "see only the packets of Sonde's own network namespace"
	sed -i -E '/^[A-Za-z]+: [A-Z0-9]|own network namespace/d' stderr
}

test_netfilter() {
	hook_workload "$NOTES $SAY"'
		probe netfilter.ip.* {
			if (dport == 4002 && length == 32 || dport == 4006 && syn || daddr == "192.0.2.8" && length == 20)
				note(sprintf("%s [%s] [%s] %d %s %d", pf, indev_name, outdev_name, protocol, @ends, length))
		}
		probe netfilter.ipv4.local_in {
			if (protocol == ipproto_udp && length == 32)
				note(sprintd(" ", substr(data_hex, 56, 8), isinstr(data_str, "drop"), $verdict))
		}
		probe netfilter.pf("NFPROTO_IPV4").hook("NF_IP_LOCAL_IN").priority("NF_IP_PRI_FIRST") {
			if ($skb->len == 32) note(sprintd(" ", probe_type(), $hooknum, get_netdev_name($in), $out))
		}
		probe netfilter.arp.{in, out} { note(sprintd(" ", ar_hrd, ar_pro, ar_op, ar_sha, ar_sip, ar_tha, ar_tip)) }
		probe netfilter.bridge.pre_routing {
			if (protocol != llcproto_stp) next
			note(sprintd(" ", br_flags, br_rid, br_rmac, br_cost, br_bid, br_mac, br_poid,
				br_msg / 256, br_max / 256, br_htime / 256, br_fd / 256))
		}'
	expect_output <<-'EOF'
		the first datagram to arrive has 4 bytes
		netfilter.arp.in 1 2048 1 02:00:00:00:00:09 192.0.2.9 00:00:00:00:00:00 192.0.2.1
		netfilter.arp.out 1 2048 2 02:00:00:00:00:01 192.0.2.1 02:00:00:00:00:09 192.0.2.9
		netfilter.bridge.pre_routing 1 32768 02:00:00:00:00:aa 19 32769 02:00:00:00:00:bb 32770 1 20 2 15
		netfilter.ip.forward ipv4 [near] [near] 253 192.0.2.9:0 192.0.2.8:0 20
		netfilter.ip.local_in ipv4 [lo] [] 17 127.0.0.2:5002 127.0.0.1:4002 32
		netfilter.ip.local_in ipv6 [lo] [] 6 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 80
		netfilter.ip.local_out ipv4 [] [lo] 17 127.0.0.2:5002 127.0.0.1:4002 32
		netfilter.ip.local_out ipv6 [] [lo] 6 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 80
		netfilter.ip.post_routing ipv4 [] [lo] 17 127.0.0.2:5002 127.0.0.1:4002 32
		netfilter.ip.post_routing ipv4 [near] [near] 253 192.0.2.9:0 192.0.2.8:0 20
		netfilter.ip.post_routing ipv6 [] [lo] 6 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 80
		netfilter.ip.pre_routing ipv4 [lo] [] 17 127.0.0.2:5002 127.0.0.1:4002 32
		netfilter.ip.pre_routing ipv4 [near] [] 253 192.0.2.9:0 192.0.2.8:0 20
		netfilter.ip.pre_routing ipv6 [lo] [] 6 0:0:0:0:0:0:0:0001:5006 0:0:0:0:0:0:0:0001:4006 80
		netfilter.ipv4.local_in 64726f70 1 1
		netfilter.pf("NFPROTO_IPV4").hook("NF_IP_LOCAL_IN").priority("NF_IP_PRI_FIRST") netfilter 1 lo 0
	EOF
}

test_a_verdict_drops_a_packet_before_later_hooks() {
	local script=$NOTES'
		probe netfilter.ipv4.local_in { if (protocol == ipproto_udp && length == 32) $verdict = nf_drop }
		probe netfilter.hook("NF_INET_LOCAL_IN").pf("NFPROTO_IPV4").priority("1") { if ($skb->len == 32) note("late") }'

	if on_bpf && ! kernel_has NETFILTER_BPF_LINK; then
		trace -g -c true "$script"
		expect_status 1
		expect_match stderr 'BPF can set \$verdict only for .*; use the kernel runtime'
	else
		hook_workload -g "$script"
		expect_output 'the first datagram to arrive has 100 bytes'
	fi
}

test_a_stolen_frame_reaches_no_later_hook() {
	need_module 'verdicts at a bridge'
	trace_workload -g "$NOTES"'
		probe netfilter.bridge.pre_routing { if (protocol == llcproto_stp) { note("stolen"); $verdict = nf_stolen } }
		probe netfilter.bridge.local_in { if (protocol == llcproto_stp) note("late") }'
	expect_output 'the first datagram to arrive has 4 bytes' 'netfilter.bridge.pre_routing stolen'
}

# NFSv4 needs no daemons, once the kernel's caches have been told of the export.
test_nfs() {
	private_guest # the server logs that it cannot keep track of its clients
	cat >workload <<-'EOF'
		set -e
		modprobe -a nfsd nfsv4
		ip link set lo up
		mkdir export client
		mount -t tmpfs tmpfs export
		echo hello >export/old
		mount -t nfsd nfsd /proc/fs/nfsd
		trap 'umount client; echo 0 >/proc/fs/nfsd/threads' EXIT
		echo -3 >/proc/fs/nfsd/versions
		echo 10 >/proc/fs/nfsd/nfsv4gracetime
		echo tcp 2049 >/proc/fs/nfsd/portlist
		echo 1 >/proc/fs/nfsd/threads
		never=2147483647
		echo "nfsd 127.0.0.1 $never all" >/proc/net/rpc/auth.unix.ip/channel
		echo "0 $never 0" >/proc/net/rpc/auth.unix.gid/channel
		printf '%s\n' "all $PWD/export $never 9218 0 0 0" >/proc/net/rpc/nfsd.export/channel
		printf '%s\n' "all 1 \\x00000000 $never $PWD/export" >/proc/net/rpc/nfsd.fh/channel
		mount -i -t nfs4 -o vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1,soft 127.0.0.1:/ client
		cat client/old
		mkdir client/folder
		printf 1234567 >client/new
		mv client/new client/newer
		rm client/newer
	EOF
	trace -c 'unshare --net --mount sh workload' "$NOTES"'
		probe nfsd.proc.entries {
			note(sprintd(" ", name, tokenize(client_ip, ":"), version, proto, uid, argstr, d_name(fh->fh_dentry)))
		}
		probe nfsd.{lookup,create,unlink,rename,read,write} { note(argstr) }
		probe nfsd.lookup.return, nfsd.proc.remove.return { note(retstr) }
		probe nfsd.dispatch { if (proc) note(sprintd(" ", prog, version, proc)) }
		probe nfs.fop.{read_iter,write_iter} { if (!pos) note(sprintd(" ", file_name, parent_name, i_size)) }
		probe nfs.fop.release { note(file_name) }
		probe nfs.aop.write_begin { note(sprintd(" ", page_index, offset, to)) }
		probe nfs.proc.{read_setup,write_setup,read_done,write_done} {
			note(sprintd(" ", ip_ntop(server_ip), prot, version, count))
		}
		probe nfs.proc.remove { note(filename) }
		probe nfs.{proc2,proc3,proc4}.{remove,write_done} { note(name) }
		probe nfs.aop.readahead { note(sprint(nr_pages)) }
		probe nfs.proc.rename { note(old_name . " " . new_name) }
		probe sunrpc.clnt.create_client, sunrpc.sched.{new_task,execute,release_task} {
			if (prog == 100003) note(sprintd(" ", servername, port, prot, progname, vers))
		}
		probe sunrpc.svc.{process,send} {
			if (rq_prog == 100003) note(sprintd(" ", sv_name, ip_ntop(peer_ip), rq_vers, rq_prot))
		}
		probe sunrpc.svc.destroy { if (sv_prog == 100003) note(sprintd(" ", sv_progname, rpccnt > 0)) }'
	# BPF can attach to a module's tracepoints only once that has started.
	! on_bpf || sed -i '/of a module not seen from its start/,+1d' stderr
	expect_output <<-'EOF'
		hello
		nfs.aop.readahead 1
		nfs.aop.write_begin 0 0 7
		nfs.fop.read_iter old / 6
		nfs.fop.release new
		nfs.fop.release old
		nfs.fop.write_iter new / 0
		nfs.proc.read_done 127.0.0.1 6 4 6
		nfs.proc.read_setup 127.0.0.1 6 4 4096
		nfs.proc.remove newer
		nfs.proc.rename new newer
		nfs.proc.write_done 127.0.0.1 6 4 7
		nfs.proc.write_setup 127.0.0.1 6 4 7
		nfs.proc4.remove nfs.proc4.remove
		nfs.proc4.write_done nfs.proc4.write_done
		nfsd.create folder
		nfsd.dispatch 100003 4 1
		nfsd.lookup newer
		nfsd.lookup old
		nfsd.lookup.return 0 (NFS_OK)
		nfsd.lookup.return 2 (NFSERR_NOENT)
		nfsd.proc.entries nfsd.proc4.create 127.0.0.1 4 6 0 folder /
		nfsd.proc.entries nfsd.proc4.lookup 127.0.0.1 4 6 0 newer /
		nfsd.proc.entries nfsd.proc4.read 127.0.0.1 4 6 0 4096, 0 old
		nfsd.proc.entries nfsd.proc4.remove 127.0.0.1 4 6 0 newer /
		nfsd.proc.entries nfsd.proc4.rename 127.0.0.1 4 6 0 new, newer /
		nfsd.proc.entries nfsd.proc4.write 127.0.0.1 4 6 0 7, 0 new
		nfsd.proc.remove.return 0 (NFS_OK)
		nfsd.read 4096, 0
		nfsd.rename new, newer
		nfsd.unlink newer
		nfsd.write 7, 0
		sunrpc.clnt.create_client 127.0.0.1 2049 6 nfs 4
		sunrpc.sched.execute 127.0.0.1 2049 6 nfs 4
		sunrpc.sched.new_task 127.0.0.1 2049 6 nfs 4
		sunrpc.sched.release_task 127.0.0.1 2049 6 nfs 4
		sunrpc.svc.destroy nfsd 1
		sunrpc.svc.process nfsd 127.0.0.1 4 6
		sunrpc.svc.send nfsd 127.0.0.1 4 6
	EOF
}
