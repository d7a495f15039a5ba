// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debuginfo/kernel/kernel_compat.h"
#include "debuginfo/object.h"

struct debuginfo *debuginfo_create(struct arena *arena, const struct kernel *kernel)
{
	struct debuginfo *debuginfo = arena_new(arena, struct debuginfo);

	debuginfo->arena = arena;
	debuginfo->kernel = kernel;
	return debuginfo;
}

void debuginfo_destroy(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	vec_each(dwarf, &debuginfo->dwarves)
		dwarf_end(dwarf);
	vec_each(eh_frame, &debuginfo->eh_frames)
		dwarf_cfi_end(eh_frame);
	vec_each(file, &debuginfo->files)
		elf_file_close(file);
	vec_each(mapping, &debuginfo->mappings)
		munmap((void *)mapping.data, mapping.size);
}

void debuginfo_follow_run(struct debuginfo *debuginfo)
{
	debuginfo->follows_a_run = true;
}

/* A package manager puts a new file in the place of the old, which leaves a mapping of that whole.
 */
static bool may_be_overwritten(const struct debuginfo *debuginfo, const char *path)
{
	return debuginfo->follows_a_run && !starts_with(path, "/lib") &&
	       (!starts_with(path, "/usr/") || starts_with(path, "/usr/local/"));
}

struct elf_file *debuginfo_open(struct debuginfo *debuginfo, const char *path, unsigned int how,
				struct failure *why)
{
	ELF_FILE(file);
	struct elf_file *kept;

	if (binary_open(&file, path, how | (may_be_overwritten(debuginfo, path) ? ELF_COPY : 0),
			why))
		return NULL;
	kept = arena_memdup(debuginfo->arena, &file, sizeof(file));
	kept->path = arena_strdup(debuginfo->arena, path);
	file = (struct elf_file){};
	vec_push(debuginfo->arena, &debuginfo->files, kept);
	return kept;
}

int debuginfo_check_cpu(const struct debuginfo *debuginfo, const struct elf_file *file,
			struct failure *why)
{
	return debuginfo->kernel ? binary_check_cpu(file, debuginfo->kernel->cpu, why) : 0;
}

int debuginfo_map(struct debuginfo *debuginfo, const char *path, struct bytes *contents,
		  struct failure *why)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(why, "cannot open '%s'", path);
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return fail_errno(why, "cannot read '%s'", path);
	*contents = (struct bytes){ data, status.st_size };
	vec_push(debuginfo->arena, &debuginfo->mappings, *contents);
	return 0;
}

struct object *object_create(struct debuginfo *debuginfo, enum object_kind kind, const char *name,
			     const struct cpu *cpu)
{
	struct object *object = arena_new(debuginfo->arena, struct object);

	object->kind = kind;
	object->name = name;
	object->cpu = cpu;
	object->pointer_size = cpu->pointer_size;
	object->data = arena_new(debuginfo->arena, struct object_data);
	object->data->debuginfo = debuginfo;
	object->data->arena = debuginfo->arena;
	return object;
}

void object_identify(struct object *object, const struct elf_file *file)
{
	struct object_data *data = object->data;
	struct bytes link = elf_file_contents(file, ".gnu_debuglink");
	size_t len = link.size ? strnlen(link.data, link.size) : 0;
	size_t crc_offset = ROUND_UP(len + 1, sizeof(uint32_t));

	object->build_id = elf_file_build_id(file, data->arena);
	data->has_own_dwarf = binary_has_dwarf(file);
	if (len && crc_offset + sizeof(uint32_t) <= link.size) {
		data->debug_link = arena_strdup(data->arena, link.data);
		memcpy(&data->debug_link_crc, link.data + crc_offset, sizeof(uint32_t));
	}
}

const char *object_title(const struct object *object)
{
	if (object->kind == OBJECT_KERNEL)
		return "the kernel";
	return arena_printf(object->data->arena, "%s'%s'",
			    object->kind == OBJECT_MODULE ? "module " : "", object->name);
}

