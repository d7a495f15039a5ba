// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/processors.h"

#include <sched.h>

#include "lib/file.h"

static struct processors read_list(struct arena *arena, const char *path)
{
	struct processors all = {};
	STRBUF(list);

	file_read(path, &list, 1 << 16);
	for (char *next = list.data; next && *next >= '0' && *next <= '9'; next += !!*next) {
		long first = strtol(next, &next, 10),
		     last = *next == '-' ? strtol(next + 1, &next, 10) : first;

		while (first <= last)
			vec_push(arena, &all, (int)first++);
	}
	return all;
}

struct processors online_processors(struct arena *arena)
{
	struct processors online = read_list(arena, "/sys/devices/system/cpu/online");

	if (!online.n)
		vec_push(arena, &online, sched_getcpu());
	return online;
}

int last_online_processor(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct processors online = online_processors(&arena);

	return vec_last(&online);
}

int last_possible_processor(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct processors possible = read_list(&arena, "/sys/devices/system/cpu/possible");

	return possible.n ? vec_last(&possible) : INT32_MAX;
}
