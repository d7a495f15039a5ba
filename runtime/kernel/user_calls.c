// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uprobes.h>

#include "runtime/kernel/hook.h"
#include "runtime/kernel/source.h"
#include "runtime/kernel/thread_data.h"
#include "runtime/kernel/user_calls.h"

struct user_call {
	const void *function;
	unsigned long sp; /* at its first instruction; a tail call shares its caller's */
	u64 saved[];
};

struct call_stack {
	struct thread_data data;
	u32 depth, capacity;
	void *calls; /* the outermost first */
};

static struct thread_table stacks;
static size_t call_size;

static struct user_call *call_at(const struct call_stack *stack, u32 index)
{
	return stack->calls + index * call_size;
}

static struct call_stack *find_stack(const struct task_struct *task)
{
	return thread_data_find(&stacks, task);
}

static struct call_stack *create_stack(const struct task_struct *task, gfp_t flags)
{
	return thread_data_create(&stacks, task, sizeof(struct call_stack), flags);
}

static void destroy_stack(struct call_stack *stack)
{
	kfree(stack->calls);
	thread_data_destroy(&stack->data);
}

static bool reserve(struct call_stack *stack, u32 depth, gfp_t flags)
{
	u32 capacity;
	void *calls;

	if (likely(depth <= stack->capacity))
		return true;
	capacity = roundup_pow_of_two(depth);
	calls = krealloc(stack->calls, capacity * call_size, flags | __GFP_NOWARN);
	if (!calls)
		return false;
	stack->calls = calls;
	stack->capacity = capacity;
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

void *user_calls_push(const void *function, unsigned long sp)
{
	struct call_stack *stack = find_stack(current) ?: create_stack(current, GFP_KERNEL);
	struct user_call *call;

	if (!stack)
		return NULL;
	drop_abandoned(stack, sp);
	if (!reserve(stack, stack->depth + 1, GFP_KERNEL))
		return NULL;
	call = call_at(stack, stack->depth++);
	call->function = function;
	call->sp = sp;
	return call->saved;
}

/*
 * Every call below sp is over. The outermost of them have returned, the latest tail call first, and
 * longjmp() has left the others.
 */
void *user_calls_pop(const void *function, unsigned long sp)
{
	struct call_stack *stack = find_stack(current);
	struct user_call *found = NULL;

	if (!stack)
		return NULL;
	for (u32 i = stack->depth; i-- && call_at(stack, i)->sp < sp;) {
		struct user_call *call = call_at(stack, i);

		if (call->function == function && (!found || call->sp > found->sp)) {
			found = call;
			stack->depth = i;
		}
	}
	return found ? found->saved : NULL;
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
	if (!to || !reserve(to, from->depth, GFP_ATOMIC)) {
		sonde_run_lose(armed_run, SONDE_LOST_USER_RETURNS, from->depth);
		return;
	}
	memcpy(to->calls, from->calls, from->depth * call_size);
	to->depth = from->depth;
}

static void on_exit(void *unused, struct task_struct *task)
{
	struct call_stack *stack = find_stack(task);

	if (stack)
		destroy_stack(stack);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *file)
{
	on_exit(unused, task);
}

static struct hook hooks[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
};

int user_calls_init(u32 saved_size)
{
	call_size = sizeof(struct user_call) + saved_size;
	return hooks_attach(hooks, ARRAY_SIZE(hooks));
}

void user_calls_deinit(void)
{
	struct hlist_node *next;
	struct thread_data *data;
	size_t bucket;

	hooks_detach(hooks, ARRAY_SIZE(hooks));
	thread_table_each(&stacks, bucket, next, data)
		destroy_stack(container_of(data, struct call_stack, data));
}
