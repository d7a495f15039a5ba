/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be done to a file's code, and how that is done in a process. */
#ifndef SONDE_USER_TRACER_PATCHING_PATCH_H
#define SONDE_USER_TRACER_PATCHING_PATCH_H

#include "lib/elf/file.h"
#include "lib/strbuf.h"
#include "lib/vec.h"
#include "runtime/user/inside/inside.h"

#define LONG_JUMP 5
#define SHORT_JUMP 2
#define SHORT_REACH 128

/* How far from its code a trampoline may lie. */
#define MAX_REACH (1ULL << 30)

struct file_id {
	u64 device, inode;
};

/* An instruction that is to have a hit before it, or that only must be moved. */
struct patch {
	u64 address; /* as linked */
	enum hook hook;
	VEC(const struct sonde_site *) sites;
	bool is_loop_jump; /* it goes back to the start of its function, which is then no call */
	bool is_doubtful;  /* a system call whose number is not known */
};

struct extent {
	u64 start, end;
};

struct branch {
	u64 target, source;
};

/* What is known of the instruction that starts at an address. */
enum code_fact {
	CODE_LENGTH = 15, /* 0 where none starts, or where that was of no interest */
	CODE_CALLS = 1 << 4,
	CODE_STOPS = 1 << 5, /* control never goes on to the next */
	CODE_PADS = 1 << 6,
	CODE_SYSCALL = 1 << 7,
	CODE_PINNED = 1 << 8,	   /* it cannot run elsewhere */
	CODE_BRANCHED_TO = 1 << 9, /* by some of the file's branches */
	CODE_EXPOSED = 1 << 10,	   /* control may come here in some other way */
};

struct file {
	struct file_id id;
	const char *path;
	struct elf_file elf;
	const u8 *bytes;	 /* its image */
	VEC(GElf_Phdr) segments; /* the loaded ones */
	u64 start, end;		 /* of all of them */
	u64 code_start, code_end;
	VEC(struct extent) functions; /* in order; an end that is not known is the start */
	VEC(struct patch) patches;    /* in order of address */
	VEC(const struct sonde_site *) anchors, semaphores;
	u16 *facts;		      /* for each byte of code, if there are patches */
	VEC(struct branch) branches;  /* those near the patches, by their targets */
	struct extent sequences;      /* the descriptors of its restartable ones */
	u64 goroutines, n_goroutines; /* the addresses of those variables of Go's, or 0 */
	bool is_go;
	bool is_planned;
};

static inline bool is_code(const struct file *file, u64 address)
{
	return address - file->code_start < file->code_end - file->code_start;
}

static inline u16 facts_at(const struct file *file, u64 address)
{
	return is_code(file, address) ? file->facts[address - file->code_start] : 0;
}

struct mapping;

/* elf.c */
struct file_id file_id_of(const char *path);
struct file_id program_of(pid_t tid);
/* True for any if the path is empty. */
bool is_program(struct file_id program, const char *path);
/* Returns NULL, with errno set, unless it has code that trampolines can reach. */
struct file *open_file(const char *path);
/* Every file has the empty one. */
bool has_build_id(const struct file *file, const char *wanted);
/* Returns NULL unless at least one byte is there, and else says how many are. */
const u8 *file_bytes(const struct file *file, u64 address, size_t *available);
/* Returns 0 if the offset is not loaded. */
u64 file_address(const struct file *file, u64 offset);

/* files.c */
/* Opens the files that new sites name. Returns -1 after telling why the run cannot go on. */
int open_probed_files(void);
/* Returns NULL if the mapping's file is of no interest. */
const struct file *file_of_mapping(pid_t tid, const struct mapping *mapping);

/* plan.c */
/* The unwinder needs hooks only if some return is probed. */
void expect_returns(void);
void add_patch(struct file *file, struct patch patch, const struct sonde_site *site);
/* Adds the hooks, once all sites have their patches, and maps the code around them all. */
void plan_file(struct file *file);
/* The last function that starts at or before an address, or NULL. */
const struct extent *function_before(const struct file *file, u64 address);

