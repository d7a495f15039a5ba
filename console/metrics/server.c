// SPDX-License-Identifier: GPL-2.0
#include "console/metrics/server.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "console/metrics/metrics.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/subprocess.h"

struct server {
	const struct report *report;
	pthread_mutex_t lock;
	struct metrics metrics;
	pthread_t thread;
	int socket;
	pid_t pid;
};

static int listen_at(const struct addrinfo *place)
{
	autoclose int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, place->ai_addr, place->ai_addrlen) || listen(fd, SOMAXCONN))
		return -1;
	return take_fd(&fd);
}

static int listen_on(const char *address, struct failure *why)
{
	const struct addrinfo hints = { AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	int has_brackets = colon && *address == '[' && colon[-1] == ']';
	autofree char *host = colon && colon > address ?
				      xasprintf("%.*s", (int)(colon - address) - 2 * has_brackets,
						address + has_brackets) :
				      xstrdup("127.0.0.1");
	struct addrinfo *places;
	int error = getaddrinfo(host, port, &hints, &places), fd;

	if (error)
		return fail(why, "cannot serve on %s: %s", address, gai_strerror(error));
	fd = listen_at(places);
	if (fd < 0)
		failure_set_errno(why, "cannot serve on %s", address);
	freeaddrinfo(places);
	return fd;
}

static void *answer_scrapes(void *context)
{
	struct server *server = context;

	while (!receive_all(server->socket, &(char){ 0 }, 1)) {
		STRBUF(text);

		pthread_mutex_lock(&server->lock);
		metrics_write(&server->metrics, &text);
		pthread_mutex_unlock(&server->lock);
		send_all(server->socket, &(uint64_t){ text.len }, sizeof(uint64_t));
		send_all(server->socket, text.data, text.len);
	}
	return NULL;
}

/* Signals are for the main thread. */
static int start_thread(struct server *server)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&server->thread, NULL, answer_scrapes, server);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errno ? -1 : 0;
}

static int start(struct server *server, int listener, struct failure *why)
{
	autofree char *program = xasprintf("%s/sonde-serve", helper_folder());
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(why, "cannot serve");
	server->socket = ends[0];
	server->pid = subprocess_start(
		&(struct command){
			.argv = (const char *[]){ program, NULL },
			.fds = { ends[1], -1, STDERR_FILENO, [SERVER_LISTENER_FD] = listener },
			.n_fds = SERVER_LISTENER_FD + 1,
			.own_group = true },
		why);
	close(ends[1]);
	if (server->pid < 0)
		return -1;
	if (receive_all(server->socket, &(char){ 0 }, 1))
		return fail(why, "%s has not started", program);
	return start_thread(server) ? fail_errno(why, "cannot serve") : 0;
}

struct server *server_start(const char *address, const struct report *report, struct failure *why)
{
	autoclose int listener = listen_on(address, why);
	struct server *server = xzalloc(sizeof(*server));

	*server = (struct server){ report, PTHREAD_MUTEX_INITIALIZER, .socket = -1 };
	if (listener >= 0 && !start(server, listener, why))
		return server;
	close_fd(&server->socket);
	free(server);
	return NULL;
}

void server_stop(struct server *server)
{
	if (!server)
		return;
	shutdown(server->socket, SHUT_RDWR);
	pthread_join(server->thread, NULL);
	close(server->socket);
	subprocess_wait(server->pid);
	arena_deinit(&server->metrics.arena);
	free(server);
}

void server_add(struct server *server, const struct row *row)
{
	pthread_mutex_lock(&server->lock);
	metrics_add(&server->metrics, server->report, row);
	pthread_mutex_unlock(&server->lock);
}

void server_set_machine(struct server *server, const char *host, bool is_up)
{
	pthread_mutex_lock(&server->lock);
	metrics_set_machine(&server->metrics, host, is_up);
	pthread_mutex_unlock(&server->lock);
}
