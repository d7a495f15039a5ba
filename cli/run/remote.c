// SPDX-License-Identifier: GPL-2.0
#include "cli/run/remote.h"

#include "cli/run/job.h"
#include "console/fleet/fleet.h"
#include "lib/color.h"
#include "lib/file.h"
#include "machine/remote/kubernetes.h"
#include "machine/remote/remote.h"

struct remote_run {
	struct arena *arena;
	struct options options;
	run_fn *run;
	struct addresses addresses;
	struct payload payload;
};

static int run_on_one(void *context, u32 index, struct gate *gate)
{
	struct remote_run *all = context;
	const struct address *address = &all->addresses.v[index];
	struct options *options = &all->options;
	struct arena *arena = all->arena;
	struct machine machine;
	struct failure why;
	int status;

	/* What it says may be recorded, and is coloured where it is shown. */
	color_disable();
	if (remote_connect(arena, address, &all->payload, options->uses_sudo, &machine, &why)) {
		failure_report(&why);
		return EXIT_FAILURE;
	}
	options->machine = &machine;
	options->container = address->pod_uid ?: options->container;
	options->run.gate = gate;
	vec_push(arena, &options->run.facts, arena_printf(arena, "__remote_id=%u", index));
	vec_push(arena, &options->run.facts, arena_printf(arena, "__remote_uri=%s", address->uri));
	status = all->run(arena, options);
	remote_disconnect();
	return status;
}

/* A pipe can be read only once, and a script that is missing is no fault of each machine. */
int read_script(struct arena *arena, struct options *options, struct failure *why)
{
	const struct source *source;

	if (!options->script || options->code || is_saved_script(options->script))
		return 0;
	source = source_read(arena, options->script, ORIGIN_SCRIPT, why);
	if (!source)
		return -1;
	options->script = source->name;
	options->code = source->text;
	return 0;
}

static int run_fleet(struct remote_run *all)
{
	struct options *options = &all->options;
	struct fleet_options fleet = {
		.run = &options->run,
		.patience = 2 * remote_patience(),
		.reads_keys = options->command == command_find("top"),
		.run_member = run_on_one,
		.context = all,
	};

	options->run.reporter.view.is_screen = stdout_is_screen();
	vec_each_ref(address, &all->addresses)
		vec_push(all->arena, &fleet.names, address->name);
	allow_many_files();
	return fleet_run(&fleet);
}

int run_remotely(struct arena *arena, const struct options *options, run_fn *run)
{
	struct remote_run all = { arena, *options, .run = run };
	struct pod_keeper keeper = {};
	int status = EXIT_FAILURE;
	struct failure why;

	if (read_script(arena, &all.options, &why) || payload_pack(arena, &all.payload, &why) ||
	    kubernetes_expand(arena, &options->remotes, &all.addresses, &why) ||
	    kubernetes_start(arena, &all.addresses, options->run.timeout_ns, &keeper, &why))
		failure_report(&why);
	else
		status = run_fleet(&all);
	return kubernetes_finish(&keeper) ? EXIT_FAILURE : status;
}
