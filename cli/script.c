// SPDX-License-Identifier: GPL-2.0
/* The five passes, from a script's text to its run. */
#include "cli/script.h"

#include <malloc.h>
#include <unistd.h>

#include "cli/new_files.h"
#include "lib/file.h"
#include "lib/log.h"
#include "translator/build/build.h"

#define MAX_MODULE_SIZE ((size_t)1 << 30)

struct job {
	struct arena *lasting; /* outlives the compilation */
	struct options *options;
	struct target *target;
	struct arena arena; /* holds the compilation, and is freed before the run */
	struct diag diag;
	struct program *program;
	struct strbuf code, embedded, manifest;
	struct strbuf report; /* what the last pass prints */
	char *module;
};

static int report_failure(const struct failure *why)
{
	failure_report(why);
	return -1;
}

/* Of a user runtime that fails too, after `auto` has passed over the kernel's. */
static void report_both(const struct job *job, const struct failure *why)
{
	const struct failure *no_kernel = job->options->translate.no_kernel;

	if (why)
		failure_report(why);
	if (no_kernel && !(why && streq(why->cause, no_kernel->cause))) {
		struct failure also;

		failure_set(&also, "nor can the kernel runtime be used: %s", no_kernel->cause);
		failure_set_remedy(&also, "%s", no_kernel->remedy);
		failure_report(&also);
	}
}

/* For a failure to build or to load that is no fault of the script. */
static int give_way(struct job *job, const struct failure *why)
{
	struct target *target = job->target;

	if (!target->may_give_way || job->options->translate.runtime != SONDE_RUNTIME_KERNEL) {
		report_both(job, why);
		return -1;
	}
	target->no_kernel = *why;
	target->gave_way = true;
	return GAVE_WAY;
}

/* A second attempt could not read a pipe again, so the options keep the text. */
static struct source *read_file_once(struct job *job, struct failure *why)
{
	struct options *options = job->options;
	struct source *source = source_read(job->lasting, options->script, ORIGIN_SCRIPT, why);

	if (source) {
		options->script = source->name;
		options->code = source->text;
	}
	return source;
}

static int parse_text(struct arena *arena, struct program *program, const char *name,
		      const char *text)
{
	struct failure why;
	struct source *source = source_create(arena, name, text, strlen(text), ORIGIN_SCRIPT, &why);

	return source ? program_parse(program, source) : report_failure(&why);
}

int parse_script(struct arena *arena, const struct options *options, struct program *program)
{
	const char *text = options->listing ? arena_printf(arena, "probe %s {}", options->listing) :
					      options->code;

	if (parse_text(arena, program, options->script ?: "<input>", text))
		return -1;
	vec_each(extra, &options->extra_code)
		if (parse_text(arena, program, arena_printf(arena, "<input %u>", extra_index + 2),
			       extra))
			return -1;
	return 0;
}

static int parse(struct job *job)
{
	const struct options *options = job->options;
	struct failure why;

	if (!options->code && !options->listing && !read_file_once(job, &why))
		return report_failure(&why);
	if (parse_script(&job->arena, options, job->program))
		return -1;
	if (options->last_pass == PASS_PARSE)
		program_print_parsed(job->program, &job->report);
	return 0;
}

static int elaborate(struct job *job)
{
	if (job->options->listing)
		return program_list(job->program, job->options->list_variables, &job->report);
	if (program_elaborate(job->program))
		return -1;
	if (job->options->last_pass == PASS_ELABORATE)
		program_print_elaborated(job->program, &job->report);
	return 0;
}

static int translate(struct job *job)
{
	if (program_emit(job->program, &job->code, &job->embedded, &job->manifest))
		return -1;
	if (job->options->last_pass == PASS_TRANSLATE)
		strbuf_addf(&job->report, "%s%s", job->code.data, strbuf_str(&job->embedded));
	return 0;
}

static int copy_module(const char *module, const char *path, struct failure *why)
{
	STRBUF(bytes);

	if (file_read(module, &bytes, MAX_MODULE_SIZE) ||
	    file_write(path, bytes.data, bytes.len, 0666))
		return fail_errno(why, "cannot write %s", path);
	return 0;
}

