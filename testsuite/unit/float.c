// SPDX-License-Identifier: GPL-2.0
/* Software floating point against the hardware and libc. */
#include <fenv.h>
#include <math.h>

#include "handler.h"

#define ROUNDS 200000

union number {
	double d;
	s64 bits;
};

/* Favours the edges: few bits or many, and exponents that are extreme or close to each other. */
static union number any_double(void)
{
	static const u32 exponents[] = { 0, 0, 1, 2, 52, 511, 1535, 2045, 2046, 2047 };
	u64 fraction = (u64)any_number() << below(53), exponent;

	if (!below(3))
		exponent = exponents[below(ARRAY_SIZE(exponents))];
	else
		exponent = below(3) ? 990 + below(100) : below(2048);
	return (union number){ .bits = (s64)((u64)below(2) << 63 | exponent << 52 |
					     (fraction & ((1ULL << 52) - 1))) };
}

static void expect(const char *what, union number a, union number b, s64 bits, double wanted)
{
	union number ours = { .bits = bits }, theirs = { .d = wanted };

	if (ours.bits != theirs.bits && !(isnan(ours.d) && isnan(wanted)))
		fail_msg("%s(%a, %a) is %a, not %a", what, a.d, b.d, wanted, ours.d);
}

static void arithmetic_is_the_hardwares(void **state)
{
	(void)state;
	for (int i = 0; i < ROUNDS; i++) {
		union number a = any_double(), b = any_double();
		double rest = remainder(a.d, b.d);

		expect("add", a, b, sonde_p_fp_add(ctx, a.bits, b.bits), a.d + b.d);
		expect("sub", a, b, sonde_p_fp_sub(ctx, a.bits, b.bits), a.d - b.d);
		expect("sub", a, a, sonde_p_fp_sub(ctx, a.bits, a.bits), a.d + -a.d);
		expect("mul", a, b, sonde_p_fp_mul(ctx, a.bits, b.bits), a.d * b.d);
		expect("div", a, b, sonde_p_fp_div(ctx, a.bits, b.bits), a.d / b.d);
		/* glibc sometimes gives a zero remainder the wrong sign. */
		expect("rem", a, b, sonde_p_fp_rem(ctx, a.bits, b.bits),
		       rest == 0 ? copysign(0, a.d) : rest);
		expect("sqrt", a, a, sonde_p_fp_sqrt(ctx, a.bits), sqrt(a.d));
		assert_int_equal(sonde_p_fp_le(ctx, a.bits, b.bits), a.d <= b.d);
	}
}

static void conversions_are_the_hardwares(void **state)
{
	static double (*const modes[])(double) = { rint, trunc, floor, ceil, round };

	(void)state;
	for (int i = 0; i < ROUNDS; i++) {
		union number x = any_double();
		union {
			u32 bits;
			float f;
		} single = { (u32)any_number() << below(32) };
		s64 n = (s64)((u64)any_number() << below(12)), limit;

		expect("long", x, x, sonde_p_long_to_fp(ctx, n), (double)n);
		expect("fp32", x, x, sonde_p_fp32_to_fp64(ctx, single.bits), single.f);
		limit = isnan(x.d) ? 0 : x.d < 0 ? S64_MIN : S64_MAX;
		for (u32 mode = 0; mode < ARRAY_SIZE(modes); mode++)
			assert_int_equal(sonde_p_fp_to_long(ctx, x.bits, mode),
					 fabs(x.d) < 0x1p63 ? (s64)modes[mode](x.d) : limit);
	}
}

static void prints_as_libc_does(void **state)
{
	char text[2048];

	(void)state;
	start_handler(sizeof(text));
	for (int i = 0; i < ROUNDS / 10; i++) {
		union number x = any_double();
		int precision = 1 + (int)below(below(10) ? 25 : 1100);
		long double scaled = ldexpl(x.d, precision);

		/* An odd multiple of a half here is a tie, which we round away from zero. */
		if (fabsl(fmodl(scaled, 1)) == 0.5L)
			fesetround(x.d < 0 ? FE_DOWNWARD : FE_UPWARD);
		snprintf(text, sizeof(text), "%.*f", precision, x.d);
		fesetround(FE_TONEAREST);
		sonde_p_fp_to_string(ctx, out, x.bits, precision);
		assert_string_equal(out, text);
	}
}

static void expect_reading(const char *text)
{
	union number theirs = { .d = strtod(text, NULL) };

	expect(text, theirs, theirs, sonde_p_string_to_fp(ctx, text), theirs.d);
	assert_int_equal(take_error(), SONDE_OK);
}

static void reads_as_libc_does(void **state)
{
	char text[1024];

	(void)state;
	for (int i = 0; i < ROUNDS / 50; i++) {
		double x = any_double().d;
		long double halfway = ((long double)x + nextafter(x, 0)) / 2;

		snprintf(text, sizeof(text), "%.*g", (int)below(25), x);
		expect_reading(text);
		snprintf(text, sizeof(text), "%.900Le", halfway);
		expect_reading(text);
		if (isfinite(x)) {
			strchr(text, 'e')[-1] = '1';
			expect_reading(text);
		}
	}
	expect_reading("1e99999999999999999999");
	expect_reading("-1E-99999999999999999999");
	expect_reading("+000.000125e+3");
}

static void refuses_other_text(void **state)
{
	static const char *const texts[] = { " 1", "1.2.3", "1e", "e5", "12x", "+-1" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		sonde_p_string_to_fp(ctx, texts[i]);
		assert_int_equal(take_error(), SONDE_ERROR_VALUE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_is_the_hardwares),
		cmocka_unit_test(conversions_are_the_hardwares),
		cmocka_unit_test(prints_as_libc_does),
		cmocka_unit_test(reads_as_libc_does),
		cmocka_unit_test(refuses_other_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
