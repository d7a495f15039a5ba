// SPDX-License-Identifier: GPL-2.0
/* Finds functions: their entries by the symbol table, and their inlined copies by DWARF. */
#include <ctype.h>
#include <inttypes.h>

#include "debuginfo/code/code.h"
#include "debuginfo/code/folded.h"
#include "debuginfo/code/overloads.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/lines.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "lib/suggest.h"

struct finder {
	struct object *object;
	struct arena *arena;
	const struct symtab *symtab;
	const struct catalog *index; /* or NULL */
	const char *name, *file, *version;
	struct places *places;
	uint32_t first; /* of the places that this search added */
};

static void start_finder(struct finder *finder, struct object *object, bool with_dwarf)
{
	finder->object = object;
	finder->arena = object->data->arena;
	finder->symtab = object_symtab(object);
	finder->index = with_dwarf ? object_index_if_any(object) : NULL;
}

static void describe(const struct finder *finder, const struct index_row *row, struct place *place)
{
	place->die = row->die;
	place->line = row->line;
	place->file = row->file ? catalog_string(finder->index, row->file) : NULL;
}

static struct place entry_at(const struct finder *finder, uint64_t address,
			     const struct symtab_entry *symbol, const char *function)
{
	const struct index_row *row =
		finder->index ? index_function_from(finder->index, address, function) : NULL;
	struct place place = { .object = finder->object,
			       .kind = PLACE_ENTRY,
			       .address = address + repeated_start(finder->object, symbol),
			       .symbol = symbol,
			       .function = function };

	if (row)
		describe(finder, row, &place);
	return place;
}

static void add_place(const struct finder *finder, struct place place)
{
	if (!finder->file || (place.file && path_matches(finder->file, place.file)))
		vec_push(finder->arena, finder->places, place);
}

/* A stripped library has no symbol for an implementation, but it has unwind rules. */
static bool starts_function(const struct finder *finder, uint64_t address)
{
	const struct symtab_entry *symbol = symtab_at(finder->symtab, address);
	autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr start;

	if (symbol)
		return symbol->kind == SYMBOL_FUNCTION && symbol->address == address;
	frame = object_frame_at(finder->object, address);
	return frame && dwarf_frame_info(frame, &start, NULL, NULL) >= 0 && start == address;
}

/* Takes all that the resolver might return, since the CPU that it will run on may be another. */
static void add_implementations(const struct finder *finder, const struct symtab_entry *resolver,
				const char *function)
{
	struct addresses loaded = {};
	struct bytes code;

	if (!finder->object->data->file)
		return;
	code = elf_file_at(finder->object->data->file, resolver->address);
	code.size = MIN(code.size, resolver->size);
	cpu_code(finder->object->cpu)
		->loaded_addresses(code, resolver->address,
				   finder->object->data->file->header.e_type == ET_EXEC,
				   finder->arena, &loaded);
	vec_each(address, &loaded)
		if (starts_function(finder, address))
			add_place(finder, entry_at(finder, address,
						   symtab_at(finder->symtab, address), function));
}

/* Returns the name that the symbol goes by if it matches, or NULL. */
static const char *match_symbol(const char *pattern, const char *symbol, struct arena *scratch)
{
	const char *name = source_name(scratch, symbol), *signature;

	if (clone_kind(symbol) == CLONE_COLD)
		return NULL;
	if (name_matches(pattern, name) || streq(pattern, symbol))
		return name;
	if (!is_mangled(symbol))
		return NULL;
	if (is_mangled(pattern))
		return name_matches(pattern, arena_strndup(scratch, symbol, stem_length(symbol))) ?
			       name :
			       NULL;
	signature = strchr(pattern, '(') ? source_signature(scratch, symbol) : NULL;
	if (signature && ends_with(signature, " const") && !ends_with(pattern, "const"))
		signature = arena_strndup(scratch, signature, strlen(signature) - strlen(" const"));
	return signature && name_matches(pattern, signature) ? name : NULL;
}

/* A thunk adjusts `this` and jumps to the function, which would count the call again. */
static bool is_thunk(const char *symbol)
{
	return starts_with(symbol, "_ZTh") || starts_with(symbol, "_ZTv") ||
	       starts_with(symbol, "_ZTc");
}

