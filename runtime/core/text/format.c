// SPDX-License-Identifier: GPL-2.0
/* The conversions of printf. Where SystemTap and C disagree, these follow SystemTap. */
#include "runtime/core/base.h"
#include "runtime/core/text/sink.h"

#define MAX_DIGITS 22 /* 64 bits in octal */

static u64 room_for(const struct sonde_sink *sink, u64 len)
{
	if (sink->len >= sink->size)
		return 0;
	return MIN(len, sink->size - sink->len);
}

void sonde_sink_add(struct sonde_sink *sink, const char *text, u64 len)
{
	u64 room = room_for(sink, len);

	if (room)
		memcpy(sink->data + sink->len, text, room);
	sink->len += len;
}

void sonde_sink_puts(struct sonde_sink *sink, const char *s)
{
	sonde_sink_add(sink, s, string_length(s));
}

void sonde_sink_repeat(struct sonde_sink *sink, char c, s64 count)
{
	u64 room;

	if (count <= 0)
		return;
	room = room_for(sink, count);
	if (room)
		memset(sink->data + sink->len, c, room);
	sink->len += count;
}

static s32 limit_width(s64 width)
{
	return width < 0 ? 0 : (s32)MIN(width, SONDE_FORMAT_MAX_WIDTH);
}

void sonde_conversion_set_width(struct sonde_conversion *conversion, s64 width)
{
	conversion->width = limit_width(width);
}

void sonde_conversion_set_precision(struct sonde_conversion *conversion, s64 precision)
{
	conversion->precision = limit_width(precision);
}

static void pad_before(struct sonde_sink *sink, const struct sonde_conversion *conversion, s64 len,
		       char fill)
{
	if (!(conversion->flags & SONDE_FORMAT_LEFT))
		sonde_sink_repeat(sink, fill, conversion->width - len);
}

static void pad_after(struct sonde_sink *sink, const struct sonde_conversion *conversion, s64 len,
		      char fill)
{
	if (conversion->flags & SONDE_FORMAT_LEFT)
		sonde_sink_repeat(sink, fill, conversion->width - len);
}

static void add_field(struct sonde_sink *sink, const struct sonde_conversion *conversion,
		      const char *text, u32 len, char fill)
{
	pad_before(sink, conversion, len, fill);
	sonde_sink_add(sink, text, len);
	pad_after(sink, conversion, len, fill);
}

/* On a string or memory, the 0 flag asks for a NUL after the field. */
static void terminate(struct sonde_sink *sink, const struct sonde_conversion *conversion)
{
	if (conversion->flags & SONDE_FORMAT_ZERO)
		sonde_sink_add(sink, "", 1);
}

/* Writes backwards from end, and returns the first digit. Constant divisors keep it quick. */
static char *write_digits(char *end, u64 n, char letter)
{
	const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	u32 bits = letter == 'o' ? 3 : 4;

	if (letter == 'd' || letter == 'i' || letter == 'u') {
		do
			*--end = digits[n % 10];
		while (n /= 10);
	} else {
		do
			*--end = digits[n & ((1U << bits) - 1)];
		while (n >>= bits);
	}
	return end;
}

static const char *sign_of(const struct sonde_conversion *conversion, s64 value)
{
	if (value < 0)
		return "-";
	if (conversion->flags & SONDE_FORMAT_PLUS)
		return "+";
	return conversion->flags & SONDE_FORMAT_SPACE ? " " : "";
}

static const char *base_prefix(const struct sonde_conversion *conversion)
{
	bool alternate = conversion->flags & SONDE_FORMAT_ALTERNATE;

	switch (conversion->letter) {
	case 'p':
		return "0x";
	case 'x':
		return alternate ? "0x" : "";
	case 'X':
		return alternate ? "0X" : "";
	case 'o':
		return alternate ? "0" : "";
	default:
		return "";
	}
}

static void format_number(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			  const char *prefix, u64 n)
{
	char buffer[MAX_DIGITS];
	const char *digits = write_digits(buffer + MAX_DIGITS, n, conversion->letter);
	s64 n_digits = buffer + MAX_DIGITS - digits, n_prefix = string_length(prefix);
	s64 len = n_prefix + MAX(conversion->precision, n_digits);

	if ((conversion->flags & (SONDE_FORMAT_ZERO | SONDE_FORMAT_LEFT)) == SONDE_FORMAT_ZERO &&
	    conversion->width > len)
		len = conversion->width;
	pad_before(sink, conversion, len, ' ');
	sonde_sink_add(sink, prefix, n_prefix);
	sonde_sink_repeat(sink, '0', len - n_prefix - n_digits);
	sonde_sink_add(sink, digits, n_digits);
	pad_after(sink, conversion, len, ' ');
}

