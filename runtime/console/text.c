// SPDX-License-Identifier: GPL-2.0
/* Shows what a script printed as text, the way SystemTap does. */
#include "runtime/console/print.h"
#include "runtime/core/format.h"

#define USUAL_SIZE 4096

static void add_string(struct sonde_sink *sink, const char *text)
{
	sonde_sink_add(sink, text, strlen(text));
}

/* Returns the first value that the conversion did not use. */
static const struct print_value *add_conversion(struct sonde_sink *sink,
						struct sonde_conversion *conversion,
						const struct print_value *value)
{
	if (conversion->letter == '%') {
		add_string(sink, "%");
		return value;
	}
	if (conversion->width == SONDE_FORMAT_STAR)
		sonde_conversion_set_width(conversion, value++->value.l);
	if (conversion->precision == SONDE_FORMAT_STAR)
		sonde_conversion_set_precision(conversion, value->kind == 'm' ? (s64)value->size :
										value++->value.l);
	if (value->kind == 'm')
		sonde_format_memory(sink, conversion, (const u8 *)value->value.s, value->size);
	else
		sonde_format_value(sink, conversion, value->value);
	return value + 1;
}

static void add_printf(struct sonde_sink *sink, const char *format,
		       const struct print_value *values)
{
	for (;;) {
		const char *percent = strchrnul(format, '%');
		struct sonde_conversion conversion;

		sonde_sink_add(sink, format, percent - format);
		if (!*percent)
			return;
		format = sonde_format_parse(percent + 1, &conversion);
		values = add_conversion(sink, &conversion, values);
	}
}

static void add_literal(struct sonde_sink *sink, const struct print_value *value)
{
	sonde_format(sink, value->kind == 's' ? "\"%s\"" : "%d", &value->value);
}

static void add_element_name(struct sonde_sink *sink, const struct print *print)
{
	u32 n_keys = print_n_keys(print);

	add_string(sink, module_text(print->module, print->format->name));
	for (u32 i = 0; i < n_keys; i++) {
		add_string(sink, i ? "," : "[");
		add_literal(sink, &print->values.v[i]);
	}
	if (n_keys)
		add_string(sink, "]");
}

static void add_summary(struct sonde_sink *sink, const struct sonde_summary *summary)
{
	if (!summary->count) {
		add_string(sink, "@count=0x0");
		return;
	}
	sonde_format(sink, "@count=%d @min=%d @max=%d @sum=%d @avg=%d",
		     (union sonde_value[]){ { summary->count },
					    { summary->min },
					    { summary->max },
					    { summary->sum },
					    { summary_average(summary) } });
}

static void add_print(struct sonde_sink *sink, const struct print *print)
{
	const char *text = module_text(print->module, print->format->text);

	switch ((enum sonde_format_kind)print->format->kind) {
	case SONDE_FORMAT_TEXT:
		add_printf(sink, text, print->values.v);
		break;
	case SONDE_FORMAT_HISTOGRAM:
		sonde_format_hist(sink, &print->format->hist, print->buckets);
		add_string(sink, text);
		break;
	case SONDE_FORMAT_AGGREGATE:
		add_summary(sink, print->summary);
		add_string(sink, text);
		break;
	case SONDE_FORMAT_GLOBAL:
		add_element_name(sink, print);
		add_string(sink, "=");
		add_literal(sink, &vec_last(&print->values));
		add_string(sink, "\n");
		break;
	case SONDE_FORMAT_GLOBAL_AGGREGATE:
		add_element_name(sink, print);
		add_string(sink, " ");
		add_summary(sink, print->summary);
		add_string(sink, "\n");
		break;
	}
}

/* A sink that was too small has counted how large it needs to be. */
void print_as_text(struct print *print, struct strbuf *out)
{
	struct sonde_sink sink = { .len = USUAL_SIZE };

	while (sink.len > sink.size) {
		sink = (struct sonde_sink){ strbuf_reserve(out, sink.len), sink.len, 0 };
		add_print(&sink, print);
	}
	strbuf_set_len(out, out->len + sink.len);
}
