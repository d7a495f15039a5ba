// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell of the current thread, and the clocks. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/core/host.h"
#include "runtime/user/user.h"

#define NUMBER_PRIMITIVE(name, value)           \
	s64 sonde_p_##name(struct sonde_ctx *c) \
	{                                       \
		(void)c;                        \
		return (s64)(value);            \
	}

static u64 cpu_time_ns(bool in_user_mode)
{
	struct rusage usage = {};
	const struct timeval *time = in_user_mode ? &usage.ru_utime : &usage.ru_stime;

	getrusage(RUSAGE_THREAD, &usage);
	return time->tv_sec * NS_PER_SECOND + time->tv_usec * 1000;
}

NUMBER_PRIMITIVE(pid, getpid())
NUMBER_PRIMITIVE(tid, gettid())
NUMBER_PRIMITIVE(ppid, getppid())
NUMBER_PRIMITIVE(uid, getuid())
NUMBER_PRIMITIVE(euid, geteuid())
NUMBER_PRIMITIVE(gid, getgid())
NUMBER_PRIMITIVE(egid, getegid())
NUMBER_PRIMITIVE(cpu, sched_getcpu())
NUMBER_PRIMITIVE(realtime_ns, clock_ns(CLOCK_REALTIME))
NUMBER_PRIMITIVE(monotonic_ns, clock_ns(CLOCK_MONOTONIC))
NUMBER_PRIMITIVE(pgrp, getpgrp())
NUMBER_PRIMITIVE(sid, getsid(0))
NUMBER_PRIMITIVE(utime, cpu_time_ns(true))
NUMBER_PRIMITIVE(stime, cpu_time_ns(false))
NUMBER_PRIMITIVE(agent_pid, getpid())
NUMBER_PRIMITIVE(agent_uid, getuid())
NUMBER_PRIMITIVE(page_size, getpagesize())
NUMBER_PRIMITIVE(jiffies, clock_ns(CLOCK_MONOTONIC) / NS_PER_JIFFY)
NUMBER_PRIMITIVE(hz, NS_PER_SECOND / NS_PER_JIFFY)
NUMBER_PRIMITIVE(local_clock_ns, clock_ns(CLOCK_MONOTONIC_RAW))

/* A process sees one clock on all CPUs. */
s64 sonde_p_cpu_clock_ns(struct sonde_ctx *c, s64 cpu)
{
	const union sonde_value value = { .l = cpu };

	if (cpu >= 0 && cpu < sysconf(_SC_NPROCESSORS_CONF))
		return sonde_p_local_clock_ns(c);
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no CPU %d", &value);
	return 0;
}

void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	sonde_string_copy(c, out, name);
}

/* Leaves the text of a file in /proc without its last newline, or "". */
static void read_proc_file(const char *path, char *text, size_t size)
{
	int saved = errno, fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size);

	text[length > 0 ? length - 1 : 0] = '\0';
	if (fd >= 0)
		close(fd);
	errno = saved;
}

void sonde_p_pexecname(struct sonde_ctx *c, char *out)
{
	char path[32], name[16];

	snprintf(path, sizeof(path), "/proc/%d/comm", getppid());
	read_proc_file(path, name, sizeof(name));
	sonde_string_copy(c, out, name);
}

/* The fields of /proc/PID/stat, from 1. An end follows each start. */
enum {
	STAT_COMM = 2,
	STAT_ARG_START = 48,
	STAT_ENV_START = 50
};

struct host_range host_process_strings(struct sonde_ctx *c, enum host_strings which)
{
	int wanted = which == HOST_ARGUMENTS ? STAT_ARG_START : STAT_ENV_START;
	struct host_range range = {};
	char text[1280], *field;

	(void)c;
	read_proc_file("/proc/self/stat", text, sizeof(text));
	field = strrchr(text, ')');
	for (int i = STAT_COMM; field && i < wanted; i++)
		field = strchr(field + 1, ' ');
	if (field) {
		range.start = strtoull(field, &field, 10);
		range.end = strtoull(field, NULL, 10);
	}
	return range;
}
