// SPDX-License-Identifier: GPL-2.0
/* Who holds memory, and who leaked it. */
#include "console/report/heap.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "console/format/json.h"
#include "console/format/sheet.h"
#include "lib/log.h"

#define CALLERS_SHOWN 3
#define USUAL_STACKS 10

struct amount {
	u64 bytes, allocations;
};

struct usage {
	struct amount live, total;
	u64 leaked_bytes; /* those of the live ones whose process has exited */
};

/* A row of the report. It has only what the rows are grouped by. */
struct holder {
	const char *name; /* of a function, an object, a process, a container or a host */
	const char *object, *file, *kind, *host;
	u32 line, pid;
	struct stack stack;
	struct usage usage;
	u32 arrival;
};

struct heap {
	struct report report;
	struct graph graph;
	bool is_by_stack, is_by_total, is_of_kernel;
	struct table by_key;
	VEC(struct holder *) holders;
	struct table early_stacks; /* by feed and site */
	struct usage usage;
	u64 mapped_bytes;
	u64 period; /* the longest of any feed */
};

int heap_check_grouping(enum grouping grouping, bool is_of_kernel, struct failure *why)
{
	if (grouping != BY_THREAD && grouping != BY_COMMAND &&
	    !(grouping == BY_PROCESS && is_of_kernel))
		return 0;
	failure_set(why, "%s memory belongs to no one %s",
		    is_of_kernel ? "the kernel's" : "a program's",
		    grouping == BY_PROCESS ? "process" : "thread");
	return remedy(why, "use --by=function, line, object, %scontainer or host",
		      is_of_kernel ? "" : "process, ");
}

static void init(struct report *report)
{
	struct heap *heap = report_of(report, struct heap);

	heap->is_by_stack = !report->view.has_grouping && !*row_string(&report->settings, "by");
	heap->is_by_total = report->view.total || row_number(&report->settings, "total");
	heap->is_of_kernel = row_number(&report->settings, "kernel");
	heap->graph.legend = (struct legend){
		.count = heap->is_by_total ? "alloc_objects" : "inuse_objects",
		.weight = heap->is_by_total ? "alloc_space" : "inuse_space",
		.other_count = heap->is_by_total ? "inuse_objects" : "alloc_objects",
		.other_weight = heap->is_by_total ? "inuse_space" : "alloc_space",
		.weight_is_bytes = true,
		.main = MEASURE_WEIGHT,
	};
}

static void deinit(struct report *report)
{
	graph_deinit(&report_of(report, struct heap)->graph);
}

/* What only passes a request on, in C++, Rust, the dynamic linker and the kernel's headers. */
static bool is_allocator(const struct frame *frame)
{
	static const char *const patterns[] = {
		"operator new*",
		"*allocator<*>::allocate",
		"std::allocator_traits<*>::allocate",
		"rust_*alloc*",
		"alloc::alloc::*",
		"<alloc::alloc::*",
		"alloc::raw_vec::*",
		"<alloc::raw_vec::*",
		"rdl_*alloc*",
		"[mc]alloc",
		"realloc",
		"k[mzc]alloc*",
		"kv[mzc]alloc*",
	};
	const char *name = frame->inlined ?: frame->symbol ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name + strspn(name, "_"), 0))
			return true;
	return false;
}

/* A stack starts in the allocator. Having been kept as text, it no longer tells if it was cut. */
static struct stack callers_in(struct heap *heap, const struct stack *stack)
{
	static const struct frame unknown, cut = { .stand_in = CUT_FRAME, .is_cut = true };
	const s64 most = row_number(&heap->report.settings, "depth");
	struct arena *arena = &heap->report.arena;
	struct stack callers = { .is_user = stack->is_user };
	s64 depth = 0;

	vec_each(level, &stack->levels) {
		if (callers.levels.n || (depth && !is_allocator(level.frame)))
			vec_push(arena, &callers.levels, level);
		depth += !level.frame->inlined;
	}
	if (!callers.levels.n)
		vec_push(arena, &callers.levels, { 0, &unknown });
	if (most && depth == most && !vec_last(&callers.levels).frame->is_cut)
		vec_push(arena, &callers.levels, { 0, &cut });
	return callers;
}

