// SPDX-License-Identifier: GPL-2.0
/* The processes that process probes cover, and the filters of single sites. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/proc.h"
#include "runtime/bpf/sources/hook.h"

#define SCOPE_SIZE (4 * MIB / 8)
#define NOBODY S64_MIN

struct process {
	pid_t id, parent;
	bool is_inside;
};

static void *scope;

static u64 scope_need(const struct sonde_run *run, struct site_list sites __maybe_unused)
{
	return sonde_run_target(run) ? SCOPE_SIZE : 0;
}

/* Returns its global id, 0 if there is none, or -1. */
static s64 add_process(pid_t id)
{
	u64 words[CALL_WORDS] = {};
	struct failure why;

	return bpf_call("scope_add", id, words, &why) ? source_fail_with(NULL, &why) :
							(s64)words[0];
}

int scope_prepare(void)
{
	if (scope || !sonde_run_target(bpf_run))
		return 0;
	scope = heap_alloc(SCOPE_SIZE);
	if (!scope)
		return source_fail(NULL, "not enough memory to arm the probes");
	bpf_define("scope", (s64)scope);
	for (u32 i = 0; sonde_run_nth_target(bpf_run, i); i++) {
		pid_t target = (pid_t)sonde_run_nth_target(bpf_run, i);
		s64 global = add_process(target);

		if (global <= 0)
			return source_fail(NULL, "there is no process %d", target);
		if (task_status(target, "PPid", 0) == getpid())
			bpf_define("scope_command", global);
	}
	return 0;
}

static int prepare_for_primitives(struct site_list sites __maybe_unused)
{
	return THE_SCRIPT->uses & SONDE_USES_TARGET ? scope_prepare() : 0;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct process *)a)->id, ((const struct process *)b)->id);
}

/* Returns whether it has found any that were not known. */
static bool add_descendants(struct table *added)
{
	struct arena arena __cleanup(arena_deinit) = {};
	VEC(struct process) all = {};
	struct strings names = {};
	u32 before = added->entries.n;

	folder_list(&arena, "/proc", &names);
	vec_each(name, &names) {
		pid_t id = (pid_t)strtol(name, NULL, 10);

		if (id > 0)
			vec_push(&arena, &all,
				 (struct process){ id, (pid_t)task_status(id, "PPid", 0),
						   sonde_run_has_target(bpf_run, id) });
	}
	vec_sort(&all, compare_ids);
	for (bool more = true; more;) {
		more = false;
		vec_each_ref(process, &all) {
			const struct process *parent =
				bsearch(&(struct process){ .id = process->parent }, all.v, all.n,
					sizeof(*all.v), compare_ids);

			if (process->is_inside || !parent || !parent->is_inside)
				continue;
			process->is_inside = more = true;
			add_process(process->id);
			table_set(&bpf_arena, added, arena_printf(&bpf_arena, "%d", process->id),
				  scope);
		}
	}
	return added->entries.n > before;
}

/* A descendant that is found late may have forked meanwhile, so the search is repeated. */
static int arm_scope(void)
{
	struct table added = {};
	BPF_LOCKED;

	if (!scope)
		return 0;
	if (hook_tracepoint(TRACEPOINT_OF_FORK, "scope_on_fork", 1))
		return -1;
	if (task_status((pid_t)sonde_run_target(bpf_run), "PPid", 0) != getpid())
		for (int round = 0; round < 4 && add_descendants(&added); round++)
			;
	return 0;
}

const struct event_source scope_service = {
	.id = NO_SOURCE,
	.need = scope_need,
	.prepare = prepare_for_primitives,
	.arm = arm_scope,
};

static int find_program(const struct sonde_site *site, struct process_filter *filter)
{
	int fd = open(site_text(site->symbol), O_PATH | O_CLOEXEC);
	u64 words[CALL_WORDS] = {};
	struct failure why;

	if (fd < 0)
		return 1;
	/* Open, the inode stays where it is. */
	keep_attachment(fd);
	if (bpf_call("find_inode", fd, words, &why))
		return source_fail_with(site, &why);
	filter->program = words[0];
	return 0;
}

const struct process_filter *process_filter_create(const struct sonde_site *site)
{
	struct process_filter *filter = heap_alloc(sizeof(*filter));
	pid_t id = (pid_t)site->param[SONDE_PARAM_PID];
	int status = 0;

	if (!filter) {
		source_fail(NULL, "not enough memory to arm the probes");
		return NULL;
	}
	if (id) {
		filter->process = task_status(id, "Tgid", 0);
		status = filter->process < 0;
	}
	if (!status && site->symbol)
		status = find_program(site, filter);
	if (status > 0 && site->flags & SONDE_SITE_OPTIONAL) {
		sonde_run_lose(bpf_run, SONDE_LOST_SITES, 1);
		filter->process = NOBODY;
		return filter;
	}
	if (status > 0 && filter->process < 0)
		source_fail(site, "there is no process %d", id);
	else if (status > 0)
		source_fail(site, "%s does not exist", site_text(site->symbol));
	return status ? NULL : filter;
}
