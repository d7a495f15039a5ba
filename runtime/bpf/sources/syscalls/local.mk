runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/sources/syscalls/syscall.c \
	runtime/bpf/sources/syscalls/process.c
