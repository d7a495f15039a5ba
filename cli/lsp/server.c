// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/server.h"

#include <errno.h>
#include <poll.h>

#include "cli/lsp/answers.h"
#include "cli/lsp/worker.h"
#include "config.h"

/*
 * The first tasks are checks, and the others requests. An edit stops any check but the first, which
 * runs to its end even so: else a kernel might never get indexed while the user types.
 */
#define N_CHECKS 2
#define N_TASKS (N_CHECKS + 4)

#define PATIENCE_AT_END_MS 3000

#define SYNC_WHOLE_TEXT 1
#define TRIGGERED_BY_CHARACTER 2
#define LOG_ERROR 1

enum phase {
	PHASE_NEW,
	PHASE_SERVING,
	PHASE_SHUT_DOWN,
};

struct task {
	struct worker worker;
	json_t *id;		   /* of a request */
	struct document *document; /* of a check; NULL once its result is of no use */
};

struct server {
	const struct job *job;
	struct transport *transport;
	enum phase phase;
	bool exits;
	struct document *documents;
	struct task tasks[N_TASKS];
};

#define each_task(task, server, first, end) \
	for (struct task *task = (server)->tasks + (first); task < (server)->tasks + (end); task++)

static void send_message(struct server *server, json_t *message)
{
	STRBUF(text);

	message_print(message, &text);
	transport_send(server->transport, strbuf_bytes(&text));
}

/* A notification has no answer, so what is wrong with it goes to the editor's log. */
static void refuse(struct server *server, json_t *id, enum error_code code, const char *cause)
{
	if (id)
		send_message(server, error_json(id, code, cause));
	else
		send_message(server, notification_json("window/logMessage",
						       json_pack("{siso}", "type", LOG_ERROR,
								 "message", text_json(cause))));
}

static json_t *publication(const struct document *document, json_t *diagnostics)
{
	return notification_json("textDocument/publishDiagnostics",
				 json_pack("{sssIso}", "uri", document->uri, "version",
					   document->version, "diagnostics", diagnostics));
}

static void end_task(struct task *task)
{
	worker_stop(&task->worker);
	json_decref(task->id);
	*task = (struct task){};
}

static void fail_task(struct server *server, struct task *task, const struct failure *why)
{
	if (task->id)
		refuse(server, task->id, ERROR_INTERNAL, why->cause);
	else if (task->document)
		send_message(server, publication(task->document, failure_diagnostics(why)));
	end_task(task);
}

/* Returns true in the worker. */
static bool start_task(struct server *server, struct task *task)
{
	struct failure why;
	pid_t pid = worker_start(&task->worker, &why);

	if (pid < 0)
		fail_task(server, task, &why);
	return !pid;
}

static void attend_task(struct server *server, struct task *task)
{
	struct failure why;
	int result = worker_read(&task->worker, &why);

	if (result < 0)
		fail_task(server, task, &why);
	if (result <= 0)
		return;
	if (task->id || task->document)
		transport_send(server->transport, strbuf_bytes(&task->worker.message));
	end_task(task);
}

static struct task *idle_task(struct server *server, size_t first, size_t end)
{
	each_task(task, server, first, end)
		if (!task->worker.pid)
			return task;
	return NULL;
}

static void start_checks(struct server *server)
{
	for (struct document *next = server->documents; next; next = next->next) {
		struct task *task = idle_task(server, 0, N_CHECKS);

		if (!task || !next->unchecked)
			continue;
		next->unchecked = false;
		task->document = next;
		if (start_task(server, task))
			worker_deliver(&task->worker,
				       publication(next, diagnose(server->job, next)));
	}
}

/* Attends to the workers, and to the editor if it is listened to. Returns false if nothing came. */
static bool wait_for_work(struct server *server, bool listens, int timeout_ms)
{
	struct pollfd fds[N_TASKS + 1], *input = &fds[N_TASKS];
	int count;

	for (size_t i = 0; i < N_TASKS; i++) {
		const struct worker *worker = &server->tasks[i].worker;

		fds[i] = (struct pollfd){ worker->pid ? worker->fd : -1, POLLIN, 0 };
	}
	*input = (struct pollfd){ listens ? server->transport->in : -1, POLLIN, 0 };
	count = poll(fds, ARRAY_SIZE(fds), timeout_ms);
	if (count <= 0)
		return count && errno == EINTR;
	for (size_t i = 0; i < N_TASKS; i++)
		if (fds[i].revents)
			attend_task(server, &server->tasks[i]);
	if (input->revents)
		transport_fill(server->transport);
	return true;
}

static bool owes_message(struct server *server)
{
	for (const struct document *next = server->documents; next; next = next->next)
		if (next->unchecked)
			return true;
	each_task(task, server, 0, N_TASKS)
		if (task->id || task->document)
			return true;
	return false;
}