static struct stack *early_stack(struct heap *heap, const struct row *row)
{
	return report_entry(&heap->report, &heap->early_stacks, sizeof(struct stack), "%u %lld",
			    heap->report.feed, row_number(row, "site"));
}

static struct stack callers_of(struct heap *heap, const struct row *row)
{
	const struct stack *early = heap->early_stacks.entries.n ? early_stack(heap, row) : NULL;

	return early && early->levels.n ? *early : callers_in(heap, row_stack(row, "stack"));
}

static const char *process_of(const struct heap *heap, const struct row *row)
{
	return heap->is_of_kernel ? "kernel" : row_string(row, "process");
}

/* In a table, processes share the rows of their stacks. */
static struct path *path_of(struct heap *heap, const struct row *row, const struct stack *callers)
{
	const struct spot process = { SPOT_THREAD,
				      process_of(heap, row),
				      "",
				      .process = process_of(heap, row),
				      .pid = row_number(row, "pid"),
				      .tid = row_number(row, "pid") };
	struct graph *graph = &heap->graph;
	struct path *top = &graph->root;

	if (format_is_graph(heap->report.view.format))
		top = graph_extend(graph, top, graph_spot(graph, process));
	return graph_follow(graph, top, callers);
}

static struct holder group_of(const struct heap *heap, const struct row *row,
			      const struct spot *spot)
{
	struct holder group = { spot->function, spot->object, "", "", "", .line = 0 };

	if (heap->is_by_stack || heap->report.view.grouping == BY_LINE) {
		group.file = spot->file;
		group.line = spot->line;
		group.kind = heap->is_by_stack ? row_string(row, "kind") : "";
		return group;
	}
	switch (heap->report.view.grouping) {
	case BY_OBJECT:
		group.name = spot->object;
		break;
	case BY_PROCESS:
		group.name = process_of(heap, row);
		group.pid = row_number(row, "pid");
		group.host = heap->report.host;
		break;
	case BY_CONTAINER:
		group.name = row_string(row, "container");
		break;
	case BY_HOST:
		group.name = heap->report.host;
		break;
	default:
		return group;
	}
	group.object = "";
	return group;
}

static struct holder *holder_of(struct heap *heap, const struct row *row, const struct path *path)
{
	const struct holder group = group_of(heap, row, path->spot);
	struct arena *arena = &heap->report.arena;
	struct holder *holder = report_entry(
		&heap->report, &heap->by_key, sizeof(*holder),
		"%u %u %u %zu %s%zu %s%zu %s%zu %s%s", heap->is_by_stack ? path->id : 0, group.line,
		group.pid, KEY_PART(group.name), KEY_PART(group.object), KEY_PART(group.kind),
		KEY_PART(group.host), group.file);

	if (holder->name)
		return holder;
	*holder = group;
	holder->name = arena_strdup(arena, group.name);
	holder->kind = arena_strdup(arena, group.kind);
	holder->host = arena_strdup(arena, group.host);
	holder->arrival = heap->holders.n;
	vec_push(arena, &heap->holders, holder);
	return holder;
}

static void usage_add(struct usage *sum, const struct usage *more)
{
	sum->live.bytes += more->live.bytes;
	sum->live.allocations += more->live.allocations;
	sum->total.bytes += more->total.bytes;
	sum->total.allocations += more->total.allocations;
	sum->leaked_bytes += more->leaked_bytes;
}

static struct amount main_amount(const struct heap *heap, const struct usage *usage)
{
	return heap->is_by_total ? usage->total : usage->live;
}

static struct amount other_amount(const struct heap *heap, const struct usage *usage)
{
	return heap->is_by_total ? usage->live : usage->total;
}