static int keep_files(struct job *job, struct failure *why)
{
	char *folder =
		arena_printf(&job->arena, "%s/sonde-kept-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(folder) || file_write(arena_printf(&job->arena, "%s/script.c", folder),
					   job->code.data, job->code.len, 0666))
		return fail_errno(why, "cannot write to %s", folder);
	log_progress("keeping the generated C and the module in %s", folder);
	return copy_module(job->module,
			   arena_printf(&job->arena, "%s/%s", folder, basename(job->module)), why);
}

static bool signs(const struct options *options)
{
	return options->sign && options->translate.runtime == SONDE_RUNTIME_KERNEL;
}

/* Leaves the module in the current folder, and returns its name there. */
static const char *save_module(struct job *job, struct failure *why)
{
	const char *module = job->module, *path = basename(module);

	if (signs(job->options))
		module = sign_module(&job->arena, &job->target->signer, module, RENAME_NEVER, why);
	return !module || copy_module(module, path, why) ? NULL : path;
}

static int compile(struct job *job)
{
	const struct options *options = job->options;
	bool kernel = options->translate.runtime == SONDE_RUNTIME_KERNEL;
	STRBUF(log);
	struct build build = {
		.arena = &job->arena,
		.code = &job->code,
		.embedded = job->embedded.len ? &job->embedded : NULL,
		.embedded_log = &log,
		.manifest = &job->manifest,
		.kernel = kernel ? options->translate.kernel : NULL,
		.name = options->module_name,
		.bypass_cache = options->bypass_cache,
	};
	struct failure why;
	const char *path = build_script(&build, &why);

	if (!path)
		return program_report_c_errors(job->program, strbuf_str(&log)) ?
			       -1 :
			       give_way(job, &why);
	if (job->target->gave_way)
		log_warning("%s; going on with the user runtime", job->target->no_kernel.cause);
	job->module = xstrdup(path);
	if (options->module_name || (signs(options) && options->last_pass == PASS_COMPILE)) {
		path = save_module(job, &why);
		if (!path)
			return report_failure(&why);
	}
	if (options->keep && keep_files(job, &why))
		return report_failure(&why);
	if (options->last_pass == PASS_COMPILE)
		strbuf_addf(&job->report, "%s\n", path);
	return 0;
}

static void finish_compilation(struct job *job)
{
	if (job->program)
		program_destroy(job->program);
	job->program = NULL;
	strbuf_deinit(&job->code);
	strbuf_deinit(&job->embedded);
	strbuf_deinit(&job->manifest);
	arena_deinit(&job->arena);
}

/* A name that the user chose is kept if it can be. Which names a guest has, we cannot see. */
static int sign_for_run(struct arena *arena, struct options *options, const struct target *target,
			bool is_named, struct failure *why)
{
	enum renaming when = !is_named	 ? RENAME_ALWAYS :
			     options->vm ? RENAME_NEVER :
					   RENAME_IF_TAKEN;

	options->run.module = sign_module(arena, &target->signer, options->run.module, when, why);
	return options->run.module ? 0 : -1;
}

static int run(struct job *job)
{
	struct options *options = job->options;
	struct new_files files = { .options = options,
				   .code = strbuf_copy(&job->code, job->lasting) };
	struct refusal refusal = {};
	struct failure why;
	int status;

	program_modules(job->program, job->lasting, &options->run.objects);
	program_watches(job->program, job->lasting, &files.watches);
	finish_compilation(job);
	malloc_trim(0);
	options->run.module = job->module;
	if (signs(options) &&
	    sign_for_run(job->lasting, options, job->target, options->module_name, &why))
		return report_failure(&why);
	options->run.refusal = &refusal;
	options->run.find_sites =
		options->translate.target.is_watched ? find_sites_in_new_file : NULL;
	options->run.find_context = &files;
	status = console_run(&options->run);
	options->run.refusal = NULL;
	options->run.find_sites = NULL;
	options->run.find_context = NULL;
	if (refusal.unreported.cause[0])
		return give_way(job, &refusal.unreported);
	if (refusal.refused)
		report_both(job, NULL);
	return status;
}

