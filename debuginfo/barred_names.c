// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/barred_names.h"

#include <fnmatch.h>

#include "debuginfo/cpu.h"
#include "debuginfo/names.h"

/* A probe there would be hit again while the kernel looks it up. */
static const char *const sanitizers[] = { "__asan_*", "__kasan_check_*", "kasan_check_range",
					  "__tsan_*", "__msan_*",	 "__sanitizer_cov_*",
					  NULL };

/* The compiler's clones of a function go with it. */
static void bar_matches(struct symtab *symtab, const char *const *globs,
			enum symtab_barrier barrier)
{
	for (; *globs; globs++) {
		struct catalog_range range =
			catalog_prefixed(&symtab->catalog, *globs, strcspn(*globs, "*"));
		const struct symtab_entry *symbol;

		while ((symbol = catalog_next(&range))) {
			const char *name = symtab_name(symtab, symbol);
			autofree char *plain = xasprintf("%.*s", (int)stem_length(name), name);

			if (!fnmatch(*globs, plain, 0))
				symtab_bar(symtab, symbol->address, symbol->address + 1, barrier);
		}
	}
}

void bar_thunks(struct symtab *symtab)
{
	bar_matches(symtab, cpu_kernel_thunks, BARRIER_THUNK);
}

bool bar_blacklisted(struct symtab *symtab)
{
	static const char prefix[] = "_kbl_addr_";
	struct catalog_range range = catalog_prefixed(&symtab->catalog, prefix, strlen(prefix));
	const struct symtab_entry *mark, *function;
	bool any = range.count;

	while ((mark = catalog_next(&range))) {
		const char *suffixed = symtab_name(symtab, mark) + strlen(prefix);
		autofree char *name = xasprintf("%.*s", (int)stem_length(suffixed), suffixed);
		struct namesakes namesakes = symtab_namesakes(symtab, name);

		while ((function = namesakes_next(&namesakes)))
			symtab_bar(symtab, function->address, function->address + 1,
				   BARRIER_BLACKLIST);
	}
	return any;
}

void bar_by_name(struct symtab *symtab)
{
	bar_thunks(symtab);
	bar_matches(symtab, sanitizers, BARRIER_SANITIZER);
	bar_matches(symtab, cpu_copied_kernel_code, BARRIER_COPIED);
	bar_matches(symtab, cpu_early_kernel_code, BARRIER_EARLY);
}
