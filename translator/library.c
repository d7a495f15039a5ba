// SPDX-License-Identifier: GPL-2.0
#include "translator/library.h"

#include <errno.h>

#include "lang/unparse.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "translator/foreign_files.h"

/* Scripts expect argv_1 and its kin up to this one, and as much spare room in argv. */
#define MIN_ARGUMENTS 32

struct search {
	struct library *library;
	struct lang *lang;
	enum origin origin;
};

static bool holds_macros(const struct source *source)
{
	return ends_with(source->name, ".stpm");
}

static void take_file(struct search *search, const char *path)
{
	struct lang *lang = search->lang;
	struct failure why;
	struct source *source = source_read(lang->arena, path, search->origin, &why);

	if (!source) {
		diag_failure(lang->diag, (struct loc){}, &why);
		return;
	}
	vec_push(lang->arena, &search->library->sources, source);
	if (holds_macros(source))
		parse_macros(lang, source);
}

/* A folder that is named for a kernel version holds tapsets for that version alone. */
static bool is_for_other_kernel(const struct lang *lang, const char *name)
{
	const char *release = lang->kernel->release;

	if (!strchr("123456789", name[0]) || !strchr(name, '.'))
		return false;
	return !starts_with(release, name) || !strchr(".-+", release[strlen(name)]);
}

bool library_first_visit(struct library *library, struct arena *arena, const char *path,
			 struct stat *status)
{
	const char *id;

	if (stat(path, status))
		return false;
	id = arena_printf(arena, "%lx:%lx", status->st_dev, status->st_ino);
	if (table_get(&library->seen, id))
		return false;
	table_set(arena, &library->seen, id, library);
	return true;
}

/* SystemTap's own tapsets are written for its own runtime. Those that lie among them are not. */
static bool leave_out(struct search *search, const char *folder)
{
	struct arena *arena = search->lang->arena;
	const char *top =
		search->origin == ORIGIN_SYSTEM ? NULL : systemtap_library_of(arena, folder);

	if (top)
		vec_push(arena, &search->library->left_out, top);
	return top;
}

static void search_path(struct search *search, const char *path)
{
	struct arena *arena = search->lang->arena;
	struct strings names = {};
	struct stat status;

	if (!library_first_visit(search->library, arena, path, &status))
		return;
	if (S_ISREG(status.st_mode) && (ends_with(path, ".stp") || ends_with(path, ".stpm")))
		take_file(search, path);
	if (!S_ISDIR(status.st_mode) || leave_out(search, path))
		return;
	if (folder_list(arena, path, &names))
		diag_warning(search->lang->diag, (struct loc){},
			     "cannot read the tapsets in %s: %s", path, strerror(errno));
	vec_each(name, &names)
		if (name[0] != '.' && !is_for_other_kernel(search->lang, name))
			search_path(search, arena_printf(arena, "%s/%s", path, name));
}

void library_open(struct library *library, struct lang *lang, const struct strings *folders,
		  const char *script)
{
	struct search search = { .library = library, .lang = lang, .origin = ORIGIN_SYSTEM };
	const char *ours = arena_printf(lang->arena, "%s/tapset", data_folder());
	struct stat status;

	if (!is_folder(ours)) {
		diag_error(lang->diag, (struct loc){}, "Sonde's tapsets are not in %s", ours);
		diag_help(lang->diag, "install Sonde again");
	}
	library->opened = true;
	search_path(&search, ours);
	/* The script may lie in a folder of tapsets, but is not one of them. */
	library_first_visit(library, lang->arena, script, &status);
	search.origin = ORIGIN_LIBRARY;
	vec_each(folder, folders)
		search_path(&search, folder);
}

/* argv, argv_N and argc are a tapset like any other, written for this run. */
static void add_arguments(struct library *library, struct lang *lang)
{
	struct failure why;
	struct source *source;
	STRBUF(text);

	strbuf_addf(&text, "global argc = %u, argv[%u]\n", lang->args.n,
		    lang->args.n + MIN_ARGUMENTS);
	for (uint32_t i = 0; i < MAX(lang->args.n, MIN_ARGUMENTS); i++) {
		strbuf_addf(&text, "global argv_%u = ", i + 1);
		unparse_string(&text, i < lang->args.n ? lang->args.v[i] : "");
		strbuf_addc(&text, '\n');
	}
	strbuf_adds(&text, "probe never { argv[argc] = \"\" }\n");
	strbuf_addf(&text, "probe begin(%lld) {\n", (long long)INT64_MIN + 1);
	vec_each(arg, &lang->args) {
		strbuf_addf(&text, "argv[%u] = ", arg_index + 1);
		unparse_string(&text, arg);
		strbuf_addc(&text, '\n');
	}
	strbuf_adds(&text, "}\n");
	source =
		source_create(lang->arena, "<arguments>", text.data, text.len, ORIGIN_SYSTEM, &why);
	if (source)
		vec_push(lang->arena, &library->sources, source);
	else
		diag_failure(lang->diag, (struct loc){}, &why);
}

static void load_origin(struct library *library, struct lang *lang, enum origin origin)
{
	vec_each(source, &library->sources) {
		struct unit *unit = source->origin == origin && !holds_macros(source) ?
					    parse_unit(lang, source) :
					    NULL;

		if (unit)
			library_add(library, lang, unit);
	}
}

