noinst_LIBRARIES += console/libconsole.a
console_libconsole_a_SOURCES = \
	console/merge.c console/merge.h \
	console/output.c console/output.h \
	console/reporter.c console/reporter.h \
	console/senders.c console/senders.h \
	console/stop.c console/stop.h \
	console/fleet/fleet.c console/fleet/fleet.h \
	console/fleet/junction.c console/fleet/junction.h \
	console/fleet/member.c console/fleet/member.h \
	console/flight/holdings.c console/flight/holdings.h \
	console/flight/keeper.c console/flight/keeper.h \
	console/flight/protocol.h \
	console/flight/reader.c console/flight/reader.h \
	console/flight/ring.c console/flight/ring.h \
	console/flight/sockets.c console/flight/sockets.h \
	console/format/export.c console/format/export.h \
	console/format/flame_graph_script.S \
	console/format/format.c console/format/format.h \
	console/format/json.c console/format/json.h \
	console/format/listing.h \
	console/format/pprof.c \
	console/format/sheet.c console/format/sheet.h \
	console/format/source.c \
	console/format/stack_text.c \
	console/format/svg.c \
	console/format/text.c console/format/text.h \
	console/format/timeline.c console/format/timeline.h \
	console/format/trace_event.c \
	console/format/tree.c \
	console/format/xml.c \
	console/live/calls.c console/live/calls.h \
	console/live/channel.c console/live/channel.h \
	console/live/decoder.c console/live/decoder.h \
	console/live/feed.c console/live/feed.h \
	console/live/gate.h \
	console/live/image_rules.c \
	console/live/image_table.c \
	console/live/images.c console/live/images.h \
	console/live/input.c console/live/input.h \
	console/live/jit.c console/live/jit.h \
	console/live/jit_process.c console/live/jit_process.h \
	console/live/late_sites.c console/live/late_sites.h \
	console/live/module.c console/live/module.h \
	console/live/old_returns.c console/live/old_returns.h \
	console/live/opening.c console/live/opening.h \
	console/live/problems.c console/live/problems.h \
	console/live/record_queue.h \
	console/live/spool.c console/live/spool.h \
	console/live/run.c console/live/run.h \
	console/live/setup.c console/live/setup.h \
	console/live/sources.c console/live/sources.h \
	console/live/symbolizer.c console/live/symbolizer.h \
	console/live/tables.c \
	console/metrics/labels.c console/metrics/labels.h \
	console/metrics/metrics.c console/metrics/metrics.h \
	console/metrics/server.c console/metrics/server.h \
	console/recording/chunks.c console/recording/chunks.h \
	console/recording/layout.h \
	console/recording/recorder.c console/recording/recorder.h \
	console/recording/recording.c console/recording/recording.h \
	console/recording/replay.c console/recording/replay.h \
	console/report/backlog.c console/report/backlog.h \
	console/report/calls.c \
	console/report/diff.c console/report/diff.h \
	console/report/latency.c \
	console/report/heap.c console/report/heap.h \
	console/report/lock_frames.c console/report/lock_frames.h \
	console/report/locks.c \
	console/report/mem.c \
	console/report/outliers.c console/report/outliers.h \
	console/report/parts.c console/report/parts.h \
	console/report/callers.c console/report/callers.h \
	console/report/profile.c \
	console/report/wall.c \
	console/report/report.c console/report/report.h \
	console/report/sampling.c console/report/sampling.h \
	console/report/stat.c \
	console/report/table.c \
	console/report/top.c \
	console/report/trace.c \
	console/rows/bytes.h \
	console/rows/facts.h \
	console/rows/graph.c console/rows/graph.h \
	console/rows/row.c console/rows/row.h \
	console/rows/row_type.c \
	console/rows/statistic.c console/rows/statistic.h \
	console/rows/tally.c console/rows/tally.h

console_libconsole_a_CCASFLAGS = $(AM_CCASFLAGS) -Wa,-I$(srcdir)

console/format/libconsole_a-flame_graph_script.$(OBJEXT): console/format/flame_graph.js
EXTRA_DIST += console/format/flame_graph.js

pkglibexec_PROGRAMS += sonde-serve
sonde_serve_SOURCES = console/metrics/serve.c
sonde_serve_LDADD = lib/libutil.a $(MICROHTTPD_LIBS)

check_PROGRAMS += testsuite/unit/console
testsuite_unit_console_SOURCES = \
	console/format/json.c \
	console/format/sheet.c \
	console/format/stack_text.c \
	console/format/text.c \
	console/live/calls.c \
	console/live/decoder.c \
	console/live/module.c \
	console/live/tables.c \
	console/rows/row.c \
	console/rows/row_type.c \
	console/rows/statistic.c \
	lib/elf/buffer.c \
	runtime/core/stats/chart.c \
	runtime/core/text/format.c \
	testsuite/unit/console.c
testsuite_unit_console_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_console_LDADD = lib/libutil.a $(LIBFFI_LIBS) $(CMOCKA_LIBS)