static void try_symbol(const struct finder *finder, const struct symtab_entry *symbol,
		       struct arena *scratch)
{
	const char *raw = symtab_name(finder->symtab, symbol), *name;

	if (!symtab_is_code(symbol) || (is_thunk(raw) && !is_mangled(finder->name)) ||
	    (finder->version &&
	     !streq(finder->version, catalog_string(&finder->symtab->catalog, symbol->version))))
		return;
	name = match_symbol(finder->name, raw, scratch);
	if (!name)
		return;
	if (name != raw)
		name = arena_strdup(finder->arena, name);
	if (symbol->kind == SYMBOL_IFUNC)
		add_implementations(finder, symbol, name);
	else
		add_place(finder, entry_at(finder, symbol->address, symbol, name));
}

/* A word that the mangled name of every match must hold, which spares demangling the others. */
static const char *telltale(const char *pattern, struct arena *arena)
{
	const char *word = pattern;
	size_t len = 0;

	if (strstr(pattern, "operator") || strstr(pattern, "std::"))
		return "";
	for (const char *at = pattern; *at && !strchr("(<[", *at); at++)
		if (*at == ':' || *at == '~')
			word = at + 1;
	while (isalnum((uint8_t)word[len]) || word[len] == '_')
		len++;
	return arena_strndup(arena, word, len);
}

static struct catalog_range candidates(const struct catalog *catalog, const char *pattern)
{
	return catalog_prefixed(catalog, pattern, strcspn(pattern, "*?[\\"));
}

static void find_entries(const struct finder *finder)
{
	static const char *const manglings[] = { "_Z", "_R" };
	const struct catalog *catalog = &finder->symtab->catalog;
	struct catalog_range range = candidates(catalog, finder->name);
	const struct symtab_entry *symbol;
	struct arena scratch = {};
	const char *word = telltale(finder->name, &scratch);

	while ((symbol = catalog_next(&range)))
		if (!is_mangled(symtab_name(finder->symtab, symbol)))
			try_symbol(finder, symbol, &scratch);
	for (size_t i = 0; i < ARRAY_SIZE(manglings); i++)
		for (range = candidates(catalog, manglings[i]); (symbol = catalog_next(&range));)
			if (strstr(symtab_name(finder->symtab, symbol), word))
				try_symbol(finder, symbol, &scratch);
	arena_deinit(&scratch);
}

/* Of a static function and its global alias, LTO may keep only the alias's symbol. */
static void find_entries_by_dwarf(const struct finder *finder)
{
	struct catalog_range range = candidates(finder->index, finder->name);
	struct arena scratch __cleanup(arena_deinit) = {};
	const struct index_row *row;

	while ((row = catalog_next(&range))) {
		const char *name = catalog_string(finder->index, row->name), *raw;
		const struct symtab_entry *symbol;

		if (row->kind != INDEX_FUNCTION || !name_matches(finder->name, name))
			continue;
		symbol = symtab_at(finder->symtab, row->address);
		if (!symbol || symbol->address != row->address || symbol->kind != SYMBOL_FUNCTION)
			continue;
		raw = symtab_name(finder->symtab, symbol);
		if (!is_mangled(raw) && clone_kind(raw) == CLONE_NONE &&
		    !symtab_count(finder->symtab, name, true) &&
		    !match_symbol(finder->name, raw, &scratch))
			add_place(finder, entry_at(finder, row->address, symbol, name));
	}
}

static const char *definition_key(struct arena *arena, const struct index_row *row)
{
	return arena_printf(arena, "%u %u %u", row->name, row->file, row->line);
}

/* DWARF may spell a function's name in another way than its symbol does. */
static void note_definitions(const struct finder *finder, struct arena *scratch,
			     struct table *names)
{
	for (uint32_t i = finder->first; i < finder->places->n; i++) {
		const struct place *entry = &finder->places->v[i];
		const struct index_row *row =
			index_function_from(finder->index, entry->address, entry->function);

		if (row && entry->symbol && is_mangled(symtab_name(finder->symtab, entry->symbol)))
			table_set(scratch, names, definition_key(scratch, row),
				  (void *)entry->function);
	}
}

