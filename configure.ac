AC_INIT([Sonde], [0.1.0], [], [sonde])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_PROG([FLEX], [flex], [flex])
AC_CHECK_PROG([BISON], [bison], [bison])
AS_IF([test -z "$FLEX" || test -z "$BISON"],
      [AC_MSG_ERROR([flex and bison are needed; ./bootstrap installs them])])

PKG_CHECK_MODULES([ELFUTILS], [libdw libelf])
PKG_CHECK_MODULES([LIBELF], [libelf])
PKG_CHECK_MODULES([LIBBPF], [libbpf])
PKG_CHECK_MODULES([LIBFFI], [libffi])
PKG_CHECK_MODULES([COMPRESSION], [zlib liblzma libzstd])
AC_SEARCH_LIBS([nettle_sha256_init], [nettle], [],
	       [AC_MSG_ERROR([nettle is needed; ./bootstrap installs it])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [],
	       [AC_MSG_ERROR([libiberty is needed; ./bootstrap installs it])])
AC_CHECK_HEADER([Zydis/Zydis.h], [], [AC_MSG_ERROR([Zydis is needed; ./bootstrap installs it])])
AC_CHECK_HEADER([perfmon/pfmlib.h], [],
		[AC_MSG_ERROR([libpfm4 is needed; ./bootstrap installs it])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])

dnl Unit tests compile the code under test with these.
AC_ARG_ENABLE([sanitizers],
	      [AS_HELP_STRING([--disable-sanitizers], [build unit tests without ASan and UBSan])])
AS_IF([test "$enable_sanitizers" != no],
      [SANITIZE_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZE_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
