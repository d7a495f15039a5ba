/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_DOCTOR_DOCTOR_H
#define SONDE_CLI_DOCTOR_DOCTOR_H

#include "cli/options/options.h"

/*
 * Prints what works on this machine, what does not, and the cure. It downloads and boots only with
 * --vm. Returns Sonde's exit status: 0 if a script has run in some way.
 */
int doctor(const struct options *options);

/* Checks the commands' answers on known work. Returns 0 if all are right. */
int doctor_measure(struct arena *arena, const struct options *options);

void doctor_print_row(const char *verdict, const char *name, const char *text);

#endif
