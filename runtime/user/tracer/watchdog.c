// SPDX-License-Identifier: GPL-2.0
/* Nobody tells the tracer of a process that a signal kills or stops, so it keeps looking. */
#include "runtime/user/tracer/tracer.h"

#define SHORTEST_PERIOD_NS 10000000
#define VCPUS_PERIOD_NS 1000000
#define MAX_NUDGES 20

u64 watchdog_period_ns(void)
{
	return tracer.tasks ? tasks_polling_period(SHORTEST_PERIOD_NS) : 0;
}

/* It may hold locks that timers and other processes want. */
static void let_finish_hit(struct task *task)
{
	for (int i = 0; i < MAX_NUDGES && borrow(task) && is_in_hit(task); i++)
		nudge(task);
	if (task->is_wanted && borrow(task))
		unpark(task);
}

void free_vcpu_of(pid_t tid)
{
	for (u32 i = 0; i < tracer.shared->n_vcpus; i++) {
		struct vcpu *vcpu = &tracer.shared->vcpus[i];

		if (load_acquire(&vcpu->taken) != (u32)tid)
			continue;
		sonde_cpu_recover(vcpu->cpu);
		store_release(&vcpu->taken, 0);
	}
}

static void look_at_vcpus(void)
{
	for (u32 i = 0; i < tracer.shared->n_vcpus; i++) {
		const pid_t tid = (pid_t)load_acquire(&tracer.shared->vcpus[i].taken);
		struct task *task = tid ? task_find(tid) : NULL;

		if (tid && ((task && task->interruption) || task_has_ended(tid)))
			free_vcpu_of(tid);
		else if (task && task->traced && !tracer.holds_all)
			keep_going(task);
		else if (task && !task->traced && !tracer.holds_all && task_is_stopped(tid))
			let_finish_hit(task);
	}
}

void watchdog_check_vcpus(void)
{
	static u64 due;

	if (host_now_ns() < due)
		return;
	look_at_vcpus();
	due = host_now_ns() + VCPUS_PERIOD_NS;
}

static void free_kept_vcpus(void)
{
	for (u32 i = count_lent_vcpus(tracer.shared); i < tracer.shared->n_vcpus; i++) {
		struct vcpu *vcpu = &tracer.shared->vcpus[i];
		const pid_t tid = (pid_t)load_acquire(&vcpu->keeper);

		if (tid && !task_find(tid) && task_has_ended(tid) && !load_acquire(&vcpu->taken))
			store_release(&vcpu->keeper, 0);
	}
}

static void free_requests(void)
{
	for (u32 i = 0; i < N_REQUESTS; i++) {
		struct request *request = &tracer.shared->mailbox.requests[i];
		const pid_t tid = (pid_t)load_acquire(&request->tid);

		if (!tid || !task_has_ended(tid) || load_acquire(&request->tid) != (u32)tid)
			continue;
		store_relaxed(&request->state, REQUEST_IDLE);
		store_release(&request->tid, 0);
	}
}

/* Its descriptor reads nothing once the last thread has left it, whoever has the id by now. */
static bool is_alive(struct memory *memory, u64 now)
{
	u32 pid = 0;

	if (memory->seen_alive != now && FIELD_GET(memory, gate, landmarks.gate, pid, &pid) &&
	    pid == (u32)memory->pid)
		memory->seen_alive = now;
	return memory->seen_alive == now;
}

static bool is_gone(struct task *task, u64 now, bool thorough)
{
	if (task->traced)
		return false;
	if (!task->memory->entered || task->has_left_memory)
		return true;
	if (is_alive(task->memory, now))
		return (thorough || task->memory->is_warned_of) && task_has_ended(task->tid);
	if (task->tid == task->pid && !task->memory->is_warned_of && !task_has_ended(task->tid))
		tell(NOTICE_WARNING, NULL,
		     "process %d has started a program in a way that is not watched, so that is not probed",
		     task->pid);
	return true;
}

/* A process's first thread comes last, as its end is that of the process. */
static void end_the_gone(u64 now, bool thorough, bool leaders)
{
	for (struct task *task = tracer.tasks, *next; task; task = next) {
		next = task->next;
		if ((task->tid == task->pid) != leaders || !is_gone(task, now, thorough))
			continue;
		look_at_vcpus();
		task_ended(task);
	}
}

void watchdog_check(bool at_once)
{
	static u64 due;
	const u64 now = host_now_ns();

	if (!at_once && (now < due || !tracer.tasks))
		return;
	due = now + watchdog_period_ns() / 2;
	end_the_gone(now, at_once, false);
	end_the_gone(now, at_once, true);
	look_at_vcpus();
	free_kept_vcpus();
	free_requests();
	end_interrupted_tasks();
}
