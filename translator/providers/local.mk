noinst_LIBRARIES += translator/providers/libproviders.a
translator_providers_libproviders_a_SOURCES = \
	translator/providers/callee_sites.c translator/providers/callee_sites.h \
	translator/providers/function_failures.c \
	translator/providers/function_sites.c translator/providers/function_sites.h \
	translator/providers/input_provider.c \
	translator/providers/kernel_function_provider.c \
	translator/providers/lifecycle.c \
	translator/providers/mark_provider.c \
	translator/providers/netfilter_provider.c \
	translator/providers/java_provider.c \
	translator/providers/lsm_provider.c \
	translator/providers/own_markers.c translator/providers/own_markers.h \
	translator/providers/python_provider.c \
	translator/providers/xdp_provider.c \
	translator/providers/perf_events.c translator/providers/perf_events.h \
	translator/providers/perf_provider.c \
	translator/providers/pfm.c translator/providers/pfm.h \
	translator/providers/plt_provider.c \
	translator/providers/syscall_site_provider.c \
	translator/providers/process_event_provider.c \
	translator/providers/process_files.c translator/providers/process_files.h \
	translator/providers/process_function_provider.c \
	translator/providers/process_resolve.c \
	translator/providers/process_returns.c translator/providers/process_returns.h \
	translator/providers/procfs_provider.c \
	translator/providers/profile_provider.c \
	translator/providers/provider.c translator/providers/provider.h \
	translator/providers/site.c \
	translator/providers/syscall_calls.c translator/providers/syscall_calls.h \
	translator/providers/syscall_provider.c \
	translator/providers/timer.c \
	translator/providers/waits.c \
	translator/providers/field_variables.c translator/providers/field_variables.h \
	translator/providers/syscall_events.c translator/providers/syscall_events.h \
	translator/providers/tracepoint_provider.c \
	translator/providers/watchpoint_provider.c
