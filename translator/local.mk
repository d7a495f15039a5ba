noinst_LIBRARIES += translator/libtranslator.a
translator_libtranslator_a_SOURCES = \
	translator/access.c \
	translator/address.c translator/address.h \
	translator/backend.c translator/backend.h \
	translator/bind.c \
	translator/bursts.c \
	translator/calls.c \
	translator/check.c \
	translator/counters.c \
	translator/display.c \
	translator/dump.c \
	translator/early_filter.c \
	translator/embedded.c translator/embedded.h \
	translator/entry.c \
	translator/expand.c \
	translator/fields.c \
	translator/fold.c \
	translator/foreign.c translator/foreign.h \
	translator/foreign_files.c translator/foreign_files.h \
	translator/inventory.c \
	translator/keys.c \
	translator/library.c translator/library.h \
	translator/limits.c translator/limits.h \
	translator/list.c \
	translator/locks.c \
	translator/look_ahead.c \
	translator/match.c translator/match.h \
	translator/passes.h \
	translator/primitives.c \
	translator/prints.c \
	translator/retired_aliases.c translator/retired_aliases.h \
	translator/program.c translator/program.h \
	translator/prune.c \
	translator/regex.c translator/regex.h \
	translator/rows.c \
	translator/samples.c \
	translator/stats.c \
	translator/syscall_aliases.c translator/syscall_aliases.h \
	translator/target.h \
	translator/timing.c \
	translator/translate.c translator/translator.h \
	translator/types.c \
	translator/values/bits.c \
	translator/values/chain.c \
	translator/values/counted.c \
	translator/values/enums.c \
	translator/values/lower.c \
	translator/values/make.c \
	translator/values/objects.c \
	translator/values/pretty.c \
	translator/values/scope.c \
	translator/values/specialize.c \
	translator/values/store.c \
	translator/values/value.c \
	translator/values/values.h \
	translator/emit/emitter.h \
	translator/emit/manifest.c translator/emit/manifest.h \
	translator/emit/record.c \
	translator/emit/rules.c \
	translator/emit/bpf/emit.h \
	translator/emit/bpf/expr.c \
	translator/emit/bpf/function.c \
	translator/emit/bpf/lvalue.c \
	translator/emit/bpf/module.c \
	translator/emit/bpf/print.c \
	translator/emit/bpf/script.c \
	translator/emit/bpf/steps.c \
	translator/emit/bpf/stmt.c \
	translator/emit/c/callbacks.c \
	translator/emit/c/embedded.c \
	translator/emit/c/emit.h \
	translator/emit/c/expr.c \
	translator/emit/c/function.c \
	translator/emit/c/lvalue.c \
	translator/emit/c/print.c \
	translator/emit/c/script.c \
	translator/emit/c/stmt.c \
	translator/emit/c/writer.c

check_PROGRAMS += testsuite/unit/backends
testsuite_unit_backends_SOURCES = testsuite/unit/backends.c translator/backend.c
testsuite_unit_backends_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_backends_LDADD = lib/libutil.a $(CMOCKA_LIBS)
