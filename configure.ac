AC_INIT([Sonde], [0.1.0], [], [sonde])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Both take Debian's names of packages.
m4_define([LACKS], [lacking="$lacking $1"])
m4_define([INSTALL_COMMAND], [$(bash "$srcdir/machine/linux/packages.sh" command $1)])

AC_CHECK_PROGS([ANY_CC], [gcc cc clang])
AS_IF([test -z "$CC$ANY_CC"], [AC_MSG_ERROR([a C compiler is needed: INSTALL_COMMAND([gcc])])])
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

AC_MSG_CHECKING([which CPU the runtime is for])
AC_SUBST([CPU], [`$CC -dumpmachine | sed 's/-.*//'`])
AC_MSG_RESULT([$CPU])
AS_IF([test ! -d "$srcdir/runtime/core/cpu/$CPU"], [AC_MSG_ERROR([Sonde has no port to $CPU])])
AM_CONDITIONAL([CPU_X86_64], [test "$CPU" = x86_64])

AC_CHECK_PROG([FLEX], [flex], [flex])
AC_CHECK_PROG([BISON], [bison], [bison])
test -n "$FLEX" || LACKS([flex])
test -n "$BISON" || LACKS([bison])

dnl The BPF runtime's library is compiled to WebAssembly, and its agent is linked in two steps.
AC_CHECK_PROGS([CLANG], [clang])
test -n "$CLANG" || LACKS([clang])
AS_IF([test -n "$CLANG" && ! command -v "`$CLANG -print-prog-name=wasm-ld`" >/dev/null], [LACKS([lld])])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])

PKG_PROG_PKG_CONFIG
test -n "$PKG_CONFIG" || LACKS([pkgconf])
PKG_CHECK_MODULES([ELFUTILS], [libdw libelf], [], [LACKS([libdw-dev])])
PKG_CHECK_MODULES([LIBELF], [libelf], [], [LACKS([libelf-dev])])
PKG_CHECK_MODULES([LIBBPF], [libbpf], [], [LACKS([libbpf-dev])])
PKG_CHECK_MODULES([LIBMNL], [libmnl], [], [LACKS([libmnl-dev])])
PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd], [], [LACKS([libmicrohttpd-dev])])
PKG_CHECK_MODULES([JANSSON], [jansson], [], [LACKS([libjansson-dev])])
PKG_CHECK_MODULES([LIBFFI], [libffi], [], [LACKS([libffi-dev])])
PKG_CHECK_MODULES([COMPRESSION], [zlib liblzma libzstd], [],
		  [LACKS([zlib1g-dev liblzma-dev libzstd-dev])])
AC_SEARCH_LIBS([nettle_sha256_init], [nettle], [], [LACKS([nettle-dev])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [], [LACKS([libiberty-dev])])
AC_CHECK_HEADER([Zydis/Zydis.h], [], [LACKS([libzydis-dev])])
AC_CHECK_HEADER([perfmon/pfmlib.h], [], [LACKS([libpfm4-dev])])

dnl A guest's first process is a static program.
AC_MSG_CHECKING([for a static C library])
AS_CASE([`$CC -print-file-name=libc.a`],
	[/*], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); LACKS([libc6-dev])])

AS_IF([test -n "$lacking"], [AC_MSG_ERROR([some packages are missing; ./bootstrap build installs them
  help: INSTALL_COMMAND([$lacking])])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
		  [AC_MSG_WARN([make check needs cmocka: INSTALL_COMMAND([libcmocka-dev])])])

dnl A newer compiler has new warnings, which must not stop a user's build.
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors, as CI does])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror], [WERROR=])
AC_SUBST([WERROR])

dnl Unit tests compile the code under test with these.
AC_ARG_ENABLE([sanitizers],
	      [AS_HELP_STRING([--disable-sanitizers], [build unit tests without ASan and UBSan])])
AS_IF([test "$enable_sanitizers" != no],
      [SANITIZE_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZE_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
