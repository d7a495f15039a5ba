/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_MEMORY_ANCHOR_H
#define SONDE_KERNEL_MEMORY_ANCHOR_H

/* Before any source is armed. Anchors outlast the sources, as end handlers use them too. */
int anchors_init(void);
void anchors_deinit(void);

#endif
