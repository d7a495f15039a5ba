// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/stacks/files.h"

#include "runtime/bpf/inside/tasks.h"

#include "port_vdso.h"

#define MAX_PATH_STEPS 512
/* One of these marks a backing file, in each kernel that has them. */
#define MAY_BE_BACKING (3 << 24)
#define MNT_INTERNAL_NAMESPACE ((u64)-22)

s64 bpf_send(s64 ring, const void *data, u64 size, u64 flags) HELPER(ringbuf_output, "mbzk");

static u64 time_of_change(u64 inode)
{
	if (HAS(inode, i_mtime_sec))
		return FIELD(inode, inode, i_mtime_sec) << 30 ^ FIELD(inode, inode, i_mtime_nsec);
	if (HAS(inode, __i_mtime))
		return FIELD(inode, inode, __i_mtime.tv_sec) << 30 ^
		       FIELD(inode, inode, __i_mtime.tv_nsec);
	return FIELD(inode, inode, i_mtime.tv_sec) << 30 ^ FIELD(inode, inode, i_mtime.tv_nsec);
}

static u64 key_of_file(u64 file)
{
	u64 inode = FIELD(file, file, f_inode), key = scramble(FIELD(inode, inode, i_sb));

	key = scramble(key + FIELD(inode, inode, i_ino));
	key = scramble(key + FIELD(inode, inode, i_generation));
	key = scramble(key + FIELD(inode, inode, i_size));
	return scramble(key + time_of_change(inode));
}

static u64 mount_of(u64 path)
{
	return FIELD(path, path, mnt) - OFFSET_OF(mount, mnt);
}

/* What is mapped from an overlay is a file of one of its layers, which has both paths. */
static u64 path_of(u64 file)
{
	u64 path = file + OFFSET_OF(file, f_path);

	if (HAS(backing_file, user_path) && FIELD(file, file, f_mode) & MAY_BE_BACKING &&
	    FIELD(mount_of(path), mount, mnt_ns) == MNT_INTERNAL_NAMESPACE)
		return file + OFFSET_OF(backing_file, user_path);
	return path;
}

/* Returns the new start, or NULL if there is no room after the buffer's. */
static char *prepend_name(const char *buffer, char *start, u64 dentry)
{
	u64 length = FIELD(dentry, dentry, d_name.len);

	if (length >= (u64)(start - buffer))
		return NULL;
	start -= length + 1;
	*start = '/';
	return bpf_read_kernel(start + 1, length, FIELD(dentry, dentry, d_name.name)) ? NULL :
											start;
}

/* As the task sees it. Ends at the end of the buffer. */
static const char *spell_path(char buffer[MAX_FILE_NAME], u64 task, u64 path)
{
	u64 root = FIELD(task, task_struct, fs) + OFFSET_OF(fs_struct, root);
	u64 root_mount = mount_of(root), root_dentry = FIELD(root, path, dentry);
	u64 mount = mount_of(path), dentry = FIELD(path, path, dentry);
	char *start = buffer + MAX_FILE_NAME - 1;

	*start = '\0';
	for (u32 i = 0; start && i < MAX_PATH_STEPS; i++) {
		u64 parent = FIELD(dentry, dentry, d_parent);

		if (dentry == root_dentry && mount == root_mount)
			return start;
		if (dentry != FIELD(mount, mount, mnt.mnt_root)) {
			start = prepend_name(buffer, start, dentry);
			if (dentry == parent)
				break;
			dentry = parent;
		} else if (mount != FIELD(mount, mount, mnt_parent)) {
			dentry = FIELD(mount, mount, mnt_mountpoint);
			mount = FIELD(mount, mount, mnt_parent);
		} else {
			break;
		}
	}
	return start ?: "?";
}

