// SPDX-License-Identifier: GPL-2.0
/* What handlers can ask about a system call. */
#include "runtime/kernel/syscalls/syscall.h"

static __always_inline const struct syscall_hit *current_call(struct sonde_ctx *c)
{
	if (likely(c->site->source == SONDE_SOURCE_SYSCALL))
		return __this_cpu_read(syscall_hits);
	return syscall_refuse(c);
}

const struct syscall_hit *host_syscall(struct sonde_ctx *c)
{
	return current_call(c);
}

static const struct syscall_hit *call_with_argument(struct sonde_ctx *c, s64 index)
{
	return syscall_has_argument(c, index) ? current_call(c) : NULL;
}

/* NULL if there is none. */
static unsigned long *register_of(const struct syscall_hit *hit, u32 index, bool high)
{
	u32 slot = syscall_slot(hit, index, high);

	if (slot >= SONDE_SYSCALL_ARGS)
		return NULL;
	return cpu_syscall_slot(hit->regs, hit->row, hit->compat, slot);
}

static s64 argument(const struct syscall_hit *hit, u32 index)
{
	const unsigned long *low = register_of(hit, index, false);
	const unsigned long *high = register_of(hit, index, true);

	if (unlikely(high))
		return *high << 32 | (u32)*low;
	return low ? syscall_narrow(*low, sonde_syscalls[hit->row].formats[index], hit->compat) : 0;
}

s64 sonde_p_syscall_is_compat(struct sonde_ctx *c)
{
	/* What a timer happens to interrupt says nothing about the numbers that it prints. */
	return !site_is(c->site, TIMED) && cpu_syscall_is_compat();
}

s64 sonde_p_syscall_number(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = current_call(c);

	return hit ? hit->number : 0;
}

void sonde_p_syscall_row_name(struct sonde_ctx *c, char *out)
{
	const struct syscall_hit *hit = current_call(c);

	sonde_syscall_name(c, out, hit ? hit->row : SONDE_SYSCALL_unknown);
}

s64 sonde_p_syscall_regs(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = current_call(c);

	return hit ? (unsigned long)hit->regs : 0;
}

s64 sonde_p_syscall_value(struct sonde_ctx *c, s64 index)
{
	const struct syscall_hit *hit = call_with_argument(c, index);

	return hit ? argument(hit, index) : 0;
}

void sonde_p_syscall_set_value(struct sonde_ctx *c, s64 index, s64 value)
{
	const struct syscall_hit *hit = call_with_argument(c, index);
	unsigned long *low, *high;

	if (!hit || argument(hit, index) == value)
		return;
	low = register_of(hit, index, false);
	high = register_of(hit, index, true);
	if (low)
		*low = hit->compat ? (u32)value : value;
	if (high)
		*high = (u64)value >> 32;
}

s64 sonde_p_syscall_result(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = current_call(c);

	return hit ? syscall_widen_result(regs_return_value(hit->regs), hit->compat) : 0;
}
