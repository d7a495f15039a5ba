// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a frame's function, file and line from its code object. Another code object soon has the
 * address of one that was freed, and so have its strings, so the names are read every time.
 */
#include "runtime/core/python/places.h"
#include "runtime/core/python/walk.h"
#include "runtime/core/run/run.h"

#define STATE_WIDTH(state) ((state) >> 2 & 7)
#define STATE_COMPACT (1 << 5)
#define STATE_ASCII (1 << 6)

#define MAX_LINE_TABLE (64 * KIB)

/* Each entry of a table of lines starts with the only byte that has its highest bit set. */
#define ENTRY_START 0x80
#define ENTRY_FORM(byte) ((byte) >> 3 & 0xf)
#define ENTRY_INSTRUCTIONS(byte) (((byte)&7) + 1)
#define DIGIT_BITS 6
#define MORE_DIGITS (1 << DIGIT_BITS)

enum entry_form {
	FORM_SAME_LINE = 10,  /* like all before it; the next two go one and two lines on */
	FORM_NO_COLUMNS = 13, /* this and the next have a signed number of lines to go on */
	FORM_LONG,
	FORM_NO_LINE,
};

struct code {
	u64 name, file, lines;
	u64 length; /* in instructions */
	s32 first_line, first_traceable;
};

struct line_search {
	s64 ahead; /* how many instructions the one that is sought lies beyond the entries so far */
	u32 line;
	u32 number, shift;
	bool is_in_number, has_line;
};

static bool read_code(struct python_walk *walk, u64 address, struct code *code)
{
	const struct python_layout *layout = &walk->layout;
	u64 type;

	if (!python_read(walk, walk->head, address, layout->code_instructions))
		return false;
	type = HEAD_FIELD(walk, u64, object_type);
	if (!walk->code_type &&
	    python_read_word(walk, type + layout->type_basic_size) == layout->code_instructions)
		walk->code_type = type;
	*code = (struct code){
		.name = HEAD_FIELD(walk, u64, code_name),
		.file = HEAD_FIELD(walk, u64, code_file),
		.lines = HEAD_FIELD(walk, u64, code_lines),
		.length = HEAD_FIELD(walk, u64, object_length),
		.first_line = HEAD_FIELD(walk, s32, code_first_line),
		.first_traceable = HEAD_FIELD(walk, s32, code_first_traceable),
	};
	return type && type == walk->code_type;
}

/* Only an instance of a subclass of str is not compact. */
static OUT_OF_LINE bool read_text(struct python_walk *walk, u64 address, struct python_text *text)
{
	const struct python_layout *layout = &walk->layout;
	u64 length, characters;
	u32 state, size;

	if (address && address == text->address)
		return true;
	text->address = 0;
	if (!python_read(walk, walk->head, address, layout->string_state + sizeof(state)))
		return false;
	state = HEAD_FIELD(walk, u32, string_state);
	length = HEAD_FIELD(walk, u64, object_length);
	text->width = STATE_WIDTH(state);
	if (!(state & STATE_COMPACT) || (text->width != 1 && text->width != 2 && text->width != 4))
		return false;
	text->length = (u32)MIN(length, PYTHON_MAX_TEXT / text->width);
	text->is_cut = text->length < length;
	size = text->length * text->width;
	characters = state & STATE_ASCII ? layout->ascii_characters : layout->other_characters;
	text->words[size / sizeof(u64)] = 0;
	if (size && !python_read(walk, text->words, address + characters, size))
		return false;
	text->hash = length << 3 | text->width;
	for (u32 i = 0; i <= size / sizeof(u64); i++)
		text->hash = scramble(text->hash ^ text->words[i]);
	text->address = address;
	return true;
}

static u32 character_at(const struct python_text *text, u32 i)
{
	u32 offset = i * text->width;

	return (u32)(text->words[offset / sizeof(u64)] >> offset % sizeof(u64) * 8 &
		     ((1ULL << 8 * text->width) - 1));
}

static u8 *add_utf8(u8 *to, u32 character)
{
	u32 n_more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	if (!character || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff)) {
		*to++ = '?';
		return to;
	}
	*to++ = (u8)(n_more ? 0xf80 >> n_more | character >> 6 * n_more : character);
	while (n_more--)
		*to++ = 0x80 | (character >> 6 * n_more & 0x3f);
	return to;
}

