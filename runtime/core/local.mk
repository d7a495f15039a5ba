# Every .c file here goes into every runtime. The kernel's is compiled on the user's machine.
generic_core_sources = \
	runtime/core/base.h \
	runtime/core/core.h \
	runtime/core/host.h \
	runtime/core/search.h \
	runtime/core/calls/call_stack.c runtime/core/calls/call_stack.h \
	runtime/core/calls/call_stack_state.h \
	runtime/core/calls/slot_table.h \
	runtime/core/calls/user_call.h \
	runtime/core/cpu/unwind.h \
	runtime/core/events/event.c runtime/core/events/event.h \
	runtime/core/events/event_record.c runtime/core/events/event_record.h \
	runtime/core/events/sample.c \
	runtime/core/events/syscall_table.c runtime/core/events/syscall_table.h \
	runtime/core/globals/globals.c runtime/core/globals/globals.h \
	runtime/core/globals/keys.h \
	runtime/core/globals/lock.c runtime/core/globals/lock.h \
	runtime/core/globals/map.c \
	runtime/core/globals/patience.c \
	runtime/core/globals/pool.c runtime/core/globals/pool.h \
	runtime/core/globals/reserve.c runtime/core/globals/reserve.h \
	runtime/core/globals/shards.c runtime/core/globals/shards.h \
	runtime/core/globals/sort.c \
	runtime/core/globals/table.c runtime/core/globals/table.h \
	runtime/core/output/news.c \
	runtime/core/output/print.c \
	runtime/core/output/reader.c \
	runtime/core/output/record.c runtime/core/output/record.h \
	runtime/core/output/ring.c runtime/core/output/ring.h \
	runtime/core/python/chain.c \
	runtime/core/python/code.c \
	runtime/core/python/interleave.c \
	runtime/core/python/interpreter.c runtime/core/python/interpreter.h \
	runtime/core/python/layouts.def \
	runtime/core/python/places.c runtime/core/python/places.h \
	runtime/core/python/python.h \
	runtime/core/python/walk.h \
	runtime/core/python/witness.c \
	runtime/core/run/control.c \
	runtime/core/run/error.c runtime/core/run/error.h \
	runtime/core/run/hit.c \
	runtime/core/run/input.c runtime/core/run/input.h \
	runtime/core/run/overload.c runtime/core/run/overload.h \
	runtime/core/run/recover.c \
	runtime/core/run/run.c runtime/core/run/run.h \
	runtime/core/run/setup.c \
	runtime/core/run/site.c \
	runtime/core/run/site_table.c \
	runtime/core/run/site_text.c \
	runtime/core/stacks/bulk.h \
	runtime/core/stacks/cursor.c runtime/core/stacks/cursor.h \
	runtime/core/stacks/eh_frame.c runtime/core/stacks/eh_frame.h \
	runtime/core/stacks/image.c runtime/core/stacks/image.h \
	runtime/core/stacks/stack.c runtime/core/stacks/stack.h \
	runtime/core/stacks/symbol.c runtime/core/stacks/symbol.h \
	runtime/core/stacks/thread_local.c \
	runtime/core/stacks/unwind.c runtime/core/stacks/unwind.h \
	runtime/core/stacks/user_stack.c runtime/core/stacks/user_stack.h \
	runtime/core/stats/chart.c \
	runtime/core/stats/percentile.c \
	runtime/core/stats/scale.h \
	runtime/core/stats/stat.c \
	runtime/core/stats/stats.h \
	runtime/core/stats/variance.c \
	runtime/core/text/cmdline.c \
	runtime/core/text/decimal.c \
	runtime/core/text/float.c runtime/core/text/float.h \
	runtime/core/text/format.c runtime/core/text/format.h \
	runtime/core/text/memory.c \
	runtime/core/text/names.c \
	runtime/core/text/regex.c \
	runtime/core/text/sink.h \
	runtime/core/text/string.c \
	runtime/core/text/text.c runtime/core/text/text.h

core_x86_64_sources = \
	runtime/core/cpu/x86_64/port_compat_syscalls.def \
	runtime/core/cpu/x86_64/port_syscalls.def \
	runtime/core/cpu/x86_64/port_unwind.h \
	runtime/core/cpu/x86_64/port_uprobe.h \
	runtime/core/cpu/x86_64/registers.c runtime/core/cpu/x86_64/registers.h

# Every port is installed, since a module may be built for another CPU.
nobase_dist_pkgdata_DATA += $(generic_core_sources) $(core_x86_64_sources)

core_sources = $(generic_core_sources)
if CPU_X86_64
core_sources += $(core_x86_64_sources)
endif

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
testsuite_unit_unwind_SOURCES = testsuite/unit/unwind.c runtime/core/stacks/cursor.c \
	runtime/core/python/interpreter.c runtime/core/stacks/eh_frame.c \
	runtime/core/stacks/image.c runtime/core/stacks/unwind.c
testsuite_unit_unwind_CFLAGS = $(rig_cflags)
testsuite_unit_unwind_LDADD = lib/libutil.a $(CMOCKA_LIBS)
