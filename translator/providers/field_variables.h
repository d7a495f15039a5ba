/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a tracepoint's event, as $variables. */
#ifndef SONDE_TRANSLATOR_FIELD_VARIABLES_H
#define SONDE_TRANSLATOR_FIELD_VARIABLES_H

#include "debuginfo/kernel/tracepoint.h"
#include "translator/providers/provider.h"

/* The site has its arguments already. A field that has the name of one becomes $field_NAME. */
void site_add_fields(struct arena *arena, struct site *site, const struct tracepoint *tracepoint);

#endif
