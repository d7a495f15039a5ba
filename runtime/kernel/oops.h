/* SPDX-License-Identifier: GPL-2.0 */
/* In a throw-away guest, an oops in an interrupt waits for the script's output before it panics. */
#ifndef SONDE_KERNEL_OOPS_H
#define SONDE_KERNEL_OOPS_H

void oops_wait_init(void);
void oops_wait_deinit(void);

#endif
