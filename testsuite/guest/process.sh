# SPDX-License-Identifier: GPL-2.0
# The families of process probes other than plain functions, and which processes they cover.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_markers() {
	local expected=() program

	need clang
	compile gcc marks-gcc0 marks.c -O0
	compile gcc marks-gcc2 marks.c
	compile gcc marks-fixed marks.c -fno-pie -no-pie
	compile gcc marks-intel marks.c -masm=intel
	compile clang marks-clang0 marks.c -O0
	compile clang marks-clang2 marks.c -fno-pie -no-pie
	for program in marks-*; do
		expected+=("$program widths -1 254 -3 65532 -5 4294967290 -7"
			'fixture 5 -6 4294967289 -4886718345' 'other 1 2 3 4'
			'$arg1=0x1 $arg2=0x2 $arg3=0x3 $arg4=0x4'
			'-11 -22 21 -11 -22 -33 text' 2.5 'costly__one '{0,1,2})
	done
	trace -c 'for program in marks-*; do ./$program | grep -qx "wanted 3" || exit; done' '
		probe process("./marks-*").mark("widths") {
			printdln(" ", execname(), $$name, $arg1, $arg2, $arg3, $arg4, $arg5, $arg6, $arg7)
		}
		probe process("./marks-*").mark("const*") {
			printdln(" ", $$provider, $arg1, $arg2, $arg3, $arg4)
		}
		probe process("./marks-*").provider("other").mark("*") { println($$parms) }
		probe process("./marks-*").mark("memory") {
			printdln(" ", $arg1, $arg2, $arg3, $arg4, $arg5, $arg6, user_string($arg7))
		}
		probe process("./marks-*").mark("real") { println(fp_to_string($arg1, 1)) }
		probe process("./marks-*").mark("costly-one") { printdln(" ", $$name, $arg1) }'
	expect_output "${expected[@]}"
}

test_plt() {
	local expected=() program

	need ld.lld
	compile gcc t-lazy imports.c -fno-builtin -Wl,-z,lazy
	compile gcc t-now imports.c -fno-builtin -Wl,-z,now -fno-pie -no-pie
	compile gcc t-sec imports.c -fno-builtin -fcf-protection -Wl,-z,ibtplt
	compile gcc t-lld imports.c -fno-builtin -fuse-ld=lld
	for program in t-*; do
		expected+=("$program 3 60 1000 1")
	done
	trace -c 'for program in t-*; do ./$program || exit; done' '
		global calls, sums
		probe process("./t-*").plt { calls[execname(), $$name]++ }
		probe process("./t-*").plt.return { sums[execname(), $$name] += $return }
		probe end {
			foreach ([program+, name] in calls[*, "strtol"])
				printdln(" ", program, calls[program, name], sums[program, name],
					 calls[program, "strlen"], calls[program, "labs"] > 0)
		}'
	expect_output "${expected[@]}"
}

readonly LIVES='
	function who() { return sprintf("%s %s", pid() == target() ? "target" : "child", execname()) }
	probe process.begin { printdln(" ", "begin", who(), tid() == pid(), uid()) }
	probe process.end { printdln(" ", "end", who()) }
	probe process.thread.begin { printdln(" ", "thread", who(), tid() != pid()) }
	probe process("./lives").thread.end { printdln(" ", "thread ends", who(), tid() != pid()) }
	probe process("true").begin { printdln(" ", "true begins", ppid() == target()) }
	probe process("true").end { println("true ends") }
	probe process("true").syscall { if ($syscall == 231) printdln(" ", "exit", $arg1) }
	probe process("./lives").syscall {
		if ($syscall == 44) printdln(" ", "sendto", $arg1, $arg2, $arg3, $arg4, $arg5, $arg6)
	}
	probe process.syscall.return { if ($syscall == 44) println(errno_str($return)) }'

expect_lives() {
	expect_output "$@" 'begin target lives 1 0' 'thread target lives 1'{,} \
		'sendto -1 2 3 4 0 6' EBADF 'begin child lives 1 0' 'end child true' \
		'begin child true 1 0' 'true begins 1' 'exit 0' 'end child true' 'true ends' \
		'thread ends target lives 1'{,} 'end target lives'
}

