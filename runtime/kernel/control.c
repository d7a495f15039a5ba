// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/fdtable.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/uaccess.h>

#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/kernel/memory/anchor.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/control.h"
#include "runtime/kernel/oops.h"
#include "runtime/kernel/sources/perf/encodings.h"
#include "runtime/kernel/memory/guru.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/sources/uprobes/uprobe.h"
#include "runtime/kernel/sources/waiting.h"

#define POLL_MS 4
#define RUNNER_POLL_MS 100
#define BUFFER_SIZE (2 * SONDE_MAX_RECORD)

static struct proc_dir_entry *control_entry;
static atomic_t opened;
static struct file *control_file;
static struct sonde_run *run;
static bool run_over;

static DEFINE_MUTEX(reader_lock);
static void *read_buffer;
static DECLARE_WAIT_QUEUE_HEAD(reader_queue);
static struct timer_list reader_timer;

struct notice {
	struct list_head link;
	struct sonde_header record[];
};

/* The records of control_send(), under reader_lock. */
static LIST_HEAD(notices);

/* The runner is the thread of SONDE_MESSAGE_RUN. */
static DECLARE_WAIT_QUEUE_HEAD(runner_queue);
static bool runner_has_work;

void host_wake_reader(void)
{
	wake_up_interruptible(&reader_queue);
}

bool control_send(const struct kvec *parts, size_t count)
{
	struct notice *notice;
	size_t size = 0;
	void *next;

	for (size_t i = 0; i < count; i++)
		size += parts[i].iov_len;
	size = ALIGN(size, 8);
	notice = size <= SONDE_MAX_RECORD ? host_alloc(sizeof(*notice) + size, true) : NULL;
	if (!notice)
		return false;
	next = notice->record;
	for (size_t i = 0; i < count; next += parts[i++].iov_len)
		memcpy(next, parts[i].iov_base, parts[i].iov_len);
	notice->record->size = size;
	mutex_lock(&reader_lock);
	list_add_tail(&notice->link, &notices);
	mutex_unlock(&reader_lock);
	host_wake_reader();
	return true;
}

/* Moves as many as fit into the read buffer, and returns their size. */
static size_t take_notices(size_t room)
{
	struct notice *notice, *next;
	size_t used = 0;

	list_for_each_entry_safe(notice, next, &notices, link) {
		if (notice->record->size > room - used)
			break;
		memcpy(read_buffer + used, notice->record, notice->record->size);
		used += notice->record->size;
		list_del(&notice->link);
		kvfree(notice);
	}
	return used;
}

static void wake_runner(void)
{
	WRITE_ONCE(runner_has_work, true);
	wake_up(&runner_queue);
}

/* A handler may hold a run queue's lock, so it wakes nobody. This timer does that for it. */
static void poll_run(struct timer_list *timer)
{
	if (sonde_run_readable(run))
		host_wake_reader();
	if (!sonde_run_is_live(run))
		wake_runner();
	mod_timer(timer, jiffies + msecs_to_jiffies(POLL_MS));
}

static int is_control_file(const void *unused, struct file *file, unsigned int fd)
{
	return file == control_file;
}

bool host_wait(void)
{
	DEFINE_WAIT(wait);

	/*
	 * Other signals are not the runner's business, and its sleep is no load on the machine. It
	 * is frozen within write(), which to lockdep is a lock held; but nobody freezes procfs.
	 */
	prepare_to_wait(&runner_queue, &wait, TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE_UNSAFE);
	if (!READ_ONCE(runner_has_work))
		schedule_timeout(msecs_to_jiffies(RUNNER_POLL_MS));
	finish_wait(&runner_queue, &wait);
	WRITE_ONCE(runner_has_work, false);
	cond_resched();

	/* The runner's own write() keeps the file from being released when it is closed. */
	return !fatal_signal_pending(current) &&
	       iterate_fd(current->files, 0, is_control_file, NULL);
}

static int create_run(void)
{
	read_buffer = kvmalloc(BUFFER_SIZE, GFP_KERNEL);
	if (!read_buffer)
		return -ENOMEM;
	run = sonde_run_create(&sonde_script, nr_cpu_ids);
	if (!run) {
		kvfree(read_buffer);
		return -ENOMEM;
	}
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	int error;

	if (!capable(CAP_SYS_MODULE))
		return -EPERM;
	if (atomic_xchg(&opened, 1))
		return -EBUSY;
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	error = create_run();
	if (error) {
		module_put(THIS_MODULE);
		return error;
	}
	control_file = file;
	pids_init();
	guru_init();
	timer_setup(&reader_timer, poll_run, 0);
	mod_timer(&reader_timer, jiffies);
	/* Without a position to lock, read() need not wait for the runner's write(). */
	return stream_open(inode, file);
}

