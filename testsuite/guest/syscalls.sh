# SPDX-License-Identifier: GPL-2.0
# Probes on system calls.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# The fixtures mark what is of interest with close(-100) and close(-101).
marks='
	global who
	probe syscall.close { if (fd == -100) who = tid(); else if (fd == -101) who = 0 }
	@define mine %( if (tid() != who) next %)'

# Reduces each call to its name and the set of its words, numbers and errors. Their layout, the
# names of fields and strace's comments are not content.
content() {
	sed -E 's,/\*[^*]*\*/,,g; s/( = -?[0-9a-fx]+( E[A-Z]+)?).*/\1/; s/ = -1 E/ = E/
		s/^(\w+)\(/\1 /; s/\b[a-z_0-9]+[=(]//g; s/\b(NULL|0x0)\b/0/g; s/\bSIG([A-Z])/\1/g
		s/RLIM64/RLIM/g; s/8192\*1024/8388608/; s/\b0x7\b/7/
		s/[^-A-Za-z0-9_]+/ /g; s/\b0+([0-9])/\1/g' |
		while read -r name words; do
			echo "$name: $(tr ' ' '\n' <<<"$words" | sort -u | xargs)"
		done
}

test_argstr_agrees_with_strace() {
	need strace
	use_fixtures syscalls
	trace -c 'strace -s 50 -e signal=none ./syscalls' "$marks"'
		probe syscall.*.return {
			@mine
			printf("%s(%s) = %s\n", name, argstr, retval < 0 ? errno_str(retval) : retstr)
		}'
	expect_status 0
	sed -n '/^close(-100)/,/^close(-101)/p' stderr | sed '$d' | content >theirs
	content <stdout >ours
	(($(cut -d: -f1 ours | sort -u | wc -l) >= 70)) || fail 'calls are missing'
	# strace also shows the length that getsockname's last argument points to.
	sed -i '/^getsockname/s/ \(16\|0x[0-9a-f]*\)\b//' ours theirs
	expect_file ours <theirs
}

test_variables() {
	use_fixtures syscalls
	trace -c ./syscalls "$marks"'
		global count, calls, returns, any, any_returns
		probe syscall.* { @mine count++; calls[name]++ }
		probe nd_syscall.*.return { @mine key = "x"; returns[name] += @entry(1) }
		probe syscall_any { @mine any[name] += syscall_num(name) == syscall_nr }
		probe syscall_any.return { @mine any_returns[syscall_name(syscall_nr)]++ }
		probe end {
			foreach (call in calls) {
				n = calls[call]
				if (call != "close" &&
				    (returns[call] != n || any[call] != n || any_returns[call] != n))
					println(call, " is miscounted")
			}
			println(count > 70)
		}

		probe syscall.openat {
			@mine
			printdln(" ", pn(), dfd, dfd_str, filename, filename_unquoted, flags_str, mode)
			printdln(" ", $dfd, user_string($filename), $flags == flags, $mode, int_arg(4))
		}
		probe syscall.{pwrite,fstatat} { @mine println(name) }
		probe syscall.pwrite64 { @mine printdln(" ", buf_str, offset, $count, $pos) }
		probe syscall.writev { @mine println($vec[1]->iov_len, " ", argstr) }
		probe syscall.pread.return { @mine printdln(" ", retval, $return, $pos, buf_str) }
		probe syscall.fstat.return { @mine println($statbuf->st_size) }
		probe syscall.open.return { @mine printdln(" ", retstr, @entry($$parms) =~ "^filename=") }
		probe syscall.umask.return { @mine println(retstr =~ "^0[0-7]*$") }
		probe syscall.mmap2.return { @mine printdln(" ", name, prot_str, retstr =~ "^0x7") }
		probe syscall.bind { @mine printdln(" ", uaddr_af, uaddr_ip, uaddr_ip_port) }
		probe syscall.pipe.return { @mine printdln(" ", name, pipe1 - pipe0, flag_str) }
		probe syscall.nanosleep, syscall.compat_nanosleep { @mine println(req_str) }
		probe syscall.kill { @mine printdln(" ", pid == pid(), sig, sig_name) }
		probe syscall.execve { @mine println(args) }
		probe begin { println(syscall_arg_str("mmap", 3, 0x45), " ", _sys_open_flag_str(0101)) }'
	expect_output <<-'EOF'
		PROT_READ|PROT_EXEC|0x40 O_WRONLY|O_CREAT
		syscall.openat -100 AT_FDCWD "data" data O_RDWR|O_CREAT|O_TRUNC|O_CLOEXEC 416
		-100 data 1 416 416
		5 3, [{"one", 3}, {"three", 5}], 2
		pwrite
		"far" 5000000000 3 5000000000
		4 4 14 "line"
		100
		fstatat
		-2 (ENOENT) 1
		1
		mmap2 PROT_READ|PROT_WRITE 1
		AF_INET 0.0.0.0 4321
		pipe2 1 O_NONBLOCK|O_CLOEXEC
		[0.000001500]
		1 10 SIGUSR1
		["missing", "two words"]
		1
	EOF
}

test_bad_pointers_32_bit_calls_and_odd_returns() {
	use_fixtures odd_calls_x86_64
	trace -c ./odd_calls_x86_64 "$marks"'
		global births
		probe syscall.{open,writev,fstat,sendmsg,connect,execve,getp*,pread,llseek},
		      syscall.{*xattrat,open_tree_attr,fchroot,madvise} {
			@mine printf("%s(%s)\n", name, argstr)
		}
		probe syscall.open { @mine if (filename_unquoted != "") println(filename_unquoted) }
		probe syscall_any { @mine if (syscall_nr > 99 && name != "execveat") println(name, syscall_nr) }
		probe syscall.rt_sigreturn.return { @mine println(name, " returns") }
		probe syscall.fork.return { if (execname() =~ "^odd") births++ }
		probe syscall.execve.return { @mine println(name, " ", retstr) }
		probe syscall.execveat.return {
			@mine printf("%s(%s) = %d, %d, %d\n", name, argstr, retval, $fd, births)
			who = 0
		}'
	expect_output <<-'EOF'
		open("untouched", O_RDONLY)
		untouched
		open(0x10, O_RDONLY)
		open(0xfffffffffffff000, O_RDONLY)
		open(0x10000ffc, O_RDONLY)
		open("xxx", O_RDONLY)
		xxx
		writev(-1, [{"good", 4}, {0x8, 3}], 2)
		sendmsg(-1, {msg_name=0x0, msg_iov=[{"good", 4}], msg_controllen=0}, 0)
		connect(-1, 0x18, 16)
		execve(0x0, 0x20, 0x28)
		execve -14 (EFAULT)
		unknown9999
		getpid()
		open("low", O_WRONLY)
		low
		pread64180
		pread(-1, 0x10000000, 3, 4294967298)
		_llseek140
		llseek(-1, 0, 9, 0x0, SEEK_CUR)
		setxattrat463
		setxattrat(-1, "none", AT_SYMLINK_NOFOLLOW, "user.a", {value=0x10, size=5, flags=XATTR_CREATE}, 16)
		open_tree_attr467
		open_tree_attr(-1, "none", OPEN_TREE_CLONE|AT_RECURSIVE, 0x0, 0)
		fchroot472
		fchroot(FD_FAILFS_ROOT, 1)
		removexattrat466
		removexattrat(-1, "none", 0, "none")
		madvise(0x1, 4096, MADV_GUARD_INSTALL)
		connect(-1, {AF_INET6, ::1, 80}, 28)
		rt_sigreturn returns
		execveat(AT_FDCWD, "./odd_calls_x86_64", ["again", "and done"], [/* 1 var */], 0) = 0, -100, 1
	EOF
}

test_ipv6_addresses() {
	local hosts=(:: ::1 1:: 1:0:2:3:4:5:6:7 1::2:0:0:3:4 1:0:0:2::3 ::ffff:10.0.0.1 fe80::5efe:10.0.0.2
		1:2:3:4:200:5efe:10.0.0.3 abcd:ef01:2:3:4:5:6:7)

	cat >connect.c <<-'EOF'
		#include <arpa/inet.h>
		int main(int argc, char **argv)
		{
			struct sockaddr_in6 address = { AF_INET6 };

			while (*++argv && inet_pton(AF_INET6, *argv, &address.sin6_addr))
				connect(-1, (void *)&address, sizeof(address));
		}
	EOF
	gcc -o connect connect.c
	trace -c "./connect ${hosts[*]}" 'probe syscall.connect { if (sockfd == -1) println(uaddr_ip) }'
	expect_output "${hosts[@]}"
}

# The thread takes over the id of the first one.
test_an_exec_by_a_second_thread() {
	use_fixtures successor
	trace -c './successor /bin/true' '
		probe process.{begin,end}, process("./successor").thread.{begin,end} {
			printdln(" ", pp() =~ "thread" ? "thread" : "process", pp() =~ "end$", execname())
		}
		probe syscall.execveat.return { printdln(" ", @entry(tid() == target()), tid() == target()) }'
	expect_output 'process 0 successor' 'thread 0 successor' 'thread 1 true' 'process 1 true' \
		'process 0 true' '0 1' 'process 1 true'
}

test_changing_arguments_and_results() {
	need_module 'way to change registers'
	trace -g -c 'sh -c "echo abc; echo defg; echo hi 2>/dev/null || exit 0; exit 1"' '
		probe nd_syscall.write { if (pid() == target() && count == 4) { buf_uaddr++; count-- } }
		probe syscall.write { if (pid() == target() && $count == 3 && user_char($buf) == 104) $fd = -1 }
		probe syscall.write.return { if (pid() == target() && user_char($buf) == 98) $return = 4 }'
	expect_output bc defg
}

# Each alias gets a probe that prints all that -L lists for it.
test_every_alias_and_variable_builds() {
	sonde -r "$KERNEL" -L 'syscall.**' >listed
	(($(wc -l <listed) > 780)) || fail 'aliases are missing'
	sed -E 's/:[^$ ]+( [^:$ ]+\b\**( |$))*/ /g' listed | while read -r point names; do
		echo "probe $point { println(${names// /,}) }" | tr -s ,
	done | sed 's/,)/)/' >all.stp
	run sonde -r "$KERNEL" -p4 all.stp
	expect_status 0
	expect_stderr
	sonde -r "$KERNEL" -L 'nd_syscall.**' | sed 's/^nd_//' | expect_file listed
}