static void add_site(struct heap *heap, const struct row *row)
{
	const struct usage usage = {
		.live = { row_number(row, "live_bytes"), row_number(row, "live_allocations") },
		.total = { row_number(row, "bytes"), row_number(row, "allocations") },
		.leaked_bytes = row_number(row, "has_exited") ? row_number(row, "live_bytes") : 0,
	};
	const struct stack callers = callers_of(heap, row);
	struct path *path = path_of(heap, row, &callers);
	struct holder *holder = holder_of(heap, row, path);

	graph_add(path, &(struct measures){ {
				[MEASURE_COUNT] = main_amount(heap, &usage).allocations,
				[MEASURE_WEIGHT] = main_amount(heap, &usage).bytes,
				[MEASURE_OTHER_COUNT] = other_amount(heap, &usage).allocations,
				[MEASURE_OTHER_WEIGHT] = other_amount(heap, &usage).bytes,
			} });
	if (heap->is_by_stack)
		holder->stack = callers;
	usage_add(&holder->usage, &usage);
	usage_add(&heap->usage, &usage);
	if (streq(row_string(row, "kind"), "mapping"))
		heap->mapped_bytes += usage.live.bytes;
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why)
{
	struct heap *heap = report_of(report, struct heap);

	if (heap_check_grouping(report->view.grouping, heap->is_of_kernel, why))
		return -1;
	if (row_is(row, ROW_NAMED, "site") || row_is(row, ROW_NAMED, "kernel_site"))
		add_site(heap, row);
	else if (row_is(row, ROW_NAMED, "stack"))
		*early_stack(heap, row) = callers_in(heap, row_stack(row, "stack"));
	else if (row_is(row, ROW_NAMED, "sampling"))
		heap->period = MAX(heap->period, (u64)row_number(row, "period"));
	return 0;
}

static int largest_first(const void *a, const void *b, void *heap)
{
	const struct holder *left = *(struct holder **)a, *right = *(struct holder **)b;
	int order = COMPARE(main_amount(heap, &right->usage).bytes,
			    main_amount(heap, &left->usage).bytes);

	order = order ?:
			COMPARE(other_amount(heap, &right->usage).bytes,
				other_amount(heap, &left->usage).bytes);
	order = order ?: strcmp(left->name, right->name);
	return order ?: COMPARE(left->arrival, right->arrival);
}

static const char *amount_text(struct arena *arena, struct amount amount, const char *state)
{
	return arena_printf(arena, "%s %s in %llu allocation%s", bytes_text(arena, amount.bytes),
			    state, amount.allocations, plural(amount.allocations));
}

static const char *title_of(struct heap *heap)
{
	struct arena *arena = &heap->report.arena;
	STRBUF(title);

	strbuf_addf(&title, "%s, of %s", amount_text(arena, heap->usage.live, "live"),
		    amount_text(arena, heap->usage.total, "made"));
	if (heap->period)
		strbuf_addf(&title, ", as estimated from a sample every %s",
			    bytes_text(arena, heap->period));
	return strbuf_copy(&title, arena);
}

static void finish(struct report *report, bool is_whole)
{
	struct heap *heap = report_of(report, struct heap);

	if (heap->holders.n > 1)
		qsort_r(heap->holders.v, heap->holders.n, sizeof(void *), largest_first, heap);
	heap->graph.legend.title = arena_printf(&report->arena, "%s memory: %s",
						heap->is_by_total ? "All" : "Live", title_of(heap));
	if (!is_whole || report->view.is_served)
		return;
	if (!heap->holders.n)
		log_warning(
			"no allocation was seen%s; what was allocated before the run is not known",
			heap->period ? " in the sample" : "");
	else if (format_is_graph(report->view.format) && report->view.format != OUTPUT_PPROF &&
		 !main_amount(heap, &heap->usage).bytes)
		log_warning("all memory was freed again; --total shows who allocated it");
}

static enum grouping grouping_of(const struct heap *heap)
{
	return heap->is_by_stack ? BY_LINE : heap->report.view.grouping;
}

