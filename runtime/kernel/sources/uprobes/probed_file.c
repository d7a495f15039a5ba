// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/slab.h>

#include "runtime/kernel/sources/uprobes/probed_file.h"

static LIST_HEAD(probed_files);

static int inspect(struct probed_file *probed, struct file *file)
{
	if (!S_ISREG(file_inode(file)->i_mode))
		return -EISDIR;
	build_id_of_file(&probed->id, file);
	probed->size = i_size_read(file_inode(file)) ?: 1;
	probed->address = vm_mmap(file, 0, probed->size, PROT_READ, MAP_PRIVATE, 0);
	return IS_ERR_VALUE(probed->address) ? (int)probed->address : 0;
}

static struct file *open_file(struct probed_file *probed)
{
	struct file *file =
		filp_open(probed->path, O_RDONLY | O_LARGEFILE | O_NONBLOCK | O_NOCTTY, 0);
	int error;

	if (IS_ERR(file))
		return file;
	error = inspect(probed, file);
	if (error) {
		fput(file);
		return ERR_PTR(error);
	}
	return file;
}

const struct probed_file *probed_file_get(const char *path)
{
	struct probed_file *probed;

	list_for_each_entry(probed, &probed_files, link)
		if (!probed->is_forgotten && !strcmp(probed->path, path))
			return probed;
	probed = kzalloc(sizeof(*probed), GFP_KERNEL);
	if (!probed)
		return NULL;
	probed->path = path;
	probed->file = open_file(probed);
	list_add(&probed->link, &probed_files);
	return probed;
}

void probed_files_forget_paths(void)
{
	struct probed_file *probed;

	list_for_each_entry(probed, &probed_files, link)
		probed->is_forgotten = true;
}

void probed_files_close(void)
{
	struct probed_file *probed, *next;

	list_for_each_entry_safe(probed, next, &probed_files, link) {
		if (!IS_ERR(probed->file)) {
			vm_munmap(probed->address, probed->size);
			fput(probed->file);
		}
		list_del(&probed->link);
		kfree(probed);
	}
}

const char *probed_file_trouble(int error)
{
	switch (error) {
	case -ENOENT:
		return "does not exist";
	case -EISDIR:
		return "is not a regular file";
	case -ESTALE:
		return "has changed since the script was compiled; compile it again";
	case -ENOEXEC:
	case -ENOTSUPP:
		return "has an instruction there that the kernel cannot probe";
	case -EIO:
		return "is on a file system that takes no probes; copy it to another";
	default:
		return NULL;
	}
}
