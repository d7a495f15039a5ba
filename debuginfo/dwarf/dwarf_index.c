// SPDX-License-Identifier: GPL-2.0
/* One walk over all of the DWARF, which notes where each function, variable and type is. */
#include <stdio.h>

#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "lib/table.h"

struct indexer {
	Dwarf *dwarf;
	struct arena arena;
	struct catalog_draft draft;
	struct table strings;		  /* their offsets */
	struct table seen[N_INDEX_KINDS]; /* the names of types and enumerators */
	struct table imported;
	struct table names;  /* of inlined functions, by the address of their origin */
	Dwarf_Die *skeleton; /* of a split unit, or NULL */
	bool in_c;	     /* whose structs hold nothing but members */
};

/* What encloses a DIE. */
struct scope {
	const char *prefix;  /* "ns::Box::" */
	Dwarf_Die *function; /* or an inlined copy; or NULL */
	int depth;
};

static void index_children(struct indexer *indexer, Dwarf_Die *parent, struct scope scope);

static uint32_t intern(struct indexer *indexer, const char *text)
{
	uintptr_t offset = text ? (uintptr_t)table_get(&indexer->strings, text) : 0;

	if (text && !offset) {
		offset = catalog_add_string(&indexer->draft, text, strlen(text));
		table_set(&indexer->arena, &indexer->strings, text, (void *)offset);
	}
	return offset;
}

/* Returns whether the name is new to the table. */
static bool remember(struct indexer *indexer, struct table *table, const char *name)
{
	if (table_get(table, name))
		return false;
	table_set(&indexer->arena, table, name, table);
	return true;
}

static const char *qualify(struct indexer *indexer, const char *prefix, const char *name)
{
	return *prefix ? arena_printf(&indexer->arena, "%s%s", prefix, name) : name;
}

static struct index_row start_row(struct indexer *indexer, Dwarf_Die *die, enum index_kind kind,
				  const char *name)
{
	return (struct index_row){ .name = intern(indexer, name),
				   .kind = kind,
				   .die = indexer->skeleton ?
						  split_die_reference(indexer->skeleton, die) :
						  die_reference(indexer->dwarf, die) };
}

static void add_once(struct indexer *indexer, Dwarf_Die *die, enum index_kind kind,
		     const char *prefix, const char *name)
{
	struct index_row row;

	if (!name)
		return;
	name = qualify(indexer, prefix, name);
	if (!remember(indexer, &indexer->seen[kind], name))
		return;
	row = start_row(indexer, die, kind, name);
	catalog_add_row(&indexer->draft, &row);
}

static void add_fragments(struct indexer *indexer, Dwarf_Die *die, struct index_row row)
{
	uint64_t entry = row.address;
	Dwarf_Addr base, end;

	row.kind = INDEX_FRAGMENT;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &row.address, &end)) > 0;)
		if (row.address != entry && row.address < end)
			catalog_add_row(&indexer->draft, &row);
}

/*
 * When gcc has split a function and then inlines the second part again, it describes a call that
 * the function makes to itself from its own name. That is no new call.
 */
static bool is_rejoined_part(Dwarf_Die *inlined, Dwarf_Die *caller)
{
	return die_number(inlined, DW_AT_call_line, 0) == die_number(inlined, DW_AT_decl_line, 1) &&
	       die_number(inlined, DW_AT_call_column, 0) ==
		       die_number(inlined, DW_AT_decl_column, 0) &&
	       die_origin(inlined).addr == die_origin(caller).addr;
}

/* A function is inlined many times, and its name may take a walk through its unit. */
static const char *function_name(struct indexer *indexer, Dwarf_Die *die)
{
	const char *name;
	char key[32];

	if (indexer->in_c)
		return die_source_name(die, &indexer->arena);
	snprintf(key, sizeof(key), "%p", die_origin(die).addr);
	name = table_get(&indexer->names, key);
	if (!name) {
		name = die_source_name(die, &indexer->arena);
		table_set(&indexer->arena, &indexer->names, arena_strdup(&indexer->arena, key),
			  (void *)name);
	}
	return name;
}

/* An inline definition in a header says nothing of the symbol that has its name. */
static void index_codeless(struct indexer *indexer, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_declaration) && !die_linkage_name(die) &&
	    !(dwarf_hasattr(die, DW_AT_inline) && die_flag(die, DW_AT_external)))
		add_once(indexer, die, INDEX_CODELESS, "", dwarf_diename(die));
}

static void index_code(struct indexer *indexer, Dwarf_Die *die, enum index_kind kind,
		       struct scope scope)
{
	uint64_t entry = die_entry(die);
	bool inlined = kind == INDEX_INLINED;

	if (inlined && !scope.function)
		return;
	if (entry && !(inlined && is_rejoined_part(die, scope.function))) {
		struct index_row row = start_row(indexer, die, kind, function_name(indexer, die));
		Dwarf_Die source = die_with_source(die);

		row.address = entry;
		row.line = die_number(&source, DW_AT_decl_line, 0);
		row.file = intern(indexer, die_full_path(die, die_file(&source, DW_AT_decl_file),
							 &indexer->arena));
		catalog_add_row(&indexer->draft, &row);
		if (!inlined)
			add_fragments(indexer, die, row);
	}
	if (!entry && !inlined)
		index_codeless(indexer, die);
	/* A function without code may still hold a lambda that has some. */
	scope.function = entry || inlined ? die : NULL;
	if (scope.function || !indexer->in_c)
		index_children(indexer, die, scope);
}

