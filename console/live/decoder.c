// SPDX-License-Identifier: GPL-2.0
/* A record's format has been checked; the record itself has not. */
#include "console/live/decoder.h"

#include "runtime/core/text/format.h"

struct reader {
	const char *next, *end;
	const char *kinds; /* what is left of the format's values */
	const struct row_type *type;
	u32 n_stacks; /* so far */
};

void decoder_init(struct decoder *decoder, const struct module *module, struct calls *calls)
{
	*decoder = (struct decoder){ .module = module, .calls = calls };
	decoder->types = arena_array(&decoder->arena, struct row_type, module->formats.n);
	for (u32 i = 0; i < module->formats.n; i++)
		module_row_type(&decoder->arena, module, &module->formats.v[i], &decoder->types[i]);
}

void decoder_deinit(struct decoder *decoder)
{
	arena_deinit(&decoder->arena);
	arena_deinit(&decoder->row_arena);
}

struct stack *decoder_add_stack(struct decoder *decoder, bool is_first)
{
	if (is_first)
		decoder->n_stacks = 0;
	return decoder->n_stacks < SONDE_MAX_ROW_STACKS ? &decoder->stacks[decoder->n_stacks++] :
							  NULL;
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

static bool take_number(struct reader *reader, struct value *value)
{
	const s64 *number = take(reader, sizeof(*number));

	value->number = number ? *number : 0;
	return number;
}

static bool take_string(struct reader *reader, struct value *value)
{
	value->string = take(reader, strnlen(reader->next, reader->end - reader->next) + 1);
	return value->string;
}

static bool take_memory(struct reader *reader, struct value *value)
{
	if (!take_number(reader, value) || (u64)value->number > SONDE_MAX_MEMORY)
		return false;
	value->size = value->number;
	value->string = take(reader, value->size);
	return value->string;
}

static bool take_whole_statistic(struct decoder *decoder, struct reader *reader,
				 struct value *value)
{
	const struct sonde_whole_stat *whole = take(reader, sizeof(*whole));
	const char *buckets = whole ? take(reader, whole->size) : NULL;

	if (!buckets || whole->count < 0)
		return false;
	value->statistic = arena_new(&decoder->row_arena, struct statistic);
	*value->statistic =
		(struct statistic){ whole->count, whole->sum, whole->min, .max = whole->max };
	return statistic_unpack(&decoder->row_arena, value->statistic, buckets, whole->size,
				row_type_buckets(reader->type));
}

/* With the buckets of a histogram, if that was printed. */
static bool take_summary(struct decoder *decoder, struct reader *reader, struct value *value)
{
	const struct sonde_summary *summary = take(reader, sizeof(*summary));
	const u64 *counts = summary ? take(reader, summary->n_buckets * sizeof(u64)) : NULL;
	struct statistic *stat = arena_new(&decoder->row_arena, struct statistic);

	if (!counts || summary->count < 0 ||
	    (u64)summary->first_bucket + summary->n_buckets > reader->type->hist.n_words)
		return false;
	*stat = (struct statistic){ summary->count, summary->sum, summary->min,
				    .max = summary->max };
	for (u32 i = 0; i < summary->n_buckets; i++)
		if (counts[i])
			vec_push(&decoder->row_arena, &stat->buckets,
				 { summary->first_bucket + i, counts[i] });
	value->statistic = stat;
	return true;
}

static bool take_value(struct decoder *decoder, struct reader *reader, struct value *value);

static const char *format_values(struct decoder *decoder, const char *format,
				 const union sonde_value *values)
{
	struct sonde_sink sink = { .data = decoder->texts + decoder->texts_used,
				   .size = sizeof(decoder->texts) - decoder->texts_used };

	sonde_format(&sink, format, values);
	if (sink.len < sink.size) {
		decoder->texts_used += sink.len + 1;
	} else {
		sink = (struct sonde_sink){ .data = arena_alloc(&decoder->row_arena, sink.len + 1),
					    .size = sink.len };
		sonde_format(&sink, format, values);
	}
	sink.data[sink.len] = '\0';
	return sink.data;
}

static bool take_call(struct decoder *decoder, struct reader *reader, struct value *result)
{
	const struct module *module = decoder->module;
	union sonde_value arguments[MAX_CALL_PARAMETERS];
	const struct sonde_call_row *call;
	char *colon;
	u32 row = strtoul(reader->kinds, &colon, 10);

	reader->kinds = colon + 1;
	for (u32 i = 0; *reader->kinds != ')'; i++) {
		if (!take_value(decoder, reader, result))
			return false;
		arguments[i] = result->plain;
	}
	reader->kinds++;
	call = &module->calls.v[row];
	if (*module_text(module, call->signature) == 'f') {
		result->string =
			format_values(decoder, module_text(module, call->symbol), arguments);
		return true;
	}
	result->plain = calls_make(decoder->calls, row, arguments);
	if (*module_text(module, call->signature) == 's')
		result->string = arena_strdup(&decoder->row_arena, result->string);
	return true;
}

static bool take_value(struct decoder *decoder, struct reader *reader, struct value *value)
{
	*value = (struct value){};
	switch (*reader->kinds++) {
	case VALUE_NUMBER:
		return take_number(reader, value);
	case VALUE_STRING:
		return take_string(reader, value);
	case VALUE_BYTES:
		return take_memory(reader, value);
	case VALUE_STATISTIC:
		return take_whole_statistic(decoder, reader, value);
	case VALUE_STACK:
		value->stack = &decoder->stacks[reader->n_stacks++];
		return reader->n_stacks <= decoder->n_stacks;
	default:
		return take_call(decoder, reader, value);
	}
}

bool decode_print(struct decoder *decoder, const struct sonde_header *record, struct row *row)
{
	struct reader reader = { (const char *)record, .end = (const char *)record + record->size };
	const struct sonde_print_record *head = take(&reader, sizeof(*head));
	const struct module *module = decoder->module;

	if (!head || head->format >= module->formats.n)
		return false;
	arena_deinit(&decoder->row_arena);
	decoder->values.n = decoder->texts_used = 0;
	reader.type = &decoder->types[head->format];
	reader.kinds = module_text(module, module->formats.v[head->format].values);
	while (reader.type->kinds[decoder->values.n]) {
		vec_push(&decoder->arena, &decoder->values, {});
		if (!(*reader.kinds ? take_value : take_summary)(decoder, &reader,
								 &vec_last(&decoder->values)))
			return false;
	}
	if (reader.n_stacks)
		decoder->n_stacks = 0;
	*row = (struct row){ reader.type, decoder->values.v };
	return reader.next == reader.end;
}
