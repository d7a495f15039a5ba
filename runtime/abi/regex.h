/* SPDX-License-Identifier: GPL-2.0 */
/* Regular expressions, compiled by the translator into programs that run in bounded time. */
#ifndef SONDE_ABI_REGEX_H
#define SONDE_ABI_REGEX_H

#include "types.h"

#define SONDE_REGEX_MAX_GROUPS 64 /* the whole match is one of them */
#define SONDE_REGEX_SET_WORDS 8	  /* a bit for each byte value */

/*
 * A program is this header, its instructions, and its sets of bytes. The first set holds the bytes,
 * NUL among them, at which a match can begin anywhere but at the start of the subject.
 */
struct sonde_regex_header {
	u32 n_instructions;
	u32 n_waiting; /* of them: those that take a byte, and the match */
	u32 n_groups;
};

/* An instruction is one of these in its low bits, and a signed argument above them. */
enum sonde_regex_op {
	SONDE_REGEX_BYTE,  /* takes the argument */
	SONDE_REGEX_SET,   /* takes a byte of that set */
	SONDE_REGEX_MATCH, /* the last instruction */
	SONDE_REGEX_START,
	SONDE_REGEX_END,
	SONDE_REGEX_SAVE, /* notes the position: 2n where group n begins, 2n + 1 where it ends */
	/* The argument of these is the distance to another instruction. */
	SONDE_REGEX_JUMP,
	SONDE_REGEX_FORK, /* goes both ways, and prefers the next instruction */
	SONDE_REGEX_LOOP, /* goes both ways, and prefers the other */
};

#define SONDE_REGEX_OP_BITS 4

static inline enum sonde_regex_op sonde_regex_op(u32 instruction)
{
	return (enum sonde_regex_op)(instruction & ((1U << SONDE_REGEX_OP_BITS) - 1));
}

static inline s32 sonde_regex_argument(u32 instruction)
{
	return (s32)instruction >> SONDE_REGEX_OP_BITS;
}

static inline bool sonde_regex_set_has(const u32 *set, u8 byte)
{
	return set[byte / 32] >> (byte % 32) & 1;
}

/* A mark and two words of stack for each instruction, two lists of threads, and one more thread. */
static inline u64 sonde_regex_scratch_size(const struct sonde_regex_header *header)
{
	u64 thread = 1 + 2ULL * header->n_groups;

	return sizeof(u32) * (3ULL * header->n_instructions + (2 * header->n_waiting + 1) * thread);
}

/*
 * Looks for a match, and remembers it for matched() and ngroups() until the handler ends. The
 * scratch space is as large as the translator said for this program, and aligned to 8 bytes.
 * Fails, with false, if the search uses up c->actions.
 */
bool sonde_regex_match(struct sonde_ctx *c, const u32 *program, const char *subject, void *scratch);

#endif
