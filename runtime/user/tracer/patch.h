/* SPDX-License-Identifier: GPL-2.0 */
/* What is to be done to a file's code, worked out once for all the processes that map it. */
#ifndef SONDE_USER_TRACER_PATCH_H
#define SONDE_USER_TRACER_PATCH_H

#include <gelf.h>

#include "lib/strbuf.h"
#include "lib/vec.h"
#include "runtime/user/inside/inside.h"

#define MAX_JUMP 5
#define TRAP_SIZE 1

struct file_id {
	u64 device, inode;
};

struct patch {
	u64 address; /* as linked */
	enum hook hook;
	VEC(const struct sonde_site *) sites;
	u8 first, moved;  /* the bytes of the first instruction, and of all that a jump displaces */
	bool is_for_loop; /* only to move a jump, so it is not needed if another has moved that */
	const char *no_jump;  /* why it takes a trap, or NULL */
	const char *no_patch; /* why it cannot even do that, or NULL */
};

struct file {
	struct file_id id;
	const char *path;
	Elf *elf;
	const u8 *bytes;
	size_t size;
	VEC(GElf_Phdr) segments; /* the loaded ones */
	u64 start, end;		 /* of all of them */
	u64 code_start, code_end;
	VEC(u64) functions;	   /* where they start, in order; only if there are patches */
	VEC(struct patch) patches; /* in order of address */
	VEC(u64) loop_jumps;	   /* that go back to the start of their function, in order */
	VEC(const struct sonde_site *) anchors, semaphores;
	u64 goroutines, n_goroutines; /* the addresses of those variables of Go's, or 0 */
	bool is_planned;
};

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
/* Finds the next of a type from *index on, and moves that past it. */
bool find_segment(const struct file *file, u32 type, int *index, GElf_Phdr *segment);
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
/* The unwinder needs hooks only if some return address may be replaced. */
void expect_returns(void);
void add_patch(struct file *file, u64 address, enum hook hook, const struct sonde_site *site);
/* Adds the hooks, once all sites have their patches, and decides how to apply each. */
void plan_file(struct file *file);
/* The start of the first function after an address, or the end of the code. */
u64 next_function(const struct file *file, u64 address);
/* The start of the function that holds one, or that address itself. */
u64 function_before(const struct file *file, u64 address);
int compare_addresses(const void *a, const void *b);

/* The rest depends on the CPU. */

/* One bit for each byte of code, set where control may arrive other than from the byte before. */
u8 *find_landings(const struct file *file);

static inline bool is_landing(const struct file *file, const u8 *landings, u64 address)
{
	address -= file->code_start;
	return address >= file->code_end - file->code_start ||
	       landings[address / 8] >> address % 8 & 1;
}

void plan_patch(const struct file *file, const u8 *landings, struct patch *patch);
/*
 * For a loop's jump that has no room for a patch. Lengthens the patch before it to take the jump
 * in, or else plans a longer one that starts earlier and returns true.
 */
bool plan_earlier_patch(const struct file *file, const u8 *landings, struct patch *before,
			const struct patch *jump, struct patch *earlier);

/* How far from its code a trampoline may lie, and how much it takes besides its probe. */
#define MAX_REACH (1ULL << 30)
#define MAX_TRAMPOLINE 448

struct armed;
struct object;

/*
 * Appends the trampoline of a patch to the object's code, and fills in the rest of armed. Passes
 * through a loop run the second probe, which may be 0. Returns why that cannot be done, or NULL.
 */
const char *write_trampoline(struct strbuf *code, struct object *object, const u64 probes[2],
			     bool trap, struct armed *armed);
/* What takes the place of the first armed->length bytes. */
void write_detour(const struct armed *armed, u8 bytes[MAX_JUMP]);
void write_thunks(struct strbuf *code, u32 count, u64 entry);

#endif
