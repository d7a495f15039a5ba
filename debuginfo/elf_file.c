// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debuginfo/cpu.h"
#include "debuginfo/unpack.h"
#include "lib/decompress.h"

#define SECTION_GAP 4096
#define MAX_COPY_SIZE (256 << 20)

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->image.size && size <= file->image.size - offset;
}

static bool is_whole(const struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	GElf_Shdr section;

	if (!holds(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize) ||
	    !holds(file, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize))
		return false;
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &section));)
		if (section.sh_type != SHT_NOBITS &&
		    !holds(file, section.sh_offset, section.sh_size))
			return false;
	return true;
}

static int refuse_other_format(const struct elf_file *file, struct failure *why)
{
	if (file->image.size < 2 || memcmp(file->image.data, "#!", 2) != 0)
		return fail(why, "'%s' is not an ELF file", file->path);
	failure_set(why, "'%s' is a script, not an ELF file", file->path);
	return remedy(why, "probe its interpreter, or the program that it starts");
}

static bool runs_here(const GElf_Ehdr *header)
{
	if (header->e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return header->e_machine == cpu_elf_machine;
	return header->e_machine == cpu_narrow_elf_machine && header->e_type != ET_REL;
}

static int parse(struct elf_file *file, struct failure *why)
{
	if (file->image.size < SELFMAG || memcmp(file->image.data, ELFMAG, SELFMAG) != 0)
		return refuse_other_format(file, why);
	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)file->image.data, file->image.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return fail(why, "'%s' is truncated or damaged", file->path);
	if (!runs_here(&file->header))
		return fail(why, "'%s' is built for another kind of machine than %s", file->path,
			    cpu_name);
	if (!is_whole(file))
		return fail(why, "'%s' is truncated or damaged", file->path);
	return 0;
}

int elf_file_unpack(struct elf_file *file, const char *path, struct bytes packed,
		    struct failure *why)
{
	file->path = path;
	if (!is_compressed(packed.data, packed.size)) {
		if (unpack_with_program(path, packed, &file->unpacked, why))
			return -1;
	} else if (decompress(packed.data, packed.size, &file->unpacked)) {
		return fail(why, "'%s' is truncated or damaged", path);
	}
	file->image = (struct bytes){ file->unpacked.data, file->unpacked.len };
	return parse(file, why);
}

static void *map_copy(int fd, const struct stat *status)
{
	char *data = mmap(NULL, status->st_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct stat after;

	if (data == MAP_FAILED)
		return data;
	if (read(fd, data, status->st_size) == status->st_size && !fstat(fd, &after) &&
	    !memcmp(&after.st_mtim, &status->st_mtim, sizeof(after.st_mtim)))
		return data;
	munmap(data, status->st_size);
	errno = ETXTBSY;
	return MAP_FAILED;
}

/* The mapping is writable because libelf and relocation change it in place. */
static int map_file(const char *path, bool copy, struct bytes *image, struct failure *why)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(why, "cannot open '%s'", path);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return fail(why, "'%s' is not an ELF file", path);
	if (copy && status.st_size <= MAX_COPY_SIZE)
		data = map_copy(fd, &status);
	else
		data = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (data == MAP_FAILED)
		return fail_errno(why, "cannot read '%s'", path);
	*image = (struct bytes){ data, status.st_size };
	return 0;
}

static int open_file(struct elf_file *file, const char *path, bool copy, struct failure *why)
{
	struct bytes image = {}, packed;
	int status;

	if (map_file(path, copy, &image, why))
		return -1;
	packed = is_compressed(image.data, image.size) ? image : cpu_boot_payload(image);
	if (!packed.size) {
		*file = (struct elf_file){ .path = path, .image = image };
		return parse(file, why);
	}
	status = elf_file_unpack(file, path, packed, why);
	munmap((void *)image.data, image.size);
	return status;
}

int elf_file_open(struct elf_file *file, const char *path, struct failure *why)
{
	return open_file(file, path, false, why);
}

int elf_file_copy(struct elf_file *file, const char *path, struct failure *why)
{
	return open_file(file, path, true, why);
}

void elf_file_close(struct elf_file *file)
{
	dwarf_cfi_end(file->eh_frame);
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

	if (!elf_file_section(file, name, &header) ||
	    !holds(file, header.sh_offset, header.sh_size))
		return (struct bytes){};
	return (struct bytes){ file->image.data + header.sh_offset, header.sh_size };
}

bool elf_file_segment(const struct elf_file *file, uint64_t address, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return holds(file, segment->p_offset, segment->p_filesz);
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

bool elf_file_has_dwarf(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_info", &header) ||
	       elf_file_section(file, ".zdebug_info", &header);
}

const char *build_id_text(struct bytes id, struct arena *arena)
{
	STRBUF(text);

	for (size_t i = 0; i < id.size; i++)
		strbuf_addf(&text, "%02x", (uint8_t)id.data[i]);
	return id.size > 1 ? strbuf_copy(&text, arena) : NULL;
}

const char *elf_file_build_id(const struct elf_file *file, struct arena *arena)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);

	return size > 0 ? build_id_text((struct bytes){ id, size }, arena) : NULL;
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

void elf_file_lay_out(const struct elf_file *file, struct arena *arena, struct sections *sections)
{
	uint64_t next = SECTION_GAP;
	GElf_Shdr header;

	vec_push(arena, sections, { .name = "" });
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &header));) {
		struct section_address section = { .name = "" };

		if (header.sh_flags & SHF_ALLOC) {
			section.name = arena_strdup(arena, elf_file_section_name(file, &header));
			section.address = next;
			section.size = header.sh_size;
			next = ROUND_UP(next + header.sh_size + 1, SECTION_GAP);
		}
		vec_push(arena, sections, section);
	}
}
