/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a script's embedded C can use, in the kernel and in user space; docs/guru.md describes it.
 * The file that includes this has defined the limits, such as MAXSTRINGLEN.
 */
#ifndef SONDE_EMBEDDED_H
#define SONDE_EMBEDDED_H

#ifdef __KERNEL__
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>
#include <linux/version.h>
#else
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#endif

#include "runtime/abi/script.h"

#define STAP_VERSION(major, minor) ((major) << 8 | (minor))
#define STAP_COMPAT_VERSION STAP_VERSION(5, 6)

struct sonde_context {
	struct sonde_ctx *c;
	const char *last_error; /* the piece fails if this is set when it ends */
	char (*error_room)[MAXSTRINGLEN];
	struct pt_regs *kregs, *uregs; /* NULL unless the hit is in that mode */
	bool user_mode_p;
};

#define error_buffer error_room[0]

static inline void sonde_context_init(struct sonde_context *context, struct sonde_ctx *c)
{
	*context = (struct sonde_context){ .c = c, .error_room = (void *)sonde_error_room(c) };
#ifdef __KERNEL__
	context->user_mode_p = c->regs && user_mode(c->regs);
	*(context->user_mode_p ? &context->uregs : &context->kregs) = c->regs;
#endif
}

/* Defines what EMBEDDED() of code.h calls. The piece's body follows. */
#define SONDE_PIECE(n)                                                                        \
	static inline void sonde_piece##n(struct sonde_context *CONTEXT, void *sonde_values); \
	void sonde_embedded##n(struct sonde_ctx *c, union sonde_value *values);               \
	void sonde_embedded##n(struct sonde_ctx *c, union sonde_value *values)                \
	{                                                                                     \
		struct sonde_context context;                                                 \
                                                                                              \
		sonde_context_init(&context, c);                                              \
		sonde_piece##n(&context, values);                                             \
		if (context.last_error)                                                       \
			sonde_p_error(c, context.last_error);                                 \
	}                                                                                     \
	static inline void sonde_piece##n(struct sonde_context *CONTEXT, void *sonde_values)

/* Results, errors and output. */

#define SONDE_AS_LONG(value) (value)
#define SONDE_AS_STRING(value) (*(char(*)[MAXSTRINGLEN])(value))

static inline void sonde_set_string(struct sonde_context *context, char *to, const char *from)
{
	sonde_string_copy(context->c, to, from ?: "");
}

#define SONDE_RETURN_LONG(...)                                      \
	do {                                                        \
		__VA_OPT__(STAP_RETVALUE = (int64_t)(__VA_ARGS__);) \
		return;                                             \
	} while (0)

#define SONDE_RETURN_STRING(...)                                                   \
	do {                                                                       \
		__VA_OPT__(sonde_set_string(CONTEXT, STAP_RETVALUE, __VA_ARGS__);) \
		return;                                                            \
	} while (0)

#define STAP_ERROR(...)                                                     \
	do {                                                                \
		snprintf(CONTEXT->error_buffer, MAXSTRINGLEN, __VA_ARGS__); \
		CONTEXT->last_error = CONTEXT->error_buffer;                \
		return;                                                     \
	} while (0)

/* Adding to a full string has the runtime count it as cut. */
#define SONDE_FORMAT(...)                                                            \
	({                                                                           \
		char *sonde_text = sonde_scratch(CONTEXT->c);                        \
                                                                                     \
		if (snprintf(sonde_text, MAXSTRINGLEN, __VA_ARGS__) >= MAXSTRINGLEN) \
			sonde_string_append(CONTEXT->c, sonde_text, "+");            \
		sonde_text;                                                          \
	})

#define STAP_PRINTF(...)                                  \
	sonde_print(CONTEXT->c, SONDE_STRING_FORMAT, "s", \
		    &(union sonde_value){ .s = SONDE_FORMAT(__VA_ARGS__) })
#define _stp_printf STAP_PRINTF
#define _stp_warn(...) sonde_p_warn(CONTEXT->c, SONDE_FORMAT(__VA_ARGS__))
#define _stp_error STAP_ERROR

/* Scripts rely on these two, which newer kernels and older C libraries lack. */

static inline size_t sonde_strlcpy(char *to, const char *from, size_t size)
{
	size_t len = strlen(from), taken = len < size ? len : size - 1;

	if (size) {
		memmove(to, from, taken);
		to[taken] = '\0';
	}
	return len;
}

static inline size_t sonde_strlcat(char *to, const char *from, size_t size)
{
	size_t len = strnlen(to, size);

	return len + sonde_strlcpy(to + len, from, size - len);
}

#undef strlcpy
#undef strlcat
#define strlcpy sonde_strlcpy
#define strlcat sonde_strlcat

/* Safe access to memory. A fault sets last_error, and goes on after CATCH_DEREF_FAULT(). */

#define CATCH_DEREF_FAULT()                  \
	if (0) {                             \
deref_fault:                                 \
		__attribute__((__unused__)); \
	}

#define SONDE_CHECK_ACCESS()                                          \
	do {                                                          \
		if (sonde_catch(CONTEXT->c, CONTEXT->error_buffer)) { \
			CONTEXT->last_error = CONTEXT->error_buffer;  \
			goto deref_fault;                             \
		}                                                     \
	} while (0)

