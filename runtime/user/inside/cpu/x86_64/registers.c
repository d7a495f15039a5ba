// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/cpu/x86_64/registers.h"
#include "runtime/core/stacks/stack.h"
#include "runtime/user/inside/inside.h"

#define CHECK_OFFSET(type, field, offset) \
	_Static_assert(offsetof(struct type, field) == (offset), "the assembly misplaces " #field)

CHECK_OFFSET(thread, links[BY_OWN_TID], THREAD_LINK(1));
CHECK_OFFSET(thread_link, next, LINK_NEXT);
CHECK_OFFSET(thread, frame, THREAD_FRAME);
CHECK_OFFSET(thread, wary_start, THREAD_WARY_START);
CHECK_OFFSET(thread, wary_size, THREAD_WARY_SIZE);
CHECK_OFFSET(thread, registers, THREAD_REGISTER(0));
CHECK_OFFSET(process, may, PROCESS_MAY);
CHECK_OFFSET(process, threads[BY_OWN_TID], PROCESS_THREADS(1));
CHECK_OFFSET(signal_context, mask, 296);
_Static_assert(sizeof(struct frame) == FRAME_SIZE, "the assembly makes another frame");
_Static_assert(AREA_SIZE + PAGE * SONDE_MAX_COUNTERS * SONDE_MAX_PMUS < AREA_STRIDE,
	       "a stack needs a gap below it");

#define OVERFLOW_BIT 11
#define INTERRUPT_FLAG 0x200
#define SAVED_FLAGS (0xff | 1 << OVERFLOW_BIT)

/* A trampoline enters with call *distance(%rip). */
#define CALL_SIZE 6

static bool is_call(const u8 *code)
{
	return code[0] == 0xff && code[1] == 0x15;
}

extern const char inside_unblocked[] __attribute__((visibility("hidden")));

/* What lies on the stack there. */
struct unblocking {
	u64 r11, r10, di, si;
	struct frame frame;
};

static u64 flags_of(const struct frame *frame)
{
	return (u8)(frame->flags >> 8) | (frame->flags & 1) << OVERFLOW_BIT;
}

void frame_repeat_hit(struct frame *frame)
{
	frame->back -= CALL_SIZE;
}

bool context_leave_repeated_hit(struct signal_context *context)
{
	const struct unblocking *saved = (const void *)context->sp;

	if (context->pc != (u64)inside_unblocked || !is_call((const u8 *)saved->frame.back))
		return false;
	context->r11 = saved->r11;
	context->r10 = saved->r10;
	context->di = saved->di;
	context->si = saved->si;
	context->dx = saved->frame.dx;
	context->cx = saved->frame.cx;
	context->ax = saved->frame.ax;
	context->eflags = (context->eflags & ~SAVED_FLAGS) | flags_of(&saved->frame);
	context->sp = (u64)(saved + 1) + RED_ZONE;
	context->pc = saved->frame.back;
	return true;
}

s64 sonde_p_cycles(struct sonde_ctx *c)
{
	(void)c;
	return (s64)cpu_cycles();
}

/* The program's values are still in them. */
#define XMM(n)                                                           \
	case DWARF_XMM0 + (n):                                           \
		__asm__ volatile("movq %%xmm" #n ", %0" : "=r"(*value)); \
		return true;

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
bool other_register(const struct thread *thread, s64 number, u64 *value)
{
	if (thread->remote)
		return false;
	switch (number) {
	case DWARF_FLAGS:
		*value = flags_of(thread->frame) | INTERRUPT_FLAG;
		return true;
	case DWARF_ORIG_AX:
		*value = -1;
		return true;
	case DWARF_CS:
		__asm__("mov %%cs, %0" : "=r"(*value));
		return true;
	case DWARF_SS:
		__asm__("mov %%ss, %0" : "=r"(*value));
		return true;
	case DWARF_FS_BASE:
		*value = may(MAY_READ_POINTER) ? cpu_thread_pointer() : thread->pointer;
		return true;
		/* clang-format off */
	XMM(0) XMM(1) XMM(2) XMM(3) XMM(4) XMM(5) XMM(6) XMM(7)
	XMM(8) XMM(9) XMM(10) XMM(11) XMM(12) XMM(13) XMM(14) XMM(15)
	default:
		return false;
		/* clang-format on */
	}
}

static const u8 argument_registers[REGISTER_ARGUMENTS] = { 5, 4, 1, 2, 8, 9 };

static bool has_argument(struct sonde_ctx *c, s64 n)
{
	if (!c->regs || n < 1)
		sonde_fail(c, SONDE_ERROR_FAULT, c->regs ? "there is no argument %d" : NO_REGISTERS,
			   &(union sonde_value){ .l = n });
	return !c->error && sonde_has_arguments(c);
}

/* The rest lie above the return address. */
static s64 argument_address(struct sonde_ctx *c, s64 n)
{
	return (s64)(sonde_p_register(c, DWARF_SP) + (n - REGISTER_ARGUMENTS) * sizeof(u64));
}

s64 sonde_p_argument(struct sonde_ctx *c, s64 n)
{
	if (!has_argument(c, n))
		return 0;
	if (n <= REGISTER_ARGUMENTS)
		return sonde_p_register(c, argument_registers[n - 1]);
	return sonde_p_uread(c, argument_address(c, n), sizeof(u64));
}

void sonde_p_set_argument(struct sonde_ctx *c, s64 n, s64 value)
{
	if (!has_argument(c, n))
		return;
	if (n <= REGISTER_ARGUMENTS)
		sonde_p_set_register(c, argument_registers[n - 1], value);
	else
		sonde_p_uwrite(c, argument_address(c, n), sizeof(u64), value);
}
