// SPDX-License-Identifier: GPL-2.0
#include "console/recording/recording.h"

#include "console/recording/layout.h"
#include "runtime/core/text/format.h"

int recording_open(struct recording *recording, const char *path, FILE *stream, struct failure *why)
{
	*recording = (struct recording){};
	return chunks_open(&recording->chunks, path, stream, why);
}

void recording_close(struct recording *recording)
{
	chunks_close(&recording->chunks);
	arena_deinit(&recording->arena);
	arena_deinit(&recording->row_arena);
}

/* All that take something set is_short for what makes no sense, and then return something harmless.
 */
static u64 take_up_to(struct byte_reader *entries, u64 most)
{
	u64 number = take_unsigned(entries);

	entries->is_short |= number > most;
	return entries->is_short ? 0 : number;
}

static const char *take_string(struct byte_reader *entries)
{
	return take_bytes(entries, strnlen(entries->next, entries->end - entries->next) + 1) ?: "";
}

static const char *keep_string(struct recording *recording)
{
	return arena_strdup(&recording->arena, take_string(&recording->entries));
}

static const char *take_text(struct recording *recording)
{
	u64 number = take_up_to(&recording->entries, recording->texts.n);

	return number ? recording->texts.v[number - 1] : NULL;
}

static void take_frame(struct recording *recording)
{
	struct read_frame *read = arena_new(&recording->arena, struct read_frame);
	struct byte_reader *entries = &recording->entries;
	struct frame *frame = &read->frame;
	enum frame_role role;

	frame->id = recording->frames.n;
	frame->symbol = take_text(recording);
	frame->object = take_text(recording);
	frame->inlined = take_text(recording);
	frame->stand_in = take_text(recording);
	frame->file = take_text(recording);
	frame->line = take_up_to(entries, UINT32_MAX);
	frame->offset = take_unsigned(entries);
	frame->size = take_unsigned(entries);
	role = take_up_to(entries, ROLE_INTERPRETER);
	frame->is_cut = role == 1;
	frame->role = frame->is_cut ? ROLE_NATIVE : role;
	vec_push(&recording->arena, &recording->frames, read);
}

static void take_type(struct recording *recording)
{
	struct row_type *type = arena_new(&recording->arena, struct row_type);
	struct byte_reader *entries = &recording->entries;

	type->kind = take_up_to(entries, ROW_FACT);
	type->name = keep_string(recording);
	type->text = keep_string(recording);
	type->kinds = keep_string(recording);
	if (type->kind == ROW_HISTOGRAM) {
		type->hist.kind = take_up_to(entries, UINT32_MAX);
		type->hist.n_words = take_up_to(entries, UINT32_MAX);
		type->hist.low = take_signed(entries);
		type->hist.high = take_signed(entries);
		type->hist.step = take_signed(entries);
	}
	entries->is_short |= !row_type_ok(type);
	vec_push(&recording->arena, &recording->types, type);
}

static struct statistic *take_statistic(struct recording *recording, const struct row_type *type)
{
	struct statistic *stat = arena_new(&recording->row_arena, struct statistic);
	struct byte_reader *entries = &recording->entries;
	const char *buckets;
	u64 size;

	stat->count = (s64)take_up_to(entries, INT64_MAX);
	stat->sum = take_signed(entries);
	stat->min = take_signed(entries);
	stat->max = take_signed(entries);
	size = take_unsigned(entries);
	buckets = take_bytes(entries, size);
	entries->is_short = !buckets || !statistic_unpack(&recording->row_arena, stat, buckets,
							  size, row_type_buckets(type));
	return stat;
}

