/* SPDX-License-Identifier: GPL-2.0 */
/* Small macros, heap allocation that cannot fail, and cleanup at scope exit. */
#ifndef SONDE_LIB_UTIL_H
#define SONDE_LIB_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(n, unit) (((n) + (unit)-1) / (unit) * (unit))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* How many items i below count pass the test. Those that do must come before the others. */
#define COUNT_PASSING(i, count, test)                                \
	({                                                           \
		__SIZE_TYPE__ low_ = 0, high_ = (count);             \
		while (low_ < high_) {                               \
			__SIZE_TYPE__ i = low_ + (high_ - low_) / 2; \
			if (test)                                    \
				low_ = i + 1;                        \
			else                                         \
				high_ = i;                           \
		}                                                    \
		low_;                                                \
	})

#define __printf(format_index, first) __attribute__((format(printf, format_index, first)))
#define __noreturn __attribute__((noreturn))
#define __maybe_unused __attribute__((unused))
#define __cleanup(function) __attribute__((cleanup(function)))
#define fallthrough __attribute__((fallthrough))

#define autofree __cleanup(free_indirect)
#define autoclose __cleanup(close_fd)

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd if it is open, and marks it closed. Keeps errno. */
void close_fd(int *fd);

/* Takes a descriptor out of an autoclose variable. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline bool streq(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static inline bool starts_with(const char *s, const char *prefix)
{
	return !strncmp(s, prefix, strlen(prefix));
}

bool ends_with(const char *s, const char *suffix);

/* Whether fnmatch() would treat any of s as a pattern. */
static inline bool is_glob(const char *s)
{
	return strpbrk(s, "*?[") != NULL;
}

void out_of_memory(void) __attribute__((noreturn));
/* These end the process when memory runs out. */
void *xzalloc(size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *s) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __printf(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) __printf(1, 0) __attribute__((returns_nonnull));

uint64_t monotonic_ns(void);

#endif
