// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel aborts a restartable sequence when a thread that was preempted goes back into it. A
 * thread that makes a system call for us goes elsewhere first, so the kernel forgets the sequence,
 * and the thread would later commit what it had read before it was stopped.
 */
#include <linux/rseq.h>
#include <sys/ptrace.h>

#include "runtime/user/tracer/cpu.h"

static bool read_sequence(const struct task *task, struct rseq_cs *sequence)
{
	struct __ptrace_rseq_configuration config = {};
	u64 address;

	task_ptrace(task, PTRACE_GET_RSEQ_CONFIGURATION, (void *)sizeof(config), (u64)&config);
	return config.rseq_abi_pointer &&
	       memory_read(task->memory, config.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
			   &address, sizeof(address)) &&
	       address && memory_read(task->memory, address, sequence, sizeof(*sequence));
}

void abort_restartable_sequence(const struct task *task)
{
	struct registers registers;
	u64 *pc = registers_pc(&registers);
	struct rseq_cs sequence;

	if (!read_sequence(task, &sequence) || !registers_get(task, &registers) ||
	    *pc - sequence.start_ip >= sequence.post_commit_offset)
		return;
	*pc = sequence.abort_ip;
	registers_set(task, &registers);
}
