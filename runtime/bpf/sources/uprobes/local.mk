runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/sources/uprobes/uprobe.c
