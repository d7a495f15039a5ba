runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/perf.h \
	runtime/bpf/sources/perf/counter.c \
	runtime/bpf/sources/perf/cpu_event.c runtime/bpf/sources/perf/cpu_event.h \
	runtime/bpf/sources/perf/perf.c \
	runtime/bpf/sources/perf/site.c runtime/bpf/sources/perf/site.h \
	runtime/bpf/sources/perf/watchpoint.c
