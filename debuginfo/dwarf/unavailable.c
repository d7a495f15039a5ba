// SPDX-License-Identifier: GPL-2.0
/* Why a variable cannot be read at a place, and where it can. */
#include "debuginfo/object.h"
#include "debuginfo/variables/variable_origin.h"

static int explain_result(const struct place *place, const struct variable *result,
			  struct failure *why)
{
	if (result_depends_on_callers(place)) {
		failure_set(why,
			    "the result of '%s' may be optimised out: no caller is seen to use it",
			    place->function);
		return remedy(why, "give the function __attribute__((used)), or probe a statement");
	}
	if (!may_lack_result(place))
		return fail(why, "cannot tell where '%s' leaves its result, of type '%s'",
			    place->function, data_type_spelling(result->type));
	failure_set(why,
		    "the result of '%s' may be optimised out: the compiler has made '%s' of it",
		    place->function, place_symbol_name(place));
	return remedy(why, "if its callers use the result, returnval() reads it");
}

static bool is_available(const struct place *place, const struct variable *wanted)
{
	struct variables variables = {};
	struct failure ignored;

	if (!dwarf_variables(place, &variables, &ignored))
		vec_each_ref(variable, &variables)
			if (variable->die == wanted->die)
				return variable->pieces.n;
	return false;
}

/*
 * Writes "10-12, 15" for the lines of a function at all of whose statements a variable can
 * be had.
 */
static void list_lines(const struct place *place, const struct variable *variable,
		       struct strbuf *list)
{
	struct place_pattern pattern = { .function = place->function, .file = place->file };
	unsigned int first = 0, last = 0;
	struct places statements = {};
	struct failure ignored;

	vec_push(place->object->data->arena, &pattern.lines, (struct line_range){ 0, INT32_MAX });
	if (find_statements(place->object, &pattern, false, &statements, &ignored))
		return;
	vec_sort(&statements, place_compare_lines);
	for (uint32_t i = 0; i < statements.n;) {
		unsigned int line = statements.v[i].line, count = 0, available = 0;

		for (; i < statements.n && statements.v[i].line == line; i++) {
			count += statements.v[i].die == place->die;
			available += statements.v[i].die == place->die &&
				     is_available(&statements.v[i], variable);
		}
		if (count && available == count) {
			first = first ?: line;
			last = line;
		}
		if (first && (available < count || i == statements.n)) {
			strbuf_addf(list, "%s%u", list->len ? ", " : "", first);
			if (last > first)
				strbuf_addf(list, "-%u", last);
			first = 0;
		}
	}
}

static int explain_by_dwarf(const struct place *place, const struct variable *variable,
			    struct failure *why)
{
	STRBUF(lines);

	list_lines(place, variable, &lines);
	if (place->kind == PLACE_ENTRY && !variable->is_parameter && lines.len)
		failure_set(why, "'%s' has no value yet at the entry of '%s'", variable->name,
			    place->function);
	else if (place_is_clone(place) && place->kind == PLACE_ENTRY)
		failure_set(why, "'%s' is optimised out of '%s', the compiler's version of '%s'",
			    variable->name, place_symbol_name(place), place->function);
	else
		failure_set(why, "'%s' is optimised out here", variable->name);
	if (!lines.len)
		return remedy(
			why,
			"no line of '%s' has it; build with less optimisation, or probe a caller",
			place->function);
	return remedy(why, "a .statement probe can read it at line%s %s of %s",
		      strpbrk(lines.data, ",-") ? "s" : "", lines.data,
		      basename(place->file ?: "its file"));
}

int explain_unavailable(const struct place *place, const struct variable *variable,
			struct failure *why)
{
	autofree char *cause = NULL;

	if (may_differ_from_btf(place)) {
		cause = xasprintf(
			"clang may have dropped or moved '%s', as it saw all callers of '%s'",
			variable->name, place->function);
		return fail_for_want_of_dwarf(place->object, cause, why);
	}
	if (streq(variable->name, "return"))
		return explain_result(place, variable, why);
	if (variable->die)
		return explain_by_dwarf(place, variable, why);
	if (place_is_clone(place))
		cause = xasprintf("'%s' may be optimised out: the compiler has made '%s' of '%s'",
				  variable->name, place_symbol_name(place), place->function);
	else
		cause = xasprintf("cannot tell where '%s' takes '%s'", place->function,
				  variable->name);
	return fail_for_want_of_dwarf(place->object, cause, why);
}
