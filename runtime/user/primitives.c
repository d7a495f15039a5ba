// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell of the current thread, and the clocks. */
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/user/user.h"

#define NUMBER_PRIMITIVE(name, value)           \
	s64 sonde_p_##name(struct sonde_ctx *c) \
	{                                       \
		(void)c;                        \
		return (s64)(value);            \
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

void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	sonde_string_copy(c, out, name);
}
