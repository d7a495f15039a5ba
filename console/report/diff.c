// SPDX-License-Identifier: GPL-2.0
#include "console/report/diff.h"

#include "console/format/export.h"
#include "console/format/json.h"
#include "console/format/sheet.h"

enum side {
	BEFORE,
	AFTER,
	N_SIDES,
};

/* One thing in both runs. It may be missing from one. */
struct pair {
	const struct finding *of[N_SIDES];
};

struct comparison {
	struct report *reports[N_SIDES];
	const struct view *view;
	struct arena *arena;
	VEC(struct pair *) pairs;
};

static const struct finding *either(const struct pair *pair)
{
	return pair->of[AFTER] ?: pair->of[BEFORE];
}

static const struct figure *figure_named(const struct finding *finding, const char *name)
{
	for (u32 i = 0; finding && i < finding->figures.n; i++)
		if (streq(finding->figures.v[i].name, name))
			return &finding->figures.v[i];
	return NULL;
}

static s64 main_value(const struct finding *finding)
{
	return finding && finding->figures.n ? finding->figures.v[0].value : 0;
}

static double main_change(const struct pair *pair)
{
	return (double)main_value(pair->of[AFTER]) - (double)main_value(pair->of[BEFORE]);
}

static int most_changed_first(const void *a, const void *b)
{
	const struct pair *left = *(struct pair **)a, *right = *(struct pair **)b;
	int order = COMPARE(__builtin_fabs(main_change(right)), __builtin_fabs(main_change(left)));

	order = order ?: strcmp(either(left)->name, either(right)->name);
	return order ?: strcmp(either(left)->object, either(right)->object);
}

/* What two findings must agree in, from the most to the least. */
enum likeness {
	SAME_PATH,
	SAME_FILE_NAME,
	SAME_NAME,
	N_LIKENESSES,
};

static const char *key_of(struct arena *arena, const struct finding *finding,
			  enum likeness likeness)
{
	const char *object = likeness == SAME_PATH ? finding->object : basename(finding->object);

	if (finding->key)
		return finding->key;
	/* An object that is no file is not another build of any. */
	if (likeness == SAME_NAME && *finding->object == '/')
		object = "/";
	return arena_printf(arena, "%zu %s%s", KEY_PART(finding->name), object);
}

/* Joins the pairs that have one side each, where there is just one way to. */
static void join_halves(struct comparison *c, enum likeness likeness)
{
	struct candidates {
		struct pair *of[N_SIDES];
		bool is_ambiguous;
	};
	struct table by_key = {};
	u32 kept = 0;

	vec_each(pair, &c->pairs) {
		enum side side = pair->of[AFTER] ? AFTER : BEFORE;
		struct candidates *found;

		if (!pair->of[BEFORE] == !pair->of[AFTER])
			continue;
		found = report_entry(c->reports[AFTER], &by_key, sizeof(*found), "%s",
				     key_of(c->arena, pair->of[side], likeness));
		found->is_ambiguous |= found->of[side] != NULL;
		found->of[side] = pair;
	}
	table_each(entry, &by_key) {
		struct candidates *found = entry.value;

		if (found->is_ambiguous || !found->of[BEFORE] || !found->of[AFTER])
			continue;
		found->of[AFTER]->of[BEFORE] = found->of[BEFORE]->of[BEFORE];
		found->of[BEFORE]->of[BEFORE] = NULL;
	}
	vec_each(pair, &c->pairs)
		if (either(pair))
			c->pairs.v[kept++] = pair;
	c->pairs.n = kept;
}

/* The two builds of a program often have different folders, or different names. */
static void find_pairs(struct comparison *c)
{
	for (int side = BEFORE; side < N_SIDES; side++) {
		struct findings findings = {};

		c->reports[side]->kind->findings(c->reports[side], &findings);
		vec_each_ref(finding, &findings) {
			vec_push(c->arena, &c->pairs, arena_new(c->arena, struct pair));
			vec_last(&c->pairs)->of[side] = finding;
		}
	}
	for (int likeness = SAME_PATH; likeness < N_LIKENESSES; likeness++)
		join_halves(c, likeness);
	vec_sort(&c->pairs, most_changed_first);
}