test_lives_and_system_calls() {
	use_fixtures lives
	trace -c ./lives "$LIVES"
	expect_lives
}

test_running_tasks_begin_without_being_woken() {
	use_fixtures lives
	attach './lives gate' "$LIVES"
	expect_lives armed
}

test_library_is_armed_before_its_constructor() {
	compile gcc libplugin.so plugin.c -DPLUGIN -shared -fPIC
	compile gcc host plugin.c
	compile gcc stranger plugin.c
	trace -c './host && ./stranger' '
		probe process("./host").library("./libp*.so").mark("loaded") { println($arg1) }
		probe process("./host").library("./libplugin.so").function("greet").return {
			printdln(" ", "only in", execname())
		}
		probe process("./libplugin.so").function("greet") { println(execname()) }'
	expect_output 7 host 'only in host' 7 host 'only in host' stranger stranger
}

test_ifunc_and_symbol_version() {
	compile gcc imports imports.c -fno-builtin
	trace -c ./imports '
		global lengths, numbers
		probe process.library("libc.so*").function("strlen").call { lengths++ }
		probe process.library("libc").function("strtol@GLIBC_2.2.5") { numbers++ }
		probe end { printdln(" ", lengths >= 1000 && lengths < 1100, numbers) }'
	expect_output '1 3'
}

test_exceptions_and_overloads() {
	need g++
	compile g++ throw-shared throw.cc
	compile g++ throw-static throw.cc -static-libgcc -static-libstdc++
	trace -c './throw-shared && ./throw-static' '
		global returns
		probe process("./throw-*").function("check").return,
		      process("./throw-*").function("wrap").return,
		      process("./throw-*").function("run").return {
			returns[ppfunc()] += @entry(1)
		}
		probe process("./throw-shared").plt("__cxa_*").return { returns[$$name]++ }
		probe process("./throw-shared").function("ns::Box::area").return {
			printdln(" ", ppfunc(), $return)
		}
		probe process("./throw-shared").function("area(int, int)") { println("overload") }
		probe end {
			printdln(" ", returns["check"], returns["wrap"], returns["run"],
				 returns["__cxa_throw"], returns["__cxa_begin_catch"])
		}'
	expect_output 'ns::Box::area 9' overload 'ns::Box::area 20' '150 150 2 0 150'
}

test_exception_after_the_run() {
	need g++
	compile g++ throw throw.cc
	save early '
		probe begin { println("armed") }
		probe process("./throw").function("late").return { println("returned") }
		probe process("./throw").function("await_file") { exit() }'
	guest_shell <<-'EOF'
		start sonde early.ko
		eventually grep -q armed stdout
		./throw gate &
		finish
		touch gate
		wait $!
		cat stdout stderr
	EOF
	expect_output armed
}

test_switched_stacks_are_refused() {
	compile gcc coroutines coroutines.c
	trace -c ./coroutines 'probe process.function("step").return { println(1) }'
	expect_status 1
	expect_stdout
	expect_match stderr 'could crash .*coroutines., which switches stacks with swapcontext'
	trace -g -c ./coroutines '
		global calls, returns
		probe process.function("step") { calls++ }
		probe process.function("leaf").return { returns++ }
		probe end { printdln(" ", calls, returns) }'
	expect_output '100 100'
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
	run sonde -r "$KERNEL" -p4 -m hidden -x "$pid" -e '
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
		start sonde hidden.ko -x "$1"
		eventually test -s stdout -o -s stderr
		touch gate
		wait "$1"
		eventually is_gone "$(<child)"
		kill -INT "$pid" && finish
		cat stdout stderr
	EOF
	guest_shell <<-EOF
		echo $((1 << 22)) >/proc/sys/kernel/pid_max
		: >ready
		unshare -pf --mount-proc bash inside $pid
	EOF
	expect_output armed '107 100 100 2'
}
