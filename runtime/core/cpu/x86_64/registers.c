// SPDX-License-Identifier: GPL-2.0
/* Registers by name. */
#include "runtime/core/cpu/x86_64/registers.h"

#include "runtime/core/base.h"
#include "runtime/core/core.h"

struct register_name {
	const char *name;
	int number;
};

/* Each stands for the whole register, as it does after an "r"; after an "e", for the lower half. */
static const struct register_name names[] = {
	{ "ax", 0 }, { "dx", 1 }, { "cx", 2 },	      { "bx", 3 },	  { "si", 4 },
	{ "di", 5 }, { "bp", 6 }, { "sp", DWARF_SP }, { "ip", DWARF_IP }, { "flags", DWARF_FLAGS },
};

static const struct register_name other_names[] = {
	{ "r8", 8 },
	{ "r9", 9 },
	{ "r10", 10 },
	{ "r11", 11 },
	{ "r12", 12 },
	{ "r13", 13 },
	{ "r14", 14 },
	{ "r15", 15 },
	{ "cs", DWARF_CS },
	{ "xcs", DWARF_CS },
	{ "ss", DWARF_SS },
	{ "xss", DWARF_SS },
	{ "orig_ax", DWARF_ORIG_AX },
	{ "orig_rax", DWARF_ORIG_AX },
	{ "orig_eax", DWARF_ORIG_AX },
};

static const struct register_name *find_name(const struct register_name *row, u32 count,
					     const char *name)
{
	for (; count--; row++)
		if (row->name[0] == name[0] && !sonde_string_compare(row->name, name))
			return row;
	return NULL;
}

s64 sonde_p_named_register(struct sonde_ctx *c, const char *name, s64 is_signed)
{
	bool half = name[0] == 'e';
	const struct register_name *row =
		find_name(names, ARRAY_SIZE(names), name + (half || name[0] == 'r')) ?:
			find_name(other_names, ARRAY_SIZE(other_names), name);
	s64 value;

	if (!row) {
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no register named '%s'",
			   &(union sonde_value){ .s = name });
		return 0;
	}
	value = sonde_p_register(c, row->number);
	if (!half && (row->number != DWARF_ORIG_AX || name[sizeof("orig_") - 1] != 'e'))
		return value;
	return is_signed ? (s64)(s32)value : (s64)(u32)value;
}
