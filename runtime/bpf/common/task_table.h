/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that belongs to one task for a while. It is found by a key that is not 0, without a lock.
 */
#ifndef SONDE_BPF_COMMON_TASK_TABLE_H
#define SONDE_BPF_COMMON_TASK_TABLE_H

#include "runtime/abi/types.h"

struct task_slot {
	u64 key;	 /* 0 while it is vacant */
	u32 n_displaced; /* keys that belong here and lie elsewhere */
	u32 tag;	 /* for its owner, as is the rest */
	u64 data[];
};

struct task_table {
	char *slots;
	u64 slot_size;
	u64 n_slots; /* a power of two */
};

#endif
