// SPDX-License-Identifier: GPL-2.0
/* It takes a run of its own, so that the calls which it makes disturb nothing that is measured. */
#include "cli/commands/cost.h"

#include "cli/commands/trial.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/proc.h"
#include "lib/log.h"

#define MAX_OUTPUT (1 << 20)

struct calibration {
	struct arena *arena;
	struct options options;
	struct trial trial;
};

static struct trial trial_for(enum sonde_source source)
{
	if (source == SONDE_SOURCE_SYSCALL)
		return (struct trial){ "latency", "syscall.getppid", "cost kernel" };
	if (source == SONDE_SOURCE_KPROBE)
		return (struct trial){ "latency", "kprobe.function(\"*_sys_getppid\")",
				       "cost kernel" };
	return (struct trial){ "latency", "process.function(\"probed\")", "cost user" };
}

static bool parse(const struct strbuf *output, struct probe_cost *cost)
{
	const char *median = strstr(strbuf_str(output), "\"p50_ns\":");

	cost->added_ns = trial_number(output, "cost", "added_ns");
	cost->measured_ns = median ? strtoll(strchr(median, ':') + 1, NULL, 10) : -1;
	return cost->added_ns >= 0 && cost->measured_ns >= 0;
}

static int measure(const char *folder, void *context, struct failure *why)
{
	struct calibration *calibration = context;
	struct probe_cost cost;
	STRBUF(output);

	log_verbose(1, "Measuring what a probe costs here, which is done only once");
	if (trial_run(calibration->arena, &calibration->options, &calibration->trial, &output, why))
		return -1;
	if (!parse(&output, &cost))
		return fail(why, "its run saw no calls");
	if (file_write(arena_printf(calibration->arena, "%s/output", folder), output.data,
		       output.len, 0600))
		return fail_errno(why, "cannot write to %s", folder);
	return 0;
}

int probe_cost_find(struct arena *arena, const struct options *options, enum sonde_source source,
		    struct probe_cost *cost, struct failure *why)
{
	struct calibration calibration = { arena, *options, trial_for(source) };
	struct cache_key *key = cache_key_create(arena, "cost");
	bool is_user = options->translate.runtime == SONDE_RUNTIME_USER;
	const char *folder;
	STRBUF(output);

	calibration.options.runtime = is_user ? RUNTIME_USER : RUNTIME_KERNEL;
	/* A cache may be shared between machines, and a boot may bring other mitigations. */
	cache_key_add_string(key,
			     arena_printf(arena, "%d %d %d %s %s", is_user, options->vm, source,
					  options->translate.kernel->release, boot_id(arena)));
	cache_key_add_file(key, "/proc/self/exe");
	folder = cache_get(key, measure, &calibration, why);
	if (!folder)
		return -1;
	if (file_read(arena_printf(arena, "%s/output", folder), &output, MAX_OUTPUT) ||
	    !parse(&output, cost))
		return fail(why, "cannot read it back from %s", folder);
	return 0;
}
