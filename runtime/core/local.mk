# Every .c file here goes into both runtimes. The kernel's is compiled on the user's machine.
core_sources = \
	runtime/core/base.h \
	runtime/core/chart.c \
	runtime/core/cmdline.c \
	runtime/core/control.c \
	runtime/core/core.h \
	runtime/core/cursor.c \
	runtime/core/cursor.h \
	runtime/core/decimal.c \
	runtime/core/eh_frame.c \
	runtime/core/eh_frame.h \
	runtime/core/error.c \
	runtime/core/error.h \
	runtime/core/event.c \
	runtime/core/event.h \
	runtime/core/float.c \
	runtime/core/float.h \
	runtime/core/format.c \
	runtime/core/format.h \
	runtime/core/globals.c \
	runtime/core/globals.h \
	runtime/core/hit.c \
	runtime/core/host.h \
	runtime/core/image.c \
	runtime/core/image.h \
	runtime/core/input.c \
	runtime/core/input.h \
	runtime/core/lock.c \
	runtime/core/lock.h \
	runtime/core/map.c \
	runtime/core/memory.c \
	runtime/core/names.c \
	runtime/core/nest.c \
	runtime/core/nest.h \
	runtime/core/nest_state.h \
	runtime/core/overload.c \
	runtime/core/overload.h \
	runtime/core/percentile.c \
	runtime/core/pool.c \
	runtime/core/pool.h \
	runtime/core/print.c \
	runtime/core/reader.c \
	runtime/core/record.c \
	runtime/core/record.h \
	runtime/core/regex.c \
	runtime/core/registers_x86_64.c \
	runtime/core/registers_x86_64.h \
	runtime/core/reserve.c \
	runtime/core/reserve.h \
	runtime/core/ring.c \
	runtime/core/ring.h \
	runtime/core/roster.h \
	runtime/core/run.c \
	runtime/core/run.h \
	runtime/core/sample.c \
	runtime/core/search.h \
	runtime/core/setup.c \
	runtime/core/shards.c \
	runtime/core/shards.h \
	runtime/core/sink.h \
	runtime/core/site.c \
	runtime/core/site_table.c \
	runtime/core/site_text.c \
	runtime/core/sort.c \
	runtime/core/stack.c \
	runtime/core/stack.h \
	runtime/core/stat.c \
	runtime/core/stats.h \
	runtime/core/string.c \
	runtime/core/symbol.c \
	runtime/core/symbol.h \
	runtime/core/syscall_table.c \
	runtime/core/syscall_table.h \
	runtime/core/table.c \
	runtime/core/table.h \
	runtime/core/text.c \
	runtime/core/text.h \
	runtime/core/thread_local.c \
	runtime/core/unwind.c \
	runtime/core/unwind.h \
	runtime/core/unwind_x86_64.h \
	runtime/core/user_stack.c \
	runtime/core/user_stack.h \
	runtime/core/variance.c

nobase_dist_pkgdata_DATA += $(core_sources)

noinst_LIBRARIES += runtime/core/libcore.a
runtime_core_libcore_a_SOURCES = $(core_sources)
runtime_core_libcore_a_CFLAGS = $(AM_CFLAGS) -fPIC -fno-semantic-interposition

check_LIBRARIES += testsuite/unit/librig.a
testsuite_unit_librig_a_SOURCES = $(core_sources) testsuite/unit/core/rig.c testsuite/unit/core/rig.h
rig_cflags = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS) -pthread
rig_libs = testsuite/unit/librig.a $(CMOCKA_LIBS)
testsuite_unit_librig_a_CFLAGS = $(rig_cflags)

check_PROGRAMS += testsuite/unit/maps testsuite/unit/messages testsuite/unit/rings \
	testsuite/unit/runs testsuite/unit/shards testsuite/unit/statistics
testsuite_unit_maps_CFLAGS = $(rig_cflags)
testsuite_unit_maps_LDADD = $(rig_libs)
testsuite_unit_messages_CFLAGS = $(rig_cflags)
testsuite_unit_messages_LDADD = $(rig_libs)
testsuite_unit_rings_CFLAGS = $(rig_cflags)
testsuite_unit_rings_LDADD = $(rig_libs)
testsuite_unit_runs_CFLAGS = $(rig_cflags)
testsuite_unit_runs_LDADD = $(rig_libs)
testsuite_unit_shards_CFLAGS = $(rig_cflags)
testsuite_unit_shards_LDADD = $(rig_libs)
testsuite_unit_statistics_CFLAGS = $(rig_cflags)
testsuite_unit_statistics_LDADD = $(rig_libs)

check_PROGRAMS += testsuite/unit/unwind
testsuite_unit_unwind_SOURCES = testsuite/unit/unwind.c runtime/core/cursor.c \
	runtime/core/eh_frame.c \
	runtime/core/image.c runtime/core/unwind.c
testsuite_unit_unwind_CFLAGS = $(rig_cflags)
testsuite_unit_unwind_LDADD = lib/libutil.a $(CMOCKA_LIBS)
