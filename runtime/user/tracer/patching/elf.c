// SPDX-License-Identifier: GPL-2.0
/* A program or library, as its segments describe it. */
#include <errno.h>
#include <sys/stat.h>

#include "runtime/user/tracer/tracer.h"

struct file_id file_id_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? (struct file_id){} :
				     (struct file_id){ status.st_dev, status.st_ino };
}

const u8 *file_bytes(const struct file *file, u64 address, size_t *available)
{
	vec_each_ref(segment, &file->segments) {
		u64 into = address - segment->p_vaddr;

		if (into >= segment->p_filesz)
			continue;
		*available = segment->p_filesz - into;
		return file->bytes + segment->p_offset + into;
	}
	return NULL;
}

u64 file_address(const struct file *file, u64 offset)
{
	vec_each_ref(segment, &file->segments)
		if (offset - segment->p_offset < segment->p_filesz)
			return segment->p_vaddr + offset - segment->p_offset;
	return 0;
}

struct file_id program_of(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/exe", tid);

	return file_id_of(path);
}

bool is_program(struct file_id program, const char *path)
{
	struct file_id wanted;

	if (!*path)
		return true;
	wanted = file_id_of(path);
	return wanted.device == program.device && wanted.inode == program.inode;
}

static void read_segments(struct file *file)
{
	GElf_Phdr segment;

	file->bytes = (const u8 *)file->elf.image.data;
	file->start = file->code_start = U64_MAX;
	for (int i = 0; elf_file_next_segment(&file->elf, PT_LOAD, &i, &segment);) {
		vec_push(&tracer.arena, &file->segments, segment);
		file->start = MIN(file->start, segment.p_vaddr);
		file->end = MAX(file->end, segment.p_vaddr + segment.p_memsz);
		if (!(segment.p_flags & PF_X))
			continue;
		file->code_start = MIN(file->code_start, segment.p_vaddr);
		file->code_end = MAX(file->code_end, segment.p_vaddr + segment.p_filesz);
	}
}

struct file *open_file(const char *path)
{
	struct file *file = arena_new(&tracer.arena, struct file);
	struct failure ignored;

	file->id = file_id_of(path);
	file->path = arena_strdup(&tracer.arena, path);
	if (elf_file_map(&file->elf, file->path, 0, &ignored))
		return NULL;
	if (elf_file_parse(&file->elf))
		read_segments(file);
	if (file->code_end && file->code_end - file->code_start < 2 * MAX_REACH)
		return file;
	elf_file_close(&file->elf);
	errno = ENOEXEC;
	return NULL;
}

bool has_build_id(const struct file *file, const char *wanted)
{
	return !*wanted || streq(elf_file_build_id(&file->elf, &tracer.arena) ?: "", wanted);
}
