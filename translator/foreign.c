// SPDX-License-Identifier: GPL-2.0
#include "translator/foreign.h"

#include <fnmatch.h>

#include "lib/log.h"
#include "translator/foreign_files.h"
#include "translator/match.h"
#include "translator/passes.h"

struct foreign_file {
	struct source *source;
	struct unit *unit; /* these two are NULL until it has been parsed */
	const char *error; /* the first that it had */
	bool is_added;
};

struct foreign {
	struct strings folders;
	VEC(struct foreign_file) files;
	bool is_read;
};

/* What is missing: a function, an array, or the aliases that a point matches. */
struct need {
	const char *word; /* which a file must hold to define it */
	const struct node *call, *array;
	const struct point *point;
	struct loc loc;
	bool is_optional;
};

struct search {
	struct program *program;
	VEC(const struct unit *) units; /* that the script may use */
};

static const char *const operators[] = {
#define AT(name, spelling, ...) spelling,
#include "lang/operators.def"
#undef AT
};

static bool is_operator(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (streq(name, operators[i]))
			return true;
	return false;
}

static struct foreign *find_folders(struct program *program)
{
	struct foreign *foreign = program->library.foreign;
	const char *chosen = getenv("SYSTEMTAP_TAPSET");

	if (foreign)
		return foreign;
	foreign = program->library.foreign = arena_new(program->arena, struct foreign);
	vec_each(folder, &program->library.left_out)
		vec_push(program->arena, &foreign->folders, folder);
	if (chosen && *chosen)
		vec_push(program->arena, &foreign->folders, chosen);
	systemtap_folders(program->arena, "tapset", &foreign->folders);
	return foreign;
}

/* Parses a file apart from the compilation, which takes neither its errors nor its macros. */
static struct table parse_apart(struct program *program, struct foreign_file *file)
{
	autofree char *said = NULL;
	size_t size;
	struct diag diag = { .arena = program->arena,
			     .out = open_memstream(&said, &size),
			     .hide_warnings = true };
	struct lang lang = program->lang;

	if (!diag.out)
		out_of_memory();
	lang.diag = &diag;
	if (ends_with(file->source->name, ".stpm")) {
		lang.macros = (struct table){};
		parse_macros(&lang, file->source);
	} else {
		file->unit = parse_unit(&lang, file->source);
	}
	fclose(diag.out);
	if (diag.errors)
		file->error = arena_strndup(program->arena, said, strcspn(said, "\n"));
	return lang.macros;
}

static void take_macros(struct program *program, struct foreign_file *file)
{
	struct table macros = parse_apart(program, file);

	table_each(macro, &macros)
		if (!table_get(&program->lang.macros, macro.key) && !is_operator(macro.key))
			table_set(program->arena, &program->lang.macros, macro.key, macro.value);
}

static void read_file(struct program *program, const char *path)
{
	struct failure why;
	struct foreign_file file = { .source = source_read(program->arena, path, ORIGIN_LIBRARY,
							   &why) };

	if (!file.source)
		log_verbose(1, "leaving out a tapset: %s", why.cause);
	else if (ends_with(path, ".stpm"))
		take_macros(program, &file);
	else
		vec_push(program->arena, &program->library.foreign->files, file);
}

static struct foreign *read_files(struct program *program)
{
	struct foreign *foreign = find_folders(program);
	struct strings paths = {};
	struct stat status;

	if (foreign->is_read)
		return foreign;
	foreign->is_read = true;
	vec_each(folder, &foreign->folders)
		foreign_files_list(program->arena, program->lang.kernel->cpu, folder, &paths);
	vec_each(path, &paths)
		if (library_first_visit(&program->library, program->arena, path, &status) &&
		    S_ISREG(status.st_mode))
			read_file(program, path);
	return foreign;
}

/* An unknown macro is an error of the parser. */
static bool may_lack_macro(struct program *program, struct source *source)
{
	struct foreign_file file = { .source = source };

	if (strchr(source->text, '@'))
		parse_apart(program, &file);
	return file.error;
}

void foreign_add_macros(struct program *program, struct source *source)
{
	bool is_wanted;

	if (!find_folders(program)->folders.n)
		return;
	is_wanted = may_lack_macro(program, source);
	vec_each(tapset, &program->library.sources)
		if (!is_wanted && tapset->origin == ORIGIN_LIBRARY)
			is_wanted = may_lack_macro(program, tapset);
	if (is_wanted)
		read_files(program);
}

static bool is_parsed(struct program *program, struct foreign_file *file)
{
	if (!file->unit && !file->error)
		parse_apart(program, file);
	return file->unit;
}

static bool redefines_ours(struct program *program, const struct probe_decl *decl)
{
	vec_each(name, &decl->names) {
		const struct alias *old =
			table_get(&program->library.aliases,
				  dotted_name(program->arena, name, name->components.n));

		if (old && !old->member->is_foreign)
			return true;
	}
	return false;
}

/* A name that is taken keeps its meaning. Only the file itself sees its own global or function. */
static void avoid_clashes(struct program *program, struct unit *unit)
{
	const struct library *library = &program->library;
	uint32_t kept = 0;

	vec_each(decl, &unit->globals)
		decl->private |= library_global(library, decl->name, unit->source) != NULL;
	vec_each(decl, &unit->functions)
		decl->private |= library_function(library, decl->name, decl->params.n, unit->source,
						  NULL) != NULL;
	vec_each(decl, &unit->aliases)
		if (!redefines_ours(program, decl))
			unit->aliases.v[kept++] = decl;
	unit->aliases.n = kept;
}

