// SPDX-License-Identifier: GPL-2.0
#include "console/format/json.h"

#include "console/format/text.h"
#include "lib/utf8.h"
#include "runtime/core/text/format.h"

#define REPLACEMENT_CHARACTER "\\ufffd"

static bool is_utf8(const char *text, size_t size)
{
	for (size_t i = 0, len; i < size; i += len) {
		len = utf8_length(text + i, size - i);
		if (!len)
			return false;
	}
	return true;
}

static void add_ascii(struct strbuf *out, char c)
{
	static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
	const char *special = c ? strchr(plain, c) : NULL;

	if (special)
		strbuf_add(out, (char[]){ '\\', escaped[special - plain] }, 2);
	else if (c < ' ' || c == 0x7f)
		strbuf_addf(out, "\\u%04x", c);
	else
		strbuf_addc(out, c);
}

static void json_add_string(struct strbuf *out, const char *text, size_t size)
{
	strbuf_addc(out, '"');
	for (size_t i = 0, len; i < size; i += len ?: 1) {
		len = utf8_length(text + i, size - i);
		if (len == 1)
			add_ascii(out, text[i]);
		else if (len)
			strbuf_add(out, text + i, len);
		else
			strbuf_adds(out, REPLACEMENT_CHARACTER);
	}
	strbuf_addc(out, '"');
}

static void add_comma(struct strbuf *out)
{
	if (out->len && !strchr("{[", out->data[out->len - 1]))
		strbuf_addc(out, ',');
}

void json_open_element(struct strbuf *out)
{
	add_comma(out);
	strbuf_addc(out, '{');
}

static void add_name(struct strbuf *out, const char *name, size_t len)
{
	add_comma(out);
	json_add_string(out, name, len);
	strbuf_addc(out, ':');
}

void json_add_name(struct strbuf *out, const char *name)
{
	add_name(out, name, strlen(name));
}

void json_add_member(struct strbuf *out, const char *name, const char *text)
{
	if (!text)
		return;
	json_add_name(out, name);
	json_add_string(out, text, strlen(text));
}

void json_add_number(struct strbuf *out, const char *name, s64 number)
{
	json_add_name(out, name);
	strbuf_addf(out, "%lld", number);
}

/* A JSON string cannot hold bytes that are not UTF-8, so "hex" goes with it where there are any. */
static void add_text_members(struct strbuf *out, const char *text, size_t size, bool with_hex)
{
	static const char digits[] = "0123456789abcdef";

	strbuf_adds(out, "\"text\":");
	json_add_string(out, text, size);
	if (!with_hex)
		return;
	strbuf_adds(out, ",\"hex\":\"");
	for (size_t i = 0; i < size; i++)
		strbuf_add(out, (char[]){ digits[(u8)text[i] >> 4], digits[text[i] & 0xf] }, 2);
	strbuf_addc(out, '"');
}

static void add_summary(struct strbuf *out, const struct statistic *stat)
{
	json_add_number(out, "count", stat->count);
	json_add_number(out, "sum", stat->sum);
	if (stat->count)
		strbuf_addf(out, ",\"min\":%lld,\"max\":%lld,\"avg\":%lld", stat->min, stat->max,
			    statistic_mean(stat));
	else
		strbuf_adds(out, ",\"min\":null,\"max\":null,\"avg\":null");
}

static void add_range(struct strbuf *out, struct value_range range)
{
	json_open_element(out);
	strbuf_addf(out, "\"low\":%lld,\"high\":%lld,\"count\":%llu}", range.low, range.high,
		    range.count);
}

void json_add_buckets(struct strbuf *out, const struct statistic *stat)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct value_ranges ranges = statistic_ranges(&arena, stat);

	strbuf_adds(out, ",\"buckets\":[");
	vec_each(range, &ranges)
		add_range(out, range);
	strbuf_addc(out, ']');
}

static void add_histogram(struct strbuf *out, const struct sonde_part *hist,
			  const struct statistic *stat)
{
	u32 next = stat->buckets.n ? stat->buckets.v[0].index : 0;

	json_add_member(out, "kind", hist->kind == SONDE_PART_HIST_LOG ? "log" : "linear");
	strbuf_adds(out, ",\"buckets\":[");
	vec_each(bucket, &stat->buckets) {
		for (; next <= bucket.index; next++) {
			struct value_range range = { .count = next == bucket.index ? bucket.count :
										     0 };

			sonde_hist_range(hist, next, &range.low, &range.high);
			add_range(out, range);
		}
	}
	strbuf_addc(out, ']');
}

static void add_whole_statistic(struct strbuf *out, const struct statistic *stat)
{
	strbuf_addc(out, '{');
	add_summary(out, stat);
	for (size_t i = 0; stat->count && i < N_PERCENTILES; i++)
		json_add_number(out, percentiles[i].key,
				statistic_percentile(stat, percentiles[i].rank));
	json_add_buckets(out, stat);
	strbuf_addc(out, '}');
}

