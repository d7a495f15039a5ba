// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/elf/binary.h"

#include "debuginfo/kernel/unpack.h"
#include "lib/decompress.h"
#include "lib/elf/buffer.h"

#define SECTION_GAP 4096

static int refuse_other_format(const struct elf_file *file, struct failure *why)
{
	if (file->image.size < 2 || memcmp(file->image.data, "#!", 2) != 0)
		return fail(why, "'%s' is not an ELF file", file->path);
	failure_set(why, "'%s' is a script, not an ELF file", file->path);
	return remedy(why, "probe its interpreter, or the program that it starts");
}

const struct cpu *binary_cpu(const struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	const uint8_t class = header->e_ident[EI_CLASS];

	if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    (class != ELFCLASS64 && header->e_type == ET_REL))
		return NULL;
	return cpu_of_elf(header->e_machine, class);
}

static int refuse_cpu(const struct elf_file *file, const char *wanted, struct failure *why)
{
	return fail(why, "'%s' is built for another kind of machine than %s", file->path, wanted);
}

int binary_check_cpu(const struct elf_file *file, const struct cpu *cpu, struct failure *why)
{
	return binary_cpu(file) == cpu ? 0 : refuse_cpu(file, cpu->title, why);
}

static int refuse_unknown_cpu(const struct elf_file *file, struct failure *why)
{
	STRBUF(titles);

	for (size_t i = 0; i < N_CPU_IDS; i++)
		strbuf_addf(&titles, "%s%s", i ? " or " : "", known_cpus[i]->title);
	return refuse_cpu(file, titles.data, why);
}

static int parse(struct elf_file *file, struct failure *why)
{
	if (!is_elf(file->image))
		return refuse_other_format(file, why);
	if (!elf_file_parse(file))
		return fail(why, "'%s' is truncated or damaged", file->path);
	if (!binary_cpu(file))
		return refuse_unknown_cpu(file, why);
	if (!elf_file_is_whole(file))
		return fail(why, "'%s' is truncated or damaged", file->path);
	return 0;
}

int binary_unpack(struct elf_file *file, const char *path, struct bytes packed, struct failure *why)
{
	file->path = path;
	if (!is_compressed(packed.data, packed.size)) {
		if (unpack_with_program(path, packed, &file->unpacked, why))
			return -1;
	} else if (decompress(packed.data, packed.size, &file->unpacked)) {
		return fail(why, "'%s' is truncated or damaged", path);
	}
	file->image = strbuf_bytes(&file->unpacked);
	return parse(file, why);
}

int binary_open(struct elf_file *file, const char *path, unsigned int how, struct failure *why)
{
	ELF_FILE(outer);
	struct bytes packed;

	if (elf_file_map(&outer, path, how, why))
		return -1;
	packed = outer.image;
	if (!is_compressed(packed.data, packed.size))
		packed = boot_image_payload(packed);
	if (packed.size)
		return binary_unpack(file, path, packed, why);
	*file = outer;
	outer = (struct elf_file){};
	return parse(file, why);
}

bool binary_has_dwarf(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_info", &header) ||
	       elf_file_section(file, ".zdebug_info", &header);
}

void binary_lay_out(const struct elf_file *file, struct arena *arena, struct sections *sections)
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
