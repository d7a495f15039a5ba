# What runs inside probed programs. The agent has a copy too, for the core that is linked into it.
inside_sources = \
	runtime/user/inside/absence.c \
	runtime/user/inside/atlas.h \
	runtime/user/inside/calls.c \
	runtime/user/inside/clock.c \
	runtime/user/inside/counters.c \
	runtime/user/inside/entry_x86_64.S \
	runtime/user/inside/hit.c \
	runtime/user/inside/inside.h \
	runtime/user/inside/memory.c \
	runtime/user/inside/primitives.c \
	runtime/user/inside/sample.h \
	runtime/user/inside/stack.c \
	runtime/user/inside/x86_64.c runtime/user/inside/x86_64.h

noinst_LIBRARIES += runtime/user/libuser.a
runtime_user_libuser_a_SOURCES = $(inside_sources) \
	runtime/user/cpu.h \
	runtime/user/encoding.c runtime/user/encoding.h \
	runtime/user/events.c runtime/user/events.h \
	runtime/user/host.c \
	runtime/user/image.c \
	runtime/user/images.c runtime/user/images.h \
	runtime/user/inside_image.S \
	runtime/user/proc.c runtime/user/proc.h \
	runtime/user/processes.c \
	runtime/user/space.c runtime/user/space.h \
	runtime/user/timers.c \
	runtime/user/user.h \
	runtime/user/x86_64.c \
	runtime/user/tracer/arm.c \
	runtime/user/tracer/attach.c \
	runtime/user/tracer/code_in_use.c \
	runtime/user/tracer/counters.c \
	runtime/user/tracer/cpu.h \
	runtime/user/tracer/decode_x86_64.h \
	runtime/user/tracer/descriptors.c \
	runtime/user/tracer/elf.c \
	runtime/user/tracer/enter.c \
	runtime/user/tracer/files.c \
	runtime/user/tracer/finish.c \
	runtime/user/tracer/fire.c \
	runtime/user/tracer/images.c \
	runtime/user/tracer/kernel_names.c \
	runtime/user/tracer/landings_x86_64.c \
	runtime/user/tracer/life.c \
	runtime/user/tracer/main.c \
	runtime/user/tracer/memory.c \
	runtime/user/tracer/news.h \
	runtime/user/tracer/park.c \
	runtime/user/tracer/patch.h \
	runtime/user/tracer/patch_x86_64.c \
	runtime/user/tracer/plan.c \
	runtime/user/tracer/regions.c \
	runtime/user/tracer/registers_x86_64.c \
	runtime/user/tracer/rings.c \
	runtime/user/tracer/rseq.c \
	runtime/user/tracer/sampled_process.c \
	runtime/user/tracer/sampled_threads.c \
	runtime/user/tracer/samplers.c runtime/user/tracer/samplers.h \
	runtime/user/tracer/samples.c \
	runtime/user/tracer/stops.c \
	runtime/user/tracer/survey.c \
	runtime/user/tracer/task.c \
	runtime/user/tracer/tracer.h \
	runtime/user/tracer/waits.c

# No flag of the user's may reach this: it can rely on no library, and touch no vector register.
inside_cflags = -O2 -flto -flto-partition=none -fPIC -ffreestanding -mgeneral-regs-only -fno-stack-protector \
	-fcf-protection=none -fno-semantic-interposition -fno-asynchronous-unwind-tables \
	-fno-strict-aliasing -U_FORTIFY_SOURCE
inside_ldflags = -shared -nostdlib -Wl,-Bsymbolic,-z,norelro,--gc-sections \
	-Wl,--version-script=$(srcdir)/runtime/user/inside/exports

runtime/user/inside.so: $(core_sources) $(inside_sources) runtime/user/inside/string_x86_64.S \
		$(wildcard $(srcdir)/runtime/abi/*) runtime/user/inside/exports
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -iquote $(srcdir) $(AM_CFLAGS) $(inside_cflags) \
		$(inside_ldflags) -o $@ $(filter %.c %.S,$^)

runtime/user/inside_image.$(OBJEXT): runtime/user/inside.so

CLEANFILES += runtime/user/inside.so
EXTRA_DIST += runtime/user/inside/exports runtime/user/inside/string_x86_64.S
