/* SPDX-License-Identifier: GPL-2.0 */
/* Does for a linked module what modpost would have done, had it seen the script. */
#ifndef SONDE_TRANSLATOR_BUILD_MODULE_H
#define SONDE_TRANSLATOR_BUILD_MODULE_H

#include "lib/strbuf.h"
#include "machine/linux/kernel.h"

/* Leaves room in .modinfo for the longest name, so that the module can be renamed in place. */
int module_set_name(struct strbuf *module, const char *name, struct failure *why);

/* Checks that running objtool on the script and the runtime apart gave a sound module. */
int module_check_calls(const struct cpu *cpu, const struct strbuf *module,
		       const struct strbuf *script, struct failure *why);

#endif
