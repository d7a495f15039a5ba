// SPDX-License-Identifier: GPL-2.0
#include "machine/remote/address.h"

#include <ctype.h>

#include "lib/file.h"
#include "machine/remote/protocol.h"

#define MAX_LIST_SIZE ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int remote_patience(void)
{
	long seconds = strtol(getenv("SONDE_REMOTE_PATIENCE") ?: "", NULL, 10);

	return seconds > 0 ? (int)MIN(MAX(seconds, 2), 86400) : USUAL_PATIENCE;
}

/* A machine that were asked twice would count twice. */
int addresses_add_one(struct arena *arena, struct addresses *addresses, struct address address,
		      struct failure *why)
{
	vec_each_ref(known, addresses)
		if (streq(known->uri, address.uri))
			return 0;
	if (addresses->n == MAX_REMOTES) {
		failure_set(why, "one run takes at most %d machines", MAX_REMOTES);
		return remedy(
			why, "for more, run sonde --serve on each, and let Prometheus gather them");
	}
	vec_push(arena, addresses, address);
	return 0;
}

static int refuse(const char *text, const char *flaw, struct failure *why)
{
	failure_set(why, "'%s' names no machine: %s", text, flaw);
	return remedy(why, "--remote takes [ssh://][USER@]HOST[:PORT], @FILE, k8s:nodes[/SELECTOR] "
			   "or k8s:pods/NAMESPACE/SELECTOR");
}

static int parse_kubernetes(struct arena *arena, const char *text, struct address *address,
			    struct failure *why)
{
	char *rest = arena_strdup(arena, text + strlen("k8s:"));
	const char *kind = strsep(&rest, "/");

	*address = (struct address){ streq(kind, "pods") ? REMOTE_POD : REMOTE_NODE, text,
				     .uri = text };
	if (address->kind == REMOTE_POD)
		address->namespace = strsep(&rest, "/");
	else if (!streq(kind, "nodes"))
		return refuse(text, "Kubernetes has nodes and pods", why);
	address->selector = rest ?: "";
	if (address->kind == REMOTE_POD && (!address->namespace || !*address->namespace))
		return refuse(text, "it has no namespace", why);
	return 0;
}

static bool is_port(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	return isdigit((unsigned char)*text) && !*end && number > 0 && number <= UINT16_MAX;
}

/* An IPv6 address needs brackets only before a port. */
static int parse_ssh(struct arena *arena, const char *text, struct address *address,
		     struct failure *why)
{
	const char *name = text + (starts_with(text, "ssh://") ? strlen("ssh://") : 0);
	char *host = arena_strdup(arena, name), *at = strrchr(host, '@'), *colon;

	*address =
		(struct address){ REMOTE_SSH, name, .uri = arena_printf(arena, "ssh://%s", name) };
	if (strstr(name, "://"))
		return refuse(text, "there is no such way to reach one", why);
	if (at) {
		*at = '\0';
		address->user = host;
		host = at + 1;
	}
	colon = strrchr(host, ':');
	if (colon && (colon == strchr(host, ':') || colon[-1] == ']')) {
		*colon = '\0';
		address->port = colon + 1;
	}
	if (*host == '[' && ends_with(host, "]"))
		host = arena_strndup(arena, host + 1, strlen(host) - 2);
	address->host = host;
	if (!*host || (address->user && !*address->user))
		return refuse(text, *host ? "its user is empty" : "its host is empty", why);
	if (address->port && !is_port(address->port))
		return refuse(text, "its port is not a number from 1 to 65535", why);
	return 0;
}

static int add_named(struct arena *arena, struct addresses *addresses, const char *text,
		     struct failure *why)
{
	bool is_kubernetes = starts_with(text, "k8s:");
	struct address address;

	for (const char *at = text; *at; at++)
		if (iscntrl((unsigned char)*at) || (*at == ' ' && !is_kubernetes))
			return refuse(arena_printf(arena, "%.*s...", (int)(at - text), text),
				      "it has a space or a control character", why);
	return (is_kubernetes ? parse_kubernetes : parse_ssh)(arena, text, &address, why) ?:
		       addresses_add_one(arena, addresses, address, why);
}

/* Without the spaces around it, and without its comment. */
static char *content_of(char *line)
{
	size_t len;

	line += strspn(line, " \t");
	for (len = strcspn(line, "#"); len && isspace((unsigned char)line[len - 1]);)
		len--;
	line[len] = '\0';
	return line;
}

static int add_listed(struct arena *arena, struct addresses *addresses, const char *path,
		      struct failure *why)
{
	bool has_any = false;
	char *rest;
	STRBUF(text);

	if (file_read(path, &text, MAX_LIST_SIZE))
		return fail_errno(why, "cannot read the list of machines %s", path);
	if (strlen(strbuf_str(&text)) != text.len) {
		failure_set(why, "%s is no list of machines: it has NUL bytes", path);
		return remedy(why, "save it as UTF-8, with one machine on each line");
	}
	rest = strbuf_copy(&text, arena);
	rest += starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	for (unsigned int number = 1; rest; number++) {
		const char *line = content_of(strsep(&rest, "\n"));

		if (*line && add_named(arena, addresses, line, why))
			return failed_at(why, arena_printf(arena, "%s:%u", path, number));
		has_any |= *line != '\0';
	}
	return has_any ? 0 : fail(why, "%s names no machine", path);
}

int addresses_add(struct arena *arena, struct addresses *addresses, const char *text,
		  struct failure *why)
{
	return *text == '@' ? add_listed(arena, addresses, text + 1, why) :
			      add_named(arena, addresses, text, why);
}
