// SPDX-License-Identifier: GPL-2.0
/* Enums' names and values. To name a value, each enum becomes one function. */
#include <inttypes.h>
#include <limits.h>

#include "lang/unparse.h"
#include "translator/values/values.h"

/* An enum that counts from 0 to 2 has two single bits too. */
#define LEAST_FLAGS 3

int64_t widened(const struct data_type *type, int64_t value)
{
	unsigned int unused = 64 - 8 * (unsigned int)type->size;
	uint64_t top = (uint64_t)value << unused;

	return type->is_signed ? (int64_t)top >> unused : (int64_t)(top >> unused);
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(((const struct enumerator *)a)->value,
		       ((const struct enumerator *)b)->value);
}

/* Sorted by value. Of several names for one, the first is usually the real one. */
static struct enumerators distinct_values(struct arena *arena, const struct data_type *type)
{
	struct enumerators all = {}, distinct = {};
	struct table seen = {};

	data_type_enumerators(type, arena, &all);
	vec_each(enumerator, &all) {
		int64_t value = widened(type, enumerator.value);
		const char *key = arena_printf(arena, "%" PRIx64, value);

		if (!table_get(&seen, key))
			vec_push(arena, &distinct, { enumerator.name, value });
		table_set(arena, &seen, key, &seen);
	}
	vec_sort(&distinct, by_value);
	return distinct;
}

static bool is_flags(const struct enumerators *names)
{
	unsigned int bits = 0;

	vec_each(name, names) {
		if (__builtin_popcountll(name.value) > 1)
			return false;
		bits += name.value != 0;
	}
	return bits >= LEAST_FLAGS;
}

static void add_flags(struct strbuf *code, const struct enumerators *names)
{
	uint64_t known = 0;

	strbuf_adds(code, "!value ? ");
	unparse_string(code, names->v->value ? "0" : names->v->name);
	strbuf_adds(code, " : substr(");
	vec_each(flag, names) {
		autofree char *text = xasprintf("|%s", flag.name);

		strbuf_addf(code, "(value & %#" PRIx64 " ? ", flag.value);
		unparse_string(code, text);
		strbuf_adds(code, " : \"\") . ");
		known |= flag.value;
	}
	strbuf_addf(code,
		    "(value & %#" PRIx64 " ? sprintf(\"|%%#x\", value & %#" PRIx64
		    ") : \"\"), 1, %d)",
		    ~known, ~known, INT_MAX);
}

/* A search by halves, which gives "" for a value that has no name. */
static void add_search(struct strbuf *code, const struct enumerator *names, size_t count)
{
	size_t half = count / 2;

	if (count == 1) {
		strbuf_addf(code, "(value == %#" PRIx64 " ? ", names->value);
		unparse_string(code, names->name);
		strbuf_adds(code, " : \"\")");
		return;
	}
	strbuf_addf(code, "(value < %#" PRIx64 " ? ", names[half].value);
	add_search(code, names, half);
	strbuf_adds(code, " : ");
	add_search(code, names + half, count - half);
	strbuf_addc(code, ')');
}

static struct node *name_value(struct lowering *lw, const struct data_type *type,
			       struct node *number, bool combines_flags)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct enumerators names = distinct_values(&arena, type);
	STRBUF(code);

	if (!names.n)
		return NULL;
	if (combines_flags && is_flags(&names)) {
		add_flags(&code, &names);
	} else {
		strbuf_adds(&code, "__name_or_number(");
		add_search(&code, names.v, names.n);
		strbuf_addf(&code, ", value, %d)", type->is_signed || type->size < sizeof(int64_t));
	}
	return make_shared_call(lw, code.data, number);
}

struct node *enum_name(struct lowering *lw, const struct data_type *type, struct node *number)
{
	return name_value(lw, type, number, true);
}

struct node *lower_enum(struct lowering *lw, struct node *node)
{
	const char *names[2];
	const int64_t *value;

	lw->loc = node->loc;
	if (get_names(lw, node, 0, names))
		return NULL;
	value = find_enumerator_in(lw, names[0], names[1]);
	return value ? make_number(lw, *value) : NULL;
}

static int evaluate_enum(struct lowering *lw, struct node *node, struct value *value)
{
	struct node *operand = node->list.v[0];
	const bool is_named = node->list.n > 1;

	*value = (struct value){};
	if (is_named ? evaluate_as_named(lw, node, false, value) :
		       is_chain(operand) && evaluate(lw, operand, value))
		return -1;
	lw->loc = node->loc;
	if (value->type && value->type->kind == DATA_ENUM)
		return 0;
	if (is_named)
		return fail(lw->why, "'%s' is not an enum", value->name);
	if (value->type)
		failure_set(lw->why, "'%s' is not an enum: its type is '%s'", value->name,
			    data_type_spelling(value->type));
	else
		failure_set(lw->why, "it is not known which enum this is a value of");
	return remedy(lw->why, "name the enum, as in @enumname(value, \"enum pid_type\")");
}

/* A number that is too wide for the enum is none of its values, whatever its low bits are. */
struct node *lower_enumname(struct lowering *lw, struct node *node)
{
	struct node *number, *name;
	struct value value;

	if (evaluate_enum(lw, node, &value))
		return NULL;
	number = node->list.n > 1 ? value.parts[0].node : value_read(lw, &value);
	if (!number)
		return NULL;
	name = name_value(lw, value.type, value.at_call ? make_at_call(lw, number) : number, false);
	if (!name)
		failure_set(lw->why, "nothing describes the values of '%s'",
			    data_type_spelling(value.type));
	return name;
}
