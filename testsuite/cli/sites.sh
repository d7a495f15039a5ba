# SPDX-License-Identifier: GPL-2.0
# What is said of a probe on code that cannot be had. Nothing runs, so one kernel will do.

setup() {
	KERNEL=6.12
	need_guest
	index_kernel
	cat >t.c <<-'EOF'
		volatile int sink;
		static inline __attribute__((always_inline)) void melted(int n) { sink = n; }
		inline __attribute__((always_inline)) int both(int n) { return sink + n; }
		extern int both(int n);
		static __attribute__((noipa)) void hidden(void)
		{
		again:
			if (--sink > 0)
				goto again;
		}
		int main(int argc, char **argv) { melted(argc); hidden(); return both(argc); }
	EOF
	gcc -O2 -g -o t t.c
}

# says POINT LINE...: the messages, without their source lines and our folder.
says() {
	run sonde -r "$KERNEL" -p2 -e "probe $1 { next }"
	sed -E "/^ +[0-9]* \|/d; s/^<input>:1:[0-9]+: //; s|$PWD/||g" stderr >said
	expect_file said "${@:2}"
}

test_in_a_program() {
	local t='process("./t")'

	says "$t"'.function("hiden")' "error: 't' has no function named 'hiden'" \
		"  help: did you mean 'hidden'?"
	says "$t"'.function("hidden@other.c")' \
		"error: no function matches 'hidden' in a file that matches 'other.c'" \
		"  help: 'hidden' is defined at t.c:5"
	says "$t"'.function("hidden").exported' "error: 'hidden' is not exported"
	says "$t"'.function("hidden").inline' "error: 'hidden' is not inlined anywhere"
	says "$t"'.function("hidden").label("agin")' \
		"error: 'hidden' has no label 'agin' with code of its own" '  help: its labels are again'
	says "$t"'.function("melted").return' \
		"error: 'melted' is inlined wherever it is used, so it has no call or return to probe" \
		'  help: a script can probe its inlined copies with .inline'
	says "$t"'.function("both").return' \
		"warning: 'both' is also inlined in 1 place, where it has no return to probe"
	says "$t"'.statement("hidden@t.c:99")' "error: 't' has no code for 'hidden@t.c:99'" \
		'  help: there is code for lines 6, 8; .nearest takes the next one that has some'
	says 'process.function("main")' \
		"error: 'process' without a path or a pid stands for the target, but there is none" \
		'  help: give one with -c or -x, or write process("PATH")'
	run sonde -r "$KERNEL" -p2 -c 'LANG=C no-such-program x' -e 'probe process.plt {}'
	expect_match stderr "error: there is no program 'no-such-program' in PATH"
	says 'process(2147483647).function("main")' 'error: there is no process 2147483647'
}

test_in_the_kernel() {
	says 'kernel.function("vfs_raed")' "error: the kernel has no function named 'vfs_raed'" \
		"  help: did you mean 'vfs_read', 'vcs_read' or 'vfs_readv'?"
	says 'kernel.function("vfs_read").return.maxactive(0)' \
		'error: maxactive must be from 1 to 1000000'
	says 'module("*_pci").function("no_such_*")' \
		"error: nothing matches 'no_such_*' in any of these modules"
}

test_too_much_is_saved_at_entry() {
	run sonde -r "$KERNEL" -p3 -DMAXSTRINGLEN=65536 -e \
		'probe process("./t").function("main").return { print(@entry(pp()), @entry(execname())) }'
	expect_status 1
	expect_match stderr "error: this probe's @entry values take more than 65536 bytes$"
}

test_kernel_events() {
	says 'kernel.trace("sched_swich")' "error: no tracepoint matches 'sched_swich'" \
		"  help: did you mean 'sched_switch'?"
	says 'kernel.trace("irq:sched_switch")' "error: no tracepoint matches 'irq:sched_switch'" \
		'  help: it is written kernel.trace("sched:sched_switch")'
	says 'timer.profile.freq.hz(0)' 'error: timer.profile.freq.hz(0) is out of range' \
		'  help: give a number from 1 to 10000'
	says 'kernel.data("vfs_read").rw' "error: 'vfs_read' is a function, not a variable"
	says 'kernel.data("runqueues").rw' \
		"error: 'runqueues' has a copy for each CPU, and no one address to watch"
	says 'kernel.data(-2).length(3).rw' \
		'error: watching 3 bytes needs an address that is a multiple of 4' \
		'  help: watch fewer bytes, or use two probes'
	says 'procfs("a/../b").read' "error: 'a/../b' cannot be the path of a procfs file" \
		"  help: give a relative path of at most 255 bytes, without '.' or '..'"
	run sonde -r "$KERNEL" -l 'kernel.trace("ext4_sync_f[s]")'
	expect_stdout 'kernel.trace("ext4:ext4_sync_fs")'
}

test_watchpoints() {
	says 'kernel.data("jifies").rw' "error: the kernel has no variable named 'jifies'" \
		"  help: did you mean 'jiffies'?"
	says 'kernel.data("brd_devices_mutex").rw' \
		"error: the kernel has no variable named 'brd_devices_mutex'" \
		"  help: for a module's, write module(\"NAME\").data(...)"
	says 'kernel.data("__func__.0").rw' "error: the kernel has several variables named '__func__.0'"
	says 'module("nfs*").data("x").rw' "error: 'nfs*' matches several modules, and a variable is in one"
	says 'kernel.data(-8).length(9).rw' 'error: the CPU cannot watch 9 bytes' \
		'  help: give a length from 1 to 8'
}

test_system_calls() {
	says 'kernel.syscall("exit").return' "error: the system call 'exit' never returns" \
		'  help: take off the .return'
	says 'kernel.syscall("getpdi")' "error: no system call matches 'getpdi'" \
		"  help: did you mean 'getpid', 'getgid' or 'getpgid'?"
}

test_addresses_and_built_in_modules() {
	says 'kernel.statement(1).absolute' 'error: an absolute address cannot be checked, and needs -g' \
		'  help: run with -g if you are sure that an instruction starts there'
	says 'module("nfs*").function(0x7777777)' 'error: there is no code to probe at that address'
	says 'module("tcp_cubic").function("*")' \
		"error: module 'tcp_cubic' is built into the kernel, where '*' would match far more than its functions" \
		'  help: narrow the pattern, as in "tcp_cubic_*"'
}

test_namesake_that_cannot_be_probed() {
	echo 'static __attribute__((used)) void twice(void) {}' >other.c
	echo 'static __attribute__((used)) void twice(void) { __asm__(".globl _first; _first = twice"); }' >>t.c
	gcc -O2 -o t t.c other.c -Wl,--entry=_first
	says 'process("./t").function("twice").return' \
		"warning: 1 of the places that match 'twice' cannot be probed: it is not called, and has no return address"
}
