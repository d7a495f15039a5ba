# SPDX-License-Identifier: GPL-2.0
# Tracepoints, profiling timers, watchpoints, and places within a driver's functions.
# shellcheck disable=SC2119

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly DRIVER='module("./fixture.ko")'

test_tracepoints_have_typed_arguments() {
	trace -c 'sh -c "trap \"\" USR1; kill -USR1 \$\$; cat /etc/passwd >/dev/null"' '
		global seen, requests
		probe kernel.trace("sched:sched_process_e[x]*") {
			if (execname() == "cat") seen[pp(), $$system, $$name, $p->pid == __tid()] = 1
		}
		probe kernel.trace("signal_generate") {
			if ($sig == 10) println($task == $task->group_leader, " ", $group, " ", $result)
		}
		probe kernel.trace("signal_generate") { if ($sig == 10) println($$parms =~ "^sig=0xa info=") }
		probe kernel.trace("9p:9p_client_req") { requests += $clnt->msize > 0 }
		probe end {
			foreach ([point+, system, name, same] in seen) printdln(" ", point, system, name, same)
			println(requests > 0)
		}'
	expect_status 0
	expect_stdout '1 1 1' 1 \
		'kernel.trace("sched:sched_process_exec") sched sched_process_exec 1' \
		'kernel.trace("sched:sched_process_exit") sched sched_process_exit 1' 1
}

test_all_tracepoints_at_once() {
	trace -DSTP_NO_OVERLOAD -DMAXSKIPPED=1000000000 -c 'ls /proc >/dev/null' '
		global hits
		probe kernel.trace("*") { hits[pp()]++ }
		probe end { println(hits["kernel.trace(\"sched:sched_process_exec\")"] > 0) }'
	expect_status 0
	expect_stdout 1
	# Linux 7.3 gives BPF no way to sched_set_state_tp.
	expect_no_match stderr "$(! on_bpf || echo 'sites ')could not be armed"
}

