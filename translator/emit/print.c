// SPDX-License-Identifier: GPL-2.0
/* The print family. A handler sends the values, and the console formats them by the manifest. */
#include "runtime/abi/format.h"
#include "translator/emit/emit.h"

const char *emit_values(struct writer *w, const struct operand *operands, const char *kinds)
{
	uint32_t first = new_values(w, strlen(kinds));

	for (uint32_t i = 0; kinds[i]; i++)
		put(w, "f->v[%u].%c = %s;", first + i, kinds[i] == 's' ? 's' : 'l',
		    operands[i].code);
	return code(w, "&f->v[%u]", first);
}

static void add_literally(struct strbuf *format, const char *text)
{
	for (; *text; text++)
		strbuf_repeat(format, *text, *text == '%' ? 2 : 1);
}

/* Gives the format and the arguments of the printf that does what node does. */
static const char *as_printf(struct writer *w, const struct node *node, struct nodes *args)
{
	STRBUF(format);

	if (node->print->formatted) {
		*args = node->list;
		return node->text;
	}
	vec_each(arg, &node->list) {
		if (arg_index)
			add_literally(&format, node->text);
		if (arg->kind == NODE_STRING) {
			add_literally(&format, arg->text);
			continue;
		}
		strbuf_adds(&format, arg->type == TYPE_STRING ? "%s" : "%d");
		vec_push(w->arena, args, arg);
	}
	if (node->print->newline)
		strbuf_addc(&format, '\n');
	return strbuf_copy(&format, w->arena);
}

