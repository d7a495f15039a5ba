bin_PROGRAMS += sonde
sonde_SOURCES = \
	cli/main.c \
	cli/commands/beneath.c cli/commands/beneath.h \
	cli/commands/builtin.c cli/commands/builtin.h \
	cli/commands/doc.c cli/commands/doc.h \
	cli/commands/heap.c cli/commands/heap.h \
	cli/commands/plan.c cli/commands/plan.h \
	cli/commands/report.c cli/commands/report.h \
	cli/commands/search.c cli/commands/search.h \
	cli/commands/subject.c cli/commands/subject.h \
	cli/doctor/doctor.c cli/doctor/doctor.h \
	cli/doctor/measure.c \
	cli/doctor/trial.c cli/doctor/trial.h \
	cli/doctor/user.c cli/doctor/user.h \
	cli/options/commands.c cli/options/commands.h \
	cli/options/examples.c \
	cli/options/fleet.c \
	cli/options/flight.c \
	cli/options/habits.c \
	cli/options/help.c \
	cli/options/operands.c \
	cli/options/options.c \
	cli/options/options.def \
	cli/options/options.h \
	cli/options/question.c \
	cli/options/refusals.c \
	cli/options/stap.c \
	cli/options/staprun.c \
	cli/options/values.c cli/options/values.h \
	cli/run/command_words.c cli/run/command_words.h \
	cli/run/cost.c cli/run/cost.h \
	cli/run/flight.c cli/run/flight.h \
	cli/run/job.c cli/run/job.h \
	cli/run/new_files.c cli/run/new_files.h \
	cli/run/remote.c cli/run/remote.h \
	cli/run/scope.c cli/run/scope.h \
	cli/run/script.c cli/run/script.h \
	cli/run/settings.c cli/run/settings.h \
	cli/run/signing.c cli/run/signing.h \
	cli/run/signing_key.c cli/run/signing_key.h \
	cli/run/sysroot.c cli/run/sysroot.h \
	cli/run/trial.c cli/run/trial.h
sonde_LDADD = \
	translator/libtranslator.a \
	translator/providers/libproviders.a \
	translator/build/libbuild.a \
	console/libconsole.a \
	runtime/core/libcore.a \
	debuginfo/libdebuginfo.a \
	lang/liblang.a \
	machine/libmachine.a \
	lib/libutil.a \
	$(ELFUTILS_LIBS) $(LIBBPF_LIBS) $(LIBFFI_LIBS) $(COMPRESSION_LIBS) -lZydis

# Its inlined function must be known whatever the build's flags are.
pkglibexec_PROGRAMS += sonde-workload
sonde_workload_SOURCES = cli/run/workload.c cli/run/workload.h
sonde_workload_SOURCES += cli/run/workload_locks.c
sonde_workload_CFLAGS = $(AM_CFLAGS) -O2 -g

dist_pkglibexec_SCRIPTS = cli/stap-merge

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/sonde
