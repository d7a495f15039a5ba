# Installed, because kbuild compiles them on the user's machine.
nobase_dist_pkgdata_DATA += \
	runtime/kernel/Kbuild \
	runtime/kernel/control.c runtime/kernel/control.h \
	runtime/kernel/hit.h \
	runtime/kernel/host.c \
	runtime/kernel/hotplug.c runtime/kernel/hotplug.h \
	runtime/kernel/maintenance.c runtime/kernel/maintenance.h \
	runtime/kernel/module.c \
	runtime/kernel/oops.c runtime/kernel/oops.h \
	runtime/kernel/prelude.h \
	runtime/kernel/compat/compat.h \
	runtime/kernel/cpu/code.h \
	runtime/kernel/cpu/memory.h \
	runtime/kernel/cpu/stack.h \
	runtime/kernel/cpu/syscall.h \
	runtime/kernel/cpu/x86_64/code.c \
	runtime/kernel/cpu/x86_64/interrupted.c \
	runtime/kernel/cpu/x86_64/port_code.h \
	runtime/kernel/cpu/x86_64/port_memory.h \
	runtime/kernel/cpu/x86_64/port_stack.h \
	runtime/kernel/cpu/x86_64/port_syscall.h \
	runtime/kernel/cpu/x86_64/registers.c \
	runtime/kernel/memory/anchor.c runtime/kernel/memory/anchor.h \
	runtime/kernel/memory/file_base.c runtime/kernel/memory/file_base.h \
	runtime/kernel/memory/guru.c runtime/kernel/memory/guru.h \
	runtime/kernel/memory/memory.c \
	runtime/kernel/memory/untouched.c runtime/kernel/memory/untouched.h \
	runtime/kernel/memory/vmas.c runtime/kernel/memory/vmas.h \
	runtime/kernel/sources/netfilter.c \
	runtime/kernel/sources/process.c \
	runtime/kernel/sources/procfs.c \
	runtime/kernel/sources/source.c runtime/kernel/sources/source.h \
	runtime/kernel/sources/timer.c \
	runtime/kernel/sources/waiting.c runtime/kernel/sources/waiting.h \
	runtime/kernel/sources/event_fields.c runtime/kernel/sources/event_fields.h \
	runtime/kernel/sources/tracepoint.c \
	runtime/kernel/sources/watchpoint.c \
	runtime/kernel/sources/kprobes/call_room.c runtime/kernel/sources/kprobes/call_room.h \
	runtime/kernel/sources/kprobes/ftrace.c runtime/kernel/sources/kprobes/ftrace.h \
	runtime/kernel/sources/kprobes/group.c runtime/kernel/sources/kprobes/group.h \
	runtime/kernel/sources/kprobes/group_hit.h \
	runtime/kernel/sources/kprobes/kernel_code.c \
	runtime/kernel/sources/kprobes/kprobe.c runtime/kernel/sources/kprobes/kprobe.h \
	runtime/kernel/sources/kprobes/loops.c runtime/kernel/sources/kprobes/loops.h \
	runtime/kernel/sources/kprobes/module_padding.c \
	runtime/kernel/sources/kprobes/module_padding.h \
	runtime/kernel/sources/perf/counter.c \
	runtime/kernel/sources/perf/cpu_event.c runtime/kernel/sources/perf/cpu_event.h \
	runtime/kernel/sources/perf/encodings.c runtime/kernel/sources/perf/encodings.h \
	runtime/kernel/sources/perf/interrupted.h \
	runtime/kernel/sources/perf/perf.c runtime/kernel/sources/perf/perf.h \
	runtime/kernel/sources/uprobes/probed_file.c runtime/kernel/sources/uprobes/probed_file.h \
	runtime/kernel/sources/uprobes/semaphores.c runtime/kernel/sources/uprobes/semaphores.h \
	runtime/kernel/sources/uprobes/uprobe.c runtime/kernel/sources/uprobes/uprobe.h \
	runtime/kernel/sources/uprobes/uprobe_hit.c runtime/kernel/sources/uprobes/uprobe_hit.h \
	runtime/kernel/sources/uprobes/user_calls.c runtime/kernel/sources/uprobes/user_calls.h \
	runtime/kernel/sources/uprobes/user_returns.c \
	runtime/kernel/sources/uprobes/user_returns.h \
	runtime/kernel/sources/uprobes/user_unwind.c runtime/kernel/sources/uprobes/user_unwind.h \
	runtime/kernel/stacks/build_id.c runtime/kernel/stacks/build_id.h \
	runtime/kernel/stacks/images.c runtime/kernel/stacks/images.h \
	runtime/kernel/stacks/mapping_scan.c runtime/kernel/stacks/mapping_scan.h \
	runtime/kernel/stacks/mappings.c runtime/kernel/stacks/mappings.h \
	runtime/kernel/stacks/stack.c \
	runtime/kernel/stacks/symbols.c runtime/kernel/stacks/symbols.h \
	runtime/kernel/stacks/user_stack.c \
	runtime/kernel/support/deferred.c runtime/kernel/support/deferred.h \
	runtime/kernel/support/hook.c runtime/kernel/support/hook.h \
	runtime/kernel/support/loaded_module.h \
	runtime/kernel/support/prealloc.c runtime/kernel/support/prealloc.h \
	runtime/kernel/support/thread_data.c runtime/kernel/support/thread_data.h \
	runtime/kernel/syscalls/primitives.c \
	runtime/kernel/syscalls/syscall.c runtime/kernel/syscalls/syscall.h \
	runtime/kernel/tasks/pids.c runtime/kernel/tasks/pids.h \
	runtime/kernel/tasks/process_filter.c runtime/kernel/tasks/process_filter.h \
	runtime/kernel/tasks/process_walk.c runtime/kernel/tasks/process_walk.h \
	runtime/kernel/tasks/scope.c runtime/kernel/tasks/scope.h \
	runtime/kernel/tasks/threads.c runtime/kernel/tasks/threads.h

.PHONY: sparse
sparse: sonde-guest$(EXEEXT)
	@'$(abs_top_srcdir)/testsuite/sparse' ./sonde-guest
