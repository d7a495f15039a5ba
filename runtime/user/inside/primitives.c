// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell of the current thread, and the clocks. */
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/prctl.h>
#include <linux/resource.h>
#include <linux/time.h>

#include "runtime/core/host.h"
#include "runtime/user/inside/inside.h"
#include "runtime/user/inside/sample.h"

#define NUMBER_PRIMITIVE(name, value)           \
	s64 sonde_p_##name(struct sonde_ctx *c) \
	{                                       \
		(void)c;                        \
		return (s64)(value);            \
	}

/* Those calls that take a process take 0 for this one. */
#define ASK(name) sonde_inside_syscall(__NR_get##name, this_thread()->remote, 0, 0, 0, 0)
#define IDENTITY(name) (this_thread()->identity ? this_thread()->identity->name : ASK(name))

static u32 current_cpu(void)
{
	u32 cpu = 0;

	if (this_thread()->moment)
		return this_thread()->moment->cpu;
	sonde_inside_syscall(__NR_getcpu, (long)&cpu, 0, 0, 0, 0);
	return cpu;
}

static u64 cpu_time_ns(bool in_user_mode)
{
	const struct identity *identity = this_thread()->identity;
	struct rusage usage = {};
	const struct __kernel_old_timeval *time = in_user_mode ? &usage.ru_utime : &usage.ru_stime;

	if (identity)
		return in_user_mode ? identity->utime : identity->stime;
	sonde_inside_syscall(__NR_getrusage, RUSAGE_THREAD, (long)&usage, 0, 0, 0);
	return time->tv_sec * SONDE_SECOND + time->tv_usec * 1000;
}

NUMBER_PRIMITIVE(pid, this_thread()->pid ?: ASK(pid))
NUMBER_PRIMITIVE(tid, this_thread()->tid ?: ASK(tid))
NUMBER_PRIMITIVE(ppid, IDENTITY(ppid))
NUMBER_PRIMITIVE(uid, IDENTITY(uid))
NUMBER_PRIMITIVE(euid, IDENTITY(euid))
NUMBER_PRIMITIVE(gid, IDENTITY(gid))
NUMBER_PRIMITIVE(egid, IDENTITY(egid))
NUMBER_PRIMITIVE(cpu, current_cpu())
NUMBER_PRIMITIVE(realtime_ns, quick_clock_read(CLOCK_REALTIME))
NUMBER_PRIMITIVE(monotonic_ns, quick_clock_read(CLOCK_MONOTONIC))
NUMBER_PRIMITIVE(pgrp, ASK(pgid))
NUMBER_PRIMITIVE(sid, ASK(sid))
NUMBER_PRIMITIVE(utime, cpu_time_ns(true))
NUMBER_PRIMITIVE(stime, cpu_time_ns(false))
NUMBER_PRIMITIVE(agent_pid, this_thread()->agent.pid)
NUMBER_PRIMITIVE(agent_uid, this_thread()->agent.uid)
NUMBER_PRIMITIVE(page_size, PAGE)
NUMBER_PRIMITIVE(jiffies, host_now_ns() / NS_PER_JIFFY)
NUMBER_PRIMITIVE(hz, SONDE_SECOND / NS_PER_JIFFY)
NUMBER_PRIMITIVE(in_target, this_thread()->pid || !sonde_p_target(c))
NUMBER_PRIMITIVE(local_clock_ns, sonde_inside_clock(CLOCK_MONOTONIC_RAW))

/* A process sees one clock on all CPUs. */
s64 sonde_p_cpu_clock_ns(struct sonde_ctx *c, s64 cpu)
{
	const union sonde_value value = { .l = cpu };

	if ((u64)cpu < this_thread()->agent.n_cpus)
		return sonde_p_local_clock_ns(c);
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no CPU %d", &value);
	return 0;
}

u64 host_now_ns(void)
{
	return sonde_inside_clock(CLOCK_MONOTONIC);
}

void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	const struct identity *identity = this_thread()->identity;
	char name[sizeof(identity->name)] = "";

	if (!identity)
		sonde_inside_syscall(__NR_prctl, PR_GET_NAME, (long)name, 0, 0, 0);
	sonde_string_copy(c, out, identity ? identity->name : name);
}

void sonde_p_pexecname(struct sonde_ctx *c, char *out)
{
	const union sonde_value parent = { .l = sonde_p_ppid(c) };
	char name[sizeof(((struct identity *)0)->name)];
	long fd, length = 0;

	sonde_sprintf(c, out, "/proc/%d/comm", &parent);
	fd = sonde_inside_syscall(__NR_openat, AT_FDCWD, (long)out, O_RDONLY | O_CLOEXEC, 0, 0);
	if (fd >= 0) {
		length = sonde_inside_syscall(__NR_read, fd, (long)name, sizeof(name), 0, 0);
		sonde_inside_syscall(__NR_close, fd, 0, 0, 0, 0);
	}
	name[length > 0 ? length - 1 : 0] = '\0';
	sonde_string_copy(c, out, name);
}

/* The tracer holds the signal back until the hit is over. */
void sonde_p_raise(struct sonde_ctx *c, s64 signal)
{
	if (signal != (int)signal || sonde_inside_syscall(__NR_tgkill, sonde_p_pid(c),
							  sonde_p_tid(c), signal, 0, 0) == -EINVAL)
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no signal %d",
			   &(union sonde_value){ .l = signal });
}

void sonde_p_delay(struct sonde_ctx *c, s64 us)
{
	u64 start = host_now_ns();

	(void)c;
	while ((s64)((host_now_ns() - start) / 1000) < us)
		host_relax();
}

struct host_range host_process_strings(struct sonde_ctx *c, enum host_strings which)
{
	(void)c;
	return this_thread()->strings[which];
}
