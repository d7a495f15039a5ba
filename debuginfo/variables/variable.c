// SPDX-License-Identifier: GPL-2.0
/* Variables by BTF and symbols, and the choice between those and DWARF. */
#include "debuginfo/btf/btf.h"
#include "debuginfo/cpu/abi.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/elf/debug_file.h"
#include "debuginfo/elf/elf_symbols.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"
#include "debuginfo/variables/formula.h"
#include "debuginfo/variables/variable_origin.h"

/* BTF describes only per-CPU variables. These others have had one type for decades. */
static const struct {
	const char *name, *type;
} well_known[] = {
	{ "jiffies", "unsigned long" },
	{ "jiffies_64", "u64" },
	{ "init_task", "struct task_struct" },
	{ "init_mm", "struct mm_struct" },
	{ "init_net", "struct net" },
	{ "init_uts_ns", "struct uts_namespace" },
	{ "init_pid_ns", "struct pid_namespace" },
	{ "init_user_ns", "struct user_namespace" },
	{ "nr_cpu_ids", "unsigned int" },
	{ "nr_threads", "int" },
	{ "total_forks", "unsigned long" },
};

const char *place_symbol_name(const struct place *place)
{
	return place->symbol ? symtab_name(object_symtab(place->object), place->symbol) : "";
}

bool place_is_clone(const struct place *place)
{
	return clone_kind(place_symbol_name(place)) > CLONE_RENAMED;
}

/* Unlike gcc, clang drops parameters and results without renaming, and only DWARF records it. */
bool may_differ_from_btf(const struct place *place)
{
	return place->object->kind != OBJECT_PROGRAM &&
	       place->object->data->debuginfo->kernel_is_by_clang && place->symbol &&
	       !dwarf_describes(place) &&
	       !clang_kept_prototype(object_symtab(place->object), place->symbol);
}

static uint32_t find_own(const struct btf_file *btf, const char *name, unsigned int kind)
{
	struct catalog_range range = catalog_named(&btf->catalog, name);

	return btf_next(btf, &range, kind);
}

/* BTF goes by names alone, so it says nothing sure about one that several functions have. */
static bool is_ambiguous(const struct place *place, const char *name)
{
	const struct btf_file *btf = object_btf_if_any(place->object);
	uint32_t id = find_own(btf, name, BTF_KIND_FUNC);

	return symtab_count(object_symtab(place->object), name, true) > 1 ||
	       (id && place->symbol && place->object->data->debuginfo->btf_mixes_namesakes &&
		btf_may_describe_namesake(btf, id, place->symbol));
}

static uint32_t prototype_named(const struct btf_file *btf, const struct place *place,
				const char *name)
{
	return is_ambiguous(place, name) ? 0 : find_own(btf, name, BTF_KIND_FUNC);
}

uint32_t prototype_at(const struct place *place)
{
	const struct btf_file *btf = object_btf_if_any(place->object);
	const struct symtab *symtab = object_symtab(place->object);
	uint32_t id;

	if (!btf || place->kind != PLACE_ENTRY)
		return 0;
	id = prototype_named(btf, place, place->function);
	for (const struct symtab_entry *at = symtab_before(symtab, place->address);
	     !id && at && at < symtab_end(symtab) && at->address == place->address; at++)
		id = prototype_named(btf, place, symtab_name(symtab, at));
	return id;
}

int fail_for_want_of_dwarf(struct object *object, const char *cause, struct failure *why)
{
	struct failure lack;

	if (object_index(object, &lack))
		return fail(why, "%s", cause);
	failure_set(why, "%s: %s", cause, lack.cause);
	return remedy(why, "%s", lack.remedy);
}

static int fail_undescribed(const struct place *place, struct failure *why)
{
	autofree char *cause = NULL;

	if (object_btf_if_any(place->object) && is_ambiguous(place, place->function))
		cause = xasprintf("BTF does not say which of the functions named '%s' it describes",
				  place->function);
	else
		cause = xasprintf("nothing describes the variables of '%s'",
				  place_is_clone(place) ? place_symbol_name(place) :
							  place->function);
	fail_for_want_of_dwarf(place->object, cause, why);
	if (place->object->kind != OBJECT_PROGRAM)
		mention_lack_of_btf(place->object, why);
	if (*why->remedy)
		return -1;
	return remedy(why, "unless it is in assembly, build it with -g and not -g1; "
			   "after -gsplit-dwarf, keep the .dwo files");
}

