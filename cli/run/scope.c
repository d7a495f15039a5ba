// SPDX-License-Identifier: GPL-2.0
#include "cli/run/scope.h"

#include <inttypes.h>

#include "lib/probed.h"
#include "lib/table.h"
#include "runtime/abi/control.h"

#define MAX_PROCESSES_SEEN 4096

/* A pod's sandbox runs this, and nobody means it. */
static bool is_placeholder(struct arena *arena, const char *executable)
{
	return streq(probed_string(arena, ASK_LINK, executable) ?: "", "/pause");
}

/* One process stands for each program: files are looked for as it would find them. */
static void find_programs(struct arena *arena, const struct cgroup *cgroup, struct pids *pids)
{
	struct strings all = {};
	struct table seen = {};

	cgroup_list_processes(arena, cgroup, &all);
	for (uint32_t i = 0; i < MIN(all.n, MAX_PROCESSES_SEEN) && pids->n < SONDE_MAX_TARGETS;
	     i++) {
		int pid = (int)strtol(all.v[i], NULL, 10);
		const char *executable = arena_printf(arena, "/proc/%d/exe", pid);
		const char *identity = file_identity(arena, executable, NULL);

		if (!*identity || table_get(&seen, identity) || is_placeholder(arena, executable))
			continue;
		table_set(arena, &seen, identity, &seen);
		vec_push(arena, pids, pid);
	}
}

static void tell_tapsets(struct arena *arena, const struct cgroup *cgroup, struct strings *facts)
{
	unsigned int level = 0;

	for (const char *at = cgroup->path; *at; at++)
		level += *at == '/';
	vec_push(arena, facts, arena_printf(arena, "__scope_cgroup=%" PRIu64, cgroup->id));
	vec_push(arena, facts, arena_printf(arena, "__scope_hierarchy=%u", cgroup->hierarchy));
	vec_push(arena, facts, arena_printf(arena, "__scope_level=%u", level));
	vec_push(arena, facts, arena_printf(arena, "__scope_name=%s", basename(cgroup->path)));
	vec_push(arena, facts, arena_printf(arena, "__scope_path=%s", cgroup->path));
}

int job_confine(struct job *job, struct failure *why)
{
	const struct options *options = job->options;
	struct cgroup *cgroup = &job->run.cgroup;
	struct arena *arena = job->arena;

	if (options->cgroup ? cgroup_find(arena, options->cgroup, cgroup, why) :
			      cgroup_find_container(arena, options->container, cgroup, why))
		return -1;
	job->translate.target.is_cgroup = true;
	find_programs(arena, cgroup, &job->translate.target.pids);
	tell_tapsets(arena, cgroup, &job->run.facts);
	return 0;
}
