// SPDX-License-Identifier: GPL-2.0
/* Waits for locks, by lock, waiter and holder. */
#include "console/format/json.h"
#include "console/format/listing.h"
#include "console/format/sheet.h"
#include "console/report/lock_frames.h"
#include "console/report/report.h"
#include "lib/log.h"

#define LEAST_SHARE 0.5
#define UNKNOWN "[unknown]"
#define OTHERS "[others]"
/* What stays of a variable's address wherever its file is loaded. */
#define WITHIN_PAGE 0xfff

struct totals {
	s64 waits, ns, longest_ns, unfinished;
};

struct lock {
	const char *name;  /* its variable, or else its address */
	const char *label; /* with the offset, or with the process */
	const char *kind;
	bool is_variable;
	s64 offset, pid;
	struct totals totals;
};

/* The waits of one function for one lock, while one other held that. */
struct conflict {
	const struct lock *lock;
	const char *waiter, *holder;
	struct totals totals;
	/* These are of the row that had the most time. */
	s64 heaviest_ns;
	const char *call;
	const struct stack *stack, *holder_stack;
};

struct locks {
	struct report report;
	struct table by_name, by_parties;
	VEC(struct conflict *) conflicts;
	struct totals totals;
	s64 missed;
	bool was_blind; /* a run has seen no lock at all, not even a free one */
	struct graph graph;
};

static void init(struct report *report)
{
	report_of(report, struct locks)->graph.legend = (struct legend){
		.title = "Waits for locks",
		.count = "waits",
		.weight = "time",
		.weight_is_time = true,
		.main = MEASURE_WEIGHT,
	};
}

static void deinit(struct report *report)
{
	graph_deinit(&report_of(report, struct locks)->graph);
}

static void add_totals(struct totals *totals, const struct row *row)
{
	totals->waits = wrapping_add(totals->waits, row_number(row, "waits"));
	totals->ns = wrapping_add(totals->ns, row_number(row, "ns"));
	totals->unfinished = wrapping_add(totals->unfinished, row_number(row, "unfinished"));
	totals->longest_ns = MAX(totals->longest_ns, row_number(row, "longest_ns"));
}

/* A variable is one lock in all processes and runs. An address means something only in its own. */
static struct lock *lock_of(struct locks *locks, const struct row *row, const char *kind, u64 shift)
{
	struct report *report = &locks->report;
	struct arena *arena = &report->arena;
	const char *variable = row_string(row, "lock");
	const bool is_single = !*variable && row_number(row, "address");
	const u64 address = row_number(row, "address") ? row_number(row, "address") - shift : 0;
	const s64 offset = *variable ? (s64)(row_number(row, "offset") - shift) : 0;
	const s64 pid = is_single ? row_number(row, "pid") : 0;
	struct lock *lock = report_entry(report, &locks->by_name, sizeof(*lock),
					 "%u %lld %llx %llx %zu %s%s", is_single ? report->feed : 0,
					 pid, is_single ? address : address & WITHIN_PAGE, offset,
					 KEY_PART(kind), variable);

	if (lock->name)
		return lock;
	*lock = (struct lock){ .name = is_single ?
					       arena_printf(arena, "%#llx", address) :
					       arena_strdup(arena, *variable ? variable : OTHERS),
			       .kind = arena_strdup(arena, *kind ? kind : "?"),
			       .is_variable = *variable,
			       .offset = offset,
			       .pid = pid };
	lock->label = offset ? arena_printf(arena, "%s+%#llx", lock->name, offset) : lock->name;
	return lock;
}

/* Where all of a stack is the library's own, its outermost function is the best that there is. */
static const char *name_of(struct arena *arena, struct lock_user user)
{
	return user.frame || user.callee ? frame_function(arena, user.frame ?: user.callee) :
					   UNKNOWN;
}

/* Of where a lock was taken, only one frame is known, and that may be a wrapper's. */
static const char *holder_stack_of(const struct row *row)
{
	return find_lock_user(row_stack(row, "took")).frame ||
			       !row_stack(row, "released")->levels.n ?
		       "took" :
		       "released";
}

static void add_to_graph(struct graph *graph, const struct lock *lock, const struct row *row)
{
	const struct stack *stack = row_stack(row, "waiter");
	const struct spot spot = { stack->is_user ? SPOT_USER : SPOT_KERNEL,
				   arena_printf(&graph->arena, "[%s %s]", lock->kind,
						lock->is_variable ? lock->label : "without a name"),
				   "", .line = 0 };
	const struct frame *user = find_lock_user(stack).frame;
	struct stack outer = *stack;

	while (user && outer.levels.v->frame != user) {
		outer.levels.v++;
		outer.levels.n--;
	}
	graph_add(graph_extend(graph, graph_follow(graph, &graph->root, &outer),
			       graph_spot(graph, spot)),
		  &(struct measures){ { row_number(row, "waits"), row_number(row, "ns") } });
}

