// SPDX-License-Identifier: GPL-2.0
/* The five passes, from a script's text to its run. */
#include "cli/run/script.h"

#include <malloc.h>
#include <unistd.h>

#include "cli/run/cost.h"
#include "cli/run/new_files.h"
#include "console/rows/facts.h"
#include "lib/file.h"
#include "lib/log.h"
#include "translator/build/build.h"

#define MAX_MODULE_SIZE ((size_t)1 << 30)

struct attempt {
	struct job *job;
	struct arena arena; /* holds the compilation, and is freed before the run */
	struct diag diag;
	char *held; /* its diagnostics, while another back end may yet take over */
	size_t held_size;
	struct program *program;
	struct translation translation;
	struct strbuf report; /* what the last pass prints */
	char *module;
};

static int report_failure(const struct failure *why)
{
	failure_report(why);
	return -1;
}

/* Of a runtime that fails too, after `auto` has passed over the first. */
static void report_both(const struct job *job, const struct failure *why)
{
	const struct failure *first = job->translate.passed_over;

	if (why)
		failure_report(why);
	if (first && !(why && streq(why->cause, first->cause))) {
		struct failure also;

		failure_set(&also, "nor can the %s runtime be used: %s", job->first_choice->name,
			    first->cause);
		failure_set_remedy(&also, "%s", first->remedy);
		failure_report(&also);
	}
}

/* For a failure to build or to load that is no fault of the script. */
static int give_way(struct job *job, const struct failure *why)
{
	if (job_give_way(job, why))
		return GAVE_WAY;
	report_both(job, why);
	return -1;
}

/* A second attempt could not read a pipe again, so the job keeps the text. */
static struct source *read_file_once(struct job *job, struct failure *why)
{
	struct source *source = source_read(job->arena, job->script, ORIGIN_SCRIPT, why);

	if (source) {
		job->script = source->name;
		job->code = source->text;
	}
	return source;
}

/* A module that is saved carries what it takes to build it again. */
static struct strings recipe_of(const struct job *job)
{
	const struct options *options = job->options;
	struct strings recipe = {};

	if (!options->module_name && job->last_pass != PASS_COMPILE)
		return recipe;
	vec_each(word, &options->translate.recipe)
		vec_push(job->arena, &recipe, word);
	vec_push(job->arena, &recipe, "-e");
	vec_push(job->arena, &recipe, job->code);
	vec_push(job->arena, &recipe, "--");
	vec_each(arg, &job->translate.args)
		vec_push(job->arena, &recipe, arg);
	return recipe;
}

static int parse_text(struct arena *arena, struct program *program, const char *name,
		      const char *text)
{
	struct failure why;
	struct source *source = source_create(arena, name, text, strlen(text), ORIGIN_SCRIPT, &why);

	return source ? program_parse(program, source) : report_failure(&why);
}

/* A served run may never end, which is when others tell what they have lost. */
#define TELL_LOSSES                                           \
	"private global told\n"                               \
	"probe timer.s(1) {\n"                                \
	"	count = __losses() - told\n"                        \
	"	told += count\n"                                    \
	"	if (count) @row(\"" LOSSES_ROW "\", count)\n" \
	"}\n"

int parse_script(struct arena *arena, const struct job *job, struct program *program)
{
	const struct options *options = job->options;
	const char *text =
		options->listing ? arena_printf(arena, "probe %s {}", options->listing) : job->code;

	if (parse_text(arena, program, job->script ?: "<input>", text))
		return -1;
	vec_each(extra, &options->extra_code)
		if (parse_text(arena, program, arena_printf(arena, "<input %u>", extra_index + 2),
			       extra))
			return -1;
	return options->run.reporter.serve ? parse_text(arena, program, "<--serve>", TELL_LOSSES) :
					     0;
}

static void hold_diagnostics(struct attempt *attempt)
{
	attempt->diag.out = open_memstream(&attempt->held, &attempt->held_size) ?: stderr;
}

