// SPDX-License-Identifier: GPL-2.0
/* Programs and shared libraries as objects. */
#include <errno.h>
#include <inttypes.h>

#include "debuginfo/elf/debug_file.h"
#include "debuginfo/elf/elf_symbols.h"
#include "debuginfo/go/pclntab.h"
#include "debuginfo/object.h"
#include "debuginfo/program/process.h"
#include "lib/probed.h"

static int check_runnable(const struct elf_file *file, struct failure *why)
{
	GElf_Shdr header;

	if (file->unpacked.data)
		return fail(why, "'%s' is compressed, so no process runs it as it is", file->path);
	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
		return fail(why, "'%s' is neither a program nor a shared library", file->path);
	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &header));)
		if (header.sh_type == SHT_NOBITS && header.sh_flags & SHF_EXECINSTR) {
			failure_set(why, "'%s' holds debuginfo, but no code", file->path);
			return remedy(why, "name the program that it belongs to");
		}
	return 0;
}

/* A position-independent program differs from a library in having a slot for debuggers. */
static bool is_library(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, SHT_DYNAMIC, &header), NULL);
	bool debugged = false;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		debugged |= entry.d_tag == DT_DEBUG;
	}
	return file->header.e_type == ET_DYN && !debugged;
}

struct object *debuginfo_mapped_file(struct debuginfo *debuginfo, const struct mapped_file *mapped,
				     int pid, struct failure *why)
{
	struct object *program = table_get(&debuginfo->objects, mapped->path);
	struct elf_file *file;
	GElf_Shdr header;

	if (program && program->kind == OBJECT_PROGRAM && !debuginfo->follows_a_run)
		return program;
	file = debuginfo_open(debuginfo, mapped->path, ELF_PROBED, why);
	if (!file || check_runnable(file, why) || debuginfo_check_cpu(debuginfo, file, why))
		return NULL;
	program = object_create(debuginfo, OBJECT_PROGRAM, mapped->name, binary_cpu(file));
	program->path = file->path;
	program->is_go = elf_file_section(file, ".go.buildinfo", &header) ||
			 elf_file_section(file, ".note.go.buildid", &header) ||
			 elf_file_section(file, ".gopclntab", &header);
	program->is_library = is_library(file);
	program->pointer_size = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
	program->data->file = file;
	if (!streq(mapped->path, mapped->name)) {
		program->data->root = arena_printf(debuginfo->arena, "/proc/%d/root", pid);
		program->data->root_pid = pid;
	}
	object_identify(program, file);
	table_set(debuginfo->arena, &debuginfo->objects, program->path, program);
	return program;
}

struct object *debuginfo_process(struct debuginfo *debuginfo, int pid, struct failure *why)
{
	struct mapped_file file;

	if (!process_executable(debuginfo->arena, pid, &file))
		return debuginfo_mapped_file(debuginfo, &file, pid, why);
	if (errno != ENOENT)
		failure_set_errno(why, "cannot look into process %d", pid);
	else if (probed_is_folder(arena_printf(debuginfo->arena, "/proc/%d", pid)))
		failure_set(why, "process %d runs no program: it is a kernel thread, or has ended",
			    pid);
	else
		failure_set(why, "there is no process %d", pid);
	return NULL;
}

struct object *debuginfo_process_code(struct debuginfo *debuginfo, int pid, uint64_t address,
				      uint64_t *offset, struct failure *why)
{
	struct mapped_files files = {};

	if (!debuginfo_process(debuginfo, pid, why))
		return NULL;
	process_files(debuginfo->arena, pid, &files);
	vec_each_ref(file, &files)
		if (address >= file->start && address < file->end) {
			*offset = address - file->start + file->offset;
			return debuginfo_mapped_file(debuginfo, file, pid, why);
		}
	failure_set(why, "process %d has no code from a file at %#" PRIx64, pid, address);
	failure_set_remedy(why, "/proc/%d/maps shows where it has", pid);
	return NULL;
}

static bool goes_by(const struct mapped_file *file, const char *name, const char *real)
{
	return streq(file->name, name) || (real && streq(file->name, real)) ||
	       streq(basename(file->name), name);
}

static bool find_mapped(struct arena *arena, int pid, const char *name, const char *real,
			struct mapped_file *found)
{
	struct mapped_files files = {};

	if (!process_executable(arena, pid, found) && goes_by(found, name, real))
		return true;
	process_files(arena, pid, &files);
	vec_each_ref(file, &files)
		if (goes_by(file, name, real)) {
			*found = *file;
			return true;
		}
	return false;
}

struct object *debuginfo_program(struct debuginfo *debuginfo, const char *name, int pid,
				 struct failure *why)
{
	struct mapped_file file = {}, mapped;
	int error = process_find_file(debuginfo->arena, pid, name, &file) ? errno : 0;

	if (pid && find_mapped(debuginfo->arena, pid, name, file.name, &mapped))
		return debuginfo_mapped_file(debuginfo, &mapped, pid, why);
	if (file.name)
		return debuginfo_mapped_file(debuginfo, &file, pid, why);
	errno = error;
	if (strchr(name, '/'))
		failure_set_errno(why, "cannot open '%s'", name);
	else
		failure_set(why, "there is no program '%s' in PATH or in the current folder", name);
	return NULL;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that the dynamic table lacks. */
static bool read_embedded_symbols(const struct elf_file *file, struct catalog_draft *draft)
{
	struct bytes packed = elf_file_contents(file, ".gnu_debugdata");
	struct failure ignored;
	ELF_FILE(embedded);

	return packed.size && !binary_unpack(&embedded, file->path, packed, &ignored) &&
	       elf_symbols_read(&embedded, SHT_SYMTAB, NULL, draft);
}

static bool read_full_symbols(struct object *program, struct catalog_draft *draft)
{
	const struct elf_file *debug_file;

	if (elf_symbols_read(program->data->file, SHT_SYMTAB, NULL, draft))
		return true;
	debug_file = object_debug_file(program);
	return (debug_file && elf_symbols_read(debug_file, SHT_SYMTAB, NULL, draft)) ||
	       read_embedded_symbols(program->data->file, draft);
}

void program_load_symbols(struct object *program)
{
	struct object_data *data = program->data;
	CATALOG_DRAFT(draft, struct symtab_entry);

	elf_symbols_read(data->file, SHT_DYNSYM, NULL, &draft);
	data->stripped = !read_full_symbols(program, &draft);
	if (data->stripped && object_go_table(program))
		go_add_symbols(object_go_table(program), &draft);
	symtab_finish(&draft, data->arena, &data->symtab);
}
