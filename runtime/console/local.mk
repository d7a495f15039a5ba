noinst_LIBRARIES += runtime/console/libconsole.a
runtime_console_libconsole_a_SOURCES = \
	runtime/console/calls.c runtime/console/calls.h \
	runtime/console/console.c runtime/console/console.h \
	runtime/console/json.c \
	runtime/console/link.c runtime/console/link.h \
	runtime/console/module.c runtime/console/module.h \
	runtime/console/output.c runtime/console/output.h \
	runtime/console/print.c runtime/console/print.h \
	runtime/console/problems.c runtime/console/problems.h \
	runtime/console/setup.c runtime/console/setup.h \
	runtime/console/stop.c runtime/console/stop.h \
	runtime/console/tables.c \
	runtime/console/text.c
