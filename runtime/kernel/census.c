// SPDX-License-Identifier: GPL-2.0
/*
 * A visit reads files, and whoever serves one may never answer. So it is made by a thread that can
 * be left behind, while another goes on with the rest.
 */
#include <linux/kref.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/census.h"
#include "runtime/kernel/scope.h"

#define PATIENCE (10 * HZ)
#define MAX_VISITORS 4

struct census {
	struct kref users;
	const struct census_ops *ops;
	struct completion all_begun; /* and one visitor has found nothing more to do */
	atomic_t n_begun;
	u32 count;
	struct {
		struct task_struct *task;
		bool in_scope;
	} processes[];
};

/* Returns their number. Takes a reference to a thread of each that fits: the leader may be gone. */
static u32 list_processes(const struct census_ops *ops, struct census *census, u32 room)
{
	struct task_struct *process, *thread;
	u32 count = 0;

	rcu_read_lock();
	for_each_process(process) {
		if (!ops->wants(process))
			continue;
		for_each_thread(process, thread) {
			if (!READ_ONCE(thread->mm))
				continue;
			if (count < room) {
				census->processes[count].task = get_task_struct(thread);
				census->processes[count].in_scope = scope_has_task(thread);
			}
			count++;
			break;
		}
	}
	rcu_read_unlock();
	return count;
}

static void census_release(struct kref *users)
{
	struct census *census = container_of(users, struct census, users);

	for (u32 i = 0; i < census->count; i++)
		put_task_struct(census->processes[i].task);
	kvfree(census);
}

static int visit_the_rest(void *data)
{
	struct census *census = data;
	u32 i;

	while ((i = atomic_fetch_inc(&census->n_begun)) < census->count) {
		census->ops->visit(census->processes[i].task, census->processes[i].in_scope);
		cond_resched();
	}
	complete(&census->all_begun);
	kref_put(&census->users, census_release);
	module_put_and_kthread_exit(0);
}

static int start_visitor(struct census *census)
{
	struct task_struct *visitor = kthread_create(visit_the_rest, census, "sonde-census");

	if (IS_ERR(visitor))
		return PTR_ERR(visitor);
	kref_get(&census->users);
	__module_get(THIS_MODULE);
	wake_up_process(visitor);
	return 0;
}

/* Returns -ETIMEDOUT if the visitors have stalled. */
static int await_visitors(struct census *census)
{
	long left;
	int before;

	do {
		before = atomic_read(&census->n_begun);
		left = wait_for_completion_killable_timeout(&census->all_begun, PATIENCE);
	} while (!left && atomic_read(&census->n_begun) != before);
	return left > 0 ? 0 : left < 0 ? -EINTR : -ETIMEDOUT;
}

int census_take(const struct census_ops *ops)
{
	u32 room = list_processes(ops, NULL, 0), n_visitors = 0;
	struct census *census = host_alloc(struct_size(census, processes, room), true);
	int error;

	if (!census)
		return -ENOMEM;
	kref_init(&census->users);
	init_completion(&census->all_begun);
	census->ops = ops;
	/*
	 * The list is in order of age. Those that no longer fit are new, and the caller's
	 * affair.
	 */
	census->count = min(list_processes(ops, census, room), room);
	do {
		error = start_visitor(census) ?: await_visitors(census);
		if (error == -ETIMEDOUT)
			ops->stalled();
	} while (error == -ETIMEDOUT && ++n_visitors < MAX_VISITORS);
	for (u32 i = atomic_xchg(&census->n_begun, census->count); i < census->count; i++)
		ops->stalled();
	kref_put(&census->users, census_release);
	return error == -ETIMEDOUT ? 0 : error;
}
