/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of printf formats, which the translator, the handlers and the console all read. */
#ifndef SONDE_ABI_FORMAT_H
#define SONDE_ABI_FORMAT_H

#include "types.h"

/* In the order of SONDE_FORMAT_FLAGS. */
enum sonde_format_flag {
	SONDE_FORMAT_LEFT = 1 << 0,
	SONDE_FORMAT_PLUS = 1 << 1,
	SONDE_FORMAT_SPACE = 1 << 2,
	SONDE_FORMAT_ALTERNATE = 1 << 3,
	SONDE_FORMAT_ZERO = 1 << 4,
};

#define SONDE_FORMAT_FLAGS "-+ #0"
#define SONDE_FORMAT_CONVERSIONS "bcdimMopsuxX%"

#define SONDE_FORMAT_ABSENT (-1)
#define SONDE_FORMAT_STAR (-2) /* taken from the arguments, before the value */
#define SONDE_FORMAT_MAX_WIDTH 65535

struct sonde_conversion {
	u32 flags;
	s32 width, precision; /* a number above SONDE_FORMAT_MAX_WIDTH stands for any larger */
	char letter;	      /* not checked; NUL where the format ends too early */
};

static inline const char *sonde_format_number(const char *p, s32 *number)
{
	if (*p == '*') {
		*number = SONDE_FORMAT_STAR;
		return p + 1;
	}
	if (*p < '0' || *p > '9')
		return p;
	for (*number = 0; *p >= '0' && *p <= '9'; p++)
		if (*number <= SONDE_FORMAT_MAX_WIDTH)
			*number = *number * 10 + (*p - '0');
	return p;
}

static inline u32 sonde_format_flag(char c)
{
	for (u32 i = 0; SONDE_FORMAT_FLAGS[i]; i++)
		if (SONDE_FORMAT_FLAGS[i] == c)
			return 1U << i;
	return 0;
}

/* Reads the conversion that p, just past a '%', points to. Returns what follows it. */
static inline const char *sonde_format_parse(const char *p, struct sonde_conversion *conversion)
{
	conversion->flags = 0;
	conversion->width = conversion->precision = SONDE_FORMAT_ABSENT;
	/* As in SystemTap, a 0 after another flag is only a digit of the width. */
	for (; sonde_format_flag(*p); p++)
		if (*p != '0' || !conversion->flags)
			conversion->flags |= sonde_format_flag(*p);
	p = sonde_format_number(p, &conversion->width);
	if (*p == '.')
		p = sonde_format_number(p + 1, &conversion->precision);
	while (*p == 'l')
		p++;
	conversion->letter = *p;
	return *p ? p + 1 : p;
}

#define SONDE_MAX_PLAIN_VALUES 32

/*
 * Whether a format has few conversions, each of a number or a string, and with no width or
 * precision. If so, kinds gets 'l' or 's' for each, and a NUL.
 */
static inline int sonde_format_is_plain(const char *p, char *kinds)
{
	struct sonde_conversion conversion;
	u32 count = 0;

	while (*p) {
		if (*p++ != '%')
			continue;
		p = sonde_format_parse(p, &conversion);
		if (count == SONDE_MAX_PLAIN_VALUES || conversion.width != SONDE_FORMAT_ABSENT ||
		    conversion.precision != SONDE_FORMAT_ABSENT)
			return 0;
		if (conversion.letter == '%')
			continue;
		for (const char *letter = "cdiopsuxX"; *letter != conversion.letter;)
			if (!*++letter)
				return 0;
		kinds[count++] = conversion.letter == 's' ? 's' : 'l';
	}
	kinds[count] = '\0';
	return 1;
}

#endif
