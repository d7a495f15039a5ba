// SPDX-License-Identifier: GPL-2.0
/* The order of the passes. */
#include <inttypes.h>

#include "debuginfo/code/address.h"
#include "debuginfo/debuginfo.h"
#include "lang/unparse.h"
#include "translator/emit/emitter.h"
#include "translator/foreign.h"
#include "translator/passes.h"

struct program *program_create(struct arena *arena, struct diag *diag,
			       const struct translate_options *options)
{
	struct program *program = arena_new(arena, struct program);

	program->arena = arena;
	program->diag = diag;
	program->options = options;
	program->lang = (struct lang){
		.arena = arena,
		.diag = diag,
		.kernel = options->kernel,
		.runtime = options->backend->name,
		.compatible = options->compatible ?: SYSTEMTAP_VERSION,
		.guru = options->guru,
		.has_cgroup = options->target.is_cgroup,
		.args = options->args,
	};
	program->env = (struct provider_env){
		.arena = arena,
		.diag = diag,
		.kernel = options->kernel,
		.debuginfo = debuginfo_create(arena, options->kernel),
		.target = &options->target,
		.guru = options->guru,
		.backend = options->backend,
		.name = options->name,
	};
	return program;
}

void program_modules(const struct program *program, struct arena *arena, struct strings *paths)
{
	debuginfo_module_paths(program->env.debuginfo, arena, paths);
}

void program_watches(const struct program *program, struct arena *arena,
		     struct file_watches *watches)
{
	vec_each(watch, &program->env.watches) {
		struct file_watch copy = { .pattern = arena_strdup(arena, watch.pattern),
					   .is_for_libraries = watch.is_for_libraries };

		vec_each(identity, &watch.known)
			vec_push(arena, &copy.known, arena_strdup(arena, identity));
		copy.function = watch.function ? arena_strdup(arena, watch.function) : NULL;
		vec_push(arena, watches, copy);
	}
}

void program_destroy(struct program *program)
{
	debuginfo_destroy(program->env.debuginfo);
}

static int status(const struct program *program)
{
	return program->diag->errors ? -1 : 0;
}

int program_parse(struct program *program, struct source *source)
{
	struct unit *unit;

	if (!program->library.opened)
		library_open(&program->library, &program->lang, &program->options->tapset_folders,
			     source->name);
	foreign_add_macros(program, source);
	unit = parse_unit(&program->lang, source);
	if (unit) {
		vec_push(program->arena, &program->script, unit);
		use_member(program, library_add(&program->library, &program->lang, unit));
	}
	return status(program);
}

void program_print_parsed(const struct program *program, struct strbuf *out)
{
	vec_each(unit, &program->script)
		unparse_unit(out, unit);
}

static void load_library(struct program *program)
{
	library_load(&program->library, &program->lang);
	foreign_add_needed(program);
}

static bool uses_argv(const struct program *program)
{
	vec_each(var, &program->globals)
		if (is_in(var->loc, ORIGIN_SYSTEM) && starts_with(var->name, "arg"))
			return true;
	return false;
}

static void warn_of_unused_arguments(struct program *program)
{
	const struct lang *lang = &program->lang;

	if (lang->args_used >= lang->args.n || uses_argv(program))
		return;
	diag_warning(program->diag, (struct loc){}, "the script does not use its argument '%s'",
		     lang->args.v[lang->args_used]);
}

static void require_probes(struct program *program)
{
	const struct unit *script = program->script.v[0];

	vec_each(handler, &program->handlers)
		if (is_in(handler->function.loc, ORIGIN_SCRIPT))
			return;
	if (script->probes.n) {
		diag_error(program->diag, script->probes.v[0]->points.v[0]->loc,
			   "none of the script's probe points is available");
		diag_help(program->diag, "take off a '?' or '!' to see why");
	} else {
		diag_error(program->diag, (struct loc){}, "%s has no probe", script->source->name);
		diag_help(program->diag, "a script needs one, such as: probe begin { println(1) }");
	}
}

/*
 * A report counts a call once, however many of a probe's points match its function. A nested site
 * also gives way to one of any earlier probe.
 */
static void drop_repeated_sites(struct program *program)
{
	struct table seen = {};

	if (!program->report)
		return;
	vec_each(handler, &program->handlers) {
		uint32_t kept = 0;

		vec_each(site, &handler->sites) {
			const char *key =
				arena_printf(program->arena, "%u %d %" PRIx64 " %s %s",
					     handler->function.body->loc.offset, site->source,
					     site->offset, site->object ?: "", site->symbol ?: "");
			const char *place = strchr(key, ' ');

			if (!(site->flags & SONDE_SITE_RETURN) ||
			    !table_get(&seen, site->flags & SONDE_SITE_NESTED ? place : key))
				handler->sites.v[kept++] = site;
			table_set(program->arena, &seen, key, site);
			if (site->flags & SONDE_SITE_RETURN)
				table_set(program->arena, &seen, place, site);
		}
		handler->sites.n = kept;
	}
}

/* They have been checked, and have counted as readers of globals. A counter never fires. */
static void drop_siteless_handlers(struct program *program)
{
	uint32_t kept = 0;

	vec_each(handler, &program->handlers)
		if (handler->sites.n && !handler->sites.v[0]->counter)
			program->handlers.v[kept++] = handler;
	program->handlers.n = kept;
}

/* Together, so that one run reports the errors of all three. */
static void resolve_and_type(struct program *program)
{
	bind_names(program);
	if (!status(program))
		require_probes(program);
	if (program->functions.n > MAX_FUNCTIONS)
		return;
	resolve_values(program);
	infer_types(program);
}

/* Each pass relies on those before it having found no error. */
static void (*const passes[])(struct program *program) = {
	/* clang-format off */
	load_library,
	resolve_and_type,
	trace_calls,
	warn_of_unused_arguments,
	add_timing,
	display_unread_globals,
	drop_repeated_sites,
	drop_siteless_handlers,
	fold_constants,
	trace_calls,
	warn_of_slips,
	prune_dead_code,
	split_entry_values,
	filter_returns_early,
	trace_calls,
	look_ahead_for_pages,
	trace_calls,
	locate_symbols,
	check_program,
	check_samples,
	find_field_readers,
	shape_statistics,
	plan_locks,
	find_bursts,
	/* clang-format on */
};

int program_elaborate(struct program *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(passes) && !status(program); i++)
		passes[i](program);
	return status(program);
}

uint64_t program_lacks(const struct program *program)
{
	return program->env.lacks;
}

int program_list(struct program *program, bool variables, struct strbuf *out)
{
	program->env.listing = true;
	load_library(program);
	if (variables)
		resolve_and_type(program);
	else
		expand_probes(program);
	if (!status(program))
		require_probes(program);
	if (!status(program))
		list_points(program, out);
	return status(program);
}

int program_emit(struct program *program, struct translation *translation)
{
	return (program_can(program, SONDE_CAN_LOAD_BPF) ? emit_bpf : emit_c)(program, translation);
}

void translation_deinit(struct translation *translation)
{
	strbuf_deinit(&translation->code);
	strbuf_deinit(&translation->embedded);
	strbuf_deinit(&translation->binary);
	strbuf_deinit(&translation->manifest);
}
