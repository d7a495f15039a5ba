/* SPDX-License-Identifier: GPL-2.0 */
/* Reaches nodes and pods through the user's kubectl, and a privileged pod on each node. */
#ifndef SONDE_MACHINE_REMOTE_KUBERNETES_H
#define SONDE_MACHINE_REMOTE_KUBERNETES_H

#include <sys/types.h>

#include "machine/remote/address.h"

/* The process that makes the pods, and deletes them once we have closed its socket or died. */
struct pod_keeper {
	pid_t pid; /* or 0 */
	int socket;
};

/* Appends the addresses, with what a selector matches in its place. */
int kubernetes_expand(struct arena *arena, const struct addresses *given, struct addresses *all,
		      struct failure *why);

/* Makes the pods that the addresses need, if any. They end by themselves some time after the run.
 */
int kubernetes_start(struct arena *arena, struct addresses *addresses, uint64_t run_ns,
		     struct pod_keeper *keeper, struct failure *why);
/* Fails if a pod may be left, which has then been reported. */
int kubernetes_finish(struct pod_keeper *keeper);

/* Waits until the pod on that node runs, and gives the command that starts sonde-remote in it. */
int kubernetes_await(struct arena *arena, const struct address *address, struct strings *argv,
		     struct failure *why);

#endif
