// SPDX-License-Identifier: GPL-2.0
#include "runtime/kernel/support/deferred.h"

static void in_thread(struct work_struct *work)
{
	struct deferred *call = container_of(work, struct deferred, work);

	call->function(call);
}

/* A real-time kernel has a thread of its own for irq_work, but wakes it only at the next tick. */
static void in_interrupt_work(struct irq_work *work)
{
	struct deferred *call = container_of(work, struct deferred, interrupt);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(system_highpri_wq, &call->work);
	else
		call->function(call);
}

void deferred_init(struct deferred *call, void (*function)(struct deferred *call))
{
	call->interrupt = IRQ_WORK_INIT_HARD(in_interrupt_work);
	INIT_WORK(&call->work, in_thread);
	call->function = function;
}

void deferred_flush(struct deferred *call)
{
	/* Waiting can take a grace period, and unloading takes one anyway for work that is done. */
	if (irq_work_is_busy(&call->interrupt))
		irq_work_sync(&call->interrupt);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		flush_work(&call->work);
}
