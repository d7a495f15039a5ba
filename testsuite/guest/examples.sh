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

setup() {
	use_fixtures workload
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
