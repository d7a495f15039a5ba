# SPDX-License-Identifier: GPL-2.0
# Probes on all of the kernel, under load.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

# What handlers, probes themselves, locks, interrupts and the scheduler are made of.
readonly DELICATE='^(_raw_spin_(un)?lock(_irq[a-z]*)?|__rcu_read_(un)?lock|rcu_is_watching|ktime_get_mono_fast_ns|'\
'__?switch_to.*|finish_task_switch.*|schedule(_idle)?|__schedule|do_task_dead|do_exit|try_to_wake_up|irq_(enter|exit)_rcu|'\
'hrtimer_interrupt|default_idle.*|handle_mm_fault|__sysvec_.*(call_function|timer).*|text_poke_bp.*|'\
'(rethook|objpool)_.*|kallsyms_lookup.*|unwind_next_frame|is_module_text_address|switch_mm_irqs_off)$'

# list_delicate call|return
list_delicate() {
	translate -l "kernel.function(\"*\").$1" | sed 's/^kernel.function("\([^"@]*\).*/\1/' | sort -u |
		grep -E "$DELICATE"
}

# survives SCRIPT-FILE: hits may be skipped, but some must count.
survives() {
	run sonde --vm="$KERNEL" -w -DSTP_NO_OVERLOAD -DMAXSKIPPED=1000000000000 -c ./load "$1"
	expect_status 0
	expect_stdout hit
}

# With all probes armed, an emulated tick outlasts its period, so this guest's clock counts
# instructions. QEMU 7.2 then runs the second CPU only when the first one pauses, which 6.1 does not
# do while it waits for that CPU to start. A program does it instead.
use_patient_guest() {
	export SONDE_GUESTS=$PWD/guests SONDE_GUEST_QEMU='-icount shift=0,sleep=off' SONDE_GUEST_APPEND=maxcpus=1
	read -r _ < <(sonde-guest serve "$KERNEL")
	gcc -o pause -x c - <<<'int main(void) { for (;;) __builtin_ia32_pause(); }'
	in_guest sh -c './pause & echo 1 >/sys/devices/system/cpu/cpu1/online; kill $!'
	expect_equal "$(in_guest nproc)" 2
}

# on_functions call|return HANDLER
on_functions() {
	! is_long || use_patient_guest
	use_load
	! is_long || cat >>load <<-'END'
		for on in 0 1; do ./pause & echo $on >/sys/devices/system/cpu/cpu1/online; kill $!; done
	END
	{
		echo 'global n probe end { if (@count(n)) println("hit") } probe never'
		if is_long; then echo '*'; else list_delicate "$1"; fi | sed "s/.*/, kernel.function(\"&\").$1?/"
		echo "{ $2 }"
	} >script.stp
	survives script.stp
}

test_calls_of_every_function() {
	on_functions call 'n <<< tid()'
}

test_returns_of_every_function() {
	on_functions return 'n <<< ktime_get_ns() - @entry(ktime_get_ns())'
}

test_every_tracepoint() {
	use_load
	cat >script.stp <<-END
		global n, names
		probe kernel.trace("$(by_length '[irst][cqrail][qhuwms]*' '*')") { n <<< tid(); names[pp(), execname()]++ }
		probe end { if (@count(n) && !([".", "."] in names)) println("hit") }
	END
	survives script.stp
}

# A probe that the kernel has turned into a jump fails in other ways than a breakpoint does.
test_code_that_is_copied_or_starts_a_cpu() {
	local globs='vfs_read ftrace_*call* *startup_64* *secondary* verify_cpu cr4_* cpu_init* *_[gi]dt* *tss*
		native_write_* native_load_* setup_g* load_ucode_* cc_platform_* memset* memcpy*'

	# BPF takes a function of assembly that starts with a call for one that calls ftrace.
	! on_bpf || allow_in_kernel_log 'Could not probe notrace function'
	save early "global n probe end { println(n > 0) } probe never
		$(xargs printf ', kernel.function("%s").call?' <<<"$globs") { n++ }" 2>/dev/null
	guest_shell <<-'EOF'
		for jumps in 0 1; do
			echo $jumps >/proc/sys/debug/kprobes-optimization
			sonde "early.$SAVED" -c 'sleep 0.2; for on in 0 1; do echo $on >/sys/devices/system/cpu/cpu1/online; done'
		done
	EOF
	expect_status 0
	expect_stdout 1 1
}

# is_refused POINT REASON
is_refused() {
	trace "probe $1 { println(1) }"
	expect_status 1
	expect_match stderr "cannot be probed: $2"
}

has_function() {
	translate -l "kernel.function(\"$1\").call" >/dev/null 2>&1
}

test_probes_that_the_kernel_cannot_bear() {
	local endless='the kernel calls it after each probed return'

	is_refused 'kernel.function("__switch_to").return' 'it returns in another task'
	is_refused 'kprobe.function("ftrace_regs_caller")' 'the kernel runs copies of it'
	is_refused 'kernel.function("start_secondary")' 'it runs while a CPU starts'
	! has_function objpool_push || is_refused 'kernel.function("objpool_push").return' "$endless"
	! has_function rcu_read_lock_any_held || is_refused 'kernel.function("rcu_is_watching").return' "$endless"
	! kernel_has KASAN || is_refused 'kernel.function("__asan_load8")' 'it is part of a sanitizer'
}
