noinst_LIBRARIES += lib/libutil.a
lib_libutil_a_SOURCES = \
	lib/arena.c lib/arena.h \
	lib/bytes.h \
	lib/cache.c lib/cache.h \
	lib/color.c lib/color.h \
	lib/decompress.c lib/decompress.h \
	lib/elf/buffer.c lib/elf/buffer.h \
	lib/elf/file.c lib/elf/file.h \
	lib/failure.c lib/failure.h \
	lib/file.c lib/file.h \
	lib/inquiry.c lib/inquiry.h \
	lib/jit/jvm.c lib/jit/jvm.h \
	lib/jit/launch.c lib/jit/launch.h \
	lib/jit/news.c lib/jit/news.h \
	lib/jit/writer.c lib/jit/writer.h \
	lib/log.c lib/log.h \
	lib/paths.c lib/paths.h \
	lib/probed.c lib/probed.h \
	lib/proc.c lib/proc.h \
	lib/scratch.c lib/scratch.h \
	lib/strbuf.c lib/strbuf.h \
	lib/subprocess.c lib/subprocess.h \
	lib/suggest.c lib/suggest.h \
	lib/table.c lib/table.h \
	lib/utf8.c lib/utf8.h \
	lib/util.c lib/util.h \
	lib/vec.c lib/vec.h

AM_CPPFLAGS += -DCONFIGURED_BINDIR='"$(bindir)"' -DCONFIGURED_DATADIR='"$(pkgdatadir)"' \
	-DCONFIGURED_LIBEXECDIR='"$(pkglibexecdir)"'

# Tells lib/paths.c that it runs in a build tree, and where the sources are.
BUILT_SOURCES += .sonde-source
CLEANFILES += .sonde-source
.sonde-source:
	$(AM_V_GEN)ln -sfn '$(abs_top_srcdir)' $@

check_PROGRAMS += testsuite/unit/cache
testsuite_unit_cache_SOURCES = testsuite/unit/cache.c lib/cache.c lib/scratch.c
testsuite_unit_cache_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_cache_LDADD = lib/libutil.a $(CMOCKA_LIBS)

check_PROGRAMS += testsuite/unit/utf8
testsuite_unit_utf8_SOURCES = testsuite/unit/utf8.c lib/utf8.c
testsuite_unit_utf8_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_utf8_LDADD = lib/libutil.a $(CMOCKA_LIBS)
