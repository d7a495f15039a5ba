/* SPDX-License-Identifier: GPL-2.0 */
/* A handler's context without a run around it, for the tests of core's text functions. */
#ifndef SONDE_TESTSUITE_HANDLER_H
#define SONDE_TESTSUITE_HANDLER_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/core/run/run.h"

static struct sonde_cpu cpu;
static struct sonde_ctx *const ctx = &cpu.ctx;
static char *out; /* exactly MAXSTRINGLEN bytes, so that ASan sees one too many */
static u64 cut_strings;

/* NOLINTBEGIN(misc-definitions-in-headers) */
void sonde_raise(struct sonde_ctx *c, enum sonde_error error)
{
	c->error = error;
}

void sonde_fail(struct sonde_ctx *c, enum sonde_error error, const char *format,
		const union sonde_value *values)
{
	(void)format;
	(void)values;
	c->error = error;
}

void sonde_lose(struct sonde_ctx *c, enum sonde_loss loss)
{
	(void)c;
	assert_int_equal(loss, SONDE_LOST_STRINGS);
	cut_strings++;
}

/* SplitMix64, from a fixed seed: every run tries the same cases. */
u64 sonde_random(struct sonde_ctx *c)
{
	static u64 state;
	u64 z = state += 0x9e3779b97f4a7c15;

	(void)c;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}
/* NOLINTEND(misc-definitions-in-headers) */

static inline u32 below(u32 n)
{
	return sonde_random(ctx) % n;
}

/* Short numbers are as likely as long ones. */
static inline s64 any_number(void)
{
	return (s64)sonde_random(ctx) >> below(64);
}

static inline void any_string(char *s, u32 max_len, const char *alphabet)
{
	for (u32 len = below(max_len + 1); len; len--)
		*s++ = alphabet[below(strlen(alphabet))];
	*s = '\0';
}

static inline void start_handler(u32 string_size)
{
	free(out);
	free(cpu.text.strings);
	out = malloc(string_size);
	cpu.text = (struct text_state){ .strings = calloc(TEXT_STRINGS, string_size) };
	*ctx = (struct sonde_ctx){ .actions = S64_MAX, .string_size = string_size };
	cut_strings = 0;
}

static inline u32 take_error(void)
{
	u32 error = ctx->error;

	ctx->error = SONDE_OK;
	return error;
}

#endif
