// SPDX-License-Identifier: GPL-2.0
/* Finds statements and labels, by the line table and the DIEs of the functions that match. */
#include "debuginfo/dwarf/lines.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/line_passes.h"
#include "debuginfo/object.h"

#define FIND_ALL (FIND_CALLED | FIND_INLINED | FIND_PARTS)

/* The statements of one function or inlined copy, in the order of its ranges. */
struct listing {
	const struct place *function;
	struct arena *arena;
	Dwarf_Die die;
	const char *file; /* as the line table spells it */
	Dwarf_Lines *table;
	size_t table_size;
	int end_line;	   /* where a function further down starts, in which this one is inlined */
	bool marks_starts; /* each row is the start of a statement, not just a change of line */
	bool is_optimised;
	struct statements statements;
	struct instructions code; /* once that has been needed */
};

static uint64_t row_address(Dwarf_Lines *table, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(table, index), &address);
	return address;
}

static size_t first_row_from(Dwarf_Lines *table, size_t size, uint64_t address)
{
	return COUNT_PASSING(i, size, row_address(table, i) < address);
}

/* Units that share a DIE may spell the folders differently. */
static bool is_same_file(const char *a, const char *b)
{
	return a && b && streq(basename(a), basename(b));
}

/* Whether the line is that of a function further down in the file, which is inlined here. */
static bool is_callees(struct listing *listing, const struct statement *statement)
{
	Dwarf_Die outer = listing->die, inner;

	for (int depth = 0;
	     depth < MAX_DIE_DEPTH && die_inlined_at(&outer, statement->address, &inner); depth++) {
		uint64_t start = die_number(&inner, DW_AT_decl_line, 0);

		if (die_number(&inner, DW_AT_call_line, 0) == (uint64_t)statement->line)
			return false;
		if (!start)
			return true;
		if (start > listing->function->line && start <= (uint64_t)statement->line &&
		    is_same_file(die_file(&inner, DW_AT_decl_file), listing->file))
			return true;
		outer = inner;
	}
	return false;
}

static void list_range(struct listing *listing, uint64_t start, uint64_t end)
{
	for (size_t i = first_row_from(listing->table, listing->table_size, start);
	     i < listing->table_size && row_address(listing->table, i) < end; i++) {
		Dwarf_Line *row = dwarf_onesrcline(listing->table, i);
		struct statement statement = { .address = row_address(listing->table, i) };
		bool begins = false, ends = false;

		dwarf_linebeginstatement(row, &begins);
		dwarf_lineendsequence(row, &ends);
		dwarf_lineno(row, &statement.line);
		dwarf_linecol(row, &statement.column);
		if (!begins && !ends)
			listing->marks_starts = die_is_from_gcc(&listing->die);
		if (begins && !ends && statement.line >= (int)listing->function->line &&
		    statement.line < listing->end_line &&
		    is_same_file(dwarf_linesrc(row, NULL, NULL), listing->file) &&
		    !is_callees(listing, &statement))
			vec_push(listing->arena, &listing->statements, statement);
	}
}

/* The rows of a call lie at the address where its inlined copy starts, but are the caller's. */
static int find_end_line(struct listing *listing)
{
	const struct place *copy = listing->function;
	const struct index_row *row = copy->kind == PLACE_INLINED ?
					      object_function_at(copy->object, copy->address) :
					      NULL;
	uint64_t end = INT32_MAX;
	struct failure ignored;
	Dwarf_Die outer, inner;

	if (!row || object_die(copy->object, row->die, &outer, &ignored))
		return (int)end;
	for (int depth = 0; depth < MAX_DIE_DEPTH && outer.addr != listing->die.addr; depth++) {
		uint64_t start = die_number(&outer, DW_AT_decl_line, 0);

		if (start > copy->line &&
		    is_same_file(die_file(&outer, DW_AT_decl_file), copy->file))
			end = MIN(end, start);
		if (!die_inlined_at(&outer, copy->address, &inner))
			break;
		outer = inner;
	}
	return (int)end;
}

static bool has_line(const struct listing *listing, int line)
{
	vec_each(statement, &listing->statements)
		if (statement.line == line)
			return true;
	return false;
}

/* clang has no row for a line that only calls an inlined function. It starts where that does. */
static void list_inlined_calls(struct listing *listing, Dwarf_Die *scope, int depth)
{
	die_each_child(child, scope) {
		struct statement call = { .line = (int)die_number(&child, DW_AT_call_line, 0) };

		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH)
			list_inlined_calls(listing, &child, depth + 1);
		if (dwarf_tag(&child) != DW_TAG_inlined_subroutine ||
		    has_line(listing, call.line) ||
		    !is_same_file(die_file(&child, DW_AT_call_file), listing->file))
			continue;
		call.address = die_entry(&child);
		if (call.address)
			vec_push(listing->arena, &listing->statements, call);
	}
}

