// SPDX-License-Identifier: GPL-2.0
/* The print family. A handler sends the values, and the console formats them by the manifest. */
#include "translator/emit/bpf/emit.h"

static void draw_chart(struct coder *c, const struct node *histogram, struct spot out)
{
	struct spot stat = evaluate_statistic(c, histogram->list.v[0]);

	push_context(c);
	push_spot(c, out);
	push_spot(c, stat);
	push_histogram_part(c, histogram);
	call_runtime(c, "sonde_hist_sprint", "llll:");
	check_error(c, histogram->loc);
}

void run_sprint(struct coder *c, struct node *node, struct spot out)
{
	struct nodes args = {};
	const char *format;
	size_t values;
	bool reads;
	STRBUF(kinds);

	if (prints_aggregate(node)) {
		draw_chart(c, node->list.v[0], out);
		return;
	}
	format = as_printf(c->arena, node, &args);
	format_argument_types(format, &kinds);
	reads = strchr(strbuf_str(&kinds), 'm');
	values = store_values(c, spots_of(c, &args, 0), args.n);
	push_context(c);
	push_spot(c, out);
	push_text(c, format);
	push_frame(c, values);
	call_runtime(c, reads ? "sonde_sprintf_memory" : "sonde_sprintf", "llll:");
	if (reads)
		check_error(c, node->loc);
}

static void push_record(struct coder *c, uint32_t format, const char *kinds, size_t values)
{
	push_context(c);
	push_small(c, format);
	push_text(c, kinds);
	push_frame(c, values);
}

static void send_aggregate(struct coder *c, const struct node *node, uint32_t format)
{
	const struct node *histogram = node_is_histogram(node->list.v[0]) ? node->list.v[0] : NULL;
	const struct node *place = (histogram ?: node)->list.v[0];
	const struct var *var = node_var(place);
	const struct spot *keys = spots_of(c, &place->list, 0);
	struct spot stat = find_statistic(c, var, keys);

	push_record(c, format, key_kinds(c->arena, var), store_values(c, keys, place->list.n));
	push_spot(c, stat);
	push_number(c, (int64_t)c->object->shapes[var->index]);
	if (histogram)
		push_histogram_part(c, histogram);
	else
		push_number(c, 0);
	call_runtime(c, "sonde_print_stat", "lilllll:");
	if (histogram)
		check_error(c, histogram->loc);
}

static size_t store_row(struct coder *c, const struct node *row, const uint32_t *firsts,
			const struct spot *spots)
{
	VEC(struct spot) values = {};

	vec_each(value, &row->list) {
		uint32_t i = firsts[value_index];

		if (value->type == TYPE_STAT) {
			vec_push(c->arena, &values, find_statistic(c, node_var(value), spots + i));
			vec_push(c->arena, &values,
				 constant_spot(percentiles_word(node_var(value))));
		} else if (!node_is_stack(value)) {
			for (; i < firsts[value_index + 1]; i++)
				vec_push(c->arena, &values, spots[i]);
		}
	}
	return store_values(c, values.v, values.n);
}

/* Nothing here can fail. Jumps to the label unless all were sent. */
static void send_stacks(struct coder *c, const struct node *row, const uint32_t *firsts,
			const struct spot *spots, uint32_t label)
{
	uint32_t count = 0;

	vec_each(value, &row->list) {
		if (!node_is_stack(value))
			continue;
		if (!count++) {
			push_context(c);
			call_runtime(c, "sonde_row_stacks_begin", "l:");
		}
		push_context(c);
		if (value->list.n)
			push_spot(c, spots[firsts[value_index]]);
		call_primitive(c, value->primitive);
	}
	if (!count)
		return;
	push_context(c);
	push_small(c, count);
	call_runtime(c, "sonde_row_stacks_end", "li:i");
	step(c, WASM_I32_EQZ);
	jump_if(c, label);
}

void run_print(struct coder *c, struct node *node)
{
	struct record record __cleanup(record_deinit) = { .emitter = c->emitter };
	const struct spot *spots;
	uint32_t format, sent;
	size_t values;

	if (node->print->named == AT_REPORT)
		return;
	format = record_describe(&record, node);
	if (prints_aggregate(node)) {
		send_aggregate(c, node, format);
		return;
	}
	spots = spots_of(c, &record.args, 0);
	values = node->print->named ? store_row(c, node, record.firsts, spots) :
				      store_values(c, spots, record.args.n);
	sent = begin_block(c, WASM_BLOCK);
	if (node->print->named)
		send_stacks(c, node, record.firsts, spots, sent);
	push_record(c, format, strbuf_str(&record.kinds), values);
	call_runtime(c, "sonde_print", "lill:");
	end_block(c);
	if (strchr(strbuf_str(&record.values), 'm'))
		check_error(c, node->loc);
}
