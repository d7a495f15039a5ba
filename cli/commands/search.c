// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/search.h"

#include "debuginfo/names.h"
#include "debuginfo/program/program.h"
#include "lib/log.h"
#include "translator/providers/process_files.h"

void search_init(struct search *search, const struct job *job)
{
	const struct target_facts *target = &job->translate.target;

	*search = (struct search){ .arena = job->arena, .options = job->options };
	search->env = (struct provider_env){
		.arena = &search->own,
		.debuginfo = debuginfo_create(&search->own, job->translate.kernel),
		.target = target,
		.backend = job->translate.backend,
	};
	search->program = process_target(&search->env, 0, &search->no_program);
	search->has_many_programs = search->program && (target->is_wrapper || target->pids.n > 1);
}

void search_deinit(struct search *search)
{
	debuginfo_destroy(search->env.debuginfo);
	arena_deinit(&search->own);
}

static struct places find(struct search *search, struct object *object, const char *name,
			  unsigned int how)
{
	struct place_pattern pattern;
	struct places places = {};
	struct failure ignored;

	if (object && !place_pattern_parse(&search->own, name, &pattern, &ignored))
		find_functions(object, &pattern, pattern.file ? how & ~FIND_SYMBOLS_ONLY : how,
			       &places, &ignored);
	return places;
}

/* Symbols are enough to tell, and much quicker than DWARF. */
static bool defines(struct search *search, struct object *object, const char *name, bool exported)
{
	const struct places places = find(search, object, name, FIND_CALLED | FIND_SYMBOLS_ONLY);

	vec_each_ref(place, &places)
		if (!exported || (place->symbol && place->symbol->exported))
			return true;
	return false;
}

static bool has_code_for(struct search *search, struct object *object, const char *name)
{
	return find(search, object, name, FIND_CALLED | FIND_INLINED).n;
}

static bool imports(const struct search *search, const char *name)
{
	struct strings names = {};

	if (search->program)
		find_imports(search->program, &names);
	vec_each(import, &names)
		if (streq(import, name))
			return true;
	return false;
}

static struct objects programs_of(struct search *search)
{
	struct objects programs = {};

	process_target_programs(&search->env, "*", &programs);
	return programs;
}

static struct objects libraries_of(struct search *search)
{
	struct objects libraries = {};
	struct failure ignored;

	process_target_libraries(&search->env, "*", &libraries, &ignored);
	return libraries;
}

static bool any_defines(struct search *search, struct objects objects, const char *name,
			bool exported)
{
	vec_each(object, &objects)
		if (defines(search, object, name, exported))
			return true;
	return false;
}

bool search_program_has(struct search *search, const char *name)
{
	return any_defines(search, programs_of(search), name, false);
}

bool search_is_narrow(struct search *search)
{
	const struct objects programs = programs_of(search);

	vec_each(program, &programs)
		if (object_is_narrow(program))
			return true;
	return false;
}

bool search_has_go(struct search *search)
{
	const struct objects programs = programs_of(search);

	vec_each(program, &programs)
		if (program->is_go)
			return true;
	return false;
}

void search_goroutine_switches(struct search *search, struct strbuf *points)
{
	const struct objects programs = programs_of(search);

	vec_each(program, &programs)
		if (program->is_go)
			strbuf_addf(points, "%s%s.function(\"runtime.casgstatus\").call?",
				    points->len ? ", " : "",
				    component_text(search->arena, "process", program->path));
}

static struct object *kernel_of(struct search *search)
{
	struct failure ignored;

	if (search->options->backend &&
	    !backend_can(search->options->backend, SONDE_CAN_PROBE_KERNEL))
		return NULL;
	return debuginfo_kernel(search->env.debuginfo, &ignored);
}

static void add_point_in(struct search *search, const char *head, const char *component,
			 const char *text, const char *tail, struct strings *points)
{
	vec_push(search->arena, points,
		 arena_printf(search->arena, "%s.%s%s", head,
			      component_text(search->arena, component, text), tail));
}

static const char *head_for(struct search *search, const struct object *object)
{
	struct arena *arena = &search->own;

	if (object->kind != OBJECT_PROGRAM)
		return object->kind == OBJECT_KERNEL ?
			       "kernel" :
			       component_text(arena, "module", object->name);
	if (object->is_library)
		return arena_printf(arena, "process.%s",
				    component_text(arena, "library", object->name));
	return object == search->program ? "process" :
					   component_text(arena, "process", object->name);
}

static void add_point(struct search *search, const struct object *object, const char *component,
		      const char *text, struct strings *points)
{
	add_point_in(search, head_for(search, object), component, text, "", points);
}

/* A report names all the functions that share some code. */
static void add_function(struct search *search, struct object *object, const char *name,
			 struct strings *points)
{
	const struct places places = find(search, object, name, FIND_CALLED);
	bool is_folded = false;

