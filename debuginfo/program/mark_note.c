// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/program/mark_note.h"

#include "debuginfo/cpu/abi.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define NOTE_HEADER_SIZE 12
#define ADDRESS_SIZE sizeof(uint64_t)

static const char *take_string(struct bytes *bytes)
{
	const char *start = bytes->data, *end = memchr(start, '\0', bytes->size);

	if (!end)
		return NULL;
	bytes_skip(bytes, end + 1 - start);
	return start;
}

static bool read_contents(struct bytes contents, struct mark_note *note)
{
	note->address = bytes_number(contents, 0, ADDRESS_SIZE);
	note->base = bytes_number(contents, ADDRESS_SIZE, ADDRESS_SIZE);
	note->semaphore = bytes_number(contents, 2 * ADDRESS_SIZE, ADDRESS_SIZE);
	bytes_skip(&contents, 3 * ADDRESS_SIZE);
	note->provider = take_string(&contents);
	note->name = take_string(&contents);
	note->arguments = take_string(&contents);
	return note->arguments != NULL;
}

int mark_note_next(struct bytes *section, struct mark_note *note)
{
	while (section->size) {
		struct bytes rest = *section;
		size_t owner_size = bytes_number(rest, 0, 4), size = bytes_number(rest, 4, 4);
		size_t start = NOTE_HEADER_SIZE + ROUND_UP(owner_size, 4);

		if (start + size > rest.size)
			return -1;
		bytes_skip(section, start + ROUND_UP(size, 4));
		if (bytes_number(rest, 8, 4) == NOTE_TYPE && owner_size == sizeof(NOTE_OWNER) &&
		    !memcmp(rest.data + NOTE_HEADER_SIZE, NOTE_OWNER, owner_size))
			return read_contents((struct bytes){ rest.data + start, size }, note) ? 1 :
												-1;
	}
	return 0;
}

/* The length of a leading "4@", "-8@" or "8f@", or 0. */
static size_t prefix_length(const char *text)
{
	size_t sign = *text == '-', len = sign + strspn(text + sign, "0123456789");

	if (len == sign)
		return 0;
	len += text[len] == 'f';
	return text[len] == '@' ? len + 1 : 0;
}

/* An operand may hold spaces, so where there are prefixes only the next one ends it. */
static size_t operand_length(const char *text, bool prefixed)
{
	size_t len = strcspn(text, " ");

	while (prefixed && text[len] && !prefix_length(text + len + 1))
		len += 1 + strcspn(text + len + 1, " ");
	return len;
}

bool mark_operand_next(const struct cpu *cpu, const char **arguments, struct operand *operand)
{
	const char *text = *arguments + strspn(*arguments, " ");
	size_t prefix = prefix_length(text), len = operand_length(text + prefix, prefix);
	unsigned long size = prefix ? strtoul(text + (*text == '-'), NULL, 10) : ADDRESS_SIZE;

	/* The first version of the header wrote a colon for no arguments. */
	if (!*text || streq(text, ":"))
		return false;
	*arguments = text + prefix + len;
	*operand = (struct operand){
		.text = { text, prefix + len },
		.size = size,
		.is_signed = prefix && *text == '-' && text[prefix - 2] != 'f',
		.is_float = prefix && text[prefix - 2] == 'f',
		.segment = NO_REGISTER,
		.base = NO_REGISTER,
		.index = NO_REGISTER,
		.scale = 1,
	};
	if (size == 1 || size == 2 || size == 4 || size == 8)
		cpu_abi(cpu)->parse_operand((struct bytes){ text + prefix, len }, operand);
	return true;
}
