/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's CPUs, which are not core's. */
#ifndef SONDE_BPF_PROCESSORS_H
#define SONDE_BPF_PROCESSORS_H

#include "lib/vec.h"

struct processors {
	VEC_FIELDS(int);
};

/* As they are now, in ascending order. There is at least one. */
struct processors online_processors(struct arena *arena);
int last_online_processor(void);
int last_possible_processor(void);

#endif
