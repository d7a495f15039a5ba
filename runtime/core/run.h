/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a run and of its CPUs, which only core's own files see. */
#ifndef SONDE_CORE_RUN_H
#define SONDE_CORE_RUN_H

#include "core.h"
#include "host.h"
#include "text.h"

struct sonde_cpu {
	struct sonde_ctx ctx;
	struct text_state text;
};

static inline struct sonde_cpu *cpu_of(struct sonde_ctx *c)
{
	return (struct sonde_cpu *)c;
}

#endif
