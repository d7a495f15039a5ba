// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/modules.h"

#include <sched.h>
#include <unistd.h>

#include "runtime/bpf/sources/hook.h"

struct following {
	const struct module_follower *follower;
	u64 n_loads; /* that it has been told of */
};

struct watched_module {
	struct module_watch *watch;
	VEC(struct following) followings;
};

static struct module_watches *watches;
static struct table watched; /* by name */

static int start_watching(void)
{
	watches = heap_alloc(sizeof(*watches));
	if (!watches)
		return source_fail(NULL, "not enough memory to arm the probes");
	bpf_define("module_watches", (s64)watches);
	bpf_define("can_hold_loaders", sysconf(_SC_NPROCESSORS_ONLN) > 1);
	return 0;
}

static struct watched_module *find_watched(const char *name)
{
	BPF_LOCKED;
	struct watched_module *module = table_get(&watched, name);
	struct module_watch *watch;

	if (module || (!watches && start_watching()))
		return module;
	watch = heap_alloc(sizeof(*watch));
	if (!watch) {
		source_fail(NULL, "not enough memory to arm the probes");
		return NULL;
	}
	memcpy(watch->name, name, strnlen(name, sizeof(watch->name) - 1));
	watch->next = watches->first;
	store_release(&watches->first, watch);
	module = arena_new(&bpf_arena, struct watched_module);
	module->watch = watch;
	table_set(&bpf_arena, &watched, watch->name, module);
	return module;
}

const struct module_watch *module_watch(const char *name)
{
	const struct watched_module *module = find_watched(name);

	return module ? module->watch : NULL;
}

void modules_note_progress(void)
{
	if (watches)
		store_relaxed(&watches->progress, watches->progress + 1);
}

static bool has_news(const struct watched_module *module)
{
	vec_each(following, &module->followings)
		if (following.n_loads != load_acquire(&module->watch->n_loads))
			return true;
	return false;
}

/* Returns how many loads some follower has not seen from their start, or -1. */
static s64 tell_followers(struct watched_module *watched_module)
{
	struct module_watch *watch = watched_module->watch;
	u64 n_loads = load_acquire(&watch->n_loads), n_late = 0;
	struct kernel_module module __cleanup(kernel_module_deinit) = { watch, .load = n_loads };

	if (kernel_module_read(&module))
		return -1;
	vec_each_ref(following, &watched_module->followings) {
		const struct module_follower *follower = following->follower;
		u64 n_new = n_loads - following->n_loads;

		if (!n_new || (follower->waits_for_init && module.stage == MODULE_IS_STARTING))
			continue;
		following->n_loads = n_loads;
		if (module.stage != MODULE_IS_ABSENT && follower->arrive(&module))
			return -1;
		n_late = MAX(n_late, n_new - load_acquire(&watch->is_held));
	}
	store_release(&watch->n_served, n_loads);
	return (s64)n_late;
}

static int hook_modules(void)
{
	static bool is_hooked;

	if (is_hooked)
		return 0;
	is_hooked = true;
	return hook_tracepoint("module_free", "on_module_free", 1) ?:
		       hook_tracepoint("module_load", "on_module_load", 1);
}

int module_follow(const char *name, const struct module_follower *follower)
{
	struct watched_module *module = find_watched(name);
	struct failure why;
	BPF_LOCKED;

	if (!module || hook_modules())
		return -1;
	vec_each(following, &module->followings)
		if (following.follower == follower)
			return 0;
	if (bpf_call("find_module", (u64)module->watch, (u64[CALL_WORDS]){}, &why))
		return source_fail_with(NULL, &why);
	vec_push(&bpf_arena, &module->followings, (struct following){ .follower = follower });
	module->watch->holds_loader |= !follower->waits_for_init;
	return has_news(module) && tell_followers(module) < 0 ? -1 : 0;
}

/*
 * Soon after a kprobe has been armed, a worker on the same processor optimizes it. That takes the
 * lock of all kprobes, and waits for the loader. So it is kept from running, where that is allowed.
 */
static s64 serve_loader(struct watched_module *module)
{
	int policy = sched_getscheduler(0);
	bool is_urgent = load_acquire(&module->watch->is_held) && policy == SCHED_OTHER &&
			 !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	s64 n_late;

	modules_note_progress();
	n_late = tell_followers(module);
	if (is_urgent)
		sched_setscheduler(0, policy, &(struct sched_param){});
	return n_late;
}

u64 modules_poll(void)
{
	table_each(entry, &watched) {
		s64 n_late = has_news(entry.value) ? serve_loader(entry.value) : 0;

		if (n_late > 0)
			sonde_run_lose(bpf_run, SONDE_LOST_MODULE_STARTS, n_late);
	}
	return U64_MAX;
}