/* Instructions that run in a trampoline, and how control gets there from the first. */
struct detour {
	u64 start, end;
	u64 island;	  /* the long jump that a short one leads to */
	u8 jump_size;	  /* 0 if only moved branches lead here; 1 for a pun */
	bool is_stranded; /* its pun leads to no free place */
	bool has_call;	  /* it leads up to a system call that has a patch */
};

/* The detours of one file in one process. */
struct route {
	struct arena arena;
	const struct file *file;
	u8 *marks;			   /* for each byte of code */
	VEC(const struct patch *) patches; /* those that the process is to have */
	VEC(struct detour) detours;	   /* in order of address */
};

/* detours.c. The marks and the patches come first. */
void route_init(struct route *route, const struct file *file);
void route_deinit(struct route *route);
/* Some stack leads back to this address. */
void route_mark_in_use(struct route *route, u64 address);
/* This byte is not as in the file. */
void route_mark_changed(struct route *route, u64 address);
void route_plan(struct route *route);
/* Why no detour can take in a patch, or NULL. */
const char *route_obstacle(const struct route *route, const struct patch *patch);
/* How one does, in words. */
const char *route_means(const struct route *route, const struct patch *patch);

/* Bytes that have been written over a file's code. */
struct edit {
	u64 address;
	u8 size;
	bool is_island;
	u8 bytes[LONG_JUMP], original[LONG_JUMP];
};

/* Where a moved instruction is now, as offsets into the trampolines. */
struct label {
	u64 address;
	u32 hit;  /* which comes first, if it has one */
	u32 pass; /* for a jump that is only the next pass through a loop */
};

/* A moved branch to a moved instruction. It must lead out again at the end, or a loop never would.
 */
struct fixup {
	u64 target;
	u32 offset; /* of its distance */
	bool is_pass;
};

/* A file's code in one process. It does not change once it is armed, so forks share it. */
struct object {
	unsigned int users;
	struct arena arena;
	const struct file *file;
	u64 bias;
	u64 trampolines;
	u64 moved_code;		     /* the address of that struct, or 0 */
	VEC(struct extent) mappings; /* those first, and then the pages that puns lead to */
	VEC(struct edit) edits;	     /* in order of address, as are the labels */
	VEC(struct label) labels;
	VEC(struct fixup) fixups;
	VEC(u64) semaphores;
};

/* The rest is in the CPU's folder under runtime/user/tracer/cpu/. */

/* code_map.c: fills in the facts and the branches. */
void chart_code(struct file *file);

/* syscall_sites.c: adds a patch for each instruction that may make a watched call. */
void add_syscall_patches(struct file *file);

/* trampolines.c */
struct writer {
	struct strbuf code;
	struct object *object;
	const struct route *route;
	struct file_id program; /* that the process runs */
	u32 next_patch;
	VEC(struct origin) origins;
	u64 start, origin; /* of the detour at hand, and of the instruction */
	struct arena arena;
};

bool site_is_wanted(struct file_id program, const struct sonde_site *site);
/* At least what write_trampolines() takes. */
u64 trampolines_size(const struct route *route);
/* Fills in the object's labels, fixups and moved_code. Returns false if some data is out of reach.
 */
bool write_trampolines(struct writer *writer);
const struct label *find_label(const struct object *object, u64 address);
/* Each fills an edit with a jump that starts at its address. */
void write_jump(struct edit *edit, u8 size, u64 target);
/* A pun is the first byte of a long jump, and leaves it to the next four where that goes. */
void write_pun(struct edit *edit);
u64 pun_target(u64 address, const u8 bytes[LONG_JUMP]);
#define FAR_JUMP 14
void write_far_jump(u8 bytes[FAR_JUMP], u64 target);

#endif
