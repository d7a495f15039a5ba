/* SPDX-License-Identifier: GPL-2.0 */
/* The control file, as runtime/abi/control.h describes it. A run lives as long as it is open. */
#ifndef SONDE_KERNEL_CONTROL_H
#define SONDE_KERNEL_CONTROL_H

int control_create(void);
void control_destroy(void);

#endif
