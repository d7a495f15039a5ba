// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/run/input.h"
#include "runtime/core/output/record.h"

enum input_state {
	INPUT_EMPTY,
	INPUT_WANTED,
	INPUT_ARRIVING,
	INPUT_FULL,
	INPUT_ENDED,
};

struct input {
	u32 state;
	u32 length;
	char bytes[SONDE_MAX_INPUT];
	struct sonde_site_text line;
	u32 n_sites;
	const struct sonde_site *sites[];
};

bool sonde_input_prepare(struct sonde_run *run)
{
	struct input *input;
	u32 count = 0;

	for (u32 i = 0; i < run->n_sites; i++)
		count += run->sites[i].source == SONDE_SOURCE_INPUT;
	if (!count)
		return true;
	input = sonde_run_alloc(run, sizeof(*input) + count * sizeof(void *), true);
	if (!input)
		return false;
	for (u32 i = 0; i < run->n_sites; i++)
		if (run->sites[i].source == SONDE_SOURCE_INPUT)
			input->sites[input->n_sites++] = &run->sites[i];
	input->line.size = (u32)run_limit(run, SONDE_MAXSTRINGLEN);
	input->line.data = sonde_run_alloc(run, input->line.size, true);
	store_release(&run->input, input);
	return input->line.data != NULL;
}

bool sonde_input_accept(struct sonde_run *run, const struct sonde_input_message *message)
{
	struct input *input = load_acquire(&run->input);
	u32 expected = INPUT_WANTED;

	if (!input || message->header.size != sizeof(*message) ||
	    message->length > sizeof(message->bytes) ||
	    !__atomic_compare_exchange_n(&input->state, &expected, INPUT_ARRIVING, false,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return false;
	input->length = message->length;
	memcpy(input->bytes, message->bytes, message->length);
	store_release(&input->state, INPUT_FULL);
	return true;
}

static void fire(const struct input *input, bool lines, struct sonde_site_text *text)
{
	for (u32 i = 0; i < input->n_sites; i++)
		if (!input->sites[i]->param[0] == !lines)
			host_hit(input->sites[i], text);
}

static void end_line(struct sonde_run *run, struct input *input)
{
	struct sonde_site_text *line = &input->line;

	line->data[line->length] = '\0';
	for (u32 i = 0; i < input->n_sites && line->cut; i++)
		sonde_run_lose(run, SONDE_LOST_STRINGS, input->sites[i]->param[0] != 0);
	fire(input, true, line);
	line->length = 0;
	line->cut = false;
}

static void take_byte(struct sonde_run *run, struct input *input, char byte)
{
	struct sonde_site_text *line = &input->line;
	char alone[] = { byte, '\0' };

	fire(input, false, &(struct sonde_site_text){ alone, 1, sizeof(alone), false });
	if (line->length + 1 < line->size)
		line->data[line->length++] = byte;
	else
		line->cut = true;
	if (byte == '\n')
		end_line(run, input);
}

static void take_piece(struct sonde_run *run, struct input *input)
{
	for (u32 i = 0; i < input->length; i++)
		take_byte(run, input, input->bytes[i]);
	if (!input->length && input->line.length)
		end_line(run, input);
	store_relaxed(&input->state, input->length ? INPUT_EMPTY : INPUT_ENDED);
}

void sonde_input_serve(struct sonde_run *run)
{
	struct input *input = run->input;

	if (input && load_acquire(&input->state) == INPUT_FULL)
		take_piece(run, input);
	if (!input || load_relaxed(&input->state) != INPUT_EMPTY)
		return;
	store_release(&input->state, INPUT_WANTED);
	sonde_record_add(own_cpu(run), SONDE_RECORD_WANT_INPUT, sizeof(struct sonde_header),
			 URGENCY_OUTPUT);
	sonde_records_publish(own_cpu(run));
	host_wake_reader();
}
