// SPDX-License-Identifier: GPL-2.0
/* Variables by DWARF: which are in scope, and when the calling convention knows better. */
#include "debuginfo/code/code.h"
#include "debuginfo/cpu/abi.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/location.h"
#include "debuginfo/kernel/kernel_compat.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"
#include "debuginfo/variables/variable_origin.h"

struct dies {
	VEC_FIELDS(Dwarf_Die);
};

struct collector {
	const struct place *place;
	struct eval_context context;
	struct arena scratch;
	Dwarf_Die function;
	struct variables *variables;
	bool is_foreign; /* the parameters lie where the usual convention does not put them */
};

static struct variable describe(const struct eval_context *context, Dwarf_Die *die)
{
	bool is_result = context->object->is_go && die_flag(die, DW_AT_variable_parameter);
	struct failure ignored;
	struct variable variable = {
		.name = dwarf_diename(die),
		.type = type_of_die(context->object, die),
		.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter && !is_result,
		.die = die_reference(object_dwarf(context->object, &ignored), die),
	};

	locate_variable(context, die, &variable);
	return variable;
}

static void list_children(struct collector *collector, Dwarf_Die *scope, int tag, struct dies *dies)
{
	die_each_child(child, scope) {
		if (dwarf_tag(&child) == tag)
			vec_push(&collector->scratch, dies, child);
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			die_each_child(packed, &child)
				if (dwarf_tag(&packed) == tag)
					vec_push(&collector->scratch, dies, packed);
	}
}

/*
 * A copy of a function or a block may list its variables in another order than the source, and
 * leave some out. A copy of a constructor has only those of the hidden parameters that it lists.
 */
static struct dies declared_in(struct collector *collector, Dwarf_Die *scope, int tag)
{
	struct dies concrete = {}, abstract = {}, merged = {};
	Dwarf_Die origin = die_origin(scope);

	list_children(collector, scope, tag, &concrete);
	if (origin.addr == scope->addr)
		return concrete;
	list_children(collector, &origin, tag, &abstract);
	vec_each(wanted, &abstract) {
		Dwarf_Die *found = NULL;

		vec_each_ref(die, &concrete)
			if (!found && die->addr && die_origin(die).addr == wanted.addr)
				found = die;
		if (found || !starts_with(dwarf_diename(&wanted) ?: "", "__") ||
		    !die_flag(&wanted, DW_AT_artificial))
			vec_push(&collector->scratch, &merged, found ? *found : wanted);
		if (found)
			found->addr = NULL;
	}
	vec_each(die, &concrete)
		if (die.addr && !dwarf_hasattr(&die, DW_AT_abstract_origin))
			vec_push(&collector->scratch, &merged, die);
	return merged;
}

