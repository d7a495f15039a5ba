// SPDX-License-Identifier: GPL-2.0
/* It takes a run of its own, so that the calls which it makes disturb nothing that is measured. */
#include "cli/run/cost.h"

#include "cli/run/trial.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/proc.h"
#include "lib/log.h"

struct calibration {
	struct arena *arena;
	struct options options;
	struct trial trial;
};

static struct trial trial_for(const struct sonde_site *site)
{
	if (site_is(site, IN_SYSCALL))
		return (struct trial){ "latency", "syscall.getppid", "cost kernel" };
	if (site_is(site, IN_KERNEL_CODE))
		return (struct trial){ "latency", "kprobe.function(\"*_sys_getppid\")",
				       "cost kernel" };
	return (struct trial){ "latency", "process.function(\"probed\")", "cost user" };
}

static int measure(const char *folder, void *context, struct failure *why)
{
	struct calibration *calibration = context;
	struct arena *arena = calibration->arena;
	const char *recording = arena_printf(arena, "%s/recording", folder);
	struct probe_cost cost;
	STRBUF(output);

	log_verbose(1, "Measuring what a probe costs here, which is done only once");
	if (trial_run(arena, &calibration->options, &calibration->trial, recording, &output, why))
		return -1;
	cost = (struct probe_cost){ workload_figure(&output, "added"),
				    trial_figure(recording, NULL, "p50_ns") };
	if (cost.added_ns < 0 || cost.measured_ns < 0)
		return fail(why, "its run saw no calls");
	if (file_write(arena_printf(arena, "%s/cost", folder), &cost, sizeof(cost), 0600))
		return fail_errno(why, "cannot write to %s", folder);
	return 0;
}

int probe_cost_find(void *context, const struct sonde_site *site, struct probe_cost *cost,
		    struct failure *why)
{
	const struct job *job = context;
	struct arena *arena = job->arena;
	struct calibration calibration = { arena, *job->options, trial_for(site) };
	struct cache_key *key = cache_key_create(arena, "cost");
	const char *folder;
	STRBUF(bytes);

	calibration.options.backend = job->translate.backend;
	/* A cache may be shared between machines, and a boot may bring other mitigations. */
	cache_key_add_string(key,
			     arena_printf(arena, "%s %d %d %s %s", job->translate.backend->name,
					  job->options->vm, site->source,
					  job->machine.kernel.release, boot_id(arena)));
	cache_key_add_file(key, "/proc/self/exe");
	folder = cache_get(key, measure, &calibration, why);
	if (!folder)
		return -1;
	if (file_read(arena_printf(arena, "%s/cost", folder), &bytes, sizeof(*cost)) ||
	    bytes.len != sizeof(*cost))
		return fail(why, "cannot read it back from %s", folder);
	memcpy(cost, bytes.data, sizeof(*cost));
	return 0;
}
