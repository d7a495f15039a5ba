# testsuite/run finds tests by their place, so the folder is distributed whole. EXTRA_DIST would
# take in the build tree's folder of the same name as well.
dist-hook:
	cd '$(srcdir)' && find testsuite -name '.deps' -prune -o ! -type d ! -name '*.[oa]' \
		! -name '.dirstamp' -print | tar -cf - -T - | \
		(cd '$(abs_top_builddir)' && chmod -R u+w '$(distdir)' && tar -xf - -C '$(distdir)')

# `make check TESTFLAGS=--on=user` selects tests; `make check RUN_TESTS=:` only builds them.
RUN_TESTS = '$(abs_top_srcdir)/testsuite/run' --build='$(abs_top_builddir)'
check-local:
	@$(RUN_TESTS) $(TESTFLAGS)

.PHONY: lint
lint: all
	@BUILD='$(abs_top_builddir)' \
		LINT_CFLAGS='$(ELFUTILS_CFLAGS) $(LIBBPF_CFLAGS) $(LIBMNL_CFLAGS) $(MICROHTTPD_CFLAGS) $(JANSSON_CFLAGS) $(LIBFFI_CFLAGS) $(CMOCKA_CFLAGS)' \
		'$(abs_top_srcdir)/testsuite/lint'
