// SPDX-License-Identifier: GPL-2.0
/* Says why a .function or .statement point has matched nothing. */
#include "debuginfo/names.h"
#include "translator/providers/function_sites.h"

#define MAX_LINES_SHOWN 12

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
	vec_sort(&all, place_compare_lines);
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
		      function_query_is_statement(query) && !query->nearest ?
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

	if (query->offset) {
		failure_set(why, "%s has no symbol '%s' to count an offset from",
			    object_title(found->object), name);
		return found->kind != PLACE_ENTRY || !found->symbol ?
			       -1 :
			       remedy(why, "did you mean '%s'?",
				      symtab_name(object_symtab(found->object), found->symbol));
	}
	if (query->pattern.file && found->file && !path_matches(query->pattern.file, found->file)) {
		failure_set(why, "no function matches '%s' in a file that matches '%s'", name,
			    query->pattern.file);
		return function_query_name(query) ? remedy(why, "'%s' is defined at %s:%u", name,
							   found->file, found->line) :
						    -1;
	}
	if (query->callee) {
		failure_set(why, "'%s' makes no such call that can be probed", name);
		return remedy(why, "only direct calls within %s count",
			      object_title(found->object));
	}
	if (query->label)
		return fail_no_label(query, found->object, why);
	if (query->pattern.lines.n &&
	    (function_query_is_statement(query) ||
	     !function_query_count(query, found->object, FIND_CALLED | FIND_INLINED)))
		return fail_no_statement(query, found->object, why);
	if (!function_query_count(query, found->object, FIND_CALLED | FIND_INLINED))
		return fail(why, "no function of %s matches '%s'", object_title(found->object),
			    query->where->arg->text);
	if (query->exported)
		return fail(why, "'%s' is not exported", name);
	if (query->search == FIND_INLINED)
		return fail(why, "'%s' is not inlined anywhere", name);
	failure_set(why,
		    "'%s' is inlined wherever it is used, so it has no call or return to probe",
		    name);
	return remedy(why, "a script can probe its inlined copies with .inline");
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
	if (!object && function_query_by_address(query))
		return fail(why, "there is no code to probe at that address");
	if (!object)
		return fail(why, "nothing matches '%s' in any of these %s", query->where->arg->text,
			    point_component(query->point, "module")  ? "modules" :
			    point_component(query->point, "library") ? "libraries" :
								       "programs");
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
