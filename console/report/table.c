// SPDX-License-Identifier: GPL-2.0
/*
 * The reports for any rows. Rows that agree in their name, strings and stacks are alike, and a
 * table adds up their numbers and statistics.
 */
#include "console/format/json.h"
#include "console/format/sheet.h"
#include "console/report/report.h"

/* Alike rows, added up. */
struct sum {
	struct row row;
	const char *key;
	const char *label; /* its strings, and the functions of its stacks */
	s64 n_rows;
	s64 weight;
};

/* Of the rows with one name and the same values. */
struct section {
	const struct row_type *type;
	struct table by_key;
	VEC(struct sum *) sums; /* those that the present interval has had */
};

struct table_report {
	struct report report;
	struct table sections;
	struct graph graph;
	bool has_shown;
};

static void add_to_key(struct strbuf *key, const char *text)
{
	strbuf_addf(key, "%zu %s", KEY_PART(text));
}

/* Calls add for each string, and then for each function from the outermost. */
static void each_name(const struct row *row, struct strbuf *out,
		      void (*add)(struct strbuf *out, const char *name))
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *kinds = row->type->kinds;

	for (size_t i = 0; kinds[i]; i++)
		if (kinds[i] == VALUE_STRING)
			add(out, row->values[i].string);
	for (size_t i = strlen(kinds); i--;) {
		const struct stack *stack = kinds[i] == VALUE_STACK ? row->values[i].stack : NULL;

		for (u32 level = stack ? stack->levels.n : 0; level--;)
			add(out, frame_function(&arena, stack->levels.v[level].frame));
	}
}

static void add_to_label(struct strbuf *label, const char *name)
{
	strbuf_addf(label, "%s%s", label->len ? ";" : "", name);
}

/* What a row counts for in a graph, and in the order of a table. */
static s64 weight_of(const struct row *row)
{
	struct column column;

	if (!column_find(row->type, "weight", &column) || column.kind == VALUE_STRING ||
	    column.kind == VALUE_STACK)
		return 1;
	return column.kind == VALUE_STATISTIC ? row_statistic(row, "weight")->sum :
						row_number(row, "weight");
}

static void add_values(struct arena *arena, struct row *sum, const struct row *row)
{
	each_column(column, row->type) {
		struct value *to = &sum->values[column.index];
		const struct value *from = &row->values[column.index];

		if (column.kind == VALUE_NUMBER)
			to->number = wrapping_add(to->number, from->number);
		else if (column.kind == VALUE_STATISTIC)
			statistic_add(arena, to->statistic, from->statistic);
	}
}

static void clear_sum(struct sum *sum)
{
	each_column(column, sum->row.type) {
		struct value *value = &sum->row.values[column.index];

		if (column.kind == VALUE_NUMBER)
			value->number = 0;
		else if (column.kind == VALUE_STATISTIC)
			value->statistic->count = value->statistic->sum =
				value->statistic->buckets.n = 0;
	}
	sum->n_rows = sum->weight = 0;
}

static void add_to_table(struct table_report *table, const struct row *row)
{
	const struct row_type *type = row->type;
	struct report *report = &table->report;
	struct section *section = report_entry(report, &table->sections, sizeof(*section),
					       "%s %s%s", type->name, type->text, type->kinds);
	struct sum *sum;
	STRBUF(key);
	STRBUF(label);

	section->type = type;
	each_name(row, &key, add_to_key);
	sum = report_entry(report, &section->by_key, sizeof(*sum), ":%s", strbuf_str(&key));
	if (!sum->label) {
		each_name(row, &label, add_to_label);
		sum->label = arena_strdup(&report->arena, strbuf_str(&label));
		sum->key = arena_printf(&report->arena, "%s %s%s:%s", type->name, type->text,
					type->kinds, strbuf_str(&key));
		sum->row = row_copy(&report->arena, row);
	} else {
		add_values(&report->arena, &sum->row, row);
	}
	if (!sum->n_rows++)
		vec_push(&report->arena, &section->sums, sum);
	sum->weight = wrapping_add(sum->weight, weight_of(row));
}

