// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/go/frame_rules.h"

#include <dwarf.h>

#include "debuginfo/cpu/abi.h"
#include "debuginfo/go/pclntab.h"

#define WORD 8
#define VERSION 3
#define COMMON_ID 0xffffffff
#define MINUS_ONE_WORD 0x78 /* in signed LEB128 */

static void add_leb128(struct strbuf *out, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		strbuf_addc(out, (char)(number | 0x80));
	strbuf_addc(out, (char)number);
}

static void add_entry(struct strbuf *section, uint32_t common, const void *body, size_t size)
{
	const uint32_t head[] = { sizeof(common) + size, common };

	strbuf_add(section, head, sizeof(head));
	strbuf_add(section, body, size);
}

/* At a function's start, the stack holds only the return address. */
static void add_common(struct strbuf *section, const struct cpu_abi *abi)
{
	const uint8_t head[] = { VERSION, '\0', 1, MINUS_ONE_WORD, abi->pc_register };
	const uint8_t rules[] = { DW_CFA_def_cfa, abi->stack_register(WORD), WORD,
				  DW_CFA_offset | abi->pc_register, 1 };
	STRBUF(body);

	strbuf_add(&body, head, sizeof(head));
	strbuf_add(&body, rules, sizeof(rules));
	add_entry(section, COMMON_ID, body.data, body.len);
}

static void add_advance(struct strbuf *body, uint32_t distance)
{
	if (distance < DW_CFA_advance_loc) {
		strbuf_addc(body, (char)(DW_CFA_advance_loc | distance));
	} else {
		strbuf_addc(body, DW_CFA_advance_loc4);
		strbuf_add(body, &distance, sizeof(distance));
	}
}

/* A frame's first word is the caller's frame pointer. */
static void add_frame(struct strbuf *body, const struct cpu_abi *abi, uint32_t size)
{
	strbuf_addc(body, DW_CFA_def_cfa_offset);
	add_leb128(body, (uint64_t)size + WORD);
	strbuf_addc(body, (char)((size ? DW_CFA_offset : DW_CFA_restore) | abi->frame_register));
	if (size)
		add_leb128(body, 2);
}

static void add_function(struct strbuf *section, const struct cpu_abi *abi,
			 const struct go_function *function)
{
	const uint64_t range[] = { function->start, function->end - function->start };
	struct go_series sizes = go_frame_sizes(function);
	STRBUF(body);

	strbuf_add(&body, range, sizeof(range));
	if (function->is_outermost) {
		strbuf_addc(&body, DW_CFA_undefined);
		add_leb128(&body, abi->pc_register);
	}
	while (sizes.end < function->end && go_series_next(&sizes)) {
		if (sizes.value < 0)
			return;
		add_frame(&body, abi, sizes.value);
		add_advance(&body, sizes.end - sizes.start);
	}
	if (sizes.has_begun)
		add_entry(section, 0, body.data, body.len);
}

/* A function that switches stacks gets no rules, as its frame pointer leads back to the other. */
void go_frame_rules(struct object *program, struct strbuf *section)
{
	const struct go_table *table = object_go_table(program);
	struct go_function function;

	if (!table || program->pointer_size != WORD)
		return;
	add_common(section, cpu_abi(program->cpu));
	for (uint32_t i = 0; i < table->n_functions; i++)
		if (go_function(table, i, &function) &&
		    (function.is_outermost || !function.switches_stacks))
			add_function(section, cpu_abi(program->cpu), &function);
}