test_driver_tracepoint_and_watchpoint_follow_the_driver() {
	need_module 'way to a tracepoint from no trace header'
	use_driver
	# The loader may not set watchpoints itself.
	trace -c 'for n in 7 8; do
		setpriv --bounding-set=-sys_admin insmod fixture.ko; echo event $n >/proc/fixture; rmmod fixture
	done' "
		probe $DRIVER.trace(\"fixture_*\") {
			printdln(\" \", \$a, \$b, \$c, \$d, \$e, __kstring(\$f, 9), \$g)
		}
		probe $DRIVER.data(\"total\").length(8).write {
			print(__kread(__symbol(\"./fixture.ko:total\"), 8), \" \")
		}"
	expect_output '0 1 3 -1 2 3 -4 4294967295 six 7' '0 1 3 -1 2 3 -4 4294967295 six 8'
}

test_watchpoints_by_name_and_by_address() {
	local file=/proc/sys/vm/overcommit_ratio name=sysctl_overcommit_ratio address

	address=0x$(in_guest grep -w "$name" /proc/kallsyms | cut -d' ' -f1)
	trace -c "echo 61 >$file; cat $file >/dev/null; echo 50 >$file" "
		global reads
		probe kernel.data(\"$name\").write { println(\"name \", __kread($address, 4)) }
		probe kernel.data($address).length(3).rw { reads += execname() == \"cat\" }
		probe end { println(reads > 0) }"
	expect_output 'name 61' 'name 50' 1

	trace -c true "probe kernel.{$(printf 'data(%s + 0).write,' 1 2 3 4 | sed "s/. + 0/$address/g")
		data(\"$name\").rw} {println(1)}"
	expect_status 1
	expect_match stderr 'all of the CPU.s 4 debug registers are in use'
	trace -c true 'probe kernel.data(4096).write {println(1)}'
	expect_status 1
	expect_match stderr 'no address of the kernel'
}

# The loop ends when the samples have come, however slow the guest is.
test_profile_sees_the_interrupted_code_on_each_cpu() {
	trace -c 'echo 0 >/sys/devices/system/cpu/cpu1/online; echo 1 >/sys/devices/system/cpu/cpu1/online
		exec taskset -c 1 sh -c "while :; do :; done"' '
		global user, kernel
		probe timer.profile, timer.profile.tick, timer.profile.freq.hz(97) {
			if (pid() == target() && cpu() == 1 && __register(16) > 0) user[pp()]++
			if (cpu() == 0 && __register(16) < 0) kernel++
		}
		probe timer.ms(50) {
			if (kernel && user["timer.profile"] > 50 && user["timer.profile.tick"] > 50 &&
			    user["timer.profile.freq.hz(97)"] > 20) {
				println("sampled")
				exit()
			}
		}'
	expect_output sampled
}

test_places_within_a_driver() {
	local first last

	use_driver
	first=$(grep -n 'first line' "$SOURCE/testsuite/fixtures/driver/fixture.c" | cut -d: -f1)
	last=$((first + 4))
	trace -c 'insmod fixture.ko; echo public 5 >/proc/fixture; rmmod fixture' "
		global n
		probe $DRIVER.function(\"fixture_melted\") { n[\"any\"]++ }
		probe $DRIVER.function(\"fixture_[mp]*\").inline { n[\"inline\"]++ }
		probe $DRIVER.function(\"fixture_[mp]*\").call { n[\"call \" . ppfunc()]++ }
		probe $DRIVER.function(\"fixture_*\").exported { n[\"exported \" . ppfunc()]++ }
		probe $DRIVER.function(\"*@fixture.c:$last\") { n[\"spans \" . ppfunc()]++ }
		probe $DRIVER.function(\"fixture_public\").label(\"again\") { n[\"label\"]++ }
		probe $DRIVER.statement(\"fixture_public@fixture.c:$last\") { n[\"last\"]++ }
		probe $DRIVER.statement(\"*@fixture.c:$((first + 1))\").nearest { n[\"nearest\"]++ }
		probe $DRIVER.statement(\"fixture_public@fixture.c:$first-$last\") { n[\"range\"]++ }
		probe kprobe.module(\"./fixture.ko\").function(\"fixture_public\").return { n[\"kprobe\"]++ }
		probe end { foreach (what+ in n) println(what, \" \", n[what]) }"
	expect_output 'any 2' 'call fixture_public 1' 'exported fixture_public 1' 'inline 2' \
		'kprobe 1' 'label 5' 'last 5' 'nearest 1' 'range 7' 'spans fixture_public 1'
}

test_tail_calls_and_clones() {
	use_driver
	trace -c 'insmod fixture.ko; echo oddly 20 >/proc/fixture; rmmod fixture' "
		probe $DRIVER.function(\"fixture_tail\").return, $DRIVER.function(\"fixture_double\").return {
			println(ppfunc(), \" \", @entry(\$x), \" \", \$return)
		}
		probe $DRIVER.function(\"fixture_pick\") { println(ppfunc(), \" \", \$x) }"
	expect_output 'fixture_double 21 42' 'fixture_tail 20 42' 'fixture_pick 20'
}

test_function_that_is_both_inlined_and_called() {
	need_module 'probes on the called copy of an inline function'
	use_driver
	trace -c 'insmod fixture.ko; echo oddly 20 >/proc/fixture; rmmod fixture' "
		global all, calls
		probe $DRIVER.function(\"fixture_both\") { all += \$amount }
		probe $DRIVER.function(\"fixture_both\").call { calls += \$amount }
		probe end { println(all, \" \", calls) }"
	expect_output '6 2'
}

test_callees_count_only_for_their_caller() {
	use_driver
	trace -w -c 'insmod fixture.ko; echo public 5 >/proc/fixture; echo steps 9 >/proc/fixture; rmmod fixture' "
		global n
		probe $DRIVER.function(\"fixture_steps\").callee(\"fixture_step\").return { n[\"return\"]++ }
		probe $DRIVER.function(\"fixture_steps\").callee(\"fixture_step\") { n[\"call\"]++ }
		probe $DRIVER.function(\"fixture_public\").callees { n[\"1 \" . ppfunc()]++ }
		probe $DRIVER.function(\"fixture_init\").callees(2).call { n[\"2 \" . ppfunc()]++ }
		probe end { foreach (what+ in n) println(what, \" \", n[what]) }"
	expect_output '1 fixture_melted 2' '1 fixture_step 5' '2 fixture_step 3' '2 fixture_steps 1' \
		'call 12' 'return 12'

	use_fixtures fib
	trace -c ./fib '
		global outer, inner
		probe process("./fib").function("main").callee("fib") { outer++ }
		probe process("./fib").function("fib").callee("fib").return { inner++ }
		probe end { println(outer, " ", inner) }'
	expect_output '1 1972'
}

test_absolute_address() {
	local address script

	use_fixtures threads
	address=0x$(in_guest grep -w __x64_sys_getppid /proc/kallsyms | cut -d' ' -f1)
	script="global n
		probe {kernel,kprobe}.statement($address).absolute, kprobe.function(\"__x64_sys_getppid\") {
			n += pid() == target()
		}
		probe end { println(n) }"
	trace -g -c './threads 1 100' "$script"
	expect_output 300
	trace -c true "$script"
	expect_match stderr 'needs -g'
	trace -g -c true 'probe kprobe.statement(4096).absolute { println(1) }'
	expect_status 1
	expect_match stderr 'cannot probe kprobe.statement\(0x1000\).absolute: the kernel (has no code|forbids)'
}

test_a_line_or_a_call_fires_once() {
	local line

	use_driver
	line=$(grep -n 'a macro of many statements' "$SOURCE/testsuite/fixtures/driver/fixture.c" | cut -d: -f1)
	in_guest insmod fixture.ko
	trace -c 'echo prepare 10 >/proc/fixture; echo drain 50 >/proc/fixture; rmmod fixture' "
		global lines, copies
		probe $DRIVER.statement(\"*@fixture.c:$line\") { lines++ }
		probe $DRIVER.function(\"fixture_soak\") { copies++ }"
	expect_output lines=10 copies=1
}

test_offsets_as_an_oops_prints_them() {
	local size offset

	use_driver
	strip --strip-debug fixture.ko
	# The call in the loop.
	offset=$(objdump -dr --disassemble=fixture_steps fixture.ko |
		awk '/\tcall/ { at = $1 } /call.*<fixture_step>|R_X86_64_PLT32\tfixture_step-/ && at { print at; exit }')
	offset=$((0x${offset%:} - 0x$(nm fixture.ko | awk '$3 == "fixture_steps" { print $1 }')))
	size=$(in_guest sh -c 'grep -A1 " [Tt] vfs_read$" /proc/kallsyms' | awk '{ printf "0x%s ", substr($1, 9) }')
	size=$(printf %#x $((${size#* } - ${size%% *})))
	trace -c 'insmod fixture.ko; echo steps 5 >/proc/fixture; rmmod fixture' "
		global steps, reads
		probe $DRIVER.statement(\"fixture_steps+$(printf %#x "$offset")\") { steps[execname() == \"insmod\"]++ }
		probe kernel.statement(\"vfs_read+0x0/$size\") { reads[pp()] = 1 }
		probe end { println(steps[0]) foreach (point in reads) println(point) }"
	expect_output 5 'kernel.statement("vfs_read+0x0")'

	run translate -p2 -e 'probe kernel.statement("vfs_read+0x1") {}'
	expect_match stderr 'no instruction starts at vfs_read\+0x1'
	run translate -p2 -e 'probe kernel.statement("vfs_read+0x0/0x1") {}'
	expect_match stderr 'the offset is of another build'
	run translate -p2 -e 'probe kernel.statement("vfs_read+0x100000") {}'
	expect_match stderr "'vfs_read' has only 0x[0-9a-f]+ bytes"
	run translate -l 'kernel.statement("brd_submit_bio+0x0 [brd]")'
	expect_stdout 'module("brd").statement("brd_submit_bio+0x0")'
}

test_watchpoint_in_a_process() {
	cat >t.c <<-'EOF'
		#include <pthread.h>
		#include <sys/wait.h>
		#include <unistd.h>
		volatile long counter = 1, other = 1;
		static void *count(void *unused) { counter = 20; counter = 30; return unused; }
		int main(void) {
			pthread_t thread;
			counter = 10;
			if (!fork()) _exit(counter = other = 99);
			wait(0);
			pthread_create(&thread, 0, count, 0);
			pthread_join(thread, 0);
			long seen = other;
			usleep(1);
			other = seen + 1;
			return 0;
		}
	EOF
	gcc -O2 -g -no-pie -pthread -o t t.c
	trace -c ./t "
		probe process.data(\"counter\").write { printdln(\" \", @var(\"counter\", \"./t\"), tid() == pid(), usymname(uaddr())) }
		probe process.data(0x$(nm t | awk '$3 == "other" { print $1 }')).length(8).rw { println(@var(\"other\", \"./t\")) }"
	expect_output '10 1 main' '20 0 count' '30 0 count' 1 2

	trace 'probe process.data(4096).write { println(1) }'
	expect_status 1
	expect_match stderr 'name its process with -c or -x'
	gcc -pie -fPIE -pthread -o t t.c
	run translate -p2 -c ./t -e 'probe process.data("counter").write { println(1) }'
	expect_match stderr 'is position-independent'
}
