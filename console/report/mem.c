// SPDX-License-Identifier: GPL-2.0
/* Which data was accessed, and from where. */
#include "console/format/json.h"
#include "console/format/sheet.h"
#include "console/report/report.h"
#include "lib/log.h"

#define PLACES_SHOWN 3

struct accessor {
	const char *function, *line;
	s64 samples;
};

struct datum {
	const char *event, *precision, *symbol;
	bool is_variable;
	s64 samples;
	VEC(struct accessor *) origins;
};

struct mem {
	struct report report;
	struct table by_name, accessors;
	VEC(struct datum *) data;
	s64 samples;
};

static struct datum *datum_of(struct mem *mem, const struct row *row)
{
	const char *event = row_string(row, "event"), *symbol = row_string(row, "data");
	bool is_variable = row_number(row, "is_variable");
	struct arena *arena = &mem->report.arena;
	struct datum *datum = report_entry(&mem->report, &mem->by_name, sizeof(*datum),
					   "%d %zu %s%s", is_variable, KEY_PART(event), symbol);

	if (!datum->event) {
		*datum = (struct datum){ arena_strdup(arena, event),
					 arena_strdup(arena, row_string(row, "precision")),
					 arena_strdup(arena, symbol), .is_variable = is_variable };
		vec_push(arena, &mem->data, datum);
	}
	return datum;
}

static void add_samples(struct mem *mem, const struct row *row)
{
	const char *function = row_string(row, "function"), *line = row_string(row, "line");
	struct datum *datum = datum_of(mem, row);
	struct arena *arena = &mem->report.arena;
	struct accessor *origin = report_entry(&mem->report, &mem->accessors, sizeof(*origin),
					       "%p %zu %s%s", datum, KEY_PART(function), line);
	s64 samples = row_number(row, "samples");

	if (!origin->function) {
		origin->function = *function ? arena_strdup(arena, function) : "[unknown]";
		origin->line = arena_strdup(arena, line);
		vec_push(arena, &datum->origins, origin);
	}
	origin->samples = wrapping_add(origin->samples, samples);
	datum->samples = wrapping_add(datum->samples, samples);
	mem->samples = wrapping_add(mem->samples, samples);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why __maybe_unused)
{
	if (row_is(row, ROW_NAMED, "accesses"))
		add_samples(report_of(report, struct mem), row);
	return 0;
}

static const char *kind_of(const struct datum *datum)
{
	if (datum->is_variable)
		return "variable";
	if (streq(datum->symbol, "[heap]"))
		return "heap";
	return streq(datum->symbol, "[stack]") ? "stack" : "mapping";
}

static void add_json(const struct datum *datum, struct strbuf *out)
{
	strbuf_addc(out, '{');
	json_add_member(out, "event", datum->event);
	json_add_member(out, "precision", datum->precision);
	json_add_member(out, "symbol", datum->symbol);
	json_add_member(out, "kind", kind_of(datum));
	json_add_number(out, "samples", datum->samples);
	strbuf_adds(out, ",\"from\":[");
	vec_each(origin, &datum->origins) {
		json_open_element(out);
		json_add_member(out, "function", origin->function);
		json_add_member(out, "line", *origin->line ? origin->line : NULL);
		json_add_number(out, "samples", origin->samples);
		strbuf_addc(out, '}');
	}
	strbuf_adds(out, "]}\n");
}

static void add_rows(const struct mem *mem, struct sheet *sheet, const struct datum *datum)
{
	sheet_number(sheet, datum->samples);
	sheet_cell(sheet, "%.1f%%", 100.0 * (double)datum->samples / (double)mem->samples);
	sheet_cell(sheet, "%s", datum->event);
	sheet_cell(sheet, "%s", datum->symbol);
	vec_each(origin, &datum->origins) {
		for (uint32_t i = 1; origin_index && i < sheet->columns.n; i++)
			sheet_cell(sheet, "%s", "");
		if (origin_index == PLACES_SHOWN) {
			sheet_cell(sheet, "and %u more", datum->origins.n - PLACES_SHOWN);
			break;
		}
		sheet_cell(sheet, "%s%s%s (%lld)", origin->function, *origin->line ? " at " : "",
			   basename(origin->line), origin->samples);
	}
}

static void add_text(const struct mem *mem, struct strbuf *out)
{
	uint32_t shown = rows_shown(&mem->report.view, mem->data.n);
	struct table events = {};
	SHEET(sheet);

	vec_each(datum, &mem->data)
		table_set(&sheet.arena, &events, datum->event, datum);
	table_each(entry, &events) {
		const char *precision = ((struct datum *)entry.value)->precision;

		add_printable(out, arena_printf(&sheet.arena, "Samples of %s, with precision %s",
						entry.key, precision));
		strbuf_adds(out, streq(precision, "page-fault") ?
					 ": only a page's first touch is seen\n" :
					 "\n");
	}
	strbuf_addc(out, '\n');
	sheet_headings(&sheet, "SAMPLES|SHARE|<EVENT|<DATA|<FROM");
	for (uint32_t i = 0; i < shown; i++)
		add_rows(mem, &sheet, mem->data.v[i]);
	sheet_print(&sheet, 0, out);
	note_rows_left(mem->data.n - shown, out);
}

static int busiest_first(const void *a, const void *b)
{
	const struct datum *left = *(struct datum **)a, *right = *(struct datum **)b;

	return COMPARE(right->samples, left->samples) ?: strcmp(left->symbol, right->symbol);
}

static int busiest_origin_first(const void *a, const void *b)
{
	const struct accessor *left = *(struct accessor **)a, *right = *(struct accessor **)b;
	int order =
		COMPARE(right->samples, left->samples) ?: strcmp(left->function, right->function);

	return order ?: strcmp(left->line, right->line);
}

static void finish(struct report *report, bool is_whole)
{
	struct mem *mem = report_of(report, struct mem);

	vec_sort(&mem->data, busiest_first);
	vec_each(datum, &mem->data)
		vec_sort(&datum->origins, busiest_origin_first);
	if (!mem->data.n && is_whole)
		log_warning(
			"no samples: nothing ran, or only page faults can be sampled here and all "
			"memory had been touched before; start the program with -c");
}

static void render(struct report *report, struct strbuf *out)
{
	const struct mem *mem = report_of(report, struct mem);

	if (report_is_json(report)) {
		vec_each(datum, &mem->data)
			add_json(datum, out);
	} else if (mem->data.n) {
		add_text(mem, out);
	}
}

static void find(struct report *report, struct findings *findings)
{
	vec_each(datum, &report_of(report, struct mem)->data)
		report_add_figure(report,
				  report_add_finding(report, findings, datum->symbol, datum->event),
				  "samples", datum->samples);
}

static const struct row_type rows[] = {
	EXPECTED_ROW("accesses", "samples event precision data is_variable function line ",
		     "lssslss"),
	{},
};

const struct report_kind mem_report = {
	.name = "mem",
	.size = sizeof(struct mem),
	.rows = rows,
	.settings = SETTINGS("rows ", "l"),
	.row = take_row,
	.finish = finish,
	.render = render,
	.findings = find,
};
