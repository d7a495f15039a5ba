// SPDX-License-Identifier: GPL-2.0
/* Handlers that run here in a task's name, and reach its memory through the kernel. */
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/tracer.h"
#include "runtime/user/common/run.h"

struct usage find_usage(pid_t tid)
{
	struct usage usage = {
		.minor_faults = stat_field(tid, STAT_MINOR_FAULTS),
		.major_faults = stat_field(tid, STAT_MAJOR_FAULTS),
		.sleeps = task_status(tid, "voluntary_ctxt_switches", 0),
		.preemptions = task_status(tid, "nonvoluntary_ctxt_switches", 0),
	};
	u64 unused;

	schedule_read(tid, &usage.cpu_ns, &unused);
	return usage;
}

bool identify(pid_t tid, struct identity *identity)
{
	autofree char *path = xasprintf("/proc/%d/comm", tid);
	struct identity found = {
		.ppid = task_status(tid, "PPid", 0),
		.pgid = stat_field(tid, STAT_GROUP),
		.sid = stat_field(tid, STAT_SESSION),
		.cpu = stat_field(tid, STAT_CPU),
		.uid = task_status(tid, "Uid", 0),
		.euid = task_status(tid, "Uid", 1),
		.gid = task_status(tid, "Gid", 0),
		.egid = task_status(tid, "Gid", 1),
		.utime = stat_field(tid, STAT_UTIME) * SONDE_SECOND / sysconf(_SC_CLK_TCK),
		.stime = stat_field(tid, STAT_STIME) * SONDE_SECOND / sysconf(_SC_CLK_TCK),
	};
	STRBUF(name);

	if (tracer.shared->counters.n)
		found.usage = find_usage(tid);
	if (file_read(path, &name, PAGE) || !name.len)
		return false;
	memcpy(found.name, name.data, MIN(name.len, sizeof(found.name)) - 1);
	*identity = found;
	return true;
}

bool site_covers(const struct sonde_site *site, pid_t pid, struct file_id program)
{
	return site_is_for(site, pid) && is_program(program, text_of(site->symbol));
}

void fire_as(const struct subject *subject, struct sonde_hit hit)
{
	static unsigned long stack_end;
	const struct task *task = task_find(subject->tid);
	struct thread *own = this_thread();
	static struct thread proxy;

	memcpy(&proxy, own, offsetof(struct thread, free_calls));
	proxy.remote = proxy.tid = subject->tid;
	proxy.pid = subject->pid;
	proxy.identity = subject->identity;
	proxy.anchors = subject->anchors;
	proxy.moment = subject->moment;
	proxy.valid_lines = 0;
	memset(proxy.strings, 0, sizeof(proxy.strings));
	if (task)
		memcpy(proxy.strings, task->memory->strings, sizeof(proxy.strings));
	if (task && task->thread && tracer.shared->counters.n)
		thread_get(task, counts, &proxy.counts);
	if (hit.regs)
		hit.regs = memcpy(proxy.registers, hit.regs, sizeof(proxy.registers));
	hit.stack_end = stack_end = stack_end ?: host_stack_end();
	set_outside_thread(&proxy);
	sonde_hit(sonde_run_cpu(tracer.run, CPU_OF_TRACER), &hit);
	set_outside_thread(own);
}
