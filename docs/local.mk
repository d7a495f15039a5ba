dist_doc_DATA = \
	docs/architecture.md \
	docs/bpf.md \
	docs/bpftrace.md \
	docs/building.md \
	docs/cache.md \
	docs/commands.md \
	docs/counters.md \
	docs/debuginfo.md \
	docs/editors.md \
	docs/fleets.md \
	docs/flight-recorder.md \
	docs/glossary.md \
	docs/guest.md \
	docs/guru.md \
	docs/heap.md \
	docs/kernels.md \
	docs/language.md \
	docs/locks.md \
	docs/memory.md \
	docs/output.md \
	docs/performance.md \
	docs/probes-hooks.md \
	docs/probes-kernel.md \
	docs/probes-process.md \
	docs/probes.md \
	docs/python.md \
	docs/recordings.md \
	docs/rows.md \
	docs/runtimes.md \
	docs/safety.md \
	docs/signing.md \
	docs/stacks.md \
	docs/subsystems.md \
	docs/syscalls.md \
	docs/systemtap.md \
	docs/tapset-reference.md \
	docs/tapsets.md \
	docs/tasks.md \
	docs/testing.md \
	docs/trace.md \
	docs/tutorial.md \
	docs/waiting.md

man_MANS = docs/man/sonde.1 docs/man/sonde-guest.1 docs/man/sonde-script.7 docs/man/sonde-stap.1

$(man_MANS): %: %.in docs/man/generate sonde$(EXEEXT) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && '$(srcdir)/docs/man/generate' ./sonde 'VERSION=$(VERSION)' \
		'DOCDIR=$(docdir)' 'PKGDATADIR=$(pkgdatadir)' 'PKGLIBEXECDIR=$(pkglibexecdir)' \
		<$< >$@.new && mv $@.new $@

CLEANFILES += $(man_MANS)
EXTRA_DIST += $(man_MANS:=.in) docs/man/generate
EXTRA_DIST += CHANGELOG.md
