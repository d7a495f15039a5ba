// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/function_sites.h"

#include <inttypes.h>

#include "debuginfo/code/code.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/layout.h"
#include "debuginfo/names.h"
#include "lang/unparse.h"
#include "translator/providers/callee_sites.h"
#include "translator/providers/process_returns.h"

#define MAX_MAXACTIVE 1000000

static const char *const ban_reasons[] = {
	[BAN_ASSEMBLY] = "it is assembly code, and may not be the start of a function",
	[BAN_INIT] = "it runs only while the kernel boots, and has been freed since",
	[BAN_NOINSTR] = "it runs where the kernel allows no instrumentation (noinstr)",
	[BAN_ENTRY] = "it is part of the kernel's entry code",
	[BAN_THUNK] = "it is a trampoline that the kernel rewrites",
	[BAN_BLACKLIST] = "it is on the kernel's kprobe blacklist",
	[BAN_SANITIZER] = "it is part of a sanitizer, which the code of probes calls too",
	[BAN_COPIED] = "the kernel runs copies of it, in which a probe would lead nowhere",
	[BAN_EARLY] = "it runs while a CPU starts or wakes, before that can take a trap",
};

static bool has(const struct function_query *query, const char *component)
{
	return point_component(query->point, component) != NULL;
}

bool function_query_is_statement(const struct function_query *query)
{
	return streq(query->where->name, "statement");
}

bool function_query_by_address(const struct function_query *query)
{
	return query->where->arg->kind == NODE_NUMBER;
}

const char *function_query_name(const struct function_query *query)
{
	if (function_query_by_address(query))
		return NULL;
	return query->is_literal || !is_glob(query->pattern.function) ? query->pattern.function :
									NULL;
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
	query->folded = has(query, "folded");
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
	if (function_query_by_address(query))
		return 0;
	if (function_query_is_statement(query))
		query->offset = code_offset_parse(query->env->arena, query->where->arg->text);
	if (query->offset)
		query->pattern.function = query->offset->symbol;
	else if (place_pattern_parse(query->env->arena, query->where->arg->text, &query->pattern,
				     why))
		return -1;
	query->optional = query->any_object || !function_query_name(query);
	return 0;
}

static int find_places(const struct function_query *query, struct object *object,
		       struct places *places, struct failure *why)
{
	struct place place;

	if (function_query_by_address(query)) {
		if ((function_query_is_statement(query) ? find_statement_at : find_function_at)(
			    object, query->where->arg->number, &place, why))
			return -1;
		vec_push(query->env->arena, places, place);
		return 0;
	}
	if (query->offset)
		return find_instruction(object, query->offset, places, why);
	if (query->callee)
		return find_functions(object, &query->pattern,
				      FIND_CALLED | FIND_INLINED | FIND_PARTS, places, why);
	if (query->label)
		return find_labels(object, &query->pattern, query->label, places, why);
	if (function_query_is_statement(query))
		return find_statements(object, &query->pattern, query->nearest, places, why);
	return find_functions(object, &query->pattern, query->search, places, why);
}

static enum symtab_ban_reason ban_at(const struct place *place)
{
	return place->symbol ? place->symbol->ban : BAN_NONE;
}