u32 sonde_escape(char *out, u8 byte, const char *also)
{
	static const char letters[] = "abtnvfr";

	out[0] = '\\';
	if (byte >= '\a' && byte <= '\r') {
		out[1] = letters[byte - '\a'];
		return 2;
	}
	if (byte < ' ' || byte > '~') {
		out[1] = (char)('0' + (byte >> 6));
		out[2] = (char)('0' + (byte >> 3 & 7));
		out[3] = (char)('0' + (byte & 7));
		return 4;
	}
	if (string_has(also, byte)) {
		out[1] = (char)byte;
		return 2;
	}
	out[0] = (char)byte;
	return 1;
}

static void format_character(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			     u8 byte)
{
	char text[SONDE_MAX_ESCAPE] = { (char)byte };
	u32 len = conversion->flags & SONDE_FORMAT_ALTERNATE ? sonde_escape(text, byte, "'\\") : 1;

	add_field(sink, conversion, text, len, ' ');
}

static void format_string(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			  const char *s)
{
	u32 len = 0, most = (u32)conversion->precision; /* an absent one becomes the largest */

	while (len < most && s[len])
		len++;
	add_field(sink, conversion, s, len, ' ');
	terminate(sink, conversion);
}

static void format_binary(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			  u64 value)
{
	s32 size = conversion->precision >= 0 ? conversion->precision : conversion->width;

	if (size != 1 && size != 2 && size != 4)
		size = sizeof(value);
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		value <<= 64 - 8 * size;
	add_field(sink, conversion, (const char *)&value, size, '\0');
}

void sonde_format_value(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			union sonde_value value)
{
	switch (conversion->letter) {
	case 'd':
	case 'i':
		format_number(sink, conversion, sign_of(conversion, value.l), magnitude(value.l));
		break;
	case 'o':
	case 'p':
	case 'u':
	case 'x':
	case 'X':
		format_number(sink, conversion, base_prefix(conversion), value.l);
		break;
	case 's':
		format_string(sink, conversion, value.s);
		break;
	case 'c':
		format_character(sink, conversion, (u8)value.l);
		break;
	case 'b':
		format_binary(sink, conversion, value.l);
		break;
	case '%':
		sonde_sink_add(sink, "%", 1);
		break;
	default:
		break;
	}
}

void sonde_format_memory(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			 const u8 *bytes, u32 size)
{
	static const struct sonde_conversion hex = { .precision = 2, .letter = 'x' };

	if (conversion->letter == 'm') {
		add_field(sink, conversion, (const char *)bytes, size, ' ');
	} else {
		pad_before(sink, conversion, 2 * (s64)size, ' ');
		for (u32 i = 0; i < size; i++)
			format_number(sink, &hex, "", bytes[i]);
		pad_after(sink, conversion, 2 * (s64)size, ' ');
	}
	terminate(sink, conversion);
}

void sonde_format_reading(struct sonde_sink *sink, const char *format,
			  const union sonde_value *values, sonde_memory_fn *add_memory,
			  void *context)
{
	while (*format) {
		struct sonde_conversion conversion;
		const char *text = format;

		while (*format && *format != '%')
			format++;
		sonde_sink_add(sink, text, format - text);
		if (!*format)
			break;
		format = sonde_format_parse(format + 1, &conversion);
		if (conversion.width == SONDE_FORMAT_STAR)
			sonde_conversion_set_width(&conversion, values++->l);
		if (conversion.precision == SONDE_FORMAT_STAR)
			sonde_conversion_set_precision(&conversion, values++->l);
		if (conversion.letter == '%')
			sonde_sink_add(sink, "%", 1);
		else if (add_memory && lower_case(conversion.letter) == 'm')
			add_memory(sink, &conversion, (u64)values++->l, context);
		else if (conversion.letter)
			sonde_format_value(sink, &conversion, *values++);
	}
}

void sonde_format(struct sonde_sink *sink, const char *format, const union sonde_value *values)
{
	sonde_format_reading(sink, format, values, NULL, NULL);
}
