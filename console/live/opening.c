// SPDX-License-Identifier: GPL-2.0
#include "console/live/opening.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "console/rows/facts.h"
#include "lib/log.h"
#include "lib/probed.h"
#include "lib/proc.h"

static const char *place_text(struct arena *arena, const struct module *module, u32 number)
{
	const struct sonde_place_row *place = number ? &module->places.v[number - 1] : NULL;

	if (!place)
		return module->path;
	return arena_printf(arena, "%s:%u:%u", module_text(module, place->file), place->line,
			    place->column);
}

static int blame(struct arena *arena, const struct module *module, u32 place, struct failure *why)
{
	return failed_at(why, place_text(arena, module, place));
}

static const char *report_name(const struct module *module)
{
	if (module->settings.n)
		return module_text(module, module->settings.v[0].string);
	for (u32 i = 0; i < module->formats.n; i++)
		if (module->formats.v[i].kind == SONDE_FORMAT_ROW)
			return rows_report.name;
	return "";
}

struct settings {
	struct arena *arena;
	struct strbuf names, kinds;
	VEC(struct value) values;
};

static void add_setting(struct settings *settings, const char *name, enum value_kind kind,
			struct value value)
{
	strbuf_addf(&settings->names, "%s ", name);
	strbuf_addc(&settings->kinds, (char)kind);
	vec_push(settings->arena, &settings->values, value);
}

/* Of two with one name, the first counts. */
static void add_view(struct settings *settings, const struct view *view)
{
	if (view->has_grouping)
		add_setting(settings, "by", VALUE_STRING,
			    (struct value){ .string = grouping_names[view->grouping] });
	if (view->rows)
		add_setting(settings, "rows", VALUE_NUMBER, (struct value){ .number = view->rows });
	if (view->call_graph)
		add_setting(settings, "call_graph", VALUE_NUMBER, (struct value){ .number = 1 });
	if (view->annotate)
		add_setting(settings, "annotate", VALUE_NUMBER, (struct value){ .number = 1 });
	if (view->merges)
		add_setting(settings, "merge", VALUE_NUMBER, (struct value){ .number = 1 });
}

static struct row settings_of(struct arena *arena, const struct module *module,
			      const struct view *view)
{
	struct row_type *type = arena_new(arena, struct row_type);
	struct settings settings = { .arena = arena };

	add_view(&settings, view);
	for (u32 i = 1; i < module->settings.n; i++) {
		const struct sonde_setting_row *row = &module->settings.v[i];
		const char *name = module_text(module, row->name);

		if (row->type == SONDE_STRING)
			add_setting(&settings, name, VALUE_STRING,
				    (struct value){ .string = module_text(module, row->string) });
		else
			add_setting(&settings, name, VALUE_NUMBER,
				    (struct value){ .number = row->number });
	}
	*type = (struct row_type){ .kind = ROW_SETTINGS,
				   .name = report_name(module),
				   .text = arena_strdup(arena, strbuf_str(&settings.names)),
				   .kinds = arena_strdup(arena, strbuf_str(&settings.kinds)) };
	strbuf_deinit(&settings.names);
	strbuf_deinit(&settings.kinds);
	return (struct row){ type, settings.values.v };
}

static void warn_of_unused_values(const struct report_kind *kind, const struct row_type *type,
				  const char *place)
{
	const struct row_type *expected = report_expected_row(kind, type->name);
	struct column known;

	each_column(column, type) {
		autofree char *name = xasprintf("%.*s", column.name_len, column.name);
		autofree char *word = xasprintf(" %s ", name);

		if (expected && !column_find(expected, name, &known) && !streq(name, "container") &&
		    !strstr(kind->optional_values ?: "", word))
			log_warning(
				"%s: the report '%s' does not show '%s'; a row of another name would be shown whole",
				place, kind->name, name);
	}
}

static int check_report(struct arena *arena, const struct decoder *decoder, struct failure *why)
{
	const struct module *module = decoder->module;
	const struct row settings = settings_of(arena, module, &(struct view){});
	const struct report_kind *kind = report_kind_find(settings.type->name, why);

	if (!kind)
		return blame(arena, module, module->settings.v[0].place, why);
	if (!row_type_ok(settings.type))
		return fail(why, "%s is damaged: its manifest has a bad setting", module->path);
	each_column(setting, settings.type)
		if (report_check_setting(kind, &settings, &setting, why))
			return blame(arena, module, module->settings.v[setting.index + 1].place,
				     why);
	for (u32 i = 0; i < module->formats.n; i++) {
		if (decoder->types[i].kind != ROW_NAMED)
			continue;
		if (report_check_row(kind, &decoder->types[i], why))
			return blame(arena, module, module->formats.v[i].place, why);
		warn_of_unused_values(kind, &decoder->types[i],
				      place_text(arena, module, module->formats.v[i].place));
	}
	return 0;
}

int opening_settings(struct arena *arena, const struct decoder *decoder, const struct view *view,
		     struct row *settings, struct failure *why)
{
	*settings = settings_of(arena, decoder->module, view);
	return decoder->module->settings.n ? check_report(arena, decoder, why) : 0;
}

/* Of a process not started here only the name is taken: its arguments may hold secrets. */
static const char *describe_target(struct arena *arena, const struct run_options *options)
{
	STRBUF(name);

	if (!options->pid)
		return options->command ?: options->cgroup.folder ?: "all processes";
	probed_read(arena_printf(arena, "/proc/%d/comm", options->pid), &name, NAME_MAX);
	return arena_printf(arena, "%.*s (pid %d%s)", (int)strcspn(strbuf_str(&name), "\n"),
			    strbuf_str(&name), options->pid,
			    options->other_pids.n ?
				    arena_printf(arena, ", and %u more", options->other_pids.n) :
				    "");
}

static const char *describe_host(struct arena *arena, const struct machine *machine)
{
	char host[HOST_NAME_MAX + 1] = "";

	if (machine->name)
		return machine->name;
	gethostname(host, sizeof(host));
	if (machine->ops->is_disposable)
		return arena_printf(arena, "%s, in a guest with Linux %s", host,
				    machine->kernel.release);
	return arena_strdup(arena, host);
}

struct row opening_run_fact(struct arena *arena, const struct run_options *options)
{
	bool has_target = options->command || options->pid || options->cgroup.folder;
	time_t now = time(NULL);
	const struct value values[] = {
		{ .string = describe_target(arena, options) },
		{ .string = describe_host(arena, options->machine) },
		{ .number = now },
		{ .number = localtime(&now)->tm_gmtoff },
		{ .number = has_target },
		{ .number = has_target && options->sees_all_processes },
		{ .number = !options->sees_all_processes && own_status("Uid", 1) > 0 &&
			    kernel_setting("perf_event_paranoid") >= 2 },
		{ .number = 0 },
	};

	return (struct row){ &run_fact, arena_memdup(arena, values, sizeof(values)) };
}
