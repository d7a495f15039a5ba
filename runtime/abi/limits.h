/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_ABI_LIMITS_H
#define SONDE_ABI_LIMITS_H

enum sonde_limit {
#define LIMIT(name, ...) SONDE_##name,
#include "limits.def"
#undef LIMIT
	SONDE_N_LIMITS,
};

#endif