/* A system call that can be left out is described by the stub that would stand in for it. */
static const char *parameter_name(const struct data_member *parameter)
{
	if (parameter->name && streq(parameter->name, "__unused") &&
	    starts_with(data_type_spelling(parameter->type), "struct pt_regs"))
		return "regs";
	return parameter->name;
}

/* Returns the type of the result, or NULL. */
static const struct data_type *read_prototype(const struct place *place,
					      struct data_members *parameters, struct failure *why)
{
	uint32_t id = prototype_at(place);

	if (!id) {
		fail_undescribed(place, why);
		return NULL;
	}
	return btf_prototype(object_btf_if_any(place->object), id, place->object->data->arena,
			     parameters);
}

static int btf_variables(const struct place *place, struct variables *variables,
			 struct failure *why)
{
	struct arena *arena = place->object->data->arena;
	struct data_members declared = {};
	const struct data_type *result = read_prototype(place, &declared, why);
	uint32_t first = variables->n;

	if (!result)
		return -1;
	vec_each_ref(parameter, &declared)
		vec_push(arena, variables,
			 (struct variable){ .name = parameter_name(parameter),
					    .type = parameter->type,
					    .is_parameter = true });
	if (declared.n && !place_is_clone(place) && !may_differ_from_btf(place))
		cpu_abi(place->object->cpu)
			->place_parameters(arena, result, variables->v + first, declared.n);
	return 0;
}

/* A parameter without a name was needed only to place the others. */
static void drop_unnamed(struct variables *variables, uint32_t first)
{
	uint32_t kept = first;

	for (uint32_t i = first; i < variables->n; i++)
		if (variables->v[i].name)
			variables->v[kept++] = variables->v[i];
	variables->n = kept;
}

/*
 * DWARF comes first where there is any. BTF may have taken a prototype from a namesake that left no
 * symbol: a weak default, or a static function that is inlined everywhere.
 */
int place_variables(const struct place *place, struct variables *variables, struct failure *why)
{
	uint32_t first = variables->n;

	if ((dwarf_describes(place) ? dwarf_variables : btf_variables)(place, variables, why))
		return -1;
	drop_unnamed(variables, first);
	return 0;
}

/*
 * Of the clones, only those that merely have constants for parameters keep their result for
 * sure.
 */
bool may_lack_result(const struct place *place)
{
	const char *symbol = place_symbol_name(place);

	return place_is_clone(place) && (!strstr(symbol, ".constprop") || strstr(symbol, ".isra") ||
					 strstr(symbol, ".part"));
}

int place_usual_result(const struct place *place, struct variable *result, struct failure *why)
{
	struct arena *arena = place->object->data->arena;
	bool as_usual = true;

	*result = (struct variable){ .name = "return" };
	result->type = dwarf_describes(place) ?
			       dwarf_result(place, &as_usual) :
			       read_prototype(place, &(struct data_members){}, why);
	if (!result->type)
		return -1;
	if (result->type->kind == DATA_VOID && place->object->is_go) {
		failure_set(why,
			    "the results of '%s' cannot be read by name, as it is written in Go",
			    place->function);
		return remedy(why, "returnval() gives the first, if that is a number");
	}
	if (result->type->kind == DATA_VOID)
		return fail(why, "'%s' returns nothing", place->function);
	if (as_usual && !may_lack_result(place) && !may_differ_from_btf(place))
		cpu_abi(place->object->cpu)->place_result(arena, result);
	return 0;
}

int place_result(const struct place *place, struct variable *result, struct failure *why)
{
	if (place_usual_result(place, result, why))
		return -1;
	if (result_depends_on_callers(place) && !callers_use_result(place, result))
		result->pieces.n = 0;
	return 0;
}

void put_at_address(struct object *object, uint64_t address, struct variable *variable)
{
	struct arena *arena = object->data->arena;
	const struct symtab_entry *symbol = object->kind == OBJECT_PROGRAM ?
						    NULL :
						    symtab_before(object_symtab(object), address);
	bool per_cpu = symbol && symbol->kind == SYMBOL_PER_CPU;

	vec_push(arena, &variable->pieces,
		 (struct piece){
			 .kind = PIECE_MEMORY,
			 .formula = formula_leaf(arena, per_cpu ? FORMULA_PER_CPU : FORMULA_ADDRESS,
						 address) });
}

