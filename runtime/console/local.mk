noinst_LIBRARIES += runtime/console/libconsole.a
runtime_console_libconsole_a_SOURCES = \
	runtime/console/calls.c runtime/console/calls.h \
	runtime/console/console.c runtime/console/console.h \
	runtime/console/input.c runtime/console/input.h \
	runtime/console/format.h \
	runtime/console/image_rules.c \
	runtime/console/image_table.c \
	runtime/console/images.c runtime/console/images.h \
	runtime/console/json.c \
	runtime/console/late_sites.c runtime/console/late_sites.h \
	runtime/console/listener.h \
	runtime/console/channel.c runtime/console/channel.h \
	runtime/console/module.c runtime/console/module.h \
	runtime/console/output.c runtime/console/output.h \
	runtime/console/print.c runtime/console/print.h \
	runtime/console/problems.c runtime/console/problems.h \
	runtime/console/report/export.c runtime/console/report/export.h \
	runtime/console/report/flame_graph_script.S \
	runtime/console/report/graph.c runtime/console/report/graph.h \
	runtime/console/report/listing.h \
	runtime/console/report/pprof.c \
	runtime/console/report/sheet.c runtime/console/report/sheet.h \
	runtime/console/report/source.c \
	runtime/console/report/svg.c \
	runtime/console/report/tally.c runtime/console/report/tally.h \
	runtime/console/report/tree.c \
	runtime/console/report/xml.c \
	runtime/console/setup.c runtime/console/setup.h \
	runtime/console/stack.c runtime/console/stack.h \
	runtime/console/stop.c runtime/console/stop.h \
	runtime/console/tables.c \
	runtime/console/text.c

runtime_console_libconsole_a_CCASFLAGS = $(AM_CCASFLAGS) -Wa,-I$(srcdir)

runtime/console/report/libconsole_a-flame_graph_script.$(OBJEXT): runtime/console/report/flame_graph.js
EXTRA_DIST += runtime/console/report/flame_graph.js

check_PROGRAMS += testsuite/unit/console
testsuite_unit_console_SOURCES = \
	testsuite/unit/console.c \
	lib/section.c \
	runtime/console/calls.c \
	runtime/console/json.c \
	runtime/console/module.c \
	runtime/console/print.c \
	runtime/console/tables.c \
	runtime/console/text.c \
	runtime/core/chart.c \
	runtime/core/format.c
testsuite_unit_console_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_console_LDADD = lib/libutil.a $(LIBFFI_LIBS) $(CMOCKA_LIBS)
