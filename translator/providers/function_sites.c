// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/function_sites.h"

#include <inttypes.h>

#include "debuginfo/layout.h"
#include "debuginfo/names.h"
#include "lang/unparse.h"
#include "translator/providers/callee_sites.h"

#define MAX_MAXACTIVE 1000000
#define MAX_LINES_SHOWN 12

static const char *const barrier_reasons[] = {
	[BARRIER_ASSEMBLY] = "it is assembly code, and may not be the start of a function",
	[BARRIER_INIT] = "it runs only while the kernel boots, and has been freed since",
	[BARRIER_NOINSTR] = "it runs where the kernel allows no instrumentation (noinstr)",
	[BARRIER_ENTRY] = "it is part of the kernel's entry code",
	[BARRIER_THUNK] = "it is a trampoline that the kernel rewrites",
	[BARRIER_BLACKLIST] = "it is on the kernel's kprobe blacklist",
	[BARRIER_SANITIZER] = "it is part of a sanitizer, which the code of probes calls too",
};

const char *component_text(struct arena *arena, const char *name, const char *text)
{
	STRBUF(out);

	strbuf_addf(&out, "%s(", name);
	unparse_string(&out, text);
	strbuf_addc(&out, ')');
	return strbuf_copy(&out, arena);
}

static bool has(const struct function_query *query, const char *component)
{
	return point_component(query->point, component) != NULL;
}

static bool is_statement(const struct function_query *query)
{
	return streq(query->where->name, "statement");
}

static bool by_address(const struct function_query *query)
{
	return query->where->arg->kind == NODE_NUMBER;
}

const char *function_query_name(const struct function_query *query)
{
	return by_address(query) || is_glob(query->pattern.function) ? NULL :
								       query->pattern.function;
}

int function_query_parse(struct function_query *query, struct failure *why)
{
	const struct component *maxactive = point_component(query->point, "maxactive");
	const struct component *label = point_component(query->point, "label");

	query->where = point_component(query->point, "function") ?:
			       point_component(query->point, "statement");
	query->callee =
		point_component(query->point, "callee") ?: point_component(query->point, "callees");
	query->label = label ? label->arg->text : NULL;
	query->returns = has(query, "return");
	query->exported = has(query, "exported");
	query->nearest = has(query, "nearest");
	if (query->symbols_only)
		query->search = FIND_CALLED | FIND_SYMBOLS_ONLY;
	else if (query->returns || query->exported || has(query, "call"))
		query->search = FIND_CALLED;
	else
		query->search = has(query, "inline") ? FIND_INLINED : FIND_CALLED | FIND_INLINED;
	if (maxactive) {
		query->maxactive = maxactive->arg->number;
		if (query->maxactive < 1 || query->maxactive > MAX_MAXACTIVE)
			return fail(why, "maxactive must be from 1 to %d", MAX_MAXACTIVE);
	}
	if (by_address(query))
		return 0;
	if (place_pattern_parse(query->env->arena, query->where->arg->text, &query->pattern, why))
		return -1;
	query->optional = query->any_object || !function_query_name(query);
	return 0;
}

static int find_places(const struct function_query *query, struct object *object,
		       struct places *places, struct failure *why)
{
	struct place place;

	if (by_address(query)) {
		if ((is_statement(query) ? find_statement_at : find_function_at)(
			    object, query->where->arg->number, &place, why))
			return -1;
		vec_push(query->env->arena, places, place);
		return 0;
	}
	if (query->callee)
		return find_functions(object, &query->pattern,
				      FIND_CALLED | FIND_INLINED | FIND_PARTS, places, why);
	if (query->label)
		return find_labels(object, &query->pattern, query->label, places, why);
	if (is_statement(query))
		return find_statements(object, &query->pattern, query->nearest, places, why);
	return find_functions(object, &query->pattern, query->search, places, why);
}

static enum symtab_barrier barrier_at(const struct place *place)
{
	return place->symbol ? place->symbol->barrier : BARRIER_NONE;
}

