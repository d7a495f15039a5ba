// SPDX-License-Identifier: GPL-2.0
/* The threads that are sampled: those that there are at the start, and then births and deaths. */
#include "runtime/user/tracer/sampling/wall.h"

#define N_BUCKETS 4096

/* A thread that starts while its parent has no events yet inherits none, and takes another pass. */
#define MAX_PASSES 16

static struct sampled_thread *buckets[N_BUCKETS];

static struct sampled_thread **link_to(pid_t tid)
{
	struct sampled_thread **link = &buckets[(u32)tid % N_BUCKETS];

	while (*link && (*link)->tid != tid)
		link = &(*link)->next;
	return link;
}

static void destroy(struct sampled_thread **link)
{
	struct sampled_thread *thread = *link;

	*link = thread->next;
	sampled_process_put(thread->process);
	free(thread->sources);
	free(thread);
}

/* It takes the place of any other with its id. */
static struct sampled_thread *create(struct sampled_process *process, pid_t tid)
{
	struct sampled_thread *thread = xzalloc(sizeof(*thread)), **link = link_to(tid);

	process->users++;
	if (*link)
		destroy(link);
	*thread = (struct sampled_thread){ .next = *link, .tid = tid, .process = process };
	*link = thread;
	return thread;
}

static struct sampled_process *find_process(pid_t pid)
{
	if (*link_to(pid))
		return (*link_to(pid))->process;
	for (u32 i = 0; i < N_BUCKETS; i++)
		for (struct sampled_thread *thread = buckets[i]; thread; thread = thread->next)
			if (thread->process->pid == pid)
				return thread->process;
	return NULL;
}

struct sampled_thread *sampled_thread(pid_t pid, pid_t tid)
{
	struct sampled_thread *thread = *link_to(tid);
	struct sampled_process *process;

	if (thread)
		return thread;
	process = find_process(pid);
	if (!process) {
		process = sampled_process_create(pid);
		sampled_process_read(process, tid);
		process_name_read(pid, process->name);
	}
	thread = create(process, tid);
	thread->is_known = identify(tid, &thread->identity);
	if (!thread->is_known)
		identify(pid, &thread->identity);
	return thread;
}

/* Returns how many were new. One that has ended may have left another, but tells nothing itself. */
static int cover_threads(struct arena *arena, pid_t pid, const struct ids *threads,
			 struct failure *why)
{
	struct ids new = {};

	vec_each(tid, threads) {
		if (*link_to(tid) || (tid == pid && task_has_ended(tid)))
			continue;
		if (rings_cover(tid, why))
			return -1;
		vec_push(arena, &new, tid);
	}
	vec_each(tid, &new) {
		if (task_has_ended(tid))
			continue;
		sampled_thread(pid, tid)->may_be_forking = true;
		wall_add_thread(pid, tid);
	}
	return (int)new.n;
}

/* Only for a target itself is it an error not to be sampled. */
static int cover_family(pid_t pid, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct ids threads = {}, children = {};
	int count = 1;

	for (int pass = 0; pass < MAX_PASSES && count > 0; pass++) {
		threads.n = 0;
		list_threads(&arena, pid, &threads);
		count = cover_threads(&arena, pid, &threads, why);
	}
	if (count < 0)
		return -1;
	vec_each(tid, &threads)
		list_children(&arena, pid, tid, &children);
	vec_each(child, &children)
		if (!leads_to_us(child) && cover_family(child, why))
			tell(NOTICE_WARNING, NULL, "%s; %s", why->cause, why->remedy);
	return 0;
}

int sampled_family_cover(pid_t pid, struct failure *why)
{
	struct sampled_process *process;

	if (!is_held_command(pid))
		return cover_family(pid, why);
	process = sampled_process_create(pid);
	process->is_held = true;
	create(process, pid);
	wall_add_thread(pid, pid);
	return rings_cover(pid, why);
}

/*
 * A fork that was under way when the parent got its events has handed on none. If it has after all,
 * the thread has two events for a ring, and the samples of only one will count.
 */
void sampled_thread_born(struct sampled_thread *parent, pid_t pid, pid_t tid, u64 time)
{
	const bool is_thread = pid == parent->process->pid;
	struct sampled_thread *thread;
	struct failure why;

	thread = create(is_thread ? parent->process : sampled_process_fork(parent->process, pid),
			tid);
	thread->identity = parent->identity;
	thread->identity.utime = thread->identity.stime = 0;
	if (!is_thread) {
		thread->identity.ppid = parent->process->pid;
		memcpy(thread->process->name, parent->identity.name, NAME_SIZE);
	}
	thread->is_known = parent->is_known || identify(tid, &thread->identity);
	thread->born = time;
	if (!parent->may_be_forking)
		return;
	parent->may_be_forking = false;
	if ((task_has_lived_since(tid, time) && rings_cover(tid, &why)) ||
	    (task_has_lived_since(pid, time) && cover_family(pid, &why)))
		tell(NOTICE_WARNING, NULL, "%s; %s", why.cause, why.remedy);
}

void sampled_thread_executed(struct sampled_thread *thread)
{
	struct sampled_process *process = sampled_process_create(thread->process->pid);

	sampled_process_put(thread->process);
	thread->process = process;
	process->users++;
	thread->identified = 0;
}

static void warn_of_new_rights(pid_t pid, const char *consequence)
{
	static bool has_warned;

	if (!has_warned)
		tell(NOTICE_WARNING, NULL,
		     "a program that takes another user's rights, as in process %d, %s", pid,
		     consequence);
	has_warned = true;
}

/* The kernel also ends the events of a thread that gains rights by executing a program. */
void sampled_thread_ended(pid_t pid, pid_t tid, u64 time)
{
	struct sampled_thread **link = link_to(tid);
	struct failure why;

	if (!*link)
		return;
	if ((*link)->born && !(*link)->sources)
		samplers_count_unsampled(time - (*link)->born);
	destroy(link);
	if (tid != pid || !task_has_lived_since(tid, time))
		return;
	if (cover_family(pid, &why))
		warn_of_new_rights(pid, "is not sampled; run as root");
	else if (task_status(pid, "Uid", 0) != task_status(pid, "Uid", 1) ||
		 task_status(pid, "Gid", 0) != task_status(pid, "Gid", 1))
		warn_of_new_rights(pid, "is sampled only after its first milliseconds; "
					"the kernel runtime samples all of it");
}

void sampled_threads_forget(void)
{
	for (u32 i = 0; i < N_BUCKETS; i++)
		while (buckets[i])
			destroy(&buckets[i]);
}
