/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How flight recorders are found. Each listens on an abstract socket, which goes away with its
 * process however that ends. Such a socket has no permissions, so both ends check the other's user,
 * and its address ends in a random number, so that no other user can take it beforehand.
 */
#ifndef SONDE_CONSOLE_FLIGHT_SOCKETS_H
#define SONDE_CONSOLE_FLIGHT_SOCKETS_H

#include <sys/types.h>

#include "lib/failure.h"
#include "lib/vec.h"

struct flight_address {
	const char *name;
	const char *path; /* of the socket */
	pid_t pid;	  /* of the keeper; 0 if that is in another namespace */
};

struct flight_addresses {
	VEC_FIELDS(struct flight_address);
};

int flight_check_name(const char *name, struct failure *why);

/* Finds those of this user whose names match a glob, in the order of their names. */
int flight_find(struct arena *arena, const char *glob, struct flight_addresses *found,
		struct failure *why);

/* Returns a socket that listens, unless this user has a recorder of that name. */
int flight_listen(const char *name, struct failure *why);
/* Makes this process the one that clients see behind that socket. */
void flight_take_over(int listener);

/* Both return a connection with a process of this user, or -1. */
int flight_accept(int listener);
int flight_connect(const struct flight_address *address);

#endif
