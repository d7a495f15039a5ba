/* SPDX-License-Identifier: GPL-2.0 */
/* The current process's list of mappings, from probe context. */
#ifndef SONDE_KERNEL_MEMORY_VMAS_H
#define SONDE_KERNEL_MEMORY_VMAS_H

#include <linux/mm_types.h>

void vmas_start(void);
/* No hit may be in progress. */
void vmas_stop(void);

/* Tries to lock the list for reading. Interrupts must be off; it is held until they are on. */
bool vmas_lock(struct mm_struct *mm);
void vmas_unlock(struct mm_struct *mm);

#endif
