/* SPDX-License-Identifier: GPL-2.0 */
/* Fits a site's event to this machine's PMUs, for either runtime. */
#ifndef SONDE_USER_COMMON_ENCODING_H
#define SONDE_USER_COMMON_ENCODING_H

#include "runtime/abi/event.h"

/* For a site with SONDE_EVENT_OF_CPU, whose function is name. */
void encoding_find(const struct sonde_site *site, const char *name,
		   struct sonde_encoding *encoding);

#endif
