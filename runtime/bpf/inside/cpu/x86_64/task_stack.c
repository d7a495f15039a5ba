// SPDX-License-Identifier: GPL-2.0
/* Walks the stack of a task that is not running, by the kernel's ORC tables or frame pointers. */
#include "runtime/bpf/inside/stacks/task_stack.h"

#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/stacks/symbols.h"
#include "runtime/core/search.h"

#define HAS_ORC HAS(module, arch.orc_unwind)
#define MAX_MODULES 4096
#define MAX_RETURN_PROBES 64

/* The other registers and the types have different numbers in different kernels. */
#define BASE_UNDEFINED 0
#define BASE_BP 4
#define RULE_OF_CALL RESULT_OF(find_rule_of_call)

union rule {
	struct {
		s16 sp_offset, bp_offset;
		u8 sp_base : 4, bp_base : 4;
		u8 flags;
	};
	u64 bits;
};

struct position {
	u64 ip, sp, bp;
	bool is_exact;
};

static u32 type_of(union rule rule)
{
	return rule.flags & (HAS(orc_entry, end) ? 3 : 7);
}

static u64 place_of(u64 places, u64 i)
{
	u64 at = places + i * sizeof(s32);

	return at + (s32)peek(at, sizeof(s32));
}

/* The last rule of a table only ends the one before. */
static union rule search(u64 places, u64 rules, u64 count, u64 ip)
{
	u64 passed;

	if (!count || ip < place_of(places, 0) || ip >= place_of(places, count - 1))
		return (union rule){ .bits = 0 };
	passed = COUNT_PASSING(i, count, place_of(places, i) <= ip);
	return (union rule){ .bits = peek(rules + (passed - 1) * SIZE_OF(orc_entry, ),
					  SIZE_OF(orc_entry, )) };
}

static union rule find_rule(u64 ip)
{
	u64 places = OPTIONAL_SYMBOL(__start_orc_unwind_ip), list = OPTIONAL_SYMBOL(modules);
	union rule rule =
		search(places, OPTIONAL_SYMBOL(__start_orc_unwind),
		       (OPTIONAL_SYMBOL(__stop_orc_unwind_ip) - places) / sizeof(s32), ip);
	u64 link = peek(list, 8);

	for (u32 i = 0; rule.sp_base == BASE_UNDEFINED && link && link != list && i < MAX_MODULES;
	     i++) {
		u64 module = link - OFFSET_OF(module, list);

		rule = search(FIELD(module, module, arch.orc_unwind_ip),
			      FIELD(module, module, arch.orc_unwind),
			      FIELD(module, module, arch.num_orcs), ip);
		link = peek(link, 8);
	}
	return rule;
}

/* Where a function starts, the stack pointer leads to the return address of a call. */
ENTRY(find_rule_of_call, u64 key UNUSED)
{
	context->words[0] = find_rule(SYMBOL(schedule)).bits;
}

bool can_unwind_tasks(void)
{
	return !HAS_ORC || (OPTIONAL_SYMBOL(__start_orc_unwind_ip) &&
			    OPTIONAL_SYMBOL(__stop_orc_unwind_ip) && OPTIONAL_SYMBOL(modules) &&
			    (union rule){ .bits = RULE_OF_CALL }.sp_offset == sizeof(u64));
}

static bool step_out_of_interrupt(struct position *at, u64 address)
{
	struct registers regs;

	if (bpf_read_kernel(&regs, sizeof(regs), address) || in_user_mode(&regs))
		return false;
	*at = (struct position){ regs.ip, regs.sp, regs.bp, true };
	return true;
}

/* An odd one leads to the registers that an interrupt has saved. */
static bool step_by_frame_pointer(struct position *at)
{
	if (at->bp & 1)
		return step_out_of_interrupt(at, at->bp - 1);
	*at = (struct position){ peek(at->bp + 8, 8), at->bp + 16, peek(at->bp, 8), false };
	return true;
}

static bool step_by_rule(struct position *at, union rule rule)
{
	const union rule of_call = { .bits = RULE_OF_CALL };
	u64 sp = (rule.sp_base == BASE_BP ? at->bp : at->sp) + rule.sp_offset, bp = at->bp;

	if (rule.sp_base != BASE_BP && rule.sp_base != of_call.sp_base)
		return false;
	if (type_of(rule) == type_of(of_call) + 1)
		return step_out_of_interrupt(at, sp);
	if (rule.bp_base != BASE_UNDEFINED)
		bp = peek((rule.bp_base == BASE_BP ? bp : sp) + rule.bp_offset, 8);
	*at = (struct position){ peek(sp - 8, 8), sp, bp, false };
	return type_of(rule) == type_of(of_call);
}

/* BPF's own code has no rules, and keeps a frame pointer. */
static bool step(struct sonde_ctx *c, struct position *at)
{
	union rule rule;

	if (!HAS_ORC)
		return step_by_frame_pointer(at);
	rule = find_rule(at->ip - !at->is_exact);
	if (rule.sp_base != BASE_UNDEFINED)
		return step_by_rule(at, rule);
	return (role_of(c, at->ip) == CODE_OF_BPF || role_of(c, at->ip) == CODE_OF_TRAMPOLINE) &&
	       step_by_frame_pointer(at);
}

/* A return probe may have taken the address off the stack. Of several, the first has the real one.
 */
static void undo_return_probes(u64 task, struct position *at)
{
	u64 link = HAS(task_struct, rethooks) ? FIELD(task, task_struct, rethooks.first) : 0;

	for (u32 i = 0; HAS(task_struct, rethooks) && link && i < MAX_RETURN_PROBES; i++) {
		u64 node = link - OFFSET_OF(rethook_node, llist);

		if (!at->is_exact && FIELD(node, rethook_node, frame) == at->sp - 8)
			at->ip = FIELD(node, rethook_node, ret_addr);
		link = peek(link, 8);
	}
}

u32 unwind_task(struct sonde_ctx *c, u64 task, u64 *addresses, u32 room)
{
	const u64 frame = FIELD(task, task_struct, thread.sp);
	const u64 stack = FIELD(task, task_struct, stack), size = sonde_p_stack_size(c);
	struct position at = {
		.ip = FIELD(frame, inactive_task_frame, ret_addr),
		.sp = frame + SIZE_OF(inactive_task_frame, ),
		.bp = FIELD(frame, inactive_task_frame, bp),
	};
	u32 count = 0;

	while (count < room && (s64)at.ip < 0 && at.sp - stack <= size) {
		u64 sp = at.sp;

		addresses[count++] = at.ip;
		if (!step(c, &at) || at.sp <= sp)
			break;
		undo_return_probes(task, &at);
	}
	return count;
}
