/* SPDX-License-Identifier: GPL-2.0 */
/* The machines that --remote names. */
#ifndef SONDE_MACHINE_REMOTE_ADDRESS_H
#define SONDE_MACHINE_REMOTE_ADDRESS_H

#include "lib/failure.h"
#include "lib/vec.h"

#define MAX_REMOTES 2000

enum remote_kind {
	REMOTE_SSH,
	/* These two stand for all that their selector matches, until kubernetes_expand(). */
	REMOTE_NODE,
	REMOTE_POD,
};

/* A string is NULL where it does not apply. */
struct address {
	enum remote_kind kind;
	const char *name; /* as results show it */
	const char *uri;
	const char *user, *host, *port; /* the host of a pod is its node */
	const char *namespace, *selector, *pod_uid;
	const char *helper; /* Sonde's own pod on that node */
};

struct addresses {
	VEC_FIELDS(struct address);
};

/* For how many seconds a machine may be silent: $SONDE_REMOTE_PATIENCE, or else 30. */
int remote_patience(void);

/* Appends what one --remote stands for, except for what is there already. */
int addresses_add(struct arena *arena, struct addresses *addresses, const char *text,
		  struct failure *why);
/* Likewise. */
int addresses_add_one(struct arena *arena, struct addresses *addresses, struct address address,
		      struct failure *why);

#endif
