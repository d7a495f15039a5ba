// SPDX-License-Identifier: GPL-2.0
/* What handlers can ask about a system call. runtime/syscalls/ has those that give text. */
#include "runtime/bpf/inside/syscalls/syscall.h"

const struct syscall_hit *host_syscall(struct sonde_ctx *c)
{
	if (likely(c->site->source == SONDE_SOURCE_SYSCALL))
		return context_of(c)->detail;
	return syscall_refuse(c);
}

static u64 read_slot(const struct syscall_hit *hit, u32 index, bool high)
{
	return cpu_syscall_slot(true,
				cpu_syscall_order(hit->row, true, syscall_slot(hit, index, high)));
}

static OUT_OF_LINE s64 compat_argument(const struct syscall_hit *hit, u32 index)
{
	u64 low = read_slot(hit, index, false);

	if (syscall_slot(hit, index, true) < SONDE_SYSCALL_ARGS)
		return (s64)(read_slot(hit, index, true) << 32 | (u32)low);
	return syscall_narrow(low, sonde_syscalls[hit->row].formats[index], true);
}

s64 sonde_p_syscall_value(struct sonde_ctx *c, s64 index)
{
	const struct syscall_hit *hit = syscall_has_argument(c, index) ? host_syscall(c) : NULL;

	if (unlikely(!hit))
		return 0;
	if (unlikely(hit->compat))
		return compat_argument(hit, (u32)index);
	return syscall_narrow(cpu_syscall_slot(false, (u32)index),
			      sonde_syscalls[hit->row].formats[index], false);
}

s64 sonde_p_syscall_is_compat(struct sonde_ctx *c)
{
	/* What a timer happens to interrupt says nothing about the numbers that it prints. */
	return !site_is(c->site, TIMED) && in_compat_syscall();
}

s64 sonde_p_syscall_number(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = host_syscall(c);

	return hit ? hit->number : 0;
}

void sonde_p_syscall_row_name(struct sonde_ctx *c, char *out)
{
	const struct syscall_hit *hit = host_syscall(c);

	sonde_syscall_name(c, out, hit ? hit->row : SONDE_SYSCALL_unknown);
}

s64 sonde_p_syscall_regs(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = host_syscall(c);

	return hit ? (s64)hit->regs : 0;
}

s64 sonde_p_syscall_result(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = host_syscall(c);

	if (unlikely(!hit))
		return 0;
	return syscall_widen_result(hit->returned ? (s64)context_of(c)->words[WORD_RESULT] :
						    cpu_syscall_result(),
				    hit->compat);
}

static bool is_process_syscall(struct sonde_ctx *c)
{
	if (c->site->source == SONDE_SOURCE_PROCESS &&
	    c->site->param[SONDE_PARAM_EVENT] >= SONDE_SYSCALL)
		return true;
	sonde_fail(c, SONDE_ERROR_VALUE, "this is no process.syscall probe", NULL);
	return false;
}

s64 sonde_p_process_syscall(struct sonde_ctx *c)
{
	return is_process_syscall(c) ? cpu_syscall_number() : 0;
}

s64 sonde_p_process_syscall_arg(struct sonde_ctx *c, s64 number)
{
	if (number < 1 || number > SONDE_SYSCALL_ARGS)
		sonde_fail(c, SONDE_ERROR_VALUE, "a system call has no argument %d",
			   &(union sonde_value){ .l = number });
	else if (is_process_syscall(c))
		return (s64)cpu_syscall_slot(in_compat_syscall(), (u32)number - 1);
	return 0;
}

s64 sonde_p_process_syscall_result(struct sonde_ctx *c)
{
	return is_process_syscall(c) ?
		       syscall_widen_result(cpu_syscall_result(), in_compat_syscall()) :
		       0;
}