/* For a client that sends all its messages at once. An editor that quits must not wait long. */
static void finish_work(struct server *server)
{
	do
		start_checks(server);
	while (owes_message(server) && !server->transport->broken &&
	       wait_for_work(server, false, PATIENCE_AT_END_MS));
}

static void outdate(struct server *server, struct document *document)
{
	document->unchecked = true;
	each_task(task, server, 0, N_CHECKS) {
		if (task->document != document)
			continue;
		task->document = NULL;
		if (task != server->tasks)
			end_task(task);
	}
}

static void close_document(struct server *server, struct document *document)
{
	outdate(server, document);
	document_close(&server->documents, document);
}

struct call {
	json_t *id; /* NULL in a notification */
	const json_t *params;
	const json_t *subject; /* the textDocument among those */
};

static const char *uri_of(const struct call *call, struct failure *why)
{
	const char *uri = json_string_value(json_object_get(call->subject, "uri"));

	if (!uri)
		failure_set(why, "textDocument.uri is missing");
	return uri;
}

static struct document *document_of(struct server *server, const struct call *call,
				    struct failure *why)
{
	const char *uri = uri_of(call, why);
	struct document *document = uri ? document_find(server->documents, uri) : NULL;

	if (uri && !document)
		failure_set(why, "%s is not open", uri);
	return document;
}

static int on_initialize(struct server *server, const struct call *call,
			 __maybe_unused struct failure *why)
{
	json_t *capabilities =
		json_pack("{ss s{sbsisb} s{s[sssss]} sb sb}", "positionEncoding", "utf-16",
			  "textDocumentSync", "openClose", true, "change", SYNC_WHOLE_TEXT, "save",
			  true, "completionProvider", "triggerCharacters", ".", ">", "$", "@", "\"",
			  "hoverProvider", true, "definitionProvider", true);

	server->phase = PHASE_SERVING;
	send_message(server,
		     response_json(call->id, json_pack("{so s{ssss}}", "capabilities", capabilities,
						       "serverInfo", "name", "sonde", "version",
						       PACKAGE_VERSION)));
	return 0;
}

/* The requests that came before it are answered before it. */
static int on_shutdown(struct server *server, const struct call *call,
		       __maybe_unused struct failure *why)
{
	finish_work(server);
	while (server->documents)
		close_document(server, server->documents);
	each_task(task, server, N_CHECKS, N_TASKS)
		while (task->worker.pid)
			attend_task(server, task);
	server->phase = PHASE_SHUT_DOWN;
	send_message(server, response_json(call->id, json_null()));
	return 0;
}

static int on_cancel(struct server *server, const struct call *call,
		     __maybe_unused struct failure *why)
{
	each_task(task, server, N_CHECKS, N_TASKS) {
		if (!json_equal(task->id, json_object_get(call->params, "id")))
			continue;
		refuse(server, task->id, ERROR_CANCELLED, "the request was cancelled");
		end_task(task);
	}
	return 0;
}

static void take_version(struct server *server, struct document *document, const struct call *call)
{
	document->version = json_integer_value(json_object_get(call->subject, "version"));
	outdate(server, document);
}

static int on_open(struct server *server, const struct call *call, struct failure *why)
{
	const char *uri = uri_of(call, why);
	struct document *document = uri ? document_open(&server->documents, uri, why) : NULL;

	if (!document)
		return -1;
	take_version(server, document, call);
	if (!document_change(document, call->subject, why))
		return 0;
	close_document(server, document);
	return -1;
}

static int on_change(struct server *server, const struct call *call, struct failure *why)
{
	const json_t *changes = json_object_get(call->params, "contentChanges");
	struct document *document = document_of(server, call, why);

	if (!document)
		return -1;
	if (!json_is_array(changes))
		return fail(why, "contentChanges is missing");
	take_version(server, document, call);
	for (size_t i = 0; i < json_array_size(changes); i++)
		if (document_change(document, json_array_get(changes, i), why))
			return -1;
	return 0;
}

/* What was saved may be a tapset of the others. */
static int on_save(struct server *server, __maybe_unused const struct call *call,
		   __maybe_unused struct failure *why)
{
	for (struct document *next = server->documents; next; next = next->next)
		outdate(server, next);
	return 0;
}

static int on_close(struct server *server, const struct call *call, struct failure *why)
{
	struct document *document = document_of(server, call, why);

	if (!document)
		return -1;
	send_message(server, publication(document, json_array()));
	close_document(server, document);
	return 0;
}

static int ask(struct server *server, const struct call *call, answer_fn *answer,
	       struct failure *why)
{
	const json_t *context = json_object_get(call->params, "context");
	struct task *task = idle_task(server, N_CHECKS, N_TASKS);
	struct query query = {
		.job = server->job,
		.document = document_of(server, call, why),
		.is_unprompted = json_integer_value(json_object_get(context, "triggerKind")) ==
				 TRIGGERED_BY_CHARACTER,
	};