static int add_to_graph(struct graph *graph, const struct row *row, struct failure *why)
{
	struct spot spot = { SPOT_USER, row->type->name, "", .line = 0 };
	struct path *path = graph_extend(graph, &graph->root, graph_spot(graph, spot));
	const char *kinds = row->type->kinds;

	if (weight_of(row) < 0)
		return fail(why,
			    "a row '%s' has the weight %lld, and a graph cannot show one below 0",
			    row->type->name, weight_of(row));
	for (size_t i = 0; kinds[i]; i++) {
		if (kinds[i] != VALUE_STRING)
			continue;
		spot.function = row->values[i].string;
		path = graph_extend(graph, path, graph_spot(graph, spot));
	}
	for (size_t i = strlen(kinds); i--;)
		if (kinds[i] == VALUE_STACK)
			path = graph_follow(graph, path, row->values[i].stack);
	graph_add(path, &(struct measures){ { 1, weight_of(row) } });
	return 0;
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why)
{
	struct table_report *table = report_of(report, struct table_report);

	if (row->type->kind != ROW_NAMED || report_expected_row(report->kind, row->type->name))
		return 0;
	if (format_is_graph(report->view.format))
		return add_to_graph(&table->graph, row, why);
	add_to_table(table, row);
	return 0;
}

static void add_headings(struct sheet *sheet, const struct row_type *type)
{
	STRBUF(headings);

	strbuf_adds(&headings, "rows");
	each_column(column, type) {
		int len = column.name_len;

		if (column.kind == VALUE_NUMBER) {
			strbuf_addf(&headings, "|%.*s", len, column.name);
		} else if (column.kind == VALUE_STATISTIC) {
			strbuf_addf(&headings, "|%.*s: count|sum|avg", len, column.name);
			for (size_t i = 0; i < N_PERCENTILES; i++)
				strbuf_addf(&headings, "|%s", percentiles[i].name);
			strbuf_adds(&headings, "|max");
		} else {
			strbuf_addf(&headings, "|<%.*s", len, column.name);
		}
	}
	sheet_headings(sheet, headings.data);
}

static void add_statistic(struct sheet *sheet, const struct statistic *stat)
{
	sheet_cell(sheet, "%lld", stat->count);
	sheet_cell(sheet, "%lld", stat->sum);
	sheet_cell(sheet, "%lld", statistic_mean(stat));
	for (size_t i = 0; i < N_PERCENTILES; i++)
		sheet_cell(sheet, "%lld",
			   stat->count ? statistic_percentile(stat, percentiles[i].rank) : 0);
	sheet_cell(sheet, "%lld", stat->count ? stat->max : 0);
}

static void add_stack(struct sheet *sheet, const struct stack *stack)
{
	STRBUF(names);

	for (u32 level = stack->levels.n; level--;)
		add_to_label(&names, frame_function(&sheet->arena, stack->levels.v[level].frame));
	sheet_cell(sheet, "%s", strbuf_str(&names));
}

static void add_cells(struct sheet *sheet, const struct sum *sum)
{
	sheet_number(sheet, sum->n_rows);
	each_column(column, sum->row.type) {
		const struct value *value = &sum->row.values[column.index];

		if (column.kind == VALUE_NUMBER)
			sheet_cell(sheet, "%lld", value->number);
		else if (column.kind == VALUE_STRING)
			sheet_cell(sheet, "%s", value->string);
		else if (column.kind == VALUE_STATISTIC)
			add_statistic(sheet, value->statistic);
		else
			add_stack(sheet, value->stack);
	}
}

