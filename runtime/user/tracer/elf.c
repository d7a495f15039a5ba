// SPDX-License-Identifier: GPL-2.0
/* A program or library, as its segments describe it. */
#include <errno.h>
#include <fcntl.h>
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

bool find_segment(const struct file *file, u32 type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(file->elf, (*index)++, segment))
		if (segment->p_type == type && segment->p_offset <= file->size &&
		    segment->p_filesz <= file->size - segment->p_offset)
			return true;
	return false;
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

struct file *open_file(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct file *file = arena_new(&tracer.arena, struct file);
	GElf_Phdr segment;

	file->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!file->elf)
		return NULL;
	file->id = file_id_of(path);
	file->path = arena_strdup(&tracer.arena, path);
	file->bytes = (const u8 *)elf_rawfile(file->elf, &file->size);
	file->start = file->code_start = U64_MAX;
	for (int i = 0; find_segment(file, PT_LOAD, &i, &segment);) {
		vec_push(&tracer.arena, &file->segments, segment);
		file->start = MIN(file->start, segment.p_vaddr);
		file->end = MAX(file->end, segment.p_vaddr + segment.p_memsz);
		if (!(segment.p_flags & PF_X))
			continue;
		file->code_start = MIN(file->code_start, segment.p_vaddr);
		file->code_end = MAX(file->code_end, segment.p_vaddr + segment.p_filesz);
	}
	elf_cntl(file->elf, ELF_C_FDDONE);
	errno = ENOEXEC;
	return file->code_end && file->code_end - file->code_start < 2 * MAX_REACH ? file : NULL;
}

static void read_build_id(Elf_Data *notes, struct strbuf *id)
{
	size_t at = 0, name, contents;
	GElf_Nhdr note;

	while (notes && !id->len && (at = gelf_getnote(notes, at, &note, &name, &contents)))
		for (u32 n = 0; note.n_type == NT_GNU_BUILD_ID && n < note.n_descsz &&
				note.n_namesz == sizeof(ELF_NOTE_GNU);
		     n++)
			strbuf_addf(id, "%02x", ((const u8 *)notes->d_buf)[contents + n]);
}

bool has_build_id(const struct file *file, const char *wanted)
{
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;
	STRBUF(id);

	for (int i = 0; !id.len && find_segment(file, PT_NOTE, &i, &segment);)
		read_build_id(elf_getdata_rawchunk(file->elf, (s64)segment.p_offset,
						   segment.p_filesz,
						   segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
			      &id);
	/* Go's linker puts the note in no segment of notes. */
	while (!id.len && (section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_build_id(elf_getdata(section, NULL), &id);
	return !*wanted || streq(strbuf_str(&id), wanted);
}
