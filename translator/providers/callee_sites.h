/* SPDX-License-Identifier: GPL-2.0 */
/* .callee and .callees: sites on functions, whose handlers run only for certain callers. */
#ifndef SONDE_TRANSLATOR_CALLEE_SITES_H
#define SONDE_TRANSLATOR_CALLEE_SITES_H

#include "translator/providers/function_sites.h"

int add_callee_sites(struct function_query *query, const struct place *caller, const char *head,
		     struct failure *why);

#endif
