// SPDX-License-Identifier: GPL-2.0
#include "cli/run/flight.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/run/job.h"
#include "console/flight/keeper.h"
#include "console/flight/reader.h"
#include "lib/log.h"

#define USUAL_SIZE ((size_t)16 << 20)

struct detached_run {
	struct arena *arena;
	struct options options;
	run_fn *run;
};

static int report(const struct failure *why)
{
	failure_report(why);
	return EXIT_FAILURE;
}

/* A saved module stands for the recorder that is named after it. */
static const char *name_from(struct arena *arena, const char *word)
{
	const char *file = basename(word);

	return is_saved_script(word) ? arena_strndup(arena, file, strlen(file) - strlen(".ko")) :
				       word;
}

static const char *choose_name(struct arena *arena, const struct options *options)
{
	if (options->flight.name || options->module_name)
		return name_from(arena, options->flight.name ?: options->module_name);
	if (is_saved_script(options->script))
		return name_from(arena, options->script);
	return arena_printf(arena, "sonde_%d", getpid());
}

static int run_console(void *context, pid_t keeper)
{
	struct detached_run *detached = context;

	detached->options.run.keeper = keeper;
	return detached->run(detached->arena, &detached->options);
}

/* Returns in the keeper and in its console too, when they end. */
static int start(struct arena *arena, const struct options *options, run_fn *run)
{
	struct detached_run detached = { arena, *options, run };
	const char *name = choose_name(arena, options);
	struct keeper_options keeper = {
		.size = options->run.ring_size ?: USUAL_SIZE,
		.output = options->run.reporter.output,
		.run_console = run_console,
		.context = &detached,
	};
	struct failure why;
	bool has_started;
	int ends[2], status;
	pid_t pid;

	if (read_script(arena, &detached.options, &why))
		return report(&why);
	keeper.listener = flight_listen(name, &why);
	if (keeper.listener < 0)
		return report(&why);
	pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
	if (pid < 0) {
		failure_set_errno(&why, "cannot start the flight recorder");
		return report(&why);
	}
	keeper.starter = ends[1];
	if (!pid)
		return keeper_run(&keeper);
	close(keeper.listener);
	close(keeper.starter);
	status = flight_await_start(ends[0], name, &has_started);
	if (has_started && keeper.output)
		printf("%d\n", pid);
	else if (has_started)
		log_progress("detached; to read the output, run `sonde --attach=%s`", name);
	return status;
}

static int remove_all(const struct flight_addresses *found)
{
	int status = EXIT_SUCCESS;

	vec_each_ref(address, found)
		status |= flight_remove(address);
	return status;
}

int run_flight(struct arena *arena, const struct options *options, run_fn *run)
{
	const struct flight_options *flight = &options->flight;
	struct flight_addresses found = {};
	struct failure why;
	const char *name;

	if (flight->action == FLIGHT_ACTION_NONE)
		return start(arena, options, run);
	name = name_from(arena, flight->name ?: "*");
	if (flight_find(arena, name, &found, &why))
		return report(&why);
	if (flight->action == FLIGHT_ACTION_LIST)
		return flight_list(&found);
	if (flight->action == FLIGHT_ACTION_REMOVE && (found.n || is_glob(name)))
		return remove_all(&found);
	if (found.n == 1)
		return flight_attach(found.v, &options->run.reporter, flight->detaches);
	if (found.n)
		failure_set(&why, "%u flight recorders match %s", found.n, name);
	else
		failure_set(&why, "you have no flight recorder named %s", name);
	failure_set_remedy(&why, "--list-recorders shows yours; those of root need sudo");
	return report(&why);
}
