// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/hook.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/support/thread_data.h"
#include "runtime/kernel/sources/uprobes/user_calls.h"

#define BUCKET_BITS 9
#define MAX_BYTES (64 << 20) /* in a process */
#define GFP_CALLS (GFP_KERNEL_ACCOUNT | __GFP_NOWARN)

/* A forked child shares this with its parent, and nothing in it changes meanwhile. */
struct call_table {
	refcount_t users;
	struct rcu_head rcu;
	struct user_call *buckets[1 << BUCKET_BITS];
};

struct user_calls {
	struct thread_data data;
	raw_spinlock_t lock;
	struct call_table *table;
	atomic_t count;
	atomic_t refusals;
	bool is_gone;
};

static struct thread_table processes;
static size_t call_size;

static struct user_calls *calls_of(const struct task_struct *task)
{
	return thread_data_find(&processes, task->signal);
}

static u32 free_chain(struct user_call *call)
{
	struct user_call *earlier;
	u32 count = 0;

	for (; call; call = earlier, count++) {
		earlier = call->earlier;
		kfree(call);
	}
	return count;
}

static void free_table(struct rcu_head *rcu)
{
	struct call_table *table = container_of(rcu, struct call_table, rcu);

	for (size_t i = 0; i < ARRAY_SIZE(table->buckets); i++)
		while (table->buckets[i])
			free_chain(calls_take(&table->buckets[i]));
	kfree(table);
}

/* A hook cannot free memory on PREEMPT_RT. */
static void put_table(struct call_table *table)
{
	if (table && refcount_dec_and_test(&table->users))
		call_rcu(&table->rcu, free_table);
}

static bool copy_chain(struct user_call **to, const struct user_call *from)
{
	for (; from; from = from->earlier, to = &(*to)->earlier) {
		*to = kmemdup(from, call_size, GFP_CALLS);
		if (!*to)
			return false;
		(*to)->next = (*to)->earlier = NULL;
	}
	return true;
}

static struct call_table *copy_table(const struct call_table *old)
{
	struct call_table *new = kzalloc(sizeof(*new), GFP_CALLS);

	if (!new)
		return NULL;
	refcount_set(&new->users, 1);
	for (size_t i = 0; old && i < ARRAY_SIZE(old->buckets); i++) {
		struct user_call **link = &new->buckets[i];

		for (const struct user_call *call = old->buckets[i]; call; call = call->next) {
			if (!copy_chain(link, call)) {
				put_table(new);
				return NULL;
			}
			link = &(*link)->next;
		}
	}
	return new;
}

static struct user_calls *create_calls(gfp_t flags)
{
	struct user_calls *calls = thread_data_create(&processes, flags);

	if (calls)
		raw_spin_lock_init(&calls->lock);
	return calls;
}

static struct user_calls *own_calls(void)
{
	static DEFINE_MUTEX(creation_lock);
	struct user_calls *calls = calls_of(current);

	if (likely(calls))
		return calls;
	mutex_lock(&creation_lock);
	calls = calls_of(current);
	if (!calls && (calls = create_calls(GFP_KERNEL)))
		thread_data_add(&processes, &calls->data, current->signal);
	mutex_unlock(&creation_lock);
	return calls;
}

/* Drops the lock. Holding on to the old table keeps other threads from changing it. */
static noinline bool unshare_table(struct user_calls *calls)
{
	struct call_table *old = calls->table, *new;

	if (old)
		refcount_inc(&old->users);
	raw_spin_unlock(&calls->lock);
	new = copy_table(old);
	raw_spin_lock(&calls->lock);
	if (new && calls->table == old) {
		calls->table = new;
		put_table(old);
	} else {
		put_table(new);
	}
	put_table(old);
	return new;
}

struct user_calls *user_calls_lock(bool create)
{
	struct user_calls *calls = create ? own_calls() : calls_of(current);

	if (!calls)
		return NULL;
	raw_spin_lock(&calls->lock);
	while (unlikely(!calls->table || refcount_read(&calls->table->users) > 1)) {
		if (!unshare_table(calls)) {
			raw_spin_unlock(&calls->lock);
			return NULL;
		}
	}
	__release(&calls->lock); /* sparse cannot follow a lock that comes with a pointer */
	return calls;
}

void user_calls_unlock(struct user_calls *calls)
{
	__acquire(&calls->lock);
	raw_spin_unlock(&calls->lock);
}

struct user_call **user_calls_bucket(struct user_calls *calls, const struct user_frame *frame)
{
	return &calls->table->buckets[frame_hash(frame, BUCKET_BITS)];
}

/* Each refused call tries one bucket, so that none takes long. */
static noinline bool make_room(struct user_calls *calls)
{
	u32 bucket = atomic_inc_return(&calls->refusals) % (1 << BUCKET_BITS);
	struct user_call *hidden;

	if (!user_calls_lock(false))
		return false;
	hidden = calls_shed(&calls->table->buckets[bucket]);
	user_calls_unlock(calls);
	user_call_free(hidden);
	return hidden;
}

struct user_call *user_call_alloc(void)
{
	struct user_calls *calls = own_calls();
	struct user_call *call;

	if (!calls ||
	    (unlikely(atomic_read(&calls->count) * call_size > MAX_BYTES) && !make_room(calls)))
		return NULL;
	call = kmalloc(call_size, GFP_CALLS);
	if (call)
		atomic_inc(&calls->count);
	return call;
}

void user_call_free(struct user_call *call)
{
	if (call)
		atomic_sub(free_chain(call), &calls_of(current)->count);
}

/* A new process returns from its parent's calls too. */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	struct user_calls *from = parent->signal == child->signal ? NULL : calls_of(parent), *to;

	if (!from || !atomic_read(&from->count))
		return;
	to = create_calls(GFP_ATOMIC);
	if (!to) {
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, atomic_read(&from->count));
		return;
	}
	raw_spin_lock(&from->lock);
	to->table = from->table;
	if (to->table)
		refcount_inc(&to->table->users);
	atomic_set(&to->count, atomic_read(&from->count));
	raw_spin_unlock(&from->lock);
	thread_data_add(&processes, &to->data, child->signal);
}

/* Two threads may each take themselves for the last. */
static void forget_calls(struct user_calls *calls)
{
	if (!calls || xchg(&calls->is_gone, true))
		return;
	put_table(calls->table);
	thread_data_destroy(&calls->data);
}

static COMPAT_EXIT_HOOK(on_exit, task)
{
	rcu_read_lock();
	if (!atomic_read(&task->signal->live))
		forget_calls(calls_of(task));
	rcu_read_unlock();
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *file)
{
	forget_calls(calls_of(task));
}

static struct hook hooks[] = {
	HOOK(sched_process_exit, on_exit),
	HOOK(sched_process_exec, on_exec),
	HOOK(sched_process_fork, on_fork),
};

int user_calls_init(u32 saved_size)
{
	call_size = sizeof(struct user_call) + saved_size;
	return thread_table_init(&processes, sizeof(struct user_calls), false) ?:
		       hooks_attach(hooks, ARRAY_SIZE(hooks));
}

void user_calls_deinit(void)
{
	struct hlist_node *next;
	struct thread_data *data;
	size_t bucket;

	if (!call_size)
		return;
	hooks_detach(hooks, ARRAY_SIZE(hooks));
	thread_table_each(&processes, bucket, next, data)
		forget_calls(container_of(data, struct user_calls, data));
	thread_table_deinit(&processes);
	rcu_barrier();
}
