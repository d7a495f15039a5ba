/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_DOCTOR_H
#define SONDE_CLI_DOCTOR_H

#include "cli/options.h"

/*
 * Prints what works on this machine, what does not, and the cure, without a download or a boot.
 * Returns Sonde's exit status: 0 if there is some way to run scripts.
 */
int doctor(void);

/* Checks the commands' answers on known work. Returns 0 if all are right. */
int doctor_measure(struct arena *arena, const struct options *options);

void doctor_print_row(const char *verdict, const char *name, const char *text);

#endif
