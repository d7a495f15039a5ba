// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/preempt.h>

#include "runtime/core/host.h"
#include "runtime/kernel/oops.h"

#define WAIT_MS 2000

static int on_death(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == DIE_OOPS && in_interrupt()) {
		/* The other CPUs cannot do much while this one ignores them. */
		local_irq_enable();
		host_wake_reader();
		mdelay(WAIT_MS);
		local_irq_disable();
	}
	return NOTIFY_DONE;
}

static struct notifier_block death_notifier = { .notifier_call = on_death };

void oops_wait_init(void)
{
	register_die_notifier(&death_notifier);
}

void oops_wait_deinit(void)
{
	unregister_die_notifier(&death_notifier);
}
