// SPDX-License-Identifier: GPL-2.0
/* Decides whether a thread waits before it maps a file. The next program on the hook does that. */
#include "runtime/bpf/inside/stacks/files.h"
#include "runtime/bpf/inside/tasks.h"

#define PROT_EXEC 0x4

/* The wait takes that lock for reading. */
static bool holds_mappings(u64 mm)
{
	return HAS(mm_struct, mmap_lock.owner) &&
	       FIELD(mm, mm_struct, mmap_lock.owner) == bpf_current_task();
}

static void start_wait(struct known_file *file, enum file_stage stage)
{
	u64 thread = bpf_current_ids(), none = 0, mm = CURRENT(mm), now = bpf_monotonic_ns();
	struct file_wait *wait = &FILES->waits[thread % N_WAITS];

	if (now > load_relaxed(&FILES->heartbeat) || holds_mappings(mm) ||
	    !__atomic_compare_exchange_n(&wait->thread, &none, thread, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return;
	wait->address = FIELD(mm, mm_struct, arg_start);
	wait->since = now;
	wait->stage = stage;
	store_release(&wait->file, file);
	__atomic_fetch_add(&FILES->n_waits, 1, __ATOMIC_RELEASE);
}

/* The words are a file, or 0; what was asked for; and what the protection will be. */
ENTRY(before_mapping, u64 key UNUSED)
{
	u64 task = bpf_current_task();
	struct known_file *file;
	enum file_stage stage;

	if (unlikely(!FILES->has_wait_hook))
		FILES->has_wait_hook = true;
	if (!context->words[0] || !(context->words[2] & PROT_EXEC))
		return;
	stage = stage_for(task);
	if (stage != FILE_ANSWERED && !SETTING(follows_all))
		return;
	file = file_to_be_mapped(task, context->words[0]);
	if (file && load_acquire(&file->served) < stage && load_relaxed(&file->requested) >= stage)
		start_wait(file, stage);
}