static void add_json(const struct heap *heap, const struct holder *holder, struct strbuf *out)
{
	const enum grouping grouping = grouping_of(heap);
	const struct usage *usage = &holder->usage;

	strbuf_addc(out, '{');
	if (grouping == BY_CONTAINER)
		report_add_container(&heap->report, holder->name, out);
	else
		json_add_member(out, grouping_names[grouping == BY_LINE ? BY_FUNCTION : grouping],
				holder->name);
	json_add_member(out, "object", *holder->object ? holder->object : NULL);
	json_add_member(out, "host", *holder->host ? holder->host : NULL);
	if (grouping == BY_PROCESS)
		json_add_number(out, "pid", holder->pid);
	if (holder->line) {
		json_add_member(out, "file", holder->file);
		json_add_number(out, "line", holder->line);
	}
	json_add_member(out, "kind", *holder->kind ? holder->kind : NULL);
	json_add_number(out, "live_bytes", (s64)usage->live.bytes);
	json_add_number(out, "live_allocations", (s64)usage->live.allocations);
	json_add_number(out, "leaked_bytes", (s64)usage->leaked_bytes);
	json_add_number(out, "total_bytes", (s64)usage->total.bytes);
	json_add_number(out, "total_allocations", (s64)usage->total.allocations);
	if (heap->period)
		json_add_number(out, "period", (s64)heap->period);
	if (heap->is_by_stack) {
		strbuf_adds(out, ",\"stack\":[");
		json_add_frames(out, &holder->stack);
		strbuf_addc(out, ']');
	}
	strbuf_adds(out, "}\n");
}

static const char *place_text(struct arena *arena, const char *function, const char *object,
			      const char *file, u32 line)
{
	if (file && line)
		return arena_printf(arena, "%s at %s:%u", function, basename(file), line);
	if (!object || !*object || *function == '[' || streq(object, "kernel"))
		return function;
	return arena_printf(arena, "%s in %s", function, basename(object));
}

static const char *holder_text(const struct heap *heap, struct arena *arena,
			       const struct holder *holder)
{
	switch (grouping_of(heap)) {
	case BY_CONTAINER:
		return report_container_text(&heap->report, arena, holder->name);
	case BY_PROCESS:
		return arena_printf(arena, "%s (%u)%s%s", holder->name, holder->pid,
				    *holder->host ? " on " : "", holder->host);
	default:
		return place_text(arena, holder->name, holder->object, holder->file, holder->line);
	}
}

static void add_callers(const struct heap *heap, struct sheet *sheet, const struct stack *stack)
{
	u32 end = heap->report.view.call_graph ? stack->levels.n :
						 MIN(stack->levels.n, 1 + CALLERS_SHOWN);

	for (u32 i = 1; i < end; i++) {
		const struct frame *frame = stack->levels.v[i].frame;
		const char *function = frame_function(&sheet->arena, frame);

		for (u32 column = 1; column < sheet->columns.n; column++)
			sheet_cell(sheet, "%s", "");
		sheet_cell(sheet, "  %s",
			   place_text(&sheet->arena, function, frame->object, frame->file,
				      frame->line));
		if (streq(function, "main") && !heap->report.view.call_graph)
			break;
	}
}

static void add_table(const struct heap *heap, u32 count, struct strbuf *out)
{
	static const char *const headings[] = {
		[BY_FUNCTION] = "FUNCTION", [BY_OBJECT] = "OBJECT",	  [BY_PROCESS] = "PROCESS",
		[BY_LINE] = "LINE",	    [BY_CONTAINER] = "CONTAINER", [BY_HOST] = "HOST",
	};
	const struct view *view = &heap->report.view;
	u32 shown = heap->is_by_stack && !view->rows ? MIN(count, USUAL_STACKS) :
						       rows_shown(view, count);
	SHEET(sheet);

	sheet_headings(&sheet,
		       arena_printf(&sheet.arena, "LIVE|COUNT|TOTAL|COUNT|<%s",
				    heap->is_by_stack ? "KIND|<STACK" : headings[view->grouping]));
	for (u32 i = 0; i < shown; i++) {
		const struct holder *holder = heap->holders.v[i];

		sheet_cell(&sheet, "%s", bytes_text(&sheet.arena, holder->usage.live.bytes));
		sheet_number(&sheet, holder->usage.live.allocations);
		sheet_cell(&sheet, "%s", bytes_text(&sheet.arena, holder->usage.total.bytes));
		sheet_number(&sheet, holder->usage.total.allocations);
		if (heap->is_by_stack)
			sheet_cell(&sheet, "%s", holder->kind);
		sheet_cell(&sheet, "%s", holder_text(heap, &sheet.arena, holder));
		if (!streq(holder->name, "main") || view->call_graph)
			add_callers(heap, &sheet, &holder->stack);
	}
	sheet_print(&sheet, 0, out);
	note_rows_left(count - shown, out);
}

