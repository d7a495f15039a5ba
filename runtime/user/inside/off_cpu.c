// SPDX-License-Identifier: GPL-2.0
/*
 * Time off the CPU is how far a thread's CPU clock has fallen behind. Reading that is a system
 * call, so it is left out after a span that is too short to hold a switch and the way back.
 */
#include <asm/unistd.h>
#include <linux/fcntl.h>

#include "runtime/core/text/format.h"
#include "runtime/core/calls/call_stack.h"
#include "runtime/user/inside/inside.h"

#define SHORTEST_OFF_CPU_NS 5000
#define CLOCK_NOISE_NS 2000

/* What sonde_off_cpu.marks[] holds, for whoever must update the times from another process. */
enum {
	LAG,
	WAITED,
};

static u64 take_number(const char **text)
{
	u64 number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (**text - '0');
	*text += **text == ' ';
	return number;
}

bool schedule_read(u32 tid, u64 *cpu_ns, u64 *waited_ns)
{
	char text[80] = "";
	struct sonde_sink path = { .data = text, .size = sizeof(text) - 1 };
	const char *next = text;
	long fd, length;

	sonde_format(&path, "/proc/%d/schedstat", &(union sonde_value){ .l = tid });
	fd = sonde_inside_syscall(__NR_openat, AT_FDCWD, (long)text, O_RDONLY | O_CLOEXEC, 0, 0);
	if (fd < 0)
		return false;
	length = sonde_inside_syscall(__NR_read, fd, (long)text, sizeof(text) - 1, 0, 0);
	sonde_inside_syscall(__NR_close, fd, 0, 0, 0, 0);
	text[MAX(length, 0)] = '\0';
	*cpu_ns = take_number(&next);
	*waited_ns = take_number(&next);
	return *cpu_ns;
}

static void divide(struct sonde_off_cpu *off_cpu, u64 away, u64 preempted)
{
	off_cpu->preempted += MIN(preempted, away);
	off_cpu->blocked += away - MIN(preempted, away);
}

/*
 * A span with both kinds of switch is divided by what the tracer has told, which may lack the last
 * wait. Without a switch, the time went to an interrupt or to a hypervisor, and counts as on the
 * CPU.
 */
static void explain(struct thread *thread, u64 away, struct sonde_off_cpu *off_cpu)
{
	struct sched_stats *sched = &thread->sched, before = *sched;
	struct usage usage;

	usage_read(&usage);
	sched->sleeps = usage.sleeps;
	sched->preemptions = usage.preemptions;
	if (usage.sleeps == before.sleeps && usage.preemptions == before.preemptions)
		return;
	sched->waited = load_relaxed(&sched->told);
	if (usage.preemptions == before.preemptions)
		divide(off_cpu, away, 0);
	else
		divide(off_cpu, away,
		       usage.sleeps == before.sleeps ? away : sched->waited - before.waited);
}

static OUT_OF_LINE void ask_kernel(struct thread *thread, u64 now, struct sonde_off_cpu *off_cpu)
{
	u64 lag = now - usage_cpu_ns(), away = lag - thread->sched.lag;

	thread->sched.lag = lag;
	if ((s64)away > CLOCK_NOISE_NS)
		explain(thread, away, off_cpu);
	if (!may(MAY_ASK_USAGE))
		off_cpu->excused = host_now_ns() - MIN(now, host_now_ns());
}

static OUT_OF_LINE void ask_from_afar(u32 tid, u64 now, struct sonde_off_cpu *off_cpu)
{
	u64 cpu_ns, waited, away;

	if (!schedule_read(tid, &cpu_ns, &waited))
		return;
	away = now - cpu_ns - off_cpu->marks[LAG];
	if (off_cpu->marks[LAG] && (s64)away > 0)
		divide(off_cpu, away, waited - off_cpu->marks[WAITED]);
	off_cpu->marks[LAG] = now - cpu_ns;
	off_cpu->marks[WAITED] = waited;
}

void host_update_off_cpu(u64 thread, u64 now, struct sonde_off_cpu *off_cpu)
{
	struct thread *self = this_thread();
	struct sched_stats *sched = &self->sched;

	off_cpu->excused = 0;
	if (unlikely(self->remote)) {
		ask_from_afar((u32)thread, now, off_cpu);
		return;
	}
	if (unlikely((s64)(now - sched->seen) >= SHORTEST_OFF_CPU_NS))
		ask_kernel(self, now, off_cpu);
	sched->seen = now + off_cpu->excused;
	off_cpu->marks[LAG] = sched->lag;
	off_cpu->marks[WAITED] = sched->waited;
}

u64 host_thread(struct sonde_ctx *c)
{
	return (u64)sonde_p_tid(c);
}

u32 host_interrupt_level(void)
{
	return 0;
}
