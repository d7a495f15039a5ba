nobase_dist_pkgdata_DATA += \
	tapset/context/arguments.stp \
	tapset/context/calls.stp \
	tapset/context/clocks.stp \
	tapset/context/context.stp \
	tapset/context/lifecycle.stp \
	tapset/context/macros.stpm \
	tapset/context/notes.stp \
	tapset/context/probe_keys.stp \
	tapset/context/queues.stp \
	tapset/context/registers.stp \
	tapset/context/remote.stp \
	tapset/context/stack.stp \
	tapset/context/stack.stpm \
	tapset/context/stopwatch.stp \
	tapset/context/this.stp \
	tapset/context/this.stpm \
	tapset/context/user_stack.stp \
	tapset/kernel/events.stpm \
	tapset/kernel/interrupts.stp \
	tapset/kernel/livepatch.stp \
	tapset/kernel/perf.stp \
	tapset/kernel/perf_events.stp \
	tapset/kernel/syscalls.stp \
	tapset/kernel/tty.stp \
	tapset/memory/guru.stp \
	tapset/memory/kernel_memory.stp \
	tapset/memory/memory_use.stp \
	tapset/memory/user_numbers.stp \
	tapset/memory/user_strings.stp \
	tapset/memory/vm.stp \
	tapset/network/ip.stp \
	tapset/network/ip_mib.stp \
	tapset/network/netdev.stp \
	tapset/kernel/lsm.stp \
	tapset/network/xdp.stp \
	tapset/network/netfilter.stp \
	tapset/network/socket_events.stp \
	tapset/network/sockets.stp \
	tapset/network/sunrpc.stp \
	tapset/network/tcp.stp \
	tapset/network/tcp_mib.stp \
	tapset/network/udp.stp \
	tapset/output/input.stp \
	tapset/output/json.stp \
	tapset/output/json.stpm \
	tapset/output/json_metrics.stp \
	tapset/output/logging.stp \
	tapset/output/prometheus.stp \
	tapset/output/prometheus.stpm \
	tapset/output/speculation.stp \
	tapset/output/streams.stp \
	tapset/output/system.stp \
	tapset/storage/block.stp \
	tapset/storage/devices.stp \
	tapset/storage/nfs.stp \
	tapset/storage/nfs_versions.stp \
	tapset/storage/nfsd.stp \
	tapset/storage/paths.stp \
	tapset/storage/scsi.stp \
	tapset/storage/vfs.stp \
	tapset/tasks/cgroups.stp \
	tapset/tasks/cmdline.stp \
	tapset/tasks/cpu_time.stp \
	tapset/tasks/kprocess.stp \
	tapset/tasks/namespaces.stp \
	tapset/tasks/rlimits.stp \
	tapset/tasks/scheduler.stp \
	tapset/tasks/signal_events.stp \
	tapset/tasks/signals.stp \
	tapset/tasks/target_set.stp \
	tapset/tasks/target_set_report.stp \
	tapset/tasks/tasks.stp \
	tapset/tasks/tasks.stpm \
	tapset/tasks/wait_status.stp \
	tapset/text/ansi.stp \
	tapset/text/byte_order.stp \
	tapset/text/dates.stp \
	tapset/text/errno.stp \
	tapset/text/float.stp \
	tapset/text/indent.stp \
	tapset/text/libc.stp \
	tapset/text/random.stp \
	tapset/text/regex.stp \
	tapset/text/strings.stp \
	tapset/text/units.stp

# The tests of the primitives behind these, which need no run around them.
check_PROGRAMS += testsuite/unit/float testsuite/unit/format testsuite/unit/regex \
	testsuite/unit/strings
check_LIBRARIES += testsuite/unit/libtext.a
testsuite_unit_libtext_a_SOURCES = runtime/core/stats/chart.c runtime/core/text/decimal.c \
	runtime/core/text/float.c runtime/core/text/format.c runtime/core/text/regex.c runtime/core/text/string.c \
	runtime/core/text/text.c translator/regex.c testsuite/unit/handler.h
text_test_cflags = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
text_test_libs = testsuite/unit/libtext.a lib/libutil.a
testsuite_unit_libtext_a_CFLAGS = $(text_test_cflags)
testsuite_unit_float_CFLAGS = $(text_test_cflags)
testsuite_unit_float_LDADD = $(text_test_libs) $(CMOCKA_LIBS) -lm
testsuite_unit_format_CFLAGS = $(text_test_cflags)
testsuite_unit_format_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
testsuite_unit_regex_CFLAGS = $(text_test_cflags)
testsuite_unit_regex_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
testsuite_unit_strings_CFLAGS = $(text_test_cflags)
testsuite_unit_strings_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
