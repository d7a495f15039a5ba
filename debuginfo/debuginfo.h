/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known about the code that a script probes, whether it comes from DWARF, from BTF or from
 * a symbol table.
 *
 *	debuginfo.h	objects: the kernel, its modules, programs and libraries
 *	symtab.h	their symbols
 *	place.h		places in their code: functions, inlined copies, statements and labels
 *	type.h		their types
 *	variable.h	their variables, and where those are at a place
 *
 * Nothing is read before it is asked for, and all that is returned lasts as long as the debuginfo.
 *
 * Addresses are those that the linker gave. A module has not been linked, so its sections are given
 * made-up ones. object_anchor() and object_file_offset() say where an address is at run time.
 */
#ifndef SONDE_DEBUGINFO_DEBUGINFO_H
#define SONDE_DEBUGINFO_DEBUGINFO_H

#include "lib/vec.h"
#include "machine/linux/kernel.h"

struct debuginfo;

enum object_kind {
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_PROGRAM, /* or a shared library */
};

struct object {
	enum object_kind kind;
	const char *name;     /* "kernel", a module's name as lsmod shows it, or an absolute path */
	const char *path;     /* may lead through /proc/PID; NULL for a module without a file */
	const char *build_id; /* in hexadecimal, or NULL */
	const struct cpu *cpu;
	unsigned int pointer_size;
	bool is_go;	      /* its stacks move, so return addresses must be left alone */
	bool is_library;      /* other programs than itself may map it */
	bool knows_blacklist; /* its symbols are banned where the kernel forbids kprobes */
	struct object_data *data;
};

struct objects {
	VEC_FIELDS(struct object *);
};

/* The kernel may be NULL if only programs will be asked for. */
struct debuginfo *debuginfo_create(struct arena *arena, const struct kernel *kernel);
/* Programs change during a run. From here on, each request for one takes the file as it is then. */
void debuginfo_follow_run(struct debuginfo *debuginfo);
void debuginfo_destroy(struct debuginfo *debuginfo);

struct object *debuginfo_kernel(struct debuginfo *debuginfo, struct failure *why);

/*
 * Appends the modules that a name, a glob or the path of a .ko file stands for, at least one. The
 * name of a module that is built in gives the kernel, and that of a loaded one the loaded build.
 */
int debuginfo_modules(struct debuginfo *debuginfo, const char *pattern, struct objects *modules,
		      struct failure *why);

/* Returns a module that defines a function or a match for a glob, or NULL. Only the likely ones are
 * searched. */
struct object *debuginfo_module_with(struct debuginfo *debuginfo, const char *function);

/*
 * Opens a program or a library. A name without a slash is looked up in PATH. If pid is not 0 and
 * that process maps a file of this name, it is that file, even if it has been replaced since or is
 * in another mount namespace.
 */
struct object *debuginfo_program(struct debuginfo *debuginfo, const char *name, int pid,
				 struct failure *why);

/* The program that a process runs. */
struct object *debuginfo_process(struct debuginfo *debuginfo, int pid, struct failure *why);

/* The file whose code a process has at an address, and where in the file that is. */
struct object *debuginfo_process_code(struct debuginfo *debuginfo, int pid, uint64_t address,
				      uint64_t *offset, struct failure *why);

struct pids {
	VEC_FIELDS(int);
};

struct library_hints {
	struct pids processes;		/* that run the program */
	bool only_mapped;		/* no other will */
	const char *preloads, *folders; /* as in LD_PRELOAD and LD_LIBRARY_PATH, or NULL */
};

/*
 * Appends the libraries of a program that match a glob, a path or a name such as "libc.so.6" or
 * "libc", at least one. They are those that its processes map, and those that the dynamic linker
 * would load. Returns -1 if there is none, and this if one matches but cannot be read.
 */
#define LIBRARY_UNREADABLE (-2)
int object_libraries(struct object *program, const struct library_hints *hints, const char *pattern,
		     struct objects *libraries, struct failure *why);

/* Whether such a pattern matches a file, by its path or by a name: for an object, its SONAME. */
bool file_goes_by(const char *path, const char *name, const char *pattern);
bool object_goes_by(const struct object *object, const char *pattern);

/* Tells a file from its copies, and from a later one with its inode. Empty if it is gone. */
const char *file_identity(struct arena *arena, const char *path, const char *build_id);

/* Whether it is a 32-bit program or library. */
static inline bool object_is_narrow(const struct object *object)
{
	return object->pointer_size == sizeof(uint32_t);
}

/* "the kernel", "module 'brd'" or "'/bin/ls'", for messages. */
const char *object_title(const struct object *object);

/*
 * Expresses an address of the kernel or a module as an offset from a symbol whose name is unique
 * there, which the running kernel can look up.
 */
int object_anchor(struct object *object, uint64_t address, const char **symbol, int64_t *offset,
		  struct failure *why);

/* Fails if all that is known of the addresses of the kernel or a module is their order. */
int object_need_addresses(const struct object *object, const char *purpose, struct failure *why);

/* Finds where an address of a program is in its file. */
int object_file_offset(const struct object *object, uint64_t address, uint64_t *offset,
		       struct failure *why);

#endif
