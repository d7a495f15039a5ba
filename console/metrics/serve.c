// SPDX-License-Identifier: GPL-2.0
/* sonde-serve: answers scrapes with what the console gives it, until that has gone. See server.h.
 */
#include <grp.h>
#include <linux/capability.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "console/metrics/server.h"
#include "lib/file.h"

#define NOBODY 65534
#define MAX_CONNECTIONS 64
#define IDLE_SECONDS 30

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned int status, char *text,
			     size_t size)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
	enum MHD_Result result;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status)
{
	char *text = xstrdup("Sonde answers only GET /metrics.\n");

	return reply(connection, status, text, strlen(text));
}

static enum MHD_Result answer(void *context __maybe_unused, struct MHD_Connection *connection,
			      const char *url, const char *method,
			      const char *version __maybe_unused, const char *upload __maybe_unused,
			      size_t *upload_size __maybe_unused, void **state __maybe_unused)
{
	uint64_t size;
	char *text;

	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (!streq(url, "/metrics"))
		return refuse(connection, MHD_HTTP_NOT_FOUND);
	if (send_all(STDIN_FILENO, "", 1) || receive_all(STDIN_FILENO, &size, sizeof(size)))
		return MHD_NO;
	text = xzalloc(size + 1);
	if (!receive_all(STDIN_FILENO, text, size))
		return reply(connection, MHD_HTTP_OK, text, size);
	free(text);
	return MHD_NO;
}

/* Root in a user namespace may have no other user to become, and has no rights outside it. */
static void give_up_privileges(void)
{
	if (!geteuid() && !setgroups(0, NULL) && !setgid(NOBODY) && setuid(NOBODY))
		exit(EXIT_FAILURE);
	syscall(SYS_capset, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3, 0 },
		(struct __user_cap_data_struct[_LINUX_CAPABILITY_U32S_3]){});
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

int main(void)
{
	struct MHD_Daemon *daemon;

	give_up_privileges();
	/* The first byte is no scrape, so it goes before any can. */
	if (send_all(STDIN_FILENO, "", 1))
		return EXIT_FAILURE;
	daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer,
				  NULL, MHD_OPTION_LISTEN_SOCKET, SERVER_LISTENER_FD,
				  MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
				  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (!daemon)
		return EXIT_FAILURE;
	while (poll(&(struct pollfd){ STDIN_FILENO, .events = POLLRDHUP }, 1, -1) <= 0)
		continue;
	MHD_stop_daemon(daemon);
	return EXIT_SUCCESS;
}