static void add_file(struct program *program, struct foreign_file *file)
{
	log_verbose(1, "using the tapset %s", file->source->name);
	file->is_added = true;
	avoid_clashes(program, file->unit);
	library_add(&program->library, &program->lang, file->unit)->is_foreign = true;
}

/* What is left of the point may be a suffix. */
static bool is_named_by(struct arena *arena, const struct point *alias, const struct point *point)
{
	const char *name = dotted_name(arena, alias, alias->components.n);

	for (uint32_t count = 1; count <= point->components.n; count++)
		if (!fnmatch(dotted_name(arena, point, count), name, 0))
			return true;
	return false;
}

static bool defines(struct arena *arena, const struct unit *unit, const struct need *need)
{
	vec_each(decl, &unit->functions)
		if (need->call && !decl->private && streq(decl->name, need->word))
			return true;
	vec_each(decl, &unit->globals)
		if (need->array && !decl->private && streq(decl->name, need->word))
			return true;
	vec_each(decl, &unit->aliases)
		vec_each(name, &decl->names)
			if (need->point && is_named_by(arena, name, need->point))
				return true;
	return false;
}

static void follow(struct search *search, const struct unit *unit)
{
	vec_each(known, &search->units)
		if (known == unit)
			return;
	if (unit->source->origin != ORIGIN_SYSTEM)
		vec_push(search->program->arena, &search->units, unit);
}

static void supply(struct search *search, const struct need *need)
{
	struct program *program = search->program;
	struct foreign *foreign = read_files(program);
	bool is_found = false;

	vec_each_ref(file, &foreign->files) {
		if (!strstr(file->source->text, need->word) || !is_parsed(program, file) ||
		    !defines(program->arena, file->unit, need))
			continue;
		if (!file->is_added)
			add_file(program, file);
		follow(search, file->unit);
		is_found = true;
	}
	if (is_found || need->is_optional)
		return;
	vec_each_ref(file, &foreign->files) {
		if (!file->error || !strstr(file->source->text, need->word))
			continue;
		diag_warning(program->diag, need->loc, "%s may define this, but cannot be parsed",
			     file->source->name);
		diag_help(program->diag, "%s", file->error);
	}
}

/* Two packages may give one alias, each for its own version of a program. */
static void seek_point(struct search *search, const struct point *point)
{
	const char *first = point->components.v[0].name;
	struct need need = { .word = is_glob(first) ? "" : first,
			     .point = point,
			     .loc = point->loc };
	struct matches matches = {};
	bool is_ours = false;

	match_point(search->program, point, &matches);
	vec_each(match, &matches) {
		is_ours |= !match.alias || !match.alias->member->is_foreign;
		if (match.alias)
			follow(search, match.alias->member->unit);
	}
	need.is_optional = point->optional || matches.n;
	if (!is_ours || (search->program->env.listing && point_has_wildcard(point)))
		supply(search, &need);
}

static void seek_function(struct search *search, const struct node *call)
{
	const struct symbol *symbol = library_function(&search->program->library, call->text,
						       call->list.n, call->loc.source, NULL);

	if (symbol)
		follow(search, symbol->member->unit);
	else if (!print_find(call->text) && !primitive_find(call->text))
		supply(search, &(struct need){ call->text, .call = call, .loc = call->loc });
}

/* Any other name that is not declared is a local, whatever some package calls its globals. */
static void seek_array(struct search *search, const struct node *name)
{
	if (name->kind == NODE_NAME &&
	    !library_global(&search->program->library, name->text, name->loc.source))
		supply(search, &(struct need){ name->text, .array = name, .loc = name->loc });
}

static bool seek_names(struct node *node, void *search)
{
	if (node->kind == NODE_CALL)
		seek_function(search, node);
	else if (node->kind == NODE_INDEX || node->kind == NODE_IN)
		seek_array(search, node->left);
	else if (node->kind == NODE_FOREACH)
		seek_array(search, node->array);
	return true;
}

static void seek_in_probe(struct search *search, const struct probe_decl *decl)
{
	vec_each(point, &decl->points)
		seek_point(search, point);
	node_walk(decl->body, seek_names, search);
	node_walk(decl->epilogue, seek_names, search);
}

void foreign_add_needed(struct program *program)
{
	struct search search = { .program = program };

	if (!find_folders(program)->folders.n)
		return;
	vec_each(unit, &program->script)
		follow(&search, unit);
	vec_each(unit, &search.units) {
		vec_each(decl, &unit->probes)
			seek_in_probe(&search, decl);
		vec_each(decl, &unit->aliases)
			seek_in_probe(&search, decl);
		vec_each(decl, &unit->functions)
			node_walk(decl->body, seek_names, &search);
	}
}

void foreign_add_all(struct program *program)
{
	struct foreign *foreign = read_files(program);

	vec_each_ref(file, &foreign->files)
		if (!file->is_added && is_parsed(program, file))
			add_file(program, file);
}
