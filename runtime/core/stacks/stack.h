/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks as strings and as records, and the names of addresses. A host finds the frames. */
#ifndef SONDE_CORE_STACKS_STACK_H
#define SONDE_CORE_STACKS_STACK_H

#include "runtime/core/stacks/image.h"

/*
 * Different images can lie at one address, in different processes or one after the other. Each then
 * has a layer of its own, which a string of addresses shows as that many leading zeros.
 */
#define SONDE_MAX_LAYER 48
#define SONDE_ANY_LAYER 0xffffffffU /* for an address that is only a number */

struct sonde_frame {
	u64 address;
	u32 kind; /* enum sonde_frame_kind */
	u32 layer;
};

#define SONDE_NAME_BUFFER 1024

/* Each context has one, which holds the stack that was last asked for. */
struct sonde_stack {
	u32 depth, room;
	bool partial; /* only the first frames are wanted */
	bool is_cut;  /* there were more than it holds */
	u32 pid;      /* of a user stack that has just been walked, or 0 */
	u64 ns;	      /* when that was */
	struct sonde_unwinder *unwinder;
	u64 *bounds; /* each native user frame's stack pointer, and then the last one's caller's */
	void *scratch; /* for reading Python's frames, and later for putting a record together */
	char buffer[SONDE_NAME_BUFFER]; /* for the host's sonde_locator */
	struct sonde_frame frames[];
};

/* Where an address is. */
struct sonde_spot {
	const char *object; /* or NULL */
	const char *symbol; /* or NULL, which leaves it to the image's table */
	u64 offset, size;   /* within the symbol, and of it */
	struct sonde_image *image;
	u64 key;	/* in that table */
	bool is_python; /* the object is then a source file */
	u32 line;	/* in that, or 0 */
};

struct sonde_locator {
	bool user;
	/* Fills in what it knows of a spot that starts zeroed. */
	void (*locate)(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot);
};

/* The tapset has these numbers too. */
enum sonde_symbol_part {
	SONDE_SYMBOL_NAME,
	SONDE_SYMBOL_DATA,
	SONDE_SYMBOL_OBJECT,
	SONDE_SYMBOL_FILE,
	SONDE_SYMBOL_LINE,
	SONDE_SYMBOL_FILELINE,
};

u64 sonde_stack_memory(u32 max_depth);
struct sonde_stack *sonde_stack_of(struct sonde_ctx *c);

/* Empties the context's stack, which will take the frames up to last, or all if it is negative. */
void sonde_stack_start(struct sonde_ctx *c, s64 last);
/* Returns false if no more are wanted. Each frame counts as a statement. */
bool sonde_stack_push(struct sonde_ctx *c, struct sonde_frame frame);
/* Counts the loss of the outer frames, which a printed stack then shows. */
void sonde_stack_cut(struct sonde_ctx *c, enum sonde_loss loss);
/* Takes the frames from hexadecimal addresses with spaces between them. */
void sonde_stack_parse(struct sonde_ctx *c, const char *text);

/* Fails if there is no such frame. */
s64 sonde_stack_at(struct sonde_ctx *c, s64 level);
/* These leave out the frames that do not fit whole. */
void sonde_stack_addresses(struct sonde_ctx *c, char *out);
void sonde_stack_names(struct sonde_ctx *c, char *out, const struct sonde_locator *locator);
void sonde_stack_print(struct sonde_ctx *c, s64 style, const struct sonde_locator *locator);

/* The address in hexadecimal stands for what is unknown, but an unknown object is a failure. */
void sonde_symbol(struct sonde_ctx *c, char *out, u64 address, s64 part,
		  const struct sonde_locator *locator);

/* Whether the running handler follows a function's return, as against saving values at its call. */
bool sonde_at_return(struct sonde_ctx *c);
/* Whether arguments are where the calling convention puts them. Fails the handler if not. */
bool sonde_has_arguments(struct sonde_ctx *c);

#endif
