// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for the notes on markers. The input serves as a section, and as arguments. */
#include "debuginfo/program/mark_note.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_arguments_for(const struct cpu *cpu, const char *arguments)
{
	struct operand operand;

	for (const char *start = arguments; mark_operand_next(cpu, &arguments, &operand);
	     start = arguments) {
		const char *symbol = operand.symbol.data;

		if (arguments <= start)
			abort();
		if (symbol && (symbol < start || symbol + operand.symbol.size > arguments))
			abort();
		if (operand.kind != OPERAND_UNKNOWN && (operand.size > 8 || operand.scale > 8))
			abort();
	}
}

static void read_arguments(const char *arguments)
{
	for (size_t i = 0; i < N_CPU_IDS; i++)
		read_arguments_for(known_cpus[i], arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes section = { (const char *)data, size };
	char *text = strndup(section.data, size);
	struct mark_note note;

	read_arguments(text);
	free(text);
	while (mark_note_next(&section, &note) > 0)
		read_arguments(note.arguments);
	return 0;
}
