/* SPDX-License-Identifier: GPL-2.0 */
/* The control file, as runtime/abi/control.h describes it. A run lives as long as it is open. */
#ifndef SONDE_KERNEL_CONTROL_H
#define SONDE_KERNEL_CONTROL_H

#include <linux/uio.h>

int control_create(void);
void control_destroy(void);

/*
 * Sends a record, put together from parts, ahead of all that handlers send from now on. It sets the
 * size in the header. May sleep, and returns false without memory.
 */
bool control_send(const struct kvec *parts, size_t count);

#endif
