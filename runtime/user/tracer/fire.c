// SPDX-License-Identifier: GPL-2.0
/* Handlers that run here in a task's name, and reach its memory through the kernel. */
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/cpu.h"
#include "runtime/user/tracer/tracer.h"
#include "runtime/user/user.h"

/* Reading /proc for each sample would cost more than all else. */
#define IDENTITY_LIFE_NS (SONDE_SECOND / 10)

static struct usage find_usage(pid_t tid)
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

static struct identity identify(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/comm", tid);
	struct identity identity = {
		.ppid = task_status(tid, "PPid", 0),
		.uid = task_status(tid, "Uid", 0),
		.euid = task_status(tid, "Uid", 1),
		.gid = task_status(tid, "Gid", 0),
		.egid = task_status(tid, "Gid", 1),
		.utime = stat_field(tid, STAT_UTIME) * SONDE_SECOND / sysconf(_SC_CLK_TCK),
		.stime = stat_field(tid, STAT_STIME) * SONDE_SECOND / sysconf(_SC_CLK_TCK),
	};
	STRBUF(name);

	if (!file_read(path, &name, PAGE) && name.len)
		memcpy(identity.name, name.data, MIN(name.len, sizeof(identity.name)) - 1);
	if (tracer.shared->counters.n)
		identity.usage = find_usage(tid);
	return identity;
}

bool site_covers(const struct sonde_site *site, const struct task *task)
{
	return site_is_for(site, task->pid) && runs_program(task->memory, text_of(site->symbol));
}

void fire_for(struct task *task, struct sonde_hit hit, const struct moment *moment)
{
	static unsigned long stack_end;
	struct arena arena __cleanup(arena_deinit) = {};
	struct thread *own = this_thread(), proxy = *own;
	u64 now = host_now_ns();
	size_t size;

	if (!moment || tracer.shared->counters.n || now - task->identified > IDENTITY_LIFE_NS) {
		task->identity = identify(task->tid);
		task->identified = now;
	}
	proxy.remote = proxy.tid = task->tid;
	proxy.pid = task->pid;
	proxy.identity = &task->identity;
	proxy.moment = moment;
	proxy.while_waiting = serve_lock_holders;
	proxy.anchors = make_anchors(&arena, task->memory, &size);
	memcpy(proxy.strings, task->memory->strings, sizeof(proxy.strings));
	if (tracer.shared->counters.n && task->thread)
		thread_get(task, counts, &proxy.counts);
	if (hit.regs)
		hit.regs = memcpy(proxy.registers, hit.regs, sizeof(proxy.registers));
	hit.stack_end = stack_end = stack_end ?: host_stack_end();
	cpu_set_thread(&proxy);
	sonde_hit(sonde_run_cpu(tracer.run, CPU_OF_TRACER), &hit);
	cpu_set_thread(own);
}