/* Where a function needs no prologue, a newer clang starts its rows with the first statement. */
static void list_missing_heading(struct listing *listing)
{
	const struct place *function = listing->function;
	struct statement heading = { .address = function->address, .line = (int)function->line };

	for (size_t i = first_row_from(listing->table, listing->table_size, heading.address);
	     i < listing->table_size && row_address(listing->table, i) == heading.address; i++) {
		Dwarf_Line *row = dwarf_onesrcline(listing->table, i);
		bool ends = false, is_body = false;
		int line = 0;

		dwarf_lineendsequence(row, &ends);
		if (ends)
			continue;
		dwarf_lineprologueend(row, &is_body);
		dwarf_lineno(row, &line);
		if (is_body && line != heading.line)
			vec_push(listing->arena, &listing->statements, heading);
		return;
	}
}

static int list_statements(const struct place *function, struct listing *listing,
			   struct failure *why)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die unit;

	*listing = (struct listing){ .function = function, .arena = function->object->data->arena };
	if (!function->die)
		return 0;
	if (object_die(function->object, function->die, &listing->die, why))
		return -1;
	if (!dwarf_diecu(&listing->die, &unit, NULL, NULL) ||
	    dwarf_getsrclines(&unit, &listing->table, &listing->table_size))
		return 0;
	listing->file = function->file;
	listing->is_optimised = dwarf_hasattr(&listing->die, DW_AT_call_all_calls) ||
				dwarf_hasattr(&listing->die, DW_AT_GNU_all_call_sites) ||
				function->kind == PLACE_INLINED;
	listing->end_line = find_end_line(listing);
	if (function->kind == PLACE_ENTRY && function->line)
		list_missing_heading(listing);
	if (dwarf_haspc(&listing->die, function->address) <= 0)
		list_range(listing, function->address, function->address + 1);
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&listing->die, at, &base, &start, &end)) > 0;)
		list_range(listing, start, end);
	if (!die_is_from_gcc(&listing->die))
		list_inlined_calls(listing, &listing->die, 0);
	return 0;
}

/* Whether any line from first to last is one that the pattern asks of a function. */
static bool wants(const struct place_pattern *pattern, const struct place *function,
		  unsigned int first, unsigned int last)
{
	unsigned int base = pattern->relative ? function->line : 0;

	vec_each(range, &pattern->lines)
		if (base + range.first <= last && base + range.last >= first)
			return true;
	return false;
}

static const char *definition_key(const struct place *function, struct arena *arena)
{
	return arena_printf(arena, "%s:%u", function->file ?: "", function->line);
}

/* Older versions of Go do not say where a function is defined. */
static unsigned int first_line(const struct listing *listing)
{
	int first = listing->statements.n ? listing->statements.v->line : 0;

	vec_each(statement, &listing->statements)
		first = MIN(first, statement.line);
	return listing->function->line ?: (unsigned int)first;
}

/* A copy may have lost its last lines, so one copy that spans a line speaks for all. */
int keep_spanning(const struct place_pattern *pattern, struct places *places, uint32_t first,
		  struct failure *why)
{
	struct table spanning = {};
	uint32_t kept = first;

	for (uint32_t i = first; i < places->n; i++) {
		struct place *function = &places->v[i];
		struct listing listing;
		unsigned int last;

		if (list_statements(function, &listing, why))
			return -1;
		last = function->line = first_line(&listing);
		vec_each(statement, &listing.statements)
			last = MAX(last, (unsigned int)statement.line);
		if (wants(pattern, function, function->line, last))
			table_set(listing.arena, &spanning, definition_key(function, listing.arena),
				  places);
	}
	for (uint32_t i = first; i < places->n; i++)
		if (table_get(&spanning,
			      definition_key(&places->v[i], places->v[i].object->data->arena)))
			places->v[kept++] = places->v[i];
	places->n = kept;
	return 0;
}

static struct place place_within(const struct place *function, uint64_t address, unsigned int line)
{
	struct place place = *function;

	place.kind = PLACE_STATEMENT;
	place.address = address;
	place.line = line;
	place.symbol = symtab_at(object_symtab(place.object), address);
	return place;
}

