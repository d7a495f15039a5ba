// SPDX-License-Identifier: GPL-2.0
#include "machine/remote/kubernetes.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "lib/table.h"
#include "machine/link/relay.h"
#include "machine/remote/remote.h"

#define USUAL_IMAGE "localhost/sonde:latest"
#define FAR_END "/usr/libexec/sonde/sonde-remote"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"
#define IMAGE_LETTERS NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_/:@"
#define RUN_LABEL "sonde-run"
#define MARK "sonde> " /* starts each line that is asked for, since warnings come with them */

#define SPARE_SECONDS 900
#define SECONDS_OF_OPEN_RUN 86400

#define LINES_OF(fields) "--output=jsonpath={range .items[*]}" MARK fields "{\"\\n\"}{end}"

static const char node_lines[] = LINES_OF("{.metadata.name}");
static const char pod_lines[] = LINES_OF("{.spec.nodeName} {.metadata.name} {.metadata.uid}");
static const char pod_state[] = "--output=jsonpath={.status.phase} {.status.message} "
				"{.status.containerStatuses[*].state.*.reason} "
				"{.status.containerStatuses[*].state.*.message}";

/* Takes the words after "kubectl", which end in NULL. The input may be -1. */
static int kubectl(const char *const *words, int input, struct strbuf *output, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct strings argv = {};
	int status;

	remote_add_program(&arena, &argv, "kubectl", "SONDE_KUBECTL");
	do
		vec_push(&arena, &argv, *words);
	while (*words++);
	status = subprocess_run(
		&(struct command){
			.argv = argv.v, .fds = { input }, .n_fds = 1, .own_group = true },
		output, why);
	if (status <= 0)
		return status;
	return fail(why, "kubectl has failed: %.*s",
		    (int)(output->len - ends_with(strbuf_str(output), "\n")), strbuf_str(output));
}

static bool is_of(const char *text, const char *letters)
{
	return text && *text && !text[strspn(text, letters)];
}

/* The line is a node, or else that and a pod's name and UID. A pod may have no node yet. */
static int add_match(struct arena *arena, struct address address, char *line, struct addresses *all,
		     struct failure *why)
{
	const char *node = strsep(&line, " "), *pod = strsep(&line, " ");

	if (!is_of(node, NAME_LETTERS) ||
	    (address.kind == REMOTE_POD &&
	     (!is_of(pod, NAME_LETTERS) || !is_of(line, NAME_LETTERS))))
		return fail(why, "kubectl lists a name that makes no sense");
	address.name = address.host = node;
	address.pod_uid = line;
	if (address.kind == REMOTE_POD)
		address.name = arena_printf(arena, "%s/%s", address.namespace, pod);
	address.uri = arena_printf(arena, "k8s:%s/%s", pod ? "pods" : "nodes", address.name);
	return addresses_add_one(arena, all, address, why);
}

static int expand(struct arena *arena, const struct address *address, struct addresses *all,
		  struct failure *why)
{
	const char *selector = arena_printf(arena, "--selector=%s", address->selector);
	const char *namespace = arena_printf(arena, "--namespace=%s", address->namespace ?: "");
	const char *const nodes[] = { "get", "nodes", selector, node_lines, NULL };
	const char *const pods[] = {
		"get",	   "pods", selector, namespace, "--field-selector=status.phase=Running",
		pod_lines, NULL
	};
	bool has_any = false;
	STRBUF(lines);

	if (kubectl(address->kind == REMOTE_POD ? pods : nodes, -1, &lines, why))
		return -1;
	for (char *rest = strbuf_copy(&lines, arena), *line; (line = strsep(&rest, "\n"));) {
		if (!starts_with(line, MARK))
			continue;
		if (add_match(arena, *address, line + strlen(MARK), all, why))
			return -1;
		has_any = true;
	}
	return has_any ? 0 :
			 fail(why, "%s matches no %s", address->uri,
			      address->kind == REMOTE_POD ? "running pod" : "node");
}

int kubernetes_expand(struct arena *arena, const struct addresses *given, struct addresses *all,
		      struct failure *why)
{
	vec_each_ref(address, given)
		if (address->kind == REMOTE_SSH ? addresses_add_one(arena, all, *address, why) :
						  expand(arena, address, all, why))
			return -1;
	return 0;
}

struct pods {
	char run[sizeof("0123456789")];
	const char *image;
	uint64_t seconds;
	struct strbuf list; /* as JSON */
};

/* No text in it needs escaping. */
static void add_pod(struct pods *pods, const struct address *address)
{
	strbuf_addf(&pods->list,
		    "{\"apiVersion\":\"v1\",\"kind\":\"Pod\","
		    "\"metadata\":{\"name\":\"%s\",\"labels\":{\"" RUN_LABEL "\":\"%s\"}},"
		    "\"spec\":{\"nodeName\":\"%s\",\"hostPID\":true,\"hostNetwork\":true,"
		    "\"restartPolicy\":\"Never\",\"activeDeadlineSeconds\":%" PRIu64 ","
		    "\"terminationGracePeriodSeconds\":5,\"automountServiceAccountToken\":false,"
		    "\"tolerations\":[{\"operator\":\"Exists\"}],"
		    "\"containers\":[{\"name\":\"sonde\",\"image\":\"%s\","
		    "\"imagePullPolicy\":\"IfNotPresent\","
		    "\"command\":[\"" FAR_END "\",\"--idle\"],"
		    "\"securityContext\":{\"privileged\":true}}]}}\n",
		    address->helper, pods->run, address->host, pods->seconds, pods->image);
}

