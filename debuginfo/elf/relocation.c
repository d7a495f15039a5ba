// SPDX-License-Identifier: GPL-2.0
/* Fills in the addresses in a module's file, as if its sections lay at their made-up ones. */
#include "debuginfo/cpu/abi.h"
#include "debuginfo/object.h"

/* The debug file may number its sections otherwise, so they go by their names. */
static uint64_t section_address(const struct object *module, const struct elf_file *file,
				size_t index)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(file->elf, index), &header) || !(header.sh_flags & SHF_ALLOC))
		return 0;
	vec_each_ref(section, &module->data->sections)
		if (streq(section->name, elf_file_section_name(file, &header)))
			return section->address;
	return 0;
}

static void relocate_section(const struct object *module, const struct elf_file *file,
			     Elf_Scn *section, const GElf_Shdr *header, const char *word)
{
	const struct cpu_abi *abi = cpu_abi(module->cpu);
	Elf_Scn *target = elf_getscn(file->elf, header->sh_info);
	Elf_Data *relocations = elf_getdata(section, NULL), *data;
	Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, header->sh_link), NULL);
	uint64_t start = section_address(module, file, header->sh_info);
	GElf_Shdr target_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(target, &target_header) ||
	    !strstr(elf_file_section_name(file, &target_header), word))
		return;
	if (target_header.sh_flags & SHF_COMPRESSED && elf_compress(target, 0, 0) < 0)
		return;
	data = elf_getdata(target, NULL);
	for (int i = 0; data && data->d_buf && gelf_getrela(relocations, i, &relocation); i++) {
		unsigned int size = abi->relocation_size(GELF_R_TYPE(relocation.r_info));
		uint64_t value;

		if (relocation.r_offset > data->d_size ||
		    size > data->d_size - relocation.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			continue;
		value = section_address(module, file, symbol.st_shndx) + symbol.st_value +
			relocation.r_addend;
		if (abi->relocation_is_relative(GELF_R_TYPE(relocation.r_info)))
			value -= start + relocation.r_offset;
		memcpy((char *)data->d_buf + relocation.r_offset, &value, size);
	}
}

void module_relocate(const struct object *module, const struct elf_file *file, const char *word)
{
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &header));)
		if (header.sh_type == SHT_RELA)
			relocate_section(module, file, at, &header, word);
}
