// SPDX-License-Identifier: GPL-2.0
#include "console/format/text.h"

#include "console/format/sheet.h"
#include "runtime/core/text/format.h"

#define USUAL_SIZE 4096

static void add_string(struct sonde_sink *sink, const char *text)
{
	sonde_sink_add(sink, text, strlen(text));
}

/* Returns the first value that the conversion did not use. */
static const struct value *add_conversion(struct sonde_sink *sink,
					  struct sonde_conversion *conversion,
					  const struct value *value)
{
	bool is_memory = conversion->letter == 'm' || conversion->letter == 'M';

	if (conversion->letter == '%') {
		add_string(sink, "%");
		return value;
	}
	if (conversion->width == SONDE_FORMAT_STAR)
		sonde_conversion_set_width(conversion, value++->number);
	if (conversion->precision == SONDE_FORMAT_STAR)
		sonde_conversion_set_precision(conversion,
					       is_memory ? (s64)value->size : value++->number);
	if (is_memory)
		sonde_format_memory(sink, conversion, (const u8 *)value->string, value->size);
	else
		sonde_format_value(sink, conversion, value->plain);
	return value + 1;
}

static void add_printf(struct sonde_sink *sink, const char *format, const struct value *values)
{
	for (;;) {
		const char *percent = strchrnul(format, '%');
		struct sonde_conversion conversion;

		sonde_sink_add(sink, format, percent - format);
		if (!*percent)
			return;
		format = sonde_format_parse(percent + 1, &conversion);
		values = add_conversion(sink, &conversion, values);
	}
}

static void add_literal(struct sonde_sink *sink, const struct row *row, u32 index)
{
	sonde_format(sink, row->type->kinds[index] == VALUE_STRING ? "\"%s\"" : "%d",
		     &row->values[index].plain);
}

static void add_element_name(struct sonde_sink *sink, const struct row *row, u32 n_keys)
{
	add_string(sink, row->type->name);
	for (u32 i = 0; i < n_keys; i++) {
		add_string(sink, i ? "," : "[");
		add_literal(sink, row, i);
	}
	if (n_keys)
		add_string(sink, "]");
}

static void add_summary(struct sonde_sink *sink, const struct statistic *stat)
{
	if (!stat->count) {
		add_string(sink, "@count=0x0");
		return;
	}
	sonde_format(sink, "@count=%d @min=%d @max=%d @sum=%d @avg=%d",
		     (union sonde_value[]){ { stat->count },
					    { stat->min },
					    { stat->max },
					    { stat->sum },
					    { statistic_mean(stat) } });
}

static void add_chart(struct sonde_sink *sink, const struct sonde_part *hist,
		      const struct statistic *stat)
{
	autofree u64 *counts = xzalloc(hist->n_words * sizeof(u64));

	vec_each(bucket, &stat->buckets)
		counts[bucket.index] = bucket.count;
	sonde_format_hist(sink, hist, counts);
}

/* The keys of an array's element come before its value. */
static void add_element(struct sonde_sink *sink, const struct row *row)
{
	const struct row_type *type = row->type;
	u32 n_keys = strlen(type->kinds) - 1;
	bool is_named = type->kind == ROW_GLOBAL || type->kind == ROW_GLOBAL_AGGREGATE;

	if (is_named) {
		add_element_name(sink, row, n_keys);
		add_string(sink, type->kind == ROW_GLOBAL ? "=" : " ");
	}
	if (type->kind == ROW_GLOBAL)
		add_literal(sink, row, n_keys);
	else if (type->kind == ROW_HISTOGRAM)
		add_chart(sink, &type->hist, row->values[n_keys].statistic);
	else
		add_summary(sink, row->values[n_keys].statistic);
	add_string(sink, is_named ? "\n" : type->text);
}

/* A sink that was too small has counted how large it needs to be. */
static void add_print(const struct row *row, struct strbuf *out)
{
	struct sonde_sink sink = { .len = USUAL_SIZE };

	while (sink.len > sink.size) {
		sink = (struct sonde_sink){ strbuf_reserve(out, sink.len), sink.len, 0 };
		if (row->type->kind == ROW_TEXT)
			add_printf(&sink, row->type->text, row->values);
		else
			add_element(&sink, row);
	}
	strbuf_set_len(out, out->len + sink.len);
}

static void add_quoted(const char *text, struct strbuf *out)
{
	STRBUF(escaped);

	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			strbuf_addc(&escaped, '\\');
		strbuf_addc(&escaped, *text);
	}
	strbuf_addc(out, '"');
	add_printable(out, strbuf_str(&escaped));
	strbuf_addc(out, '"');
}

static void add_statistic(const struct statistic *stat, struct strbuf *out)
{
	strbuf_addf(out, "{count=%lld", stat->count);
	if (stat->count) {
		strbuf_addf(out, " sum=%lld min=%lld avg=%lld", stat->sum, stat->min,
			    statistic_mean(stat));
		for (size_t i = 0; i < N_PERCENTILES; i++)
			strbuf_addf(out, " %s=%lld", percentiles[i].name,
				    statistic_percentile(stat, percentiles[i].rank));
		strbuf_addf(out, " max=%lld", stat->max);
	}
	strbuf_addc(out, '}');
}

/* One line, and then the stacks. */
static void add_named(const struct row *row, struct strbuf *out)
{
	strbuf_adds(out, row->type->name);
	each_column(column, row->type) {
		const struct value *value = &row->values[column.index];

		if (column.kind == VALUE_STACK)
			continue;
		strbuf_addf(out, " %.*s=", column.name_len, column.name);
		if (column.kind == VALUE_NUMBER)
			strbuf_addf(out, "%lld", value->number);
		else if (column.kind == VALUE_STRING)
			add_quoted(value->string, out);
		else
			add_statistic(value->statistic, out);
	}
	strbuf_addc(out, '\n');
	each_column(column, row->type)
		if (column.kind == VALUE_STACK)
			stack_as_text(row->values[column.index].stack, out);
}

void element_name_as_text(const struct row *row, struct strbuf *out)
{
	struct sonde_sink sink = { .len = USUAL_SIZE };

	while (sink.len > sink.size) {
		sink = (struct sonde_sink){ strbuf_reserve(out, sink.len), sink.len, 0 };
		add_element_name(&sink, row, strlen(row->type->kinds) - 1);
	}
	strbuf_set_len(out, out->len + sink.len);
}

void row_as_text(const struct row *row, struct strbuf *out)
{
	if (row->type->kind == ROW_NAMED)
		add_named(row, out);
	else if (row->type->kind == ROW_STACK)
		stack_as_text(row->values[0].stack, out);
	else
		add_print(row, out);
}
