// SPDX-License-Identifier: GPL-2.0
/* From a command line to the script that it runs. */
#include "cli/commands/builtin.h"

#include <unistd.h>

#include "cli/commands/plan.h"
#include "cli/run/script.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/proc.h"
#include "translator/providers/provider.h"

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

static bool target_can_be_entered(const struct job *job)
{
	vec_each(pid, &job->translate.target.pids)
		if (!can_be_entered(pid))
			return false;
	return has_target(job->options);
}

static void choose_cheaper_backend(struct job *job)
{
	const struct backend *cheaper = first_backend_that_can(SONDE_CAN_PATCH_JUMPS);

	if (job_can_use(job, cheaper) && target_can_be_entered(job))
		job->translate.backend = cheaper;
}

/* A plan suits one runtime, so each attempt has its own. */
static int prepare(struct job *job, struct failure *why)
{
	struct plan plan = { .arena = job->arena, .job = job, .options = job->options };

	if (job_choose_backend(job, why))
		return -1;
	if (plan_command(&plan, why))
		return -1;
	if (plan.prefers_jumps)
		choose_cheaper_backend(job);
	job->translate.limits = job->options->translate.limits;
	if (plan.adjust)
		plan.adjust(&job->translate);
	job->translate.args.n = 0;
	job->run.hides_script = true;
	job->script = plan.script;
	job->code = compose(&plan, why);
	return job->code ? 0 : -1;
}

static int attempt(struct job *job)
{
	struct failure why;

	if (!prepare(job, &why)) {
		if (!job->options->question.show_script)
			return job_attempt(job);
		if (!write_all(STDOUT_FILENO, job->code, strlen(job->code)))
			return EXIT_SUCCESS;
		failure_set_errno(&why, "cannot write the output");
	}
	failure_report(&why);
	return EXIT_FAILURE;
}

int builtin_run(struct arena *arena, const struct options *options)
{
	struct failure why;
	struct job job;
	int status;

	if (job_init(&job, arena, options, &why)) {
		failure_report(&why);
		return EXIT_FAILURE;
	}
	while ((status = attempt(&job)) == GAVE_WAY)
		continue;
	return status;
}
