// SPDX-License-Identifier: GPL-2.0
/* What handlers can ask about a system call. */
#include "runtime/kernel/syscalls/syscall.h"
#include "runtime/kernel/syscalls/text.h"

#include "runtime/core/text/sink.h"

static __always_inline const struct syscall_hit *current_call(struct sonde_ctx *c)
{
	if (likely(c->site->source == SONDE_SOURCE_SYSCALL))
		return __this_cpu_read(syscall_hits);
	sonde_fail(c, SONDE_ERROR_VALUE, "this probe is not on a system call", NULL);
	return NULL;
}

static const struct syscall_hit *call_with_argument(struct sonde_ctx *c, s64 index)
{
	if (likely((u64)index < SONDE_SYSCALL_ARGS))
		return current_call(c);
	sonde_fail(c, SONDE_ERROR_VALUE, "a system call has six arguments at most", NULL);
	return NULL;
}

static bool takes_two_registers(const struct syscall_hit *hit, u32 index)
{
	return hit->compat &&
	       syscall_widths[sonde_syscalls[hit->row].formats[index]] == WIDTH_INT64;
}

/* The register with an argument or, if high, with its upper half; NULL if there is none. */
static unsigned long *register_of(const struct syscall_hit *hit, u32 index, bool high)
{
	u32 slot = index + high;

	if (high && !takes_two_registers(hit, index))
		return NULL;
	for (u32 i = 0; hit->compat && i < index; i++)
		slot += takes_two_registers(hit, i);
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

static s64 result(const struct syscall_hit *hit)
{
	long value = regs_return_value(hit->regs);

	return hit->compat && IS_ERR_VALUE((long)(s32)value) ? (s32)value : value;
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

	sonde_string_copy(c, out, hit ? sonde_syscalls[hit->row].name : "");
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

	return hit ? result(hit) : 0;
}

s64 sonde_p_syscall_result_format(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = current_call(c);
	u8 format = hit ? sonde_syscalls[hit->row].result : SONDE_AS_long;

	return format == SONDE_AS_hex ? 2 : format == SONDE_AS_mode ? 3 : 1;
}

static bool open_printer(struct sonde_ctx *c, char *out, const struct syscall_hit *hit,
			 struct syscall_printer *p)
{
	out[0] = 0;
	if (!hit)
		return false;
	*p = (struct syscall_printer){
		.sink = sonde_string_open(c, out),
		.formats = sonde_syscalls[hit->row].formats,
		.result = result(hit),
		.time_size = hit->compat && hit->number < CPU_FIRST_TIME64_SYSCALL ? 4 : 8,
		.compat = hit->compat,
		.succeeded = hit->returned && !IS_ERR_VALUE(result(hit)),
	};
	for (u32 i = 0; i < SONDE_SYSCALL_ARGS; i++)
		p->args[i] = argument(hit, i);
	return true;
}

void sonde_p_syscall_text(struct sonde_ctx *c, char *out, s64 index)
{
	struct syscall_printer p;

	if (!open_printer(c, out, call_with_argument(c, index), &p))
		return;
	syscall_show_argument(&p, index);
	sonde_string_close(c, &p.sink);
}

void sonde_p_syscall_argstr(struct sonde_ctx *c, char *out)
{
	struct syscall_printer p;

	if (!open_printer(c, out, current_call(c), &p))
		return;
	syscall_show_arguments(&p);
	sonde_string_close(c, &p.sink);
}

void sonde_p_syscall_address(struct sonde_ctx *c, char *out, s64 index, s64 part)
{
	struct syscall_printer p;

	if (!open_printer(c, out, call_with_argument(c, index), &p))
		return;
	syscall_show_address_part(&p, index, part);
	sonde_string_close(c, &p.sink);
}

void sonde_p_syscall_decode(struct sonde_ctx *c, char *out, s64 number, s64 index, s64 value)
{
	struct syscall_printer p = {
		.sink = sonde_string_open(c, out),
		.formats = sonde_syscalls[sonde_syscall_find(number, false)].formats,
		.time_size = 8,
	};

	if ((u64)index < SONDE_SYSCALL_ARGS) {
		p.args[index] = syscall_narrow(value, p.formats[index], false);
		syscall_show_argument(&p, index);
	}
	sonde_string_close(c, &p.sink);
}