/* A pattern with parameters, or a mangled one, needs more than the index has. */
static bool copy_has_signature(const struct finder *finder, const struct index_row *row,
			       const char *word, struct arena *scratch)
{
	struct failure ignored;
	Dwarf_Die die;

	if (!is_mangled(finder->name) &&
	    (!strchr(finder->name, '(') || !strstr(catalog_string(finder->index, row->name), word)))
		return false;
	return !object_die(finder->object, row->die, &die, &ignored) && die_linkage_name(&die) &&
	       match_symbol(finder->name, die_linkage_name(&die), scratch);
}

static void find_inlined(const struct finder *finder)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	/* Only a program has namespaces, which a pattern may leave out. */
	struct catalog_range range = candidates(
		finder->index, finder->object->kind == OBJECT_PROGRAM ? "" : finder->name);
	const char *word = telltale(finder->name, &scratch);
	const struct index_row *row;
	struct table entries = {};

	note_definitions(finder, &scratch, &entries);
	while ((row = catalog_next(&range))) {
		struct place place = { .object = finder->object,
				       .kind = PLACE_INLINED,
				       .address = row->address };

		if (row->kind != INDEX_INLINED)
			continue;
		if (entries.entries.n)
			place.function = table_get(&entries, definition_key(&scratch, row));
		if (!place.function) {
			place.function = catalog_string(finder->index, row->name);
			if (!name_matches(finder->name, place.function) &&
			    !copy_has_signature(finder, row, word, &scratch))
				continue;
		}
		/* What no symbol holds is the remains of code that the linker dropped. */
		place.symbol = symtab_at(finder->symtab, row->address);
		describe(finder, row, &place);
		if (place.symbol && symtab_is_code(place.symbol))
			add_place(finder, place);
	}
}

static void note_folding(const struct finder *finder, struct place *entry)
{
	const struct symbols functions = folded_functions(finder->object, entry->symbol);

	entry->all_names = folded_name(finder->object, &functions);
	vec_each(symbol, &functions) {
		const char *raw = symtab_name(finder->symtab, symbol);

		if (!match_symbol(finder->name, raw, finder->arena))
			entry->unasked = source_signature(finder->arena, raw) ?:
						 source_name(finder->arena, raw);
	}
}

static bool is_part(const struct finder *finder, const struct place *place)
{
	return place->kind == PLACE_ENTRY && place->symbol &&
	       clone_kind(symtab_name(finder->symtab, place->symbol)) == CLONE_PART;
}

/* A call reaches a part through the function's start, so a part counts only in place of that. */
static void drop_parts(const struct finder *finder)
{
	struct places *places = finder->places;
	struct arena scratch = {};
	struct table starts = {};
	uint32_t kept = finder->first;

	for (uint32_t i = finder->first; i < places->n; i++)
		if (!is_part(finder, &places->v[i]))
			table_set(&scratch, &starts, places->v[i].function, places);
	for (uint32_t i = finder->first; i < places->n; i++)
		if (!is_part(finder, &places->v[i]) || !table_get(&starts, places->v[i].function))
			places->v[kept++] = places->v[i];
	places->n = kept;
	arena_deinit(&scratch);
}

static int compare_places(const void *a, const void *b)
{
	const struct place *left = a, *right = b;
	const struct symtab *symtab = object_symtab(left->object);

	if (left->address != right->address)
		return COMPARE(left->address, right->address);
	if (left->kind != right->kind)
		return COMPARE(left->kind, right->kind);
	if (left->kind == PLACE_ENTRY && left->symbol && right->symbol &&
	    left->symbol != right->symbol)
		return symtab_prefers(symtab, right->symbol, left->symbol) - symtab_prefers(symtab, left->symbol, right->symbol) ?:
			       strcmp(left->function, right->function);
	return strcmp(left->function, right->function) ?:
		       (int)(left->line - right->line) ?:
		       strcmp(left->label ?: "", right->label ?: "");
}

/* Aliases share an entry, whereas several lines or inlined functions may start at one address. */
static bool repeats(const struct place *a, const struct place *b)
{
	if (a->address != b->address || a->kind != b->kind)
		return false;
	return a->kind == PLACE_ENTRY || !compare_places(a, b);
}

void sort_places(struct places *places, uint32_t first)
{
	uint32_t kept = first + 1;

	if (places->n <= kept)
		return;
	qsort(places->v + first, places->n - first, sizeof(*places->v), compare_places);
	for (uint32_t i = kept; i < places->n; i++)
		if (!repeats(&places->v[kept - 1], &places->v[i]))
			places->v[kept++] = places->v[i];
	places->n = kept;
}