static void emit_sprintf(struct writer *w, struct node *node, const char *out)
{
	struct nodes args = {};
	const char *format = as_printf(w, node, &args), *values;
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

/* A print record in the making. */
struct record {
	struct writer *w;
	struct nodes args;    /* what the handler evaluates */
	struct strbuf slots;  /* 's' or 'l' for each of them */
	struct strbuf kinds;  /* for sonde_print() */
	struct strbuf values; /* for the console */
};

static void add_slot(struct record *record, struct node *arg)
{
	vec_push(record->w->arena, &record->args, arg);
	strbuf_adds(&record->slots, arg->type == TYPE_STRING ? "s" : "l");
}

static void add_value(struct record *record, struct node *arg)
{
	if (node_is_console_call(arg)) {
		strbuf_addf(&record->values, "(%u:",
			    manifest_call(&record->w->emitter->manifest, arg->function->decl));
		vec_each(inner, &arg->list)
			add_value(record, inner);
		strbuf_addc(&record->values, ')');
		return;
	}
	add_slot(record, arg);
	strbuf_adds(&record->kinds, arg->type == TYPE_STRING ? "s" : "l");
	strbuf_adds(&record->values, arg->type == TYPE_STRING ? "s" : "l");
}

/* Returns the first of args that the conversion does not take. */
static struct node **add_conversion(struct record *record,
				    const struct sonde_conversion *conversion, struct node **args)
{
	bool star = conversion->precision == SONDE_FORMAT_STAR;
	int64_t length = conversion->precision < 0 ? 1 : conversion->precision;

	if (conversion->width == SONDE_FORMAT_STAR)
		add_value(record, *args++);
	if (conversion->letter != 'm' && conversion->letter != 'M') {
		if (star)
			add_value(record, *args++);
		add_value(record, *args++);
		return args;
	}
	add_slot(record, star ? *args++ : node_number(record->w->arena, (struct loc){}, length));
	add_slot(record, *args++);
	strbuf_adds(&record->kinds, conversion->flags & SONDE_FORMAT_ALTERNATE ? "u" : "k");
	strbuf_addc(&record->values, 'm');
	return args;
}

static void record_deinit(struct record *record)
{
	strbuf_deinit(&record->slots);
	strbuf_deinit(&record->kinds);
	strbuf_deinit(&record->values);
}

static void emit_record(struct writer *w, struct record *record, struct sonde_format_row *row)
{
	struct manifest *manifest = &w->emitter->manifest;
	struct operand *operands = emit_operands(w, record->args.v, record->args.n, 0);
	const char *values = emit_values(w, operands, strbuf_str(&record->slots));

	row->values = manifest_text(manifest, strbuf_str(&record->values));
	put(w, "sonde_print(c, %u, \"%s\", %s);", manifest_format(manifest, row),
	    strbuf_str(&record->kinds), values);
}

static void emit_printf(struct writer *w, struct node *node)
{
	struct record record __cleanup(record_deinit) = { .w = w };
	struct sonde_format_row row = { .kind = SONDE_FORMAT_TEXT };
	struct nodes args = {};
	const char *format = as_printf(w, node, &args);
	struct node **next = args.v;

	row.text = manifest_text(&w->emitter->manifest, format);
	while (next && (format = strchr(format, '%'))) {
		struct sonde_conversion conversion;

		format = sonde_format_parse(format + 1, &conversion);
		if (conversion.letter != '%')
			next = add_conversion(&record, &conversion, next);
	}
	emit_record(w, &record, &row);
	if (strchr(strbuf_str(&record.values), 'm'))
		put_check(w, node->loc);
}

static void emit_global(struct writer *w, struct node *place)
{
	struct record record __cleanup(record_deinit) = { .w = w };
	struct sonde_format_row row = {
		.kind = SONDE_FORMAT_GLOBAL,
		.name = manifest_text(&w->emitter->manifest, node_var(place)->name),
	};

	vec_each(key, &place->list)
		add_value(&record, key);
	add_value(&record, place);
	emit_record(w, &record, &row);
}

/* Prints a statistic's summary, or one of its histograms. */
static void emit_aggregate(struct writer *w, struct node *node)
{
	struct node *histogram = node_is_histogram(node->list.v[0]) ? node->list.v[0] : NULL;
	struct node *place = (histogram ?: node)->list.v[0];
	struct manifest *manifest = &w->emitter->manifest;
	const struct var *var = node_var(place);
	const char *kinds = key_kinds(w, var), *stat, *values;
	struct sonde_format_row row = { .kind = SONDE_FORMAT_AGGREGATE };
	struct operand *keys = emit_operands(w, place->list.v, place->list.n, 0);

	/* As in SystemTap, println() adds nothing to the empty line that ends a histogram. */
	row.text = manifest_text(manifest, node->print->newline && !histogram ? "\n" : "");
	row.values = manifest_text(manifest, kinds);
	row.name = manifest_text(manifest, var->name);
	if (node->print->shows_global)
		row.kind = SONDE_FORMAT_GLOBAL_AGGREGATE;
	if (histogram) {
		row.kind = SONDE_FORMAT_HISTOGRAM;
		row.hist = var->parts.v[histogram_part(histogram)];
	}
	stat = emit_statistic_at(w, var, keys);
	values = emit_values(w, keys, kinds);
	put(w, "sonde_print_stat(c, %u, \"%s\", %s, %s, %s, %s);", manifest_format(manifest, &row),
	    kinds, values, stat, shape_of(w, var), histogram ? part_of(w, histogram) : "0");
	if (histogram)
		put_check(w, histogram->loc);
}

/* The console's letters for a row's values; and what the handler evaluates, from left to right. */
static void gather_row(struct record *record, const struct node *row, uint32_t *firsts)
{
	vec_each(value, &row->list) {
		firsts[value_index] = record->args.n;
		if (value->type != TYPE_STAT && !node_is_stack(value)) {
			add_value(record, value);
			continue;
		}
		strbuf_addc(&record->values, node_is_stack(value) ? 'k' : 't');
		strbuf_adds(&record->kinds, node_is_stack(value) ? "" : "t");
		vec_each(argument, &value->list)
			add_slot(record, argument);
	}
	firsts[row->list.n] = record->args.n;
}

/* Fills in the array that sonde_print() takes, and returns it. */
static const char *emit_row_values(struct record *record, const struct node *row,
				   const struct operand *operands, const uint32_t *firsts)
{
	struct writer *w = record->w;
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

static void emit_row(struct writer *w, struct node *node)
{
	struct record record __cleanup(record_deinit) = { .w = w };
	uint32_t *firsts = arena_array(w->arena, uint32_t, node->list.n + 1);
	struct manifest *manifest = &w->emitter->manifest;
	size_t name_len = strcspn(node->text, " ");
	struct sonde_format_row row = { .kind = SONDE_FORMAT_ROW };
	const struct operand *operands;
	const char *values, *condition;

	gather_row(&record, node, firsts);
	row.name = manifest_text(manifest, arena_strndup(w->arena, node->text, name_len));
	row.text = manifest_text(manifest, node->text + name_len + 1);
	row.values = manifest_text(manifest, strbuf_str(&record.values));
	row.place = manifest_place(manifest, node->loc);
	operands = emit_operands(w, record.args.v, record.args.n, 0);
	values = emit_row_values(&record, node, operands, firsts);
	condition = emit_row_stacks(w, node, operands, firsts);
	put(w, "%ssonde_print(c, %u, \"%s\", %s);", condition, manifest_format(manifest, &row),
	    strbuf_str(&record.kinds), values);
}

static void emit_chart(struct writer *w, struct node *node, const char *out)
{
	struct node *histogram = node->list.v[0];

	put(w, "sonde_hist_sprint(c, %s, %s, %s);", out, emit_statistic(w, histogram->list.v[0]),
	    part_of(w, histogram));
	put_check(w, histogram->loc);
}

void emit_print(struct writer *w, struct node *node, const char *out)
{
	struct node *first = node->list.n ? node->list.v[0] : NULL;
	bool aggregate = first && (node_is_histogram(first) || first->type == TYPE_STAT);

	if (node->print->named == AT_REPORT)
		return;
	if (node->print->named)
		emit_row(w, node);
	else if (out && aggregate)
		emit_chart(w, node, out);
	else if (out)
		emit_sprintf(w, node, out);
	else if (aggregate)
		emit_aggregate(w, node);
	else if (first && node->print->shows_global)
		emit_global(w, first);
	else
		emit_printf(w, node);
}