/* Some code is kept from globs, but may be asked for by name. */
static const char *refusal(const struct function_query *query, const struct place *place)
{
	enum symtab_ban_reason ban = ban_at(place);
	bool named = function_query_by_address(query) || function_query_name(query);

	if (ban > BAN_MODULE_INIT || (ban == BAN_ASSEMBLY && !named))
		return ban_reasons[ban];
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
	if (function_query_by_address(query))
		strbuf_addf(&text, "%#" PRIx64, place->address);
	else if (query->offset)
		unparse_string(&text, arena_printf(arena, "%s+0x%" PRIx64, query->offset->symbol,
						   query->offset->offset));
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

/*
 * Only such a site can do without a kprobe, and without the checks that the kernel makes
 * for one.
 */
static bool starts_harmless_function(const struct place *place, struct site *site)
{
	struct object *object = place->object;
	struct failure ignored;

	if (!place->symbol || place->symbol->address != place->address || place->symbol->ban ||
	    !object->knows_blacklist || !object->build_id)
		return false;
	return object->kind == OBJECT_MODULE ||
	       !kernel_distance(object, SONDE_KERNEL_ANCHOR, place->address, &site->param[1],
				&ignored);
}

static int locate(const struct function_query *query, struct object *object, uint64_t address,
		  struct site *site, struct failure *why)
{
	if (object->kind == OBJECT_PROGRAM) {
		site->source = SONDE_SOURCE_UPROBE;
		site->object = object->path;
		site->symbol = query->confinement->symbol;
		site->param[SONDE_PARAM_PID] = query->confinement->param[SONDE_PARAM_PID];
		return object_file_offset(object, address, &site->offset, why);
	}
	site->source = SONDE_SOURCE_KPROBE;
	site->object = object->kind == OBJECT_MODULE ? object->name : NULL;
	return object_anchor(object, address, &site->symbol, (int64_t *)&site->offset, why);
}

static void describe_for_kernel(const struct function_query *query, const struct place *place,
				struct site *site)
{
	site->param[0] = query->maxactive;
	/* The kernel refuses some instructions, which must not cost all the other copies. */
	if (place->kind == PLACE_INLINED)
		site->flags |= SONDE_SITE_OPTIONAL;
	if (ban_at(place) == BAN_MODULE_INIT)
		site->flags |= SONDE_SITE_AT_LOAD;
	if (!place->tail_call && !(site->flags & SONDE_SITE_LOOP_HEAD) &&
	    starts_harmless_function(place, site))
		site->flags |= SONDE_SITE_FUNCTION;
}

/*
 * Makes the site fire for calls alone, if the function jumps back to its first instruction. Other
 * sites there may not count jumps that this one does, so it is deaf to all, and leaves those in
 * calls.
 */
static int guard_loops(const struct function_query *query, const struct place *place,
		       struct site *site, struct instructions *calls, struct failure *why)
{
	const bool is_apart = query->returns && place->object->kind != OBJECT_PROGRAM;
	struct instructions jumps = {};

	if (!place->tail_call && !query->env->listing)
		find_jumps_to_entry(place, &jumps, calls);
	if (query->callee)
		calls->n = 0;
	vec_each(call, calls)
		vec_push(query->env->arena, &jumps, call);
	vec_each(jump, &jumps)
		if (!jump.conditions)
			return fail(
				why,
				"it jumps back to its start in a way that cannot be told from a call");
	vec_each(jump, &jumps) {
		struct site guard = { .function = site->function, .build_id = site->build_id };

		guard.flags = (is_apart ? SONDE_SITE_LOOPS_TO_RETURN : SONDE_SITE_LOOPS_TO_CALL) |
			      (site->flags & SONDE_SITE_OPTIONAL) |
			      (ban_at(place) == BAN_MODULE_INIT ? SONDE_SITE_AT_LOAD : 0);
		guard.param[SONDE_PARAM_CONDITIONS] = jump.conditions;
		if (locate(query, place->object, jump.address, &guard, why))
			return -1;
		site_add_guard(query->env, &guard);
		site->flags |= SONDE_SITE_LOOP_HEAD;
	}
	return 0;
}

/* At a jump that is about to be taken, everything is as it will be at the jump's target. */
static void add_site_at_jump(const struct function_query *query, struct site site,
			     const struct instruction *jump)
{
	struct arena *arena = query->env->arena;
	struct failure ignored;

	site.flags &= ~SONDE_SITE_LOOP_HEAD;
	locate(query, site.place->object, jump->address, &site, &ignored);
	vec_push(arena, &site.variables,
		 { .name = SITE_CONDITION,
		   .code = arena_printf(arena, "(%" PRIu32 " >> %s & 1)", jump->conditions,
					cpu_code(site.place->object->cpu)->flag_combination) });
	vec_push(arena, query->sites, arena_memdup(arena, &site, sizeof(site)));
	query->sites->have_conditions = true;
}

static void refuse(struct function_query *query, const struct place *place, const char *reason)
{
	query->refused = *place;
	query->refusal = reason;
	/* Code that is gone loses no hits. */
	query->n_refused += ban_at(place) != BAN_INIT;
}

struct site *function_query_add_site(struct function_query *query, const struct place *place,
				     const struct place *named, const char *head)
{
	struct arena *arena = query->env->arena;
	const char *reason = refusal(query, place);
	struct instructions calls = {};
	struct failure why;
	struct site site = {
		.flags = (query->returns ? SONDE_SITE_RETURN : 0) |
			 (query->optional ? SONDE_SITE_OPTIONAL : 0),
		.function = place->all_names ?: place->function,
		.build_id = place->object->build_id,
		.place = place,
	};

	if (query->exported && place->symbol && !place->symbol->exported)
		return NULL;
	if (!reason &&
	    (locate(query, place->object, place->tail_call ?: place->address, &site, &why) ||
	     guard_loops(query, place, &site, &calls, &why)))
		reason = arena_strdup(arena, why.cause);
	site.point = point_text(query, place, named, head);
	if (!reason && query->returns && place->object->kind == OBJECT_PROGRAM)
		reason = process_returns_add(query->process_returns, &site);
	if (reason) {
		refuse(query, place, reason);
		return NULL;
	}
	if (place->kind == PLACE_INLINED || (place->kind == PLACE_STATEMENT && place->symbol &&
					     place->symbol->address != place->address))
		site.flags |= SONDE_SITE_WITHIN;
	if (place->object->kind != OBJECT_PROGRAM)
		describe_for_kernel(query, place, &site);
	else if (!backend_can(query->env->backend, SONDE_CAN_PATCH_JUMPS) && !place->tail_call &&
		 !(site.flags & SONDE_SITE_LOOP_HEAD))
		site.offset += unprobeable_padding(place);
	vec_each_ref(call, &calls)
		add_site_at_jump(query, site, call);
	vec_push(arena, query->sites, arena_memdup(arena, &site, sizeof(site)));
	query->added++;
	return vec_last(query->sites);
}

unsigned int function_query_count(const struct function_query *query, struct object *object,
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
	/* Whoever uses one of our aliases can do nothing about its inlined copies. */
	const struct source *source = query->where->loc.source;
	const bool is_ours = source && source->origin == ORIGIN_SYSTEM;
	unsigned int inlined = query->returns && !query->symbols_only && !is_ours ?
				       function_query_count(query, first->object, FIND_INLINED) :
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

/* Of many objects, most need not have their DWARF read. */
static bool lacks_symbol(const struct function_query *query, struct object *object)
{
	return query->any_object && query->search == FIND_CALLED && !query->callee &&
	       !function_query_by_address(query) &&
	       !object_defines(object, query->pattern.function);
}

/* A glob asks for whatever matches, and gets such code under all of its names. */
static int check_folding(const struct function_query *query, const struct places *places,
			 struct failure *why)
{
	vec_each_ref(place, places) {
		if (!place->unasked || query->folded || query->env->listing ||
		    (!function_query_name(query) && !query->pattern.lines.n))
			continue;
		failure_set(
			why,
			"'%s' and '%s' have been folded into one function, so their calls cannot be told apart",
			place->function, place->unasked);
		return remedy(
			why,
			"put .folded after .%s() to probe them together, or link without --icf and compile with -fno-ipa-icf",
			query->where->name);
	}
	return 0;
}

int function_query_add(struct function_query *query, struct object *object, const char *head,
		       struct failure *why)
{
	unsigned int before = query->added;
	struct places places = {};

	if (lacks_symbol(query, object))
		return 0;
	/* Among many objects, one without DWARF is just one without a match. */
	if (find_places(query, object, &places, why))
		return query->any_object ? 0 : -1;
	query->is_literal = places.n && !function_query_by_address(query) &&
			    place_has_name(places.v, query->pattern.function);
	if (check_folding(query, &places, why))
		return -1;
	/* A function that has two of the names would fire twice. */
	if (places.n > 1 && !function_query_name(query) && !query->env->listing &&
	    object_need_addresses(object, "tell which of the names that match are aliases", why))
		return -1;
	vec_each_ref(place, &places) {
		if (!query->callee)
			function_query_add_site(query, place, place, head);
		else if (add_callee_sites(query, place, head, why))
			return -1;
	}
	if (query->n_refused && query->env->target->needs_all_places) {
		diag_error(query->env->diag, query->where->loc, "'%s' in %s cannot be probed: %s",
			   query->refused.function, object_title(object), query->refusal);
		query->n_refused = 0;
	}
	if (query->added > before && !query->callee && !query->offset && function_query_name(query))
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
