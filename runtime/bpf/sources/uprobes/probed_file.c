// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/uprobes/probed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "port_uprobe.h"

/* The kernel's own code for it, which the C library does not know. */
#define ENOTSUPP 524

void probed_file_open(struct probed_file *file, const char *path)
{
	struct failure ignored;

	file->fd = open(path, O_PATH | O_CLOEXEC);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
	if (file->fd < 0 || elf_file_map(&file->elf, file->path, 0, &ignored))
		file->error = errno == ENOEXEC ? EISDIR : errno;
	else if (elf_file_parse(&file->elf))
		file->build_id = elf_file_build_id(&file->elf, &file->arena);
}

void probed_file_close(struct probed_file *file)
{
	elf_file_close(&file->elf);
	arena_deinit(&file->arena);
	close_fd(&file->fd);
}

bool probed_file_fits(const struct probed_file *file, const struct sonde_site *site)
{
	const char *expected = site_text(site->build_id);

	return !*expected || !strcasecmp(file->build_id ?: "", expected);
}

int probed_file_check(const struct probed_file *file, const struct sonde_site *site)
{
	const struct bytes image = file->elf.image;
	u8 code[CPU_INSTRUCTION_HEAD] = {};

	if (file->error)
		return file->error;
	if (!probed_file_fits(file, site) || site->offset >= image.size)
		return ESTALE;
	memcpy(code, (const u8 *)image.data + site->offset,
	       MIN(sizeof(code), image.size - site->offset));
	return cpu_uprobe_is_safe(code) ? 0 : ENOTSUPP;
}

/* A mapping that can be written to gets none. */
void probed_file_invite_breakpoints(struct probed_file *file)
{
	if (!file->error)
		mprotect((void *)file->elf.image.data, file->elf.image.size, PROT_READ);
}

static const char *describe_trouble(int error)
{
	switch (error) {
	case ENOENT:
		return "does not exist";
	case EISDIR:
		return "is not a regular file";
	case ESTALE:
		return "has changed since the script was compiled; compile it again";
	case ENOEXEC:
	case ENOTSUPP:
		return "has an instruction there that the kernel cannot probe";
	case EIO:
		return "is on a file system that takes no probes; copy it to another";
	case EACCES:
		return "may not be read by this user";
	default:
		return NULL;
	}
}

int refuse_probe(struct site_groups *groups, struct site_group *group, int error)
{
	const char *path = site_text(group_site(group)->object), *trouble = describe_trouble(error);

	if (trouble)
		return group_refuse(groups, group, "%s %s", path, trouble);
	return group_refuse(groups, group, "for %s the kernel answers: %s", path, strerror(error));
}
