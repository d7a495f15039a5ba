# Installed, because scripts and the kernel runtime are compiled against them on the user's machine.
nobase_dist_pkgdata_DATA += \
	runtime/abi/agent.h \
	runtime/abi/arith.h \
	runtime/abi/bpf.h \
	runtime/abi/capabilities.def \
	runtime/abi/capability.h \
	runtime/abi/code.h \
	runtime/abi/control.h \
	runtime/abi/event.h \
	runtime/abi/format.h \
	runtime/abi/limits.def \
	runtime/abi/limits.h \
	runtime/abi/manifest.h \
	runtime/abi/map.h \
	runtime/abi/netfilter.h \
	runtime/abi/verdicts.h \
	runtime/abi/primitives.def \
	runtime/abi/primitives.h \
	runtime/abi/procfs.h \
	runtime/abi/record.h \
	runtime/abi/regex.h \
	runtime/abi/script.h \
	runtime/abi/site.h \
	runtime/abi/source.h \
	runtime/abi/sources.def \
	runtime/abi/stack.h \
	runtime/abi/stat.h \
	runtime/abi/syscall.h \
	runtime/abi/syscall_formats.def \
	runtime/abi/syscalls.def \
	runtime/abi/types.h \
	runtime/abi/wasm.def
