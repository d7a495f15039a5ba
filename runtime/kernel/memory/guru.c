// SPDX-License-Identifier: GPL-2.0
/*
 * The primitives that act on the kernel. Sending a signal and logging take its locks, which the
 * probed code may hold, so they wait until this CPU next takes interrupts.
 */
#include <linux/delay.h>
#include <linux/llist.h>
#include <linux/sched/signal.h>

#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/deferred.h"
#include "runtime/kernel/memory/guru.h"

#define MAX_ACTIONS 64
#define MAX_MESSAGE 512

struct action {
	struct llist_node link;
	struct task_struct *task; /* to get the signal; NULL for a message */
	int number;		  /* the signal, or the level */
	char message[MAX_MESSAGE];
};

struct action_queue {
	struct deferred call;
	struct llist_head list;
};

static struct action actions[MAX_ACTIONS];
static DECLARE_BITMAP(actions_taken, MAX_ACTIONS);

static void run_actions(struct deferred *call)
{
	struct action_queue *queue = container_of(call, struct action_queue, call);
	struct llist_node *list = llist_reverse_order(llist_del_all(&queue->list));
	struct action *action, *next;

	llist_for_each_entry_safe(action, next, list, link) {
		if (action->task) {
			send_sig(action->number, action->task, 1);
			put_task_struct(action->task);
		} else {
			printk(KERN_SOH "%d%s\n", action->number, action->message);
		}
		clear_bit_unlock(action - actions, actions_taken);
	}
}

static DEFINE_PER_CPU(struct action_queue, queues);

void guru_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		deferred_init(&per_cpu(queues, cpu).call, run_actions);
}

static struct action *new_action(struct sonde_ctx *c, int number)
{
	for (int i = 0; i < MAX_ACTIONS; i++) {
		if (test_and_set_bit_lock(i, actions_taken))
			continue;
		actions[i].task = NULL;
		actions[i].number = number;
		return &actions[i];
	}
	sonde_fail(c, SONDE_ERROR_VALUE, "more than %d signals and kernel messages are waiting",
		   &(union sonde_value){ .l = MAX_ACTIONS });
	return NULL;
}

static void defer_action(struct action *action)
{
	struct action_queue *queue = get_cpu_ptr(&queues);

	llist_add(&action->link, &queue->list);
	deferred_ask(&queue->call);
	put_cpu_ptr(&queues);
}

void guru_deinit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		deferred_flush(&per_cpu(queues, cpu).call);
}

void sonde_p_raise(struct sonde_ctx *c, s64 signal)
{
	struct action *action;

	if (!valid_signal(signal)) {
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no signal %d",
			   &(union sonde_value){ .l = signal });
		return;
	}
	if (current->flags & PF_KTHREAD) {
		sonde_fail(c, SONDE_ERROR_VALUE, "a kernel thread takes no signals", NULL);
		return;
	}
	/* As for kill(), but send_sig_info() would index its tables with -1. */
	if (!signal)
		return;
	/* It is past taking any, and its last reference may be gone. */
	if (current->flags & PF_EXITING)
		return;
	action = new_action(c, signal);
	if (!action)
		return;
	action->task = get_task_struct(current);
	defer_action(action);
}

void sonde_p_printk(struct sonde_ctx *c, s64 level, const char *message)
{
	struct action *action = new_action(c, clamp_t(s64, level, LOGLEVEL_EMERG, LOGLEVEL_DEBUG));

	if (!action)
		return;
	if (strscpy(action->message, message, sizeof(action->message)) < 0)
		sonde_lose(c, SONDE_LOST_STRINGS);
	defer_action(action);
}

/* Unlike trace_printk(), this does not make the kernel announce a debugging build. */
void sonde_p_ftrace(struct sonde_ctx *c, const char *message)
{
#ifdef CONFIG_TRACING
	/* The kernel looks at the last byte, to see whether it must add a newline. */
	compat_trace_puts(*message ? message : "\n");
#else
	sonde_fail(c, SONDE_ERROR_VALUE, "this kernel has no ftrace buffer", NULL);
#endif
}

/* An emulator can make udelay() far too short, so it is believed only if the clock stands still. */
void sonde_p_delay(struct sonde_ctx *c, s64 us)
{
	s64 left = clamp_t(s64, us, 0, S64_MAX / NSEC_PER_USEC) * NSEC_PER_USEC;

	while (left > 0) {
		u64 step = min_t(s64, left, NSEC_PER_MSEC), start = host_now_ns();

		udelay(DIV_ROUND_UP(step, NSEC_PER_USEC));
		left -= host_now_ns() - start ?: step;
	}
}

void sonde_p_panic(struct sonde_ctx *c, const char *message)
{
	panic("%s", message);
}
