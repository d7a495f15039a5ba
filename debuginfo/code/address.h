/* SPDX-License-Identifier: GPL-2.0 */
/* From addresses back to the source. */
#ifndef SONDE_DEBUGINFO_CODE_ADDRESS_H
#define SONDE_DEBUGINFO_CODE_ADDRESS_H

#include "debuginfo/debuginfo.h"
#include "lib/bytes.h"

struct source_frame {
	const char *inlined; /* the name of an inlined function; NULL for the one that holds them */
	const char *file;    /* or NULL */
	uint32_t line;
};

struct source_frames {
	VEC_FIELDS(struct source_frame);
};

/* Appends the frames that an address stands for, the innermost first. There is at least one. */
void object_source_frames(struct object *object, uint64_t address, struct source_frames *frames);

struct line_start {
	uint64_t address;
	const char *file;
	uint32_t line; /* 0 where the code before it ends */
};

struct line_starts {
	VEC_FIELDS(struct line_start);
};

/* All of an object's lines, in order of address. Only the vector is in the given arena. */
void object_line_starts(struct object *object, struct arena *arena, struct line_starts *starts);

/* The addresses that a program or a library takes up. */
void program_extent(const struct object *program, uint64_t *start, uint64_t *end);

/* Whether it may be loaded at other addresses than those. */
bool program_can_move(const struct object *program);
/* How far a running process has moved it. Returns false if that does not map it. */
bool program_load_bias(const struct object *program, int pid, uint64_t *bias);

/* Appends the paths of the modules that have been opened, copied into an arena. */
void debuginfo_module_paths(const struct debuginfo *debuginfo, struct arena *arena,
			    struct strings *paths);

/* The contents of that section, from the program or its debug file; or nothing. */
struct bytes object_debug_frame(struct object *object);

#endif
