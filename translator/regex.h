/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles POSIX extended regular expressions for sonde_regex_match(). */
#ifndef SONDE_TRANSLATOR_REGEX_H
#define SONDE_TRANSLATOR_REGEX_H

#include "lib/failure.h"
#include "lib/vec.h"

struct regex {
	VEC(uint32_t) program;
	size_t scratch_size;
};

struct regex *regex_compile(struct arena *arena, const char *pattern, struct failure *why);

#endif
