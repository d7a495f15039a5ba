// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/stacks/symbols.h"

#include "runtime/bpf/common/memos.h"
#include "runtime/bpf/inside/hit.h"

#define MEMOS ((struct kernel_memos *)SETTING(kernel_memos))

s64 bpf_format(char *to, u64 size, const char *format, const u64 *values, u64 values_size)
	HELPER(snprintf, "bzfbz");

static const char the_kernel[] = "kernel";

/* Leaves the text after the byte that ends the number. */
static u64 take_number(char **text)
{
	char *at = *text + sizeof("0x") - 1;
	u64 number = 0;

	for (; *at >= '0'; at++)
		number = number << 4 | (u64)(*at > '9' ? *at - 'a' + 10 : *at - '0');
	*text = at + 1;
	return number;
}

/* The kernel answers with "symbol+0xoffset/0xsize [module]", or with the address. */
static void look_up(char *text, u64 address, struct sonde_spot *spot)
{
	s64 size = bpf_format(text, SONDE_NAME_BUFFER, "%pS", &address, sizeof(address));
	char *rest = text;

	if (size <= 0 || size > SONDE_NAME_BUFFER)
		return;
	while (*rest && *rest != '+')
		rest++;
	if (!*rest)
		return;
	*rest++ = '\0';
	spot->symbol = text;
	spot->offset = take_number(&rest);
	spot->size = take_number(&rest);
	spot->object = rest[-1] ? rest + 1 : the_kernel;
	if (rest[-1])
		text[size - sizeof("]")] = '\0';
}

static bool starts_with(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix)
		text++, prefix++;
	return !*prefix;
}

static bool recall(const struct symbol_memo *memo, u64 address, struct symbol_memo *copy)
{
	u32 version = load_acquire(&memo->version);

	*copy = *memo;
	return memo_is_unchanged(&memo->version, version) && address && copy->address == address;
}

/* BPF programs come and go, though they are in no module. */
static void remember(struct symbol_memo *memo, u64 address, const struct sonde_spot *spot)
{
	if (spot->object != the_kernel || string_length(spot->symbol) >= sizeof(memo->name) ||
	    starts_with(spot->symbol, "bpf_") || !memo_open(&memo->version))
		return;
	memo->address = address;
	memo->offset = (u32)spot->offset;
	memo->size = (u32)spot->size;
	memcpy(memo->name, spot->symbol, sizeof(memo->name));
	memo_close(&memo->version);
}

void symbols_locate(struct sonde_ctx *c, u64 address, u32 layer UNUSED, struct sonde_spot *spot)
{
	struct symbol_memo *memo = &MEMOS->symbols[scramble(address) % N_SYMBOL_MEMOS];
	char *buffer = sonde_stack_of(c)->buffer;
	struct symbol_memo *copy = (struct symbol_memo *)buffer;

	if (recall(memo, address, copy)) {
		*spot = (struct sonde_spot){ .object = the_kernel,
					     .symbol = copy->name,
					     .offset = copy->offset,
					     .size = copy->size };
		return;
	}
	look_up(buffer, address, spot);
	remember(memo, address, spot);
}

static OUT_OF_LINE enum code_role learn_role(struct sonde_ctx *c, u64 address)
{
	static const struct {
		const char *prefix;
		enum code_role role;
	} kinds[] = {
		{ "bpf_trampoline_", CODE_OF_TRAMPOLINE },
		{ "bpf_", CODE_OF_BPF },
		{ "__bpf_", CODE_OF_BPF },
		{ "__traceiter_", CODE_OF_BPF },
		{ "asm_", CODE_OF_ENTRY },
	};
	struct sonde_spot spot = {};

	symbols_locate(c, address, 0, &spot);
	for (u32 i = 0; spot.symbol && i < ARRAY_SIZE(kinds); i++)
		if (starts_with(spot.symbol, kinds[i].prefix))
			return kinds[i].role;
	return CODE_PLAIN;
}

enum code_role role_of(struct sonde_ctx *c, u64 address)
{
	u64 *memo = &MEMOS->roles[scramble(address) % N_ROLE_MEMOS], known = load_relaxed(memo);

	if (unlikely(known >> 8 != address << 8 >> 8)) {
		known = address << 8 | learn_role(c, address);
		store_relaxed(memo, known);
	}
	return (u8)known;
}
