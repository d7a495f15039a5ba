// SPDX-License-Identifier: GPL-2.0
/* Each NMI runs all local handlers in turn, so one that comes before the PMU's sees them first. */
#include <linux/hardirq.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>

#include "runtime/kernel/sources/perf/interrupted.h"

/* A handler is removed by its name, so each run needs its own. */
#define NAME (__this_module.name)

static DEFINE_PER_CPU(struct pt_regs *, of_last_nmi);
static bool watching;

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	this_cpu_write(of_last_nmi, regs);
	return NMI_DONE;
}

int interrupted_watch(void)
{
	int error;

	if (watching)
		return 0;
	error = register_nmi_handler(NMI_LOCAL, on_nmi, NMI_FLAG_FIRST, NAME);
	watching = !error;
	return error;
}

void interrupted_unwatch(void)
{
	if (watching)
		unregister_nmi_handler(NMI_LOCAL, NAME);
	watching = false;
}

/* A paravirtual guest gets a plain interrupt. */
struct pt_regs *interrupted_registers(const struct pt_regs *sampled)
{
	struct pt_regs *regs = in_nmi() ? this_cpu_read(of_last_nmi) : get_irq_regs();

	return regs && regs->sp == sampled->sp ? regs : NULL;
}

/* It is still on the program's stack or on the CPU's entry stack, or amid the saved registers. */
bool interrupted_in_transit(struct pt_regs *regs)
{
	unsigned long saved = (unsigned long)task_pt_regs(current);

	return !user_mode(regs) &&
	       (regs->sp < TASK_SIZE_MAX || regs->sp - CPU_ENTRY_AREA_BASE < P4D_SIZE ||
		regs->sp - saved - 1 < sizeof(*regs));
}