static OUT_OF_LINE u32 keep_text(struct python_walk *walk, struct python_places *places,
				 const struct python_text *text)
{
	u8 *const start = (u8 *)walk->draft, *end = start;

	for (u32 i = 0; i < text->length; i++)
		end = add_utf8(end, character_at(text, i));
	for (u32 i = 0; text->is_cut && i < 3; i++)
		*end++ = '.';
	do
		*end++ = '\0';
	while ((u64)(end - start) % sizeof(u64));
	return python_keep_text(places, walk->draft, (u32)((u64)(end - start) / sizeof(u64)));
}

/* Returns whether the search is over. */
static bool take_byte(struct line_search *search, u8 byte)
{
	if (byte & ENTRY_START) {
		u32 form = ENTRY_FORM(byte);

		search->ahead -= ENTRY_INSTRUCTIONS(byte);
		search->has_line = form != FORM_NO_LINE;
		search->is_in_number = form == FORM_NO_COLUMNS || form == FORM_LONG;
		search->number = search->shift = 0;
		if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			search->line += form - FORM_SAME_LINE;
	} else if (search->is_in_number) {
		search->number |= (u32)(byte % MORE_DIGITS) << search->shift % 32;
		search->shift += DIGIT_BITS;
		search->is_in_number = byte & MORE_DIGITS;
		if (!search->is_in_number)
			search->line +=
				search->number & 1 ? -(search->number >> 1) : search->number >> 1;
	}
	return search->ahead < 0 && !search->is_in_number;
}

/* Gives 0 for an instruction that has no line. Returns false if the table cannot be read. */
static OUT_OF_LINE bool find_line(struct python_walk *walk, const struct code *code, s64 index,
				  u32 *line)
{
	struct line_search search = { .ahead = index, .line = (u32)code->first_line };
	u8 *const bytes = (u8 *)walk->draft;
	u64 size;

	*line = 0;
	if (!python_read(walk, &size, code->lines + walk->layout.object_length, sizeof(size)))
		return false;
	size = MIN(size, MAX_LINE_TABLE);
	for (u64 done = 0, part; done < size; done += part) {
		part = MIN(size - done, sizeof(walk->draft));
		if (!python_read(walk, bytes, code->lines + walk->layout.bytes_contents + done,
				 (u32)part))
			return false;
		for (u32 i = 0; i < part; i++) {
			if (take_byte(&search, bytes[i])) {
				*line = search.has_line ? search.line : 0;
				return true;
			}
		}
	}
	return true;
}

/* The index is negative if there is to be no line. Returns 0 if there is no room. */
static u64 find_place(struct python_walk *walk, const struct code *code, s64 index)
{
	struct python_places *places = cpu_of(walk->c)->run->python_places;
	const u64 traits[] = { walk->file.hash, code->lines, code->length << 32 | (u32)index,
			       (u32)code->first_line };
	u64 hash = walk->name.hash, address;
	bool is_whole;
	u32 line = 0;

	for (u32 i = 0; i < ARRAY_SIZE(traits); i++)
		hash = scramble(hash ^ traits[i]);
	address = python_recall_place(places, hash);
	if (address)
		return address;
	is_whole = index < 0 || find_line(walk, code, index, &line);
	address = python_keep_place(places, keep_text(walk, places, &walk->name),
				    keep_text(walk, places, &walk->file), line);
	if (address && is_whole)
		python_remember_place(places, hash, address);
	return address;
}

enum python_naming python_name_frame(struct python_walk *walk, const struct python_frame *frame,
				     u64 *address)
{
	s64 index = (s64)(frame->instruction - frame->code - walk->layout.code_instructions) >> 1;
	struct code code;

	/* A new frame points just before its first instruction. */
	if (!read_code(walk, frame->code, &code) || index < -1 || index > (s64)code.length)
		return PYTHON_UNREADABLE;
	if (index < code.first_traceable && !frame->is_generator)
		return PYTHON_HIDDEN;
	if (!read_text(walk, code.name, &walk->name) || !read_text(walk, code.file, &walk->file))
		return PYTHON_UNREADABLE;
	*address = find_place(walk, &code, frame->has_line ? index : -1);
	return *address ? PYTHON_NAMED : PYTHON_NO_ROOM;
}
