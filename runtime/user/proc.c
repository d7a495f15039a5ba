// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/proc.h"

#include "lib/file.h"

#define MAX_STAT_SIZE (1 << 20)
#define STAT_NAME 2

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
