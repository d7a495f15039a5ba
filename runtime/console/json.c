// SPDX-License-Identifier: GPL-2.0
/* Shows what a script printed as JSON, one object a line. */
#include "lib/utf8.h"
#include "runtime/console/print.h"
#include "runtime/core/format.h"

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

static void add_name(struct strbuf *out, const char *name)
{
	if (!out->len || out->data[out->len - 1] != '{')
		strbuf_addc(out, ',');
	json_add_string(out, name, strlen(name));
	strbuf_addc(out, ':');
}

void json_add_member(struct strbuf *out, const char *name, const char *text)
{
	if (!text)
		return;
	add_name(out, name);
	json_add_string(out, text, strlen(text));
}

void json_add_number(struct strbuf *out, const char *name, s64 number)
{
	add_name(out, name);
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

static void add_value(struct strbuf *out, const struct print_value *value)
{
	if (value->kind == 'l') {
		strbuf_addf(out, "%lld", value->value.l);
	} else if (value->kind == 's' && is_utf8(value->value.s, value->size)) {
		json_add_string(out, value->value.s, value->size);
	} else {
		strbuf_addc(out, '{');
		add_text_members(out, value->value.s, value->size, true);
		strbuf_addc(out, '}');
	}
}

static void add_values(struct strbuf *out, const char *member, const struct print *print, u32 count)
{
	strbuf_addf(out, ",\"%s\":[", member);
	for (u32 i = 0; i < count; i++) {
		if (i)
			strbuf_addc(out, ',');
		add_value(out, &print->values.v[i]);
	}
	strbuf_addc(out, ']');
}

static void add_text(struct strbuf *out, struct print *print)
{
	struct strbuf *text = &print->scratch;

	text->len = 0;
	print_as_text(print, text);
	strbuf_adds(out, "\"type\":\"text\",");
	add_text_members(out, text->data, text->len, !is_utf8(text->data, text->len));
	add_values(out, "values", print, print->values.n);
}

static void add_element(struct strbuf *out, const char *type, const struct print *print)
{
	const char *name = module_text(print->module, print->format->name);

	strbuf_addf(out, "\"type\":\"%s\",\"name\":", type);
	json_add_string(out, name, strlen(name));
	add_values(out, "keys", print, print_n_keys(print));
}

static void add_summary(struct strbuf *out, const struct sonde_summary *summary)
{
	strbuf_addf(out, ",\"count\":%lld,\"sum\":%lld", summary->count, summary->sum);
	if (summary->count)
		strbuf_addf(out, ",\"min\":%lld,\"max\":%lld,\"avg\":%lld", summary->min,
			    summary->max, summary_average(summary));
	else
		strbuf_adds(out, ",\"min\":null,\"max\":null,\"avg\":null");
}

void json_add_buckets(struct strbuf *out, const struct print *print)
{
	const struct sonde_part *hist = &print->format->hist;
	u32 first = 0, end = hist->n_words;
	s64 low, high;

	while (first < end && !print->buckets[first])
		first++;
	while (first < end && !print->buckets[end - 1])
		end--;
	strbuf_adds(out, ",\"buckets\":[");
	for (u32 i = first; i < end; i++) {
		sonde_hist_range(hist, i, &low, &high);
		strbuf_addf(out, "%s{\"low\":%lld,\"high\":%lld,\"count\":%llu}",
			    i > first ? "," : "", low, high, print->buckets[i]);
	}
	strbuf_addc(out, ']');
}

void print_as_json(struct print *print, struct strbuf *out)
{
	strbuf_addc(out, '{');
	switch ((enum sonde_format_kind)print->format->kind) {
	case SONDE_FORMAT_TEXT:
		add_text(out, print);
		break;
	case SONDE_FORMAT_HISTOGRAM:
		add_element(out, "histogram", print);
		add_summary(out, print->summary);
		json_add_member(out, "kind",
				print->format->hist.kind == SONDE_PART_HIST_LOG ? "log" : "linear");
		json_add_buckets(out, print);
		break;
	case SONDE_FORMAT_AGGREGATE:
	case SONDE_FORMAT_GLOBAL_AGGREGATE:
		add_element(out, "aggregate", print);
		add_summary(out, print->summary);
		break;
	case SONDE_FORMAT_GLOBAL:
		add_element(out, "global", print);
		strbuf_adds(out, ",\"value\":");
		add_value(out, &vec_last(&print->values));
		break;
	}
	strbuf_adds(out, "}\n");
}
