// SPDX-License-Identifier: GPL-2.0
#include "console/metrics/metrics.h"

#include "console/metrics/labels.h"
#include "console/rows/facts.h"

/* Each histogram has the same buckets, so that any can be added: up to 2^N - 1 for each such N. */
#define N_POWERS 41
#define OVERFLOW_LABEL "overflow=\"true\""

struct series {
	s64 sum;
	u64 counts[]; /* of a histogram: by the bits of the value, and then of all others */
};

struct family {
	const char *source;
	bool is_histogram, is_time;
	struct table series; /* by their labels */
};

/*
 * What the rows of the commands come to. The metric is sonde_NAME. A NULL value counts the rows.
 * The labels are strings of the row, each between spaces; NULL stands for those that --by asks for.
 */
static const struct meaning {
	const char *report, *row, *value, *name, *labels;
} meanings[] = {
	{ "latency", "times", "ns", "latency", " function object value container " },
	{ "latency", "slow", NULL, "slow_calls", " function object container " },
	{ "calls", "path", "calls", "calls", " function object " },
	{ "calls", "path", "ns", "calls_self", " function object " },
	{ "calls", "pruned_calls", "calls", "calls", " function object " },
	{ "calls", "pruned_calls", "ns", "calls_self", " function object " },
	{ "profile", "sample", NULL, "samples", NULL },
	{ "top", "sample", NULL, "samples", NULL },
	{ "off-cpu", "waits", "waits", "off_cpu_waits", " command container " },
	{ "off-cpu", "waits", "ns", "off_cpu", " command container " },
	{ "off-cpu", "blocked", "waits", "off_cpu_waits", " command container " },
	{ "off-cpu", "blocked", "ns", "off_cpu", " command container " },
	{ "off-cpu", "preempted", "waits", "off_cpu_waits", " command container " },
	{ "off-cpu", "preempted", "ns", "off_cpu", " command container " },
	{ "wall", "blocked", "waits", "off_cpu_waits", " command container " },
	{ "wall", "blocked", "ns", "off_cpu", " command container " },
	{ "wall", "preempted", "waits", "off_cpu_waits", " command container " },
	{ "wall", "preempted", "ns", "off_cpu", " command container " },
	{ "wall", "running", "ns", "on_cpu", " command container " },
	{ "stat", "count", "count", "stat_events", " region event " },
	{ "stat", "region", "calls", "stat_calls", " region " },
	{ "stat", "call", NULL, "stat_calls", " region " },
	{ "mem", "accesses", "samples", "mem_samples", " event data function " },
	{ "heap", "change", "bytes", "heap_allocated_bytes", " process kind function container " },
	{ "heap", "change", "freed_bytes", "heap_freed_bytes",
	  " process kind function container " },
	{ "heap", "change", "allocations", "heap_allocations",
	  " process kind function container " },
	{ "locks", "waits", "waits", "lock_waits", " lock kind container " },
	{ "locks", "waits", "ns", "lock_wait", " lock kind container " },
};

static const struct frame *innermost_frame(const struct stack *stack)
{
	return stack->levels.n ? stack->levels.v[0].frame : NULL;
}

/* NULL names stand for all strings, and for the innermost function of each stack. */
static void add_labels(const struct report *report, const struct row *row, const char *names,
		       struct labels *labels)
{
	struct arena arena __cleanup(arena_deinit) = {};

	each_column(column, row->type) {
		const char *word = arena_printf(&arena, " %.*s ", column.name_len, column.name);
		const struct value *value = &row->values[column.index];
		const struct frame *frame =
			column.kind == VALUE_STACK ? innermost_frame(value->stack) : NULL;

		if ((names && !strstr(names, word)) || (column.kind != VALUE_STRING && !frame))
			continue;
		labels_add_of_row(labels, &column,
				  frame ? frame_function(&arena, frame) : value->string);
		if (!frame && streq(word, " container ") && table_get(report->pods, value->string))
			labels_add(labels, "pod", table_get(report->pods, value->string));
	}
}

