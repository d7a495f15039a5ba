// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uprobes.h>

#include "runtime/kernel/compat.h"
#include "runtime/kernel/hook.h"
#include "runtime/kernel/source.h"
#include "runtime/kernel/thread_data.h"
#include "runtime/kernel/user_calls.h"

struct user_call {
	const void *function;
	unsigned long sp; /* at its first instruction; a tail call shares its caller's */
	bool is_jump;
	u64 saved[];
};

/* A forked child shares these with its parent, until either makes a call. */
struct call_array {
	refcount_t users;
	u32 capacity;
	struct rcu_head rcu;
	u64 calls[]; /* the outermost first */
};

struct call_stack {
	struct thread_data data;
	u32 depth;
	struct call_array *array;
};

static struct thread_table stacks;
static size_t call_size;

static struct user_call *call_at(const struct call_stack *stack, u32 index)
{
	return (void *)stack->array->calls + index * call_size;
}

static struct call_stack *find_stack(const struct task_struct *task)
{
	return thread_data_find(&stacks, task);
}

static struct call_stack *create_stack(const struct task_struct *task, gfp_t flags)
{
	struct call_stack *stack = thread_data_create(&stacks, flags);

	if (stack)
		thread_data_add(&stacks, &stack->data, task);
	return stack;
}

static void put_array(struct call_array *array)
{
	if (array && refcount_dec_and_test(&array->users))
		kfree_rcu(array, rcu);
}

static void destroy_stack(struct call_stack *stack)
{
	put_array(stack->array);
	thread_data_destroy(&stack->data);
}

/* Gives the stack an array of its own, with room for one more call. */
static bool make_room(struct call_stack *stack)
{
	struct call_array *old = stack->array, *new;
	u32 capacity;

	if (likely(old && stack->depth < old->capacity && refcount_read(&old->users) == 1))
		return true;
	capacity = roundup_pow_of_two(stack->depth + 1);
	new = kmalloc(sizeof(*new) + capacity * call_size, GFP_KERNEL | __GFP_NOWARN);
	if (!new)
		return false;
	refcount_set(&new->users, 1);
	new->capacity = capacity;
	if (old)
		memcpy(new->calls, old->calls, stack->depth * call_size);
	put_array(old);
	stack->array = new;
	return true;
}

/* The number of returns that the kernel awaits from calls with this stack pointer. */
static u32 awaited_at(unsigned long sp)
{
	const struct return_instance *instance = current->utask->return_instances;
	u32 count = 0;

	for (; instance && instance->stack <= sp; instance = instance->next)
		count += instance->stack == sp;
	return count;
}

/*
 * Forgets the calls that longjmp() has left, as seen from a new call at sp. Those deeper in the
 * stack are over. One at sp itself may have made a tail call, which the kernel has yet to find out;
 * but it has for the earlier ones, so no more are kept than it awaits.
 */
static void drop_abandoned(struct call_stack *stack, unsigned long sp)
{
	u32 first, keep;

	while (stack->depth && call_at(stack, stack->depth - 1)->sp < sp)
		stack->depth--;
	for (first = stack->depth; first && call_at(stack, first - 1)->sp == sp; first--)
		;
	if (likely(first == stack->depth))
		return;
	keep = min(stack->depth - first, awaited_at(sp));
	memmove(call_at(stack, first), call_at(stack, stack->depth - keep), keep * call_size);
	stack->depth = first + keep;
}

static __always_inline struct user_call *push(const void *function, unsigned long sp, bool is_jump)
{
	struct call_stack *stack = find_stack(current) ?: create_stack(current, GFP_KERNEL);
	struct user_call *call;

	if (!stack || !make_room(stack))
		return NULL;
	drop_abandoned(stack, sp);
	call = call_at(stack, stack->depth++);
	call->function = function;
	call->sp = sp;
	call->is_jump = is_jump;
	return call;
}

void *user_calls_push(const void *function, unsigned long sp)
{
	struct user_call *call = push(function, sp, false);

	return call ? call->saved : NULL;
}

void user_calls_push_jump(const void *function, unsigned long sp)
{
	push(function, sp, true);
}

/*
 * Every call below sp is over. The outermost of them have returned, the latest tail call first, and
 * longjmp() has left the others.
 */
bool user_calls_pop(const void *function, unsigned long sp, void **saved)
{
	struct call_stack *stack = find_stack(current);
	struct user_call *found = NULL;

	for (u32 i = stack ? stack->depth : 0; i-- && call_at(stack, i)->sp < sp;) {
		struct user_call *call = call_at(stack, i);

		if (call->function == function && (!found || call->sp > found->sp)) {
			found = call;
			stack->depth = i;
		}
	}
	*saved = found ? found->saved : NULL;
	return !found || !found->is_jump;
}

/* A new process returns from its parent's calls too. A new thread does not. */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	struct call_stack *from, *to;

	if (!child->utask)
		return;
	from = find_stack(parent);
	if (!from || !from->depth)
		return;
	to = create_stack(child, GFP_ATOMIC);
	if (!to) {
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, from->depth);
		return;
	}
	refcount_inc(&from->array->users);
	to->array = from->array;
	to->depth = from->depth;
}

static void forget_calls(const struct task_struct *task)
{
	struct call_stack *stack = find_stack(task);

	if (stack)
		destroy_stack(stack);
}

static COMPAT_EXIT_HOOK(on_exit, task)
{
	forget_calls(task);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *file)
{
	forget_calls(task);
}

static struct hook hooks[] = {
	HOOK(sched_process_exit, on_exit),
	HOOK(sched_process_exec, on_exec),
	HOOK(sched_process_fork, on_fork),
};

int user_calls_init(u32 saved_size)
{
	call_size = sizeof(struct user_call) + saved_size;
	return thread_table_init(&stacks, sizeof(struct call_stack), false) ?:
		       hooks_attach(hooks, ARRAY_SIZE(hooks));
}

void user_calls_deinit(void)
{
	struct hlist_node *next;
	struct thread_data *data;
	size_t bucket;

	hooks_detach(hooks, ARRAY_SIZE(hooks));
	thread_table_each(&stacks, bucket, next, data)
		destroy_stack(container_of(data, struct call_stack, data));
	thread_table_deinit(&stacks);
}
