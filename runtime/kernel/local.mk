# Installed, because kbuild compiles them on the user's machine.
nobase_dist_pkgdata_DATA += \
	runtime/kernel/Kbuild \
	runtime/kernel/anchor.c \
	runtime/kernel/anchor.h \
	runtime/kernel/build_id.c \
	runtime/kernel/build_id.h \
	runtime/kernel/compat.h \
	runtime/kernel/control.c \
	runtime/kernel/control.h \
	runtime/kernel/cpu_event.c \
	runtime/kernel/cpu_event.h \
	runtime/kernel/group.c \
	runtime/kernel/group.h \
	runtime/kernel/hit.h \
	runtime/kernel/hook.c \
	runtime/kernel/hook.h \
	runtime/kernel/host.c \
	runtime/kernel/kprobe.c \
	runtime/kernel/loaded_module.h \
	runtime/kernel/mapping.c \
	runtime/kernel/mapping.h \
	runtime/kernel/memory.c \
	runtime/kernel/memory_x86_64.h \
	runtime/kernel/module.c \
	runtime/kernel/perf.c \
	runtime/kernel/pids.c \
	runtime/kernel/pids.h \
	runtime/kernel/probed_file.c \
	runtime/kernel/probed_file.h \
	runtime/kernel/registers_x86_64.c \
	runtime/kernel/procfs.c \
	runtime/kernel/scope.c \
	runtime/kernel/scope.h \
	runtime/kernel/source.c \
	runtime/kernel/source.h \
	runtime/kernel/timer.c \
	runtime/kernel/tracepoint.c \
	runtime/kernel/uprobe.c \
	runtime/kernel/user_calls.c \
	runtime/kernel/user_calls.h \
	runtime/kernel/x86_64.c \
	runtime/kernel/x86_64.h

.PHONY: sparse
sparse: sonde-guest$(EXEEXT)
	@'$(abs_top_srcdir)/testsuite/sparse' ./sonde-guest
