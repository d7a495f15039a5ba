/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of the record that a tracepoint's event makes, as tracefs shows them. */
#ifndef SONDE_DEBUGINFO_KERNEL_EVENT_FIELDS_H
#define SONDE_DEBUGINFO_KERNEL_EVENT_FIELDS_H

#include "debuginfo/kernel/tracepoint.h"

/* A dynamic array lies after the fields. Its own holds where, and above that its size: 16 bits
 * each. */
enum field_kind {
	FIELD_SCALAR,
	FIELD_ARRAY,
	FIELD_DYNAMIC,	/* from the start of the record */
	FIELD_RELATIVE, /* from the end of the field */
};

struct event_field {
	struct object *object;
	const char *name;
	const char *type; /* as in the source; of the elements, for all but a scalar */
	enum field_kind kind;
	uint32_t offset, size;
	bool is_signed;
};

struct event_fields {
	VEC_FIELDS(struct event_field);
};

/* Appends them in order, without those that all events have. There are none without an event. */
void tracepoint_fields(const struct tracepoint *tracepoint, struct event_fields *fields);

static inline bool field_is_text(const struct event_field *field)
{
	return field->kind != FIELD_SCALAR && streq(field->type, "char");
}

/* Never fails: what nothing describes is an integer, or bytes. */
const struct data_type *field_type(const struct event_field *field);

#endif
