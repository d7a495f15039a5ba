/* SPDX-License-Identifier: GPL-2.0 */
/* A printed stack, with its inlined frames and its lines. */
#ifndef SONDE_CONSOLE_STACK_H
#define SONDE_CONSOLE_STACK_H

#include "debuginfo/address.h"
#include "runtime/console/images.h"

struct stack_frame {
	u64 address;
	const char *symbol, *object; /* each may be NULL */
	u64 offset, size;	     /* of the symbol or else, if size is not 0, of the object */
	struct source_frame source;
	const char *stand_in; /* for a program's missing symbol, or NULL */
	bool is_cut;	      /* it is no frame, but says that the outer ones are missing */
};

/* Start from the images. */
struct stack {
	struct images *images;
	struct arena arena;
	const struct sonde_stack_record *record;
	VEC(struct stack_frame) frames; /* the innermost first */
};

void stack_deinit(struct stack *stack);

/* Returns false for a record that makes no sense. The frames point into the record. */
bool stack_decode(struct stack *stack, const struct sonde_stack_record *record);

void stack_as_text(const struct stack *stack, struct strbuf *out);
void stack_as_json(const struct stack *stack, struct strbuf *out);
/* Its frames alone, with commas between them. */
void stack_add_json_frames(const struct stack *stack, struct strbuf *out);

#endif
