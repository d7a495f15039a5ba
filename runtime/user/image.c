// SPDX-License-Identifier: GPL-2.0
/* Loads shared objects of our own making at addresses of our choosing, which dlopen() cannot. */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "lib/elf/buffer.h"
#include "runtime/user/cpu.h"
#include "runtime/user/common/space.h"

extern const char inside_image[];

struct image {
	const char *file;
	u64 base;
};

static struct image runtime = { .file = inside_image };

static const Elf64_Ehdr *header_of(const struct image *image)
{
	return (const Elf64_Ehdr *)image->file;
}

static const Elf64_Shdr *section(const struct image *image, u32 index)
{
	return (const Elf64_Shdr *)(image->file + header_of(image)->e_shoff) + index;
}

static const Elf64_Phdr *segment(const struct image *image, u32 index)
{
	return (const Elf64_Phdr *)(image->file + header_of(image)->e_phoff) + index;
}

static const Elf64_Sym *symbol_at(const struct image *image, const Elf64_Shdr *table, u64 index,
				  const char **name)
{
	const Elf64_Sym *symbol = (const Elf64_Sym *)(image->file + table->sh_offset) + index;

	*name = image->file + section(image, table->sh_link)->sh_offset + symbol->st_name;
	return symbol;
}

static u64 find_symbol(const struct image *image, const char *wanted)
{
	for (u32 i = 0; i < header_of(image)->e_shnum; i++) {
		const Elf64_Shdr *table = section(image, i);
		const char *name;

		for (u64 n = 0;
		     table->sh_type == SHT_DYNSYM && n < table->sh_size / sizeof(Elf64_Sym); n++) {
			const Elf64_Sym *symbol = symbol_at(image, table, n, &name);

			if (symbol->st_shndx != SHN_UNDEF && streq(name, wanted))
				return image->base + symbol->st_value;
		}
	}
	return 0;
}

u64 inside_symbol(const char *name)
{
	return find_symbol(&runtime, name);
}

/* What the runtime takes from the agent, it calls only in begin and end handlers. */
static int resolve(const struct image *image, const Elf64_Shdr *table, u64 index, u64 *address,
		   struct failure *why)
{
	const char *name;
	const Elf64_Sym *symbol = symbol_at(image, table, index, &name);

	*address = symbol->st_shndx != SHN_UNDEF || !index ? image->base + symbol->st_value :
							     inside_symbol(name);
	if (*address)
		return 0;
	space.needs_libc |= image != &runtime;
	*address = (u64)dlsym(RTLD_DEFAULT, name);
	if (*address || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
		return 0;
	return fail(why, "cannot load the script: nothing defines '%s'", name);
}

static int relocate(const struct image *image, const Elf64_Shdr *table, struct failure *why)
{
	const Elf64_Rela *rows = (const Elf64_Rela *)(image->file + table->sh_offset);

	for (const Elf64_Rela *row = rows; row < rows + table->sh_size / sizeof(*row); row++) {
		u64 address;

		if (!cpu_is_address_relocation(ELF64_R_TYPE(row->r_info)) ||
		    row->r_offset > space.image_end - image->base - sizeof(address))
			return fail(why, "cannot load the script: it has a relocation of type %d",
				    (int)ELF64_R_TYPE(row->r_info));
		if (resolve(image, section(image, table->sh_link), ELF64_R_SYM(row->r_info),
			    &address, why))
			return -1;
		address += row->r_addend;
		memcpy((char *)image->base + row->r_offset, &address, sizeof(address));
	}
	return 0;
}

static int load_segment(const struct image *image, const Elf64_Phdr *part, struct failure *why)
{
	u64 start = image->base + part->p_vaddr / PAGE * PAGE;
	int protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
			 (part->p_flags & PF_X ? PROT_EXEC : 0);

	space.image_end = image->base + ROUND_UP(part->p_vaddr + part->p_memsz, PAGE);
	if (space_add_private(start, space.image_end - start, protection, why))
		return -1;
	memcpy((char *)image->base + part->p_vaddr, image->file + part->p_offset, part->p_filesz);
	return 0;
}

static int load(struct image *image, struct failure *why)
{
	const Elf64_Ehdr *header = header_of(image);

	image->base = space.image_end;
	for (u32 i = 0; i < header->e_phnum; i++)
		if (segment(image, i)->p_type == PT_LOAD &&
		    load_segment(image, segment(image, i), why))
			return -1;
	for (u32 i = 0; i < header->e_shnum; i++)
		if (section(image, i)->sh_type == SHT_RELA &&
		    relocate(image, section(image, i), why))
			return -1;
	return 0;
}

/* The file is code that the user has chosen to run, so this guards only against damage. */
static bool is_whole(const struct image *image, size_t size)
{
	const struct bytes contents = { image->file, size };
	const Elf64_Ehdr *header = header_of(image);

	if (!is_whole_elf64(contents) || memcmp(header, inside_image, EI_OSABI) != 0 ||
	    header->e_type != ET_DYN || header->e_machine != header_of(&runtime)->e_machine ||
	    !bytes_hold(contents, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	for (u32 i = 0; i < header->e_phnum; i++) {
		const Elf64_Phdr *part = segment(image, i);

		if (!bytes_hold(contents, part->p_offset, part->p_filesz) ||
		    part->p_vaddr > SPACE_ANCHORS / 2 ||
		    part->p_memsz > SPACE_ANCHORS / 2 - part->p_vaddr ||
		    part->p_filesz > part->p_memsz)
			return false;
	}
	return true;
}

const struct sonde_script *load_script(const void *file, size_t size, struct failure *why)
{
	struct image image = { .file = file };
	u64 script = 0;

	failure_set(why, "cannot load the script: the file is damaged");
	if (is_whole(&image, size) && !load(&runtime, why) && !load(&image, why))
		script = find_symbol(&image, "sonde_script");
	if (!script)
		failure_set_remedy(why, "if it was saved with -p4, build it again with this Sonde");
	vec_each(region, &space.regions) {
		if (script && mprotect((void *)region.start, region.size, region.protection)) {
			failure_set_errno(why, "cannot load the script");
			return NULL;
		}
	}
	return (const struct sonde_script *)script;
}

u64 vdso_clock_offset(void)
{
	const struct image vdso = { .file = (const char *)getauxval(AT_SYSINFO_EHDR) };

	return vdso.file ? find_symbol(&vdso, "__vdso_clock_gettime") : 0;
}

u64 vdso_find(const void *bytes, size_t size)
{
	const struct image vdso = { .file = (const char *)getauxval(AT_SYSINFO_EHDR) };
	const char *code = vdso.file ? vdso.file + vdso_clock_offset() : NULL;
	const char *found =
		code ? memmem(code, vdso.file + segment(&vdso, 0)->p_filesz - code, bytes, size) :
		       NULL;

	return found ? (u64)(found - vdso.file) : 0;
}

/* Its section headers come last. */
u64 vdso_size(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	return header && header->e_shnum ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) :
					   0;
}
