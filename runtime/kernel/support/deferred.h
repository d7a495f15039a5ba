/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A call that a handler may not make, because it takes locks that the probed code may hold. It is
 * made as soon as this CPU takes interrupts: in one, or on a real-time kernel in a thread.
 */
#ifndef SONDE_KERNEL_SUPPORT_DEFERRED_H
#define SONDE_KERNEL_SUPPORT_DEFERRED_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

struct deferred {
	struct irq_work interrupt;
	struct work_struct work;
	void (*function)(struct deferred *call);
};

void deferred_init(struct deferred *call, void (*function)(struct deferred *call));
/* Waits for a call that has been asked for. */
void deferred_flush(struct deferred *call);

/* From any context. */
static inline void deferred_ask(struct deferred *call)
{
	irq_work_queue(&call->interrupt);
}

#endif
