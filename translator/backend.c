// SPDX-License-Identifier: GPL-2.0
#include "translator/backend.h"

const struct backend backends[] = {
	{
		.name = "kernel",
		.runtime = SONDE_RUNTIME_KERNEL,
		.suffix = ".ko",
		.can = SONDE_CAN_LOAD_MODULE | SONDE_CAN_BUILD_FOR_KERNEL | SONDE_CAN_SIGN |
		       SONDE_CAN_RUN_IN_GUEST | SONDE_CAN_EMBED_C | SONDE_CAN_EMBED_KERNEL_C |
		       SONDE_CAN_PROBE_PROGRAMS | SONDE_CAN_PROBE_32_BIT |
		       SONDE_CAN_SEE_ALL_PROCESSES | SONDE_CAN_USE_PERF | SONDE_CAN_PROBE_KERNEL |
		       SONDE_CAN_PROBE_SYSCALLS | SONDE_CAN_WATCH_MEMORY |
		       SONDE_CAN_FILTER_PACKETS | SONDE_CAN_SERVE_PROCFS |
		       SONDE_CAN_PROBE_BARE_TRACEPOINTS | SONDE_CAN_SERVE_BOTH_WAYS |
		       SONDE_CAN_READ_KERNEL | SONDE_CAN_CHANGE_KERNEL | SONDE_CAN_READ_IN_SAMPLE |
		       SONDE_CAN_WAIT_FOR_PAGES | SONDE_CAN_CHANGE_PROGRAM |
		       SONDE_CAN_READ_VECTORS | SONDE_CAN_RESTORE_RETURNS,
	},
	{
		.name = "user",
		.runtime = SONDE_RUNTIME_USER,
		.suffix = ".so",
		.can = SONDE_CAN_EMBED_C | SONDE_CAN_PROBE_PROGRAMS | SONDE_CAN_USE_PERF |
		       SONDE_CAN_PATCH_JUMPS | SONDE_CAN_FIND_UNWINDERS | SONDE_CAN_FOLLOW_STACKS |
		       SONDE_CAN_CHANGE_PROGRAM | SONDE_CAN_READ_VECTORS |
		       SONDE_CAN_RESTORE_RETURNS | SONDE_CAN_WAIT_FOR_OUTPUT |
		       SONDE_CAN_SAMPLE_WAITS,
	},
	{
		.name = "bpf",
		.runtime = SONDE_RUNTIME_BPF,
		.suffix = ".bo",
		.can = SONDE_CAN_LOAD_BPF | SONDE_CAN_BUILD_FOR_KERNEL | SONDE_CAN_RUN_IN_GUEST |
		       SONDE_CAN_PROBE_PROGRAMS | SONDE_CAN_PROBE_32_BIT |
		       SONDE_CAN_SEE_ALL_PROCESSES | SONDE_CAN_USE_PERF | SONDE_CAN_PROBE_KERNEL |
		       SONDE_CAN_PROBE_SYSCALLS | SONDE_CAN_WATCH_MEMORY | SONDE_CAN_READ_KERNEL |
		       SONDE_CAN_READ_IN_SAMPLE | SONDE_CAN_WAIT_FOR_PAGES |
		       SONDE_CAN_SERVE_PROCFS | SONDE_CAN_FILTER_PACKETS | SONDE_CAN_HOOK_FOR_BPF,
	},
	{},
};

const struct backend *backend_find(const char *name)
{
	each_backend(backend)
		if (streq(backend->name, name))
			return backend;
	return NULL;
}

const struct backend *backend_of(enum sonde_runtime runtime)
{
	each_backend(backend)
		if (backend->runtime == runtime)
			return backend;
	return NULL;
}

const struct backend *first_backend_that_can(uint64_t needs)
{
	each_backend(backend)
		if (backend_can(backend, needs))
			return backend;
	return NULL;
}

const char *backends_that_can(struct arena *arena, uint64_t needs)
{
	const char *others = "", *last = "";

	each_backend(backend) {
		if (!backend_can(backend, needs))
			continue;
		others = *others ? arena_printf(arena, "%s, %s", others, last) : last;
		last = backend->name;
	}
	return *others ? arena_printf(arena, "%s or %s", others, last) : last;
}

const char *capability_words(uint64_t capabilities)
{
	static const char *const all[] = {
#define CAPABILITY(name, words) words,
#include "runtime/abi/capabilities.def"
#undef CAPABILITY
	};

	return all[__builtin_ctzll(capabilities)];
}
