// SPDX-License-Identifier: GPL-2.0
#include "console/flight/holdings.h"

#include "console/format/sheet.h"
#include "console/output.h"

#define MESSAGES_SIZE ((size_t)256 << 10)

void holdings_init(struct holdings *holdings, size_t output_size)
{
	text_ring_init(&holdings->output, output_size);
	text_ring_init(&holdings->messages, MESSAGES_SIZE);
}

void holdings_deinit(struct holdings *holdings)
{
	text_ring_deinit(&holdings->output);
	text_ring_deinit(&holdings->messages);
}

void holdings_add_messages(struct holdings *holdings, const char *text, size_t len)
{
	if (!len)
		return;
	text_ring_add(&holdings->messages, text, len);
	holdings->output_before_messages = holdings->output.tail;
}

size_t holdings_size(const struct holdings *holdings)
{
	return text_ring_held(&holdings->output) + text_ring_held(&holdings->messages) +
	       holdings->piece.len;
}

void holdings_set_limit(struct holdings *holdings, u64 output, u64 messages)
{
	holdings->output_limit = output;
	holdings->messages_limit = messages;
}

bool holdings_reached_limit(const struct holdings *holdings)
{
	return holdings->output.head >= holdings->output_limit &&
	       holdings->messages.head >= holdings->messages_limit;
}

const struct flight_packet *holdings_next(struct holdings *holdings)
{
	struct text_ring *output = &holdings->output, *messages = &holdings->messages;
	bool has_output = output->head < MIN(output->tail, holdings->output_limit);
	bool has_messages = messages->head < MIN(messages->tail, holdings->messages_limit);
	struct flight_packet *piece = &holdings->piece;

	if (piece->len)
		return piece;
	if (has_messages && (!has_output || output->head >= holdings->output_before_messages)) {
		piece->type = FLIGHT_MESSAGES;
		text_ring_take(messages, piece);
	} else if (has_output) {
		piece->type = FLIGHT_OUTPUT;
		text_ring_take(output, piece);
	}
	return piece->len ? piece : NULL;
}

void holdings_release(struct holdings *holdings)
{
	holdings->piece.len = 0;
}

char *describe_gap(const struct flight_packet *piece)
{
	const struct text_count *gap = &piece->overwritten;

	return xasprintf(
		"sonde: warning: the flight recorder overwrote %llu line%s of %s here (%llu bytes)\n",
		gap->lines, plural(gap->lines),
		piece->type == FLIGHT_OUTPUT ? "output" : "messages", gap->bytes);
}

int holdings_save(struct holdings *holdings, const char *output)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct flight_packet *piece;
	struct failure ignored;
	struct output file;

	if (!holdings_size(holdings))
		return 0;
	if (output_open(&arena, &file, arena_printf(&arena, "%s.messages", output),
			(struct output_limits){}, &ignored))
		return -1;
	holdings_set_limit(holdings, ALL_TO_COME, ALL_TO_COME);
	while (!file.error && (piece = holdings_next(holdings))) {
		autofree char *gap = describe_gap(piece);

		strbuf_adds(&file.pending, piece->overwritten.bytes ? gap : "");
		strbuf_add(&file.pending, piece->text, piece->len);
		output_flush(&file);
		if (!file.error)
			holdings_release(holdings);
	}
	return output_close(&file, &ignored);
}
