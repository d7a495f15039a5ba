// SPDX-License-Identifier: GPL-2.0
/* Doubles to and from text, exactly: a long decimal number is multiplied or divided by two. */
#include "runtime/core/base.h"
#include "runtime/core/text/float.h"
#include "runtime/core/run/run.h"
#include "runtime/core/text/sink.h"

#define MAX_SHIFT 60	     /* leaves room in 64 bits for a factor of ten */
#define WORD_DIGITS 19	     /* fit in 64 bits */
#define MAX_POINT 400	     /* beyond this, either way, no double is left */
#define MAX_EXPONENT 1000000 /* more than any string has digits to make up for */

static u32 digit_at(const struct decimal *d, s32 i)
{
	return i >= 0 && i < d->n_digits ? d->digits[i] : 0;
}

static struct decimal *cleared(struct decimal *d)
{
	d->n_digits = d->point = 0;
	d->inexact = false;
	return d;
}

/* A leading zero moves the point instead. */
static void append(struct decimal *d, u32 digit)
{
	if (!d->n_digits && !digit)
		d->point--;
	else if (d->n_digits < DECIMAL_DIGITS)
		d->digits[d->n_digits++] = (u8)digit;
	else if (digit)
		d->inexact = true;
}

static void trim(struct decimal *d)
{
	while (d->n_digits && !d->digits[d->n_digits - 1])
		d->n_digits--;
}

/* Writing never overtakes reading, so both of these work in place. */
static void shift_right(struct decimal *d, u32 bits)
{
	s32 n_digits = d->n_digits;
	u64 rest = 0;

	d->n_digits = 0;
	for (s32 i = 0; i < n_digits || rest; i++) {
		rest = 10 * rest + (i < n_digits ? d->digits[i] : 0);
		append(d, (u32)(rest >> bits));
		rest &= (1ULL << bits) - 1;
	}
	trim(d);
}

/* Multiplies by two to the power of bits, and adds carry to the last digit. */
static void shift_left(struct decimal *d, u32 bits, u64 carry)
{
	s32 n_digits = d->n_digits + DECIMAL_HEADROOM;

	for (s32 i = n_digits - 1; i >= 0; i--) {
		carry += (u64)digit_at(d, i - DECIMAL_HEADROOM) << bits;
		d->digits[i] = carry % 10;
		carry /= 10;
	}
	d->n_digits = 0;
	d->point += DECIMAL_HEADROOM;
	for (s32 i = 0; i < n_digits; i++)
		append(d, d->digits[i]);
	trim(d);
}

static void decimal_from_fp(struct decimal *d, struct fp_parts x)
{
	shift_left(d, 0, x.mantissa);
	for (s32 bits = x.exponent; bits > 0; bits -= MAX_SHIFT)
		shift_left(d, MIN(bits, MAX_SHIFT), 0);
	for (s32 bits = -x.exponent; bits > 0; bits -= MAX_SHIFT)
		shift_right(d, MIN(bits, MAX_SHIFT));
}

/* Keeps n digits. A tie goes up, as in SystemTap. */
static void round_to(struct decimal *d, s32 n)
{
	bool up = digit_at(d, n) >= 5;

	if (n >= d->n_digits)
		return;
	d->n_digits = MAX(n, 0);
	if (up)
		shift_left(d, 0, 1);
}

static void add_digits(struct sonde_sink *sink, const struct decimal *d, s32 from, s32 to)
{
	for (; from < to && from < d->n_digits; from++)
		sonde_sink_repeat(sink, (char)('0' + digit_at(d, from)), 1);
	sonde_sink_repeat(sink, '0', to - from);
}

static void add_finite(struct sonde_sink *sink, struct decimal *d, u64 x, s32 precision)
{
	decimal_from_fp(d, sonde_fp_unpack(x));
	round_to(d, d->point + precision);
	add_digits(sink, d, MIN(d->point - 1, 0), d->point);
	sonde_sink_puts(sink, ".");
	add_digits(sink, d, d->point, d->point + precision);
}

void sonde_p_fp_to_string(struct sonde_ctx *c, char *out, s64 x, s64 precision)
{
	struct sonde_sink sink = sonde_string_open(c, out);

	if (x < 0)
		sonde_sink_puts(&sink, "-");
	if (fp_is_nan(x))
		sonde_sink_puts(&sink, "nan");
	else if (fp_is_infinite(x))
		sonde_sink_puts(&sink, "inf");
	else
		add_finite(&sink, cleared(&cpu_of(c)->text.decimal), x,
			   (s32)MIN(MAX(precision, 1), c->string_size));
	sonde_string_close(c, &sink);
}

