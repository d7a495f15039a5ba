# The library: core and runtime/bpf/inside/, as WebAssembly, which the agent turns into BPF.
bpf_inside_sources = \
	$(wildcard $(addprefix $(srcdir)/runtime/bpf/inside/,*.c */*.c cpu/$(CPU)/*.c))
bpf_library_sources = $(bpf_inside_sources) \
	$(addprefix $(srcdir)/,$(filter-out %/lock.c,$(core_sources)))
bpf_library_objects = $(patsubst $(srcdir)/%.c,runtime/bpf/wasm/%.o,$(filter %.c,$(bpf_library_sources)))

# No flag of the user's may reach this.
wasm_flags = --target=wasm64 -mcpu=mvp -matomics -O2 -ffreestanding -fno-strict-aliasing \
	-fvisibility=default -nostdlib
wasm_lto = -flto
# Where the library's data starts in the heap; see runtime/abi/bpf.h.
wasm_data = 1610616832

# Calls of these appear only once all else has been optimized.
runtime/bpf/wasm/runtime/bpf/inside/builtins.o: wasm_lto = -fno-builtin -fno-unroll-loops

runtime/bpf/wasm/%.o: $(srcdir)/%.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) $(wasm_flags) $(wasm_lto) -iquote $(srcdir) \
		-iquote $(srcdir)/runtime/core/cpu/$(CPU) -iquote $(srcdir)/runtime/bpf/inside/cpu/$(CPU) \
		$(AM_CFLAGS) -Wno-bitwise-instead-of-logical -MD -MP -c -o $@ $<

runtime/bpf/library.wasm: $(bpf_library_objects)
	$(AM_V_CCLD)$(CLANG) $(wasm_flags) -flto -o $@ $^ -Wl,--no-entry,--export-dynamic \
		-Wl,--allow-undefined,--import-memory \
		-Wl,--global-base=$(wasm_data),-z,stack-size=16

-include $(bpf_library_objects:.o=.d)

runtime/bpf/library.$(OBJEXT): runtime/bpf/library.wasm

noinst_LIBRARIES += runtime/bpf/libbpfhost.a
runtime_bpf_libbpfhost_a_SOURCES = \
	runtime/bpf/bpf.h \
	runtime/bpf/btf.c \
	runtime/bpf/calls.c \
	runtime/bpf/constants.c \
	runtime/bpf/contexts.c \
	runtime/bpf/heap.c \
	runtime/bpf/host.c \
	runtime/bpf/library.S \
	runtime/bpf/nodes.c \
	runtime/bpf/processors.c runtime/bpf/processors.h \
	runtime/bpf/program.c \
	runtime/bpf/runtime.h \
	runtime/bpf/symbols.c \
	runtime/bpf/common/context.h \
	runtime/bpf/common/group.h \
	runtime/bpf/common/waiting.h \
	runtime/bpf/compiler/arithmetic.c \
	runtime/bpf/compiler/assembly.c runtime/bpf/compiler/assembly.h \
	runtime/bpf/compiler/calls.c \
	runtime/bpf/compiler/compiler.c runtime/bpf/compiler/compiler.h \
	runtime/bpf/compiler/decode.c \
	runtime/bpf/compiler/decoder.h \
	runtime/bpf/compiler/helpers.c \
	runtime/bpf/compiler/ir.h \
	runtime/bpf/compiler/liveness.c \
	runtime/bpf/compiler/lower.c \
	runtime/bpf/compiler/plan.c \
	runtime/bpf/compiler/registers.c runtime/bpf/compiler/registers.h \
	runtime/bpf/compiler/start.c \
	runtime/bpf/compiler/values.c \
	runtime/bpf/compiler/wasm.c runtime/bpf/compiler/wasm.h \
	runtime/bpf/cpu/cpu.h \
	runtime/bpf/sources/closers.c \
	runtime/bpf/sources/group.c \
	runtime/bpf/sources/hook.c runtime/bpf/sources/hook.h \
	runtime/bpf/sources/procfs.c \
	runtime/bpf/sources/scope.c \
	runtime/bpf/sources/source.c runtime/bpf/sources/source.h \
	runtime/bpf/sources/threads.c \
	runtime/bpf/sources/timer.c \
	runtime/bpf/sources/lsm.c \
	runtime/bpf/sources/xdp.c runtime/bpf/common/xdp.h \
	runtime/bpf/sources/waiting.c \
	runtime/bpf/sources/event_fields.c runtime/bpf/sources/event_fields.h \
	runtime/bpf/sources/tracepoint.c

include runtime/bpf/sources/kernel_code/local.mk
include runtime/bpf/sources/syscalls/local.mk
include runtime/bpf/sources/uprobes/local.mk
include runtime/bpf/sources/stacks/local.mk
include runtime/bpf/sources/perf/local.mk
include runtime/bpf/sources/netfilter/local.mk

if CPU_X86_64
runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/cpu/x86_64/cpu.c
endif

# It has a core of its own, beside that of the user runtime, so only its interface stays global.
runtime/bpf/runtime.$(OBJEXT): $(runtime_bpf_libbpfhost_a_OBJECTS) runtime/core/libcore.a
	$(AM_V_CCLD)$(CC) -r -nostdlib -o $@.all $^ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='sonde_bpf_*' $@.all $@ && rm $@.all

CLEANFILES += runtime/bpf/library.wasm runtime/bpf/runtime.$(OBJEXT) $(bpf_library_objects) \
	$(bpf_library_objects:.o=.d)
EXTRA_DIST += runtime/bpf/inside
