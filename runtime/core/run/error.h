/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of an error that no handler catches. */
#ifndef SONDE_CORE_RUN_ERROR_H
#define SONDE_CORE_RUN_ERROR_H

#include "runtime/core/output/record.h"

/* The error that ended the run, or SONDE_OK. */
static inline enum sonde_error fatal_error(struct sonde_run *run)
{
	return (enum sonde_error)(load_relaxed(&run->fatal) >> 32);
}

const char *sonde_error_message(enum sonde_error error);

/* Reports or suppresses an error, and ends the run if it is one too many. The handler goes on. */
void sonde_handler_problem(struct sonde_cpu *cpu, const struct problem *problem);

/* Deals with the error that a handler ended with, and clears it. */
void sonde_handler_failed(struct sonde_cpu *cpu);

bool sonde_too_many_skipped(struct sonde_run *run);
u64 sonde_run_losses(const struct sonde_run *run, enum sonde_loss loss);

#endif
