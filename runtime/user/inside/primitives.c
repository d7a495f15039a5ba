// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell of the current thread, and the clocks. */
#include <asm/unistd.h>
#include <linux/fcntl.h>
#include <linux/prctl.h>
#include <linux/resource.h>
#include <linux/time.h>

#include "runtime/core/text/format.h"
#include "runtime/user/inside/inside.h"
#include "runtime/user/inside/sample.h"

#define NUMBER_PRIMITIVE(name, value)           \
	s64 sonde_p_##name(struct sonde_ctx *c) \
	{                                       \
		(void)c;                        \
		return (s64)(value);            \
	}

#define ASK(name) sonde_inside_syscall(__NR_get##name, 0, 0, 0, 0, 0)
#define IDENTITY(name) \
	(knows(MAY_ASK_IDS) ? ASK(name) : (long)identity_of(&(struct identity){})->name)

/* Whether the kernel can be asked about the thread that the handler is for. */
static bool knows(u32 permission)
{
	const struct thread *thread = this_thread();

	return !thread->identity && (thread->remote || may(permission));
}

static const struct identity *identity_of(struct identity *room)
{
	struct thread *thread = this_thread();

	if (thread->identity)
		return thread->identity;
	ask_tracer(thread, REQUEST_IDENTIFY, (u64)room, 0, 0);
	return room;
}

static u32 current_cpu(void)
{
	u32 cpu = 0;

	if (this_thread()->moment)
		return this_thread()->moment->cpu;
	if (!knows(MAY_ASK_NAME))
		return identity_of(&(struct identity){})->cpu;
	sonde_inside_syscall(__NR_getcpu, (long)&cpu, 0, 0, 0, 0);
	return cpu;
}

static u64 cpu_time_ns(bool in_user_mode)
{
	struct identity room = {};
	const struct identity *identity = knows(MAY_ASK_USAGE) ? NULL : identity_of(&room);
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
NUMBER_PRIMITIVE(pgrp, IDENTITY(pgid))
NUMBER_PRIMITIVE(sid, IDENTITY(sid))
NUMBER_PRIMITIVE(utime, cpu_time_ns(true))
NUMBER_PRIMITIVE(stime, cpu_time_ns(false))
NUMBER_PRIMITIVE(agent_pid, this_thread()->agent.pid)
NUMBER_PRIMITIVE(agent_uid, this_thread()->agent.uid)
NUMBER_PRIMITIVE(page_size, PAGE)
NUMBER_PRIMITIVE(jiffies, host_now_ns() / NS_PER_JIFFY)
NUMBER_PRIMITIVE(hz, SONDE_SECOND / NS_PER_JIFFY)
NUMBER_PRIMITIVE(in_target, this_thread()->pid || !sonde_p_target(c))
NUMBER_PRIMITIVE(local_clock_ns, clock_read(CLOCK_MONOTONIC_RAW))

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
	return clock_read(CLOCK_MONOTONIC);
}

void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	struct identity room = {};

	if (knows(MAY_ASK_NAME)) {
		sonde_inside_syscall(__NR_prctl, PR_GET_NAME, (long)room.name, 0, 0, 0);
		sonde_string_copy(c, out, room.name);
	} else {
		sonde_string_copy(c, out, identity_of(&room)->name);
	}
}

void process_name_read(u32 pid, char name[NAME_SIZE])
{
	char text[32] = "";
	struct sonde_sink path = { .data = text, .size = sizeof(text) - 1 };
	long fd, length = 0;

	sonde_format(&path, "/proc/%d/comm", &(union sonde_value){ .l = pid });
	fd = sonde_inside_syscall(__NR_openat, AT_FDCWD, (long)text, O_RDONLY | O_CLOEXEC, 0, 0);
	if (fd >= 0) {
		length = sonde_inside_syscall(__NR_read, fd, (long)name, NAME_SIZE, 0, 0);
		sonde_inside_syscall(__NR_close, fd, 0, 0, 0, 0);
	}
	name[length > 0 ? length - 1 : 0] = '\0';
}

/* To open a file in the thread itself would take a descriptor from under the program. */
void sonde_p_pexecname(struct sonde_ctx *c, char *out)
{
	char name[NAME_SIZE] = "";

	if (this_thread()->remote)
		process_name_read((u32)sonde_p_ppid(c), name);
	else
		ask_tracer(this_thread(), REQUEST_PARENT_NAME, (u64)name, 0, 0);
	sonde_string_copy(c, out, name);
}

/* Some signals would stop the thread, or kill it, with the handler half done. */
void sonde_p_raise(struct sonde_ctx *c, s64 signal)
{
	if ((u64)signal > MAX_SIGNAL)
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no signal %d",
			   &(union sonde_value){ .l = signal });
	else if (this_thread()->remote)
		sonde_inside_syscall(__NR_tgkill, sonde_p_pid(c), sonde_p_tid(c), signal, 0, 0);
	else if (signal)
		this_thread()->raised |= SIGNAL_BIT(signal);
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
