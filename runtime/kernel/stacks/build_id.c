// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>
#include <linux/fs.h>
#include <linux/slab.h>

#include "runtime/kernel/stacks/build_id.h"
#include "runtime/kernel/compat/compat.h"

#define MAX_NOTES_SIZE (64 * 1024)

static void read_notes(struct build_id *id, struct file *file, loff_t offset, u64 size)
{
	void *notes;
	ssize_t length;

	size = min_t(u64, size, MAX_NOTES_SIZE);
	notes = kvmalloc(size, GFP_KERNEL);
	if (!notes)
		return;
	length = kernel_read(file, notes, size, &offset);
	if (length > 0)
		sonde_find_build_id(id->text, notes, length);
	kvfree(notes);
}

void build_id_of_kernel(struct build_id *id)
{
	struct file *file = filp_open("/sys/kernel/notes", O_RDONLY, 0);

	id->text[0] = '\0';
	if (IS_ERR(file))
		return;
	read_notes(id, file, 0, PAGE_SIZE);
	filp_close(file, NULL);
}

void build_id_of_module(struct build_id *id, const struct module *module)
{
	size_t size;
	const void *data = compat_module_rodata(module, &size);

	id->text[0] = '\0';
	sonde_find_build_id(id->text, data, size);
}

union file_header {
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

union segment_header {
	Elf32_Phdr narrow;
	Elf64_Phdr wide;
};

union section_header {
	Elf32_Shdr narrow;
	Elf64_Shdr wide;
};

#define FIELD(is_wide, header, name) ((is_wide) ? (header).wide.name : (header).narrow.name)

static bool read_at(struct file *file, void *to, size_t size, loff_t offset)
{
	return kernel_read(file, to, size, &offset) == size;
}

/* Go's linker puts the note in no segment of notes. */
static void search_sections(struct build_id *id, struct file *file, const union file_header *header,
			    bool wide)
{
	union section_header section;
	size_t size = wide ? sizeof(section.wide) : sizeof(section.narrow);

	for (u32 i = 0; i < FIELD(wide, *header, e_shnum) && !id->text[0]; i++) {
		if (!read_at(file, &section, size, FIELD(wide, *header, e_shoff) + i * size))
			return;
		if (FIELD(wide, section, sh_type) == SHT_NOTE)
			read_notes(id, file, FIELD(wide, section, sh_offset),
				   FIELD(wide, section, sh_size));
	}
}

void build_id_of_file(struct build_id *id, struct file *file)
{
	union segment_header segment;
	union file_header header;
	size_t size;
	bool wide;

	id->text[0] = '\0';
	if (!read_at(file, &header, sizeof(header), 0) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG))
		return;
	wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	size = wide ? sizeof(segment.wide) : sizeof(segment.narrow);
	for (u32 i = 0; i < FIELD(wide, header, e_phnum) && !id->text[0]; i++) {
		if (!read_at(file, &segment, size, FIELD(wide, header, e_phoff) + i * size))
			return;
		if (FIELD(wide, segment, p_type) == PT_NOTE)
			read_notes(id, file, FIELD(wide, segment, p_offset),
				   FIELD(wide, segment, p_filesz));
	}
	search_sections(id, file, &header, wide);
}