static void add_text(struct table_report *table, const struct section *section, struct strbuf *out)
{
	uint32_t shown = rows_shown(&table->report.view, section->sums.n);
	SHEET(sheet);

	strbuf_addf(out, "%s%s\n", table->has_shown ? "\n" : "", section->type->name);
	sheet.keeps_all = true;
	add_headings(&sheet, section->type);
	for (uint32_t i = 0; i < shown; i++)
		add_cells(&sheet, section->sums.v[i]);
	sheet_print(&sheet, 0, out);
	note_rows_left(section->sums.n - shown, out);
	table->has_shown = true;
}

static void add_json(const struct sum *sum, struct strbuf *out)
{
	strbuf_addc(out, '{');
	json_add_sum(out, &sum->row);
	json_add_number(out, "rows", sum->n_rows);
	strbuf_adds(out, "}\n");
}

static int heaviest_first(const void *a, const void *b)
{
	const struct sum *left = *(struct sum **)a, *right = *(struct sum **)b;

	return COMPARE(right->weight, left->weight) ?: strcmp(left->label, right->label);
}

static void render(struct report *report, struct strbuf *out)
{
	struct table_report *table = report_of(report, struct table_report);

	table_each(entry, &table->sections) {
		struct section *section = entry.value;

		vec_sort(&section->sums, heaviest_first);
		if (section->sums.n && !report_is_json(report))
			add_text(table, section, out);
		vec_each(sum, &section->sums) {
			if (report_is_json(report))
				add_json(sum, out);
			clear_sum(sum);
		}
		section->sums.n = 0;
	}
}

static struct graph *graph_of(struct report *report)
{
	struct graph *graph = &report_of(report, struct table_report)->graph;

	graph->legend = (struct legend){ .title = "Rows by weight",
					 .count = "rows",
					 .weight = "weight",
					 .main = MEASURE_WEIGHT };
	return graph;
}

static void add_figures(struct report *report, struct finding *finding, const struct sum *sum)
{
	struct arena *arena = &report->arena;

	each_column(column, sum->row.type) {
		const struct value *value = &sum->row.values[column.index];
		const char *name = arena_strndup(arena, column.name, column.name_len);

		if (column.kind == VALUE_NUMBER)
			report_add_figure(report, finding, name, value->number);
		if (column.kind != VALUE_STATISTIC || !value->statistic->count)
			continue;
		report_add_figure(report, finding, arena_printf(arena, "%s.count", name),
				  value->statistic->count);
		report_add_figure(report, finding, arena_printf(arena, "%s.sum", name),
				  value->statistic->sum);
		for (size_t i = 0; i < N_PERCENTILES; i++)
			report_add_figure(
				report, finding,
				arena_printf(arena, "%s.%s", name, percentiles[i].key),
				statistic_percentile(value->statistic, percentiles[i].rank));
	}
}

static void find(struct report *report, struct findings *findings)
{
	struct column column;

	table_each(entry, &report_of(report, struct table_report)->sections) {
		const struct section *section = entry.value;

		vec_each(sum, &section->sums) {
			struct finding *finding = report_add_finding(report, findings, sum->label,
								     section->type->name);

			finding->key = sum->key;
			if (!column_find(section->type, "rows", &column))
				report_add_figure(report, finding, "rows", sum->n_rows);
			add_figures(report, finding, sum);
		}
	}
}

static void deinit(struct report *report)
{
	graph_deinit(graph_of(report));
}

static const struct row_type rows[] = {
	EXPECTED_ROW("interval", "", ""),
	{},
};

const struct report_kind table_report = {
	.name = "table",
	.size = sizeof(struct table_report),
	.rows = rows,
	.settings = SETTINGS("rows ", "l"),
	.takes_all_rows = true,
	.has_containers = true,
	.compares_all_figures = true,
	.deinit = deinit,
	.row = take_row,
	.end_interval = render,
	.render = render,
	.graph = graph_of,
	.findings = find,
};

/* It takes no rows, so each is shown as it comes. */
const struct report_kind rows_report = {
	.name = "rows",
	.size = sizeof(struct report),
	.settings = SETTINGS("", ""),
	.whole = &table_report,
};
