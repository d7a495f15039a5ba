// SPDX-License-Identifier: GPL-2.0
/* Checks every row of a manifest once, so that nothing else in the console has to. */
#include <ctype.h>

#include "runtime/abi/format.h"
#include "runtime/console/calls.h"
#include "runtime/console/module.h"

#define MAX_CALL_DEPTH 1000

static bool text_ok(const struct module *module, sonde_text text)
{
	return text < module->strings.n;
}

static bool site_ok(const struct module *module, const struct sonde_site *site)
{
	return site->source < SONDE_N_SOURCES && text_ok(module, site->point) &&
	       text_ok(module, site->name) && text_ok(module, site->function) &&
	       text_ok(module, site->object) && text_ok(module, site->symbol) &&
	       text_ok(module, site->build_id) &&
	       (site->source != SONDE_SOURCE_UPROBE ||
		(u64)site->param[SONDE_PARAM_NAME] < module->strings.n);
}

static bool place_ok(const struct module *module, const struct sonde_place_row *place)
{
	return text_ok(module, place->file) && text_ok(module, place->excerpt);
}

static bool global_ok(const struct module *module, const struct sonde_global_row *global)
{
	return text_ok(module, global->name) && global->type <= SONDE_STAT;
}

static bool call_ok(const struct module *module, const struct sonde_call_row *call)
{
	const char *signature;

	if (!text_ok(module, call->library) || !text_ok(module, call->symbol) ||
	    !text_ok(module, call->signature))
		return false;
	signature = module_text(module, call->signature);
	return *signature && !signature[strspn(signature, "lius")] &&
	       strlen(signature) <= 1 + MAX_CALL_PARAMETERS;
}

static char kind_of_c_type(char letter)
{
	return letter == 's' ? 's' : 'l';
}

/* Steps over one value or call in a format's values, and returns its letter; NUL if it is bad. */
static char take_value(const struct module *module, const char **values, int depth)
{
	const char *signature;
	unsigned long call;
	char *colon;

	if (**values != '(')
		return **values && strchr("lsm", **values) ? *(*values)++ : '\0';
	call = strtoul(*values + 1, &colon, 10);
	if (*colon != ':' || call >= module->calls.n || depth == MAX_CALL_DEPTH)
		return '\0';
	*values = colon + 1;
	signature = module_text(module, module->calls.v[call].signature);
	for (const char *parameter = signature + 1; *parameter; parameter++)
		if (take_value(module, values, depth + 1) != kind_of_c_type(*parameter))
			return '\0';
	return *(*values)++ == ')' ? kind_of_c_type(*signature) : '\0';
}

static bool conversion_ok(const struct module *module, const struct sonde_conversion *conversion,
			  const char **values)
{
	char letter = conversion->letter;

	if (!letter || !strchr(SONDE_FORMAT_CONVERSIONS, letter) ||
	    conversion->width > SONDE_FORMAT_MAX_WIDTH ||
	    conversion->precision > SONDE_FORMAT_MAX_WIDTH)
		return false;
	if (letter == '%')
		return true;
	if (conversion->width == SONDE_FORMAT_STAR && take_value(module, values, 0) != 'l')
		return false;
	if (tolower(letter) == 'm')
		return take_value(module, values, 0) == 'm';
	if (conversion->precision == SONDE_FORMAT_STAR && take_value(module, values, 0) != 'l')
		return false;
	return take_value(module, values, 0) == kind_of_c_type(letter);
}

static bool printf_ok(const struct module *module, const char *format, const char *values)
{
	struct sonde_conversion conversion;

	while ((format = strchr(format, '%'))) {
		format = sonde_format_parse(format + 1, &conversion);
		if (!conversion_ok(module, &conversion, &values))
			return false;
	}
	return !*values;
}

static bool hist_ok(const struct sonde_part *hist)
{
	if (hist->kind == SONDE_PART_HIST_LOG)
		return hist->n_words == SONDE_HIST_LOG_WORDS;
	return hist->kind == SONDE_PART_HIST_LINEAR && hist->step > 0 && hist->low <= hist->high &&
	       hist->n_words >= 3 && hist->n_words <= SONDE_HIST_LINEAR_MAX_WORDS &&
	       ((u64)hist->high - (u64)hist->low) / (u64)hist->step == hist->n_words - 3;
}

static bool format_ok(const struct module *module, const struct sonde_format_row *format)
{
	const char *values;

	if (!text_ok(module, format->text) || !text_ok(module, format->values) ||
	    !text_ok(module, format->name))
		return false;
	values = module_text(module, format->values);
	if (format->kind == SONDE_FORMAT_TEXT)
		return printf_ok(module, module_text(module, format->text), values);
	if (values[strspn(values, "ls")])
		return false;
	switch (format->kind) {
	case SONDE_FORMAT_HISTOGRAM:
		return hist_ok(&format->hist);
	case SONDE_FORMAT_GLOBAL:
		return *values;
	default:
		return format->kind == SONDE_FORMAT_AGGREGATE ||
		       format->kind == SONDE_FORMAT_GLOBAL_AGGREGATE;
	}
}

const char *module_bad_table(const struct module *module)
{
	if (!module->strings.n || module->strings.v[0] || module->strings.v[module->strings.n - 1])
		return "string table";
	/* Newer limits may be missing. Only this one is needed, and the others are for messages. */
	if (module->limits.n <= SONDE_MAXSTRINGLEN)
		return "table of limits";
	for (u32 i = 0; i < module->sites.n; i++)
		if (!site_ok(module, &module->sites.v[i]))
			return "probe site";
	for (u32 i = 0; i < module->places.n; i++)
		if (!place_ok(module, &module->places.v[i]))
			return "source location";
	for (u32 i = 0; i < module->globals.n; i++)
		if (!global_ok(module, &module->globals.v[i]))
			return "global";
	for (u32 i = 0; i < module->calls.n; i++)
		if (!call_ok(module, &module->calls.v[i]))
			return "library function";
	for (u32 i = 0; i < module->formats.n; i++)
		if (!format_ok(module, &module->formats.v[i]))
			return "format";
	return NULL;
}
