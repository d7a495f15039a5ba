runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/sources/kernel_code/anchor.c \
	runtime/bpf/sources/kernel_code/kernel_code.c
