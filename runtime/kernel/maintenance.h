/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a live run memory as its arrays grow, and takes memory back if the machine runs out. */
#ifndef SONDE_KERNEL_MAINTENANCE_H
#define SONDE_KERNEL_MAINTENANCE_H

/* Returns 0 or a negative errno. */
int maintenance_init(void);
/* Once hits are let through. */
void maintenance_start(void);
/* Undoes as much as the other two did. */
void maintenance_deinit(void);

#endif