/* Some code is kept from globs, but may be asked for by name. */
static const char *refusal(const struct function_query *query, const struct place *place)
{
	enum symtab_barrier barrier = barrier_at(place);
	bool named = by_address(query) || function_query_name(query);

	if (barrier > BARRIER_MODULE_INIT || (barrier == BARRIER_ASSEMBLY && !named))
		return barrier_reasons[barrier];
	return query->returns ? place_return_hazard(place) : NULL;
}

static const char *place_spec(struct arena *arena, const struct place *place)
{
	if (!place->file)
		return place->function;
	return arena_printf(arena, "%s@%s:%u", place->function, place->file, place->line);
}

static const char *point_text(const struct function_query *query, const struct place *place,
			      const struct place *named, const char *head)
{
	const struct component *end = query->point->components.v + query->point->components.n;
	struct arena *arena = query->env->arena;
	STRBUF(text);

	strbuf_addf(&text, "%s.%s(", head, query->where->name);
	if (by_address(query))
		strbuf_addf(&text, "%#" PRIx64, place->address);
	else
		unparse_string(&text, place_spec(arena, named));
	strbuf_addc(&text, ')');
	for (const struct component *at = query->where + 1; at < end; at++) {
		if (streq(at->name, "label"))
			strbuf_addf(&text, ".%s", component_text(arena, "label", place->label));
		else if (at == query->callee)
			strbuf_addf(&text, ".%s",
				    component_text(arena, "callee", place_spec(arena, place)));
		else if (at->arg)
			strbuf_addf(&text, ".%s(%" PRId64 ")", at->name, at->arg->number);
		else
			strbuf_addf(&text, ".%s", at->name);
	}
	return strbuf_copy(&text, arena);
}

/* Only such a site can do without a kprobe, and without the checks that the kernel makes for one.
 */
static bool starts_harmless_function(const struct place *place, struct site *site)
{
	struct object *object = place->object;
	struct failure ignored;

	if (!place->symbol || place->symbol->address != place->address || place->symbol->barrier ||
	    !object->knows_blacklist || !object->build_id)
		return false;
	return object->kind == OBJECT_MODULE ||
	       !kernel_distance(object, SONDE_KERNEL_ANCHOR, place->address, &site->param[1],
				&ignored);
}

static int locate(const struct function_query *query, const struct place *place, struct site *site,
		  struct failure *why)
{
	struct object *object = place->object;

	if (object->kind == OBJECT_PROGRAM) {
		site->source = SONDE_SOURCE_UPROBE;
		site->object = object->path;
		return object_file_offset(object, place->address, &site->offset, why);
	}
	site->source = SONDE_SOURCE_KPROBE;
	site->object = object->kind == OBJECT_MODULE ? object->name : NULL;
	site->param[0] = query->maxactive;
	/* The kernel refuses some instructions, which must not cost all the other copies. */
	if (place->kind == PLACE_INLINED)
		site->flags |= SONDE_SITE_OPTIONAL;
	if (barrier_at(place) == BARRIER_MODULE_INIT)
		site->flags |= SONDE_SITE_AT_LOAD;
	if (starts_harmless_function(place, site))
		site->flags |= SONDE_SITE_FUNCTION;
	return object_anchor(object, place->address, &site->symbol, (int64_t *)&site->offset, why);
}

static void refuse(struct function_query *query, const struct place *place, const char *reason)
{
	query->refused = *place;
	query->refusal = reason;
	/* Code that is gone loses no hits. */
	query->n_refused += barrier_at(place) != BARRIER_INIT;
}

struct site *function_query_add_site(struct function_query *query, const struct place *place,
				     const struct place *named, const char *head)
{
	struct arena *arena = query->env->arena;
	const char *reason = refusal(query, place);
	struct failure why;
	struct site site = {
		.flags = (query->returns ? SONDE_SITE_RETURN : 0) |
			 (query->optional ? SONDE_SITE_OPTIONAL : 0),
		.function = place->function,
		.build_id = place->object->build_id,
		.place = place,
	};

	if (query->exported && place->symbol && !place->symbol->exported)
		return NULL;
	if (!reason && locate(query, place, &site, &why))
		reason = arena_strdup(arena, why.cause);
	if (reason) {
		refuse(query, place, reason);
		return NULL;
	}
	site.point = point_text(query, place, named, head);
	vec_push(arena, query->sites, arena_memdup(arena, &site, sizeof(site)));
	query->added++;
	return vec_last(query->sites);
}