static const struct stack *take_stack(struct recording *recording)
{
	struct stack *stack = &recording->stacks[recording->n_stacks++];
	struct byte_reader *entries = &recording->entries;

	stack->is_user = take_up_to(entries, 1);
	stack->style = take_up_to(entries, SONDE_STACK_BRIEF);
	stack->levels.n = 0;
	for (u64 left = take_up_to(entries, MAX_STACK_FRAMES); left; left--) {
		u64 number = take_up_to(entries, recording->frames.n);
		struct read_frame *read;

		entries->is_short |= !number;
		if (!number)
			break;
		read = recording->frames.v[number - 1];
		read->address += take_signed(entries);
		vec_push(&recording->arena, &stack->levels, { read->address, &read->frame });
	}
	return stack;
}

static struct value take_value(struct recording *recording, const struct row_type *type,
			       enum value_kind kind)
{
	struct byte_reader *entries = &recording->entries;
	struct value value = {};

	switch (kind) {
	case VALUE_NUMBER:
		value.number = take_signed(entries);
		break;
	case VALUE_STRING:
		value.string = take_string(entries);
		break;
	case VALUE_BYTES:
		value.size = take_up_to(entries, SONDE_MAX_MEMORY);
		value.string = take_bytes(entries, value.size);
		break;
	case VALUE_STATISTIC:
		value.statistic = take_statistic(recording, type);
		break;
	case VALUE_STACK:
		value.stack = take_stack(recording);
		break;
	}
	return value;
}

static void take_row(struct recording *recording, struct row *row)
{
	struct byte_reader *entries = &recording->entries;
	u64 number = take_up_to(entries, recording->types.n);

	entries->is_short |= !number;
	if (!number)
		return;
	arena_deinit(&recording->row_arena);
	recording->values.n = recording->n_stacks = 0;
	row->type = recording->types.v[number - 1];
	for (const char *kind = row->type->kinds; *kind && !entries->is_short; kind++)
		vec_push(&recording->arena, &recording->values,
			 take_value(recording, row->type, (enum value_kind) * kind));
	row->values = recording->values.v;
}

/* Returns the tag of what it has taken. */
static enum entry_tag take_entry(struct recording *recording, struct row *row)
{
	struct byte_reader *entries = &recording->entries;
	enum entry_tag tag = take_up_to(entries, ENTRY_LAST);

	switch (tag) {
	case ENTRY_TEXT:
		vec_push(&recording->arena, &recording->texts, keep_string(recording));
		entries->is_short |= strlen(vec_last(&recording->texts)) > MAX_FRAME_TEXT;
		break;
	case ENTRY_FRAME:
		take_frame(recording);
		break;
	case ENTRY_TYPE:
		take_type(recording);
		break;
	case ENTRY_ROW:
		take_row(recording, row);
		break;
	case ENTRY_TIME:
		recording->time_ns = take_signed(entries);
		break;
	case ENTRY_LAST:
		entries->is_short |= entries->next != entries->end;
		break;
	default:
		entries->is_short = true;
	}
	return tag;
}

static int next_chunk(struct recording *recording, struct failure *why)
{
	const struct strbuf *plain = &recording->chunks.plain;
	int result = chunks_next(&recording->chunks, why);

	if (result > 0)
		recording->entries = (struct byte_reader){ .next = plain->data,
							   .end = plain->data + plain->len };
	recording->is_over = recording->is_cut = !result;
	return result;
}

int recording_next(struct recording *recording, struct row *row, struct failure *why)
{
	while (!recording->is_over) {
		enum entry_tag tag;

		if (recording->entries.next == recording->entries.end) {
			if (chunks_are_awaited(&recording->chunks))
				return 0;
			if (next_chunk(recording, why) < 0)
				return -1;
			continue;
		}
		tag = take_entry(recording, row);
		if (recording->entries.is_short)
			return chunks_damaged(&recording->chunks,
					      "a chunk holds what no run writes", why);
		if (tag == ENTRY_ROW)
			return 1;
		if (tag == ENTRY_LAST) {
			recording->is_over = true;
			return chunks_expect_end(&recording->chunks, why);
		}
	}
	return 0;
}
