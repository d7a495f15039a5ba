// SPDX-License-Identifier: GPL-2.0
/* Checks a type of row once, so that nothing which shows its rows has to. */
#include <ctype.h>

#include "console/rows/row.h"
#include "runtime/abi/format.h"
#include "runtime/core/stats/scale.h"

#define MAX_NAMED_VALUES 64

static bool take_kind(const char **kinds, enum value_kind kind)
{
	return **kinds && *(*kinds)++ == (char)kind;
}

static bool conversion_ok(const struct sonde_conversion *conversion, const char **kinds)
{
	char letter = conversion->letter;

	if (!letter || !strchr(SONDE_FORMAT_CONVERSIONS, letter) ||
	    conversion->width > SONDE_FORMAT_MAX_WIDTH ||
	    conversion->precision > SONDE_FORMAT_MAX_WIDTH)
		return false;
	if (letter == '%')
		return true;
	if (conversion->width == SONDE_FORMAT_STAR && !take_kind(kinds, VALUE_NUMBER))
		return false;
	if (tolower(letter) == 'm')
		return take_kind(kinds, VALUE_BYTES);
	if (conversion->precision == SONDE_FORMAT_STAR && !take_kind(kinds, VALUE_NUMBER))
		return false;
	return take_kind(kinds, letter == 's' ? VALUE_STRING : VALUE_NUMBER);
}

static bool printf_ok(const char *format, const char *kinds)
{
	struct sonde_conversion conversion;

	while ((format = strchr(format, '%'))) {
		format = sonde_format_parse(format + 1, &conversion);
		if (!conversion_ok(&conversion, &kinds))
			return false;
	}
	return !*kinds;
}

static bool hist_ok(const struct sonde_part *hist)
{
	if (hist->kind == SONDE_PART_HIST_LOG)
		return hist->n_words == SONDE_HIST_LOG_WORDS;
	return hist->kind == SONDE_PART_HIST_LINEAR && hist->step > 0 && hist->low <= hist->high &&
	       hist->n_words >= 3 && hist->n_words <= SONDE_HIST_LINEAR_MAX_WORDS &&
	       ((u64)hist->high - (u64)hist->low) / (u64)hist->step == hist->n_words - 3;
}

static const char *after_word(const char *text)
{
	while (isalnum((unsigned char)*text) || *text == '_' || *text == '-')
		text++;
	return text;
}

static bool names_ok(const struct row_type *type)
{
	const char *names = type->text;
	unsigned int n_stacks = 0;

	for (const char *kind = type->kinds; *kind; kind++) {
		const char *end = after_word(names);

		if (end == names || *end != ' ' || !strchr("lstk", *kind))
			return false;
		n_stacks += *kind == VALUE_STACK;
		names = end + 1;
	}
	return !*names && !*after_word(type->name) && n_stacks <= SONDE_MAX_ROW_STACKS &&
	       strlen(type->kinds) <= MAX_NAMED_VALUES;
}

bool row_type_ok(const struct row_type *type)
{
	const char *after_keys = type->kinds + strspn(type->kinds, "ls");

	switch (type->kind) {
	case ROW_TEXT:
		return printf_ok(type->text, type->kinds);
	case ROW_HISTOGRAM:
		return streq(after_keys, "t") && hist_ok(&type->hist);
	case ROW_AGGREGATE:
	case ROW_GLOBAL_AGGREGATE:
		return streq(after_keys, "t");
	case ROW_GLOBAL:
		return *type->kinds && !*after_keys;
	case ROW_STACK:
		return streq(type->kinds, "k");
	case ROW_NAMED:
	case ROW_SETTINGS:
	case ROW_FACT:
		return names_ok(type);
	}
	return false;
}

u32 row_type_buckets(const struct row_type *type)
{
	return type->kind == ROW_HISTOGRAM ? type->hist.n_words : SCALE_BUCKETS;
}
