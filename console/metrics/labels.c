// SPDX-License-Identifier: GPL-2.0
#include "console/metrics/labels.h"

#include <ctype.h>

#include "lib/utf8.h"

#define MAX_LABEL_SIZE 512
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

void metric_name_add(struct strbuf *out, const char *name, size_t len)
{
	for (size_t i = 0; i < len; i++)
		strbuf_addc(out, isalnum((unsigned char)name[i]) ? name[i] : '_');
}

void labels_add(struct labels *labels, const char *name, const char *value)
{
	size_t size = strnlen(value, MAX_LABEL_SIZE);
	STRBUF(pair);

	strbuf_addf(&pair, "%s=\"", name);
	for (size_t i = 0, step; i < size; i += step ?: 1) {
		step = utf8_length(value + i, size - i);
		if (!step)
			strbuf_adds(&pair, REPLACEMENT_CHARACTER);
		else if (strchr("\"\\\n", value[i]))
			strbuf_addf(&pair, "\\%c", value[i] == '\n' ? 'n' : value[i]);
		else
			strbuf_add(&pair, value + i, step);
	}
	strbuf_addc(&pair, '"');
	vec_push(&labels->arena, &labels->pairs, strbuf_copy(&pair, &labels->arena));
}

static bool is_taken(struct labels *labels, const char *name)
{
	const char *start = arena_printf(&labels->arena, "%s=", name);

	vec_each(pair, &labels->pairs)
		if (starts_with(pair, start))
			return true;
	return !isalpha((unsigned char)*name) ||
	       strstr(" le overflow host pod ", arena_printf(&labels->arena, " %s ", name));
}

void labels_add_of_row(struct labels *labels, const struct column *column, const char *value)
{
	const char *name;
	STRBUF(allowed);

	metric_name_add(&allowed, column->name, column->name_len);
	for (name = strbuf_str(&allowed); is_taken(labels, name);)
		name = arena_printf(&labels->arena, "row_%s", name);
	labels_add(labels, name, value);
}

/* An empty label is the same as none. */
const char *labels_text(struct labels *labels)
{
	STRBUF(text);

	vec_sort(&labels->pairs, compare_strings);
	vec_each(pair, &labels->pairs)
		if (!streq(strchr(pair, '='), "=\"\""))
			strbuf_addf(&text, "%s%s", text.len ? "," : "", pair);
	return strbuf_copy(&text, &labels->arena);
}
