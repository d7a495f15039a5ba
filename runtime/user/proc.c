// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/proc.h"

#include "lib/file.h"

#define MAX_STATUS_SIZE (1 << 20)
#define STAT_NAME 2

long task_status(pid_t tid, const char *name, int column)
{
	autofree char *path = xasprintf("/proc/%d/status", tid);
	autofree char *key = xasprintf("\n%s:", name);
	long number = -1;
	STRBUF(text);
	char *at;

	if (file_read(path, &text, MAX_STATUS_SIZE) || !(at = strstr(strbuf_str(&text), key)))
		return -1;
	for (at += strlen(key); column-- >= 0;)
		number = strtol(at, &at, 10);
	return number;
}

/* Returns the space before the field, or NULL. */
static const char *read_stat(pid_t tid, enum stat_field wanted, struct strbuf *text)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/stat", tid, tid);
	const char *field;

	file_read(path, text, MAX_STATUS_SIZE);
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

bool task_is_running(pid_t tid)
{
	STRBUF(text);

	return starts_with(read_stat(tid, STAT_STATE, &text) ?: "", " R");
}

void find_process_strings(pid_t pid, struct host_range strings[2])
{
	strings[HOST_ARGUMENTS].start = stat_field(pid, STAT_ARG_START);
	strings[HOST_ARGUMENTS].end = stat_field(pid, STAT_ARG_END);
	strings[HOST_ENVIRONMENT].start = stat_field(pid, STAT_ENV_START);
	strings[HOST_ENVIRONMENT].end = stat_field(pid, STAT_ENV_END);
}
