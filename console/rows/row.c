// SPDX-License-Identifier: GPL-2.0
#include "console/rows/row.h"

bool column_next(const struct row_type *type, struct column *column)
{
	column->index += !!column->name;
	column->name = column->name ? column->name + column->name_len + 1 : type->text;
	column->name_len = (int)(strchrnul(column->name, ' ') - column->name);
	column->kind = (enum value_kind)type->kinds[column->index];
	return column->kind;
}

bool column_find(const struct row_type *type, const char *name, struct column *found)
{
	each_column(column, type) {
		if (!strncmp(column.name, name, column.name_len) && !name[column.name_len]) {
			*found = column;
			return true;
		}
	}
	return false;
}

static struct value value_of(const struct row *row, const char *name, enum value_kind kind)
{
	struct column column;

	if (!column_find(row->type, name, &column) || column.kind != kind)
		return (struct value){};
	return row->values[column.index];
}

s64 row_number(const struct row *row, const char *name)
{
	return value_of(row, name, VALUE_NUMBER).number;
}

const char *row_string(const struct row *row, const char *name)
{
	return value_of(row, name, VALUE_STRING).string ?: "";
}

const struct statistic *row_statistic(const struct row *row, const char *name)
{
	static const struct statistic empty;

	return value_of(row, name, VALUE_STATISTIC).statistic ?: &empty;
}

const struct stack *row_stack(const struct row *row, const char *name)
{
	static const struct stack empty;

	return value_of(row, name, VALUE_STACK).stack ?: &empty;
}

static const struct stack *copy_stack(struct arena *arena, const struct stack *stack)
{
	struct stack *copy = arena_new(arena, struct stack);

	*copy = (struct stack){ .is_user = stack->is_user, .style = stack->style };
	vec_each(level, &stack->levels)
		vec_push(arena, &copy->levels, level);
	return copy;
}

static struct value copy_value(struct arena *arena, enum value_kind kind, struct value value)
{
	struct value copy = value;

	switch (kind) {
	case VALUE_NUMBER:
		break;
	case VALUE_STRING:
		copy.string = arena_strdup(arena, value.string);
		break;
	case VALUE_BYTES:
		copy.string = arena_strndup(arena, value.string, value.size);
		break;
	case VALUE_STATISTIC:
		copy.statistic = arena_new(arena, struct statistic);
		statistic_add(arena, copy.statistic, value.statistic);
		break;
	case VALUE_STACK:
		copy.stack = copy_stack(arena, value.stack);
		break;
	}
	return copy;
}

struct row row_copy(struct arena *arena, const struct row *row)
{
	const char *kinds = row->type->kinds;
	struct row copy = { row->type, arena_array(arena, struct value, strlen(kinds)) };

	for (size_t i = 0; kinds[i]; i++)
		copy.values[i] = copy_value(arena, (enum value_kind)kinds[i], row->values[i]);
	return copy;
}

/* The code of a file that was not to be had counts under the name of that file. */
const char *frame_function(struct arena *arena, const struct frame *frame)
{
	const char *name = frame->inlined ?: frame->symbol ?: frame->stand_in;

	if (name)
		return name;
	return frame->object ? arena_printf(arena, "[%s]", basename(frame->object)) : "[unknown]";
}
