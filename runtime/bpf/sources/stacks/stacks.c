// SPDX-License-Identifier: GPL-2.0
/* Serves the primitives of stacks and symbols, and follows the files that processes map. */
#include "runtime/bpf/sources/stacks/stacks.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/proc.h"
#include "runtime/abi/event.h"
#include "runtime/bpf/common/memos.h"

#define USES_FILES (SONDE_USES_PROCESSES | SONDE_USES_LATE_SITES)
#define USES_IMAGES (USES_FILES | SONDE_USES_KERNEL_LINES)

#define RULE_MEMOS_SIZE (N_RULE_MEMOS * sizeof(struct rule_memo))

/* The lines of a whole kernel take a while. */
#define MAX_START_WAIT_NS (120 * SONDE_SECOND)
#define MAX_STOP_WAIT_NS (2 * SONDE_SECOND)

struct file_table *file_table;
u32 images_uses;

static bool follows_all; /* and not only the processes in the scope */
static bool can_wait;
static bool has_late_sites;

static bool any_site(const struct sonde_run *run, bool (*test)(const struct sonde_site *site))
{
	for (u32 i = 0; i < run->n_sites; i++)
		if (test(&run->sites[i]))
			return true;
	return false;
}

static bool is_timer(const struct sonde_site *site)
{
	return site_is(site, TIMED);
}

static bool fires_outside_scope(const struct sonde_site *site)
{
	return !site_is(site, SCOPED) && !site_is(site, ALONE) &&
	       !(site->flags & SONDE_EVENT_SCOPED);
}

static bool fires_in_programs(const struct sonde_site *site)
{
	return site_is(site, IN_PROCESS) && !site_is(site, PASSIVE);
}

static u32 uses_of(const struct sonde_run *run)
{
	u32 uses = THE_SCRIPT->uses;

	if (uses & SONDE_USES_PROBED_SYMBOL && any_site(run, fires_in_programs))
		uses |= SONDE_USES_USER_SYMBOLS;
	return sonde_run_target(run) ? uses : uses & ~SONDE_USES_LATE_SITES;
}

static u64 stacks_need(const struct sonde_run *run, struct site_list sites __maybe_unused)
{
	return sizeof(struct kernel_memos) +
	       (uses_of(run) & USES_IMAGES ? sizeof(struct file_table) : 0) +
	       (uses_of(run) & SONDE_USES_PROCESSES ? sizeof(struct placement_table) : 0) +
	       (uses_of(run) & SONDE_USES_WALKS ? RULE_MEMOS_SIZE : 0);
}

static void *define_memory(const char *name, u64 size)
{
	void *memory = heap_alloc(size);

	bpf_define(name, (s64)memory);
	if (!memory)
		source_fail(NULL, "not enough memory to arm the probes");
	return memory;
}

static int prepare_stacks(struct site_list sites __maybe_unused)
{
	images_uses = uses_of(bpf_run);
	follows_all = images_uses & SONDE_USES_PROCESSES && any_site(bpf_run, fires_outside_scope);
	bpf_define("max_trace", kernel_setting("perf_event_max_stack") ?: S64_MAX);
	bpf_define("has_timers", any_site(bpf_run, is_timer));
	bpf_define("has_kernel_lines", images_uses & SONDE_USES_KERNEL_LINES);
	bpf_define("follows_all", follows_all);
	if (!define_memory("kernel_memos", sizeof(struct kernel_memos)) ||
	    (images_uses & SONDE_USES_WALKS && !define_memory("rule_memos", RULE_MEMOS_SIZE)) ||
	    (images_uses & SONDE_USES_PROCESSES &&
	     !define_memory("placements", sizeof(struct placement_table))))
		return -1;
	if (!(images_uses & USES_IMAGES))
		return 0;
	store_release(&file_table, define_memory("files", sizeof(*file_table)));
	return !file_table || scope_prepare() ? -1 : loader_prepare();
}

static int scan_process(pid_t id, bool keep)
{
	u64 words[CALL_WORDS] = { 0, keep };
	struct failure why;

	do {
		if (bpf_call("scan_process", id, words, &why))
			return source_fail_with(NULL, &why);
	} while (words[0]);
	return 0;
}

/*
 * The target of -c is still a copy of the agent. Its files matter if sites fire there or, since it
 * is likely to need the same C library, if it cannot wait for its own.
 */
