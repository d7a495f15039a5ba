// SPDX-License-Identifier: GPL-2.0
#include "console/flight/sockets.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/arena.h"

#define SOCKET_LIST "/proc/net/unix"
#define IS_LISTENING "00010000" /* in its column of flags */
#define PREFIX "@sonde-flight/%u/"
#define MAX_NAME 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static bool is_name(const char *name)
{
	return *name && strlen(name) <= MAX_NAME && !name[strspn(name, NAME_CHARACTERS)];
}

int flight_check_name(const char *name, struct failure *why)
{
	if (is_name(name))
		return 0;
	failure_set(why, "'%s' cannot be the name of a flight recorder", name);
	return remedy(why, "give --detach=NAME up to %d letters, digits, '_', '-' and '.'",
		      MAX_NAME);
}

/* The path starts with an '@', which stands for a NUL. */
static socklen_t fill_address(struct sockaddr_un *address, const char *path)
{
	size_t len = strnlen(path, sizeof(address->sun_path));

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, path + 1, len - 1);
	return offsetof(struct sockaddr_un, sun_path) + len;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* Returns -1 if the other end is another user's. */
static pid_t own_peer(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid())
		return -1;
	return peer.pid;
}

int flight_accept(int listener)
{
	autoclose int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	return fd < 0 || own_peer(fd) < 0 ? -1 : take_fd(&fd);
}

/* It does not wait for room in the backlog, which an impostor might never make. */
int flight_connect(const struct flight_address *address)
{
	autoclose int fd = new_socket();
	struct sockaddr_un to;
	socklen_t size = fill_address(&to, address->path);

	if (fd < 0 || connect(fd, (struct sockaddr *)&to, size) || own_peer(fd) < 0 ||
	    fcntl(fd, F_SETFL, 0))
		return -1;
	return take_fd(&fd);
}

static void consider(struct arena *arena, const char *path, size_t prefix_len, const char *glob,
		     struct flight_addresses *found)
{
	const char *name = path + prefix_len;
	struct flight_address address = {
		.name = arena_strndup(arena, name, strcspn(name, "/")),
		.path = arena_strdup(arena, path),
	};
	autoclose int fd = -1;

	/* Another user's address may hold a newline, and a line of the list after that. */
	vec_each_ref(known, found)
		if (streq(known->path, path))
			return;
	if (!is_name(address.name) || fnmatch(glob, address.name, 0))
		return;
	fd = flight_connect(&address);
	if (fd < 0)
		return;
	address.pid = own_peer(fd);
	vec_push(arena, found, address);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct flight_address *)a)->name,
		      ((const struct flight_address *)b)->name);
}

int flight_find(struct arena *arena, const char *glob, struct flight_addresses *found,
		struct failure *why)
{
	const char *prefix = arena_printf(arena, PREFIX, geteuid());
	FILE *list = fopen(SOCKET_LIST, "re");
	char line[256], flags[16], path[128];

	if (!list)
		return fail_errno(why, "cannot look for flight recorders in " SOCKET_LIST);
	while (fgets(line, sizeof(line), list))
		if (sscanf(line, "%*s %*s %*s %15s %*s %*s %*s %127s", flags, path) == 2 &&
		    streq(flags, IS_LISTENING) && starts_with(path, prefix))
			consider(arena, path, strlen(prefix), glob, found);
	fclose(list);
	vec_sort(found, compare_names);
	return 0;
}

void flight_take_over(int listener)
{
	listen(listener, SOMAXCONN);
}

/* It looks for others once it can be found itself, so two that start together cannot both stay. */
int flight_listen(const char *name, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *path = arena_printf(&arena, PREFIX "%s/%08x", geteuid(), name, arc4random());
	struct flight_addresses found = {};
	struct sockaddr_un address;
	socklen_t size = fill_address(&address, path);
	autoclose int fd = new_socket();

	if (flight_check_name(name, why))
		return -1;
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN))
		return fail_errno(why, "cannot make a socket for the flight recorder");
	if (flight_find(&arena, name, &found, why))
		return -1;
	vec_each_ref(other, &found) {
		if (streq(other->path, path))
			continue;
		failure_set(why, "there is a flight recorder named %s already", name);
		return remedy(why,
			      "remove it with --remove=%s, or name this one with --detach=NAME",
			      name);
	}
	return take_fd(&fd);
}
