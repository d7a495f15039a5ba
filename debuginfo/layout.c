// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/layout.h"

#include "debuginfo/cpu/abi.h"
#include "debuginfo/object.h"

int kernel_distance(struct object *kernel, const char *from, uint64_t address, int64_t *distance,
		    struct failure *why)
{
	const struct symtab_entry *symbol = symtab_find(object_symtab(kernel), from);

	if (!symbol)
		return fail(why, "the kernel has no symbol '%s' by which to find its variables",
			    from);
	if (object_need_addresses(kernel, "locate a variable", why))
		return -1;
	*distance = (int64_t)(address - symbol->address);
	return 0;
}

static bool find_segment(const struct elf_file *file, uint32_t type, uint32_t flags,
			 GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
		if (segment->p_type == type && (segment->p_flags & flags) == flags)
			return true;
	return false;
}

int program_code_start(const struct object *program, uint64_t *address, uint64_t *offset,
		       struct failure *why)
{
	GElf_Phdr segment;

	if (!find_segment(program->data->file, PT_LOAD, PF_X, &segment))
		return fail(why, "%s has no code by which to find it in a process",
			    object_title(program));
	*address = segment.p_vaddr;
	*offset = segment.p_offset;
	return 0;
}

/* Some libraries can be run as well, so an interpreter proves nothing. */
static bool is_executable(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_DEBUG ||
		    (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)))
			return true;
	return file->header.e_type == ET_EXEC;
}

/* Whether a relocation is for one of the file's own thread variables. */
static bool locates_block(const struct cpu_abi *abi, const GElf_Rela *relocation, Elf_Data *symbols,
			  struct thread_block *block)
{
	uint32_t type = GELF_R_TYPE(relocation->r_info), index = GELF_R_SYM(relocation->r_info);
	GElf_Sym symbol = {};

	if (type != abi->thread_offset_relocation && type != abi->thread_module_relocation)
		return false;
	if (index && (!gelf_getsym(symbols, (int)index, &symbol) || symbol.st_shndx == SHN_UNDEF))
		return false;
	*block = (struct thread_block){ THREAD_BLOCK_DYNAMIC, relocation->r_offset, 0 };
	if (type == abi->thread_offset_relocation) {
		block->kind = THREAD_BLOCK_STATIC;
		block->offset = -(int64_t)(symbol.st_value + relocation->r_addend);
	}
	return true;
}

/* A library finds its own variables through its table of offsets, and so can we. */
static bool find_slot(const struct elf_file *file, struct thread_block *block)
{
	const struct cpu_abi *abi = cpu_abi(binary_cpu(file));
	GElf_Shdr header;
	GElf_Rela relocation;

	for (Elf_Scn *section = NULL; (section = elf_file_next(file, section, &header));) {
		Elf_Data *data, *symbols;

		if (header.sh_type != SHT_RELA)
			continue;
		data = elf_getdata(section, NULL);
		symbols = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (locates_block(abi, &relocation, symbols, block))
				return true;
	}
	return false;
}

int program_thread_block(const struct object *program, struct thread_block *block,
			 struct failure *why)
{
	const struct elf_file *file = program->data->file;
	GElf_Phdr segment;

	if (program->kind != OBJECT_PROGRAM || !find_segment(file, PT_TLS, 0, &segment))
		return fail(why, "%s has no thread-local variables", object_title(program));
	if (object_is_narrow(program))
		return fail(why, "the thread-local variables of 32-bit code cannot be found");
	if (is_executable(file)) {
		*block = (struct thread_block){
			.kind = THREAD_BLOCK_FIXED,
			.offset = cpu_abi(program->cpu)
					  ->first_thread_block(segment.p_vaddr, segment.p_memsz,
							       segment.p_align ?: 1),
		};
		return 0;
	}
	if (!find_slot(file, block))
		return fail(why, "nothing in %s shows where its thread-local variables are",
			    object_title(program));
	return 0;
}