	if (!query.document ||
	    position_from_json(json_object_get(call->params, "position"), &query.position, why))
		return -1;
	task->id = json_incref(call->id);
	if (start_task(server, task))
		worker_deliver(&task->worker, response_json(call->id, answer(&query)));
	return 0;
}

static const struct method {
	const char *name;
	bool is_request;
	/* It has one of these. The first fails if the parameters are wrong. */
	int (*handle)(struct server *server, const struct call *call, struct failure *why);
	answer_fn *answer;
} methods[] = {
	{ "initialize", true, .handle = on_initialize },
	{ "shutdown", true, .handle = on_shutdown },
	{ "textDocument/completion", true, .answer = answer_completion },
	{ "textDocument/hover", true, .answer = answer_hover },
	{ "textDocument/definition", true, .answer = answer_definition },
	{ "$/cancelRequest", false, .handle = on_cancel },
	{ "textDocument/didOpen", false, .handle = on_open },
	{ "textDocument/didChange", false, .handle = on_change },
	{ "textDocument/didSave", false, .handle = on_save },
	{ "textDocument/didClose", false, .handle = on_close },
};

static const struct method *find_method(const char *name, bool is_request)
{
	for (const struct method *method = methods; method < methods + ARRAY_SIZE(methods);
	     method++)
		if (streq(method->name, name) && method->is_request == is_request)
			return method;
	return NULL;
}

/* Returns 0, or the error that a request gets. */
static enum error_code check_call(const struct server *server, const char *name,
				  const struct method *method, struct failure *why)
{
	bool initializes = method && method->handle == on_initialize;

	if (server->phase == PHASE_NEW && !initializes) {
		failure_set(why, "initialize must come first");
		return ERROR_NOT_INITIALIZED;
	}
	if (server->phase == PHASE_SHUT_DOWN || (server->phase == PHASE_SERVING && initializes)) {
		failure_set(why, "%s cannot follow %s", name,
			    server->phase == PHASE_SERVING ? "initialize" : "shutdown");
		return ERROR_INVALID_REQUEST;
	}
	if (method)
		return 0;
	failure_set(why, "there is no method '%s'", name);
	return ERROR_UNKNOWN_METHOD;
}

static void dispatch(struct server *server, const char *name, const struct call *call)
{
	const struct method *method = find_method(name, call->id);
	struct failure why;
	enum error_code code = check_call(server, name, method, &why);

	if (!call->id && streq(name, "exit")) {
		server->exits = true;
	} else if (code) {
		if (call->id)
			refuse(server, call->id, code, why.cause);
	} else if (method->answer ? ask(server, call, method->answer, &why) :
				    method->handle(server, call, &why)) {
		failure_set_place(&why, name);
		refuse(server, call->id, ERROR_INVALID_PARAMS, why.cause);
	}
}

static void take_message(struct server *server, const json_t *message)
{
	const char *version = json_string_value(json_object_get(message, "jsonrpc"));
	const char *name = json_string_value(json_object_get(message, "method"));
	struct call call = { .id = json_object_get(message, "id"),
			     .params = json_object_get(message, "params") };
	bool has_id = json_is_number(call.id) || json_is_string(call.id);

	/* The server asks nothing, so it has no use for a response. */
	if (!name && (json_object_get(message, "result") || json_object_get(message, "error")))
		return;
	call.subject = json_object_get(call.params, "textDocument");
	if (name && streq(version ?: "", "2.0") && (has_id || !call.id))
		dispatch(server, name, &call);
	else
		refuse(server, has_id ? call.id : json_null(), ERROR_INVALID_REQUEST,
		       "a message is an object with \"jsonrpc\": \"2.0\", a method, and a number or a string for any id");
}

/* Any message may be a request, which needs a worker. */
static bool can_take_message(struct server *server)
{
	return !server->exits && idle_task(server, N_CHECKS, N_TASKS);
}

static void take_messages(struct server *server)
{
	while (can_take_message(server)) {
		struct failure why;
		struct bytes body;
		int result = transport_next(server->transport, &body, &why);
		json_t *message;

		if (!result)
			return;
		message = result > 0 ? message_parse(body, &why) : NULL;
		if (message)
			take_message(server, message);
		else
			refuse(server, json_null(), ERROR_PARSE, why.cause);
		json_decref(message);
	}
}

int serve_editor(const struct job *job, struct transport *transport)
{
	struct server server = { .job = job, .transport = transport };

	while (!server.exits && !transport->ended && !transport->broken) {
		start_checks(&server);
		if (!wait_for_work(&server, can_take_message(&server), -1))
			break;
		take_messages(&server);
	}
	if (!server.exits)
		finish_work(&server);
	while (server.documents)
		close_document(&server, server.documents);
	each_task(task, &server, 0, N_TASKS)
		end_task(task);
	return server.phase == PHASE_SHUT_DOWN ? EXIT_SUCCESS : EXIT_FAILURE;
}