void library_load(struct library *library, struct lang *lang)
{
	add_arguments(library, lang);
	load_origin(library, lang, ORIGIN_LIBRARY);
	load_origin(library, lang, ORIGIN_SYSTEM);
}

static struct symbol *add_symbol(struct arena *arena, struct table *table, const char *name,
				 struct member *member, bool private)
{
	struct symbol *symbol = arena_new(arena, struct symbol), *first = table_get(table, name);

	symbol->member = member;
	symbol->private = private;
	if (first)
		first->last->next = symbol;
	else
		table_set(arena, table, name, first = symbol);
	first->last = symbol;
	return symbol;
}

static void add_global(struct library *library, struct lang *lang, struct member *member,
		       const struct global_decl *decl)
{
	const struct source *source = member->unit->source;

	for (struct symbol *old = table_get(&library->globals, decl->name); old; old = old->next) {
		const struct source *other = old->member->unit->source;

		if (other == source ||
		    (other->origin == source->origin && !old->private && !decl->private)) {
			diag_error(lang->diag, decl->loc, "the global '%s' is declared twice",
				   decl->name);
			diag_note(lang->diag, old->global_decl->loc, "it was first declared here");
			return;
		}
	}
	add_symbol(lang->arena, &library->globals, decl->name, member, decl->private)->global_decl =
		decl;
}

static void add_alias(struct library *library, struct arena *arena, struct member *member,
		      const struct probe_decl *decl, const struct point *name)
{
	const char *key = dotted_name(arena, name, name->components.n);
	struct alias *alias = arena_new(arena, struct alias);
	struct alias *first = table_get(&library->aliases, key);

	*alias = (struct alias){ .member = member, .decl = decl, .name = name, .last = alias };
	if (!first) {
		table_set(arena, &library->aliases, key, alias);
	} else if (member->unit->source->origin != ORIGIN_SYSTEM ||
		   first->member->unit->source->origin == ORIGIN_SYSTEM) {
		/*
		 * Else the user's stands alone, so that a growing library never changes a
		 * script.
		 */
		first->last->next = alias;
		first->last = alias;
	}
}

struct member *library_add(struct library *library, struct lang *lang, struct unit *unit)
{
	struct member *member = arena_new(lang->arena, struct member);

	member->unit = unit;
	vec_each(decl, &unit->globals)
		add_global(library, lang, member, decl);
	vec_each(decl, &unit->functions)
		add_symbol(lang->arena, &library->functions, decl->name, member, decl->private)
			->function_decl = decl;
	vec_each(decl, &unit->aliases)
		vec_each(name, &decl->names)
			add_alias(library, lang->arena, member, decl, name);
	return member;
}

const char *dotted_name(struct arena *arena, const struct point *point, uint32_t count)
{
	STRBUF(name);

	for (uint32_t i = 0; i < count; i++) {
		if (i)
			strbuf_addc(&name, '.');
		strbuf_adds(&name, point->components.v[i].name);
	}
	return strbuf_copy(&name, arena);
}

struct symbol *library_global(const struct library *library, const char *name,
			      const struct source *from)
{
	struct symbol *found = NULL;

	for (struct symbol *next = table_get(&library->globals, name); next; next = next->next) {
		if (next->member->unit->source == from)
			return next;
		if (!found && !next->private)
			found = next;
	}
	return found;
}

static int64_t priority(const struct function_decl *decl)
{
	return decl->has_priority ? decl->priority : decl->loc.source->origin != ORIGIN_SCRIPT;
}

/*
 * Of the functions that fit a call, only the closest count: a file's private ones hide all others,
 * and within our tapsets ours hide the user's, but for defaults, which have a priority. 0 is no
 * fit.
 */
static int closeness(const struct symbol *symbol, uint32_t arity, const struct source *from)
{
	if (symbol->function_decl->params.n != arity || !symbol_is_visible(symbol, from))
		return 0;
	if (symbol->private)
		return 3;
	if (symbol->function_decl->has_priority)
		return 1;
	return from->origin == ORIGIN_SYSTEM &&
			       symbol->member->unit->source->origin == ORIGIN_SYSTEM ?
		       2 :
		       1;
}

struct symbol *library_function(const struct library *library, const char *name, uint32_t arity,
				const struct source *from, const struct function_decl *after)
{
	struct symbol *first = table_get(&library->functions, name), *best = NULL;
	bool passed = false;
	int closest = 1;

	for (struct symbol *next = first; next; next = next->next)
		closest = MAX(closest, closeness(next, arity, from));
	for (struct symbol *next = first; next; next = next->next) {
		int64_t rank = priority(next->function_decl);
		bool in_turn =
			!after || rank > priority(after) || (rank == priority(after) && passed);

		if (in_turn && closeness(next, arity, from) == closest &&
		    (!best || rank < priority(best->function_decl)))
			best = next;
		passed |= next->function_decl == after;
	}
	return best;
}

void library_suggest(const struct table *symbols, const struct source *from,
		     struct suggestions *near)
{
	table_each(entry, symbols)
		if (symbol_is_visible(entry.value, from))
			suggest(near, entry.key);
}
