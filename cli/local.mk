bin_PROGRAMS += sonde
sonde_SOURCES = \
	cli/command_words.c cli/command_words.h \
	cli/commands/builtin.c cli/commands/builtin.h \
	cli/commands/calls.c \
	cli/commands/cost.c cli/commands/cost.h \
	cli/commands/latency.c \
	cli/commands/mem.c \
	cli/commands/plan.c \
	cli/commands/profile.c \
	cli/commands/question.c \
	cli/commands/remarks.c \
	cli/commands/sampling.c cli/commands/sampling.h \
	cli/commands/search.c cli/commands/search.h \
	cli/commands/stat.c \
	cli/commands/subject.c cli/commands/subject.h \
	cli/commands/top.c \
	cli/commands/trial.c cli/commands/trial.h \
	cli/doc.c cli/doc.h \
	cli/doctor.c cli/doctor.h \
	cli/doctor_measure.c \
	cli/doctor_trial.c cli/doctor_trial.h \
	cli/doctor_user.c cli/doctor_user.h \
	cli/help.c \
	cli/main.c \
	cli/new_files.c cli/new_files.h \
	cli/option_values.c cli/option_values.h \
	cli/options.c cli/options.def cli/options.h \
	cli/script.c cli/script.h \
	cli/signing.c cli/signing.h \
	cli/signing_key.c cli/signing_key.h \
	cli/target.c cli/target.h
sonde_LDADD = \
	translator/libtranslator.a \
	translator/providers/libproviders.a \
	translator/build/libbuild.a \
	runtime/console/libconsole.a \
	runtime/guest/libguest.a \
	runtime/core/libcore.a \
	debuginfo/libdebuginfo.a \
	lang/liblang.a \
	lib/libutil.a \
	$(ELFUTILS_LIBS) $(LIBBPF_LIBS) $(LIBFFI_LIBS) $(COMPRESSION_LIBS) -lZydis

# Its inlined function must be known whatever the build's flags are.
pkglibexec_PROGRAMS += sonde-workload
sonde_workload_SOURCES = cli/commands/workload.c cli/commands/workload.h
sonde_workload_CFLAGS = $(AM_CFLAGS) -O2 -g

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/sonde