const struct symtab *object_symtab(struct object *object)
{
	if (object->kind == OBJECT_PROGRAM && !object->data->symbols_loaded) {
		object->data->symbols_loaded = true;
		program_load_symbols(object);
	}
	return &object->data->symtab;
}

static bool can_anchor(const struct object *object, const struct symtab_entry *symbol)
{
	const struct symtab *symtab = &object->data->symtab;
	const char *name = symtab_name(symtab, symbol);

	return symbol->kind != SYMBOL_MARKER && catalog_named(&symtab->catalog, name).count == 1 &&
	       (object->kind != OBJECT_KERNEL || kernel_looks_up_exactly(symtab, name));
}

/* Looks before the symbol first, since kprobes take no negative offsets. */
static const struct symtab_entry *find_anchor(const struct object *object,
					      const struct symtab_entry *near)
{
	const struct symtab *symtab = &object->data->symtab;
	const struct symtab_entry *first = symtab_begin(symtab), *end = symtab_end(symtab);

	for (const struct symtab_entry *at = near; at < end && at->address == near->address; at++)
		if (can_anchor(object, at))
			return at;
	for (const struct symtab_entry *at = near; at > first && at[-1].section == near->section;)
		if (can_anchor(object, --at))
			return at;
	for (const struct symtab_entry *at = near; at < end && at->section == near->section; at++)
		if (can_anchor(object, at))
			return at;
	return NULL;
}

int object_need_addresses(const struct object *object, const char *purpose, struct failure *why)
{
	if (!object->data->addresses_hidden)
		return 0;
	failure_set(why, "cannot %s: /proc/kallsyms hides the addresses of %s", purpose,
		    object_title(object));
	if (geteuid())
		return remedy(why, "run as root");
	return remedy(why, "run with CAP_SYSLOG and `sysctl kernel.kptr_restrict=1`, or %s",
		      object->kind == OBJECT_KERNEL ?
			      "with the kernel's image in /boot" :
			      "name the module by the path of its .ko file");
}

/* With a section for each function, a module's static one may have none but namesakes near it. */
static const char *anchor_by_section(const struct object *module, const struct symtab_entry **near)
{
	const struct symtab *symtab = &module->data->symtab;
	const char *name = symtab_name(symtab, *near);
	struct catalog_range namesakes = catalog_named(&symtab->catalog, name);

	for (const struct symtab_entry *at; (at = catalog_next(&namesakes));)
		if (at->section == (*near)->section && at->address < (*near)->address)
			*near = at;
	return arena_printf(module->data->arena, "%s %u", name, (*near)->section);
}

int object_anchor(struct object *object, uint64_t address, const char **symbol, int64_t *offset,
		  struct failure *why)
{
	const struct symtab *symtab = object_symtab(object);
	const struct symtab_entry *near = symtab_before(symtab, address);
	const struct symtab_entry *anchor = near ? find_anchor(object, near) : NULL;

	if (!anchor && near && near->kind == SYMBOL_FUNCTION && object->kind == OBJECT_MODULE &&
	    object->data->sections.n) {
		*symbol = anchor_by_section(object, &near);
		*offset = address - near->address;
		return 0;
	}
	if (!anchor)
		return fail(why, "%s has no symbol by which to find address %#" PRIx64,
			    object_title(object), address);
	if (anchor->address != address &&
	    object_need_addresses(object, "tell the symbols of that name apart", why))
		return -1;
	*symbol = symtab_name(symtab, anchor);
	*offset = address - anchor->address;
	return 0;
}

int object_file_offset(const struct object *object, uint64_t address, uint64_t *offset,
		       struct failure *why)
{
	GElf_Phdr segment;

	if (!elf_file_segment(object->data->file, address, &segment))
		return fail(why, "address %#" PRIx64 " is not in the file %s", address,
			    object_title(object));
	*offset = address - segment.p_vaddr + segment.p_offset;
	return 0;
}
