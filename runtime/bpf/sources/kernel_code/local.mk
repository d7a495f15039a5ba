runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/kernel_code.h \
	runtime/bpf/common/modules.h \
	runtime/bpf/common/tracepoint.h \
	runtime/bpf/cpu/code.h \
	runtime/bpf/sources/kernel_code/anchor.c \
	runtime/bpf/sources/kernel_code/kernel_code.c \
	runtime/bpf/sources/kernel_code/kprobe.c \
	runtime/bpf/sources/kernel_code/kprobe_multi.c \
	runtime/bpf/sources/kernel_code/links.c \
	runtime/bpf/sources/kernel_code/misses.c \
	runtime/bpf/sources/kernel_code/modules.c \
	runtime/bpf/sources/kernel_code/modules.h \
	runtime/bpf/sources/kernel_code/needs.c \
	runtime/bpf/sources/kernel_code/needs.h \
	runtime/bpf/sources/kernel_code/objects.c \
	runtime/bpf/sources/kernel_code/objects.h \
	runtime/bpf/sources/kernel_code/probe.c \
	runtime/bpf/sources/kernel_code/probe.h \
	runtime/bpf/sources/kernel_code/sharing.c \
	runtime/bpf/sources/kernel_code/sharing.h \
	runtime/bpf/sources/kernel_code/stubs.c \
	runtime/bpf/sources/kernel_code/stubs.h \
	runtime/bpf/sources/kernel_code/trampoline.c

if CPU_X86_64
runtime_bpf_libbpfhost_a_SOURCES += runtime/bpf/cpu/x86_64/code.c
endif
