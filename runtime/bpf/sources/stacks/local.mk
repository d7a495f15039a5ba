runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/files.h \
	runtime/bpf/common/memos.h \
	runtime/bpf/sources/stacks/bulk.c \
	runtime/bpf/sources/stacks/files.c \
	runtime/bpf/sources/stacks/hooks.c \
	runtime/bpf/sources/stacks/images.c \
	runtime/bpf/sources/stacks/loader.c \
	runtime/bpf/sources/stacks/stacks.c runtime/bpf/sources/stacks/stacks.h \
	runtime/bpf/sources/stacks/waiter.c \
	runtime/bpf/sources/stacks/waits.c
