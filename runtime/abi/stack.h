/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks and symbols on the wire. An image is a program, a library, the kernel or a module. The
 * runtime numbers those that it meets, from 1, and tells the console of each before any stack
 * mentions it. If handlers need an image's symbols or lines, the console answers with a table.
 * It does so whatever is wanted, and sends sites and rules before that table, if there are any.
 */
#ifndef SONDE_ABI_STACK_H
#define SONDE_ABI_STACK_H

#include "record.h"

#define SONDE_MAX_ROW_STACKS 4

enum sonde_frame_kind {
	SONDE_FRAME_EXACT,  /* the instruction that was about to run */
	SONDE_FRAME_RETURN, /* the one after a call, so the byte before it says where that was */
	SONDE_FRAME_LISTED, /* from a string: a return address, unless a symbol starts there */
	SONDE_FRAME_CUT,    /* the last row of a stack whose outer frames are missing */
	SONDE_FRAME_PYTHON, /* a row's names are a function and its file, and its offset is the line
			     */
};

/* As the size in a row with an image: this is an interpreter whose Python frames are read. */
#define SONDE_IN_INTERPRETER 1

/* The tapset has these numbers too. */
enum sonde_stack_style {
	SONDE_STACK_FULL,
	SONDE_STACK_FILELINE,
	SONDE_STACK_BRIEF,
	/* These are values of the next row that has stacks. The first drops any that still wait. */
	SONDE_STACK_FIRST_OF_ROW,
	SONDE_STACK_NEXT_OF_ROW,
};

/*
 * The symbol and the object follow, each with its NUL, padded to 8 bytes. Both may be empty. User
 * code in no image may be a JIT compiler's, so its row tells whose it was and when. Those are 0 in
 * a stack that was kept as a string.
 */
struct sonde_frame_row {
	u64 address;
	union {
		u64 offset; /* into the symbol or, with an image, the address that its linker gave
			     */
		u64 ns;	    /* of the monotonic clock */
	};
	union {
		u32 size; /* of the symbol */
		u32 pid;
	};
	u32 image; /* or 0 */
	u32 kind;  /* enum sonde_frame_kind */
	u32 names_size;
};

/* The rows of its frames follow, the innermost first. */
struct sonde_stack_record {
	struct sonde_header header;
	u32 style;
	u32 user;
};

enum sonde_image_kind {
	SONDE_IMAGE_FILE,
	SONDE_IMAGE_MEMORY, /* the vdso */
	SONDE_IMAGE_KERNEL, /* or a module */
};

enum sonde_image_want {
	SONDE_WANT_SYMBOLS = 1 << 0,
	SONDE_WANT_LINES = 1 << 1,
	SONDE_WANT_SITES = 1 << 2, /* the process waits, in case the file is one to be probed */
	SONDE_WANT_RULES = 1 << 3,
};

/* For how long a process waits for sites. */
#define SONDE_SITES_PATIENCE_SECONDS 120

/* What an image's .debug_frame says, in the form of .eh_frame with absolute addresses. */
struct sonde_rules_message {
	struct sonde_header header;
	u32 image;
	u32 size;
	u8 rules[];
};

/*
 * The name and the build id follow, each with its NUL, and then the contents of an image that is no
 * file. It may come again, to ask for a table.
 */
struct sonde_image_record {
	struct sonde_header header;
	u32 image;
	u32 kind;
	u32 wants;
	u32 pid; /* of a process that maps it, or 0 */
	u32 contents_size;
	u32 unused;
};

struct sonde_table_row {
	u64 key;    /* an address as linked or, for the kernel, a sonde_symbol_key() */
	u32 number; /* a symbol's size; or a line, with 0 where the code before it ends */
	u32 text;   /* its name, or its file */
};

/* The symbols and then the lines, each in order of key, and then strings that end in a NUL. */
struct sonde_table_message {
	struct sonde_header header;
	u32 image;
	u32 n_symbols, n_lines;
	u32 strings_size;
	struct sonde_table_row rows[];
};

#define SONDE_KEY_OFFSET_BITS 20

/* The kernel and its modules are laid out as they load, so their code is known by its symbols. */
static inline u64 sonde_symbol_key(const char *symbol, u64 offset)
{
	u64 hash = 0;

	while (*symbol) {
		hash = (hash + (u8)*symbol++) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 29;
	}
	return hash << SONDE_KEY_OFFSET_BITS | (offset & ((1U << SONDE_KEY_OFFSET_BITS) - 1));
}

#endif