static void add_json(const struct pair *pair, struct strbuf *out)
{
	strbuf_addc(out, '{');
	json_add_member(out, "name", either(pair)->name);
	json_add_member(out, "object", either(pair)->object);
	for (int side = BEFORE; side < N_SIDES; side++) {
		json_add_name(out, side == BEFORE ? "before" : "after");
		if (!pair->of[side]) {
			strbuf_adds(out, "null");
			continue;
		}
		strbuf_addc(out, '{');
		vec_each(figure, &pair->of[side]->figures)
			json_add_number(out, figure.name, figure.value);
		strbuf_addc(out, '}');
	}
	strbuf_adds(out, "}\n");
}

static const char *amount_text(struct arena *arena, const char *figure, __int128 amount,
			       const char *plus)
{
	const char *sign = amount < 0 ? "-" : amount ? plus : "";
	u64 size = (u64)(amount < 0 ? -amount : amount);

	if (ends_with(figure, "_ns"))
		return arena_printf(arena, "%s%s", sign, time_text(arena, size));
	if (ends_with(figure, "_bytes"))
		return arena_printf(arena, "%s%s", sign, bytes_text(arena, size));
	return arena_printf(arena, "%s%llu", sign, size);
}

/* Four cells. What one run has not measured of something that it had did not grow from 0. */
static void add_change(struct sheet *sheet, const struct pair *pair, const char *name)
{
	s64 values[N_SIDES];
	bool is_known = true;

	for (int side = BEFORE; side < N_SIDES; side++) {
		const struct figure *figure = figure_named(pair->of[side], name);

		values[side] = figure ? figure->value : 0;
		is_known &= figure || !pair->of[side];
		sheet_cell(sheet, "%s",
			   figure ? amount_text(&sheet->arena, name, figure->value, "") : "-");
	}
	sheet_cell(sheet, "%s",
		   is_known ? amount_text(&sheet->arena, name,
					  (__int128)values[AFTER] - values[BEFORE], "+") :
			      "");
	sheet_cell(sheet, "%s",
		   is_known ? change_text(&sheet->arena, (double)values[BEFORE],
					  (double)values[AFTER]) :
			      "");
}

static void add_figure(struct sheet *sheet, const struct pair *pair, const char *name)
{
	int len = (int)(strlen(name) - (ends_with(name, "_ns") ? strlen("_ns") : 0));

	if (streq(name, "p999_ns"))
		sheet_cell(sheet, "p99.9");
	else
		sheet_cell(sheet, "%.*s", len, name);
	add_change(sheet, pair, name);
}

static void add_block(const struct pair *pair, struct strbuf *out)
{
	const struct finding *finding = either(pair), *before = pair->of[BEFORE];
	SHEET(sheet);

	strbuf_addc(out, '\n');
	add_printable(out, arena_printf(&sheet.arena, "%s%s%s", finding->name,
					*finding->name ? " in " : "", basename(finding->object)));
	strbuf_addc(out, '\n');
	sheet_headings(&sheet, "<|BEFORE|AFTER|CHANGE|");
	vec_each(figure, &finding->figures)
		add_figure(&sheet, pair, figure.name);
	for (u32 i = 0; before && i < before->figures.n; i++)
		if (!figure_named(finding, before->figures.v[i].name))
			add_figure(&sheet, pair, before->figures.v[i].name);
	sheet_print(&sheet, 0, out);
}

/* What the shares are of. */
static double whole_of(const struct comparison *c, enum side side)
{
	struct report *report = c->reports[side];
	double sum = 0;

	if (report->kind->graph)
		return (double)report->kind->graph(report)->root.total.of[MEASURE_WEIGHT];
	vec_each(pair, &c->pairs)
		sum += (double)main_value(pair->of[side]);
	return sum;
}

static void add_table(const struct comparison *c, uint32_t shown, struct strbuf *out)
{
	const double wholes[N_SIDES] = { whole_of(c, BEFORE) ?: 1, whole_of(c, AFTER) ?: 1 };
	SHEET(sheet);

	strbuf_addc(out, '\n');
	sheet_headings(&sheet, "BEFORE|AFTER|CHANGE||SHARE BEFORE|AFTER|<NAME|<OBJECT");
	vec_each(pair, &c->pairs) {
		if (pair_index == shown)
			break;
		add_change(&sheet, pair, either(pair)->figures.v[0].name);
		for (int side = BEFORE; side < N_SIDES; side++)
			sheet_cell(&sheet, "%.1f%%",
				   100 * (double)main_value(pair->of[side]) / wholes[side]);
		sheet_cell(&sheet, "%s", either(pair)->name);
		sheet_cell(&sheet, "%s", basename(either(pair)->object));
	}
	sheet_print(&sheet, 0, out);
}

