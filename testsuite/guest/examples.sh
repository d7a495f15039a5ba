# SPDX-License-Identifier: GPL-2.0
# The scripts in examples/: NAME.stp is run by test_NAME, as cli/examples.sh checks.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# example ARGUMENT...: runs the script that the calling test is named for, which must lose nothing.
example() {
	local name=${FUNCNAME[1]#test_}

	run sonde --vm="$KERNEL" "$SOURCE/examples/${name//_/-}.stp" "$@"
	expect_status 0
	allow_hits_that_give_way
	expect_stderr
}

# expect_stack HEADING FUNCTION...: one stack under such a heading has these frames, in this order.
expect_stack() {
	local pattern=$1 name

	for name in "${@:2}"; do
		pattern+=".* : ${name}[+ .]"
	done
	awk '{ printf "%s%s", /^ 0x/ ? "" : "\n", $0 }' stdout >stacks
	expect_match stacks "$pattern"
}

# on_null_disk COMMANDS: prints a command that runs them while /dev/nullb0 takes 2 ms for a request.
on_null_disk() {
	echo "modprobe null_blk irqmode=2 completion_nsec=2000000 && $1; s=\$?; rmmod null_blk; exit \$s"
}

# counted_in FILE NAME: adds up the CPUs in that row of a copy of /proc/interrupts or /proc/softirqs.
counted_in() {
	# shellcheck disable=SC2016 # awk's
	awk -v name="$2" '$1 == name ":" { for (i = 2; $i ~ /^[0-9]+$/; i++) n += $i }
		END { print n + 0 }' "$1"
}

# expect_count HEADING NAME: the number after the heading is at least what the kernel counted in that row
# between the lines "start:" and "stop:" of stdout, and at most what it did between the files before and after.
expect_count() {
	local count least most

	count=$(sed -nE "s/^$1: ([0-9]+) (runs|interrupts), mean [1-9][0-9]* ns, .*/\1/p" stdout)
	sed -n 's/^start://p' stdout >first
	sed -n 's/^stop://p' stdout >last
	least=$(($(counted_in last "$2") - $(counted_in first "$2")))
	most=$(($(counted_in after "$2") - $(counted_in before "$2")))
	! on_bpf || least=1 # it may skip hits in interrupts
	((0 < least && least <= count && count <= most)) || fail "$2: $count is not from $least to $most"
}

setup() {
	use_fixtures workload
}

# This is quick enough for the kernels that get only the short form. It leaves out those on programs.
test_all_translate() {
	local script arguments

	index_kernel
	for script in "$SOURCE"/examples/*.stp; do
		case $(grep '^probe' "$script") in
		*'probe process'*) continue ;;
		*@1*) arguments=(vm_swappiness) ;;
		*\$1*) arguments=('kernel.function("vfs_read")') ;;
		*) arguments=() ;;
		esac
		run translate -p2 "$script" "${arguments[@]}"
		expect_status 0
		expect_stderr
	done
}

test_read_latency() {
	example -c 'dd if=/dev/zero of=/dev/null count=5000 status=none'
	expect_match stdout '^vfs_read: 50[0-9][0-9] calls, median [1-9][0-9]* ns, p99 [1-9][0-9]* ns$'
	expect_match stdout '\|@{10,} +[0-9]+$'
}

test_zlib_errors() {
	gcc -x c -o unzip - -lz <<-'EOF'
		#include <zlib.h>
		int main(void)
		{
			Bytef packed[99], plain[99];
			uLongf size = sizeof(packed), room = sizeof(plain);

			compress(packed, &size, (Bytef *)"some text", 9);
			uncompress(plain, &room, packed, size);
			uncompress(plain, &room, packed, size - 1);
			return uncompress(plain, &room, packed + 1, size) != Z_DATA_ERROR;
		}
	EOF
	example -g -c ./unzip
	expect_stdout 'unzip: inflate returned -5, buffer error' 'unzip: inflate returned -3, data error'
}

test_function_latency() {
	use_fixtures nap
	example 'process.function("nap")' -c './nap 10 3'
	expect_match stdout '^nap: 3 calls, mean [0-9]{8,} ns, max [0-9]{8,} ns$'
	expect_match stdout '^ *[0-9]{7,} \|@+ +[1-3]$'
}

test_call_trace() {
	use_fixtures tail
	example 'process.function("[ab]")' -c ./tail
	sed -E 's/^ *[0-9]+ tail\([0-9]+\)://' stdout >calls
	expect_file calls ' -> a x=0x14' '   -> b x=0x15' '   <- b return=0x2a' ' <- a return=0x2a'
}

test_callers() {
	example 'kernel.function("do_writev")' -c './workload kmalloc'
	expect_stack '^workload: 200 times' do_writev do_syscall_64 allocate_in_kernel main
}

test_function_errors() {
	example 'kernel.function("tty_*")' -c './workload ioctl'
	expect_equal "$(grep -c '^workload\[[0-9]*\]: tty_ioctl returned EFAULT to .*ioctl$' stdout)" 2
}

test_watchpoint() {
	# shellcheck disable=SC2016 # for the guest's shell
	example vm_swappiness -c 'f=/proc/sys/vm/swappiness; read n <$f; echo 47 >$f; echo $n >$f'
	expect_stack '^sh\[[0-9]+\] sets vm_swappiness to 47 ' proc_dointvec_minmax vfs_write
	expect_equal "$(grep -c sets stdout)" 2
}

test_ioctls() {
	example /dev/pts/ -c './workload ioctl'
	expect_match stdout '^ +5 +2 +[0-9]+ TIOCGWINSZ +/dev/pts/[0-9]+$'
	expect_no_match stdout /dev/null
}

test_cpu_profile() {
	strip -o stripped workload
	example -c './workload spin; ./stripped spin'
	expect_match stdout '^ +[0-9]+ +[0-9]+% stripped +user +\[/.*/stripped\]$'
	expect_match stdout '^ +[0-9]+ +[0-9]+% workload +user +spin$'
}

