// SPDX-License-Identifier: GPL-2.0
/* Core's CPUs are those of the processors, the spare ones, that of timers, and its own. */
#include <unistd.h>

#include "runtime/bpf/processors.h"
#include "runtime/bpf/runtime.h"

#define MIN_SPARE 8
#define MAX_SPARE 64
/* For the library's deepest calls, and for a function of the script's besides its locals. */
#define LIBRARY_STACK (24 * KIB)
#define FUNCTION_STACK 512
#define MAX_STACK_OF_FUNCTIONS (256 * KIB)
#define DRAIN_NS (60 * SONDE_SECOND)

static struct context *nth_context(u32 n)
{
	return (struct context *)(uintptr_t)(bpf_linkage.contexts + n * bpf_linkage.context_size);
}

u32 contexts_count(void)
{
	struct linkage *linkage = &bpf_linkage;

	if (!linkage->n_cpu_contexts) {
		linkage->n_cpu_contexts = last_online_processor() + 1;
		linkage->has_every_cpu = last_possible_processor() == last_online_processor();
		linkage->n_spare_contexts =
			MIN(MAX(linkage->n_cpu_contexts / 2, MIN_SPARE), MAX_SPARE);
	}
	return linkage->n_cpu_contexts + linkage->n_spare_contexts + 1;
}

static enum context_kind kind_of(u32 n)
{
	if (n < bpf_linkage.n_cpu_contexts)
		return CONTEXT_OF_PROCESSOR;
	if (n < contexts_count() - 1)
		return CONTEXT_SPARE;
	return n < contexts_count() ? CONTEXT_OF_TIMERS : CONTEXT_OF_RUN;
}

static bool has_hot_sites(const struct sonde_run *run)
{
	for (u32 i = 0; i < run->n_sites; i++)
		if (site_is(&run->sites[i], HOT))
			return true;
	return false;
}

void contexts_describe(struct sonde_run *run)
{
	bool is_hot = has_hot_sites(run);

	for (u32 i = 0; i < run->n_cpus; i++)
		run->cpus[i].is_spare = kind_of(i) == CONTEXT_SPARE ||
					(kind_of(i) == CONTEXT_OF_PROCESSOR && !is_hot);
}

bool host_cpu_is_online(u32 cpu __maybe_unused)
{
	return true;
}

static u32 context_size(void)
{
	u64 all = 0, largest = 0;

	vec_each(function, &bpf_linkage.script.functions) {
		u64 frame = function.code.size ? FUNCTION_STACK + 16ULL * function.n_locals : 0;

		all += frame;
		largest = MAX(largest, frame);
	}
	all = MIN(all, MAX_STACK_OF_FUNCTIONS) + LIBRARY_STACK;
	if (THE_SCRIPT->flags & SONDE_RECURSES)
		all += largest * THE_SCRIPT->limits[SONDE_MAXNESTING];
	return ROUND_UP(sizeof(struct context) + all, CACHE_LINE);
}

u64 contexts_need(void)
{
	return (contexts_count() + 1ULL) * context_size();
}

bool contexts_create(void)
{
	bpf_linkage.contexts = (uintptr_t)heap_alloc(contexts_need());
	bpf_linkage.context_size = context_size();
	for (u32 i = 0; bpf_linkage.contexts && i <= contexts_count(); i++) {
		struct context *context = nth_context(i);

		context->kind = kind_of(i);
		context->processor = i;
		context->countdown = 1;
		context->cpu = &bpf_run->cpus[i];
		context->cpu->host = context;
	}
	return bpf_linkage.contexts;
}

struct context *context_of_timers(void)
{
	return nth_context(contexts_count() - 1);
}

void contexts_drain(void)
{
	u64 deadline = host_now_ns() + DRAIN_NS;

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (u32 i = 0; bpf_linkage.contexts && i < contexts_count(); i++) {
		const struct context *context = nth_context(i);

		while (load_acquire(&context->kernel_stack) && !load_relaxed(&context->frame) &&
		       host_now_ns() < deadline)
			usleep(100);
		if (load_acquire(&context->kernel_stack))
			sonde_run_lose(bpf_run, SONDE_LOST_CUT_HITS, 1);
	}
}