static void add_text(const struct comparison *c, struct strbuf *out)
{
	uint32_t shown = rows_shown(c->view, c->pairs.n);

	for (int side = BEFORE; side < N_SIDES; side++) {
		strbuf_adds(out, side == BEFORE ? "Before: " : "After:  ");
		add_printable(out, c->reports[side]->origin);
		strbuf_addc(out, '\n');
	}
	if (c->reports[AFTER]->kind->compares_all_figures) {
		vec_each(pair, &c->pairs)
			if (pair_index < shown)
				add_block(pair, out);
	} else if (shown) {
		add_table(c, shown, out);
	}
	note_rows_left(c->pairs.n - shown, out);
}

/* Only names count. */
static void overlay(struct graph *graph, struct path *into, const struct path *path,
		    enum measure measure)
{
	into->self.of[measure] += path->self.of[MEASURE_WEIGHT];
	vec_each(callee, &path->callees) {
		const struct spot spot = { callee->spot->kind, callee->spot->function, "",
					   .line = 0 };

		overlay(graph, graph_extend(graph, into, graph_spot(graph, spot)), callee, measure);
	}
}

/* Where each run has threads of only one name, the two are taken for builds of one program. */
static void add_graph(const struct comparison *c, struct strbuf *out)
{
	struct graph both __cleanup(graph_deinit) = {};
	struct graph before __cleanup(graph_deinit) = {};
	struct graph after __cleanup(graph_deinit) = {};

	graph_merge_lines(c->reports[BEFORE]->kind->graph(c->reports[BEFORE]), &before);
	graph_merge_lines(c->reports[AFTER]->kind->graph(c->reports[AFTER]), &after);
	both.legend = (struct legend){
		.title = arena_printf(c->arena, "%s; before: %s", after.legend.title,
				      before.legend.title),
		.origin = arena_printf(c->arena, "%s; before: %s", c->reports[AFTER]->origin,
				       c->reports[BEFORE]->origin),
		.weight = after.legend.weight,
		.weight_is_time = after.legend.weight_is_time,
		.weight_is_bytes = after.legend.weight_is_bytes,
		.main = MEASURE_WEIGHT,
		.compares = true,
	};
	overlay(&both, &both.root, &after.root, MEASURE_WEIGHT);
	if (before.root.callees.n == 1 && after.root.callees.n == 1 &&
	    after.root.callees.v[0]->spot->kind == SPOT_THREAD)
		overlay(&both, both.root.callees.v[0], before.root.callees.v[0], MEASURE_BEFORE);
	else
		overlay(&both, &both.root, &before.root, MEASURE_BEFORE);
	graph_add_up(&both);
	graph_export(&both, c->view->format, out);
}

static int check_alike(struct report *before, struct report *after, struct failure *why)
{
	const struct graph *first, *second;

	if (before->kind != after->kind)
		return fail(why, "the report '%s' cannot be compared with '%s'", before->kind->name,
			    after->kind->name);
	if (!before->kind->graph)
		return 0;
	first = before->kind->graph(before);
	second = after->kind->graph(after);
	if (first->root.callees.n && second->root.callees.n &&
	    !streq(first->legend.weight, second->legend.weight))
		return fail(why, "samples of '%s' cannot be compared with those of '%s'",
			    first->legend.weight, second->legend.weight);
	return 0;
}

int reports_compare(struct report *before, struct report *after, const struct view *view,
		    struct strbuf *out, struct failure *why)
{
	struct comparison c = { .reports = { before, after },
				.view = view,
				.arena = &after->arena };

	if (check_alike(before, after, why))
		return -1;
	if (format_is_graph(view->format)) {
		add_graph(&c, out);
		return 0;
	}
	find_pairs(&c);
	if (view->format == OUTPUT_TEXT)
		add_text(&c, out);
	else
		vec_each(pair, &c.pairs)
			add_json(pair, out);
	return 0;
}