static void add_text(struct heap *heap, struct strbuf *out)
{
	struct arena *arena = &heap->report.arena;
	u32 count = 0;

	strbuf_addf(out, "%s\n", title_of(heap));
	if (heap->usage.leaked_bytes)
		strbuf_addf(out, "%s leaked: not freed when its process exited\n",
			    bytes_text(arena, heap->usage.leaked_bytes));
	if (heap->mapped_bytes)
		strbuf_addf(out,
			    "%s of what is live is mapped, and may not all have been touched\n",
			    bytes_text(arena, heap->mapped_bytes));
	while (count < heap->holders.n && main_amount(heap, &heap->holders.v[count]->usage).bytes)
		count++;
	if (!count) {
		strbuf_adds(out, heap->is_by_total ? "" : "--total shows who allocated it\n");
		return;
	}
	strbuf_addc(out, '\n');
	add_table(heap, count, out);
}

static void render(struct report *report, struct strbuf *out)
{
	struct heap *heap = report_of(report, struct heap);

	if (report_is_json(report)) {
		vec_each(holder, &heap->holders)
			add_json(heap, holder, out);
	} else if (heap->holders.n) {
		add_text(heap, out);
	}
}

static struct graph *graph_of(struct report *report)
{
	return &report_of(report, struct heap)->graph;
}

/* Lines and ids mean nothing in another run, so stacks are compared by their first function. */
static void find(struct report *report, struct findings *findings)
{
	struct heap *heap = report_of(report, struct heap);
	bool has_lines = !heap->is_by_stack && report->view.grouping == BY_LINE;
	struct table sums = {};

	vec_each(holder, &heap->holders) {
		const char *name =
			has_lines ? holder_text(heap, &report->arena, holder) : holder->name;
		struct holder *sum = report_entry(report, &sums, sizeof(*sum), "%zu %s%s",
						  KEY_PART(name), holder->object);

		sum->name = name;
		sum->object = holder->object;
		usage_add(&sum->usage, &holder->usage);
	}
	table_each(entry, &sums) {
		const struct holder *sum = entry.value;
		const struct amount live = sum->usage.live, total = sum->usage.total;
		struct finding *finding =
			report_add_finding(report, findings, sum->name, sum->object);

		if (heap->is_by_total)
			report_add_figure(report, finding, "total_bytes", (s64)total.bytes);
		report_add_figure(report, finding, "live_bytes", (s64)live.bytes);
		report_add_figure(report, finding, "live_allocations", (s64)live.allocations);
		if (!heap->is_by_total)
			report_add_figure(report, finding, "total_bytes", (s64)total.bytes);
		report_add_figure(report, finding, "total_allocations", (s64)total.allocations);
	}
}

#define SITE_VALUES "kind stack allocations bytes live_allocations live_bytes "
#define SITE_KINDS "skllll"

static const struct row_type rows[] = {
	EXPECTED_ROW("site", "process pid has_exited " SITE_VALUES, "sll" SITE_KINDS),
	EXPECTED_ROW("kernel_site", "site " SITE_VALUES, "l" SITE_KINDS),
	EXPECTED_ROW("stack", "site stack ", "lk"),
	EXPECTED_ROW("sampling", "period ", "l"),
	EXPECTED_ROW("change", "process kind function allocations bytes freed_bytes ", "ssslll"),
	{},
};

const struct report_kind heap_report = {
	.name = "heap",
	.size = sizeof(struct heap),
	.rows = rows,
	.settings = SETTINGS("by rows call_graph total depth kernel ", "slllll"),
	.has_containers = true,
	.init = init,
	.deinit = deinit,
	.row = take_row,
	.finish = finish,
	.render = render,
	.graph = graph_of,
	.findings = find,
};
