// SPDX-License-Identifier: GPL-2.0
/* The primitives that put a system call in words. Each runtime has those that give its numbers. */
#include "runtime/syscalls/printer.h"

/* The number from which the calls of 32-bit programs take 64-bit times. */
#define FIRST_TIME64_CALL 403

static const struct syscall_hit *call_with_argument(struct sonde_ctx *c, s64 index)
{
	return syscall_has_argument(c, index) ? host_syscall(c) : NULL;
}

s64 sonde_p_syscall_result_format(struct sonde_ctx *c)
{
	const struct syscall_hit *hit = host_syscall(c);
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
		.result = sonde_p_syscall_result(c),
		.time_size = hit->compat && hit->number < FIRST_TIME64_CALL ? 4 : 8,
		.compat = hit->compat,
	};
	p->succeeded = hit->returned && !syscall_is_error(p->result);
	for (u32 i = 0; i < SONDE_SYSCALL_ARGS; i++)
		p->args[i] = sonde_p_syscall_value(c, i);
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

	if (!open_printer(c, out, host_syscall(c), &p))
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
