/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a bit, SONDE_CAN_NAME, of each row of capabilities.def. */
#ifndef SONDE_ABI_CAPABILITY_H
#define SONDE_ABI_CAPABILITY_H

enum sonde_capability_number {
#define CAPABILITY(name, words) SONDE_CAPABILITY_##name,
#include "capabilities.def"
#undef CAPABILITY
	SONDE_N_CAPABILITIES,
};

enum sonde_capability {
	SONDE_CAN_RUN = 0, /* what every back end can */
#define CAPABILITY(name, words) SONDE_CAN_##name = 1 << SONDE_CAPABILITY_##name,
#include "capabilities.def"
#undef CAPABILITY
};

_Static_assert(SONDE_N_CAPABILITIES < 32, "a capability's bit must fit in an int");

#endif
