nobase_dist_pkgdata_DATA += \
	tapset/ansi.stp \
	tapset/arguments.stp \
	tapset/block.stp \
	tapset/byte_order.stp \
	tapset/calls.stp \
	tapset/clocks.stp \
	tapset/cmdline.stp \
	tapset/context.stp \
	tapset/cpu_time.stp \
	tapset/dates.stp \
	tapset/devices.stp \
	tapset/errno.stp \
	tapset/events.stpm \
	tapset/float.stp \
	tapset/guru.stp \
	tapset/indent.stp \
	tapset/input.stp \
	tapset/interrupts.stp \
	tapset/ip.stp \
	tapset/ip_mib.stp \
	tapset/json.stp \
	tapset/json.stpm \
	tapset/json_metrics.stp \
	tapset/kernel_memory.stp \
	tapset/kprocess.stp \
	tapset/libc.stp \
	tapset/lifecycle.stp \
	tapset/logging.stp \
	tapset/macros.stpm \
	tapset/memory_use.stp \
	tapset/namespaces.stp \
	tapset/netdev.stp \
	tapset/netfilter.stp \
	tapset/nfs.stp \
	tapset/nfsd.stp \
	tapset/paths.stp \
	tapset/perf.stp \
	tapset/perf_events.stp \
	tapset/probe_keys.stp \
	tapset/prometheus.stp \
	tapset/prometheus.stpm \
	tapset/queues.stp \
	tapset/random.stp \
	tapset/regex.stp \
	tapset/registers.stp \
	tapset/rlimits.stp \
	tapset/scheduler.stp \
	tapset/scsi.stp \
	tapset/signal_events.stp \
	tapset/signals.stp \
	tapset/socket_events.stp \
	tapset/sockets.stp \
	tapset/speculation.stp \
	tapset/stack.stp \
	tapset/stack.stpm \
	tapset/stopwatch.stp \
	tapset/strings.stp \
	tapset/sunrpc.stp \
	tapset/syscalls.stp \
	tapset/system.stp \
	tapset/target_set.stp \
	tapset/target_set_report.stp \
	tapset/tasks.stp \
	tapset/tasks.stpm \
	tapset/tcp.stp \
	tapset/tcp_mib.stp \
	tapset/this.stp \
	tapset/this.stpm \
	tapset/tty.stp \
	tapset/udp.stp \
	tapset/units.stp \
	tapset/user_numbers.stp \
	tapset/user_stack.stp \
	tapset/user_strings.stp \
	tapset/vfs.stp \
	tapset/vm.stp

# The tests of the primitives behind these, which need no run around them.
check_PROGRAMS += testsuite/unit/float testsuite/unit/format testsuite/unit/regex \
	testsuite/unit/strings
check_LIBRARIES += testsuite/unit/libtext.a
testsuite_unit_libtext_a_SOURCES = runtime/core/chart.c runtime/core/decimal.c \
	runtime/core/float.c runtime/core/format.c runtime/core/regex.c runtime/core/string.c \
	runtime/core/text.c translator/regex.c testsuite/unit/handler.h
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
