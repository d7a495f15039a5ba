// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/banned_names.h"

#include <fnmatch.h>

#include "debuginfo/names.h"

/* A probe there would be hit again while the kernel looks it up. */
static const char *const sanitizers[] = { "__asan_*", "__kasan_check_*", "kasan_check_range",
					  "__tsan_*", "__msan_*",	 "__sanitizer_cov_*",
					  NULL };

/* The compiler's clones of a function go with it. */
static void ban_matches(struct symtab *symtab, const char *const *globs, enum symtab_ban_reason ban)
{
	for (; *globs; globs++) {
		struct catalog_range range =
			catalog_prefixed(&symtab->catalog, *globs, strcspn(*globs, "*"));
		const struct symtab_entry *symbol;

		while ((symbol = catalog_next(&range))) {
			const char *name = symtab_name(symtab, symbol);
			autofree char *plain = xasprintf("%.*s", (int)stem_length(name), name);

			if (!fnmatch(*globs, plain, 0))
				symtab_ban(symtab, symbol->address, symbol->address + 1, ban);
		}
	}
}

void ban_thunks(struct symtab *symtab, const struct cpu *cpu)
{
	ban_matches(symtab, cpu->kernel->thunks, BAN_THUNK);
}

bool ban_blacklisted(struct symtab *symtab)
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
			symtab_ban(symtab, function->address, function->address + 1, BAN_BLACKLIST);
	}
	return any;
}

void ban_by_name(struct symtab *symtab, const struct cpu *cpu)
{
	ban_thunks(symtab, cpu);
	ban_matches(symtab, sanitizers, BAN_SANITIZER);
	ban_matches(symtab, cpu->kernel->copied_code, BAN_COPIED);
	ban_matches(symtab, cpu->kernel->early_code, BAN_EARLY);
}