static const struct {
	int (*run)(struct job *job);
	const char *done;
} passes[] = {
	[PASS_PARSE] = { parse, "parsed" },
	[PASS_ELABORATE] = { elaborate, "elaborated" },
	[PASS_TRANSLATE] = { translate, "translated to C" },
	[PASS_COMPILE] = { compile, "compiled" },
	[PASS_RUN] = { run, "ran" },
};

/* Returns 0, -1, GAVE_WAY, or the run's exit status. */
static int run_passes(struct job *job)
{
	struct failure why;

	for (enum pass pass = PASS_PARSE; pass <= job->options->last_pass; pass++) {
		uint64_t start = monotonic_ns();
		int result = passes[pass].run(job);

		log_verbose(1, "Pass %d: %s in %.1f ms", pass,
			    result ? "failed" : passes[pass].done,
			    (double)(monotonic_ns() - start) / 1e6);
		if (result)
			return result;
	}
	if (!write_all(STDOUT_FILENO, job->report.data, job->report.len))
		return 0;
	failure_set_errno(&why, "cannot write the output");
	return report_failure(&why);
}

int run_script_on(struct arena *arena, struct options *options, struct target *target)
{
	struct job job = { .lasting = arena, .options = options, .target = target };
	int result;

	if (options->translate.runtime == SONDE_RUNTIME_KERNEL)
		log_verbose(1, "Runtime: kernel %s%s", target->kernel.release,
			    options->vm ? ", in a guest" : "");
	else
		log_verbose(1, "Runtime: user");
	job.diag = (struct diag){
		.arena = &job.arena,
		.out = stderr,
		.hide_warnings = log_hide_warnings,
		.warnings_fail = options->run.warnings_fail,
		.hide_places = options->builtin,
	};
	job.program = program_create(&job.arena, &job.diag, &options->translate);
	result = run_passes(&job);
	finish_compilation(&job);
	strbuf_deinit(&job.report);
	free(job.module);
	return result == -1 ? EXIT_FAILURE : result;
}

int run_script(struct arena *arena, struct options *options)
{
	struct target target = {};
	struct failure why;
	int status;

	if (options->listing)
		options->last_pass = PASS_ELABORATE;
	do {
		if (target_choose(arena, options, &target, &why))
			return -report_failure(&why);
		status = run_script_on(arena, options, &target);
	} while (status == GAVE_WAY);
	return status;
}

static void warn_of_fixed_choices(const struct options *options)
{
	const struct translate_options *translate = &options->translate;
	const struct {
		const char *spelling;
		bool given;
	} choices[] = {
		{ "-D", memchr(translate->limits.given, true, SONDE_N_LIMITS) },
		{ "-E", options->extra_code.n },
		{ "-t", translate->timing },
		{ "--compatible", translate->compatible },
		{ "--no-global-var-display", translate->no_global_display },
		{ "--skip-badvars", translate->skip_bad_variables },
		{ "--suppress-handler-errors", translate->suppress_errors },
		{ "--suppress-time-limits", translate->suppress_time_limits },
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (choices[i].given)
			log_warning("%s is built already, so %s has no effect; give it with -p4",
				    options->script, choices[i].spelling);
}

int run_module(struct arena *arena, struct options *options)
{
	struct target target = {};
	struct failure why;

	if (options->last_pass != PASS_RUN) {
		failure_set(&why, "%s is built already, so -p has nothing to stop",
			    options->script);
		failure_report(&why);
		return EXIT_USAGE;
	}
	warn_of_fixed_choices(options);
	if (target_for_module(arena, options, &target, &why))
		return -report_failure(&why);
	vec_each(setting, &options->translate.args)
		vec_push(arena, &options->run.settings, setting);
	options->run.module = options->script;
	if (options->sign && sign_for_run(arena, options, &target, true, &why))
		return -report_failure(&why);
	return console_run(&options->run);
}
