/* SPDX-License-Identifier: GPL-2.0 */
/* Readies the run for each CPU that comes online, before that CPU runs any code. */
#ifndef SONDE_KERNEL_HOTPLUG_H
#define SONDE_KERNEL_HOTPLUG_H

/* Returns 0 or a negative errno. */
int hotplug_start(void);
void hotplug_stop(void);

#endif
