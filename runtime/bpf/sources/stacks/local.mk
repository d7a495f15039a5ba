runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/symbols.h \
	runtime/bpf/sources/stacks/stacks.c
