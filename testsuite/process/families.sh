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
	%( runtime != "user" %?
		probe process("true").syscall { if ($syscall == 231) printdln(" ", "exit", $arg1) }
		probe process("./lives").syscall {
			if ($syscall == 44)
				printdln(" ", "sendto", $arg1, $arg2, $arg3, $arg4, $arg5, $arg6)
		}
		probe process.syscall.return { if ($syscall == 44) println(errno_str($return)) }
	%)'

expect_lives() {
	local uid sendto=('sendto -1 2 3 4 0 6' EBADF) exit=('exit 0')

	uid=$(by_runtime "$UID" 0)
	if on_user_runtime; then
		sendto=() exit=()
	else
		# The last two threads may pass through the kernel's exit side by side.
		{ head -n -2 stdout && tail -n 2 stdout | sort -r; } >ordered
		mv ordered stdout
	fi
	expect_output "$@" "begin target lives 1 $uid" 'thread target lives 1'{,} "${sendto[@]}" \
		"begin child lives 1 $uid" 'end child true' "begin child true 1 $uid" \
		'true begins 1' "${exit[@]}" 'end child true' 'true ends' \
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

test_known_sleep_lands_in_its_bucket() {
	use_fixtures nap
	trace -c './nap 130 5' '
		global ms
		probe process("./nap").function("nap").return {
			ms <<< gettimeofday_ms() - @entry(gettimeofday_ms())
		}
		probe end { println(@count(ms), " ", @min(ms) >= 130); print(@hist_log(ms)) }'
	expect_status 0
	expect_match stdout '^5 1$'
	expect_match stdout '^ *128 \|@+ +[1-5]$'
}

test_attaching_covers_the_family_and_no_other() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		./family gate >ready &
		target=$!
		eventually test -s ready
		start sonde "counter.$SAVED" -x "$target"
		eventually grep -q armed stdout
		# BPF cannot follow a family with its breakpoints, so it passes over a stranger's hits.
		on_bpf || [[ $(./family --code) != cc ]] || fail 'a stranger got a breakpoint'
		./family
		touch gate
		wait "$target"
		interrupt
		cat stdout stderr
	EOF
	expect_output armed '111 2'
}

test_two_runs_keep_to_their_own_targets() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		sonde "counter.$SAVED" -c './family gate' >first &
		eventually grep -qs ready first
		sonde "counter.$SAVED" -c './family; ./family'
		touch gate
		wait $!
		tail -n 1 first
	EOF
	expect_output armed '222 8' '111 4'
}

test_changed_program_is_refused() {
	use_fixtures family
	save counter "$FAMILY"
	cp "$FIXTURES/fib" family
	guest_shell <<<'sonde "counter.$SAVED" -c ./family'
	expect_status 1
	expect_match stderr '/family has changed since the script was compiled'
}

test_instructions_that_uprobes_refuse_on_user() {
	use_fixtures awkward_x86_64
	trace -c ./awkward_x86_64 'probe process.function("odd_*") { println(ppfunc()) }'
	expect_output odd_fine
}

test_print_then_delete_loses_nothing() {
	local calls

	calls=$(by_runtime 500000 10000)
	use_fixtures threads
	trace -c "./threads 2 $calls" '
		global n
		probe process.function("hit") { n["hit"]++ }
		probe timer.ms(10), end { println(n["hit"]); delete n }'
	expect_status 0
	expect_equal "$(awk '{ total += $1 } END { print total }' stdout)" $((2 * calls))
}

test_interrupt_and_closed_pipe_under_load_on_user() {
	local target script='probe process.function("hit") { println($i) } probe end { println("end") }'

	use_fixtures threads
	./threads 2 100000000000 . >ready &
	target=$!
	eventually test -s ready
	start sonde --runtime=user -x "$target" -e "$script"
	eventually test -s stdout
	interrupt
	expect_status 0
	expect_equal "$(tail -n 1 stdout)" end
	sonde --runtime=user -x "$target" -e "$script" 2>stderr | head -n 1 >stdout
	expect_no_match stderr error
	expect_match stdout '^[0-9]+$'
	eventually sh -c "! grep -q memfd:sonde /proc/$target/maps"
	kill "$target"
}

test_program_in_a_private_mount_on_user() {
	local target

	unshare -rm true || skip 'this user cannot have a mount namespace'
	use_fixtures threads
	mkdir private
	unshare -rm sh -c 'mount -t tmpfs none private && cp threads private/t &&
		exec private/t 2 50 gate' >ready &
	target=$!
	eventually test -s ready
	start sonde --runtime=user -x "$target" -e '
		global n
		probe begin { println("armed") }
		probe process.function("hit") { n[probefunc(), usymname(ustack(1))]++ }
		probe end { foreach ([callee, caller] in n) printdln(" ", callee, caller, n[callee, caller]) }'
	eventually test -s stdout -o -s stderr
	touch gate
	wait "$target"
	interrupt
	expect_output armed 'hit work 100'
}

test_names_of_stubs_in_a_library_that_is_loaded_later() {
	echo '#include <unistd.h>
		__attribute__((constructor)) static void start(void) { getppid(); }' >late.c
	echo '#include <dlfcn.h>
		int main(void) { return !dlopen("./late.so", RTLD_NOW); }' >loader.c
	cc -shared -fPIC -o late.so late.c
	cc -o loader loader.c
	trace -c ./loader 'probe process.library("*").plt { if ($$name == "getppid") println($$name) }'
	expect_output getppid
}