/* With nowhere to copy to, only tests that the memory can be read. */
static inline void sonde_read_buffer(struct sonde_ctx *c, void *to, u64 from, u32 size, bool user)
{
	char bytes[64];

	if (to)
		sonde_read(c, to, from, size, user);
	for (u32 part; !to && size && !c->error; from += part, size -= part) {
		part = size < sizeof(bytes) ? size : sizeof(bytes);
		sonde_read(c, bytes, from, part, user);
	}
}

#define SONDE_READ_BUFFER(to, from, size, user)                                       \
	({                                                                            \
		sonde_read_buffer(CONTEXT->c, to, (unsigned long)(from), size, user); \
		SONDE_CHECK_ACCESS();                                                 \
	})

#define SONDE_READ(pointer, user)                                                  \
	({                                                                         \
		u64 sonde_words[(sizeof(*(pointer)) + 7) / 8];                     \
                                                                                   \
		SONDE_READ_BUFFER(sonde_words, pointer, sizeof(*(pointer)), user); \
		*(typeof(*(pointer)) *)sonde_words;                                \
	})

#define SONDE_DEREF(size, address, user)                                                \
	({                                                                              \
		u64 sonde_word = 0;                                                     \
                                                                                        \
		SONDE_READ_BUFFER(&sonde_word, address, (size) < 8 ? (size) : 8, user); \
		(long)sonde_word;                                                       \
	})

#define kread(pointer) SONDE_READ(pointer, false)
#define uread(pointer) SONDE_READ(pointer, true)
#define kderef(size, address) SONDE_DEREF(size, address, false)
#define uderef(size, address) SONDE_DEREF(size, address, true)
#define kderef_buffer(to, from, size) SONDE_READ_BUFFER(to, from, size, false)
#define uderef_buffer(to, from, size) SONDE_READ_BUFFER(to, from, size, true)

#ifdef __KERNEL__

/* Scripts test these for what every supported kernel has. Kbuild defines the others. */
#define STAPCONF_DPATH_PATH 1
#define STAPCONF_FILES_LOOKUP_FD_RAW 1
#define STAPCONF_LINUX_UIDGID_H 1

/* Its name before 5.11, which scripts still use. */
#define fcheck_files files_lookup_fd_raw

#define SONDE_STORE(how, size, address, value)                                            \
	({                                                                                \
		sonde_p_##how(CONTEXT->c, (unsigned long)(address), size, (long)(value)); \
		SONDE_CHECK_ACCESS();                                                     \
	})

#define store_kderef(size, address, value) SONDE_STORE(kwrite, size, address, value)
#define store_uderef(size, address, value) SONDE_STORE(uwrite, size, address, value)
#define kwrite(pointer, value) store_kderef(sizeof(*(pointer)), pointer, value)
#define uwrite(pointer, value) store_uderef(sizeof(*(pointer)), pointer, value)

#define kderef_string(to, from, size)                                          \
	({                                                                     \
		char *sonde_text = sonde_scratch(CONTEXT->c);                  \
		size_t sonde_size = (size);                                    \
                                                                               \
		sonde_p_kstring(CONTEXT->c, sonde_text, (unsigned long)(from), \
				sonde_size ? sonde_size - 1 : 0);              \
		SONDE_CHECK_ACCESS();                                          \
		strlcpy(to, sonde_text, sonde_size);                           \
	})

#endif

/* What STAP_GLOBAL_GET_NAME() and STAP_GLOBAL_SET_NAME() stand for. An array's keys come last. */

#define SONDE_GET_LONG(place) (*(const s64 *)(place))
#define SONDE_GET_STRING(place) ((const char *)(place))
#define SONDE_SET_LONG(place, value) (*(s64 *)(place) = (value))
#define SONDE_SET_STRING(place, value) sonde_set_string(CONTEXT, place, value)

#define SONDE_KEYS(...) ((const union sonde_value[]){ __VA_ARGS__ })

static inline union sonde_value sonde_get_element(struct sonde_map *map, u32 n_keys,
						  const union sonde_value *keys,
						  union sonde_value missing)
{
	const struct sonde_element *element = sonde_map_find(map, keys);

	return element ? element->slots[n_keys] : missing;
}

static inline void sonde_set_long_element(struct sonde_ctx *c, struct sonde_map *map, s64 value,
					  u32 n_keys, const union sonde_value *keys)
{
	struct sonde_element *element = sonde_map_get(c, map, keys);

	if (element)
		element->slots[n_keys].l = value;
}

/* Making room in an array that wraps can drop the element that the value lies in. */
static inline void sonde_set_string_element(struct sonde_context *context, struct sonde_map *map,
					    const char *value, const union sonde_value *keys)
{
	char *copy = sonde_scratch(context->c);
	struct sonde_element *element;

	sonde_set_string(context, copy, value);
	element = sonde_map_get(context->c, map, keys);
	if (element)
		sonde_map_set_string(context->c, map, element, copy);
}

#define SONDE_GET_LONG_ELEMENT(map, n, ...) \
	(sonde_get_element(map, n, SONDE_KEYS(__VA_ARGS__), (union sonde_value){ .l = 0 }).l)
#define SONDE_GET_STRING_ELEMENT(map, n, ...) \
	(sonde_get_element(map, n, SONDE_KEYS(__VA_ARGS__), (union sonde_value){ .s = "" }).s)
#define SONDE_SET_LONG_ELEMENT(map, value, n, ...) \
	sonde_set_long_element(CONTEXT->c, map, value, n, SONDE_KEYS(__VA_ARGS__))
#define SONDE_SET_STRING_ELEMENT(map, value, n, ...) \
	sonde_set_string_element(CONTEXT, map, value, SONDE_KEYS(__VA_ARGS__))

#endif