static bool is_worth_scanning(pid_t id)
{
	return id > 0 && id != getpid() &&
	       (follows_all || !can_wait || task_status(id, "PPid", 0) != getpid());
}

static int scan_processes(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const pid_t target = (pid_t)sonde_run_target(bpf_run);
	u64 words[CALL_WORDS] = {};
	struct strings names = {};
	struct failure why;

	if (images_uses & SONDE_USES_PROCESSES &&
	    bpf_call("scan_vdso", getauxval(AT_SYSINFO_EHDR), words, &why))
		return source_fail_with(NULL, &why);
	folder_list(&arena, "/proc", &names);
	vec_each(name, &names) {
		pid_t id = (pid_t)strtol(name, NULL, 10);

		if (is_worth_scanning(id) && scan_process(id, false))
			return -1;
	}
	loader_await(MAX_START_WAIT_NS);
	return images_uses & SONDE_USES_PROCESSES && is_worth_scanning(target) ?
		       scan_process(target, true) :
		       0;
}

static void add_modules(void)
{
	STRBUF(list);

	images_add_module("kernel", "");
	file_read("/proc/modules", &list, SIZE_MAX);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n")) && *line;)
		images_add_module(strsep(&line, " "), "");
	for (const struct sonde_site *site = bpf_run->sites;
	     site < bpf_run->sites + bpf_run->n_sites; site++)
		if (site_is(site, IN_KERNEL_CODE) && site->object)
			images_add_module(site_text(site->object), site_text(site->build_id));
}

static int arm_stacks(void)
{
	if (!file_table)
		return 0;
	if (loader_start())
		return -1;
	if (images_uses & SONDE_USES_KERNEL_LINES)
		add_modules();
	if (images_uses & USES_FILES) {
		can_wait = hook_before_mapping();
		if (!can_wait || (images_uses & SONDE_USES_PROCESSES && sonde_run_target(bpf_run)))
			hook_after_mapping();
		if (scan_processes())
			return -1;
	}
	loader_await(MAX_START_WAIT_NS);
	return 0;
}

static void start_stacks(void)
{
	if (file_table)
		waits_allow(true);
}

static void warn_of_late_sites(void)
{
	static bool has_warned;

	if (!has_warned)
		sonde_run_report(bpf_run, SONDE_OK, NULL,
				 "the first hits in a new file may have been missed: this kernel "
				 "lets BPF hold a process back only with \"bpf\" in its lsm= list");
	has_warned = true;
}

static u64 poll_stacks(void)
{
	if (can_wait) {
		waits_allow(true);
		waits_review();
	} else if (load_relaxed(&has_late_sites)) {
		warn_of_late_sites();
	}
	return U64_MAX;
}

/* The source of uprobes arms more sites before the table that follows them ends a wait. */
static int obey_stacks(const struct sonde_header *message)
{
	int status;

	if (!load_acquire(&file_table))
		return 1;
	switch (message->type) {
	case SONDE_MESSAGE_RULES:
		return images_take_rules((const void *)message);
	case SONDE_MESSAGE_TABLE:
		status = images_take_table((const void *)message);
		waits_review();
		return status;
	case SONDE_MESSAGE_MORE_SITES:
		if (sonde_run_is_live(bpf_run))
			store_relaxed(&has_late_sites, true);
		return 1;
	default:
		return 1;
	}
}

static u32 count_lost_files(void)
{
	u32 count = file_table->has_overflown;

	for (const struct known_file *file = file_table->files; file < file_table->files + N_FILES;
	     file++) {
		const struct sonde_image *image = load_acquire(&file->image);

		count += image && image->is_unread &&
			 (file->was_missed ||
			  (file->failed_for && sonde_run_may_want_file(bpf_run, image->name)));
	}
	return count;
}

/* End handlers may name what was requested last. */
static void disarm_stacks(void)
{
	if (!file_table)
		return;
	waits_allow(false);
	if (images_uses & SONDE_USES_PROCESSES)
		loader_await(MAX_STOP_WAIT_NS);
	loader_stop();
	sonde_run_lose(bpf_run, SONDE_LOST_IMAGES, count_lost_files());
}

const struct event_source stacks_service = {
	.id = NO_SOURCE,
	.need = stacks_need,
	.prepare = prepare_stacks,
	.arm = arm_stacks,
	.start = start_stacks,
	.poll = poll_stacks,
	.obey = obey_stacks,
	.disarm = disarm_stacks,
};
