// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/syscalls/hooks.h"

#include "lib/file.h"

#define MAX_SPARE_SLOTS 16384
#define MIN_SPARE_SLOTS 512
#define ROOM_FOR_SPARE_SLOTS (4 * MIB)

/* Of the whole machine, even in a container. */
static u64 count_threads(void)
{
	STRBUF(text);
	const char *slash = file_read("/proc/loadavg", &text, KIB) ? NULL : strchr(text.data, '/');

	return slash ? strtoull(slash + 1, NULL, 10) : 0;
}

struct task_table task_table_plan(u64 data_size)
{
	struct task_table table = { .slot_size = sizeof(struct task_slot) + data_size,
				    .n_slots = 1 };
	u64 spare =
		MIN(MAX(ROOM_FOR_SPARE_SLOTS / table.slot_size, MIN_SPARE_SLOTS), MAX_SPARE_SLOTS);
	u64 wanted = 2 * count_threads();

	while (table.n_slots < MAX(spare, wanted))
		table.n_slots *= 2;
	return table;
}

int task_table_create(struct task_table *table)
{
	table->slots = hook_alloc(table->n_slots * table->slot_size);
	return table->slots ? 0 : -1;
}

void *hook_alloc(u64 size)
{
	void *memory = heap_alloc(size);

	if (!memory)
		source_fail(NULL, "not enough memory to arm the probes");
	return memory;
}

/* Whether the script calls anything that tells a hit with registers from one without. */
static bool uses_registers(void)
{
	static const char *const primitives[] = {
		"sonde_p_argument", "sonde_p_has_registers", "sonde_p_named_register",
		"sonde_p_register", "sonde_p_user_mode",
	};

	vec_each(function, &bpf_linkage.script.functions)
		for (size_t i = 0; !function.code.size && i < ARRAY_SIZE(primitives); i++)
			if (streq(function.name, primitives[i]))
				return true;
	return THE_SCRIPT->uses & SONDE_USES_CALLS;
}

void hooks_prepare(void)
{
	bpf_define("uses_registers", uses_registers());
}