/* The type of a variable that DWARF does not describe, or NULL. */
static const struct data_type *type_of_symbol(struct object *object, const char *name)
{
	const struct btf_file *btf = object_btf_if_any(object);
	uint32_t id = btf ? find_own(btf, name, BTF_KIND_VAR) : 0;
	struct failure ignored;

	if (id)
		return type_from_btf(btf, id);
	if (object->kind == OBJECT_PROGRAM && streq(name, "errno"))
		return find_type(object, "int", &ignored);
	for (size_t i = 0; object->kind == OBJECT_KERNEL && i < ARRAY_SIZE(well_known); i++)
		if (streq(name, well_known[i].name))
			return find_type(object, well_known[i].type, &ignored);
	return NULL;
}

static bool find_by_symbol(struct object *object, const char *name, struct variable *variable)
{
	const struct symtab *symtab = object_symtab(object);
	const struct symtab_entry *symbol = symtab_find(symtab, name);

	if (!symbol || symtab_is_code(symbol) || symtab_count(symtab, name, false) > 1)
		return false;
	*variable =
		(struct variable){ .name = arena_strdup(object->data->arena, name),
				   .type = type_of_symbol(object, name) ?: type_unknown(object) };
	put_at_address(object, symbol->address, variable);
	return true;
}

/* Such a symbol has no address, so the table of symbols leaves it out. */
static bool find_thread_local(struct object *object, const char *name, struct variable *variable)
{
	struct arena *arena = object->data->arena;
	uint64_t offset;

	if (object->kind != OBJECT_PROGRAM ||
	    !elf_symbols_find_thread_local(object->data->file, name, &offset))
		return false;
	*variable =
		(struct variable){ .name = arena_strdup(arena, name),
				   .type = type_of_symbol(object, name) ?: type_unknown(object) };
	vec_push(arena, &variable->pieces,
		 (struct piece){ .kind = PIECE_MEMORY,
				 .formula = formula_leaf(arena, FORMULA_THREAD, offset) });
	return true;
}

static int fail_no_variable(struct object *object, const char *name, const char *file,
			    struct failure *why)
{
	const struct symtab *symtab = object_symtab(object);
	struct suggestions near = { .wanted = name };
	autofree char *cause = NULL;
	const char *guess;

	if (!file && symtab_count(symtab, name, false) > 1) {
		cause = xasprintf("%s has several variables named '%s'", object_title(object),
				  name);
		return fail_for_want_of_dwarf(object, cause, why);
	}
	if (object->kind == OBJECT_KERNEL && !file && !symtab_find(symtab, "_sdata"))
		return fail_for_want_of_dwarf(
			object,
			arena_printf(
				object->data->arena,
				"cannot find a variable '%s' in a kernel that was built without "
				"CONFIG_KALLSYMS_ALL",
				name),
			why);
	cause = xasprintf("cannot find a variable '%s' in %s%s%s", name, file ?: "",
			  file ? " of " : "", object_title(object));
	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->kind == SYMBOL_DATA || at->kind == SYMBOL_PER_CPU)
			suggest(&near, symtab_name(symtab, at));
	guess = symtab_find(symtab, name) ? NULL : suggestions_text(&near, object->data->arena);
	if (!guess)
		return fail_for_want_of_dwarf(object, cause, why);
	failure_set(why, "%s", cause);
	return remedy(why, "%s", guess);
}

/* BTF first spares reading the kernel's DWARF. A symbol does not say which file it is from. */
int find_variable(struct object *object, const char *name, const char *file,
		  const struct place *place, struct variable *variable, struct failure *why)
{
	struct variable_query query = { name, file,
					place && place->object == object ? place : NULL };
	int found;

	if (object->kind == OBJECT_KERNEL && !file && find_by_symbol(object, name, variable) &&
	    !variable->type->incomplete)
		return 0;
	found = dwarf_find_variable(object, &query, variable, why);
	if (found)
		return found < 0 ? -1 : 0;
	if ((!file || !object_index_if_any(object)) && find_by_symbol(object, name, variable))
		return 0;
	if (!file && find_thread_local(object, name, variable))
		return 0;
	return fail_no_variable(object, name, file, why);
}