static bool is_version(const struct finder *finder, const char *text)
{
	if (finder->object->kind != OBJECT_PROGRAM)
		return false;
	for (const struct symtab_entry *at = symtab_begin(finder->symtab);
	     at < symtab_end(finder->symtab); at++)
		if (streq(catalog_string(&finder->symtab->catalog, at->version), text))
			return true;
	return false;
}

/* Only C++, Go and Rust have a glob's characters in their names. */
static bool may_be_literal(const char *pattern)
{
	return is_glob(pattern) && (strpbrk(pattern, "(<") || strstr(pattern, "operator") ||
				    (strchr(pattern, '[') && strpbrk(pattern, ".:")));
}

bool place_has_name(const struct place *place, const char *name)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	const char *literal = literal_pattern(&scratch, name);

	if (!may_be_literal(name))
		return !is_glob(name);
	return name_matches(literal, place->function) ||
	       (place->symbol &&
		match_symbol(literal, symtab_name(object_symtab(place->object), place->symbol),
			     &scratch));
}

static void find_all(struct finder *finder, const char *name, unsigned int search)
{
	finder->name = name;
	if (search & FIND_CALLED)
		find_entries(finder);
	if (search & FIND_CALLED && finder->index && !finder->version)
		find_entries_by_dwarf(finder);
	if (search & FIND_INLINED && finder->index && !finder->version)
		find_inlined(finder);
}

int find_functions(struct object *object, const struct place_pattern *pattern, unsigned int search,
		   struct places *places, struct failure *why)
{
	struct finder finder = { .places = places, .first = places->n };

	start_finder(&finder, object, !(search & FIND_SYMBOLS_ONLY));
	if (pattern->file && !pattern->lines.n && is_version(&finder, pattern->file))
		finder.version = pattern->file;
	else if (pattern->file && (pattern->lines.n || !streq(pattern->file, "*")))
		finder.file = pattern->file;
	if (!finder.index && (finder.file || !(search & FIND_CALLED))) {
		finder.index = object_index(object, why);
		if (!finder.index)
			return -1;
	}
	if (may_be_literal(pattern->function))
		find_all(&finder, literal_pattern(finder.arena, pattern->function), search);
	if (places->n == finder.first)
		find_all(&finder, pattern->function, search);
	if (!(search & FIND_PARTS))
		drop_parts(&finder);
	if (!(search & FIND_PARTS) && !is_mangled(pattern->function)) {
		drop_outer_variants(places, finder.first);
		drop_const_overloads(places, finder.first, pattern->function);
	}
	sort_places(places, finder.first);
	for (uint32_t i = finder.first; !(search & FIND_SYMBOLS_ONLY) && i < places->n; i++)
		if (places->v[i].kind == PLACE_ENTRY && places->v[i].symbol)
			note_folding(&finder, &places->v[i]);
	return pattern->lines.n ? keep_spanning(pattern, places, finder.first, why) : 0;
}

int find_function_at(struct object *object, uint64_t address, struct place *place,
		     struct failure *why)
{
	const struct symtab_entry *symbol;
	struct finder finder;
	const char *name;

	start_finder(&finder, object, true);
	symbol = symtab_at(finder.symtab, address);
	if (!symbol || !symtab_is_code(symbol))
		return fail(why, "no function of %s is at address %#" PRIx64, object_title(object),
			    address);
	name = symtab_name(finder.symtab, symbol);
	if (clone_kind(name) == CLONE_COLD)
		return fail(why,
			    "address %#" PRIx64 " is in '%s', which is jumped to and never called",
			    address, name);
	*place = entry_at(&finder, symbol->address, symbol, source_name(finder.arena, name));
	return 0;
}

const char *suggest_function(struct object *object, const char *name)
{
	const struct symtab *symtab = object_symtab(object);
	struct suggestions near = { .wanted = name };

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (symtab_is_code(at) && at->ban <= BAN_MODULE_INIT)
			suggest(&near, source_name(object->data->arena, symtab_name(symtab, at)));
	return suggestions_text(&near, object->data->arena);
}

bool object_is_stripped(struct object *object)
{
	object_symtab(object);
	return object->data->stripped;
}