static unsigned int count_functions(const struct function_query *query, struct object *object,
				    unsigned int search)
{
	struct places places = {};
	struct failure ignored;

	return find_functions(object, &query->pattern, search, &places, &ignored) ? 0 : places.n;
}

static bool is_part(const struct place *place)
{
	return place->kind == PLACE_ENTRY && place->symbol &&
	       clone_kind(symtab_name(object_symtab(place->object), place->symbol)) == CLONE_PART;
}

/* Says which calls of a function that was asked for by name will not be seen. */
static void warn_of_missed_calls(const struct function_query *query, const struct place *first)
{
	const char *name = function_query_name(query);
	struct diag *diag = query->env->diag;
	unsigned int inlined = query->returns && !query->symbols_only ?
				       count_functions(query, first->object, FIND_INLINED) :
				       0;

	if (inlined)
		diag_warning(diag, query->where->loc,
			     "'%s' is also inlined in %u place%s, where it has no return to probe",
			     name, inlined, inlined == 1 ? "" : "s");
	else if (is_part(first) && clone_kind(name) == CLONE_NONE && !has(query, "call"))
		diag_warning(
			diag, query->where->loc,
			"the start of '%s' is inlined in its callers, so calls that return early are not seen",
			name);
	if (query->n_refused)
		diag_warning(diag, query->where->loc,
			     "%u of the places that match '%s' cannot be probed: %s",
			     query->n_refused, name, query->refusal);
}

int function_query_add(struct function_query *query, struct object *object, const char *head,
		       struct failure *why)
{
	unsigned int before = query->added;
	struct places places = {};

	/* Among many objects, one without DWARF is just one without a match. */
	if (find_places(query, object, &places, why))
		return query->any_object ? 0 : -1;
	vec_each_ref(place, &places) {
		if (!query->callee)
			function_query_add_site(query, place, place, head);
		else if (add_callee_sites(query, place, head, why))
			return query->any_object ? 0 : -1;
	}
	if (query->added > before && !query->callee && function_query_name(query))
		warn_of_missed_calls(query, places.v);
	return 0;
}

bool object_defines(struct object *object, const char *function)
{
	struct places places = {};
	struct failure ignored;

	find_functions(object, &(struct place_pattern){ .function = function },
		       FIND_CALLED | FIND_SYMBOLS_ONLY, &places, &ignored);
	return places.n;
}

static int compare_lines(const void *a, const void *b)
{
	return (int)(((const struct place *)a)->line - ((const struct place *)b)->line);
}

/* Lists the lines with code around the first one that was asked for. */
static int fail_no_statement(const struct function_query *query, struct object *object,
			     struct failure *why)
{
	struct place_pattern whole = query->pattern;
	unsigned int wanted = whole.relative ? 0 : whole.lines.v->first, shown = 0;
	struct places all = {};
	uint32_t kept = 0, from = 0;
	STRBUF(lines);

	whole.lines.v = &(struct line_range){ 0, INT32_MAX / 2 };
	whole.lines.n = 1;
	if (find_statements(object, &whole, false, &all, why))
		return -1;
	vec_sort(&all, compare_lines);
	vec_each(place, &all)
		if (!kept || all.v[kept - 1].line != place.line)
			all.v[kept++] = place;
	while (from + MAX_LINES_SHOWN < kept && all.v[from + MAX_LINES_SHOWN / 2].line < wanted)
		from++;
	for (; from < kept && shown < MAX_LINES_SHOWN; from++)
		strbuf_addf(&lines, "%s%u", shown++ ? ", " : "", all.v[from].line);
	failure_set(why, "%s has no code for '%s'", object_title(object), query->where->arg->text);
	if (!shown)
		return -1;
	return remedy(why, "there is code for lines %s%s", strbuf_str(&lines),
		      is_statement(query) && !query->nearest ?
			      "; .nearest takes the next one that has some" :
			      "");
}

static int fail_no_label(const struct function_query *query, struct object *object,
			 struct failure *why)
{
	struct places all = {};
	struct table seen = {};
	STRBUF(names);

