# What runs inside probed programs. The agent has a copy too, for the core that is linked into it.
inside_sources = \
	runtime/user/inside/calls.c \
	runtime/user/inside/clock.c \
	runtime/user/inside/counters.c \
	runtime/user/inside/hit.c \
	runtime/user/inside/image_map.h \
	runtime/user/inside/inside.h \
	runtime/user/inside/leaps.c \
	runtime/user/inside/memory.c \
	runtime/user/inside/notes.c \
	runtime/user/inside/off_cpu.c \
	runtime/user/inside/output.c \
	runtime/user/inside/origins.c \
	runtime/user/inside/preemption.c \
	runtime/user/inside/primitives.c \
	runtime/user/inside/request.h \
	runtime/user/inside/requests.c \
	runtime/user/inside/sample.h \
	runtime/user/inside/signals.c \
	runtime/user/inside/snapshot.h \
	runtime/user/inside/stack.c \
	runtime/user/inside/stack_key.c \
	runtime/user/inside/vcpus.c runtime/user/inside/vcpus.h \
	runtime/user/inside/cpu/registers.h

noinst_LIBRARIES += runtime/user/libuser.a
runtime_user_libuser_a_SOURCES = $(inside_sources) \
	runtime/user/cpu.h \
	runtime/user/host.c \
	runtime/user/image.c \
	runtime/user/images.c runtime/user/images.h \
	runtime/user/inside_image.S \
	runtime/user/processes.c \
	runtime/user/timers.c \
	runtime/user/user.h \
	runtime/user/common/encoding.c runtime/user/common/encoding.h \
	runtime/user/common/events.c runtime/user/common/events.h \
	runtime/user/common/proc.c runtime/user/common/proc.h \
	runtime/user/common/run.h \
	runtime/user/common/space.c runtime/user/common/space.h \
	runtime/user/tracer/attach.c \
	runtime/user/tracer/counters.c \
	runtime/user/tracer/cpu.h \
	runtime/user/tracer/descriptors.c \
	runtime/user/tracer/enter.c \
	runtime/user/tracer/filters.c \
	runtime/user/tracer/fire.c \
	runtime/user/tracer/handlers.c \
	runtime/user/tracer/images.c \
	runtime/user/tracer/layouts.c \
	runtime/user/tracer/leave.c \
	runtime/user/tracer/life.c \
	runtime/user/tracer/main.c \
	runtime/user/tracer/memory.c \
	runtime/user/tracer/notice.h \
	runtime/user/tracer/park.c \
	runtime/user/tracer/requests.c \
	runtime/user/tracer/resume.c \
	runtime/user/tracer/room.c \
	runtime/user/tracer/rseq.c \
	runtime/user/tracer/sleeps.c \
	runtime/user/tracer/stops.c \
	runtime/user/tracer/task.c \
	runtime/user/tracer/threads.c \
	runtime/user/tracer/timeouts.c \
	runtime/user/tracer/traced_calls.c \
	runtime/user/tracer/tracer.h \
	runtime/user/tracer/waits.c \
	runtime/user/tracer/watchdog.c \
	runtime/user/tracer/patching/arm.c \
	runtime/user/tracer/patching/code_in_use.c \
	runtime/user/tracer/patching/detours.c \
	runtime/user/tracer/patching/edits.c \
	runtime/user/tracer/patching/elf.c \
	runtime/user/tracer/patching/files.c \
	runtime/user/tracer/patching/patch.h \
	runtime/user/tracer/patching/plan.c \
	runtime/user/tracer/sampling/kernel_names.c \
	runtime/user/tracer/sampling/python.h \
	runtime/user/tracer/sampling/python_catchers.c \
	runtime/user/tracer/sampling/python_copy.c \
	runtime/user/tracer/sampling/regions.c \
	runtime/user/tracer/sampling/rings.c \
	runtime/user/tracer/sampling/by_thread.h \
	runtime/user/tracer/sampling/frame_pointer.c \
	runtime/user/tracer/sampling/sleepers.c \
	runtime/user/tracer/sampling/wall.c runtime/user/tracer/sampling/wall.h \
	runtime/user/tracer/sampling/sampled_process.c \
	runtime/user/tracer/sampling/sampled_threads.c \
	runtime/user/tracer/sampling/samplers.c runtime/user/tracer/sampling/samplers.h \
	runtime/user/tracer/sampling/samples.c

if CPU_X86_64
inside_sources += \
	runtime/user/inside/cpu/x86_64/entry.S \
	runtime/user/inside/cpu/x86_64/port_registers.h \
	runtime/user/inside/cpu/x86_64/registers.c
runtime_user_libuser_a_SOURCES += \
	runtime/user/cpu/x86_64/image.c \
	runtime/user/tracer/cpu/x86_64/code_map.c \
	runtime/user/tracer/cpu/x86_64/frame_size.c \
	runtime/user/tracer/cpu/x86_64/decode.h \
	runtime/user/tracer/cpu/x86_64/injection.c \
	runtime/user/tracer/cpu/x86_64/registers.c \
	runtime/user/tracer/cpu/x86_64/syscall_sites.c \
	runtime/user/tracer/cpu/x86_64/trampolines.c
inside_port_cflags = -mgeneral-regs-only -fcf-protection=none
endif
EXTRA_DIST += runtime/user/inside/cpu/x86_64/string.S

# No flag of the user's may reach this: it can rely on no library, and touch no vector register.
inside_cflags = -O2 -flto -flto-partition=none -fPIC -ffreestanding -fno-stack-protector \
	-fno-semantic-interposition -fasynchronous-unwind-tables -fno-strict-aliasing \
	-U_FORTIFY_SOURCE $(inside_port_cflags)
inside_ldflags = -shared -nostdlib -Wl,-Bsymbolic,-z,norelro,--gc-sections,--eh-frame-hdr \
	-Wl,--version-script=$(srcdir)/runtime/user/inside/exports

runtime/user/inside.so: $(core_sources) $(inside_sources) runtime/user/inside/cpu/$(CPU)/string.S \
		$(wildcard $(srcdir)/runtime/abi/*) runtime/user/inside/exports
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -iquote $(srcdir) $(port_cppflags) $(AM_CFLAGS) \
		$(inside_cflags) $(inside_ldflags) -o $@ $(filter %.c %.S,$^)

runtime/user/inside_image.$(OBJEXT): runtime/user/inside.so

CLEANFILES += runtime/user/inside.so
EXTRA_DIST += runtime/user/inside/exports
