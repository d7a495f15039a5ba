// SPDX-License-Identifier: GPL-2.0
/*
 * Operands as gcc and clang write them, in either syntax: "-20(%rbp)", "8+table(,%rax,4)", "$-7",
 * "%fs:count@tpoff", "DWORD PTR [rbx+rax*4+8]". All are read as a sum of terms.
 */
#include <ctype.h>
#include <stdio.h>

#include "debuginfo/cpu/x86_64/parts.h"
#include "debuginfo/program/mark_note.h"

#define MAX_NUMBER_LENGTH 24

/* By DWARF number: all 64 bits, then the low 32, 16 and 8, then the second byte. */
static const char *const register_names[][5] = {
	{ "rax", "eax", "ax", "al", "ah" },
	{ "rdx", "edx", "dx", "dl", "dh" },
	{ "rcx", "ecx", "cx", "cl", "ch" },
	{ "rbx", "ebx", "bx", "bl", "bh" },
	{ "rsi", "esi", "si", "sil" },
	{ "rdi", "edi", "di", "dil" },
	{ "rbp", "ebp", "bp", "bpl" },
	{ "rsp", "esp", "sp", "spl" },
	{ "r8", "r8d", "r8w", "r8b" },
	{ "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10d", "r10w", "r10b" },
	{ "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12d", "r12w", "r12b" },
	{ "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14d", "r14w", "r14b" },
	{ "r15", "r15d", "r15w", "r15b" },
	[RIP] = { "rip" },
	{ "xmm0" },
	{ "xmm1" },
	{ "xmm2" },
	{ "xmm3" },
	{ "xmm4" },
	{ "xmm5" },
	{ "xmm6" },
	{ "xmm7" },
	{ "xmm8" },
	{ "xmm9" },
	{ "xmm10" },
	{ "xmm11" },
	{ "xmm12" },
	{ "xmm13" },
	{ "xmm14" },
	{ "xmm15" },
};

struct reader {
	struct bytes rest;
	struct operand *operand;
	bool att;	/* registers have a '%', so other words are symbols */
	bool immediate; /* a '$' or OFFSET has been seen */
	bool memory;
	bool negative;	     /* the next term */
	unsigned int commas; /* "(base,index,scale)" */
	unsigned int terms;
};

static bool is_word(struct bytes word, const char *text)
{
	return text && word.size == strlen(text) && !strncasecmp(word.data, text, word.size);
}

static bool take(struct reader *reader, char c)
{
	if (!reader->rest.size || *reader->rest.data != c)
		return false;
	bytes_skip(&reader->rest, 1);
	return true;
}

static bool is_word_part(char c)
{
	return isalnum((uint8_t)c) || (uint8_t)c > 0x7f || c == '_' || c == '.' || c == '$';
}

static struct bytes take_word(struct reader *reader)
{
	struct bytes word = { reader->rest.data, 0 };

	while (word.size < reader->rest.size && is_word_part(word.data[word.size]))
		word.size++;
	bytes_skip(&reader->rest, word.size);
	return word;
}

static bool parse_number(struct bytes word, uint64_t *number)
{
	char text[MAX_NUMBER_LENGTH], *end;

	if (!word.size || word.size >= sizeof(text))
		return false;
	snprintf(text, sizeof(text), "%.*s", (int)word.size, word.data);
	*number = strtoull(text, &end, 0);
	return !*end;
}

static int find_register(struct bytes word, unsigned int *shift)
{
	for (size_t number = 0; number < ARRAY_SIZE(register_names); number++)
		for (size_t part = 0; part < ARRAY_SIZE(*register_names); part++)
			if (is_word(word, register_names[number][part])) {
				*shift = part == 4 ? 8 : 0;
				return (int)number;
			}
	return NO_REGISTER;
}

static bool set_scale(struct operand *operand, uint64_t scale)
{
	operand->scale = scale;
	return scale == 1 || scale == 2 || scale == 4 || scale == 8;
}

