// SPDX-License-Identifier: GPL-2.0
/* Checks every row of a manifest once, so that nothing else in the console has to. */
#include "console/live/calls.h"
#include "console/live/module.h"
#include "runtime/abi/format.h"

#define MAX_CALL_DEPTH 1000

static bool text_ok(const struct module *module, sonde_text text)
{
	return text < module->strings.n;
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
	char kinds[SONDE_MAX_PLAIN_VALUES + 1];
	const char *signature;

	if (!text_ok(module, call->library) || !text_ok(module, call->symbol) ||
	    !text_ok(module, call->signature))
		return false;
	signature = module_text(module, call->signature);
	if (*signature == 'f')
		return sonde_format_is_plain(module_text(module, call->symbol), kinds) &&
		       streq(kinds, signature + 1);
	return *signature && !signature[strspn(signature, "lius")] &&
	       strlen(signature) <= 1 + MAX_CALL_PARAMETERS;
}

static char kind_of_c_type(char letter)
{
	return letter == 's' || letter == 'f' ? 's' : 'l';
}

/* Steps over one value or call in a format's values, and returns its letter; NUL if it is bad. */
static char take_value(const struct module *module, const char **values, int depth)
{
	const char *signature;
	unsigned long call;
	char *colon;

	if (**values != '(')
		return **values && strchr("lsmtk", **values) ? *(*values)++ : '\0';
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

bool module_row_type(struct arena *arena, const struct module *module,
		     const struct sonde_format_row *format, struct row_type *type)
{
	const char *values = module_text(module, format->values);
	char *kinds = arena_alloc(arena, strlen(values) + sizeof("t"));

	*type = (struct row_type){ .kind = format->kind,
				   .name = module_text(module, format->name),
				   .text = module_text(module, format->text),
				   .kinds = kinds };
	while (*values)
		if (!(*kinds++ = take_value(module, &values, 0)))
			return false;
	if (type->kind == ROW_HISTOGRAM)
		type->hist = format->hist;
	if (type->kind == ROW_HISTOGRAM || type->kind == ROW_AGGREGATE ||
	    type->kind == ROW_GLOBAL_AGGREGATE)
		*kinds = VALUE_STATISTIC;
	return format->kind <= SONDE_FORMAT_ROW && row_type_ok(type);
}

static bool format_ok(struct arena *arena, const struct module *module,
		      const struct sonde_format_row *format)
{
	return text_ok(module, format->text) && text_ok(module, format->values) &&
	       text_ok(module, format->name) &&
	       (format->kind != SONDE_FORMAT_ROW || format->place <= module->places.n) &&
	       module_row_type(arena, module, format, &(struct row_type){});
}

static bool setting_ok(const struct module *module, const struct sonde_setting_row *setting)
{
	return text_ok(module, setting->name) && text_ok(module, setting->string) &&
	       setting->place <= module->places.n;
}

const char *module_bad_table(const struct module *module)
{
	struct arena arena __cleanup(arena_deinit) = {};

	if (!module->strings.n || module->strings.v[0] || module->strings.v[module->strings.n - 1])
		return "string table";
	/* Newer limits may be missing. Only this one is needed, and the others are for messages. */
	if (module->limits.n <= SONDE_MAXSTRINGLEN)
		return "table of limits";
	for (u32 i = 0; i < module->sites.n; i++)
		if (!sonde_site_fits(&module->sites.v[i], module->strings.n))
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
		if (!format_ok(&arena, module, &module->formats.v[i]))
			return "format";
	for (u32 i = 0; i < module->settings.n; i++)
		if (!setting_ok(module, &module->settings.v[i]))
			return "setting";
	return NULL;
}