/* No write() is in progress, so nothing is armed. */
static int control_release(struct inode *inode, struct file *file)
{
	timer_delete_sync(&reader_timer);
	guru_deinit();
	anchors_deinit();
	sonde_run_destroy(run);
	while (take_notices(BUFFER_SIZE))
		;
	kvfree(read_buffer);
	encodings_deinit();
	pids_deinit();
	/* proc_remove() waits for this function, so its text outlives the reference. */
	module_put(THIS_MODULE);
	return 0;
}

static ssize_t obey(const struct sonde_header *message, size_t size)
{
	bool in_guest = message->type == SONDE_MESSAGE_RUN && message->flags & SONDE_RUN_IN_GUEST;
	int error;

	if (message->type == SONDE_MESSAGE_STOP && waiting_finish())
		return (ssize_t)size;
	if (in_guest)
		oops_wait_init();
	error = sonde_run_control(run, message, size);
	if (in_guest)
		oops_wait_deinit();
	if (!error && message->type == SONDE_MESSAGE_RUN) {
		smp_store_release(&run_over, true);
		host_wake_reader();
	}
	wake_runner();
	return error ?: (ssize_t)size;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	struct sonde_header *message, bare;
	ssize_t result;

	if (size < sizeof(bare) || size > SONDE_MAX_MESSAGE)
		return -EINVAL;
	/* A run must stop even when there is no memory for a copy of the request. */
	if (size == sizeof(bare))
		return copy_from_user(&bare, from, size) ? -EFAULT : obey(&bare, size);
	message = vmemdup_user(from, size);
	if (IS_ERR(message))
		return PTR_ERR(message);
	/* Core refuses a table that nobody wants. */
	if (message->type == SONDE_MESSAGE_TABLE && !images_take_table((void *)message, size)) {
		wake_runner();
		return size;
	}
	if (message->type == SONDE_MESSAGE_ENCODING)
		result = encodings_take((void *)message, size) ?: (ssize_t)size;
	else if (message->type == SONDE_MESSAGE_MORE_SITES)
		result = uprobes_add(run, (void *)message, size) ?: (ssize_t)size;
	else if (message->type == SONDE_MESSAGE_RULES)
		result = images_take_rules((void *)message, size) ?: (ssize_t)size;
	else
		result = obey(message, size);
	kvfree(message);
	return result;
}

static ssize_t copy_records(char __user *to, size_t room)
{
	ssize_t size;

	if (mutex_lock_interruptible(&reader_lock))
		return -ERESTARTSYS;
	room = min_t(size_t, room, BUFFER_SIZE);
	size = take_notices(room) ?: sonde_run_read(run, read_buffer, room);
	if (size) {
		if (!sonde_run_is_live(run))
			wake_runner();
		if (copy_to_user(to, read_buffer, size))
			size = -EFAULT;
	}
	mutex_unlock(&reader_lock);
	return size;
}

static bool read_is_ready(void)
{
	return READ_ONCE(run_over) || !list_empty(&notices) || sonde_run_readable(run);
}

static ssize_t control_read(struct file *file, char __user *to, size_t room, loff_t *pos)
{
	if (room < SONDE_MAX_RECORD)
		return -EINVAL;
	for (;;) {
		bool over = smp_load_acquire(&run_over);
		ssize_t size = copy_records(to, room);

		if (size || over)
			return size;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		cond_resched();
		if (wait_event_interruptible(reader_queue, read_is_ready()))
			return -ERESTARTSYS;
	}
}

static __poll_t control_poll(struct file *file, struct poll_table_struct *table)
{
	poll_wait(file, &reader_queue, table);
	return EPOLLOUT | EPOLLWRNORM | (read_is_ready() ? EPOLLIN | EPOLLRDNORM : 0);
}

static const struct proc_ops control_ops = {
	.proc_open = control_open,
	.proc_release = control_release,
	.proc_read = control_read,
	.proc_write = control_write,
	.proc_poll = control_poll,
};

int control_create(void)
{
	char path[sizeof(SONDE_CONTROL_PREFIX) + MODULE_NAME_LEN];

	snprintf(path, sizeof(path), SONDE_CONTROL_PREFIX "%s", THIS_MODULE->name);
	control_entry = proc_create(kbasename(path), 0600, NULL, &control_ops);
	return control_entry ? 0 : -ENOMEM;
}

void control_destroy(void)
{
	proc_remove(control_entry);
}