static void add_significant(struct sonde_sink *sink, const struct decimal *d, s32 point)
{
	add_digits(sink, d, MIN(point - 1, 0), point);
	if (d->n_digits <= point)
		return;
	sonde_sink_puts(sink, ".");
	add_digits(sink, d, point, d->n_digits);
}

void sonde_p_fp_to_general(struct sonde_ctx *c, char *out, s64 x, s64 digits)
{
	struct sonde_sink sink = sonde_string_open(c, out);
	struct decimal *d = cleared(&cpu_of(c)->text.decimal);
	bool is_plain;

	if (fp_is_nan(x) || fp_is_infinite(x)) {
		sonde_p_fp_to_string(c, out, x, 1);
		return;
	}
	decimal_from_fp(d, sonde_fp_unpack(x));
	round_to(d, (s32)MIN(MAX(digits, 1), WORD_DIGITS));
	trim(d);
	if (!d->n_digits)
		d->point = 1;
	is_plain = d->point > -4 && d->point <= digits;
	sonde_sink_repeat(&sink, '-', x < 0);
	add_significant(&sink, d, is_plain ? d->point : 1);
	if (!is_plain)
		sonde_sink_number(&sink, "e%+.2d", d->point - 1);
	sonde_string_close(c, &sink);
}

/* Scales until the whole part fills most of a word. Three bits for each digit never overshoot. */
static u64 decimal_to_fp(struct decimal *d, u64 sign)
{
	s32 exponent = 0;
	u64 mantissa = 0;

	if (!d->n_digits || d->point < -MAX_POINT)
		return sign;
	if (d->point > MAX_POINT)
		return sign | FP_INFINITY;
	while (d->point != WORD_DIGITS) {
		s32 bits = (s32)MIN(3 * magnitude(d->point - WORD_DIGITS), MAX_SHIFT);

		if (d->point > WORD_DIGITS) {
			shift_right(d, bits);
			exponent += bits;
		} else {
			shift_left(d, bits, 0);
			exponent -= bits;
		}
	}
	for (s32 i = 0; i < WORD_DIGITS; i++)
		mantissa = 10 * mantissa + digit_at(d, i);
	return sonde_fp_pack(sign, exponent, mantissa | (d->inexact || d->n_digits > WORD_DIGITS));
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Takes the word, in either case, if it is next. */
static bool accept(const char **s, const char *word)
{
	const char *p = *s;

	for (; *word; word++, p++)
		if (lower_case(*p) != (u8)*word)
			return false;
	*s = p;
	return true;
}

static bool accept_minus(const char **s)
{
	return !accept(s, "+") && accept(s, "-");
}

static s32 read_digits(struct decimal *d, const char **s)
{
	s32 count = 0;

	for (; is_digit(**s); ++*s, count++)
		append(d, (u8) * *s - '0');
	return count;
}

static bool read_exponent(struct decimal *d, const char **s)
{
	bool negative = accept_minus(s), any = is_digit(**s);
	s32 exponent = 0;

	for (; is_digit(**s); ++*s)
		if (exponent < MAX_EXPONENT)
			exponent = 10 * exponent + ((u8) * *s - '0');
	d->point += negative ? -exponent : exponent;
	return any;
}

/* No digits at all make a zero, as in SystemTap. */
static bool read_decimal(struct decimal *d, const char **s)
{
	s32 count = read_digits(d, s);

	d->point += count;
	if (accept(s, "."))
		count += read_digits(d, s);
	trim(d);
	return !count || !accept(s, "e") || read_exponent(d, s);
}

static bool read_fp(struct decimal *d, const char *s, u64 *x)
{
	u64 sign = accept_minus(&s) ? FP_SIGN : 0;

	if (accept(&s, "infinity") || accept(&s, "inf"))
		*x = sign | FP_INFINITY;
	else if (accept(&s, "nan"))
		*x = sign | FP_NAN;
	else if (read_decimal(d, &s))
		*x = decimal_to_fp(d, sign);
	else
		return false;
	return !*s;
}

s64 sonde_p_string_to_fp(struct sonde_ctx *c, const char *s)
{
	u64 x = 0;

	if (!read_fp(cleared(&cpu_of(c)->text.decimal), s, &x))
		sonde_fail(c, SONDE_ERROR_VALUE, "invalid format", NULL);
	return (s64)x;
}
