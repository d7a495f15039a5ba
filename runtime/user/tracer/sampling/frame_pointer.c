// SPDX-License-Identifier: GPL-2.0
/*
 * Of a sleeping thread, /proc tells only the pc and the stack pointer. Those do for the frames up
 * to the first whose rules need the frame pointer. That function's code says how far it lies above
 * the stack pointer, and as no frame below has saved it, the register has that value still.
 */
#include <sys/uio.h>

#include "runtime/core/stacks/eh_frame.h"
#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/sampling/wall.h"

#define MAX_FRAMES 64
#define MAX_FUNCTION_SIZE (256 << 10)
#define N_MEMOS 256

/* What frame_size() has answered for a place in an image. */
static struct memo {
	const struct sonde_image *image;
	u64 address;
	s64 size;
} memos[N_MEMOS];

/* Returns -1 if that is not known. */
static s64 size_at(pid_t tid, const struct sonde_frame *frame)
{
	struct sonde_mapping mapping;
	autofree u8 *code = NULL;
	u64 address, start, size;
	struct memo *memo;

	if (!host_find_mapping(frame->address, &mapping))
		return -1;
	address = frame->address - mapping.bias;
	memo = &memos[address % N_MEMOS];
	if (memo->image == mapping.image && memo->address == address)
		return memo->size;
	if (!sonde_eh_frame_function(&mapping.image->eh_frame, address - 1, &start, &size) ||
	    size > MAX_FUNCTION_SIZE)
		return -1;
	code = xzalloc(size);
	if (process_vm_readv(tid, &(struct iovec){ code, size }, 1,
			     &(struct iovec){ (void *)(start + mapping.bias), size }, 1,
			     0) != (ssize_t)size)
		return -1;
	*memo = (struct memo){ mapping.image, address,
			       frame_size(code, (u32)size, (u32)(address - start)) };
	return memo->size;
}

static bool knows(const struct sonde_unwinder *unwinder, u32 number)
{
	return unwinder->registers.known >> number & 1;
}

static u64 walk_to_need(const struct sleeper_record *sleeper)
{
	static const struct sonde_process process = { host_find_mapping, host_displaced_return };
	static struct sonde_unwinder unwinder;
	struct sonde_frame frame;

	unwinder.registers = (struct unwind_registers){
		.values = { [UNWIND_PC] = sleeper->pc, [UNWIND_SP] = sleeper->sp },
		.known = 1U << UNWIND_PC | 1U << UNWIND_SP,
	};
	sonde_unwind_start(&unwinder, true);
	for (u32 i = 0; i < MAX_FRAMES && !knows(&unwinder, UNWIND_FP); i++) {
		const u64 sp = unwinder.registers.values[UNWIND_SP];
		const struct unwind_rule *cfa = &unwinder.rules.cfa;
		s64 size;

		if (!sonde_unwind_next(&unwinder, &process, &frame) || !unwinder.had_rules)
			break;
		if (cfa->kind != RULE_REGISTER || cfa->base != UNWIND_FP)
			continue;
		size = size_at((pid_t)sleeper->tid, &frame);
		return size < 0 ? 0 : sp + size;
	}
	return 0;
}

/* The unwinder finds the stack and the images where a handler would have it look. */
u64 recover_frame_pointer(struct sampled_thread *thread, const struct sleeper_record *sleeper)
{
	const struct anchors anchors = { .layout = sampled_process_layout(thread->process) };
	const struct moment moment = { .stack = sleeper->stack, .stack_size = sleeper->stack_size };
	struct thread *own = this_thread();
	static struct thread proxy;
	u64 found;

	proxy.shared = own->shared;
	proxy.anchors = &anchors;
	proxy.moment = &moment;
	proxy.registers[REGISTER_SP] = sleeper->sp;
	set_outside_thread(&proxy);
	found = walk_to_need(sleeper);
	set_outside_thread(own);
	proxy.anchors = NULL;
	proxy.moment = NULL;
	return found;
}