# Each nap ends in a wakeup, and so in a wait for a CPU.
test_runqueue_latency() {
	use_fixtures nap
	example -c './nap 10 30'
	expect_match stdout '\|@+ +[0-9]+$'
	expect_match stdout '^ +([2-9][0-9]|[0-9]{3,}) +[0-9]+ +[1-9][0-9]* nap$'
}

test_off_cpu() {
	use_fixtures nap
	example -c './nap 100 3'
	expect_stack '^nap: [0-9]{6,} us in [1-3] waits' schedule do_nanosleep nap main
}

test_lock_waits() {
	local waiter=__mutex_lock

	! kernel_has PREEMPT_RT || waiter=__rt_mutex_slowlock_locked
	example -c './workload mutex'
	expect_stack '^[0-9]{5,} us in 1 waits, max [0-9]{5,} us' "$waiter" n_tty_read
}

test_futex_waits() {
	example -c './workload futex'
	expect_stack '^workload: [0-9]{5,} us in 1 waits' take_mutex
}

test_syscall_counts() {
	example -c './workload ioctl'
	expect_match stdout '^ +8 +3 +[0-9]+ +[0-9]+ ioctl$'
}

test_syscall_errors() {
	example ENOTDIR -c 'cat /dev/null/file /no/such/file 2>/dev/null; true'
	sed -i -E 's/\[[0-9]+\]//' stdout
	expect_stdout 'cat: openat(AT_FDCWD, "/dev/null/file", O_RDONLY) = -20 (ENOTDIR)'
}

test_opened_files() {
	touch 'a file'
	example -c 'cat "a file" missing 2>/dev/null; true'
	expect_match stdout '^ +[0-9]+ cat +fd 3 +/.*/a file$'
	expect_match stdout '^ +[0-9]+ cat +ENOENT +missing$'
}

test_new_processes() {
	# shellcheck disable=SC2016 # for the guest's shell
	echo 'kill -TERM $$' >fatal
	example -c 'exec 2>/dev/null; /bin/false one two; bash fatal; true'
	sed -E '1,2d; $d; s/^ *[0-9]+ +[0-9]+ //; s/ after [0-9]+ ms$//' stdout >events
	expect_file events 'exec /bin/false one two' 'false exits with 1' 'exec bash fatal' \
		'bash dies of SIGTERM'
}

test_signals() {
	# shellcheck disable=SC2016 # for the guest's shell
	example -c 'trap : USR1; /bin/bash -c "kill -USR1 $$"; true'
	expect_match stdout '^bash\[[0-9]+\] sends SIGUSR1 to sh\[[0-9]+\] \(SI_USER\)$'
	expect_match stdout '^bash\[[0-9]+\] sends SIGCHLD to sh\[[0-9]+\] \(SI_KERNEL\)$'
}

test_library_calls() {
	example -c './workload malloc'
	expect_match stdout '^ +100 malloc$'
	expect_match stdout '^ +100 free$'
}

test_usdt_markers() {
	compile gcc marks marks.c
	example 'cost*' -c ./marks
	sed -n 's/^marks\[[0-9]*\]: //p' stdout >hits
	expect_file hits "fixture:costly__one \$arg1=0x"{0,1,2}
}

test_malloc_sizes() {
	example -c './workload malloc'
	expect_match stdout '^ *2048 \|@+ +100$'
	expect_match stdout '^ +100 +300000 allocate$'
}

test_dropped_packets() {
	example -c './workload drop'
	expect_match stdout '^ +17 SOCKET_FILTER +udp_queue_rcv_one_skb$'
}