static int create_pods(const struct pods *pods, struct failure *why)
{
	autoclose int fd = memfd_create("pods", MFD_CLOEXEC);
	STRBUF(output);

	if (fd < 0 || write_all(fd, pods->list.data, pods->list.len) || lseek(fd, 0, SEEK_SET))
		return fail_errno(why, "cannot describe the pods");
	return kubectl((const char *[]){ "create", "--validate=false", "--filename=-", NULL }, fd,
		       &output, why);
}

/* Tells whether the pods are there, and deletes them whatever becomes of the console. */
static int keep_pods(const struct pods *pods, int socket)
{
	autofree char *selector = xasprintf("--selector=" RUN_LABEL "=%s", pods->run);
	struct failure why = {};
	STRBUF(output);

	setsid();
	signal(SIGPIPE, SIG_IGN);
	create_pods(pods, &why);
	send_all(socket, &why, sizeof(why));
	receive_all(socket, &(char){ 0 }, 1);
	if (!kubectl((const char *[]){ "delete", "pods", selector, "--timeout=60s", NULL }, -1,
		     &output, &why))
		return EXIT_SUCCESS;
	failure_set_remedy(&why, "privileged pods may be left: run kubectl delete pods %s",
			   selector);
	failure_report(&why);
	return EXIT_FAILURE;
}

static int start_keeper(const struct pods *pods, struct pod_keeper *keeper, struct failure *why)
{
	int theirs = -1;

	keeper->pid = relay_open_stream(TWO_WAY_STREAM, &keeper->socket, &theirs) ?: fork();
	if (!keeper->pid) {
		close(keeper->socket);
		_exit(keep_pods(pods, theirs));
	}
	close_fd(&theirs);
	if (keeper->pid < 0 || receive_all(keeper->socket, why, sizeof(*why)))
		return fail_errno(why, "cannot make the pods");
	return why->cause[0] ? -1 : 0;
}

int kubernetes_start(struct arena *arena, struct addresses *addresses, uint64_t run_ns,
		     struct pod_keeper *keeper, struct failure *why)
{
	struct pods pods = { .image = getenv("SONDE_IMAGE") ?: USUAL_IMAGE,
			     .seconds = run_ns ? run_ns / 1000000000 + SPARE_SECONDS :
						 SECONDS_OF_OPEN_RUN };
	struct table helpers = {}; /* by node */
	uint64_t random = monotonic_ns();
	int result = 0;

	getrandom(&random, sizeof(random), 0);
	snprintf(pods.run, sizeof(pods.run), "%010" PRIx64, random >> 24);
	vec_each_ref(address, addresses) {
		if (address->kind == REMOTE_SSH ||
		    (address->helper = table_get(&helpers, address->host)))
			continue;
		address->helper = arena_printf(arena, "sonde-%s-%u", pods.run, helpers.entries.n);
		table_set(arena, &helpers, address->host, (void *)address->helper);
		add_pod(&pods, address);
	}
	if (pods.list.len)
		result = is_of(pods.image, IMAGE_LETTERS) ?
				 start_keeper(&pods, keeper, why) :
				 fail(why, "$SONDE_IMAGE is not the name of an image");
	strbuf_deinit(&pods.list);
	return result;
}

int kubernetes_finish(struct pod_keeper *keeper)
{
	if (keeper->pid <= 0)
		return 0;
	close_fd(&keeper->socket);
	return subprocess_wait(keeper->pid) ? -1 : 0;
}

static int explain_wait(const struct address *address, struct failure *why)
{
	struct failure ignored;
	STRBUF(state);

	kubectl((const char *[]){ "get", "pod", address->helper, pod_state, NULL }, -1, &state,
		&ignored);
	failure_set(why, "Sonde's pod on the node %s has not started: %s", address->host,
		    strbuf_str(&state));
	return remedy(why, "the node must be ready, and able to pull the image of $SONDE_IMAGE");
}

int kubernetes_await(struct arena *arena, const struct address *address, struct strings *argv,
		     struct failure *why)
{
	const char *const wait[] = { "wait", "--for=condition=Ready",
				     arena_printf(arena, "pod/%s", address->helper),
				     arena_printf(arena, "--timeout=%ds", remote_patience()),
				     NULL };
	const char *const exec[] = { "exec", "-i", address->helper, "--", FAR_END, "--node" };
	STRBUF(output);

	if (kubectl(wait, -1, &output, why))
		return explain_wait(address, why);
	remote_add_program(arena, argv, "kubectl", "SONDE_KUBECTL");
	for (size_t i = 0; i < ARRAY_SIZE(exec); i++)
		vec_push(arena, argv, exec[i]);
	return 0;
}
