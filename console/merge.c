// SPDX-License-Identifier: GPL-2.0
#include "console/merge.h"

struct merged {
	struct row row;
	u32 n_machines;
};

static bool can_be_added(const struct row_type *type)
{
	return type->kind == ROW_HISTOGRAM || type->kind == ROW_AGGREGATE ||
	       type->kind == ROW_GLOBAL_AGGREGATE ||
	       (type->kind == ROW_GLOBAL && ends_with(type->kinds, "l"));
}

/* The keys of an array's element come before its value. */
static void describe_element(const struct row *row, struct strbuf *key)
{
	const struct row_type *type = row->type;

	strbuf_addf(key, "%d %s %s %u %u %lld %lld", type->kind, type->name, type->kinds,
		    type->hist.kind, type->hist.n_words, type->hist.low, type->hist.step);
	for (size_t i = 0; type->kinds[i + 1]; i++)
		if (type->kinds[i] == VALUE_STRING)
			strbuf_addf(key, " %zu %s", strlen(row->values[i].string),
				    row->values[i].string);
		else
			strbuf_addf(key, " %lld", row->values[i].number);
}

static uintptr_t count_print(struct merge *merge, u32 machine, const char *element)
{
	const char *key = arena_printf(&merge->arena, "%u %s", machine, element);
	uintptr_t count = (uintptr_t)table_get(&merge->counts, key) + 1;

	table_set(&merge->arena, &merge->counts, key, (void *)count);
	return count;
}

bool merge_add(struct merge *merge, u32 machine, const struct row *row)
{
	size_t last = strlen(row->type->kinds) - 1;
	struct merged *sum;
	struct value *value;
	STRBUF(key);

	if (!can_be_added(row->type))
		return false;
	describe_element(row, &key);
	strbuf_addf(&key, " #%zu", (size_t)count_print(merge, machine, key.data));
	sum = table_get(&merge->by_key, key.data);
	if (!sum) {
		sum = arena_new(&merge->arena, struct merged);
		*sum = (struct merged){ row_copy(&merge->arena, row), 1 };
		table_set(&merge->arena, &merge->by_key, strbuf_copy(&key, &merge->arena), sum);
		vec_push(&merge->arena, &merge->sums, sum);
		return true;
	}
	value = &sum->row.values[last];
	if (row->type->kind == ROW_GLOBAL)
		value->number = wrapping_add(value->number, row->values[last].number);
	else
		statistic_add(&merge->arena, value->statistic, row->values[last].statistic);
	sum->n_machines++;
	return true;
}

const struct row *merge_next(struct merge *merge, u32 n_machines)
{
	if (merge->n_shown == merge->sums.n ||
	    merge->sums.v[merge->n_shown]->n_machines < n_machines)
		return NULL;
	return &merge->sums.v[merge->n_shown++]->row;
}