static void add_labels_of_sample(const struct report *report, const struct row *row,
				 struct labels *labels)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct frame *frame = innermost_frame(row_stack(row, "kernel")) ?:
					    innermost_frame(row_stack(row, "user"));
	enum grouping grouping = report->view.grouping;

	if (groups_threads(grouping)) {
		add_labels(report, row,
			   grouping == BY_THREAD ?
				   " command " :
				   arena_printf(&arena, " %s ", grouping_names[grouping]),
			   labels);
		return;
	}
	if (grouping != BY_OBJECT)
		labels_add(labels, "function", frame ? frame_function(&arena, frame) : "[unknown]");
	labels_add(labels, "object", frame && frame->object ? frame->object : "[unknown]");
}

/* What has no room for a series of its own still counts, in one that they all share. */
static struct series *series_of(struct metrics *metrics, struct family *family, const char *labels,
				size_t most)
{
	struct series *series = table_get(&family->series, labels);

	if (!series && family->series.entries.n >= most)
		series = table_get(&family->series, labels = OVERFLOW_LABEL);
	if (series)
		return series;
	series = arena_alloc(&metrics->arena,
			     sizeof(*series) + family->is_histogram * (N_POWERS + 1) * sizeof(u64));
	table_set(&metrics->arena, &family->series, arena_strdup(&metrics->arena, labels), series);
	return series;
}

static void add_statistic(struct series *series, const struct statistic *stat)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct value_ranges ranges = statistic_ranges(&arena, stat);

	series->sum = wrapping_add(series->sum, stat->sum);
	vec_each(range, &ranges)
		series->counts[range.high > 0 ? MIN(64 - __builtin_clzll(range.high), N_POWERS) :
						0] += range.count;
}

struct addition {
	const char *source; /* the row and its value, or a name of our own */
	struct strbuf stem;
	struct labels labels;
	bool is_time;
	enum value_kind kind;
	struct value value;
};

/* Two sources may come to one name. The later then gets a number. */
static struct family *family_of(struct metrics *metrics, const struct addition *addition)
{
	bool is_histogram = addition->kind == VALUE_STATISTIC;
	struct arena *arena = &metrics->arena;

	for (unsigned int number = 1;; number++) {
		autofree char *suffix = xasprintf("_%u", number);
		autofree char *name = xasprintf(
			"sonde_%s%s%s%s", addition->stem.data, number > 1 ? suffix : "",
			addition->is_time ? "_seconds" : "", is_histogram ? "" : "_total");
		struct family *family = table_get(&metrics->families, name);

		if (!family) {
			family = arena_new(arena, struct family);
			*family = (struct family){ arena_strdup(arena, addition->source),
						   is_histogram, .is_time = addition->is_time };
			table_set(arena, &metrics->families, arena_strdup(arena, name), family);
		}
		if (streq(family->source, addition->source) && family->is_histogram == is_histogram)
			return family;
	}
}

static void add(struct metrics *metrics, const struct report *report, struct addition *addition)
{
	struct series *series =
		series_of(metrics, family_of(metrics, addition), labels_text(&addition->labels),
			  report->view.rows ?: USUAL_MAX_SERIES);

	if (addition->kind == VALUE_STATISTIC)
		add_statistic(series, addition->value.statistic);
	else
		series->sum = wrapping_add(series->sum, addition->value.number);
}

static void addition_deinit(struct addition *addition)
{
	strbuf_deinit(&addition->stem);
	arena_deinit(&addition->labels.arena);
}

/* One row, unless it is given a value. */
static struct addition addition_for(const struct report *report)
{
	struct addition addition = { .kind = VALUE_NUMBER, .value.number = 1 };

	if (report->view.grouping == BY_HOST)
		labels_add(&addition.labels, "host", report->host);
	return addition;
}

static void add_meant(struct metrics *metrics, const struct report *report, const struct row *row,
		      const struct meaning *meaning)
{
	struct addition addition __cleanup(addition_deinit) = addition_for(report);
	struct column column;

	strbuf_adds(&addition.stem, addition.source = meaning->name);
	if (meaning->labels)
		add_labels(report, row, meaning->labels, &addition.labels);
	else
		add_labels_of_sample(report, row, &addition.labels);
	if (meaning->value && column_find(row->type, meaning->value, &column)) {
		addition.is_time = streq(meaning->value, "ns");
		addition.kind = column.kind;
		addition.value = row->values[column.index];
	}
	add(metrics, report, &addition);
}