static void index_variable(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	struct index_row row;
	const char *name;

	if (scope.function ||
	    !(dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_const_value)))
		return;
	name = die_source_name(die, &indexer->arena);
	if (!*name)
		return;
	row = start_row(indexer, die, INDEX_VARIABLE,
			strstr(name, "::") ? name : qualify(indexer, scope.prefix, name));
	row.file = intern(indexer, die_unit_path(die, &indexer->arena));
	catalog_add_row(&indexer->draft, &row);
}

static struct scope enter(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	const char *name = dwarf_diename(die);

	if (name)
		scope.prefix = arena_printf(&indexer->arena, "%s%s::", scope.prefix, name);
	return scope;
}

/* A type may be defined outside the namespace or class that declares it. */
static struct scope home_of(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	Dwarf_Die declaration;
	const char *name;

	if (!dwarf_hasattr(die, DW_AT_specification) ||
	    !die_follow(die, DW_AT_specification, &declaration))
		return scope;
	name = die_qualified_name(&declaration, &indexer->arena);
	if (name)
		scope.prefix = arena_strndup(&indexer->arena, name,
					     strlen(name) - strlen(dwarf_diename(&declaration)));
	return scope;
}

static void index_record(struct indexer *indexer, Dwarf_Die *die, enum index_kind kind,
			 struct scope scope)
{
	if (!dwarf_hasattr(die, DW_AT_declaration))
		add_once(indexer, die, kind, scope.prefix, dwarf_diename(die));
	if (!indexer->in_c)
		index_children(indexer, die, enter(indexer, die, scope));
}

/* Units may give one name several values. Each gets a row. */
static void add_enumerator(struct indexer *indexer, Dwarf_Die *type, const char *prefix,
			   Dwarf_Die *enumerator)
{
	struct table *seen = &indexer->seen[INDEX_ENUMERATOR];
	const char *name = dwarf_diename(enumerator);
	struct index_row row;
	STRBUF(key);

	if (!name)
		return;
	name = qualify(indexer, prefix, name);
	strbuf_addf(&key, "%s=%llx", name,
		    (unsigned long long)die_number(enumerator, DW_AT_const_value, 0));
	if (table_get(seen, key.data))
		return;
	remember(indexer, seen, strbuf_copy(&key, &indexer->arena));
	row = start_row(indexer, type, INDEX_ENUMERATOR, name);
	catalog_add_row(&indexer->draft, &row);
}

static void index_enum(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	if (dwarf_hasattr(die, DW_AT_declaration))
		return;
	add_once(indexer, die, INDEX_ENUM, scope.prefix, dwarf_diename(die));
	if (die_flag(die, DW_AT_enum_class))
		scope = enter(indexer, die, scope);
	die_each_child(child, die)
		add_enumerator(indexer, die, scope.prefix, &child);
}

/* The units of the file itself are all visited anyway, but not those that dwz moved out. */
static void index_import(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	Dwarf_Die unit;

	if (die_follow(die, DW_AT_import, &unit) && dwarf_cu_getdwarf(unit.cu) != indexer->dwarf &&
	    remember(indexer, &indexer->imported, arena_printf(&indexer->arena, "%p", unit.addr)))
		index_children(indexer, &unit, scope);
}

static void index_die(struct indexer *indexer, Dwarf_Die *die, struct scope scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		index_code(indexer, die, INDEX_FUNCTION, scope);
		break;
	case DW_TAG_inlined_subroutine:
		index_code(indexer, die, INDEX_INLINED, scope);
		break;
	case DW_TAG_lexical_block:
		index_children(indexer, die, scope);
		break;
	case DW_TAG_namespace:
		index_children(indexer, die, enter(indexer, die, scope));
		break;
	case DW_TAG_variable:
		index_variable(indexer, die, scope);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		index_record(indexer, die, INDEX_STRUCT, home_of(indexer, die, scope));
		break;
	case DW_TAG_union_type:
		index_record(indexer, die, INDEX_UNION, home_of(indexer, die, scope));
		break;
	case DW_TAG_enumeration_type:
		index_enum(indexer, die, home_of(indexer, die, scope));
		break;
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		add_once(indexer, die, INDEX_TYPEDEF, scope.prefix, dwarf_diename(die));
		break;
	case DW_TAG_imported_unit:
		index_import(indexer, die, scope);
		break;
	}
}

static void index_children(struct indexer *indexer, Dwarf_Die *parent, struct scope scope)
{
	if (scope.depth++ < MAX_DIE_DEPTH)
		die_each_child(child, parent)
			index_die(indexer, &child, scope);
}

static int compare_rows(const void *a, const void *b)
{
	const struct index_row *left = a, *right = b;

	if (left->address != right->address)
		return COMPARE(left->address, right->address);
	return COMPARE(left->die, right->die);
}

void index_build(Dwarf *dwarf, struct arena *arena, struct catalog *index)
{
	struct indexer indexer = { .dwarf = dwarf, .draft.row_size = sizeof(struct index_row) };
	struct strbuf *rows = &indexer.draft.rows;
	Dwarf_CU *unit = NULL;
	Dwarf_Die outer;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &outer, NULL)) {
		Dwarf_Die top = outer;

		if (!top.addr)
			continue;
		indexer.skeleton = enter_split_unit(&top) ? &outer : NULL;
		indexer.in_c = die_is_from_c(&top);
		index_children(&indexer, &top, (struct scope){ .prefix = "" });
	}
	if (rows->len)
		qsort(rows->data, rows->len / sizeof(struct index_row), sizeof(struct index_row),
		      compare_rows);
	catalog_finish(&indexer.draft, arena, index);
	catalog_draft_deinit(&indexer.draft);
	arena_deinit(&indexer.arena);
}