	vec_each(place, &places)
		is_folded |= place.unasked != NULL;
	add_point_in(search, head_for(search, object), "function", name, is_folded ? ".folded" : "",
		     points);
}

static bool try_object(struct search *search, struct object *object, const char *name,
		       struct strings *points)
{
	if (!defines(search, object, name, false))
		return false;
	add_function(search, object, name, points);
	return true;
}

static void add_all_programs(struct search *search, const char *name, struct strings *points)
{
	add_point_in(search, "process.program(\"*\")", "function", name, ".folded", points);
}

/* Which library supplies a function is decided as the target runs, so each that can is probed. */
static void add_all_libraries(struct search *search, const char *name, struct strings *points)
{
	add_point_in(search, "process.library(\"*\")", "function", name, ".folded.exported",
		     points);
}

static bool try_program_and_exports(struct search *search, const char *name, struct strings *points)
{
	if (try_object(search, search->program, name, points))
		return true;
	/* A library's function is not what is meant by the name of one that the program inlines. */
	if (!any_defines(search, libraries_of(search), name, true) ||
	    (!is_glob(name) && !imports(search, name) &&
	     has_code_for(search, search->program, name)))
		return false;
	add_all_libraries(search, name, points);
	return true;
}

/* A glob that programs match is not also meant of their libraries, and "*" never is. */
static void add_for_many_programs(struct search *search, const char *name, struct strings *points)
{
	/* In a cgroup, only the files that are mapped now are probed. */
	bool is_final = search->env.target->is_cgroup;

	if (!is_final || search_program_has(search, name))
		add_all_programs(search, name, points);
	if (!streq(name, "*") && !(is_glob(name) && search_program_has(search, name)) &&
	    (!is_final || any_defines(search, libraries_of(search), name, true)))
		add_all_libraries(search, name, points);
}

static bool try_many_programs(struct search *search, const char *name, struct strings *points)
{
	if (!streq(name, "*") && !search_program_has(search, name) &&
	    !any_defines(search, libraries_of(search), name, true))
		return false;
	add_for_many_programs(search, name, points);
	return true;
}

static bool try_rest_of_libraries(struct search *search, const char *name, struct strings *points)
{
	const struct objects libraries = libraries_of(search);
	bool found = false;

	vec_each(library, &libraries)
		found |= try_object(search, library, name, points);
	return found;
}

static bool try_kernel(struct search *search, const char *name, struct strings *points)
{
	struct object *kernel = kernel_of(search);
	bool in_kernel = kernel && try_object(search, kernel, name, points);

	/* "ext4_*" is meant of that module, even if the kernel has a few such functions too. */
	if (!kernel || (in_kernel && !is_glob(name)))
		return in_kernel;
	return try_object(search, debuginfo_module_with(search->env.debuginfo, name), name,
			  points) ||
	       in_kernel;
}

static const char *suggestion(struct search *search, const char *name)
{
	const struct objects libraries = libraries_of(search);
	const char *near = search->program ? suggest_function(search->program, name) : NULL;

	if (!near && kernel_of(search))
		near = suggest_function(kernel_of(search), name);
	vec_each(library, &libraries)
		near = near ?: suggest_function(library, name);
	return near;
}

static int fail_to_find(struct search *search, const char *what, struct failure *why)
{
	const char *kernel = kernel_of(search) ? "the kernel" : NULL;

	if (search->program)
		return fail(why, "there is no %s in %s%s its libraries%s%s", what,
			    object_title(search->program), kernel ? "," : " or",
			    kernel ? " or " : "", kernel ?: "");
	if (has_target(search->options) && !has_cgroup(search->options)) {
		*why = search->no_program;
		return -1;
	}
	failure_set(why, "there is no %s in %s", what, kernel ?: "sight");
	return remedy(why, "give a program with -c or -x%s",
		      kernel ? "" : ", or a kernel with --vm");
}

int search_functions(struct search *search, const char *name, struct strings *points,
		     struct failure *why)
{
	struct objects libraries = {};
	const char *near;

	if (!search_program_has(search, name) &&
	    process_target_libraries(&search->env, "*", &libraries, why))
		return -1;
	if ((search->has_many_programs ? try_many_programs : try_program_and_exports)(search, name,
										      points))
		return 0;
	/* The translator has more to say of a function that is only ever inlined. */
	if (has_code_for(search, search->program, name)) {
		add_point(search, search->program, "function", name, points);
		return 0;
	}
	if (try_kernel(search, name, points) || try_rest_of_libraries(search, name, points))
		return 0;
	if (search->program && search->env.target->is_wrapper) {
		add_for_many_programs(search, name, points);
		return 0;
	}
	*why = (struct failure){};
	fail_to_find(search,
		     arena_printf(&search->own, "function %s '%s'",
				  is_glob(name) ? "that matches" : "named", name),
		     why);
	near = is_glob(name) ? NULL : suggestion(search, name);
	if (search->options->run.command && imports(search, "dlopen") &&
	    (!near || !suggest_function(search->program, name))) {
		log_progress("%s; waiting for a library that has one%s%s", why->cause,
			     near ? "; " : "", near ?: "");
		add_point_in(search, "process.library(\"*\")", "function", name, ".folded", points);
		return 0;
	}
	if (near && (search->program || !has_target(search->options)))
		return remedy(why, "%s", near);
	if (search->program && object_is_stripped(search->program))
		return remedy(
			why,
			"that program is stripped, so install its debug information; or, if it only starts "
			"the one that you mean, give 'process(\"PATH\").function(\"%s\")'",
			name);
	return *why->remedy ? -1 :
			      remedy(why,
				     "if it is elsewhere, give a probe point such as "
				     "'module(\"NAME\").function(\"%s\")'",
				     name);
}

