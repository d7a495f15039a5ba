// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/common/proc.h"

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

bool task_is_stopped(pid_t tid)
{
	STRBUF(text);

	return starts_with(read_stat(tid, STAT_STATE, &text) ?: "", " T");
}

bool task_waits_for_child(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/syscall", tid);
	long number;
	STRBUF(text);

	file_read(path, &text, MAX_STAT_SIZE);
	number = strtol(strbuf_str(&text), NULL, 10);
	return number == __NR_vfork || number == __NR_clone || number == __NR_clone3;
}

static u64 signal_set(pid_t tid, const char *key)
{
	autofree char *path = xasprintf("/proc/%d/status", tid);
	const char *line;
	STRBUF(text);

	file_read(path, &text, MAX_STAT_SIZE);
	line = strstr(strbuf_str(&text), key);
	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

u64 caught_signals(pid_t tid)
{
	return signal_set(tid, "\nSigCgt:");
}

u64 pending_signals(pid_t tid)
{
	return signal_set(tid, "\nSigPnd:") | signal_set(tid, "\nShdPnd:");
}

static pid_t last_number(const char *status, const char *key)
{
	const char *line = strstr(status, key);
	const char *end = line ? strchrnul(line + 1, '\n') : NULL;

	return end ? (pid_t)strtol(memrchr(line, '\t', end - line) ?: "", NULL, 10) : 0;
}

void find_own_ids(pid_t tid, pid_t *own_pid, pid_t *own_tid)
{
	autofree char *path = xasprintf("/proc/%d/status", tid);
	STRBUF(text);

	file_read(path, &text, MAX_STAT_SIZE);
	*own_pid = last_number(strbuf_str(&text), "\nNStgid:") ?: *own_pid;
	*own_tid = last_number(strbuf_str(&text), "\nNSpid:") ?: tid;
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
