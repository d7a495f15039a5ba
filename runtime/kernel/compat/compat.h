/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels is bridged here. Kbuild sets the SONDE_HAVE_ macros. */
#ifndef SONDE_KERNEL_COMPAT_COMPAT_H
#define SONDE_KERNEL_COMPAT_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

struct compat_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	loff_t semaphore; /* or 0 */
	struct uprobe *handle;
};

/*
 * Since 6.12 a uprobe is known by a handle, its removal and the wait for its handlers are two
 * calls, and its filter is not told why it is asked.
 */
#ifdef SONDE_HAVE_UPROBE_HANDLES

#define COMPAT_UPROBE_FILTER(name, mm) bool name(struct uprobe_consumer *self, struct mm_struct *mm)

static inline int compat_uprobe_register(struct compat_uprobe *probe)
{
	probe->handle =
		uprobe_register(probe->inode, probe->offset, probe->semaphore, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
}

static inline void compat_uprobe_unregister(struct compat_uprobe *probe)
{
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
}

static inline void compat_uprobe_wait(void)
{
	uprobe_unregister_sync();
}

#else

#define COMPAT_UPROBE_FILTER(name, mm) \
	bool name(struct uprobe_consumer *self, enum uprobe_filter_ctx why, struct mm_struct *mm)

static inline int compat_uprobe_register(struct compat_uprobe *probe)
{
	return uprobe_register_refctr(probe->inode, probe->offset, probe->semaphore,
				      &probe->consumer);
}

static inline void compat_uprobe_unregister(struct compat_uprobe *probe)
{
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
}

static inline void compat_uprobe_wait(void)
{
}

#endif

/* Since 6.13 a uprobe's handlers share a word for each call. */
#ifdef SONDE_HAVE_UPROBE_COOKIES
#define COMPAT_UPROBE_HANDLER(name, ...) int name(__VA_ARGS__, __u64 *cookie)
#else
#define COMPAT_UPROBE_HANDLER(name, ...) int name(__VA_ARGS__)
#endif

/* Since 6.16 the tracepoint sched_process_exit says whether the task is the last of its process. */
#ifdef SONDE_HAVE_EXIT_GROUP_DEAD
#define COMPAT_EXIT_HOOK(name, task) void name(void *unused, struct task_struct *task, bool last)
#else
#define COMPAT_EXIT_HOOK(name, task) void name(void *unused, struct task_struct *task)
#endif

/* kCFI, whose option lost its second word in 6.18. */
#define COMPAT_CHECKS_CALL_TYPES (IS_ENABLED(CONFIG_CFI) || IS_ENABLED(CONFIG_CFI_CLANG))

/* Since 6.7 return hooks come from a pool that an NMI can corrupt, if it takes many meanwhile. */
#ifdef OBJPOOL_NR_OBJECT_MAX
#define COMPAT_NMI_CAN_HOOK_RETURNS false
#else
#define COMPAT_NMI_CAN_HOOK_RETURNS true
#endif

/* Since 6.5 the handler of a return is told where that goes. */
#ifdef SONDE_HAVE_RETHOOK_ADDRESS
#define COMPAT_RETHOOK_HANDLER(name, node, regs) \
	void name(struct rethook_node *node, void *data, unsigned long to, struct pt_regs *regs)
#else
#define COMPAT_RETHOOK_HANDLER(name, node, regs) \
	void name(struct rethook_node *node, void *data, struct pt_regs *regs)
#endif

/* A module's read-only data. 6.4 split its one block of memory into one for each kind. */
static inline const void *compat_module_rodata(const struct module *module, size_t *size)
{
#ifdef for_each_mod_mem_type
	*size = module->mem[MOD_RODATA].size;
	return module->mem[MOD_RODATA].base;
#else
	*size = module->core_layout.ro_size - module->core_layout.text_size;
	return module->core_layout.base + module->core_layout.text_size;
#endif
}

/* Likewise where its code ends, or that of its init functions. */
static inline const void *compat_module_text_end(const struct module *module, bool init)
{
#ifdef for_each_mod_mem_type
	const struct module_memory *text = &module->mem[init ? MOD_INIT_TEXT : MOD_TEXT];

	return text->base + text->size;
#else
	const struct module_layout *layout = init ? &module->init_layout : &module->core_layout;

	return layout->base + layout->text_size;
#endif
}

/*
 * The path that a process opened, and when its contents last changed. Since 6.7 a file on an
 * overlay has a second path, and an inode's times are private.
 */
#ifdef SONDE_HAVE_BACKING_FILES
#define compat_file_path(file) file_user_path(file)
#define compat_inode_mtime(inode) inode_get_mtime(inode)
#else
#define compat_file_path(file) (&(file)->f_path)
#define compat_inode_mtime(inode) ((inode)->i_mtime)
#endif

/* 6.13 gave a timer its function from the start, and 6.15 took the old way away. */
#ifndef SONDE_HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, handler, clock, mode) \
	(hrtimer_init(timer, clock, mode), (void)((timer)->function = (handler)))
#endif

/* Renamed in 6.2. */
#ifndef SONDE_HAVE_TIMER_DELETE
#define timer_delete_sync del_timer_sync
#endif

/* Renamed in 6.17. */
#ifndef SONDE_HAVE_DEFAULT_WORKQUEUE
#define system_dfl_wq system_unbound_wq
#endif

/* Since 7.0 the kernel measures a line for ftrace's buffer itself. */
#ifdef SONDE_HAVE_TRACE_PUTS_SIZE
#define compat_trace_puts(line) __trace_puts(_THIS_IP_, line, strlen(line))
#else
#define compat_trace_puts(line) __trace_puts(_THIS_IP_, line)
#endif

/* Since 6.16 a task's vector state follows it in memory. x86_task_fpu() may not be exported. */
#ifdef SONDE_HAVE_FPU_AFTER_TASK
#define compat_task_fpu(task) ((struct fpu *)((task) + 1))
#else
#define compat_task_fpu(task) (&(task)->thread.fpu)
#endif

/*
 * Releases a reader's hold, unless that might have to wake a writer. Only a real-time kernel's lock
 * can tell: its count comes down to 1 only for the last reader that a writer waits for.
 */
static inline bool compat_up_read_without_waking(struct rw_semaphore *lock)
{
#ifdef CONFIG_PREEMPT_RT
	return atomic_add_unless(&lock->rwbase.readers, -1, 1);
#else
	return false;
#endif
}

/*
 * Has a task do some work before it next runs in user mode. Only Debian exports task_work_add().
 * The task must be the current one, or a child that has yet to run, so that it needs no waking and
 * cannot close its list meanwhile.
 */
static inline bool compat_task_work_add(struct task_struct *task, struct callback_head *work)
{
	if (task->flags & PF_EXITING)
		return false;
	work->next = READ_ONCE(task->task_works);
	while (!try_cmpxchg(&task->task_works, &work->next, work))
		;
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
	return true;
}

/* A task that uses mm, or NULL; under RCU. Only the memory controller keeps a note of one. */
static inline struct task_struct *compat_mm_user(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	return rcu_dereference(mm->owner);
#else
	struct task_struct *process, *thread;

	for_each_process_thread(process, thread)
		if (READ_ONCE(thread->mm) == mm && !(thread->flags & PF_KTHREAD))
			return thread;
	return NULL;
#endif
}

#endif
