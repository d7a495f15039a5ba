noinst_LIBRARIES += runtime/console/libconsole.a
runtime_console_libconsole_a_SOURCES = \
	runtime/console/calls.c runtime/console/calls.h \
	runtime/console/console.c runtime/console/console.h \
	runtime/console/input.c runtime/console/input.h \
	runtime/console/image_table.c \
	runtime/console/images.c runtime/console/images.h \
	runtime/console/json.c \
	runtime/console/channel.c runtime/console/channel.h \
	runtime/console/module.c runtime/console/module.h \
	runtime/console/output.c runtime/console/output.h \
	runtime/console/print.c runtime/console/print.h \
	runtime/console/problems.c runtime/console/problems.h \
	runtime/console/setup.c runtime/console/setup.h \
	runtime/console/stack.c runtime/console/stack.h \
	runtime/console/stop.c runtime/console/stop.h \
	runtime/console/tables.c \
	runtime/console/text.c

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
