// SPDX-License-Identifier: GPL-2.0
/* sonde mem: which data is being accessed, and from where? */
#include "cli/commands/builtin.h"
#include "lib/log.h"
#include "runtime/console/report/sheet.h"

#define CPU_RATE "sample(10007)"
#define FAULT_RATE "sample(1)"
#define PLACES_SHOWN 3

struct accessor {
	const char *function, *line;
	s64 samples;
};

struct datum {
	const char *event, *precision, *symbol;
	bool is_variable;
	s64 samples;
	VEC(struct accessor) origins; /* the busiest first */
};

static struct {
	struct arena *arena;
	const struct options *options;
	struct table by_name;
	VEC(struct datum *) data;
	s64 samples;
} mem;

static int plan_mem(struct plan *plan, struct failure *why __maybe_unused)
{
	const struct options *options = plan->options;
	STRBUF(points);

	mem.arena = plan->arena;
	mem.options = options;
	vec_each(event, &options->question.events)
		strbuf_addf(
			&points, "%s%s", points.len ? ", " : "",
			plan_sampler(plan, event, strstr(event, "faults") ? FAULT_RATE : CPU_RATE));
	if (!points.len)
		strbuf_addf(&points, "%s, %s?", plan_sampler(plan, "mem-loads", CPU_RATE),
			    plan_sampler(plan, "mem-stores", CPU_RATE));
	plan_define(plan, "samples", "%s", points.data);
	/* The lines of all programs on a machine would take too long to load. */
	plan_define(plan, "lines", "%d", has_target(options) && !options->question.all_processes);
	return 0;
}

static const char *copy_of(const struct print *print, u32 index)
{
	return arena_strdup(mem.arena, print_string(print, index));
}

static bool on_print(const struct print *print, struct strbuf *out __maybe_unused)
{
	struct datum *datum;
	const char *key;

	if (!print_is(print, "samples", "lssslss"))
		return false;
	key = arena_printf(mem.arena, "%lld %s %s", print_number(print, 4), print_string(print, 1),
			   print_string(print, 3));
	datum = table_get(&mem.by_name, key);
	if (!datum) {
		datum = arena_new(mem.arena, struct datum);
		*datum = (struct datum){ copy_of(print, 1), copy_of(print, 2), copy_of(print, 3),
					 .is_variable = print_number(print, 4) };
		table_set(mem.arena, &mem.by_name, key, datum);
		vec_push(mem.arena, &mem.data, datum);
	}
	vec_push(mem.arena, &datum->origins,
		 { *print_string(print, 5) ? copy_of(print, 5) : "[unknown]", copy_of(print, 6),
		   print_number(print, 0) });
	datum->samples += print_number(print, 0);
	mem.samples += print_number(print, 0);
	return true;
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
		strbuf_adds(out, origin_index ? ",{" : "{");
		json_add_member(out, "function", origin.function);
		json_add_member(out, "line", *origin.line ? origin.line : NULL);
		json_add_number(out, "samples", origin.samples);
		strbuf_addc(out, '}');
	}
	strbuf_adds(out, "]}\n");
}

static void add_rows(struct sheet *sheet, const struct datum *datum)
{
	sheet_number(sheet, datum->samples);
	sheet_cell(sheet, "%.1f%%", 100.0 * (double)datum->samples / (double)mem.samples);
	sheet_cell(sheet, "%s", datum->event);
	sheet_cell(sheet, "%s", datum->symbol);
	vec_each(origin, &datum->origins) {
		for (uint32_t i = 1; origin_index && i < sheet->columns.n; i++)
			sheet_cell(sheet, "%s", "");
		if (origin_index == PLACES_SHOWN) {
			sheet_cell(sheet, "and %u more", datum->origins.n - PLACES_SHOWN);
			break;
		}
		sheet_cell(sheet, "%s%s%s (%lld)", origin.function, *origin.line ? " at " : "",
			   basename(origin.line), origin.samples);
	}
}

static void add_text(struct strbuf *out)
{
	uint32_t shown = rows_shown(mem.options, mem.data.n);
	struct table events = {};
	SHEET(sheet);

	vec_each(datum, &mem.data)
		table_set(mem.arena, &events, datum->event, datum);
	table_each(entry, &events) {
		const char *precision = ((struct datum *)entry.value)->precision;

		strbuf_addf(out, "Samples of %s, with precision %s%s\n", entry.key, precision,
			    streq(precision, "page-fault") ? ": only a page's first touch is seen" :
							     "");
	}
	strbuf_addc(out, '\n');
	sheet_headings(&sheet, "SAMPLES|SHARE|<EVENT|<DATA|<FROM");
	for (uint32_t i = 0; i < shown; i++)
		add_rows(&sheet, mem.data.v[i]);
	sheet_print(&sheet, 0, out);
	note_rows_left(mem.data.n - shown, out);
}

static int busiest_first(const void *a, const void *b)
{
	const struct datum *left = *(struct datum **)a, *right = *(struct datum **)b;

	return COMPARE(right->samples, left->samples) ?: strcmp(left->symbol, right->symbol);
}

static void finish(bool is_whole, struct strbuf *out)
{
	vec_sort(&mem.data, busiest_first);
	if (!mem.data.n && !is_whole)
		return;
	if (!mem.data.n)
		log_warning(
			"no samples: nothing ran, or only page faults can be sampled here and all "
			"memory had been touched before; start the program with -c");
	else if (mem.options->run.format == OUTPUT_TEXT)
		add_text(out);
	else
		vec_each(datum, &mem.data)
			add_json(datum, out);
}

const struct builtin mem_command = {
	.name = "mem",
	.summary = "which data is being accessed, and from where?",
	.options = " event hz period all-processes rows ",
	.plan = plan_mem,
	.listener = { .print = on_print, .finish = finish },
};
