// SPDX-License-Identifier: GPL-2.0
#include "lib/proc.h"

#include "lib/probed.h"

#define MAX_FILE_SIZE (1 << 20)

long kernel_setting(const char *name)
{
	autofree char *path = xasprintf("/proc/sys/kernel/%s", name);
	STRBUF(text);

	probed_read(path, &text, MAX_FILE_SIZE);
	return strtol(strbuf_str(&text), NULL, 10);
}

const char *boot_id(struct arena *arena)
{
	STRBUF(text);

	probed_read("/proc/sys/kernel/random/boot_id", &text, MAX_FILE_SIZE);
	return strbuf_copy(&text, arena);
}

static long number_after(const char *path, const char *name, int column)
{
	autofree char *key = xasprintf("\n%s:", name);
	long number = -1;
	STRBUF(text);
	char *at;

	if (probed_read(path, &text, MAX_FILE_SIZE) || !(at = strstr(strbuf_str(&text), key)))
		return -1;
	for (at += strlen(key); column-- >= 0;)
		number = strtol(at, &at, 10);
	return number;
}

long task_status(pid_t tid, const char *name, int column)
{
	autofree char *path = xasprintf("/proc/%d/status", tid);

	return number_after(path, name, column);
}

long own_status(const char *name, int column)
{
	return number_after("/proc/self/status", name, column);
}

long memory_status(const char *name)
{
	return number_after("/proc/meminfo", name, 0);
}

/* A kernel that is built without the kind has no such file. */
static uint64_t namespace_at(const char *path)
{
	struct file_status status;

	return probed_status(path, &status) ? 0 : status.inode;
}

bool shares_namespace(pid_t tid, const char *kind)
{
	autofree char *theirs = xasprintf("/proc/%d/ns/%s", tid, kind);
	autofree char *ours = xasprintf("/proc/self/ns/%s", kind);

	return namespace_at(theirs) == namespace_at(ours);
}