/* A cold part is entered from its function. */
static const struct symtab_entry *whole_function(const struct place *place)
{
	const struct index_row *row = object_function_at(place->object, place->address);
	struct failure ignored;
	Dwarf_Die die;

	if (!row || object_die(place->object, row->die, &die, &ignored))
		return NULL;
	return symtab_at(object_symtab(place->object), die_entry(&die));
}

static void mark_passes(struct listing *listing, int line)
{
	const struct symtab_entry *symbol = whole_function(listing->function);

	if (symbol && !listing->code.n)
		decode_function(listing->function->object, symbol, listing->arena, &listing->code);
	if (symbol && listing->code.n)
		find_passes(&listing->code, symbol->address, line, &listing->statements);
}

static bool has_twin(const struct listing *listing, const struct statement *first)
{
	for (const struct statement *at = first + 1; at <= &vec_last(&listing->statements); at++)
		if (at->line == first->line && at->column == first->column)
			return true;
	return false;
}

/* Where the next line starts. */
static uint64_t end_of_run(const struct listing *listing, const struct statement *at)
{
	const int line = at->line;

	while (at < &vec_last(&listing->statements) && at->line == line)
		at++;
	return at->line == line ? 0 : at->address;
}

/* What a statement does last before another line comes, which tells a copy from a later piece. */
static const struct instruction *last_of_run(const struct listing *listing,
					     const struct statement *statement)
{
	const struct instruction *at = instruction_at(&listing->code, statement->address);
	const uint64_t end = end_of_run(listing, statement);

	while (at && at < &vec_last(&listing->code) && at->flow == FLOW_ONWARD &&
	       at[1].address < end)
		at++;
	return at;
}

static bool has_call(const struct listing *listing, int line)
{
	vec_each_ref(at, &listing->statements) {
		const struct instruction *last = at->line == line ? last_of_run(listing, at) : NULL;

		if (last && last->flow == FLOW_CALL)
			return true;
	}
	return false;
}

/* On a line with a call, the moves that prepare its arguments look like each other's copies. */
static bool looks_like_copy(const struct listing *listing, const struct statement *first,
			    const struct statement *other)
{
	const struct instruction *a = last_of_run(listing, first), *b = last_of_run(listing, other);

	if (first == other || !a || !b || a->operation != b->operation)
		return first == other;
	return a->flow == FLOW_CALL ? a->target == b->target :
				      a->flow == FLOW_ONWARD && !has_call(listing, first->line);
}

/*
 * A line is probed where its first statement starts. The optimiser may have made copies of that
 * statement, which only gcc's line table tells from the later instructions of the same one. All
 * statements of a macro look like such copies, but no other line comes between those.
 */
static void choose_starts(struct listing *listing, struct statement *first)
{
	const bool marks_starts = listing->marks_starts;
	bool any = false;

	if ((marks_starts || listing->is_optimised) && first->line != listing->statements.v->line &&
	    has_twin(listing, first))
		mark_passes(listing, first->line);
	for (struct statement *at = first; at <= &vec_last(&listing->statements); at++) {
		if (at->line != first->line)
			continue;
		at->starts_pass &= at->column == first->column &&
				   (marks_starts || looks_like_copy(listing, first, at));
		at->is_judged = true;
		any |= at->starts_pass;
	}
	first->starts_pass |= !any;
}

/* The last line before this one that has code, or the line before the function. */
static unsigned int line_before(const struct listing *listing, int line)
{
	int before = (int)listing->function->line - 1;

	vec_each(statement, &listing->statements)
		if (statement.line < line)
			before = MAX(before, statement.line);
	return before;
}

int find_statements(struct object *object, const struct place_pattern *pattern, bool nearest,
		    struct places *places, struct failure *why)
{
	struct places functions = {};
	uint32_t first = places->n;

	if (!pattern->lines.n)
		return find_functions(object, pattern, FIND_CALLED | FIND_INLINED, places, why);
	if (find_functions(object, pattern, FIND_ALL, &functions, why))
		return -1;
	vec_each_ref(function, &functions) {
		struct listing listing;

		if (list_statements(function, &listing, why))
			return -1;
		vec_each_ref(at, &listing.statements) {
			unsigned int from = nearest ? line_before(&listing, at->line) + 1 :
						      (unsigned int)at->line;

			if (!wants(pattern, function, from, at->line))
				continue;
			if (!at->is_judged)
				choose_starts(&listing, at);
			if (!at->starts_pass)
				continue;
			vec_push(listing.arena, places,
				 place_within(function, at->address, at->line));
			vec_last(places).is_heading = function->kind == PLACE_ENTRY &&
						      at->address == function->address &&
						      at->line == listing.statements.v->line;
		}
	}
	sort_places(places, first);
	return 0;
}