test_page_faults() {
	example -c './workload fault'
	expect_match stdout '^ +30[01] +0 +[1-9][0-9]* workload +\(anonymous\) +touch_pages$'
}

test_kmalloc_sizes() {
	local waste=89600

	! kernel_has KASAN || waste='[1-9][0-9]*' # its red zones count too
	example -c './workload kmalloc'
	expect_match stdout '^ *1024 \|@+ +20[0-9]$'
	expect_match stdout "^ +200 +320000 +$waste [a-z_]*iovec"
}

test_slow_file_io() {
	local command='dd if=/dev/zero of=file bs=1234 count=2 conv=fsync status=none'

	example -G min_ms=0 -c "$command"
	awk '$NF ~ /\/file$|zero$/ { print $2, $4, $5 }' stdout >calls
	expect_file calls 'dd write 1234' 'dd write 1234' 'dd fsync 0'
	example -G min_ms=1000000 -c "$command"
	expect_no_match stdout dd
}

test_block_latency() {
	cat >writes <<-'EOF'
		modprobe loop
		truncate -s 1M disk
		device=$(losetup --find --show disk)
		dd if=/dev/zero of="$device" bs=4k count=23 oflag=direct status=none
		losetup --detach "$device"
	EOF
	example -c 'sh -e writes'
	expect_match stdout '^loop[0-9]+ write: 23 requests, mean [1-9][0-9]* us, max [1-9][0-9]* us$'
	expect_match stdout '\|@+ +[0-9]+$'
}

# The guest reads the workload through a virtio device, and takes in loopback's packets in a softirq.
test_interrupt_time() {
	example -c './workload drop'
	expect_match stdout '^ +[1-9][0-9]* +[0-9]+ +[0-9]+ hard virtio.* \(irq [0-9]+\)$'
	expect_match stdout '^ +[1-9][0-9]* +[0-9]+ +[0-9]+ soft net_rx_action$'
}

test_tcp_connections() {
	example -c './workload connect'
	awk 'NR > 1 { print $2, $3, $4, $5 }' stdout >connections
	expect_file connections <<-'EOF'
		workload connect 127.0.0.1:5000 127.0.0.2:80
		workload accept 127.0.0.2:80 127.0.0.1:5000
		workload connect [::1]:5000 [::1]:80
		workload accept [::1]:80 [::1]:5000
		workload connect 127.0.0.3:5000 127.0.0.4:80
		workload accept 127.0.0.4:80 127.0.0.3:5000
	EOF
}

test_tcp_retransmits() {
	example -c './workload retransmit'
	expect_match stdout ' 127.0.0.1:5000 -> 127.0.0.2:80 TCP_ESTABLISHED, cwnd 10?, rto [0-9]{3,} ms$'
}

test_tcp_lifetimes() {
	example -c './workload converse; ./workload retransmit'
	expect_match stdout ' workload +127.0.0.1:5000 +127.0.0.2:80 +1000 +3000 +[0-9]{2,} FIN_WAIT2$'
	expect_match stdout ' workload +127.0.0.2:80 +127.0.0.1:5000 +3000 +1000 +[0-9]{2,} LAST_ACK$'
	expect_match stdout ' workload +\[::1\]:5000 +\[::1\]:81 +0 +0 +[0-9]+ SYN_SENT$'
	# What is sent again counts once.
	expect_match stdout ' workload +127.0.0.1:5000 +127.0.0.2:80 +4 +0 +[0-9]+ [A-Z_]+$'
}

test_function_counts() {
	example 'kernel.function("do_writev"), kernel.trace("sched:sched_process_exit")' -c './workload kmalloc'
	expect_match stdout '^ +200 do_writev$'
	expect_match stdout '^ +1 kernel.trace\("sched:sched_process_exit"\)$'
}

test_page_cache_hits() {
	example -c "$(on_null_disk './workload cache </dev/nullb0')"
	expect_match stdout '^ +0 +1 +[1-9][0-9]* +0% ahead$'
	expect_match stdout '^ +0 +24 +0 +0% cold$'
	expect_match stdout '^ +24 +8 +0 +75% mixed$'
	expect_match stdout '^ +2 +3 +0 +40% spliced$'
}

