runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/anchor.h \
	runtime/bpf/common/uprobe.h \
	runtime/bpf/sources/uprobes/anchor.c \
	runtime/bpf/sources/uprobes/attach.c runtime/bpf/sources/uprobes/attach.h \
	runtime/bpf/sources/uprobes/call_table.c runtime/bpf/sources/uprobes/call_table.h \
	runtime/bpf/sources/uprobes/probed_file.c runtime/bpf/sources/uprobes/probed_file.h \
	runtime/bpf/sources/uprobes/uprobe.c
