# Each folder describes itself in its local.mk.

# What is shipped is compiled for one CPU, whose port_*.h files are found through these.
port_cppflags = -iquote $(top_srcdir)/runtime/core/cpu/$(CPU) \
	-iquote $(top_srcdir)/runtime/user/inside/cpu/$(CPU)
AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(top_srcdir) -iquote $(top_builddir) $(port_cppflags) \
	$(ELFUTILS_CFLAGS) $(LIBBPF_CFLAGS) $(LIBMNL_CFLAGS) $(MICROHTTPD_CFLAGS) \
	$(JANSSON_CFLAGS) $(LIBFFI_CFLAGS) $(COMPRESSION_CFLAGS)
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
include machine/local.mk
include debuginfo/local.mk
include lang/local.mk
include translator/local.mk
include translator/providers/local.mk
include translator/build/local.mk
include runtime/abi/local.mk
include runtime/core/local.mk
include runtime/syscalls/local.mk
include runtime/embedded/local.mk
include runtime/kernel/local.mk
include runtime/user/local.mk
include runtime/bpf/local.mk
include runtime/agent/local.mk
include console/local.mk
include cli/local.mk
include cli/lsp/local.mk
include tapset/local.mk
include examples/local.mk
include docs/local.mk
include deploy/local.mk
include debian/local.mk
include testsuite/local.mk
include testsuite/fixtures/local.mk
include testsuite/bench/local.mk