static void add_waits(struct locks *locks, struct lock *lock, const struct row *row)
{
	struct arena *arena = &locks->report.arena, scratch __cleanup(arena_deinit) = {};
	const struct lock_user user = find_lock_user(row_stack(row, "waiter"));
	const char *held_at = holder_stack_of(row);
	const struct lock_user owner = find_lock_user(row_stack(row, held_at));
	const char *waiter = name_of(&scratch, user);
	const char *holder = owner.frame ? frame_function(&scratch, owner.frame) : UNKNOWN;
	struct conflict *conflict =
		report_entry(&locks->report, &locks->by_parties, sizeof(*conflict), "%p %zu %s%s",
			     lock, KEY_PART(waiter), holder);

	if (!conflict->lock) {
		*conflict = (struct conflict){ .lock = lock,
					       .waiter = arena_strdup(arena, waiter),
					       .holder = arena_strdup(arena, holder) };
		vec_push(arena, &locks->conflicts, conflict);
	}
	if (!conflict->stack || row_number(row, "ns") > conflict->heaviest_ns) {
		const struct row copy = row_copy(arena, row);

		conflict->heaviest_ns = row_number(row, "ns");
		conflict->call =
			user.frame && user.callee ?
				arena_strdup(arena, frame_function(&scratch, user.callee)) :
				NULL;
		conflict->stack = row_stack(&copy, "waiter");
		conflict->holder_stack = row_stack(&copy, held_at);
	}
	add_totals(&conflict->totals, row);
	add_totals(&lock->totals, row);
	add_totals(&locks->totals, row);
	add_to_graph(&locks->graph, lock, row);
}

/* The script calls a futex an event if its value speaks against a lock. */
static void take_waits(struct locks *locks, const struct row *row)
{
	const char *kind = row_string(row, "kind");
	struct futex_use use = {};

	if (streq(kind, "futex") || streq(kind, "event") || streq(kind, "go"))
		use = find_futex_use(row_stack(row, "waiter"));
	if (use.purpose == FUTEX_OF_LOCK)
		add_waits(locks, lock_of(locks, row, use.kind, use.offset), row);
	else if (use.purpose == FUTEX_UNKNOWN && !streq(kind, "event"))
		add_waits(locks, lock_of(locks, row, kind, 0), row);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why __maybe_unused)
{
	struct locks *locks = report_of(report, struct locks);

	if (row_is(row, ROW_NAMED, "waits")) {
		take_waits(locks, row);
	} else if (row_is(row, ROW_NAMED, "totals")) {
		locks->missed = wrapping_add(locks->missed, row_number(row, "missed"));
		locks->was_blind |= row_number(row, "is_blind") != 0;
	}
	return 0;
}

/* The rows of one lock stay together. */
static int worst_first(const void *a, const void *b)
{
	const struct conflict *left = *(struct conflict **)a, *right = *(struct conflict **)b;
	int order = COMPARE(right->lock->totals.ns, left->lock->totals.ns) ?:
			    strcmp(left->lock->label, right->lock->label);

	order = order ?: COMPARE(right->totals.ns, left->totals.ns);
	order = order ?: strcmp(left->waiter, right->waiter);
	return order ?: strcmp(left->holder, right->holder);
}

static void finish(struct report *report, bool is_whole)
{
	struct locks *locks = report_of(report, struct locks);

	vec_sort(&locks->conflicts, worst_first);
	if (locks->missed && is_whole)
		log_warning("%lld waits are left out, as too many others were under way",
			    locks->missed);
	if (locks->was_blind && !locks->conflicts.n && is_whole)
		log_warning("no lock was seen: the target took none, was stuck already, or is both "
			    "static and stripped");
}

static void add_stack(const char *name, const struct stack *stack, struct strbuf *out)
{
	json_add_name(out, name);
	strbuf_addc(out, '[');
	json_add_frames(out, stack);
	strbuf_addc(out, ']');
}

static void add_json(const struct conflict *conflict, struct strbuf *out)
{
	const struct lock *lock = conflict->lock;

	strbuf_addc(out, '{');
	json_add_member(out, "lock", lock->name);
	if (lock->is_variable)
		json_add_number(out, "offset", lock->offset);
	if (lock->pid)
		json_add_number(out, "pid", lock->pid);
	json_add_member(out, "kind", lock->kind);
	json_add_member(out, "waiter", conflict->waiter);
	json_add_member(out, "holder", conflict->holder);
	json_add_member(out, "call", conflict->call);
	json_add_number(out, "waits", conflict->totals.waits);
	json_add_number(out, "wait_ns", conflict->totals.ns);
	json_add_number(out, "max_wait_ns", conflict->totals.longest_ns);
	json_add_number(out, "unfinished", conflict->totals.unfinished);
	add_stack("stack", conflict->stack, out);
	add_stack("holder_stack", conflict->holder_stack, out);
	strbuf_adds(out, "}\n");
}

