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
#include "runtime/kernel/tasks/process_walk.h"
#include "runtime/kernel/tasks/scope.h"

#define PATIENCE (10 * HZ)
#define MAX_VISITORS 4

struct process_walk {
	struct kref users;
	const struct process_walk_ops *ops;
	struct completion all_begun; /* and one visitor has found nothing more to do */
	atomic_t n_begun;
	u32 count;
	struct {
		struct task_struct *task;
		bool in_scope;
	} processes[];
};

/* Returns their number. Takes a reference to a thread of each that fits: the leader may be gone. */
static u32 list_processes(const struct process_walk_ops *ops, struct process_walk *walk, u32 room)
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
				walk->processes[count].task = get_task_struct(thread);
				walk->processes[count].in_scope = scope_has_task(thread);
			}
			count++;
			break;
		}
	}
	rcu_read_unlock();
	return count;
}

static void release_walk(struct kref *users)
{
	struct process_walk *walk = container_of(users, struct process_walk, users);

	for (u32 i = 0; i < walk->count; i++)
		put_task_struct(walk->processes[i].task);
	kvfree(walk);
}

static int visit_the_rest(void *data)
{
	struct process_walk *walk = data;
	u32 i;

	while ((i = atomic_fetch_inc(&walk->n_begun)) < walk->count) {
		walk->ops->visit(walk->processes[i].task, walk->processes[i].in_scope);
		cond_resched();
	}
	complete(&walk->all_begun);
	kref_put(&walk->users, release_walk);
	module_put_and_kthread_exit(0);
}

static int start_visitor(struct process_walk *walk)
{
	struct task_struct *visitor = kthread_create(visit_the_rest, walk, "sonde-walk");

	if (IS_ERR(visitor))
		return PTR_ERR(visitor);
	kref_get(&walk->users);
	__module_get(THIS_MODULE);
	wake_up_process(visitor);
	return 0;
}

/* Returns -ETIMEDOUT if the visitors have stalled. */
static int await_visitors(struct process_walk *walk)
{
	long left;
	int before;

	do {
		before = atomic_read(&walk->n_begun);
		left = wait_for_completion_killable_timeout(&walk->all_begun, PATIENCE);
	} while (!left && atomic_read(&walk->n_begun) != before);
	return left > 0 ? 0 : left < 0 ? -EINTR : -ETIMEDOUT;
}

int walk_processes(const struct process_walk_ops *ops)
{
	u32 room = list_processes(ops, NULL, 0), n_visitors = 0;
	struct process_walk *walk = host_alloc(struct_size(walk, processes, room), true);
	int error;

	if (!walk)
		return -ENOMEM;
	kref_init(&walk->users);
	init_completion(&walk->all_begun);
	walk->ops = ops;
	/*
	 * The list is in order of age. Those that no longer fit are new, and the caller's
	 * affair.
	 */
	walk->count = min(list_processes(ops, walk, room), room);
	do {
		error = start_visitor(walk) ?: await_visitors(walk);
		if (error == -ETIMEDOUT)
			ops->stalled();
	} while (error == -ETIMEDOUT && ++n_visitors < MAX_VISITORS);
	for (u32 i = atomic_xchg(&walk->n_begun, walk->count); i < walk->count; i++)
		ops->stalled();
	kref_put(&walk->users, release_walk);
	return error == -ETIMEDOUT ? 0 : error;
}
