# Every .c file here goes into both runtimes. The kernel's is compiled on the user's machine.
core_sources = \
	runtime/core/base.h \
	runtime/core/chart.c \
	runtime/core/core.h \
	runtime/core/decimal.c \
	runtime/core/float.c \
	runtime/core/float.h \
	runtime/core/format.c \
	runtime/core/format.h \
	runtime/core/host.h \
	runtime/core/regex.c \
	runtime/core/run.h \
	runtime/core/sink.h \
	runtime/core/string.c \
	runtime/core/text.c \
	runtime/core/text.h

nobase_dist_pkgdata_DATA += $(core_sources)

noinst_LIBRARIES += runtime/core/libcore.a
runtime_core_libcore_a_SOURCES = $(core_sources)
runtime_core_libcore_a_CFLAGS = $(AM_CFLAGS) -fPIC -fno-semantic-interposition