test_slow_file_systems() {
	cat >calls <<-'EOF'
		mount -t ramfs none /mnt
		dd if=/dev/zero of=/mnt/file bs=1234 count=2 conv=fsync status=none
		dd if=/mnt/file of=elsewhere bs=2000 status=none
		ls /mnt >/dev/null
	EOF
	example ramfs -G min_ms=0 -c 'unshare --mount sh -e calls'
	awk '$3 == "ramfs" { print $2, $5, ($5 ~ /open|list/ ? "-" : $6), $7 }' stdout >slow
	expect_file slow 'dd open - /mnt/file' 'dd write 1234 /mnt/file'{,} 'dd sync 0 /mnt/file' \
		'dd open - /mnt/file' 'dd read '{2000,468,0}' /mnt/file' 'ls '{open,list,list}' - /mnt'
	expect_no_match stdout elsewhere
	expect_match stdout '^ +3 +3 +[0-9]+ +[0-9]+ read +ramfs +ramfs$'
	example ramfs -G min_ms=1000000 -c 'unshare --mount sh -e calls'
	expect_no_match stdout /mnt
	expect_match stdout '^ +2 +0 +[0-9]+ +[0-9]+ write +ramfs +ramfs$'
}

test_block_by_process() {
	example -c "$(on_null_disk 'dd if=/dev/nullb0 of=/dev/nullb0 ibs=8k obs=4k count=7 iflag=direct oflag=direct status=none')"
	expect_match stdout '^ *[0-9]+ dd +nullb0 +7 +56 +14 +56$'
}

# With a scheduler, a worker may issue the requests.
test_block_requests() {
	example -c "$(on_null_disk 'echo mq-deadline >/sys/block/nullb0/queue/scheduler &&
		dd if=/dev/nullb0 of=/dev/nullb0 bs=4k skip=10 seek=20 count=2 iflag=direct oflag=direct status=none')"
	awk '$2 == "dd" { print $3, $4, $5, $6, ($7 >= 2000), $8 }' stdout >requests
	expect_file requests 'nullb0 '{'read 80','write 160','read 88','write 168'}' 4096 1 ok'
}

# The kernel has much to log about it.
test_oom_kills() {
	private_guest
	cat >hog <<-'EOF'
		cd /sys/fs/cgroup
		echo +memory >cgroup.subtree_control
		mkdir small
		echo 16M >small/memory.max
		echo $$ >small/cgroup.procs
		exec dd if=/dev/zero of=/dev/null bs=64M count=1
	EOF
	example -c 'exec 2>/dev/null; sh -e hog; true'
	expect_match stdout ' dd\[([0-9]+)\] is killed with 1[0-9]{4} KiB resident, as dd\[\1\] needs memory and cgroup small has 16384 KiB$'
	expect_equal "$(wc -l <stdout)" 1
}

test_mounts() {
	example -c './workload mount'
	awk -v own="$(sed -n 's/^mnt:\[\(.*\)\]$/\1/p' stdout)" '$2 == "workload" && $3 == own' stdout |
		sed -E 's/^ *[0-9]+ workload +[0-9]+ //' >calls
	expect_match calls '^mount\("none", "/mnt", "tmpfs", MS_RDONLY, "size=1M"\) = 0$'
	expect_match calls '^umount2?\("/mnt", MNT_DETACH\) = 0$'
	expect_match calls '^umount2?\("/dev/null/x", 0(x0)?\) = -20 \(ENOTDIR\)$'
	expect_match calls '^fsopen\("tmpfs", 0\) = [0-9]+$'
	expect_match calls '^fsconfig\([0-9]+, FSCONFIG_SET_STRING, "size", "2M"\) = 0$'
	expect_equal "$(wc -l <calls)" 6
}

# The guest's files are on overlayfs, which repeats each check that passes with its own credentials.
test_capability_checks() {
	local command='exec 2>/dev/null; touch a b c; chown 1 a b c; setpriv --bounding-set=-chown chown 2 a b; true'

	example -c "$command"
	expect_match stdout '^ +3 +2 CAP_CHOWN +chown$'
	example -G all=1 -c "$command"
	expect_match stdout '^ +6 +2 CAP_CHOWN +chown$'
}

test_softirq_latency() {
	in_guest cat /proc/softirqs >before
	example -c 'sed s/^/start:/ /proc/softirqs; ./workload drop; sed s/^/stop:/ /proc/softirqs'
	in_guest cat /proc/softirqs >after
	expect_count NET_RX NET_RX
	expect_match stdout '^NET_RX: [1-9][0-9]* waits, mean [1-9][0-9]* ns, max [1-9][0-9]* ns$'
	expect_match stdout '\|@+ +[0-9]+$'
}

# The guest reads the workload through a virtio device.
test_hardirq_latency() {
	local irq

	in_guest cat /proc/interrupts >before
	example -c 'sed s/^/start:/ /proc/interrupts; ./workload drop; sleep 0.01; sed s/^/stop:/ /proc/interrupts'
	in_guest cat /proc/interrupts >after
	expect_count local_timer LOC
	irq=$(sed -nE 's/^virtio.*requests \(irq ([0-9]+)\).*/\1/p; T; q' stdout)
	expect_count "virtio.* \\(irq $irq\\)" "$irq"
	expect_match stdout '\|@+ +[0-9]+$'
}