	if (find_labels(object, &query->pattern, "*", &all, why))
		return -1;
	vec_each(place, &all)
		table_set(query->env->arena, &seen, place.label, &seen);
	table_each(entry, &seen)
		strbuf_addf(&names, "%s%s", entry_index ? ", " : "its labels are ", entry.key);
	failure_set(why, "'%s' has no label '%s' with code of its own", query->pattern.function,
		    query->label);
	return remedy(why, "%s", strbuf_str(&names));
}

/* The function is there, but not in the way that the point asks for. */
static int fail_other_form(const struct function_query *query, const struct place *found,
			   struct failure *why)
{
	const char *name = query->pattern.function;

	if (query->pattern.file && found->file && !path_matches(query->pattern.file, found->file)) {
		failure_set(why, "no function matches '%s' in a file that matches '%s'", name,
			    query->pattern.file);
		return function_query_name(query) ? remedy(why, "'%s' is defined at %s:%u", name,
							   found->file, found->line) :
						    -1;
	}
	if (query->callee) {
		failure_set(why, "'%s' makes no such call that can be probed", name);
		return remedy(
			why,
			"DWARF records the direct calls of optimised code, and only those within %s count",
			object_title(found->object));
	}
	if (query->label)
		return fail_no_label(query, found->object, why);
	if (query->pattern.lines.n &&
	    (is_statement(query) ||
	     !count_functions(query, found->object, FIND_CALLED | FIND_INLINED)))
		return fail_no_statement(query, found->object, why);
	if (!count_functions(query, found->object, FIND_CALLED | FIND_INLINED))
		return fail(why, "no function of %s matches '%s'", object_title(found->object),
			    query->where->arg->text);
	if (query->exported)
		return fail(why, "'%s' is not exported", name);
	if (query->search == FIND_INLINED)
		return fail(why, "'%s' is not inlined anywhere", name);
	failure_set(why,
		    "'%s' is inlined wherever it is used, so it has no call or return to probe",
		    name);
	return remedy(why, "probe its inlined copies with .inline");
}

static int fail_unknown(const struct function_query *query, struct object *object,
			const char *elsewhere, struct failure *why)
{
	const char *name = function_query_name(query), *near;
	struct places inlined = {};
	struct failure no_dwarf;

	if (name && clone_kind(name) == CLONE_COLD) {
		failure_set(why, "'%s' is not a function, but a piece that one jumps to", name);
		return remedy(why, "probe '%.*s'", (int)stem_length(name), name);
	}
	failure_set(why, "%s has no function %s '%s'", object_title(object),
		    name ? "named" : "that matches", query->pattern.function);
	near = elsewhere ?: name ? suggest_function(object, name) : NULL;
	if (near)
		return remedy(why, "%s", near);
	if (query->symbols_only ||
	    !find_functions(object, &query->pattern, FIND_INLINED, &inlined, &no_dwarf))
		return -1;
	if (object_is_stripped(object))
		return remedy(why, "it is stripped, and %s; %s", no_dwarf.cause, no_dwarf.remedy);
	return name ? remedy(why, "if it is always inlined, only DWARF can find it: %s",
			     no_dwarf.remedy) :
		      -1;
}

int function_query_fail(struct function_query *query, struct object *object, const char *elsewhere,
			struct failure *why)
{
	struct place_pattern anywhere = { .function = query->pattern.function };
	struct places found = {};

	if (query->refusal)
		return fail(why, "%s'%s' cannot be probed: %s",
			    query->returns ? "the return of " : "", query->refused.function,
			    query->refusal);
	if (!object && by_address(query))
		return fail(why, "there is no code to probe at that address");
	if (!object)
		return fail(why, "nothing matches '%s' in any of these %s", query->where->arg->text,
			    has(query, "module") ? "modules" : "libraries");
	if (find_functions(object, &anywhere, query->search | FIND_CALLED | FIND_INLINED, &found,
			   why))
		return -1;
	if (!found.n)
		return fail_unknown(query, object, elsewhere, why);
	vec_each_ref(place, &found)
		if (place->file && query->pattern.file &&
		    path_matches(query->pattern.file, place->file))
			return fail_other_form(query, place, why);
	return fail_other_form(query, found.v, why);
}
