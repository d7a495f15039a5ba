BENCHMARKS = hits memory startup arming stream library scaling inside disturbance reports guest driver \
	heap trace

.PHONY: bench
bench: all
	@for name in $(BENCHMARKS); do \
		SONDE_BUILD='$(abs_top_builddir)' '$(abs_top_srcdir)'/testsuite/bench/$$name || exit; \
	done
