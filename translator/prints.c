// SPDX-License-Identifier: GPL-2.0
/* The print family, and the checks on its formats. */
#include "runtime/abi/format.h"
#include "translator/passes.h"

#define MAX_PRINT_ARGS 128

static const struct print prints[] = {
	{ .name = "print" },
	{ .name = "println", .newline = true },
	{ .name = "printd", .delimited = true },
	{ .name = "printdln", .delimited = true, .newline = true },
	{ .name = "printf", .formatted = true },
	{ .name = "sprint", .to_string = true },
	{ .name = "sprintln", .to_string = true, .newline = true },
	{ .name = "sprintd", .to_string = true, .delimited = true },
	{ .name = "sprintdln", .to_string = true, .delimited = true, .newline = true },
	{ .name = "sprintf", .to_string = true, .formatted = true },
};

void suggest_prints(struct suggestions *near)
{
	for (size_t i = 0; i < ARRAY_SIZE(prints); i++)
		suggest(near, prints[i].name);
}

void format_argument_types(const char *format, struct strbuf *types)
{
	while ((format = strchr(format, '%'))) {
		struct sonde_conversion conversion;
		bool memory;

		format = sonde_format_parse(format + 1, &conversion);
		if (conversion.letter == '%')
			continue;
		memory = conversion.letter == 'm' || conversion.letter == 'M';
		if (conversion.width == SONDE_FORMAT_STAR)
			strbuf_addc(types, 'l');
		if (conversion.precision == SONDE_FORMAT_STAR)
			strbuf_adds(types, memory ? "n" : "l");
		if (memory)
			strbuf_addc(types, 'm');
		else
			strbuf_adds(types, conversion.letter == 's' ? "s" : "l");
	}
}

static int check_conversion(const char *start, int len, const struct sonde_conversion *conversion,
			    struct failure *why)
{
	char letter = conversion->letter;

	if (!letter || !strchr(SONDE_FORMAT_CONVERSIONS, letter) || (letter == '%' && len > 2)) {
		failure_set(why, "'%.*s' is not a conversion",
			    MIN(len - (letter < ' '), 20) + !letter, start);
		if (letter && strchr("eEfFgG", letter))
			return remedy(why,
				      "numbers are integers; fp_to_string() prints a fraction");
		return remedy(why,
			      "the conversions are %%d %%i %%u %%x %%X %%o %%p %%c %%s %%b %%m "
			      "and %%M; %%%% prints a percent sign");
	}
	if (MAX(conversion->width, conversion->precision) > SONDE_FORMAT_MAX_WIDTH)
		return fail(why, "a width or precision can be at most %d", SONDE_FORMAT_MAX_WIDTH);
	return 0;
}

static int check_format(const struct node *call, struct loc *where, struct failure *why)
{
	STRBUF(types);

	for (const char *p = call->text, *end; (p = strchr(p, '%')); p = end) {
		struct sonde_conversion conversion;

		end = sonde_format_parse(p + 1, &conversion);
		if (check_conversion(p, (int)(end - p), &conversion, why))
			return -1;
	}
	format_argument_types(call->text, &types);
	if (types.len == call->list.n)
		return 0;
	if (types.len < call->list.n)
		*where = call->list.v[types.len]->loc;
	failure_set(why, "the format takes %zu value%s, but is given %u", types.len,
		    types.len == 1 ? "" : "s", call->list.n);
	return remedy(why, "give one value for each conversion and each '*'");
}

/* Moves the format or the delimiter from the arguments to the node's text. */
static int take_text(struct node *call, struct loc *where, struct failure *why)
{
	const struct print *print = call->print;
	const struct node *first = call->list.v[0];

	*where = first->loc;
	if (first->kind != NODE_STRING) {
		failure_set(why, "the %s of %s must be a string literal",
			    print->formatted ? "format" : "delimiter", print->name);
		if (print->formatted)
			failure_set_remedy(why, "to print a string, write %s(\"%%s\", ...)",
					   print->name);
		return -1;
	}
	call->text = first->text;
	call->list.v++;
	call->list.n--;
	call->list.cap--;
	if (print->formatted)
		return check_format(call, where, why);
	return call->list.n ? 0 : fail(why, "%s needs values after its delimiter", print->name);
}

const struct print *print_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(prints); i++)
		if (streq(prints[i].name, name))
			return &prints[i];
	return NULL;
}

bool bind_print(struct diag *diag, struct node *call, const struct print *print)
{
	struct loc where = call->loc;
	struct failure why;

	call->kind = NODE_PRINT;
	call->print = print;
	call->text = "";
	if (call->list.n > MAX_PRINT_ARGS)
		failure_set(&why, "%s takes at most %d arguments", print->name, MAX_PRINT_ARGS);
	else if (!call->list.n && (!print->newline || print->delimited))
		failure_set(&why, "%s needs something to print", print->name);
	else if (!(print->formatted || print->delimited) || !take_text(call, &where, &why))
		return true;
	diag_failure(diag, where, &why);
	return false;
}