static void give_name(struct known_file *known, const char *name, u32 size)
{
	struct sonde_image *image = file_pool_alloc(FILES, sizeof(*image) + size), *none = NULL;

	if (!image)
		return;
	image->is_unread = true;
	image->name = memcpy(image + 1, name, size);
	__atomic_compare_exchange_n(&known->image, &none, image, false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
}

/* A request that finds no room is made again by the next hit. */
static OUT_OF_LINE void send(struct file_request *request, const char *name)
{
	struct known_file *known = request->file;
	u32 before = load_relaxed(&known->requested), size = string_length(name) + 1;

	if (before >= request->stage || (request->pid && known->failed_for == request->pid) ||
	    !__atomic_compare_exchange_n(&known->requested, &before, request->stage, false,
					 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return;
	memmove(request->name, name, size);
	if (!load_acquire(&known->image))
		give_name(known, request->name, size);
	if (bpf_send(SETTING(file_requests), request, offsetof(struct file_request, name) + size,
		     0))
		store_relaxed(&known->requested, before);
	else
		__atomic_fetch_add(&FILES->n_requests, 1, __ATOMIC_RELAXED);
}

enum file_stage stage_for(u64 task)
{
	return scope_has_process((u32)FIELD(task, task_struct, tgid)) ? FILE_ANSWERED : FILE_READ;
}

/* Without a file, it is for the vdso. */
static OUT_OF_LINE void request_for(u64 task, struct known_file *known, u64 file,
				    const struct span *span)
{
	s64 pid = process_id_of(task);
	struct file_request request;

	request.file = known;
	request.start = span->start;
	request.end = span->end;
	request.size = FIELD(FIELD(file, file, f_inode), inode, i_size);
	request.pid = (s32)MAX(pid, 0);
	request.kind = file ? SONDE_IMAGE_FILE : SONDE_IMAGE_MEMORY;
	request.stage = stage_for(task);
	send(&request, file ? spell_path(request.name, task, path_of(file)) : "vdso");
}

static struct known_file *meet(u64 task, u64 key, u64 file, const struct span *span)
{
	struct known_file *known = file_with_key(FILES, key);

	if (known && load_relaxed(&known->requested) < FILE_ANSWERED &&
	    load_relaxed(&known->requested) < stage_for(task))
		request_for(task, known, file, span);
	return known;
}

struct known_file *file_to_be_mapped(u64 task, u64 file)
{
	return meet(task, key_of_file(file), file, &(struct span){});
}

struct known_file *file_of_span(u64 task, const struct span *span)
{
	u64 file = FIELD(span->vma, vm_area_struct, vm_file), vdso;

	if (file)
		return meet(task, key_of_file(file), file, span);
	vdso = vdso_variant_at(FIELD(task, task_struct, mm), span->start);
	return vdso ? meet(task, scramble(vdso), 0, span) : NULL;
}

struct known_file *file_of_module(const char *name)
{
	struct known_file *known = file_with_key(FILES, key_of_module(name));
	struct file_request request;

	if (known && !load_relaxed(&known->requested)) {
		memset(&request, 0, offsetof(struct file_request, name));
		request.file = known;
		request.kind = SONDE_IMAGE_KERNEL;
		request.stage = FILE_ANSWERED;
		send(&request, name);
	}
	return known;
}

static u64 own_file(u64 fd)
{
	return peek(FIELD(FIELD(CURRENT(files), files_struct, fdt), fdtable, fd) + fd * 8, 8);
}

/*
 * Answers with two keys of a file that the agent has open, and has mapped at the address in
 * words[0]. They differ on an overlay.
 */
ENTRY(find_file_keys, u64 fd)
{
	u64 vma = find_span(CURRENT(mm), context->words[0]).vma;

	context->words[0] = key_of_file(own_file(fd));
	context->words[1] = key_of_file(FIELD(vma, vm_area_struct, vm_file));
}

/* Answers with the address of the value of an array that the agent has open. */
ENTRY(find_array, u64 fd)
{
	context->words[0] = FIELD(own_file(fd), file, private_data) + OFFSET_OF(bpf_array, value);
}
