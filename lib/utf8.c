// SPDX-License-Identifier: GPL-2.0
#include "lib/utf8.h"

#include <ctype.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#define MAX_LENGTH 4
#define LAST_CODE 0x10ffff /* libc goes on beyond Unicode */

/* Loading it takes time, so the callers answer for ASCII themselves. */
static locale_t utf8_locale(void)
{
	static locale_t locale;

	if (!locale)
		locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return locale;
}

static void restore_locale(const locale_t *before)
{
	uselocale(*before);
}

/* libc takes text for UTF-8 until the end of the scope. */
#define USE_UTF8_LOCALE() const locale_t before __cleanup(restore_locale) = uselocale(utf8_locale())

static size_t decode_multibyte(const char *text, size_t size, uint32_t *code)
{
	USE_UTF8_LOCALE();
	wchar_t wide = 0;
	size_t len = mbrtowc(&wide, text, size, &(mbstate_t){});

	*code = wide;
	return len <= MAX_LENGTH && *code <= LAST_CODE ? len : 0;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
	*code = (uint8_t)*text;
	return isascii(*text) ? 1 : decode_multibyte(text, strnlen(text, MAX_LENGTH), code);
}

size_t utf8_length(const char *text, size_t size)
{
	return isascii(*text) ? 1 : decode_multibyte(text, size, &(uint32_t){ 0 });
}

/*
 * libc calls the format characters printable too, those that change the direction among them. They
 * are what has no width, and is neither an accent nor a part of a Hangul syllable.
 */
static int multibyte_width(wchar_t code)
{
	USE_UTF8_LOCALE();
	int width = wcwidth(code);

	return width || iswctype(code, wctype("combining")) || iswalpha(code) ? width : -1;
}

/* Returns -1 for a character that is not printable. */
static int width_of(uint32_t code)
{
	if (!isascii(code))
		return multibyte_width((wchar_t)code);
	return isprint(code) ? 1 : -1;
}

bool utf8_is_printable(uint32_t code)
{
	return width_of(code) >= 0;
}

size_t utf8_show(struct strbuf *out, const char **text)
{
	const char *start = *text;
	uint32_t code;
	size_t len = utf8_decode(start, &code);
	int width = len ? width_of(code) : -1;

	*text += len ?: 1;
	if (width < 0) {
		strbuf_addc(out, '?');
		return 1;
	}
	strbuf_add(out, start, len);
	return width;
}
