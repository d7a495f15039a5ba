// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/stacks/eh_frame.h"

#include "runtime/core/search.h"
#include "runtime/core/stacks/bulk.h"

/* A function's entry, and what it has from the common one that it refers to. */
struct entry {
	u64 start, size;
	u64 code_unit;
	s64 data_unit;
	u8 encoding;
	bool has_extras, is_signal;
	struct cursor common, own; /* the instructions */
};

static struct cursor open_entry(const struct sonde_eh_frame *section, u32 offset)
{
	struct cursor all = { section, offset, section->size, false };

	return sonde_take_bytes(&all, sonde_take_unsigned(&all, 4));
}

#define MAX_AUGMENTATION 8

static bool read_augmentation(struct cursor *cursor, u64 letters, struct entry *entry)
{
	struct cursor data;

	entry->has_extras = (u8)letters == 'z';
	if (!entry->has_extras)
		return !letters;
	data = sonde_take_block(cursor);
	while (letters >>= 8) {
		if ((u8)letters == 'R')
			entry->encoding = (u8)sonde_take_unsigned(&data, 1);
		else if ((u8)letters == 'P')
			sonde_take_pointer(&data, sonde_take_unsigned(&data, 1) & POINTER_FORM);
		else if ((u8)letters == 'L')
			sonde_take_unsigned(&data, 1);
		else if ((u8)letters == 'S')
			entry->is_signal = true;
		else
			return false;
	}
	return !data.bad;
}

static bool read_common(struct cursor cursor, struct entry *entry)
{
	u64 letters = 0, letter;

	if (sonde_take_unsigned(&cursor, 4) || sonde_take_unsigned(&cursor, 1) > 3)
		return false;
	for (u32 i = 0; (letter = sonde_take_unsigned(&cursor, 1)); i++) {
		if (i == MAX_AUGMENTATION)
			return false;
		letters |= letter << 8 * i;
	}
	entry->code_unit = sonde_take_uleb(&cursor);
	entry->data_unit = sonde_take_sleb(&cursor);
	if (sonde_take_uleb(&cursor) != UNWIND_PC || !read_augmentation(&cursor, letters, entry))
		return false;
	entry->common = cursor;
	return !cursor.bad;
}

/* Returns false for a common entry too. */
static bool read_entry(struct cursor cursor, struct entry *entry)
{
	u32 here = cursor.at, back = (u32)sonde_take_unsigned(&cursor, 4);

	*entry = (struct entry){};
	if (!back || back > here || !read_common(open_entry(cursor.section, here - back), entry))
		return false;
	entry->start = sonde_take_pointer(&cursor, entry->encoding);
	entry->size = sonde_take_pointer(&cursor, entry->encoding & POINTER_FORM);
	if (entry->has_extras)
		sonde_take_block(&cursor);
	entry->own = cursor;
	return !cursor.bad;
}

/* Returns the number of functions. index may be NULL. */
static u32 list_functions(const struct sonde_eh_frame *section, u64 *index)
{
	struct cursor cursor;
	struct entry entry;
	u32 count = 0;

	for (u32 offset = 0; cursor = open_entry(section, offset), cursor.at < cursor.end;
	     offset = cursor.end) {
		if (!read_entry(cursor, &entry) || !entry.size ||
		    (entry.start - section->base) >> 32)
			continue;
		if (index)
			index[count] = (entry.start - section->base) << 32 | offset;
		count++;
	}
	return count;
}

static void sift_down(u64 *heap, u32 at, u32 count)
{
	u64 value = heap[at];

	for (u32 child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1] > heap[child];
		if (heap[child] <= value)
			break;
		heap[at] = heap[child];
	}
	heap[at] = value;
}

static void sort_index(u64 *index, u32 count)
{
	for (u32 i = count / 2; i--;)
		sift_down(index, i, count);
	while (count-- > 1) {
		u64 greatest = index[0];

		index[0] = index[count];
		index[count] = greatest;
		sift_down(index, 0, count);
	}
}

bool sonde_eh_frame_index(struct sonde_eh_frame *section, sonde_allocator *alloc)
{
	u32 count = list_functions(section, NULL);

	if (!count)
		return true;
	section->index = alloc(count * sizeof(u64), false);
	if (!section->index)
		return false;
	section->n_functions = list_functions(section, section->index);
	sort_index(section->index, count);
	return true;
}

static bool find_entry(const struct sonde_eh_frame *section, u64 address, struct entry *entry)
{
	u32 low = COUNT_PASSING(i, section->n_functions,
				BULK(u64, &section->index[i]) >> 32 <= address - section->base);

	return low &&
	       read_entry(open_entry(section, (u32)BULK(u64, &section->index[low - 1])), entry) &&
	       address - entry->start < entry->size;
}

bool sonde_eh_frame_same_function(const struct sonde_eh_frame *section, u64 address, u64 other)
{
	struct entry entry;

	return find_entry(section, address, &entry) && other - entry.start < entry.size;
}

bool sonde_eh_frame_function(const struct sonde_eh_frame *section, u64 address, u64 *start,
			     u64 *size)
{
	struct entry entry;

	if (!find_entry(section, address, &entry))
		return false;
	*start = entry.start;
	*size = entry.size;
	return true;
}

enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_GNU_ARGS_SIZE = 0x2e,
	/* These have an operand in their low bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

struct machine {
	struct sonde_unwinder *unwinder;
	const struct entry *entry;
	struct cursor code;
	u64 location;
	u32 n_remembered;
};

static s32 take_scaled(struct machine *machine, bool is_signed)
{
	return (s32)(sonde_take_leb(&machine->code, is_signed) * (u64)machine->entry->data_unit);
}

static u8 take_register(struct machine *machine)
{
	u64 number = sonde_take_uleb(&machine->code);

	return (u8)MIN(number, UNWIND_N_REGISTERS);
}

static struct unwind_rule take_expression(struct machine *machine, enum rule_kind kind)
{
	struct unwind_rule rule = { kind, 0, (s32)machine->code.at };

	sonde_take_block(&machine->code);
	return rule;
}

static struct unwind_rule take_rule(struct machine *machine, u8 op, u8 number)
{
	switch (op) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		return (struct unwind_rule){ RULE_AT_OFFSET, 0,
					     take_scaled(machine, op == CFA_OFFSET_EXTENDED_SF) };
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		return (struct unwind_rule){ RULE_IS_OFFSET, 0,
					     take_scaled(machine, op == CFA_VAL_OFFSET_SF) };
	case CFA_RESTORE_EXTENDED:
		return machine->unwinder->initial.of[number % UNWIND_N_REGISTERS];
	case CFA_UNDEFINED:
		return (struct unwind_rule){ RULE_UNDEFINED, 0, 0 };
	case CFA_REGISTER:
		return (struct unwind_rule){ RULE_REGISTER, take_register(machine), 0 };
	case CFA_EXPRESSION:
		return take_expression(machine, RULE_AT_EXPRESSION);
	case CFA_VAL_EXPRESSION:
		return take_expression(machine, RULE_IS_EXPRESSION);
	default:
		machine->code.bad |= op != CFA_SAME_VALUE;
		return (struct unwind_rule){ RULE_SAME, 0, 0 };
	}
}

/* The rules for registers that we do not follow are read and dropped. */
static void set_rule(struct machine *machine, u8 op, u8 number)
{
	struct unwind_rule rule = take_rule(machine, op, number);

	if (number < UNWIND_N_REGISTERS)
		machine->unwinder->rules.of[number] = rule;
}

static void set_cfa(struct machine *machine, u8 op)
{
	struct unwind_rule *cfa = &machine->unwinder->rules.cfa;

	if (op == CFA_DEF_CFA || op == CFA_DEF_CFA_SF || op == CFA_DEF_CFA_REGISTER) {
		cfa->kind = RULE_REGISTER;
		cfa->base = take_register(machine);
	}
	if (op == CFA_DEF_CFA || op == CFA_DEF_CFA_OFFSET)
		cfa->value = (s32)sonde_take_uleb(&machine->code);
	else if (op == CFA_DEF_CFA_SF || op == CFA_DEF_CFA_OFFSET_SF)
		cfa->value = take_scaled(machine, true);
	else if (op == CFA_DEF_CFA_EXPRESSION)
		*cfa = take_expression(machine, RULE_IS_EXPRESSION);
}

static void move_state(struct machine *machine, u8 op)
{
	struct sonde_unwinder *unwinder = machine->unwinder;

	if (machine->n_remembered == (op == CFA_REMEMBER_STATE ? UNWIND_MAX_REMEMBERED : 0))
		machine->code.bad = true;
	else if (op == CFA_REMEMBER_STATE)
		unwinder->remembered[machine->n_remembered++] = unwinder->rules;
	else
		unwinder->rules = unwinder->remembered[--machine->n_remembered];
}

static void execute(struct machine *machine, u8 op)
{
	const struct entry *entry = machine->entry;

	switch (op) {
	case CFA_NOP:
		break;
	case CFA_SET_LOC:
		machine->location = sonde_take_pointer(&machine->code, entry->encoding);
		break;
	case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
		machine->location +=
			entry->code_unit *
			sonde_take_unsigned(&machine->code, 1U << (op - CFA_ADVANCE_LOC1));
		break;
	case CFA_ADVANCE_LOC ... CFA_ADVANCE_LOC + CFA_OPERAND:
		machine->location += entry->code_unit * (op & CFA_OPERAND);
		break;
	case CFA_OFFSET ... CFA_OFFSET + CFA_OPERAND:
		set_rule(machine, CFA_OFFSET_EXTENDED, op & CFA_OPERAND);
		break;
	case CFA_RESTORE ... CFA_RESTORE + CFA_OPERAND:
		set_rule(machine, CFA_RESTORE_EXTENDED, op & CFA_OPERAND);
		break;
	case CFA_REMEMBER_STATE:
	case CFA_RESTORE_STATE:
		move_state(machine, op);
		break;
	case CFA_DEF_CFA ... CFA_DEF_CFA_EXPRESSION:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		set_cfa(machine, op);
		break;
	case CFA_GNU_ARGS_SIZE:
		sonde_take_uleb(&machine->code);
		break;
	default:
		set_rule(machine, op, take_register(machine));
	}
}

static bool run_to(struct machine *machine, struct cursor code, u64 address)
{
	machine->code = code;
	while (machine->code.at < code.end && machine->location <= address) {
		execute(machine, (u8)sonde_take_unsigned(&machine->code, 1));
		if (machine->code.bad || --machine->unwinder->budget < 0)
			return false;
	}
	return true;
}

enum rules_result sonde_eh_frame_rules(const struct sonde_eh_frame *section, u64 address,
				       struct sonde_unwinder *unwinder)
{
	struct entry entry;
	struct machine machine = { .unwinder = unwinder, .entry = &entry };

	if (!find_entry(section, address, &entry))
		return RULES_ABSENT;
	machine.location = entry.start;
	unwinder->in_signal_frame = entry.is_signal;
	unwinder->initial = (struct unwind_rules){ .cfa.kind = RULE_UNDEFINED };
	unwinder->rules = unwinder->initial;
	if (!run_to(&machine, entry.common, address))
		return RULES_BAD;
	unwinder->initial = unwinder->rules;
	return run_to(&machine, entry.own, address) ? RULES_FOUND : RULES_BAD;
}
