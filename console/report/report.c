// SPDX-License-Identifier: GPL-2.0
#include "console/report/report.h"

#include "console/format/json.h"
#include "console/format/sheet.h"
#include "lib/log.h"

#define DEFAULT_ROWS 40

static const struct report_kind *const kinds[] = {
	&latency_report, &calls_report, &profile_report, &off_cpu_report, &top_report,
	&stat_report,	 &mem_report,	&heap_report,	 &locks_report,	  &table_report,
	&rows_report,	 &trace_report, &wall_report,
};

const struct report_kind *report_kind_find(const char *name, struct failure *why)
{
	STRBUF(names);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (streq(kinds[i]->name, name))
			return kinds[i];
		strbuf_addf(&names, "%s%s", i ? ", " : "", kinds[i]->name);
	}
	failure_set(why, "there is no report '%s'", name);
	failure_set_remedy(why, "the reports are: %s", names.data);
	return NULL;
}

const struct row_type *report_expected_row(const struct report_kind *kind, const char *name)
{
	for (const struct row_type *type = kind->rows; type && type->name; type++)
		if (streq(type->name, name))
			return type;
	return NULL;
}

static const char *noun_of(enum value_kind kind)
{
	if (kind == VALUE_NUMBER || kind == VALUE_STRING)
		return kind == VALUE_NUMBER ? "a number" : "a string";
	return kind == VALUE_STACK ? "a stack" : "a statistic";
}

int report_check_row(const struct report_kind *kind, const struct row_type *type,
		     struct failure *why)
{
	const struct row_type *expected = report_expected_row(kind, type->name);
	struct column given;

	if (!expected)
		return 0;
	each_column(wanted, expected) {
		autofree char *name = xasprintf("%.*s", wanted.name_len, wanted.name);

		if (column_find(type, name, &given) && given.kind == wanted.kind)
			continue;
		failure_set(why, "the report '%s' needs %s named '%s' in each row '%s'", kind->name,
			    noun_of(wanted.kind), name, type->name);
		return remedy(why, "add that value, or give the row another name");
	}
	return 0;
}

static int find_grouping(const char *name)
{
	for (int i = 0; grouping_names[i]; i++)
		if (streq(grouping_names[i], name))
			return i;
	return -1;
}

int report_check_setting(const struct report_kind *kind, const struct row *settings,
			 const struct column *setting, struct failure *why)
{
	autofree char *name = xasprintf("%.*s", setting->name_len, setting->name);
	const struct value *value = &settings->values[setting->index];
	struct column known;

	if (!column_find(&kind->settings, name, &known)) {
		failure_set(why, "the report '%s' has no setting '%s'", kind->name, name);
		if (*kind->settings.text)
			failure_set_remedy(why, "it has these: %.*s",
					   (int)strlen(kind->settings.text) - 1,
					   kind->settings.text);
		return -1;
	}
	if (known.kind != setting->kind)
		return fail(why, "the setting '%s' takes %s", name, noun_of(known.kind));
	if (known.kind == VALUE_NUMBER && value->number < 0)
		return fail(why, "the setting '%s' cannot be negative", name);
	if (streq(name, "by") && find_grouping(value->string) < 0)
		return fail(why, "the setting 'by' takes what --by does, such as \"function\"");
	return 0;
}

/* A report that does not group by itself is made once for each host or container. */
static bool can_split(const struct report_kind *kind, const struct view *view)
{
	return (kind->row || view->is_served) && !format_is_closed(view->format) &&
	       !view->is_whole &&
	       (view->grouping == BY_HOST ||
		(view->grouping == BY_CONTAINER && kind->has_containers));
}

static int check_view(const struct report_kind *kind, const struct view *view, struct failure *why)
{
	const struct {
		const char *option, *setting;
		bool is_given;
	} options[] = {
		{ "--by", "by", view->has_grouping && !can_split(kind, view) },
		{ "--rows", "rows", view->rows && !view->is_whole && !view->is_served },
		{ "--call-graph", "call_graph", view->call_graph },
		{ "--annotate", "annotate", view->annotate },
		{ "--total", "total", view->total },
	};
	struct column column;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].is_given &&
		    !column_find(&kind->settings, options[i].setting, &column))
			return fail(why, "%s%s%s is not for the report '%s'", options[i].option,
				    i ? "" : "=", i ? "" : grouping_names[view->grouping],
				    kind->name);
	if (format_is_graph(view->format) && !kind->graph) {
		failure_set(why, "the report '%s' has no stacks to show as %s", kind->name,
			    format_names[view->format]);
		return remedy(why, "use --format=text or --format=json");
	}
	if (view->format == OUTPUT_TRACE_EVENT && kind != &trace_report) {
		failure_set(why, "the report '%s' has no timeline to show as %s", kind->name,
			    format_names[view->format]);
		return remedy(why, "that takes sonde trace");
	}
	if (view->annotate && view->format != OUTPUT_TEXT)
		return fail(why, "--annotate is for text; --by=line gives the lines in JSON");
	return 0;
}