unsigned int statement_view(Dwarf_Die *function, const struct place *statement)
{
	size_t size, first, at;
	Dwarf_Lines *table;
	Dwarf_Die unit;

	if (!dwarf_diecu(function, &unit, NULL, NULL) || dwarf_getsrclines(&unit, &table, &size))
		return 0;
	first = first_row_from(table, size, statement->address);
	for (at = first; at < size && row_address(table, at) == statement->address; at++) {
		Dwarf_Line *row = dwarf_onesrcline(table, at);
		bool begins = false, ends = false;
		int line = 0;

		dwarf_linebeginstatement(row, &begins);
		dwarf_lineendsequence(row, &ends);
		dwarf_lineno(row, &line);
		if (ends)
			first = at + 1;
		else if (begins && line == (int)statement->line &&
			 is_same_file(dwarf_linesrc(row, NULL, NULL), statement->file))
			break;
	}
	return at - first;
}

static bool is_jumped_to(const struct instructions *code, uint64_t address)
{
	vec_each(instruction, code)
		if (instruction.flow == FLOW_JUMP && instruction.target == address)
			return true;
	return false;
}

/* DWARF may put a label before the padding that aligns it, where no goto passes. */
static uint64_t past_padding(const struct place *label)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct instructions code = {};
	const struct instruction *at;
	uint64_t address = label->address;

	decode_function(label->object, whole_function(label) ?: label->symbol, &scratch, &code);
	while (!is_jumped_to(&code, address)) {
		at = instruction_at(&code, address);
		if (!at || at->flow != FLOW_PADDING)
			return label->address;
		address += at->size;
	}
	return address;
}

static void add_labels(const struct place *function, Dwarf_Die *block, const char *glob,
		       struct places *places, int depth)
{
	die_each_child(child, block) {
		const char *name = dwarf_diename(&child);
		struct place place;
		Dwarf_Addr address;

		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH)
			add_labels(function, &child, glob, places, depth + 1);
		if (dwarf_tag(&child) != DW_TAG_label || !name || fnmatch(glob, name, 0) ||
		    dwarf_lowpc(&child, &address))
			continue;
		place = place_within(function, address, die_number(&child, DW_AT_decl_line, 0));
		place.label = name;
		if (!place.symbol)
			continue;
		place.address = past_padding(&place);
		vec_push(function->object->data->arena, places, place);
	}
}

int find_labels(struct object *object, const struct place_pattern *pattern, const char *label,
		struct places *places, struct failure *why)
{
	struct places functions = {};
	uint32_t first = places->n;
	Dwarf_Die die;

	if (!object_index(object, why) ||
	    find_functions(object, pattern, FIND_ALL, &functions, why))
		return -1;
	vec_each_ref(function, &functions) {
		if (!function->die)
			continue;
		if (object_die(object, function->die, &die, why))
			return -1;
		add_labels(function, &die, label, places, 0);
	}
	sort_places(places, first);
	return 0;
}

/* A row of the line table shows that an instruction starts at the address. */
int find_statement_at(struct object *object, uint64_t address, struct place *place,
		      struct failure *why)
{
	struct arena *arena = object->data->arena;
	const struct index_row *row;
	Dwarf_Die die, inner, unit;
	Dwarf_Addr start = 0;
	Dwarf_Line *line;
	int number = 0;

	if (!object_index(object, why))
		return -1;
	row = object_function_at(object, address);
	if (!row || object_die(object, row->die, &die, why))
		return fail(why, "no function of %s is at address %#" PRIx64, object_title(object),
			    address);
	line = dwarf_getsrc_die(dwarf_diecu(&die, &unit, NULL, NULL), address);
	if (dwarf_lineaddr(line, &start) || start != address) {
		failure_set(why, "no statement of %s starts at address %#" PRIx64,
			    object_title(object), address);
		return start ? remedy(why, "the one before it starts at %#" PRIx64, start) : -1;
	}
	for (int depth = 0; depth < MAX_DIE_DEPTH && die_inlined_at(&die, address, &inner); depth++)
		die = inner;
	dwarf_lineno(line, &number);
	*place = place_within(&(struct place){ .object = object }, address, number);
	place->function = die_source_name(&die, arena);
	place->file = die_full_path(&die, dwarf_linesrc(line, NULL, NULL), arena);
	place->die = die_reference(object_dwarf(object, why), &die);
	return 0;
}

int place_compare_lines(const void *a, const void *b)
{
	return (int)(((const struct place *)a)->line - ((const struct place *)b)->line);
}
