// SPDX-License-Identifier: GPL-2.0
/* What the options for containers, remote machines and Prometheus go with. */
#include "cli/options/values.h"

static bool is_run(const struct options *options)
{
	enum command_kind kind = options->command->kind;

	return options->last_pass == PASS_RUN && !options->listing &&
	       (kind == COMMAND_SCRIPT || kind == COMMAND_BUILTIN);
}

static bool names_pods(const struct options *options)
{
	vec_each_ref(address, &options->remotes)
		if (address->kind == REMOTE_POD)
			return true;
	return false;
}

static int check_scope(struct arena *arena, const struct options *options, struct failure *why)
{
	const char *option = options->cgroup	 ? "--cgroup" :
			     options->container	 ? "--container" :
			     names_pods(options) ? "--remote=k8s:pods" :
						   NULL;

	if (!option)
		return 0;
	if (!!options->cgroup + !!options->container + names_pods(options) > 1)
		return fail(
			why,
			"--cgroup, --container and --remote=k8s:pods each give the scope; use one");
	if (options->run.pid || options->question.all_processes)
		return fail(why, "%s and %s cannot be used together", option,
			    options->run.pid ? "-x" : "--all-processes");
	if (options->vm)
		return fail(why, "%s names a part of this machine, which a guest cannot see",
			    option);
	if (options->backend && !backend_can(options->backend, SONDE_CAN_SEE_ALL_PROCESSES))
		return fail(why, "%s needs the %s runtime", option,
			    backends_that_can(arena, SONDE_CAN_SEE_ALL_PROCESSES));
	if (options->last_pass == PASS_COMPILE || options->module_name)
		return fail(why, "%s is for a run, and cannot be saved with -p4 or -m", option);
	return 0;
}

static int check_remotes(const struct options *options, struct failure *why)
{
	if (!options->remotes.n && options->uses_sudo) {
		failure_set(why, "--sudo is for the machines of --remote");
		return remedy(why, "on this one, run sudo sonde");
	}
	if (!options->remotes.n)
		return 0;
	if (options->vm)
		return fail(why, "--remote and --vm cannot be used together");
	if (options->module_name || options->keep)
		return fail(
			why,
			"-m and -k keep one module, and --remote may build one for each machine");
	if (options->command->kind != COMMAND_SCRIPT && options->command->kind != COMMAND_BUILTIN)
		return fail(why, "--remote is not for sonde %s", options->command->name);
	return 0;
}

static int check_serving(const struct options *options, struct failure *why)
{
	const struct reporter_options *reporter = &options->run.reporter;

	if (!reporter->serve)
		return 0;
	if (!is_run(options))
		return fail(why, "--serve offers the rows of a run, and nothing is to be run");
	if (format_is_closed(view_for_output(reporter).format))
		return fail(why,
			    "--serve takes the place of the report, so there is no graph to write");
	return 0;
}

int fleet_options_check(struct arena *arena, const struct options *options, struct failure *why)
{
	if (check_scope(arena, options, why) || check_remotes(options, why))
		return -1;
	return check_serving(options, why);
}
