// SPDX-License-Identifier: GPL-2.0
/*
 * A machine stands out if a figure of it is a multiple of the median machine's, for something that
 * makes up a good share of its own results. Too few calls or samples tell nothing.
 */
#include "console/report/outliers.h"

#include "console/format/sheet.h"

#define LEAST_FACTOR 2
#define LEAST_SHARE 0.05
#define LEAST_COUNT 10
#define MAX_NAMED 10

/* What the machines have of one figure of one finding. */
struct sample {
	VEC(s64) values;
	bool is_sorted;
};

struct reading {
	const char *host;
	const struct finding *finding;
	struct figure figure;
	struct sample *sample;
	s64 median;
};

struct comparison {
	struct arena arena;
	const struct report_kind *kind;
	struct table samples;
	VEC(struct reading) readings; /* those that could stand out */
	u32 n_hosts;
};

static bool is_telling(struct comparison *comparison, const struct figure *figure, bool is_first)
{
	const char *names = comparison->kind->telling_figures;

	return names ? strstr(names, arena_printf(&comparison->arena, " %s ", figure->name)) !=
			       NULL :
		       is_first;
}

static bool rests_on_enough(const struct finding *finding)
{
	vec_each(figure, &finding->figures)
		if (streq(figure.name, "count") || streq(figure.name, "total_samples"))
			return figure.value >= LEAST_COUNT;
	return true;
}

static void add_finding(struct comparison *comparison, const char *host,
			const struct finding *finding, bool matters)
{
	struct arena *arena = &comparison->arena;

	vec_each(figure, &finding->figures) {
		const char *key;
		struct sample *sample;

		if (!is_telling(comparison, &figure, !figure_index))
			continue;
		key = arena_printf(arena, "%s %zu %s%s", figure.name, KEY_PART(finding->object),
				   finding->key ?: finding->name);
		sample = table_get(&comparison->samples, key) ?: arena_new(arena, struct sample);
		table_set(arena, &comparison->samples, key, sample);
		vec_push(arena, &sample->values, figure.value);
		if (matters)
			vec_push(arena, &comparison->readings,
				 { host, finding, figure, .sample = sample });
	}
}

static void add_host(struct comparison *comparison, const char *host, struct report *report)
{
	struct findings findings = {};
	double total = 0;

	report->kind->findings(report, &findings);
	comparison->n_hosts++;
	vec_each_ref(finding, &findings)
		total += finding->figures.n ? (double)finding->figures.v[0].value : 0;
	vec_each_ref(finding, &findings)
		if (finding->figures.n)
			add_finding(comparison, host, finding,
				    (double)finding->figures.v[0].value >= total * LEAST_SHARE &&
					    rests_on_enough(finding));
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const s64 *)a, *(const s64 *)b);
}

/* A machine without the finding has none of a sum, but has no percentile at all. */
static s64 median_of(const struct comparison *comparison, struct sample *sample)
{
	u32 n = comparison->kind->telling_figures ? sample->values.n : comparison->n_hosts;
	u32 n_zeroes = n - MIN(n, sample->values.n), middle = (n - 1) / 2;

	if (!sample->is_sorted)
		vec_sort(&sample->values, compare_values);
	sample->is_sorted = true;
	return middle < n_zeroes ? 0 : sample->values.v[middle - n_zeroes];
}

static double factor_of(const struct reading *reading)
{
	return (double)reading->figure.value / (double)MAX(reading->median, 1);
}

static int farthest_first(const void *a, const void *b)
{
	return COMPARE(factor_of(b), factor_of(a));
}

static const char *value_text(struct arena *arena, const char *figure, s64 value)
{
	return ends_with(figure, "_ns") ? time_text(arena, value) :
					  arena_printf(arena, "%lld", value);
}

static void describe(struct arena *arena, const struct reading *reading, struct strbuf *out)
{
	const char *name = reading->figure.name;

	add_printable(
		out,
		arena_printf(arena, "%s stands out: %s has %.*s %s, and %s on the median machine",
			     reading->host, reading->finding->name,
			     (int)(strlen(name) - (ends_with(name, "_ns") ? strlen("_ns") : 0)),
			     name, value_text(arena, name, reading->figure.value),
			     value_text(arena, name, reading->median)));
	strbuf_addc(out, '\n');
}

void outliers_name(const struct parts *parts, struct strbuf *out)
{
	struct comparison comparison = {};
	struct table named = {};

	if (!parts->whole || parts->are_shown)
		return;
	comparison.kind = parts->whole->kind;
	table_each(entry, &parts->reports)
		add_host(&comparison, entry.key, entry.value);
	vec_each_ref(reading, &comparison.readings)
		reading->median = median_of(&comparison, reading->sample);
	vec_sort(&comparison.readings, farthest_first);
	vec_each_ref(reading, &comparison.readings) {
		if (factor_of(reading) < LEAST_FACTOR || table_get(&named, reading->host))
			continue;
		table_set(&comparison.arena, &named, reading->host, reading);
		if (named.entries.n <= MAX_NAMED)
			describe(&comparison.arena, reading, out);
	}
	if (named.entries.n > MAX_NAMED)
		strbuf_addf(out, "... and %u more; --by=host shows each\n",
			    named.entries.n - MAX_NAMED);
	arena_deinit(&comparison.arena);
}