static void add_line(struct sheet *sheet, const struct conflict *conflict)
{
	const struct totals *totals = &conflict->totals;
	const struct lock *lock = conflict->lock;

	sheet_cell(sheet, "%lld%s", totals->waits, totals->unfinished ? "*" : "");
	sheet_time(sheet, totals->ns);
	sheet_cell(sheet, "%s", totals->waits ? time_text(&sheet->arena, totals->longest_ns) : "");
	sheet_cell(sheet, "%s", lock->label);
	/* The C library's own locks have no names, but the function that was called tells. */
	if (streq(lock->kind, "libc") && conflict->call && *conflict->call != '_')
		sheet_cell(sheet, "libc: %s", conflict->call);
	else
		sheet_cell(sheet, "%s", lock->kind);
	sheet_cell(sheet, "%s", conflict->waiter);
	sheet_cell(sheet, "%s", conflict->holder);
}

static void add_text(const struct locks *locks, struct strbuf *out)
{
	const uint32_t shown = rows_shown(&locks->report.view, locks->conflicts.n);
	const struct totals *totals = &locks->totals;
	SHEET(sheet);

	if (!locks->conflicts.n) {
		strbuf_adds(out, "No wait for a lock was seen.\n");
		return;
	}
	strbuf_addf(out, "%s in %lld wait%s for %u lock%s\n\n", time_text(&sheet.arena, totals->ns),
		    totals->waits, plural(totals->waits), locks->by_name.entries.n,
		    plural(locks->by_name.entries.n));
	sheet_headings(&sheet, "WAITS|TOTAL|LONGEST|<LOCK|<KIND|<WAITER|<HOLDER");
	for (uint32_t i = 0; i < shown; i++)
		add_line(&sheet, locks->conflicts.v[i]);
	sheet_print(&sheet, 0, out);
	note_rows_left(locks->conflicts.n - shown, out);
	if (totals->unfinished)
		strbuf_addf(out, "* %lld wait%s lasted until the thread or the run ended\n",
			    totals->unfinished, plural(totals->unfinished));
	if (locks->report.view.call_graph) {
		strbuf_addc(out, '\n');
		graph_list_tree(&locks->graph, LEAST_SHARE, out);
	}
}

static void render(struct report *report, struct strbuf *out)
{
	const struct locks *locks = report_of(report, struct locks);

	if (report_is_json(report)) {
		vec_each(conflict, &locks->conflicts)
			add_json(conflict, out);
	} else {
		add_text(locks, out);
	}
}

static struct graph *graph_of(struct report *report)
{
	return &report_of(report, struct locks)->graph;
}

/* An address means nothing in another run, so such a lock goes by its waiter. */
static void find(struct report *report, struct findings *findings)
{
	struct table seen = {};

	vec_each(conflict, &report_of(report, struct locks)->conflicts) {
		const struct lock *lock = conflict->lock;
		const char *name = lock->is_variable ? lock->label :
						       arena_printf(&report->arena, "[lock in %s]",
								    conflict->waiter);
		uint32_t *number = report_entry(report, &seen, sizeof(*number), "%zu %s%s",
						KEY_PART(lock->kind), name);
		struct figure *figures;

		if (!*number) {
			struct finding *new =
				report_add_finding(report, findings, name, lock->kind);

			report_add_figure(report, new, "wait_ns", 0);
			report_add_figure(report, new, "waits", 0);
			*number = findings->n;
		}
		figures = findings->v[*number - 1].figures.v;
		figures[0].value = wrapping_add(figures[0].value, conflict->totals.ns);
		figures[1].value = wrapping_add(figures[1].value, conflict->totals.waits);
	}
}

static const struct row_type rows[] = {
	EXPECTED_ROW(
		"waits",
		"lock offset address pid kind ns waits longest_ns unfinished waiter took released ",
		"slllsllllkkk"),
	EXPECTED_ROW("totals", "missed is_blind ", "ll"),
	{},
};

const struct report_kind locks_report = {
	.name = "locks",
	.size = sizeof(struct locks),
	.rows = rows,
	.settings = SETTINGS("rows call_graph ", "ll"),
	.has_containers = true,
	.init = init,
	.deinit = deinit,
	.row = take_row,
	.finish = finish,
	.render = render,
	.graph = graph_of,
	.findings = find,
};
