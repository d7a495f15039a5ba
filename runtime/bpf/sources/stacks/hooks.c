// SPDX-License-Identifier: GPL-2.0
/* Hears of the files that processes map. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <sys/mman.h>

#include "runtime/bpf/sources/stacks/stacks.h"

static bool find_place(struct program_request *request, const char *function)
{
	struct failure ignored;
	const struct btf *btf = kernel_btf(&ignored);
	int id = btf ? btf__find_by_name_kind(btf, function, BTF_KIND_FUNC) : -1;

	request->attach_btf_id = id;
	return id > 0;
}

static bool attach(int program)
{
	int link = program < 0 ? -1 : bpf_raw_tracepoint_open(NULL, program);

	if (link >= 0)
		keep_attachment(link);
	return link >= 0;
}

/* The kernel takes such programs even where it has been booted without the module "bpf". */
static bool wait_hook_runs(void)
{
	munmap(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	return load_relaxed(&file_table->has_wait_hook);
}

/*
 * Only the hooks of security modules let BPF wait at that point. Ours refuse nothing. Of the
 * programs on a hook, the one that was attached last runs first.
 */
bool hook_before_mapping(void)
{
	struct program_request request = {
		{ ENTRY_HIT, "before_mapping", .n_words = 3 },
		.type = BPF_PROG_TYPE_LSM,
		.attach_type = BPF_LSM_MAC,
	};
	autoclose int waiter =
		find_place(&request, "bpf_lsm_mmap_file") ? waiter_load(&request) : -1;
	struct failure ignored;

	return attach(waiter) && attach(program_load(&request, &ignored)) && wait_hook_runs();
}

bool hook_after_mapping(void)
{
	struct program_request request = {
		{ ENTRY_HIT, "on_mapped", .n_words = 1 },
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = BPF_TRACE_FENTRY,
	};
	struct failure ignored;

	return find_place(&request, "perf_event_mmap") && attach(program_load(&request, &ignored));
}