static struct object *object_with_marker(struct search *search, struct objects objects,
					 const char *name)
{
	vec_each(object, &objects) {
		struct marks marks = {};
		struct failure ignored;

		find_marks(object, &marks, &ignored);
		vec_each_ref(mark, &marks)
			if (mark_name_matches(&search->own, name, mark->name))
				return object;
	}
	return NULL;
}

int search_marker(struct search *search, const char *name, struct strings *points,
		  struct failure *why)
{
	struct object *object = object_with_marker(search, programs_of(search), name) ?:
					object_with_marker(search, libraries_of(search), name);

	if (object) {
		add_point(search, object, "mark", name, points);
		return 0;
	}
	if (!search->program && has_target(search->options)) {
		*why = search->no_program;
		return -1;
	}
	failure_set(why, "there is no marker named '%s' in %s", name,
		    search->program ? object_title(search->program) : "sight");
	return remedy(why, "%s, or join two probe points with ..",
		      search->program ?
			      "list them with sonde -L 'process.mark(\"*\")' and that target" :
			      "give a program with -c or -x");
}

static struct object *object_with_file(struct search *search, const char *pattern)
{
	const struct objects programs = programs_of(search);
	struct objects libraries;

	vec_each(program, &programs)
		if (has_code_for(search, program, pattern))
			return program;
	libraries = libraries_of(search);
	vec_each(library, &libraries)
		if (has_code_for(search, library, pattern))
			return library;
	return has_code_for(search, kernel_of(search), pattern) ? kernel_of(search) : NULL;
}

static struct object *find_file(struct search *search, const char *file, struct failure *why)
{
	struct object *object = object_with_file(search, arena_printf(&search->own, "*@%s", file));

	if (object)
		return object;
	fail_to_find(search, arena_printf(&search->own, "code from '%s'", file), why);
	if (!*why->remedy)
		failure_set_remedy(why, "lines need debug information: build with -g");
	return NULL;
}

static const char *pattern_of(struct search *search, const struct source_line *line)
{
	return arena_printf(&search->own, "*@%s:%s", line->file, line->number);
}

static struct places statements_at(struct search *search, struct object *object,
				   const struct source_line *line)
{
	struct place_pattern pattern;
	struct places places = {};
	struct failure ignored;

	if (!place_pattern_parse(&search->own, pattern_of(search, line), &pattern, &ignored))
		find_statements(object, &pattern, true, &places, &ignored);
	return places;
}

static void add_suffix(struct search *search, const char *suffix, struct strings *points)
{
	vec_last(points) = arena_printf(search->arena, "%s.%s", vec_last(points), suffix);
}

static void add_return(struct search *search, const struct place *place, struct strings *points)
{
	const char *symbol = symtab_name(object_symtab(place->object), place->symbol);

	add_point(search, place->object, "function",
		  arena_strndup(&search->own, symbol, stem_length(symbol)), points);
	add_suffix(search, "return?", points);
}

int search_range(struct search *search, const struct source_line *start,
		 const struct source_line *stop, struct strings *points, struct failure *why)
{
	struct object *first = find_file(search, start->file, why);
	struct object *last = first ? find_file(search, stop->file, why) : NULL;
	struct places starts, stops;

	if (!last)
		return -1;
	starts = statements_at(search, first, start);
	stops = statements_at(search, last, stop);
	add_point(search, first, "statement", pattern_of(search, start), points);
	add_suffix(search, "nearest", points);
	/* A closing brace has no statement of its own in optimised code. */
	if (starts.n && streq(start->file, stop->file) && !stops.n &&
	    strtoul(stop->number, NULL, 10) > starts.v->line) {
		log_progress("line %s has no code, so the range ends where %s returns",
			     stop->number, starts.v->function);
		add_point(search, last, "function",
			  arena_printf(&search->own, "%s@%s", starts.v->function, start->file),
			  points);
		add_suffix(search, "return", points);
	} else {
		add_point(search, last, "statement", pattern_of(search, stop), points);
		add_suffix(search, "nearest", points);
	}
	if (starts.n && starts.v->symbol && (!stops.n || stops.v->symbol == starts.v->symbol))
		add_return(search, starts.v, points);
	return 0;
}
