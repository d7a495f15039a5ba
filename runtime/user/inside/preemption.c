// SPDX-License-Identifier: GPL-2.0
/*
 * Go preempts a goroutine with a signal, and lets it go on if that finds it outside Go's own code.
 * In a loop with a probe it nearly always would, and the collector would wait with the world
 * stopped. So the thread's next hit sends the signal again before it does anything else, and has it
 * find the goroutine at the probed instruction.
 */
#include <asm/signal.h>

#include "runtime/user/inside/inside.h"

bool preemption_repeat(struct thread *thread, struct frame *frame)
{
	thread->missed_preemption = false;
	if (!may(MAY_DEFER))
		return false;
	frame->held |= signals_block(SIGNAL_BIT(SIGURG));
	if (!(frame->held & SIGNAL_BIT(SIGURG)) || signal_send(thread, SIGURG))
		return false;
	frame_repeat_hit(frame);
	return true;
}

void preemption_notice(struct thread *thread, int number, struct signal_context *context)
{
	if (!thread->frame && context_leave_repeated_hit(context))
		context->pc = place_in_program(context->pc);
	else if (number == SIGURG && is_code_of_ours(context->pc))
		thread->missed_preemption = true;
}
