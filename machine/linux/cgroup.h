/* SPDX-License-Identifier: GPL-2.0 */
/* The control groups of the probed machine, of versions 1 and 2, and the containers in them. */
#ifndef SONDE_MACHINE_LINUX_CGROUP_H
#define SONDE_MACHINE_LINUX_CGROUP_H

#include "lib/failure.h"
#include "lib/vec.h"

struct cgroup {
	const char *folder; /* NULL stands for no cgroup */
	const char *path;   /* in its hierarchy */
	uint32_t hierarchy; /* as /proc/PID/cgroup numbers it */
	uint64_t id;
};

/* Takes its folder, or its path as /proc/PID/cgroup shows it. */
int cgroup_find(struct arena *arena, const char *path, struct cgroup *cgroup, struct failure *why);
/* Takes the start of a container's id, or the UID of a pod. */
int cgroup_find_container(struct arena *arena, const char *id, struct cgroup *cgroup,
			  struct failure *why);

/* Appends the ids of the processes in it and below it. */
void cgroup_list_processes(struct arena *arena, const struct cgroup *cgroup, struct strings *pids);

/* Returns "NAMESPACE/POD" for the whole id of a container that the kubelet knows, or "". */
const char *container_pod(struct arena *arena, const char *id);

#endif
