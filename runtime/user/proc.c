// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/proc.h"

#include <time.h>
#include <unistd.h>

#include "lib/file.h"

#define MAX_STAT_SIZE (1 << 20)
#define MAX_CHILDREN_TEXT (16 << 20)
#define STAT_NAME 2
#define FLAG_EXITING 4

/* Returns the space before the field, or NULL. */
static const char *read_stat(pid_t tid, enum stat_field wanted, struct strbuf *text)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/stat", tid, tid);
	const char *field;

	file_read(path, text, MAX_STAT_SIZE);
	field = strrchr(strbuf_str(text), ')');
	for (unsigned int i = STAT_NAME; field && i < wanted; i++)
		field = strchr(field + 1, ' ');
	return field;
}

u64 stat_field(pid_t tid, enum stat_field wanted)
{
	STRBUF(text);

	return strtoull(read_stat(tid, wanted, &text) ?: "", NULL, 10);
}

bool task_has_ended(pid_t tid)
{
	STRBUF(text);
	const char *flags = read_stat(tid, STAT_FLAGS, &text);

	return !flags || strtoull(flags, NULL, 10) & FLAG_EXITING;
}

bool task_has_lived_since(pid_t tid, u64 time)
{
	u64 born, age;
	struct timespec uptime;

	if (task_has_ended(tid))
		return false;
	born = stat_field(tid, STAT_START_TIME) * (SONDE_SECOND / sysconf(_SC_CLK_TCK));
	age = host_now_ns() - time;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return born && born + age <= (u64)(uptime.tv_sec * SONDE_SECOND + uptime.tv_nsec);
}

void list_threads(struct arena *arena, pid_t pid, struct ids *threads)
{
	struct strings names = {};

	folder_list(arena, arena_printf(arena, "/proc/%d/task", pid), &names);
	vec_each(name, &names)
		vec_push(arena, threads, (pid_t)strtol(name, NULL, 10));
}

void list_children(struct arena *arena, pid_t pid, pid_t tid, struct ids *children)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/children", pid, tid);
	STRBUF(text);
	pid_t child;

	if (file_read(path, &text, MAX_CHILDREN_TEXT) || !text.len)
		return;
	for (char *rest = text.data; (child = (pid_t)strtol(rest, &rest, 10));)
		vec_push(arena, children, child);
}

bool leads_to_us(pid_t pid)
{
	long ancestor = getpid();

	while (ancestor > 0 && ancestor != pid)
		ancestor = task_status((pid_t)ancestor, "PPid", 0);
	return ancestor == pid;
}

void find_process_strings(pid_t pid, struct host_range strings[2])
{
	strings[HOST_ARGUMENTS].start = stat_field(pid, STAT_ARG_START);
	strings[HOST_ARGUMENTS].end = stat_field(pid, STAT_ARG_END);
	strings[HOST_ENVIRONMENT].start = stat_field(pid, STAT_ENV_START);
	strings[HOST_ENVIRONMENT].end = stat_field(pid, STAT_ENV_END);
}
