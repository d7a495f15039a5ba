runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/sources/perf/counter.c \
	runtime/bpf/sources/perf/perf.c \
	runtime/bpf/sources/perf/watchpoint.c
