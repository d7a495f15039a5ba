// SPDX-License-Identifier: GPL-2.0
/* From a command line to the script that it runs. */
#include "cli/commands/builtin.h"

#include <unistd.h>

#include "cli/script.h"
#include "cli/target.h"
#include "lib/file.h"
#include "lib/proc.h"
#include "lib/paths.h"
#include "translator/providers/provider.h"

/* A call graph has an element for each path. */
#define MAP_ENTRIES 262144

const struct builtin *const builtins[] = {
	&latency_command, &calls_command, &profile_command, &top_command, &stat_command,
	&mem_command,	  NULL,
};

const struct builtin *builtin_find(const char *name)
{
	const struct builtin *const *builtin = builtins;

	while (*builtin && !streq((*builtin)->name, name))
		builtin++;
	return *builtin;
}

static void add_line(const struct plan *plan, const char *line, struct strbuf *script)
{
	static const char define[] = "@define ";
	const char *name = starts_with(line, define) ? line + strlen(define) : "";
	const char *value;

	name = arena_strndup(plan->arena, name, strcspn(name, " "));
	value = table_get(&plan->definitions, name);
	if (value)
		strbuf_addf(script, "%s%s %%( %s %%)\n", define, name, value);
	else
		strbuf_addf(script, "%s\n", line);
}

static const char *compose(const struct plan *plan, struct failure *why)
{
	const char *path =
		arena_printf(plan->arena, "%s/examples/commands/%s", data_folder(), plan->script);
	STRBUF(shipped);
	STRBUF(script);

	if (file_read(path, &shipped, MAX_SOURCE_SIZE)) {
		failure_set_errno(why, "cannot read %s", path);
		failure_set_remedy(why, "build or install Sonde again");
		return NULL;
	}
	for (char *rest = shipped.data; rest && *rest;)
		add_line(plan, strsep(&rest, "\n"), &script);
	return strbuf_copy(&script, plan->arena);
}

/* What keeps the user runtime out of a service or a container, as a rule. */
static bool can_be_entered(pid_t pid)
{
	return !task_status(pid, "TracerPid", 0) && !task_status(pid, "Seccomp", 0) &&
	       shares_namespace(pid, "ipc");
}

static bool target_can_be_entered(const struct options *options)
{
	vec_each(pid, &options->translate.target.pids)
		if (!can_be_entered(pid))
			return false;
	return has_target(options);
}

static void choose_cheaper_runtime(const struct plan *plan)
{
	struct options *options = plan->options;

	if (plan->prefers_user && options->runtime == RUNTIME_AUTO && !options->vm &&
	    !options->release && !options->module_name && !options->question.all_processes &&
	    target_can_be_entered(options))
		options->translate.runtime = SONDE_RUNTIME_USER;
}

static int prepare(struct plan *plan, struct target *target, struct failure *why)
{
	struct options *options = plan->options;
	struct limits *limits = &options->translate.limits;

	if (options->question.show_script)
		options->last_pass = PASS_PARSE;
	if (target_choose(plan->arena, options, target, why))
		return -1;
	if (options->question.all_processes) {
		plan_define(plan, "wanted", "1");
		if (options->translate.no_kernel)
			return fail(why, "--all-processes needs the kernel runtime, but %s",
				    options->translate.no_kernel->cause);
	}
	if (options->builtin->plan(plan, why))
		return -1;
	choose_cheaper_runtime(plan);
	if (!limits->given[SONDE_MAXMAPENTRIES])
		limits->values[SONDE_MAXMAPENTRIES] = MAP_ENTRIES;
	limits->given[SONDE_MAXMAPENTRIES] = true;
	options->translate.args.n = 0;
	options->translate.unique_sites = true;
	options->run.listener = &options->builtin->listener;
	options->run.ends_with_pid = true;
	options->script = plan->script;
	options->code = compose(plan, why);
	return options->code ? 0 : -1;
}

static int attempt(struct arena *arena, struct options *options, struct target *target)
{
	struct plan plan = {
		.arena = arena,
		.options = options,
		.script = arena_printf(arena, "%s.stp", options->builtin->name),
	};
	struct failure why;

	if (!prepare(&plan, target, &why)) {
		if (!options->question.show_script)
			return run_script_on(arena, options, target);
		if (!write_all(STDOUT_FILENO, options->code, strlen(options->code)))
			return EXIT_SUCCESS;
		failure_set_errno(&why, "cannot write the output");
	}
	failure_report(&why);
	return EXIT_FAILURE;
}

/* A plan suits one runtime and changes the options, so a second attempt starts from those given. */
int builtin_run(struct arena *arena, struct options *options)
{
	const struct options given = *options;
	struct target target = {};
	int status;

	while ((status = attempt(arena, options, &target)) == GAVE_WAY)
		*options = given;
	return status;
}
