// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/compiler/registers.h"

#define FIRST_PRESERVED ((u8)BPF_REG_6)
#define NO_REGISTER N_CACHED

static u8 find_in(const struct register_cache *cache, u32 variable, bool is_pointer)
{
	u8 reg = 0;

	while (reg < N_CACHED &&
	       (cache->regs[reg].variable != variable || cache->regs[reg].is_pointer != is_pointer))
		reg++;
	return reg;
}

static u8 find_value(const struct allocator *r, struct operand operand)
{
	return is_variable(operand) ? find_in(&r->cache, operand.variable, false) : NO_REGISTER;
}

static u8 pin(struct allocator *r, u8 reg)
{
	r->pinned |= 1U << reg;
	r->cache.regs[reg].used_at = ++r->clock;
	return reg;
}

static bool is_available(const struct allocator *r, u8 reg)
{
	return !((r->pinned | r->reserved) >> reg & 1);
}

static void write_back(struct allocator *r, u8 reg)
{
	struct cached *cached = &r->cache.regs[reg];

	if (cached->is_dirty)
		asm_store(r->a, 8, FRAME_REGISTER, home_of(cached->variable), reg);
	cached->is_dirty = false;
}

static void evict(struct allocator *r, u8 reg)
{
	write_back(r, reg);
	r->cache.regs[reg] = (struct cached){};
}

static u8 find_free(const struct allocator *r, u8 first)
{
	while (first < N_CACHED && (r->cache.regs[first].variable || !is_available(r, first)))
		first++;
	return first;
}

u8 take_register(struct allocator *r)
{
	u8 reg = find_free(r, 0);

	if (reg != NO_REGISTER)
		return pin(r, reg);
	for (u8 other = 0; other < N_CACHED; other++)
		if (is_available(r, other) &&
		    (reg == NO_REGISTER ||
		     r->cache.regs[other].used_at < r->cache.regs[reg].used_at))
			reg = other;
	evict(r, reg);
	return pin(r, reg);
}

static void relocate(struct allocator *r, u8 reg, u8 first_choice)
{
	u8 other = r->cache.regs[reg].is_dirty ? find_free(r, first_choice) : NO_REGISTER;

	if (other == NO_REGISTER) {
		write_back(r, reg);
		return;
	}
	asm_move(r->a, other, reg);
	r->cache.regs[other] = r->cache.regs[reg];
	r->cache.regs[reg] = (struct cached){};
}

void vacate_register(struct allocator *r, u8 reg)
{
	pin(r, reg);
	relocate(r, reg, 0);
	evict(r, reg);
}

void copy_operand(struct allocator *r, u8 to, struct operand operand)
{
	u8 from = find_value(r, operand);

	if (operand.variable == NO_VARIABLE) {
		asm_number(r->a, to, operand.number);
		return;
	}
	if (!is_variable(operand)) {
		asm_load(r->a, 8, to, BPF_REG_10, FRAME_NUMBER_SLOT);
		operand.number += operand.variable == FRAME_MEMORY ? r->memory : 0;
	} else if (from != NO_REGISTER) {
		asm_move(r->a, to, from);
	} else {
		asm_load(r->a, 8, to, FRAME_REGISTER, home_of(operand.variable));
	}
	if (operand.number)
		asm_alu_number(r->a, BPF_ADD, 8, to, (s32)operand.number);
}

u8 read_operand(struct allocator *r, struct operand operand)
{
	u8 reg = find_value(r, operand);

	if (reg != NO_REGISTER)
		return pin(r, reg);
	reg = take_register(r);
	copy_operand(r, reg, operand);
	if (is_variable(operand))
		r->cache.regs[reg].variable = operand.variable;
	return reg;
}

u8 consume_operand(struct allocator *r, struct operand operand)
{
	u8 from = find_value(r, operand), to = from;

	if (from == NO_REGISTER || !operand.is_last || !is_available(r, from)) {
		if (from != NO_REGISTER)
			pin(r, from);
		to = take_register(r);
	}
	copy_operand(r, to, operand);
	r->cache.regs[to] = (struct cached){};
	return pin(r, to);
}

u8 point_at(struct allocator *r, struct operand address, s32 *offset)
{
	u64 into = address.number & (r->a->compiler->linkage->heap_size - 1);
	u8 reg;

	*offset = (s32)address.number;
	if (address.variable >= FRAME_START) {
		*offset += address.variable == FRAME_MEMORY ? r->memory : 0;
		return FRAME_REGISTER;
	}
	if (address.variable == NO_VARIABLE) {
		*offset = into <= INT16_MAX ? (s32)into : 0;
		if (into <= INT16_MAX)
			return HEAP_REGISTER;
		reg = take_register(r);
		asm_heap_address(r->a, reg, into);
		return reg;
	}
	reg = find_in(&r->cache, address.variable, true);
	if (reg != NO_REGISTER)
		return pin(r, reg);
	address.number = 0;
	/* A pointer that is used again may then outlast a call. */
	reg = address.is_last ? NO_REGISTER : find_free(r, FIRST_PRESERVED);
	if (reg == NO_REGISTER)
		reg = consume_operand(r, address);
	else
		copy_operand(r, reg, address);
	asm_confine(r->a, reg, 1);
	r->cache.regs[reg] = (struct cached){ address.variable, .is_pointer = true };
	return pin(r, reg);
}

