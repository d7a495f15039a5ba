/* SPDX-License-Identifier: GPL-2.0 */
/* How the formats in text.c write text, and read the program's memory. */
#ifndef SONDE_SYSCALLS_PRINTER_H
#define SONDE_SYSCALLS_PRINTER_H

#include "runtime/syscalls/text.h"

#include "runtime/core/host.h"
#include "runtime/core/text/sink.h"

static inline void put(struct syscall_printer *p, const char *text)
{
	sonde_sink_puts(&p->sink, text);
}

static inline void put_number(struct syscall_printer *p, const char *format, s64 value)
{
	sonde_sink_number(&p->sink, format, value);
}

static inline bool fetch(struct syscall_printer *p, void *to, u64 address, u32 size)
{
	if (!p->faulted && !host_read(to, address, size, true))
		p->faulted = true;
	return !p->faulted;
}

/* 0 after a fault. */
static inline u64 fetch_number(struct syscall_printer *p, u64 address, u32 size)
{
	__le64 value = 0;

	return fetch(p, &value, address, size) ? le64_to_cpu(value) : 0;
}

static inline u32 word_size(const struct syscall_printer *p)
{
	return p->compat ? 4 : 8;
}

static inline u64 fetch_word(struct syscall_printer *p, u64 array, u32 index)
{
	return fetch_number(p, array + (u64)index * word_size(p), word_size(p));
}

static inline s64 next_argument(const struct syscall_printer *p)
{
	return p->args[p->index + 1];
}

#endif
