/* SPDX-License-Identifier: GPL-2.0 */
/* What a module takes from the kernel, against the kernel's Module.symvers. */
#ifndef SONDE_TRANSLATOR_BUILD_IMPORTS_H
#define SONDE_TRANSLATOR_BUILD_IMPORTS_H

#include "lib/strbuf.h"
#include "machine/linux/kernel.h"

/* For the runtime alone. The failure names all that the kernel does not export. */
int imports_check(struct arena *arena, const struct strbuf *module, const struct kernel *kernel,
		  struct failure *why);

/* For a whole module. Checks the same, and adds the versions of what the script has brought. */
int imports_complete(struct arena *arena, struct strbuf *module, const struct kernel *kernel,
		     bool has_embedded_c, struct failure *why);

#endif