static void forget(struct allocator *r, u32 variable)
{
	for (u8 reg = 0; reg < N_CACHED; reg++)
		if (r->cache.regs[reg].variable == variable)
			r->cache.regs[reg] = (struct cached){};
}

void finish_operation(struct allocator *r, const struct operation *operation, u8 reg)
{
	for (u32 i = 0; i < operation->n_operands; i++)
		if (operation->operands[i].is_last)
			forget(r, operation->operands[i].variable);
	if (operation->result) {
		forget(r, operation->result);
		r->cache.regs[reg] = (struct cached){ operation->result, false, true, ++r->clock };
	}
	r->pinned = 0;
}

bool rename_variable(struct allocator *r, const struct operation *move)
{
	struct operand from = move->operands[0];

	if (move->size != 8 || from.number || !from.is_last || from.variable == move->result ||
	    find_value(r, from) == NO_REGISTER)
		return false;
	forget(r, move->result);
	for (struct cached *cached = r->cache.regs; cached < r->cache.regs + N_CACHED; cached++) {
		if (cached->variable != from.variable)
			continue;
		cached->variable = move->result;
		cached->is_dirty = !cached->is_pointer;
	}
	return true;
}

void keep_live(struct register_cache *cache, const u64 *live)
{
	for (u8 reg = 0; reg < N_CACHED; reg++)
		if (!is_live(live, cache->regs[reg].variable))
			cache->regs[reg] = (struct cached){};
}

static bool ends_in(const struct operation *call, u32 variable)
{
	for (u32 i = 0; i < call->n_operands; i++)
		if (call->operands[i].variable == variable)
			return call->operands[i].is_last;
	return false;
}

static bool is_among(const struct operand *operands, u32 count, u32 variable)
{
	while (count--)
		if (operands[count].variable == variable)
			return true;
	return false;
}

void pass_arguments(struct allocator *r, const struct operation *call, u8 first, u32 count)
{
	r->pinned = 0;
	for (u8 reg = 0; reg < FIRST_PRESERVED; reg++)
		if (!ends_in(call, r->cache.regs[reg].variable))
			relocate(r, reg, FIRST_PRESERVED);
	r->pinned = ((1U << count) - 1) << first;
	for (u32 i = 0; i < count; i++) {
		const struct operand *argument = &call->operands[i];
		u8 reg = first + i;

		if (find_value(r, *argument) == reg)
			continue;
		if (is_among(argument + 1, count - i - 1, r->cache.regs[reg].variable))
			relocate(r, reg, 0);
		r->cache.regs[reg] = (struct cached){};
		copy_operand(r, reg, *argument);
	}
}

void forget_call_clobbered(struct allocator *r)
{
	for (u8 reg = 0; reg < FIRST_PRESERVED; reg++)
		r->cache.regs[reg] = (struct cached){};
}

static void fill(struct allocator *r, u8 reg, const struct cached *wanted)
{
	struct cached *cached = &r->cache.regs[reg];

	if (cached->variable == wanted->variable && cached->is_pointer == wanted->is_pointer)
		return;
	write_back(r, reg);
	copy_operand(r, reg, (struct operand){ .variable = wanted->variable });
	if (wanted->is_pointer)
		asm_confine(r->a, reg, 1);
	for (u8 other = 0; other < N_CACHED && !wanted->is_pointer; other++)
		if (r->cache.regs[other].variable == wanted->variable &&
		    !r->cache.regs[other].is_pointer)
			r->cache.regs[other] = (struct cached){};
	*cached = *wanted;
}

void conform(struct allocator *r, const struct register_cache *wanted, const u64 *live)
{
	keep_live(&r->cache, live);
	for (u8 reg = 0; reg < N_CACHED; reg++) {
		u8 place = find_in(wanted, r->cache.regs[reg].variable, false);

		if (place == NO_REGISTER || !wanted->regs[place].is_dirty)
			write_back(r, reg);
	}
	/* Values first, since pointers are made of them. */
	for (int pointers = 0; pointers < 2; pointers++)
		for (u8 reg = 0; reg < N_CACHED; reg++)
			if (wanted->regs[reg].variable && wanted->regs[reg].is_pointer == pointers)
				fill(r, reg, &wanted->regs[reg]);
}
