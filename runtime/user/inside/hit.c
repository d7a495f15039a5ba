// SPDX-License-Identifier: GPL-2.0
/* A hit, from its trampoline or its stub to the sites and hooks that it is for. */
#include "runtime/core/calls/call_stack.h"
#include "runtime/user/inside/vcpus.h"

struct process sonde_inside_process;
struct gate sonde_inside_gate;

/* Not for a frame that a stub has made. */
static ALWAYS_INLINE const struct probe *probe_of(const struct frame *frame)
{
	s32 distance;

	memcpy(&distance, (const char *)frame->back + PROBE_OFFSET, sizeof(distance));
	return (const struct probe *)(frame->back + distance);
}

static bool is_for_script(const struct frame *frame)
{
	return true_caller(frame->back) != frame->back || probe_of(frame)->n_calls ||
	       probe_of(frame)->n_returns;
}

/* For a thread that its pointer does not lead to, or that is in a hit or on a signal's stack. */
struct thread *inside_admit(struct frame *frame)
{
	struct thread *thread = find_own_thread();
	struct sonde_run *run = sonde_inside_process.shared->run;

	if (!thread || thread->frame) {
		if (sonde_run_is_live(run) && is_for_script(frame))
			sonde_run_lose(run, thread ? SONDE_LOST_REENTRY : SONDE_LOST_STRAYS, 1);
		return NULL;
	}
	/* Once we are off that stack, the kernel would put the next signal at its top again. */
	if ((u64)frame - thread->wary_start < thread->wary_size)
		frame->held = signals_block_all();
	return thread;
}

static void watch_call(struct thread *thread)
{
	u64 *registers = thread->registers, first = call_argument(registers, 0);
	long number = call_number(registers), result;

	if (number == __NR_rt_sigaction) {
		call_skip(registers, signals_set_action(registers));
	} else if (number == __NR_mlockall) {
		result = ask_tracer(thread, REQUEST_LOCK_MEMORY, first, 0, 0);
		if (result != REQUEST_DECLINED && !tracer_is_gone())
			call_skip(registers, result);
	} else if (must_trace_call(number, first)) {
		ask_tracer(thread, REQUEST_TRACE_CALL, number, 0, 0);
	}
}

/* A function that ends with its catch block jumps to the discarding, and has not been left. */
static OUT_OF_LINE void end_thrown_calls(struct thread *thread, enum hook hook)
{
	if (hook == HOOK_CATCH || hook == HOOK_DISCARD)
		sonde_calls_unwound(thread->shared->run, thread->tid,
				    thread->registers[REGISTER_SP] - (hook == HOOK_DISCARD));
}

static OUT_OF_LINE void run_hook(struct thread *thread, enum hook hook)
{
	u64 sp = thread->registers[REGISTER_SP];

	switch (hook) {
	case HOOK_LINKER:
		ask_tracer(thread, REQUEST_LINKER, 0, 0, 0);
		break;
	case HOOK_UNWIND:
		leaps_suspend(thread, sp);
		break;
	case HOOK_CATCH:
	case HOOK_DISCARD:
		leaps_resume(thread, sp);
		break;
	case HOOK_WALK:
		leaps_give_up(thread, 0, U64_MAX);
		break;
	case HOOK_RULES:
		supply_rules(thread);
		break;
	case HOOK_CALLER:
		leaps_give_up(thread, sp, sp);
		break;
	default:
		watch_call(thread);
	}
}

static ALWAYS_INLINE void begin_hit(struct thread *thread, const struct frame *frame, u64 sp,
				    u64 pc)
{
	frame_export(frame, thread->registers);
	thread->registers[REGISTER_SP] = sp;
	thread->registers[REGISTER_PC] = pc;
	thread->valid_lines = 0;
	if (unlikely(thread->counts.wanted))
		counters_pause(thread);
}

static ALWAYS_INLINE void end_hit(struct thread *thread, struct frame *frame)
{
	frame_import(frame, thread->registers);
	if (unlikely(thread->raised))
		ask_tracer(thread, REQUEST_RAISE,
			   __atomic_exchange_n(&thread->raised, 0, __ATOMIC_RELAXED), 0, 0);
	if (unlikely(thread->counts.wanted))
		counters_resume(thread);
}

void inside_entered(struct thread *thread, struct frame *frame)
{
	const struct probe *probe = probe_of(frame);
	bool is_live;

	if (unlikely(probe->hook == HOOK_SYSCALL) && !probe->n_calls &&
	    !is_watched_call((int)frame->ax))
		return;
	if (unlikely(thread->missed_preemption) && probe->may_preempt &&
	    preemption_repeat(thread, frame))
		return;
	begin_hit(thread, frame, (u64)(frame + 1) + RED_ZONE, probe->address);
	/* Asked first, so that a call which the run just missed has no return either. */
	is_live = sonde_run_is_live(thread->shared->run);
	if (unlikely(probe->hook) && is_live)
		end_thrown_calls(thread, probe->hook);
	for (u32 i = 0; i < probe->n_calls; i++)
		if (site_is_for(probe->sites[i], thread->pid))
			vcpu_fire(thread, probe->sites[i], NULL, false);
	if (is_live && probe->flags & (SONDE_SITE_RETURN | SONDE_SITE_CALLEE))
		calls_enter(thread, probe);
	if (probe->flags & (SONDE_SITE_EXIT | SONDE_SITE_TAIL | SONDE_SITE_LEAP))
		calls_leave(thread, probe);
	if (unlikely(probe->hook))
		run_hook(thread, probe->hook);
	end_hit(thread, frame);
}

void inside_landed(struct thread *thread, struct frame *frame)
{
	begin_hit(thread, frame, (u64)(frame + 1), true_caller(frame->back & -STUB_SIZE));
	calls_land(thread);
	end_hit(thread, frame);
}

/* A signal for the whole process must not be put off to a thread that will never take it. */
void inside_exiting(struct thread *thread)
{
	signals_block_all();
	ask_tracer(thread, REQUEST_TRACE_CALL, __NR_exit, 0, 0);
}
