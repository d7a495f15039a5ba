runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/syscalls.h \
	runtime/bpf/common/task_table.h \
	runtime/bpf/sources/syscalls/hooks.c runtime/bpf/sources/syscalls/hooks.h \
	runtime/bpf/sources/syscalls/process.c \
	runtime/bpf/sources/syscalls/syscall.c

bpf_library_sources += $(addprefix $(srcdir)/,$(shared_syscall_sources))

# These take Linux's names and structures from the headers for the machine's own CPU.
runtime/bpf/wasm/runtime/syscalls/%.o: wasm_flags += -D__$(CPU)__ \
	-idirafter /usr/include/$(CPU)-linux-gnu -idirafter /usr/include