static void release_diagnostics(struct attempt *attempt, bool show)
{
	if (attempt->diag.out == stderr)
		return;
	fclose(attempt->diag.out);
	attempt->diag.out = stderr;
	if (show)
		fputs(attempt->held, stderr);
	free(attempt->held);
}

/* A script that is too much for one back end goes to the next without a word. */
static int fail_to_elaborate(struct attempt *attempt)
{
	uint64_t lacks = program_lacks(attempt->program);
	struct failure why = {};
	bool gives_way =
		lacks && attempt->diag.out != stderr && job_give_way_for(attempt->job, lacks, &why);

	release_diagnostics(attempt, !gives_way);
	if (gives_way)
		return GAVE_WAY;
	return why.cause[0] ? report_failure(&why) : -1;
}

static int parse(struct attempt *attempt)
{
	struct job *job = attempt->job;
	struct failure why;

	if (!job->code && !job->options->listing && !read_file_once(job, &why))
		return report_failure(&why);
	job->translate.recipe = recipe_of(job);
	if (parse_script(&attempt->arena, job, attempt->program))
		return -1;
	if (job->last_pass == PASS_PARSE)
		program_print_parsed(attempt->program, &attempt->report);
	return 0;
}

static int elaborate(struct attempt *attempt)
{
	enum inventory inventory = attempt->job->options->habits.inventory;

	if (inventory)
		return program_list_inventory(attempt->program, inventory, &attempt->report);
	if (attempt->job->options->listing)
		return program_list(attempt->program, attempt->job->options->list_variables,
				    &attempt->report);
	if (program_elaborate(attempt->program))
		return fail_to_elaborate(attempt);
	release_diagnostics(attempt, true);
	if (attempt->job->last_pass == PASS_ELABORATE)
		program_print_elaborated(attempt->program, &attempt->report);
	return 0;
}

/* In guru mode, a -D that is no limit is a macro for the embedded C that names it. */
static void define_macros(struct attempt *attempt)
{
	struct strbuf *embedded = &attempt->translation.embedded;
	STRBUF(text);

	vec_each(macro, &attempt->job->options->habits.macros) {
		const char *name = arena_strndup(&attempt->arena, macro, strcspn(macro, "="));
		const char *value = macro[strlen(name)] ? macro + strlen(name) + 1 : "1";

		if (*name && strstr(strbuf_str(embedded), name))
			strbuf_addf(&text, "#define %s %s\n", name, value);
		else
			log_warning("%s", describe_idle_macro(&attempt->arena, macro));
	}
	if (!text.len)
		return;
	strbuf_add(&text, embedded->data, embedded->len);
	strbuf_set_len(embedded, 0);
	strbuf_add(embedded, text.data, text.len);
}

