/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_DOCTOR_H
#define SONDE_CLI_DOCTOR_H

/*
 * Prints what works on this machine, what does not, and the cure, without a download or a boot.
 * Returns Sonde's exit status: 0 if there is some way to run scripts.
 */
int doctor(void);

#endif