/* The metric is sonde_ROW_VALUE. A value named ns or NAME_ns is turned into seconds. */
static void add_any(struct metrics *metrics, const struct report *report, const struct row *row)
{
	struct addition addition __cleanup(addition_deinit) = addition_for(report);
	size_t len = strlen(row->type->name);

	add_labels(report, row, NULL, &addition.labels);
	metric_name_add(&addition.stem, row->type->name, len);
	addition.source = arena_printf(&addition.labels.arena, "%s.", row->type->name);
	add(metrics, report, &addition);
	each_column(column, row->type) {
		if (column.kind != VALUE_NUMBER && column.kind != VALUE_STATISTIC)
			continue;
		addition.source = arena_printf(&addition.labels.arena, "%s.%.*s", row->type->name,
					       column.name_len, column.name);
		strbuf_set_len(&addition.stem, len);
		strbuf_addc(&addition.stem, '_');
		metric_name_add(&addition.stem, column.name, column.name_len);
		addition.is_time = ends_with(addition.stem.data, "_ns");
		if (addition.is_time)
			strbuf_set_len(&addition.stem, addition.stem.len - strlen("_ns"));
		addition.kind = column.kind;
		addition.value = row->values[column.index];
		add(metrics, report, &addition);
	}
}

void metrics_add(struct metrics *metrics, const struct report *report, const struct row *row)
{
	static const struct meaning losses = { NULL, LOSSES_ROW, "count", LOSSES_ROW, "" };

	if (streq(row->type->name, LOSSES_ROW))
		add_meant(metrics, report, row, &losses);
	else if (!report_expected_row(report->kind, row->type->name) &&
		 !streq(row->type->name, "interval"))
		add_any(metrics, report, row);
	for (const struct meaning *meaning = meanings; meaning < meanings + ARRAY_SIZE(meanings);
	     meaning++)
		if (streq(meaning->report, report->kind->name) &&
		    streq(meaning->row, row->type->name))
			add_meant(metrics, report, row, meaning);
}

void metrics_set_machine(struct metrics *metrics, const char *host, bool is_up)
{
	struct labels labels = {};

	labels_add(&labels, "host", host);
	table_set(&metrics->arena, &metrics->machines,
		  arena_strdup(&metrics->arena, labels_text(&labels)), is_up ? metrics : NULL);
	arena_deinit(&labels.arena);
}

static void add_number(struct strbuf *out, const struct family *family, s64 number)
{
	strbuf_addf(out, "%lld%s", number, family->is_time ? "e-9" : "");
}

static void write_histogram(const char *name, const struct family *family, const char *labels,
			    const struct series *series, struct strbuf *out)
{
	u64 count = 0;

	for (int bits = 0; bits <= N_POWERS; bits++) {
		count += series->counts[bits];
		strbuf_addf(out, "%s_bucket{%s%sle=\"", name, labels, *labels ? "," : "");
		if (bits < N_POWERS)
			add_number(out, family, (1LL << bits) - 1);
		strbuf_addf(out, "%s\"} %llu\n", bits < N_POWERS ? "" : "+Inf", count);
	}
	strbuf_addf(out, "%s_count{%s} %llu\n", name, labels, count);
}

void metrics_write(const struct metrics *metrics, struct strbuf *out)
{
	table_each(machine, &metrics->machines)
		strbuf_addf(out, "%ssonde_machine_up{%s} %d\n",
			    machine_index ? "" : "# TYPE sonde_machine_up gauge\n", machine.key,
			    machine.value != NULL);
	table_each(named, &metrics->families) {
		const struct family *family = named.value;

		strbuf_addf(out, "# TYPE %s %s\n", named.key,
			    family->is_histogram ? "histogram" : "counter");
		table_each(labelled, &family->series) {
			const struct series *series = labelled.value;

			if (family->is_histogram)
				write_histogram(named.key, family, labelled.key, series, out);
			strbuf_addf(out, "%s%s{%s} ", named.key, family->is_histogram ? "_sum" : "",
				    labelled.key);
			add_number(out, family, series->sum);
			strbuf_addc(out, '\n');
		}
	}
}