static int translate(struct attempt *attempt)
{
	if (program_emit(attempt->program, &attempt->translation))
		return -1;
	if (attempt->job->translate.guru)
		define_macros(attempt);
	if (attempt->job->last_pass == PASS_TRANSLATE)
		strbuf_addf(&attempt->report, "%s%s", attempt->translation.code.data,
			    strbuf_str(&attempt->translation.embedded));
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

static int keep_files(struct attempt *attempt, struct failure *why)
{
	char *folder =
		arena_printf(&attempt->arena, "%s/sonde-kept-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(folder) ||
	    file_write(arena_printf(&attempt->arena, "%s/script.c", folder),
		       attempt->translation.code.data, attempt->translation.code.len, 0666))
		return fail_errno(why, "cannot write to %s", folder);
	log_progress("keeping the generated C and the module in %s", folder);
	return copy_module(
		attempt->module,
		arena_printf(&attempt->arena, "%s/%s", folder, basename(attempt->module)), why);
}

static bool signs(const struct job *job)
{
	return job->options->sign && job_can(job, SONDE_CAN_SIGN);
}

/* Leaves the module in the current folder, and returns its name there. */
static const char *save_module(struct attempt *attempt, struct failure *why)
{
	const char *module = attempt->module, *path = basename(module);

	if (signs(attempt->job))
		module = sign_module(&attempt->arena, &attempt->job->signer, module, RENAME_NEVER,
				     why);
	return !module || copy_module(module, path, why) ? NULL : path;
}

static void warn_of_idle_extras(const struct job *job)
{
	const struct build_extras *extras = &job->options->habits.build;
	const char *runtime = job->translate.backend->name;
	bool is_module = job_can(job, SONDE_CAN_LOAD_MODULE);

	if (!is_module && extras->directives.n)
		log_warning("-B NAME=VALUE has no effect on the %s runtime", runtime);
	if (!is_module && extras->modinfo.n)
		log_warning("--modinfo has no effect on the %s runtime", runtime);
	if ((is_module || job_can(job, SONDE_CAN_LOAD_BPF)) && extras->flags.n)
		log_warning("-B FLAG has no effect on the %s runtime", runtime);
}

static int compile(struct attempt *attempt)
{
	struct job *job = attempt->job;
	const struct options *options = job->options;
	STRBUF(log);
	struct build build = {
		.arena = &attempt->arena,
		.code = &attempt->translation.code,
		.embedded =
			attempt->translation.embedded.len ? &attempt->translation.embedded : NULL,
		.binary = &attempt->translation.binary,
		.embedded_log = &log,
		.manifest = &attempt->translation.manifest,
		.cpu = job->machine.cpu,
		.kernel = job_can(job, SONDE_CAN_LOAD_MODULE) ? &job->machine.kernel : NULL,
		.name = options->module_name,
		.extras = options->habits.build,
		.bypass_cache = options->bypass_cache,
	};
	struct failure why;
	const char *path = (build.binary->len ? build_object : build_script)(&build, &why);

	if (!path)
		return program_report_c_errors(attempt->program, strbuf_str(&log)) ?
			       -1 :
			       give_way(job, &why);
	if (job->gave_way)
		log_warning("%s; going on with the %s runtime", job->passed_over.cause,
			    job->translate.backend->name);
	warn_of_idle_extras(job);
	attempt->module = xstrdup(path);
	if (options->module_name || (signs(job) && job->last_pass == PASS_COMPILE)) {
		path = save_module(attempt, &why);
		if (!path)
			return report_failure(&why);
	}
	if (options->keep && keep_files(attempt, &why))
		return report_failure(&why);
	if (job->last_pass == PASS_COMPILE)
		strbuf_addf(&attempt->report, "%s\n", path);
	return 0;
}

static void finish_compilation(struct attempt *attempt)
{
	if (attempt->program)
		program_destroy(attempt->program);
	attempt->program = NULL;
	translation_deinit(&attempt->translation);
	arena_deinit(&attempt->arena);
}

/* A name that the user chose is kept if it can be. Which names another machine has, we cannot see.
 */
static int sign_for_run(struct job *job, bool is_named, struct failure *why)
{
	enum renaming when = !is_named			? RENAME_ALWAYS :
			     job->machine.ops->is_local ? RENAME_IF_TAKEN :
							  RENAME_NEVER;

	job->run.module = sign_module(job->arena, &job->signer, job->run.module, when, why);
	return job->run.module ? 0 : -1;
}

static int run(struct attempt *attempt)
{
	struct job *job = attempt->job;
	struct refusal refusal = {};
	struct run_options options;
	struct failure why;
	int status;

	job->running_code = strbuf_copy(&attempt->translation.code, job->arena);
	job->run.walks_user_stacks = attempt->translation.walks_user_stacks;
	job->run.jit_kinds = job_jit_kinds(job);
	job->watches = (struct file_watches){};
	program_modules(attempt->program, job->arena, &job->run.objects);
	program_watches(attempt->program, job->arena, &job->watches);
	finish_compilation(attempt);
	malloc_trim(0);
	job->run.module = attempt->module;
	if (signs(job) && sign_for_run(job, job->options->module_name, &why))
		return report_failure(&why);
	options = job->run;
	options.sees_all_processes = job_can(job, SONDE_CAN_SEE_ALL_PROCESSES);
	options.find_sites = job->translate.target.is_watched ? find_sites_in_new_file : NULL;
	options.find_cost = job->machine.ops->is_remote ? NULL : probe_cost_find;
	options.refusal = &refusal;
	status = console_run(&options);
	if (refusal.unreported.cause[0])
		return give_way(job, &refusal.unreported);
	if (refusal.refused)
		report_both(job, NULL);
	return status;
}

static const struct {
	int (*run)(struct attempt *attempt);
	const char *done;
} passes[] = {
	[PASS_PARSE] = { parse, "parsed" },
	[PASS_ELABORATE] = { elaborate, "elaborated" },
	[PASS_TRANSLATE] = { translate, "translated" },
	[PASS_COMPILE] = { compile, "compiled" },
	[PASS_RUN] = { run, "ran" },
};

/* Returns 0, -1, GAVE_WAY, or the run's exit status. */
static int run_passes(struct attempt *attempt)
{
	struct failure why;

	for (enum pass pass = PASS_PARSE; pass <= attempt->job->last_pass; pass++) {
		int louder = attempt->job->options->habits.verbosity[pass], result;
		uint64_t start = monotonic_ns();

		log_verbosity += louder;
		result = passes[pass].run(attempt);
		log_verbose(1, "Pass %d: %s in %.1f ms", pass,
			    result ? "failed" : passes[pass].done,
			    (double)(monotonic_ns() - start) / 1e6);
		log_verbosity -= louder;
		if (result)
			return result;
	}
	if (!write_all(STDOUT_FILENO, attempt->report.data, attempt->report.len))
		return 0;
	failure_set_errno(&why, "cannot write the output");
	return report_failure(&why);
}

int job_attempt(struct job *job)
{
	struct attempt attempt = { .job = job };
	int result;

	if (job_can(job, SONDE_CAN_BUILD_FOR_KERNEL))
		log_verbose(1, "Runtime: %s %s%s", job->translate.backend->name,
			    job->machine.kernel.release,
			    job->machine.ops->is_disposable ? ", in a guest" : "");
	else
		log_verbose(1, "Runtime: %s", job->translate.backend->name);
	attempt.diag = (struct diag){
		.arena = &attempt.arena,
		.out = stderr,
		.hide_warnings = log_hide_warnings,
		.warnings_fail = job->run.warnings_fail,
		.hide_places = job->run.hides_script,
	};
	attempt.program = program_create(&attempt.arena, &attempt.diag, &job->translate);
	if (job->translate.passed_over)
		hold_diagnostics(&attempt);
	result = run_passes(&attempt);
	release_diagnostics(&attempt, true);
	finish_compilation(&attempt);
	strbuf_deinit(&attempt.report);
	free(attempt.module);
	return result == -1 ? EXIT_FAILURE : result;
}

int run_script(struct arena *arena, const struct options *options)
{
	struct failure why;
	struct job job;
	int status;

	if (job_init(&job, arena, options, &why))
		return -report_failure(&why);
	do {
		if (job_choose_backend(&job, &why)) {
			report_both(&job, &why);
			return EXIT_FAILURE;
		}
		status = job_attempt(&job);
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
		{ "-B", options->habits.build.directives.n || options->habits.build.flags.n },
		{ "-D", memchr(translate->limits.given, true, SONDE_N_LIMITS) },
		{ "-E", options->extra_code.n },
		{ "-t", translate->timing },
		{ "--compatible", translate->compatible },
		{ "--modinfo", options->habits.build.modinfo.n },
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

int run_module(struct arena *arena, const struct options *options)
{
	struct job job;
	struct failure why;

	if (options->last_pass != PASS_RUN) {
		failure_set(&why, "%s is built already, so -p has nothing to stop",
			    options->script);
		failure_report(&why);
		return EXIT_USAGE;
	}
	warn_of_fixed_choices(options);
	if (job_init_for_module(&job, arena, options, &why))
		return -report_failure(&why);
	vec_each(setting, &options->translate.args)
		vec_push(arena, &job.run.settings, setting);
	job.run.module = options->script;
	job.run.sees_all_processes = job_can(&job, SONDE_CAN_SEE_ALL_PROCESSES);
	if (options->sign && sign_for_run(&job, true, &why))
		return -report_failure(&why);
	return console_run(&job.run);
}
