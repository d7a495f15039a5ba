// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a regular expression by following all of its paths at once, a byte at a time. Paths that
 * meet at an instruction become one, so a byte costs at most one visit to each instruction.
 *
 * The match is the longest of those that start first. Where several paths make that match, the
 * groups come from the one that repeats most greedily and takes the earliest alternatives.
 */
#include "runtime/core/base.h"
#include "runtime/core/run/run.h"
#include "runtime/core/text/sink.h"

#define UNSET 0xffffffffU
#define NO_SLOT 0xffffffffU

/* Each is the instruction that it waits at, followed by its slots. The most preferred is first. */
struct threads {
	u32 *first, *end;
};

/* What to come back to: an instruction or, with a slot, the value that the slot had. */
struct pending {
	u32 slot, value;
};

struct search {
	const u8 *subject;
	const u32 *code, *sets;
	u32 n_slots;
	u32 *marks; /* for each instruction, 1 + the position of its last visit */
	struct pending *stack;
	u32 *fresh; /* the slots of a thread that has yet to start */
	u32 *best;  /* those of the match; best[0] is UNSET without one */
	u64 steps;
};

static void add_thread(struct search *s, struct threads *list, u32 pc, const u32 *slots)
{
	*list->end++ = pc;
	for (u32 i = 0; i < s->n_slots; i++)
		*list->end++ = slots[i];
	s->steps += s->n_slots / 8;
}

/* Follows one path until it waits or dies, and stacks the others. Returns the top of the stack. */
static struct pending *follow(struct search *s, struct threads *list, struct pending *top, u32 pc,
			      u32 *slots, u32 position)
{
	while (s->marks[pc] != position + 1) {
		s32 argument = sonde_regex_argument(s->code[pc]);
		u32 next = pc + 1;

		s->marks[pc] = position + 1;
		s->steps++;
		switch (sonde_regex_op(s->code[pc])) {
		case SONDE_REGEX_START:
			if (position)
				return top;
			break;
		case SONDE_REGEX_END:
			if (s->subject[position])
				return top;
			break;
		case SONDE_REGEX_SAVE:
			*top++ = (struct pending){ argument, slots[argument] };
			slots[argument] = position;
			break;
		case SONDE_REGEX_JUMP:
			next = pc + argument;
			break;
		case SONDE_REGEX_FORK:
			*top++ = (struct pending){ NO_SLOT, pc + argument };
			break;
		case SONDE_REGEX_LOOP:
			*top++ = (struct pending){ NO_SLOT, next };
			next = pc + argument;
			break;
		default:
			add_thread(s, list, pc, slots);
			return top;
		}
		pc = next;
	}
	return top;
}

/* Adds a thread for each instruction that pc leads to. Leaves slots as it found them. */
static void spread(struct search *s, struct threads *list, u32 pc, u32 *slots, u32 position)
{
	struct pending *top = follow(s, list, s->stack, pc, slots, position);

	while (top > s->stack) {
		top--;
		if (top->slot == NO_SLOT)
			top = follow(s, list, top, top->value, slots, position);
		else
			slots[top->slot] = top->value;
	}
}

static bool takes(const struct search *s, u32 instruction, u8 byte)
{
	u32 argument = sonde_regex_argument(instruction);

	if (sonde_regex_op(instruction) == SONDE_REGEX_BYTE)
		return byte == argument;
	return sonde_regex_set_has(s->sets + SONDE_REGEX_SET_WORDS * argument, byte);
}

/* No instruction takes a NUL, so no thread goes beyond the subject. */
static void step(struct search *s, const struct threads *now, struct threads *next, u32 position)
{
	next->end = next->first;
	for (u32 *thread = now->first; thread < now->end; thread += 1 + s->n_slots) {
		u32 instruction = s->code[thread[0]], *slots = thread + 1;

		if (slots[0] > s->best[0])
			break;
		if (sonde_regex_op(instruction) == SONDE_REGEX_MATCH)
			memcpy(s->best, slots, s->n_slots * sizeof(u32));
		else if (takes(s, instruction, s->subject[position]))
			spread(s, next, thread[0] + 1, slots, position + 1);
	}
}

static bool can_begin(const struct search *s, u32 position)
{
	return !position || sonde_regex_set_has(s->sets, s->subject[position]);
}

static bool search(struct sonde_ctx *c, struct search *s, struct threads *now, struct threads *next)
{
	for (u32 position = 0;; position++) {
		struct threads *done = now;

		if (now->end == now->first) {
			if (s->best[0] != UNSET)
				return true;
			while (s->subject[position] && !can_begin(s, position))
				position++;
		}
		if (s->best[0] == UNSET && can_begin(s, position))
			spread(s, now, 0, s->fresh, position);
		step(s, now, next, position);
		if (!text_charge(c, &s->steps))
			return false;
		if (!s->subject[position])
			return s->best[0] != UNSET;
		now = next;
		next = done;
	}
}

bool sonde_regex_match(struct sonde_ctx *c, const u32 *program, const char *subject, void *scratch)
{
	const struct sonde_regex_header *header = (const struct sonde_regex_header *)program;
	struct text_state *text = &cpu_of(c)->text;
	struct search s = {
		.subject = (const u8 *)subject,
		.code = (const u32 *)(header + 1),
		.n_slots = 2 * header->n_groups,
		.stack = scratch,
		.best = text->groups,
	};
	struct threads now, next;

	s.sets = s.code + header->n_instructions;
	s.marks = (u32 *)(s.stack + header->n_instructions);
	s.fresh = s.marks + header->n_instructions;
	now.first = now.end = s.fresh + s.n_slots;
	next.first = next.end = now.first + header->n_waiting * (1 + s.n_slots);
	memset(s.marks, 0, header->n_instructions * sizeof(u32));
	for (u32 i = 0; i < s.n_slots; i++)
		s.fresh[i] = UNSET;
	s.best[0] = UNSET;

	text->n_groups = search(c, &s, &now, &next) ? header->n_groups : 0;
	if (text->n_groups)
		memcpy(sonde_text_string(c, TEXT_MATCH), subject + s.best[0],
		       s.best[1] - s.best[0]);
	return text->n_groups;
}

s64 sonde_p_ngroups(struct sonde_ctx *c)
{
	u32 n_groups = cpu_of(c)->text.n_groups;

	if (!n_groups)
		sonde_fail(c, SONDE_ERROR_VALUE,
			   "Attempted to get subexpression count from failed match", NULL);
	return n_groups;
}

void sonde_p_matched(struct sonde_ctx *c, char *out, s64 n)
{
	const struct text_state *text = &cpu_of(c)->text;
	union sonde_value value = { .l = n };
	struct sonde_sink sink = sonde_string_open(c, out);

	if (!text->n_groups)
		sonde_fail(c, SONDE_ERROR_VALUE,
			   "Attempted to get subexpression %d from failed match", &value);
	else if (n < 0 || n >= text->n_groups)
		sonde_fail(c, SONDE_ERROR_VALUE, "Attempted to get nonexistent subexpression %d",
			   &value);
	else if (text->groups[2 * n] != UNSET)
		sonde_sink_add(&sink,
			       sonde_text_string(c, TEXT_MATCH) +
				       (text->groups[2 * n] - text->groups[0]),
			       text->groups[2 * n + 1] - text->groups[2 * n]);
	sonde_string_close(c, &sink);
}
