/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_MEMORY_GURU_H
#define SONDE_KERNEL_MEMORY_GURU_H

void guru_init(void);
/* Waits for what handlers have left to be done. */
void guru_deinit(void);

#endif
