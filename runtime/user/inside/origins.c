// SPDX-License-Identifier: GPL-2.0
/*
 * A signal may find a thread in a trampoline, or on its way into a hit or out. Its handler may then
 * throw, cancel the thread or take a backtrace. So the unwinder gets rules for those places, which
 * lead on to the instruction that the program would be at.
 */
#include "runtime/core/search.h"
#include "runtime/user/inside/inside.h"

/* The index of our own image's rules, in the one form that linkers write. */
struct rules_index {
	u8 encodings[4];
	s32 rules;
	u32 count;
	struct {
		s32 start, rules;
	} table[];
};

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*): the linker names them */
extern const struct rules_index __GNU_EH_FRAME_HDR __attribute__((visibility("hidden")));
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
/* NOLINTEND(*-reserved-identifier, cert-dcl*) */

/* What _Unwind_Find_FDE() fills in. */
struct rules_bases {
	u64 text, data, function;
};

/* A common entry that has all the rules, and the entry of a function that adds none. */
struct __attribute__((packed)) made_up_rules {
	u32 common_size, common_id;
	u8 version, augmentation, code_unit, data_unit, return_column;
	u8 define_frame, sp, depth[2];
	u8 define_return, column, expression_size, push_address;
	u64 address;
	u8 padding[3];
	u32 size, to_common;
	u64 start, length;
};

enum {
	CFA_DEF_CFA = 0x0c,
	CFA_VAL_EXPRESSION = 0x16,
	OP_ADDR = 0x03,
};

static bool is_in_trampolines(const struct moved_code *code, u64 pc)
{
	return pc >= code->trampolines && pc < (u64)code;
}

static bool is_in_own_code(u64 pc)
{
	return pc >= (u64)__ehdr_start && pc < (u64)&__GNU_EH_FRAME_HDR;
}

static const struct moved_code *code_around(u64 pc)
{
	for (u32 i = 0; i < load_acquire(&sonde_inside_process.n_moved); i++) {
		const struct moved_code *code = load_acquire(&sonde_inside_process.moved[i]);

		if (code && ((pc >= code->start && pc < code->end) || is_in_trampolines(code, pc)))
			return code;
	}
	return NULL;
}

static const struct origin *origin_of(const struct moved_code *code, u64 pc)
{
	const u64 count =
		COUNT_PASSING(i, code && is_in_trampolines(code, pc) ? code->n_origins : 0,
			      code->trampolines + code->origins[i].offset <= pc);

	return count ? &code->origins[count - 1] : NULL;
}

/*
 * An island must not be taken for the code that was there before. A handler of faults may look at
 * the address, and gets the true one unless the middle of a jump is there by now. Go never goes on
 * from a fault, and makes a panic only of one at an address that it knows.
 */
u64 place_for_signal(u64 pc, bool is_fault)
{
	const struct moved_code *code = code_around(pc);
	const struct origin *origin = is_fault ? origin_of(code, pc) : NULL;

	if (origin && (origin->is_start || code->is_go) && !origin->depth)
		return origin->address;
	if (code && !is_fault && !is_in_trampolines(code, pc) &&
	    is_in_trampolines(code, jump_target(pc)))
		return jump_target(pc);
	return pc;
}

u64 place_in_program(u64 pc)
{
	return origin_of(code_around(pc), pc)->address;
}

bool is_code_of_ours(u64 pc)
{
	const struct moved_code *code = code_around(pc);

	return code ? is_in_trampolines(code, pc) : is_in_own_code(pc);
}

/* The unwinder takes the address for one that follows a call, and looks at the byte before. */
static const void *make_up_rules(struct thread *thread, u64 pc, u64 returns_to, u32 depth)
{
	struct made_up_rules *rules =
		(void *)thread->rules[thread->next_rules++ % ARRAY_SIZE(thread->rules)];

	_Static_assert(sizeof(*rules) <= sizeof(*thread->rules), "there is no room for rules");
	*rules = (struct made_up_rules){
		.common_size = offsetof(struct made_up_rules, size) - sizeof(u32),
		.version = 1,
		.code_unit = 1,
		.data_unit = 1,
		.return_column = REGISTER_PC,
		.define_frame = CFA_DEF_CFA,
		.sp = REGISTER_SP,
		.depth = { (u8)(depth | 0x80), (u8)(depth >> 7) },
		.define_return = CFA_VAL_EXPRESSION,
		.column = REGISTER_PC,
		.expression_size = 1 + sizeof(u64),
		.push_address = OP_ADDR,
		.address = returns_to,
		.size = sizeof(*rules) - offsetof(struct made_up_rules, to_common),
		.to_common = offsetof(struct made_up_rules, to_common),
		.start = pc,
		.length = 1,
	};
	return (const char *)rules + offsetof(struct made_up_rules, size);
}

static const void *own_rules(u64 pc, u64 *function)
{
	const struct rules_index *index = &__GNU_EH_FRAME_HDR;
	const u64 base = (u64)index;
	const u64 count = COUNT_PASSING(i, is_in_own_code(pc) ? index->count : 0,
					base + index->table[i].start <= pc);

	if (!count)
		return NULL;
	*function = base + index->table[count - 1].start;
	return (const void *)(base + index->table[count - 1].rules);
}

void supply_rules(struct thread *thread)
{
	u64 pc = call_argument(thread->registers, 0), function = pc;
	const struct origin *origin = origin_of(code_around(pc), pc);
	const void *rules;

	if (origin)
		rules = make_up_rules(thread, pc, origin->address + 1, origin->depth);
	else if (pc - (u64)sonde_inside_caller_stubs < (u64)MAX_CALLERS * STUB_SIZE)
		return;
	else
		rules = own_rules(pc, &function);
	if (!rules)
		return;
	*(struct rules_bases *)call_argument(thread->registers, 1) =
		(struct rules_bases){ .function = function };
	call_skip(thread->registers, (long)rules);
}
