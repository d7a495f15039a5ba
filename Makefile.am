# Each folder describes itself in its local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(top_srcdir) -iquote $(top_builddir) \
	$(ELFUTILS_CFLAGS) $(LIBBPF_CFLAGS) $(LIBFFI_CFLAGS) $(COMPRESSION_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR) -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla
ARFLAGS = cr
AM_DISTCHECK_CONFIGURE_FLAGS = $(WERROR:-Werror=--enable-werror)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
check_LIBRARIES =
noinst_LIBRARIES =
nobase_dist_pkgdata_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy .ci/run bootstrap

include lib/local.mk
include debuginfo/local.mk
include lang/local.mk
include translator/local.mk
include translator/providers/local.mk
include translator/build/local.mk
include runtime/abi/local.mk
include runtime/core/local.mk
include runtime/embedded/local.mk
include runtime/kernel/local.mk
include runtime/user/local.mk
include runtime/agent/local.mk
include runtime/console/local.mk
include runtime/guest/local.mk
include cli/local.mk
include tapset/local.mk
include examples/local.mk
include docs/local.mk
include debian/local.mk
include testsuite/local.mk
include testsuite/fixtures/local.mk
include testsuite/bench/local.mk
