/* SPDX-License-Identifier: GPL-2.0 */
/* The images that a run speaks of, and the files here that describe them. */
#ifndef SONDE_CONSOLE_LIVE_IMAGES_H
#define SONDE_CONSOLE_LIVE_IMAGES_H

#include "debuginfo/debuginfo.h"
#include "lib/strbuf.h"
#include "lib/table.h"
#include "machine/machine.h"
#include "runtime/abi/stack.h"

struct image {
	enum sonde_image_kind kind;
	const char *name;
	const char *build_id; /* empty if unknown */
	struct object *object;
	bool sought, reported;
};

/* Start from the machine and the hints. */
struct images {
	const struct machine *machine; /* or NULL */
	const struct strings *hints;   /* paths of programs and modules that may be needed */
	struct arena arena;
	struct debuginfo *debuginfo;
	VEC(struct image *) numbered;
	struct table modules;
	VEC(int) memory_files;
};

void images_deinit(struct images *images);

/* Takes note of a record's image. Returns NULL if the record makes no sense. */
struct image *images_add(struct images *images, const struct sonde_image_record *record);

/* NULL if the run has not spoken of it. */
struct image *images_find(const struct images *images, u32 id);
struct image *images_module(struct images *images, const char *name);

/* NULL if there is no file here of that very build. */
struct object *image_object(struct images *images, struct image *image);
/* Warns, once, if image_object() found no file for a program or a library. */
void image_report_missing(struct image *image);

/* The name of a symbol as people would write it, with those of the functions folded into it. */
struct symtab_entry;
const char *readable_name(struct arena *arena, struct object *object,
			  const struct symtab_entry *symbol);

/* Appends the message with the rules of its .debug_frame, if it has any. */
void image_compose_rules(struct images *images, struct image *image, u32 id,
			 struct strbuf *message);

/* Appends the message that answers a record which wants a table. */
void image_compose_table(struct images *images, struct image *image,
			 const struct sonde_image_record *record, struct strbuf *message);

#endif
