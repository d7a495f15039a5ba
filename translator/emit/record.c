// SPDX-License-Identifier: GPL-2.0
/* What a print sends, and the row of the manifest by which the console formats that. */
#include "runtime/abi/format.h"
#include "translator/emit/emitter.h"
#include "translator/passes.h"

static void add_literally(struct strbuf *format, const char *text)
{
	for (; *text; text++)
		strbuf_repeat(format, *text, *text == '%' ? 2 : 1);
}

const char *as_printf(struct arena *arena, const struct node *node, struct nodes *args)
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
		vec_push(arena, args, arg);
	}
	if (node->print->newline)
		strbuf_addc(&format, '\n');
	return strbuf_copy(&format, arena);
}

static void add_slot(struct record *record, struct node *arg)
{
	vec_push(record->emitter->arena, &record->args, arg);
	strbuf_adds(&record->slots, arg->type == TYPE_STRING ? "s" : "l");
}

static void add_value(struct record *record, struct node *arg)
{
	if (node_is_console_call(arg)) {
		strbuf_addf(&record->values,
			    "(%u:", manifest_call(&record->emitter->manifest, arg->function->decl));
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
	add_slot(record,
		 star ? *args++ : node_number(record->emitter->arena, (struct loc){}, length));
	add_slot(record, *args++);
	strbuf_adds(&record->kinds, conversion->flags & SONDE_FORMAT_ALTERNATE ? "u" : "k");
	strbuf_addc(&record->values, 'm');
	return args;
}

void record_deinit(struct record *record)
{
	strbuf_deinit(&record->slots);
	strbuf_deinit(&record->kinds);
	strbuf_deinit(&record->values);
}

static sonde_text text(struct record *record, const char *string)
{
	return manifest_text(&record->emitter->manifest, string);
}

static void describe_printf(struct record *record, const struct node *node)
{
	struct nodes args = {};
	const char *format = as_printf(record->emitter->arena, node, &args);
	struct node **next = args.v;

	record->row.kind = SONDE_FORMAT_TEXT;
	record->row.text = text(record, format);
	while (next && (format = strchr(format, '%'))) {
		struct sonde_conversion conversion;

		format = sonde_format_parse(format + 1, &conversion);
		if (conversion.letter != '%')
			next = add_conversion(record, &conversion, next);
	}
}

static void describe_global(struct record *record, struct node *place)
{
	record->row.kind = SONDE_FORMAT_GLOBAL;
	record->row.name = text(record, node_var(place)->name);
	vec_each(key, &place->list)
		add_value(record, key);
	add_value(record, place);
}

static void describe_aggregate(struct record *record, const struct node *node)
{
	const struct node *histogram = node_is_histogram(node->list.v[0]) ? node->list.v[0] : NULL;
	const struct var *var = node_var((histogram ?: node)->list.v[0]);
	struct sonde_format_row *row = &record->row;

	/* As in SystemTap, println() adds nothing to the empty line that ends a histogram. */
	row->text = text(record, node->print->newline && !histogram ? "\n" : "");
	row->name = text(record, var->name);
	row->kind =
		node->print->shows_global ? SONDE_FORMAT_GLOBAL_AGGREGATE : SONDE_FORMAT_AGGREGATE;
	if (histogram) {
		row->kind = SONDE_FORMAT_HISTOGRAM;
		row->hist = var->parts.v[histogram_part(histogram)];
	}
	strbuf_adds(&record->values, key_kinds(record->emitter->arena, var));
}

/* The console can do a sprintf() that stands alone in a row, and so spare the handler that work. */
static bool add_sprintf(struct record *record, const struct node *node)
{
	char kinds[SONDE_MAX_PLAIN_VALUES + 1];

	if (node->kind != NODE_PRINT || !node->print->to_string || !node->print->formatted ||
	    !sonde_format_is_plain(node->text, kinds) || strlen(kinds) != node->list.n)
		return false;
	strbuf_addf(&record->values,
		    "(%u:", manifest_sprintf(&record->emitter->manifest, node->text, kinds));
	vec_each(inner, &node->list)
		add_value(record, inner);
	strbuf_addc(&record->values, ')');
	return true;
}

static void describe_row(struct record *record, const struct node *node)
{
	struct arena *arena = record->emitter->arena;
	size_t name_len = strcspn(node->text, " ");

	record->firsts = arena_array(arena, uint32_t, node->list.n + 1);
	vec_each(value, &node->list) {
		record->firsts[value_index] = record->args.n;
		if (value->type != TYPE_STAT && !node_is_stack(value)) {
			if (!add_sprintf(record, value))
				add_value(record, value);
			continue;
		}
		strbuf_addc(&record->values, node_is_stack(value) ? 'k' : 't');
		strbuf_adds(&record->kinds, node_is_stack(value) ? "" : "t");
		vec_each(argument, &value->list)
			add_slot(record, argument);
	}
	record->firsts[node->list.n] = record->args.n;
	record->row.kind = SONDE_FORMAT_ROW;
	record->row.name = text(record, arena_strndup(arena, node->text, name_len));
	record->row.text = text(record, node->text + name_len + 1);
	record->row.place = manifest_place(&record->emitter->manifest, node->loc);
}

bool prints_aggregate(const struct node *node)
{
	const struct node *first = node->list.n && !node->print->named ? node->list.v[0] : NULL;

	return first && (node_is_histogram(first) || first->type == TYPE_STAT);
}

uint32_t record_describe(struct record *record, const struct node *node)
{
	if (node->print->named)
		describe_row(record, node);
	else if (prints_aggregate(node))
		describe_aggregate(record, node);
	else if (node->list.n && node->print->shows_global)
		describe_global(record, node->list.v[0]);
	else
		describe_printf(record, node);
	record->row.values = text(record, strbuf_str(&record->values));
	return manifest_format(&record->emitter->manifest, &record->row);
}