/* An address is a string: as a number, most readers would round it. */
void json_add_frames(struct strbuf *out, const struct stack *stack)
{
	vec_each(level, &stack->levels) {
		const struct frame *frame = level.frame;

		json_open_element(out);
		strbuf_addf(out, "\"address\":\"0x%llx\"", level.address);
		if (frame->is_cut)
			strbuf_adds(out, ",\"truncated\":true");
		json_add_member(out, "function", frame->inlined ?: frame->symbol);
		if (frame->inlined)
			strbuf_adds(out, ",\"inlined\":true");
		else if (frame->symbol && frame->role != ROLE_PYTHON)
			strbuf_addf(out, ",\"offset\":%llu", frame->offset);
		json_add_member(out, "object", frame->object);
		json_add_member(out, "file", frame->file);
		if (frame->file)
			json_add_number(out, "line", frame->line);
		strbuf_addc(out, '}');
	}
}

static void add_bytes(struct strbuf *out, const char *bytes, size_t size, bool is_string)
{
	if (is_string && is_utf8(bytes, size)) {
		json_add_string(out, bytes, size);
		return;
	}
	strbuf_addc(out, '{');
	add_text_members(out, bytes, size, true);
	strbuf_addc(out, '}');
}

static void add_value(struct strbuf *out, const struct row *row, u32 index)
{
	const struct value *value = &row->values[index];

	switch ((enum value_kind)row->type->kinds[index]) {
	case VALUE_NUMBER:
		strbuf_addf(out, "%lld", value->number);
		break;
	case VALUE_STRING:
		add_bytes(out, value->string, strlen(value->string), true);
		break;
	case VALUE_BYTES:
		add_bytes(out, value->string, value->size, false);
		break;
	case VALUE_STATISTIC:
		add_whole_statistic(out, value->statistic);
		break;
	case VALUE_STACK:
		strbuf_addc(out, '[');
		json_add_frames(out, value->stack);
		strbuf_addc(out, ']');
		break;
	}
}

static void add_values(struct strbuf *out, const char *member, const struct row *row, u32 count)
{
	strbuf_addf(out, ",\"%s\":[", member);
	for (u32 i = 0; i < count; i++) {
		add_comma(out);
		add_value(out, row, i);
	}
	strbuf_addc(out, ']');
}

static void add_text(struct strbuf *out, const struct row *row)
{
	STRBUF(text);

	row_as_text(row, &text);
	strbuf_adds(out, "\"type\":\"text\",");
	add_text_members(out, text.data, text.len, !is_utf8(text.data, text.len));
	add_values(out, "values", row, strlen(row->type->kinds));
}

static void add_element(struct strbuf *out, const struct row *row)
{
	const struct row_type *type = row->type;
	u32 n_keys = strlen(type->kinds) - 1;

	json_add_member(out, "type",
			type->kind == ROW_GLOBAL    ? "global" :
			type->kind == ROW_HISTOGRAM ? "histogram" :
						      "aggregate");
	json_add_member(out, "name", type->name);
	add_values(out, "keys", row, n_keys);
	if (type->kind == ROW_GLOBAL) {
		json_add_name(out, "value");
		add_value(out, row, n_keys);
		return;
	}
	add_summary(out, row->values[n_keys].statistic);
	if (type->kind == ROW_HISTOGRAM)
		add_histogram(out, &type->hist, row->values[n_keys].statistic);
}

static void add_stack(struct strbuf *out, const struct row *row)
{
	STRBUF(text);

	row_as_text(row, &text);
	json_add_member(out, "type", "stack");
	json_add_member(out, "space", row->values[0].stack->is_user ? "user" : "kernel");
	json_add_member(out, "text", strbuf_str(&text));
	json_add_name(out, "frames");
	add_value(out, row, 0);
}

static void add_functions(struct strbuf *out, const struct stack *stack)
{
	struct arena arena __cleanup(arena_deinit) = {};

	strbuf_addc(out, '[');
	vec_each(level, &stack->levels) {
		json_open_element(out);
		json_add_member(out, "function", frame_function(&arena, level.frame));
		strbuf_addc(out, '}');
	}
	strbuf_addc(out, ']');
}

static void add_named(struct strbuf *out, const struct row *row, bool is_sum)
{
	json_add_member(out, "type", "row");
	json_add_member(out, "name", row->type->name);
	strbuf_adds(out, ",\"values\":{");
	each_column(column, row->type) {
		add_name(out, column.name, column.name_len);
		if (is_sum && column.kind == VALUE_STACK)
			add_functions(out, row->values[column.index].stack);
		else
			add_value(out, row, column.index);
	}
	strbuf_addc(out, '}');
}

void json_add_sum(struct strbuf *out, const struct row *row)
{
	add_named(out, row, true);
}

void row_as_json(const struct row *row, struct strbuf *out)
{
	strbuf_addc(out, '{');
	if (row->type->kind == ROW_TEXT)
		add_text(out, row);
	else if (row->type->kind == ROW_NAMED)
		add_named(out, row, false);
	else if (row->type->kind == ROW_STACK)
		add_stack(out, row);
	else
		add_element(out, row);
	strbuf_adds(out, "}\n");
}

void json_add_to_each(struct strbuf *out, const struct strbuf *members, const struct strbuf *lines)
{
	for (const char *line = strbuf_str(lines), *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		strbuf_addf(out, "{%s,", strbuf_str(members));
		strbuf_add(out, line + 1, end - line);
	}
}
