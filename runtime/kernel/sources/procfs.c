// SPDX-License-Identifier: GPL-2.0
/*
 * Sites that are files under /proc/systemtap/MODULE. Handlers run in the reader's or
 * writer's call.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "runtime/abi/procfs.h"
#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/group.h"

/* Shared with other modules, and there as long as any of them needs it. */
#define TOP "systemtap"
#define EMPTY_FOLDER_LINKS 2

static struct site_groups files;
static struct proc_dir_entry *folder;
static bool closing;

static bool is_write(const struct sonde_site *site)
{
	return site->flags & SONDE_SITE_WRITE;
}

/* The files are there before the begin handlers run, and others cannot run until those have. */
static int wait_until_live(void)
{
	while (sonde_run_is_starting(armed_run) && !READ_ONCE(closing))
		if (msleep_interruptible(1))
			return -ERESTARTSYS;
	return sonde_run_is_live(armed_run) ? 0 : -EIO;
}

static void run_handlers(const struct site_group *sites, bool writes, struct sonde_site_text *text)
{
	const struct group_member *member;

	group_each(member, sites)
		if (is_write(member->site) == writes)
			host_hit(member->site, text);
}

/* 0 if nothing handles reads. */
static u32 room_for_reads(const struct site_group *sites)
{
	const struct group_member *member;
	s64 room = 0;

	group_each(member, sites)
		if (!is_write(member->site))
			room = max(room, member->site->param[1] ?:
						 sonde_script.limits[SONDE_STP_PROCFS_BUFSIZE]);
	return min_t(s64, room, SONDE_MAX_FILE_SIZE);
}

static bool takes_writes(const struct site_group *sites)
{
	const struct group_member *member;

	group_each(member, sites)
		if (is_write(member->site))
			return true;
	return false;
}

static int show_text(struct seq_file *seq, void *unused)
{
	struct sonde_site_text text = {};
	int error;

	/* lseek() comes here too, for one who may only write. */
	if (!(seq->file->f_mode & FMODE_READ))
		return 0;
	error = wait_until_live();
	if (error)
		return error;
	text.size = seq_get_buf(seq, &text.data);
	text.data[0] = '\0';
	run_handlers(seq->private, false, &text);
	seq_commit(seq, text.length);
	return 0;
}

static int open_file(struct inode *inode, struct file *file)
{
	struct site_group *sites = pde_data(inode);
	u32 room = room_for_reads(sites);
	bool reads = file->f_mode & FMODE_READ;

	/* Permissions do not stop root. */
	if ((reads && !room) || (file->f_mode & FMODE_WRITE && !takes_writes(sites)))
		return -EACCES;
	return single_open_size(file, show_text, sites, reads ? room : 1);
}

/* Returns the size of the piece. */
static ssize_t write_piece(const struct site_group *sites, struct sonde_site_text *text,
			   const char __user *from, size_t size)
{
	size_t length = min_t(size_t, size, text->size - 1);
	int error = signal_pending(current) ? -ERESTARTSYS : wait_until_live();

	if (error)
		return error;
	if (copy_from_user(text->data, from, length))
		return -EFAULT;
	text->length = length;
	text->data[length] = '\0';
	run_handlers(sites, true, text);
	return length;
}

/* What is longer than a string comes in several hits. */
static ssize_t write_file(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	struct sonde_site_text text = { .size = sonde_script.limits[SONDE_MAXSTRINGLEN] };
	ssize_t piece = 0;
	size_t done = 0;

	text.data = kvmalloc(text.size, GFP_KERNEL);
	if (!text.data)
		return -ENOMEM;
	for (; done < size; done += piece) {
		piece = write_piece(pde_data(file_inode(file)), &text, from + done, size - done);
		if (piece < 0)
			break;
	}
	kvfree(text.data);
	return done ?: piece;
}

static const struct proc_ops file_ops = {
	.proc_open = open_file,
	.proc_read = seq_read,
	.proc_write = write_file,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

/* 0 if it does not exist. A folder of /proc has one link more for each folder within it. */
static u32 links_to_top(void)
{
	struct kstat stat = {};
	struct path path;

	if (kern_path("/proc/" TOP, 0, &path))
		return 0;
	vfs_getattr(&path, &stat, STATX_NLINK, AT_STATX_SYNC_AS_STAT);
	path_put(&path);
	return stat.nlink;
}

/*
 * procfs warns of a name that is taken and of a folder that is not empty, so looking and acting
 * must be one step. Our modules share no lock of their own, and borrow that of built-in parameters.
 */
static int create_folder(void)
{
	char path[sizeof(TOP "/") + MODULE_NAME_LEN];

	snprintf(path, sizeof(path), TOP "/%s", THIS_MODULE->name);
	kernel_param_lock(NULL);
	if (links_to_top() || proc_mkdir(TOP, NULL))
		folder = proc_mkdir(path, NULL);
	kernel_param_unlock(NULL);
	return folder ? 0 : -ENOMEM;
}

static void remove_folder(void)
{
	proc_remove(folder);
	kernel_param_lock(NULL);
	if (links_to_top() == EMPTY_FOLDER_LINKS)
		remove_proc_entry(TOP, NULL);
	kernel_param_unlock(NULL);
}

static const char *path_of(const struct site_group *sites)
{
	return site_text(group_site(sites)->symbol);
}

/* Whether one of the first files lies within the folder that starts a path. */
static bool is_folder_of_any(const char *path, size_t length, u32 n_files)
{
	for (u32 i = 0; i < n_files; i++) {
		const char *other = path_of(&files.items[i]);

		if (!strncmp(other, path, length) && other[length] == '/')
			return true;
	}
	return false;
}

static int create_file(u32 index)
{
	struct site_group *sites = &files.items[index];
	const struct group_member *member;
	const char *path = path_of(sites);
	char start[SONDE_MAX_FILE_PATH + 1];
	umode_t mode = 0;

	for (const char *end = path; (end = strchr(end + 1, '/'));) {
		strscpy(start, path, end - path + 1);
		if (!is_folder_of_any(path, end - path, index) && !proc_mkdir(start, folder))
			return -ENOMEM;
	}
	group_each(member, sites)
		mode |= member->site->param[0] & 0666;
	/* procfs takes a mode without permissions to mean 0444. */
	return proc_create_data(path, mode ?: 0400, folder, &file_ops, sites) ? 0 : -ENOMEM;
}

static int check_file(const struct site_group *sites)
{
	const struct sonde_site *site = group_site(sites);
	const char *path = path_of(sites);

	if (!sonde_file_path_ok(path) || site->object || site->offset)
		return -EINVAL;
	if (!is_folder_of_any(path, strlen(path), files.count))
		return 0;
	source_fail(site, "'%s' cannot be both a procfs file and a folder", path);
	return -EINVAL;
}

static int arm_files(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&files, sites, count, false);

	for (u32 i = 0; i < files.count && !error; i++)
		error = check_file(&files.items[i]);
	if (!error)
		error = create_folder();
	for (u32 i = 0; i < files.count && !error; i++)
		error = create_file(i);
	return error;
}

/* Removing a file waits for the calls in progress, and releases it wherever it is open. */
static void disarm_files(void)
{
	WRITE_ONCE(closing, true);
	if (folder)
		remove_folder();
	groups_deinit(&files);
}

const struct event_source procfs_source = {
	.id = SONDE_SOURCE_PROCFS,
	.arm = arm_files,
	.disarm = disarm_files,
};