static bool set_index(struct operand *operand, int number)
{
	if (operand->index != NO_REGISTER || number == NO_REGISTER)
		return false;
	operand->index = number;
	return true;
}

static bool add_register(struct reader *reader, int number)
{
	struct operand *operand = reader->operand;
	uint64_t scale;

	if (number == NO_REGISTER || reader->negative)
		return false;
	/* A symbol's own address says as much as its distance from the next instruction. */
	if (number == RIP)
		return reader->memory;
	if (take(reader, '*'))
		return parse_number(take_word(reader), &scale) && set_scale(operand, scale) &&
		       set_index(operand, number);
	if (reader->commas || operand->base != NO_REGISTER)
		return set_index(operand, number);
	operand->base = number;
	return true;
}

static bool add_number(struct reader *reader, struct bytes word)
{
	struct operand *operand = reader->operand;
	uint64_t number;

	if (!parse_number(word, &number))
		return false;
	if (reader->commas)
		return set_scale(operand, number);
	if (take(reader, '*'))
		return set_scale(operand, number) &&
		       set_index(operand, find_register(take_word(reader), &operand->shift));
	operand->offset = (int64_t)(operand->offset + (reader->negative ? -number : number));
	return true;
}

static bool add_symbol(struct reader *reader, struct bytes word)
{
	struct operand *operand = reader->operand;

	if (operand->symbol.size || reader->negative)
		return false;
	operand->symbol = word;
	reader->memory = true;
	operand->thread_local = take(reader, '@');
	return !operand->thread_local || is_word(take_word(reader), "tpoff");
}

/* Takes the words that are not terms: "QWORD PTR", "OFFSET FLAT:" and "fs:". */
static bool take_keyword(struct reader *reader, struct bytes word)
{
	struct bytes next = { reader->rest.data, MIN(reader->rest.size, strlen(" ptr")) };

	if (is_word(next, " ptr")) {
		bytes_skip(&reader->rest, next.size);
		reader->memory = true;
	} else if (is_word(word, "offset") && take(reader, ' ')) {
		reader->immediate = true;
	} else if (is_word(word, "fs") && take(reader, ':')) {
		reader->operand->segment = FS_BASE;
		reader->memory = true;
	} else {
		return is_word(word, "flat") && take(reader, ':');
	}
	return true;
}

static bool take_term(struct reader *reader)
{
	bool marked = take(reader, '%');
	struct bytes word = take_word(reader);
	int number = NO_REGISTER;

	if (!word.size)
		return false;
	if (take_keyword(reader, word))
		return true;
	reader->terms++;
	if (marked || !reader->att)
		number = find_register(word, &reader->operand->shift);
	if (marked || number != NO_REGISTER)
		return add_register(reader, number);
	return isdigit((uint8_t)*word.data) ? add_number(reader, word) : add_symbol(reader, word);
}

static bool take_piece(struct reader *reader)
{
	bool taken = true;

	if (take(reader, '(') || take(reader, '[')) {
		reader->memory = true;
	} else if (take(reader, ',')) {
		reader->commas++;
	} else if (take(reader, '-')) {
		reader->negative = !reader->negative;
	} else if (!take(reader, ' ') && !take(reader, '+') && !take(reader, ')') &&
		   !take(reader, ']')) {
		taken = take_term(reader);
		reader->negative = false;
	}
	return taken;
}

void x86_64_parse_operand(struct bytes text, struct operand *operand)
{
	struct reader reader = { .rest = text, .operand = operand };

	reader.immediate = take(&reader, '$');
	reader.att = reader.immediate || memchr(text.data, '%', text.size);
	while (reader.rest.size)
		if (!take_piece(&reader))
			return;
	if (reader.terms)
		operand->kind = reader.memory && !reader.immediate ? OPERAND_MEMORY : OPERAND_VALUE;
}
