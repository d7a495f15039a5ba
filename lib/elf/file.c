// SPDX-License-Identifier: GPL-2.0
#include "lib/elf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/probed.h"

#define MAX_COPY_SIZE (256 << 20)

static void *map_copy(int fd, const struct stat *status)
{
	char *data = mmap(NULL, status->st_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct stat after;

	if (data == MAP_FAILED)
		return data;
	if (!read_all_at(fd, data, status->st_size, 0) && !fstat(fd, &after) &&
	    !memcmp(&after.st_mtim, &status->st_mtim, sizeof(after.st_mtim)))
		return data;
	munmap(data, status->st_size);
	errno = ETXTBSY;
	return MAP_FAILED;
}

/* The mapping is writable because libelf and relocation change it in place. */
int elf_file_map(struct elf_file *file, const char *path, unsigned int how, struct failure *why)
{
	autoclose int fd = how & ELF_PROBED ? probed_open(path) :
					      open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(why, "cannot open '%s'", path);
	if (!S_ISREG(status.st_mode) || !status.st_size) {
		failure_set(why, "'%s' is not an ELF file", path);
		errno = ENOEXEC;
		return -1;
	}
	if (how & ELF_COPY && status.st_size <= MAX_COPY_SIZE)
		data = map_copy(fd, &status);
	else
		data = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (data == MAP_FAILED)
		return fail_errno(why, "cannot read '%s'", path);
	*file = (struct elf_file){ .path = path, .image = { data, status.st_size } };
	return 0;
}

bool elf_file_parse(struct elf_file *file)
{
	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)file->image.data, file->image.size);
	return file->elf && gelf_getehdr(file->elf, &file->header);
}

bool elf_file_is_whole(const struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	GElf_Shdr section;

	if (!bytes_hold(file->image, header->e_phoff,
			(uint64_t)header->e_phnum * header->e_phentsize) ||
	    !bytes_hold(file->image, header->e_shoff,
			(uint64_t)header->e_shnum * header->e_shentsize))
		return false;
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &section));)
		if (section.sh_type != SHT_NOBITS &&
		    !bytes_hold(file->image, section.sh_offset, section.sh_size))
			return false;
	return true;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->image.data && !file->unpacked.data)
		munmap((void *)file->image.data, file->image.size);
	strbuf_deinit(&file->unpacked);
	*file = (struct elf_file){};
}

Elf_Scn *elf_file_next(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	section = elf_nextscn(file->elf, section);
	return section && gelf_getshdr(section, header) ? section : NULL;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, header));)
		if (header->sh_type != SHT_NOBITS &&
		    streq(elf_file_section_name(file, header), name))
			return at;
	return NULL;
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, header));)
		if (header->sh_type == type)
			return at;
	return NULL;
}

struct bytes elf_file_contents(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	if (!elf_file_section(file, name, &header))
		return (struct bytes){};
	return bytes_part(file->image, header.sh_offset, header.sh_size);
}

bool elf_file_next_segment(const struct elf_file *file, uint32_t type, int *index,
			   GElf_Phdr *segment)
{
	while (gelf_getphdr(file->elf, (*index)++, segment))
		if (segment->p_type == type &&
		    bytes_hold(file->image, segment->p_offset, segment->p_filesz))
			return true;
	return false;
}

bool elf_file_segment(const struct elf_file *file, uint64_t address, GElf_Phdr *segment)
{
	for (int i = 0; elf_file_next_segment(file, PT_LOAD, &i, segment);)
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

struct bytes elf_file_at(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr segment;
	uint64_t skipped;

	if (!elf_file_segment(file, address, &segment))
		return (struct bytes){};
	skipped = address - segment.p_vaddr;
	return (struct bytes){ file->image.data + segment.p_offset + skipped,
			       segment.p_filesz - skipped };
}

const char *build_id_text(struct bytes id, struct arena *arena)
{
	STRBUF(text);

	for (size_t i = 0; i < id.size; i++)
		strbuf_addf(&text, "%02x", (uint8_t)id.data[i]);
	return id.size > 1 ? strbuf_copy(&text, arena) : NULL;
}

const char *build_id_in_notes(struct bytes notes, struct arena *arena)
{
	for (size_t at = 0; at + sizeof(GElf_Nhdr) <= notes.size;) {
		size_t name = at + sizeof(GElf_Nhdr), contents;
		GElf_Nhdr note;

		memcpy(&note, notes.data + at, sizeof(note));
		contents = name + ROUND_UP((size_t)note.n_namesz, 4);
		at = contents + ROUND_UP((size_t)note.n_descsz, 4);
		if (at <= notes.size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes.data + name, ELF_NOTE_GNU, note.n_namesz))
			return build_id_text((struct bytes){ notes.data + contents, note.n_descsz },
					     arena);
	}
	return NULL;
}

/* Go's linker puts the note in no segment of notes, and a stripped file may have no sections. */
const char *elf_file_build_id(const struct elf_file *file, struct arena *arena)
{
	const char *id = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; !id && (at = elf_file_next(file, at, &header));)
		if (header.sh_type == SHT_NOTE)
			id = build_id_in_notes(
				bytes_part(file->image, header.sh_offset, header.sh_size), arena);
	for (int i = 0; !id && elf_file_next_segment(file, PT_NOTE, &i, &segment);)
		id = build_id_in_notes(bytes_part(file->image, segment.p_offset, segment.p_filesz),
				       arena);
	return id;
}
