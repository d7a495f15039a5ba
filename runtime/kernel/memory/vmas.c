// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>

#include "runtime/core/events/event.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/support/deferred.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/memory/vmas.h"

/* Releasing the list's lock may wake a thread, so that is left until the handler is over. */
struct held_mappings {
	struct deferred release;
	struct mm_struct *mm;
};

static DEFINE_PER_CPU(struct held_mappings, held_by_cpu);

static void release_lock(struct deferred *call)
{
	struct held_mappings *held = container_of(call, struct held_mappings, release);

	up_read_non_owner(&xchg(&held->mm, NULL)->mmap_lock);
}

void vmas_start(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		deferred_init(&per_cpu(held_by_cpu, cpu).release, release_lock);
}

void vmas_stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		deferred_flush(&per_cpu(held_by_cpu, cpu).release);
}

/* A lock that is still held serves again, unless a thread may release it at any moment. */
bool vmas_lock(struct mm_struct *mm)
{
	const struct mm_struct *held = this_cpu_read(held_by_cpu.mm);

	if (!held)
		return down_read_trylock(&mm->mmap_lock);
	if (held != mm || IS_ENABLED(CONFIG_PREEMPT_RT))
		return false;
	rwsem_acquire_read(&mm->mmap_lock.dep_map, 0, 1, _RET_IP_);
	return true;
}

/* To lockdep, release_lock() releases a lock that nobody owns. */
void vmas_unlock(struct mm_struct *mm)
{
	struct held_mappings *held = this_cpu_ptr(&held_by_cpu);

	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	if (READ_ONCE(held->mm) || compat_up_read_without_waking(&mm->mmap_lock))
		return;
	WRITE_ONCE(held->mm, mm);
	deferred_ask(&held->release);
}

/* Returns NULL for a file's. The first touch of a stack's page lies below its mapping. */
static const char *name_of_kind(const struct vm_area_struct *vma, unsigned long address)
{
	unsigned long sp = user_stack_pointer(task_pt_regs(current));

	if (vma && vma->vm_flags & VM_GROWSDOWN && vma->vm_start - _STK_LIM <= address)
		return "[stack]";
	if (!vma || address < vma->vm_start)
		return "[unmapped]";
	if (vma->vm_file)
		return NULL;
	return vma->vm_start <= sp && sp < vma->vm_end ? "[stack]" : "[anon]";
}

static const char *name_mapping(struct mm_struct *mm, unsigned long address)
{
	const struct vm_area_struct *vma;
	const char *name;

	if (!vmas_lock(mm))
		return "[unknown]";
	vma = find_vma(mm, address);
	name = name_of_kind(vma, address);
	/* A rename frees the old name only after a grace period, and interrupts are off. */
	if (!name)
		name = (const char *)READ_ONCE(compat_file_path(vma->vm_file)->dentry->d_name.name);
	vmas_unlock(mm);
	return name;
}

void host_name_mapping(struct sonde_ctx *c, char *out, u64 address)
{
	struct mm_struct *mm = current->mm;

	if (address >= TASK_SIZE_MAX)
		sonde_string_copy(c, out, "[kernel]");
	else if (!host_in_process(c))
		sonde_string_copy(c, out, "[unknown]");
	else if (mm->start_brk <= address && address < mm->brk)
		sonde_string_copy(c, out, "[heap]");
	else
		sonde_string_copy(c, out, name_mapping(mm, address));
}
