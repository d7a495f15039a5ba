// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/field_variables.h"

#include "debuginfo/kernel/event_fields.h"

static bool has_variable(const struct site *site, const char *name)
{
	vec_each_ref(variable, &site->variables)
		if (streq(variable->name, name))
			return true;
	return false;
}

static bool fits_in_number(const struct event_field *field)
{
	return field->kind == FIELD_SCALAR && field->size <= sizeof(uint64_t) &&
	       __builtin_popcount(field->size) == 1;
}

/* Code for where in the record its data starts, and for the size of that. */
static const char *extent_of(struct arena *arena, const struct event_field *field)
{
	if (field->kind < FIELD_DYNAMIC)
		return arena_printf(arena, "%u, %u", field->offset, field->size);
	return arena_printf(
		arena, "(__field(%u, 4) & 0xffff) + %u, __field(%u, 4) >> 16", field->offset,
		field->kind == FIELD_RELATIVE ? field->offset + field->size : 0, field->offset);
}

static void add_field(struct arena *arena, struct site *site, const struct event_field *field)
{
	struct site_variable variable = {
		.name = field->name,
		.field = field,
		.is_string = field_is_text(field),
		.is_in_memory = !field_is_text(field) && !fits_in_number(field),
	};
	const char *primitive = variable.is_string    ? "__field_text" :
				variable.is_in_memory ? "__field_address" :
							"__field";

	if (has_variable(site, variable.name))
		variable.name = arena_printf(arena, FIELD_PREFIX "%s", field->name);
	variable.code = arena_printf(arena, "%s(%s)", primitive, extent_of(arena, field));
	vec_push(arena, &site->variables, variable);
}

void site_add_fields(struct arena *arena, struct site *site, const struct tracepoint *tracepoint)
{
	struct event_fields fields = {};
	uint64_t last_dynamic = 0;

	tracepoint_fields(tracepoint, &fields);
	if (!fields.n)
		return;
	vec_each_ref(field, &fields) {
		add_field(arena, site, field);
		if (field->kind >= FIELD_DYNAMIC)
			last_dynamic = field->offset;
	}
	site->system = tracepoint->system;
	site->param[SONDE_PARAM_FIELDS] =
		(int64_t)(last_dynamic << 32 | (vec_last(&fields).offset + vec_last(&fields).size));
}