/* Compilers describe the calls within a function only when they optimise and track variables. */
static bool is_tracked(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

static bool is_optimised_by_clang(Dwarf_Die *function)
{
	return !die_is_from_gcc(function) && is_tracked(function);
}

static bool has_usual_convention(Dwarf_Die *function)
{
	return die_number(function, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
}

static bool has_unseen_callers(const struct place *place)
{
	return place->symbol &&
	       (place->symbol->global ||
		(place->object->kind != OBJECT_PROGRAM &&
		 clang_kept_prototype(object_symtab(place->object), place->symbol)));
}

/*
 * gcc renames a function whose parameters it changes. clang does so only to a local one,
 * silently.
 */
static bool keeps_convention(struct collector *collector)
{
	const struct place *place = collector->place;
	Dwarf_Die *function = &collector->function;

	return !place_is_clone(place) && has_usual_convention(function) &&
	       (die_is_from_c(function) || die_is_from_cxx(function)) &&
	       (!is_optimised_by_clang(function) || has_unseen_callers(place));
}

static const struct formula *only_register(const struct variable *variable)
{
	const struct piece *piece = variable->pieces.v;

	return variable->pieces.n == 1 && piece->kind == PIECE_VALUE &&
			       piece->formula->kind == FORMULA_REGISTER ?
		       piece->formula :
		       NULL;
}

/*
 * Nothing else shows that gcc was told to use another convention. Without tracking, a register
 * may be the one that the prologue moves the parameter to.
 */
static bool contradicts(struct collector *collector, Dwarf_Die *die,
			const struct variable *described, const struct variable *usual)
{
	const struct formula *said = only_register(described), *expected = only_register(usual);

	return said && expected && said->number != expected->number &&
	       (has_location_list(die) || is_tracked(&collector->function));
}

/*
 * Unoptimised code of the Windows convention will store its registers in the caller's
 * frame.
 */
static bool is_homed(const struct collector *collector, const struct variable *described,
		     const struct variable *usual)
{
	const struct formula *frame = collector->context.frame;
	const struct formula *slot = described->pieces.n ? described->pieces.v->formula : NULL;

	return only_register(usual) && slot && described->pieces.v->kind == PIECE_MEMORY &&
	       slot->kind == FORMULA_ADD && slot->a == frame->a &&
	       slot->b->number >= frame->b->number;
}

/*
 * At an entry, the convention comes first: DWARF may give the slot that the prologue is yet to
 * fill, or nothing for a parameter that is not used. But clang lets callers pass junk for such a
 * one. Returns false if the function turns out to have another convention.
 */
static bool apply_convention(struct collector *collector, struct dies *dies,
			     struct variable *parameters)
{
	struct object *object = collector->place->object;
	struct variable *usual = arena_array(&collector->scratch, struct variable, dies->n);
	bool unused_are_junk = is_optimised_by_clang(&collector->function), homed = false;

	for (uint32_t i = 0; i < dies->n; i++)
		usual[i].type = parameters[i].type;
	cpu_abi(object->cpu)
		->place_parameters(collector->context.arena,
				   type_of_die(object, &collector->function), usual, dies->n);
	for (uint32_t i = 0; i < dies->n; i++)
		homed |= is_homed(collector, &parameters[i], &usual[i]);
	if (homed) {
		for (uint32_t i = 0; i < dies->n; i++)
			parameters[i].pieces.n = 0;
		return false;
	}
	for (uint32_t i = 0; i < dies->n; i++)
		if (contradicts(collector, &dies->v[i], &parameters[i], &usual[i]))
			return false;
	for (uint32_t i = 0; i < dies->n; i++)
		if (usual[i].pieces.n &&
		    (!unused_are_junk || dwarf_hasattr(&dies->v[i], DW_AT_location)))
			parameters[i].pieces = usual[i].pieces;
	return true;
}

/* Without a prototype, a float arrives as a double. */
static bool is_promoted(Dwarf_Die *function, const struct variable *parameter)
{
	return parameter->type->kind == DATA_FLOAT && parameter->type->size < sizeof(double) &&
	       die_is_from_c(function) && !die_flag(function, DW_AT_prototyped);
}

/* Rust has no fixed convention. Its unoptimised code begins by storing each argument. */
static void follow_prologue(struct collector *collector, struct dies *dies,
			    struct variable *parameters)
{
	const struct place *place = collector->place;
	struct spills spills = {};

	if (!place->symbol || place->symbol->address != place->address ||
	    place->object->pointer_size != sizeof(uint64_t))
		return;
	cpu_abi(place->object->cpu)
		->find_spills(collector->context.arena, symbol_code(place->object, place->symbol),
			      &spills);
	for (uint32_t i = 0; i < dies->n; i++)
		if (!parameters[i].pieces.n)
			locate_spilled(&collector->context, &spills, &dies->v[i], &parameters[i]);
}

static void add_parameters(struct collector *collector)
{
	struct dies dies = declared_in(collector, &collector->function, DW_TAG_formal_parameter);
	uint32_t first = collector->variables->n;

	vec_each_ref(die, &dies)
		vec_push(collector->context.arena, collector->variables,
			 describe(&collector->context, die));
	if (!dies.n || !collector->context.at_entry || collector->context.view ||
	    dwarf_tag(&collector->function) != DW_TAG_subprogram)
		return;
	if (keeps_convention(collector))
		collector->is_foreign =
			!apply_convention(collector, &dies, collector->variables->v + first);
	else if (die_is_from_rust(&collector->function))
		follow_prologue(collector, &dies, collector->variables->v + first);
	for (uint32_t i = first; i < collector->variables->n; i++)
		if (is_promoted(&collector->function, &collector->variables->v[i]))
			collector->variables->v[i].pieces.n = 0;
}

static bool is_hidden(const struct variables *variables, uint32_t first, const char *name)
{
	for (uint32_t i = first; i < variables->n; i++)
		if (streq(variables->v[i].name, name))
			return true;
	return false;
}

/* The code of a block may start at the address of a line that comes before it. */
static bool is_declared_later(const struct place *place, Dwarf_Die *die)
{
	const char *file = die_file(die, DW_AT_decl_file);

	return place->kind != PLACE_STATEMENT ||
	       (die_number(die, DW_AT_decl_line, 0) > place->line && file && place->file &&
		streq(basename(file), basename(place->file)));
}

static void add_locals(struct collector *collector, Dwarf_Die *scope, uint32_t first, int depth)
{
	struct dies dies = declared_in(collector, scope, DW_TAG_variable);

	die_each_child(child, scope)
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH &&
		    dwarf_haspc(&child, collector->place->address) > 0)
			add_locals(collector, &child, first, depth + 1);
	vec_each_ref(die, &dies) {
		const char *name = dwarf_diename(die);

		if (name && !die_flag(die, DW_AT_declaration) && !die_flag(die, DW_AT_artificial) &&
		    !(depth && is_declared_later(collector->place, die)) &&
		    !is_hidden(collector->variables, first, name))
			vec_push(collector->context.arena, collector->variables,
				 describe(&collector->context, die));
	}
}

/* With -g1 or -gline-tables-only, each function seems to take and return nothing. */
static bool lacks_types(Dwarf_Die *function)
{
	Dwarf_Die origin = die_origin(function), unit;

	if (dwarf_hasattr_integrate(function, DW_AT_type) || die_flag(function, DW_AT_prototyped) ||
	    !dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	die_each_child(child, &origin)
		if (dwarf_hasattr(&child, DW_AT_type))
			return false;
	die_each_child(child, &unit)
		if (dwarf_hasattr(&child, DW_AT_byte_size) || dwarf_hasattr(&child, DW_AT_type) ||
		    dwarf_tag(&child) == DW_TAG_imported_unit)
			return false;
	return true;
}

bool dwarf_describes(const struct place *place)
{
	struct failure ignored;
	Dwarf_Die die;

	return place->die && !object_die(place->object, place->die, &die, &ignored) &&
	       !die_is_from_assembly(&die) && !lacks_types(&die);
}

int dwarf_variables(const struct place *place, struct variables *variables, struct failure *why)
{
	struct collector collector = { .place = place, .variables = variables };

	if (object_die(place->object, place->die, &collector.function, why))
		return -1;
	eval_context_init(&collector.context, place);
	add_parameters(&collector);
	add_locals(&collector, &collector.function, variables->n, 0);
	arena_deinit(&collector.scratch);
	return 0;
}

static bool has_foreign_convention(const struct place *place, Dwarf_Die *function)
{
	struct collector collector = { .place = place,
				       .function = *function,
				       .variables = &(struct variables){} };

	eval_context_init(&collector.context, place);
	add_parameters(&collector);
	arena_deinit(&collector.scratch);
	return collector.is_foreign;
}

const struct data_type *dwarf_result(const struct place *place, bool *as_usual)
{
	const struct data_type *type;
	struct failure ignored;
	Dwarf_Die die;

	if (object_die(place->object, place->die, &die, &ignored))
		return type_unknown(place->object);
	type = type_of_die(place->object, &die);
	*as_usual = has_usual_convention(&die);
	/* Other languages and conventions agree with C's only on numbers and pointers. */
	if (type->kind >= DATA_ARRAY)
		*as_usual &= (die_is_from_c(&die) || die_is_from_cxx(&die)) &&
			     !has_foreign_convention(place, &die);
	return type;
}

bool result_depends_on_callers(const struct place *place)
{
	struct failure ignored;
	Dwarf_Die die;

	return place->object->kind != OBJECT_KERNEL && place->symbol && dwarf_describes(place) &&
	       !object_die(place->object, place->die, &die, &ignored) &&
	       (is_optimised_by_clang(&die) || die_is_from_rust(&die)) &&
	       !has_unseen_callers(place);
}

/* The source file that was compiled into the code at a place, or "". */
static const char *unit_of(const struct place *place)
{
	struct failure ignored;
	Dwarf_Die die;

	if (!place || !place->die || object_die(place->object, place->die, &die, &ignored))
		return "";
	return die_unit_path(&die, place->object->data->arena) ?: "";
}

enum rank {
	RANK_NONE,
	RANK_STATIC,
	RANK_EXTERNAL,
	RANK_IN_UNIT
};

struct candidates {
	enum rank rank;
	struct variable best;
	struct strings files; /* of those that share the best rank, and differ */
};

static bool is_same_place(const struct variable *a, const struct variable *b)
{
	return a->pieces.n == 1 && b->pieces.n == 1 && a->pieces.v->formula->kind < FORMULA_LOAD &&
	       a->pieces.v->formula->kind == b->pieces.v->formula->kind &&
	       a->pieces.v->formula->number == b->pieces.v->formula->number;
}

/* A weak definition that lost still has its DIE, with the address of what the linker kept of it. */
static bool is_overridden(struct object *object, const struct variable *variable)
{
	const struct symtab_entry *symbol =
		symtab_find(object_symtab(object), variable->name ?: "");
	const struct formula *at = variable->pieces.v->formula;

	return symbol && symbol->global && at && at->kind == FORMULA_ADDRESS &&
	       (uint64_t)at->number != symbol->address;
}

static void consider(struct object *object, Dwarf_Die *die, const char *file, bool in_unit,
		     struct candidates *candidates)
{
	struct eval_context anywhere = { .object = object, .arena = object->data->arena };
	struct variable variable = describe(&anywhere, die);
	enum rank rank = in_unit ? RANK_IN_UNIT : RANK_STATIC;

	if (!variable.pieces.n)
		return;
	if (die_flag(die, DW_AT_external))
		rank = die_is_from_c(die) && is_overridden(object, &variable) ?
			       RANK_NONE :
			       MAX(rank, RANK_EXTERNAL);
	if (!rank || rank < candidates->rank ||
	    (rank == candidates->rank && is_same_place(&variable, &candidates->best)))
		return;
	if (rank > candidates->rank)
		*candidates = (struct candidates){ .rank = rank, .best = variable };
	vec_push(anywhere.arena, &candidates->files, file);
}

static int fail_ambiguous(const char *name, const struct strings *files, struct failure *why)
{
	STRBUF(list);

	vec_each(file, files)
		strbuf_addf(&list, "%s%s", file_index ? ", " : "", file);
	failure_set(why, "there are several variables named '%s', in %s", name, list.data);
	return remedy(why, "choose one, as in @var(\"%s@%s\")", name, basename(files->v[0]));
}

/* A name may leave out its namespaces, where no variable has just that name. */
static void gather(struct object *object, const struct variable_query *query, bool exactly,
		   struct candidates *candidates)
{
	const struct catalog *index = object_index_if_any(object);
	struct catalog_range range =
		exactly ? catalog_named(index, query->name) : catalog_prefixed(index, "", 0);
	const char *unit = query->file ? "" : unit_of(query->place);
	const struct index_row *row;
	struct failure ignored;
	Dwarf_Die die;

	while ((row = catalog_next(&range))) {
		const char *file = catalog_string(index, row->file);

		if (row->kind == INDEX_VARIABLE &&
		    name_matches(query->name, catalog_string(index, row->name)) &&
		    (!query->file || path_matches(query->file, file)) &&
		    !object_die(object, row->die, &die, &ignored))
			consider(object, &die, file, *unit && streq(file, unit), candidates);
	}
}

int dwarf_find_variable(struct object *object, const struct variable_query *query,
			struct variable *variable, struct failure *why)
{
	struct candidates candidates = {};

	if (!object_index_if_any(object))
		return 0;
	gather(object, query, true, &candidates);
	if (!candidates.rank && object->kind == OBJECT_PROGRAM && !is_glob(query->name))
		gather(object, query, false, &candidates);
	if (candidates.files.n > 1)
		return fail_ambiguous(query->name, &candidates.files, why);
	*variable = candidates.best;
	return candidates.files.n;
}
