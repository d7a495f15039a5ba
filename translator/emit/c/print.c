// SPDX-License-Identifier: GPL-2.0
/* The print family. A handler sends the values, and the console formats them by the manifest. */
#include "translator/emit/c/emit.h"

const char *emit_values(struct writer *w, const struct operand *operands, const char *kinds)
{
	uint32_t first = new_values(w, strlen(kinds));

	for (uint32_t i = 0; kinds[i]; i++)
		put(w, "f->v[%u].%c = %s;", first + i, kinds[i] == 's' ? 's' : 'l',
		    operands[i].code);
	return code(w, "&f->v[%u]", first);
}

static void emit_sprintf(struct writer *w, struct node *node, const char *out)
{
	struct nodes args = {};
	const char *format = as_printf(w->arena, node, &args), *values;
	bool reads;
	STRBUF(kinds);

	format_argument_types(format, &kinds);
	values = emit_values(w, emit_operands(w, args.v, args.n, 0), strbuf_str(&kinds));
	reads = strchr(strbuf_str(&kinds), 'm');
	put(w, "sonde_sprintf%s(c, %s, %s, %s);", reads ? "_memory" : "", out,
	    c_string(w->arena, format), values);
	if (reads)
		put_check(w, node->loc);
}

/* Fills in the array that sonde_print() takes, and returns it. */
static const char *emit_row_values(struct writer *w, const struct record *record,
				   const struct node *row, const struct operand *operands)
{
	const uint32_t *firsts = record->firsts;
	uint32_t first = new_values(w, record->args.n + 2 * row->list.n), slot = first;

	vec_each(value, &row->list) {
		uint32_t i = firsts[value_index];

		if (value->type == TYPE_STAT) {
			put(w, "f->v[%u].l = (long)%s;", slot++,
			    emit_statistic_at(w, node_var(value), operands + i));
			put(w, "f->v[%u].l = %u;", slot++, percentiles_word(node_var(value)));
		} else if (!node_is_stack(value)) {
			for (; i < firsts[value_index + 1]; i++)
				put(w, "f->v[%u].%c = %s;", slot++, record->slots.data[i],
				    operands[i].code);
		}
	}
	return code(w, "&f->v[%u]", first);
}

/* Nothing here can fail. Returns the start of a statement that runs if all were sent. */
static const char *emit_row_stacks(struct writer *w, const struct node *row,
				   const struct operand *operands, const uint32_t *firsts)
{
	uint32_t count = 0;

	vec_each(value, &row->list) {
		if (!node_is_stack(value))
			continue;
		if (!count++)
			put(w, "sonde_row_stacks_begin(c);");
		put(w, "sonde_p_%s(c%s);", value->primitive->name,
		    value->list.n ? code(w, ", %s", operands[firsts[value_index]].code) : "");
		w->emitter->uses |= value->primitive->flags;
	}
	return count ? code(w, "if (sonde_row_stacks_end(c, %u)) ", count) : "";
}

static void emit_chart(struct writer *w, struct node *node, const char *out)
{
	struct node *histogram = node->list.v[0];

	put(w, "sonde_hist_sprint(c, %s, %s, %s);", out, emit_statistic(w, histogram->list.v[0]),
	    part_of(w, histogram));
	put_check(w, histogram->loc);
}

static void emit_aggregate(struct writer *w, struct node *node, uint32_t format)
{
	struct node *histogram = node_is_histogram(node->list.v[0]) ? node->list.v[0] : NULL;
	struct node *place = (histogram ?: node)->list.v[0];
	const struct var *var = node_var(place);
	struct operand *keys = emit_operands(w, place->list.v, place->list.n, 0);
	const char *kinds = key_kinds(w->arena, var), *stat = emit_statistic_at(w, var, keys);

	put(w, "sonde_print_stat(c, %u, \"%s\", %s, %s, %s, %s);", format, kinds,
	    emit_values(w, keys, kinds), stat, shape_of(w, var),
	    histogram ? part_of(w, histogram) : "0");
	if (histogram)
		put_check(w, histogram->loc);
}

static void emit_record(struct writer *w, struct node *node)
{
	struct record record __cleanup(record_deinit) = { .emitter = w->emitter };
	uint32_t format = record_describe(&record, node);
	const char *values, *condition = "";
	const struct operand *operands;

	if (prints_aggregate(node)) {
		emit_aggregate(w, node, format);
		return;
	}
	operands = emit_operands(w, record.args.v, record.args.n, 0);
	if (node->print->named) {
		values = emit_row_values(w, &record, node, operands);
		condition = emit_row_stacks(w, node, operands, record.firsts);
	} else {
		values = emit_values(w, operands, strbuf_str(&record.slots));
	}
	put(w, "%ssonde_print(c, %u, \"%s\", %s);", condition, format, strbuf_str(&record.kinds),
	    values);
	if (strchr(strbuf_str(&record.values), 'm'))
		put_check(w, node->loc);
}

void emit_print(struct writer *w, struct node *node, const char *out)
{
	if (node->print->named == AT_REPORT)
		return;
	if (!out)
		emit_record(w, node);
	else if (prints_aggregate(node))
		emit_chart(w, node, out);
	else
		emit_sprintf(w, node, out);
}
