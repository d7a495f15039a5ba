// SPDX-License-Identifier: GPL-2.0
/* Takes a print record apart. Its format has been checked; the record itself has not. */
#include "runtime/console/print.h"

struct reader {
	const char *next, *end;
	const char *kinds; /* what is left of the format's values */
};

void print_deinit(struct print *print)
{
	arena_deinit(&print->arena);
	arena_deinit(&print->results);
	strbuf_deinit(&print->scratch);
}

/* Returns NULL at the end of the record. What is left of that is always a multiple of 8. */
static const void *take(struct reader *reader, u64 size)
{
	const char *taken = reader->next;

	if (size > (u64)(reader->end - taken))
		return NULL;
	reader->next += ROUND_UP(size, 8);
	return taken;
}

static bool take_plain(struct reader *reader, struct print_value *value)
{
	const s64 *number;

	if (value->kind == 's') {
		value->size = strnlen(reader->next, reader->end - reader->next);
		value->value.s = take(reader, value->size + 1);
		return value->value.s;
	}
	number = take(reader, sizeof(*number));
	if (!number)
		return false;
	if (value->kind == 'l') {
		value->value.l = *number;
		return true;
	}
	value->size = *number;
	value->value.s = take(reader, value->size);
	return value->value.s;
}

static bool take_value(struct print *print, struct reader *reader, struct print_value *value);

static bool take_call(struct print *print, struct reader *reader, struct print_value *result)
{
	union sonde_value arguments[MAX_CALL_PARAMETERS];
	char *colon;
	u32 row = strtoul(reader->kinds, &colon, 10);

	reader->kinds = colon + 1;
	for (u32 i = 0; *reader->kinds != ')'; i++) {
		if (!take_value(print, reader, result))
			return false;
		arguments[i] = result->value;
	}
	reader->kinds++;
	*result = (struct print_value){ 'l', calls_make(print->calls, row, arguments), 0 };
	if (*module_text(print->module, print->module->calls.v[row].signature) == 's') {
		result->kind = 's';
		result->size = strlen(result->value.s);
		result->value.s = arena_strdup(&print->results, result->value.s);
	}
	return true;
}

static bool take_value(struct print *print, struct reader *reader, struct print_value *value)
{
	*value = (struct print_value){ .kind = *reader->kinds++ };
	return value->kind == '(' ? take_call(print, reader, value) : take_plain(reader, value);
}

static bool take_statistic(struct print *print, struct reader *reader)
{
	const struct sonde_summary *summary = take(reader, sizeof(*summary));
	u32 total = print->format->hist.n_words;
	const u64 *counts = summary ? take(reader, summary->n_buckets * sizeof(u64)) : NULL;

	if (!counts || summary->count < 0)
		return false;
	print->summary = summary;
	if (print->format->kind != SONDE_FORMAT_HISTOGRAM)
		return true;
	if (summary->first_bucket > total || summary->n_buckets > total - summary->first_bucket)
		return false;
	memset(print->buckets, 0, total * sizeof(u64));
	memcpy(print->buckets + summary->first_bucket, counts, summary->n_buckets * sizeof(u64));
	return true;
}

bool print_decode(struct print *print, const struct sonde_header *record)
{
	struct reader reader = { (const char *)record, (const char *)record + record->size, NULL };
	const struct sonde_print_record *head = take(&reader, sizeof(*head));
	struct print_value value;

	if (!head || head->format >= print->module->formats.n)
		return false;
	arena_deinit(&print->results);
	print->format = &print->module->formats.v[head->format];
	print->values.n = 0;
	for (reader.kinds = module_text(print->module, print->format->values); *reader.kinds;) {
		if (!take_value(print, &reader, &value))
			return false;
		vec_push(&print->arena, &print->values, value);
	}
	if (print->format->kind != SONDE_FORMAT_TEXT &&
	    print->format->kind != SONDE_FORMAT_GLOBAL && !take_statistic(print, &reader))
		return false;
	return reader.next == reader.end;
}
