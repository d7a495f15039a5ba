// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/event_fields.h"

#include "debuginfo/btf/btf.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"

#define USUAL_HEAD_SIZE 8
#define MAX_FIELD_SIZE 0xffff

/* Takes a type such as "pid_t", "char[16]" or "__data_loc u8[]" apart. */
static void add_field(struct object *object, char *type, struct event_field field,
		      struct event_fields *fields)
{
	char *bracket = strchr(type, '[');

	field.object = object;
	field.kind = starts_with(type, "__data_loc ") ? FIELD_DYNAMIC :
		     starts_with(type, "__rel_loc ")  ? FIELD_RELATIVE :
		     bracket			      ? FIELD_ARRAY :
							FIELD_SCALAR;
	if (bracket)
		*bracket = '\0';
	field.type = field.kind >= FIELD_DYNAMIC ? strchr(type, ' ') + 1 : type;
	if (field.size && field.size <= MAX_FIELD_SIZE)
		vec_push(object->data->arena, fields, field);
}

/* Of the fields that all events have. The real-time patches for Linux 6.1 add one. */
static uint32_t head_size(const struct object *object)
{
	struct failure ignored;
	struct object *kernel = debuginfo_kernel(object->data->debuginfo, &ignored);
	const struct data_type *head =
		kernel && object_btf_if_any(kernel) ?
			btf_type_reader.find(kernel, TAG_STRUCT, "trace_entry") :
			NULL;

	return head ? head->size : USUAL_HEAD_SIZE;
}

static void add_listed(const struct tracepoint *tracepoint, struct event_fields *fields)
{
	struct object *object = tracepoint->object;
	char *rest = arena_strdup(object->data->arena, tracepoint->fields);
	uint32_t end = head_size(object);

	while (rest) {
		char *type = strsep(&rest, ";"), *name = strsep(&rest, ";");
		char *numbers = strsep(&rest, ";");
		struct event_field field = { .name = name };
		uint32_t alignment;

		if (!numbers)
			return;
		field.size = strtoul(numbers, &numbers, 10);
		alignment = strtoul(numbers, &numbers, 10) ?: 1;
		field.is_signed = strtoul(numbers, NULL, 10);
		field.offset = ROUND_UP(end, alignment);
		end = field.offset + field.size;
		add_field(object, type, field, fields);
	}
}

static uint32_t number_after(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? strtoul(at + strlen(key), NULL, 10) : 0;
}

/* The line is as in "field:char comm[16]; offset:8; size:16; signed:0;". */
static void add_declared(struct object *object, char *line, struct event_fields *fields)
{
	struct arena *arena = object->data->arena;
	const char *declaration = strsep(&line, ";"), *bracket = strchr(declaration, '[');
	const bool is_array = bracket && ends_with(declaration, "]");
	const char *end = is_array ? bracket : declaration + strlen(declaration);
	const char *space = memrchr(declaration, ' ', end - declaration);

	if (!line || !space || starts_with(space + 1, "common_"))
		return;
	add_field(object,
		  arena_printf(arena, "%.*s%s", (int)(space - declaration), declaration, end),
		  (struct event_field){ .name = arena_strndup(arena, space + 1, end - space - 1),
					.offset = number_after(line, "offset:"),
					.size = number_after(line, "size:"),
					.is_signed = number_after(line, "signed:") },
		  fields);
}

static void add_from_tracefs(const struct tracepoint *tracepoint, struct event_fields *fields)
{
	autofree char *path =
		xasprintf("events/%s/%s/format", tracepoint->system, tracepoint->name);
	STRBUF(format);

	if (!running_read_tracefs(path, &format))
		return;
	for (char *rest = format.data, *line; (line = strsep(&rest, "\n"));)
		if (starts_with(line, "\tfield:"))
			add_declared(tracepoint->object, line + strlen("\tfield:"), fields);
}

void tracepoint_fields(const struct tracepoint *tracepoint, struct event_fields *fields)
{
	if (tracepoint->fields)
		add_listed(tracepoint, fields);
	else if (tracepoint->system && *tracepoint->system &&
		 tracepoint->object->data->debuginfo->kernel->running)
		add_from_tracefs(tracepoint, fields);
}

static const struct data_type *find_integer(struct object *object, uint32_t size, bool is_signed)
{
	static const char *const names[] = {
		[1] = "char", [2] = "short", [4] = "int", [8] = "long"
	};
	autofree char *name = NULL;
	struct failure ignored;

	if (size >= ARRAY_SIZE(names) || !names[size])
		return NULL;
	name = xasprintf("%s%s", is_signed ? "" : "unsigned ", names[size]);
	return find_type(object, name, &ignored);
}

const struct data_type *field_type(const struct event_field *field)
{
	struct object *object = field->object;
	const struct data_type *byte = find_integer(object, 1, false);
	struct failure ignored;
	const struct data_type *type = find_type(object, field->type, &ignored);

	if (field->kind == FIELD_SCALAR && type && type->size == field->size)
		return type;
	if (field->kind == FIELD_SCALAR)
		return find_integer(object, field->size, field->is_signed) ?:
			       type_array(byte, field->size);
	if (!type || !type->size)
		type = byte;
	return type_array(type, field->kind == FIELD_ARRAY ? field->size / type->size : 0);
}
