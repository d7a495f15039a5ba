/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the images and the mappings up to date, in a run whose handlers need them. */
#ifndef SONDE_KERNEL_STACKS_MAPPING_SCAN_H
#define SONDE_KERNEL_STACKS_MAPPING_SCAN_H

/* Returns once what is there now is known. mapping_scan_stop() follows a failure too. */
int mapping_scan_start(void);
void mapping_scan_stop(void);

#endif
