/* SPDX-License-Identifier: GPL-2.0 */
/* What handlers know of a program, a library or a module. Addresses are those its linker gave. */
#ifndef SONDE_CORE_STACKS_IMAGE_H
#define SONDE_CORE_STACKS_IMAGE_H

#include "runtime/abi/stack.h"
#include "runtime/core/python/interpreter.h"

#define SONDE_MAX_CODE_SEGMENTS 4

/* A copy of .eh_frame, since a handler cannot fault the original in. */
struct sonde_eh_frame {
	u8 *data;
	u64 address;
	u32 size;
	u32 n_functions;
	u64 base;   /* of the code */
	u64 *index; /* sorted: each function's distance from base, above the offset of its entry */
};

typedef void *sonde_allocator(u64 size, bool zeroed);

struct sonde_image {
	u32 id;
	bool is_unread;		/* only its name is known, so it has no callers */
	sonde_allocator *alloc; /* for a host that frees the rules itself; or NULL */
	const char *name;
	u64 start, end;
	u32 n_segments;
	struct sonde_segment {
		u64 offset, size, address;
	} segments[SONDE_MAX_CODE_SEGMENTS];
	struct sonde_eh_frame eh_frame;
	bool may_have_more_rules;		 /* in a .debug_frame, which the console reads */
	struct sonde_eh_frame *more_rules;	 /* NULL until it has sent those */
	const struct sonde_table_message *table; /* NULL until the console has sent it */
	bool missed;				 /* a handler has wanted the table before that */
	struct python_interpreter python;
};

struct sonde_file {
	/* Reads all that is asked for, or returns false. */
	bool (*read)(const struct sonde_file *file, void *to, u64 offset, u64 size);
	void *context;
};

/* Finds a function or a variable that an ELF file defines for others. */
bool sonde_file_export(const struct sonde_file *file, const char *name,
		       struct sonde_segment *found);

/*
 * Reads the layout and the unwind rules of an ELF file, in which nothing is trusted. One that is no
 * use gets no segments. Returns false if the rules were left out, for needing more than room bytes.
 */
bool sonde_image_init(struct sonde_image *image, const struct sonde_file *file, u64 room);
/* Reads only the layout. */
void sonde_image_lay_out(struct sonde_image *image, const struct sonde_file *file);
/* Copies them. Returns false if the message is bad, or there is no memory. */
bool sonde_image_take_rules(struct sonde_image *image, const struct sonde_rules_message *message,
			    u32 size);
void sonde_image_deinit(struct sonde_image *image);

static inline u64 sonde_image_memory(const struct sonde_image *image)
{
	return image->eh_frame.size + image->eh_frame.n_functions * sizeof(u64);
}

/* Finds how far an image was moved, given that code from offset in its file lies at start. */
bool sonde_image_bias(const struct sonde_image *image, u64 start, u64 size, u64 offset, u64 *bias);

#define SONDE_BUILD_ID_ROOM (2 * 64 + 1)

/* Writes it in hexadecimal, if its note is anywhere in data, which is aligned to 4 bytes. */
void sonde_find_build_id(char text[SONDE_BUILD_ID_ROOM], const void *data, u64 size);

/* Whether a message, whose header is right, holds a table that is safe to search. */
bool sonde_table_is_valid(const struct sonde_table_message *table);

#endif