const struct report_kind *report_kind_for_view(const struct report_kind *kind,
					       const struct view *view, struct failure *why)
{
	if (kind->whole &&
	    (view->is_whole || (view->is_of_many && !kind->row) || check_view(kind, view, why)))
		kind = kind->whole;
	return check_view(kind, view, why) ? NULL : kind;
}

static void complete_view(struct view *view, const struct row *settings)
{
	int grouping = find_grouping(row_string(settings, "by"));

	if (view->is_whole)
		return;
	if (!view->has_grouping && grouping >= 0)
		view->grouping = grouping;
	view->rows = view->rows ?: row_number(settings, "rows");
	view->call_graph |= row_number(settings, "call_graph") != 0;
	view->annotate |= row_number(settings, "annotate") && view->format == OUTPUT_TEXT;
}

struct report *report_create(const struct report_kind *kind, const struct view *view,
			     const struct row *settings, struct failure *why)
{
	struct view complete = *view;
	struct report *report;

	complete_view(&complete, settings);
	kind = report_kind_for_view(kind, &complete, why);
	if (!kind)
		return NULL;
	report = xzalloc(kind->size);
	report->kind = kind;
	report->view = complete;
	report->host = "";
	report->settings = row_copy(&report->arena, settings);
	if (kind->init)
		kind->init(report);
	return report;
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	if (report->kind->deinit)
		report->kind->deinit(report);
	arena_deinit(&report->arena);
	free(report);
}

void *report_entry(struct report *report, struct table *table, size_t size, const char *format, ...)
{
	va_list args;
	void *entry;
	STRBUF(key);

	va_start(args, format);
	strbuf_vaddf(&key, format, args);
	va_end(args);
	entry = table_get(table, strbuf_str(&key));
	if (!entry) {
		entry = arena_alloc(&report->arena, size);
		table_set(&report->arena, table, arena_strdup(&report->arena, strbuf_str(&key)),
			  entry);
	}
	return entry;
}

struct finding *report_add_finding(struct report *report, struct findings *findings,
				   const char *name, const char *object)
{
	vec_push(&report->arena, findings, { .name = name, .object = object });
	return &vec_last(findings);
}

void report_add_figure(struct report *report, struct finding *finding, const char *name, s64 value)
{
	vec_push(&report->arena, &finding->figures, { name, value });
}

static const char *pod_of(const struct report *report, const char *id)
{
	return (report->pods ? table_get(report->pods, id) : NULL) ?: "";
}

const char *report_container_text(const struct report *report, struct arena *arena, const char *id)
{
	const char *pod = pod_of(report, id);

	return *id ? arena_printf(arena, "%.12s%s%s", id, *pod ? " " : "", pod) : "(no container)";
}

void report_add_container(const struct report *report, const char *id, struct strbuf *json)
{
	json_add_member(json, "container", id);
	json_add_member(json, "pod", *pod_of(report, id) ? pod_of(report, id) : NULL);
}

uint32_t rows_shown(const struct view *view, uint32_t count)
{
	return MIN(count, view->rows > 0 ? view->rows : DEFAULT_ROWS);
}

void note_rows_left(uint32_t left, struct strbuf *out)
{
	if (left)
		strbuf_addf(out, "... and %u more row%s; --rows=N shows more\n", left,
			    plural(left));
}

void warn_of_no_calls(const struct report *report)
{
	bool is_confined = row_number(&report->run, "is_confined") &&
			   !row_number(&report->settings, "all_processes");

	log_warning(
		"no call was seen: the code did not run, was inlined, or did not return in time%s",
		is_confined ? "; --all-processes also counts calls outside the target" : "");
}
