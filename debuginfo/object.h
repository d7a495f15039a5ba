/* SPDX-License-Identifier: GPL-2.0 */
/* The insides of a debuginfo and its objects, for this folder alone. */
#ifndef SONDE_DEBUGINFO_OBJECT_H
#define SONDE_DEBUGINFO_OBJECT_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/elf/binary.h"
#include "debuginfo/symtab.h"
#include "lib/table.h"

struct debuginfo {
	struct arena *arena;
	const struct kernel *kernel;
	struct object *kernel_object;
	bool kernel_is_by_clang;  /* once that is there */
	bool btf_mixes_namesakes; /* likewise; see btf_namesakes.c */
	bool follows_a_run;
	struct table objects;	   /* by path */
	struct table module_files; /* paths by module name */
	struct strings replaced_module_files;
	struct table loaded_modules;
	bool loaded_modules_listed, loaded_symbols_listed;
	VEC(struct elf_file *) files;
	VEC(struct Dwarf *) dwarves;
	VEC(Dwarf_CFI *) eh_frames;
	VEC(struct bytes) mappings;
};

struct object_data {
	struct debuginfo *debuginfo;
	struct arena *arena;
	struct symtab symtab;
	bool symbols_loaded;
	bool addresses_hidden;	   /* /proc/kallsyms gave only the order of the symbols */
	bool stripped;		   /* it has dynamic symbols at most */
	const char *summary;	   /* the kernel's folder in the cache */
	const char *image;	   /* the file that the summary was made from, or NULL */
	struct elf_file *file;	   /* a program's; the others are not kept open */
	struct sections sections;  /* a module's */
	struct plt_entries *stubs; /* a program's, once they have been needed */
	Dwarf_CFI *eh_frame;	   /* likewise */
	struct slots *slots;	   /* that the stubs jump through; likewise */
	const char *root;	   /* "/proc/PID/root" for a program in another mount namespace */
	int root_pid;
	struct table bodies;	   /* by their starts, in hexadecimal */
	uint64_t go_start, go_end; /* of the code that is Go's, once that has been needed */
	int32_t goroutine_slot;
	const struct go_table *go_table;
	bool go_table_sought;
	int8_t switches_stacks;	  /* -1 if it does not, and 0 until that has been needed */
	const char *stack_reader; /* what in it reads return addresses; NULL until needed, or "" */

	const struct elf_file *code_file; /* of the kernel or a module, once that has been needed */
	bool code_file_sought;
	struct references *references; /* likewise */

	const char *debug_link;
	uint32_t debug_link_crc;
	bool has_own_dwarf;
	bool debug_file_sought;
	struct elf_file *debug_file;
	struct strings debug_paths_tried;
	const char *debug_remedy; /* kept, as finding it runs the package manager */

	struct dwarf_file *dwarf;
	struct btf_file *btf;
	bool btf_sought;
	struct table types; /* by the address of their description, or a built-in name */
};

struct object *object_create(struct debuginfo *debuginfo, enum object_kind kind, const char *name,
			     const struct cpu *cpu);

/* Notes what an ELF file says about its build and its DWARF. */
void object_identify(struct object *object, const struct elf_file *file);

/* Both last until the debuginfo is destroyed. */
struct elf_file *debuginfo_open(struct debuginfo *debuginfo, const char *path, unsigned int how,
				struct failure *why);
int debuginfo_map(struct debuginfo *debuginfo, const char *path, struct bytes *contents,
		  struct failure *why);

/* Fails for a file that the kernel, if there is one, could not run. */
int debuginfo_check_cpu(const struct debuginfo *debuginfo, const struct elf_file *file,
			struct failure *why);

/* Fills in the addresses in those sections of a module's file whose names hold a word. */
void module_relocate(const struct object *module, const struct elf_file *file, const char *word);

/* Fills the symbol table of a program. */
void program_load_symbols(struct object *program);

#endif
