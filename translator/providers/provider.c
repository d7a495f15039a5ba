// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/provider.h"

const struct provider *const providers[] = {
	&lifecycle_provider,
	&timer_provider,
	&kernel_function_provider,
	&tracepoint_provider,
	&syscall_provider,
	&profile_provider,
	&wall_provider,
	&waiting_provider,
	&perf_provider,
	&watchpoint_provider,
	&process_watchpoint_provider,
	&netfilter_provider,
	&procfs_provider,
	&input_provider,
	&process_function_provider,
	&process_event_provider,
	&process_life_provider,
	&mark_provider,
	&plt_provider,
	&syscall_site_provider,
	NULL,
};
