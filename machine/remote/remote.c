// SPDX-License-Identifier: GPL-2.0
#include "machine/remote/remote.h"

#include <sys/utsname.h>

#include "lib/file.h"
#include "machine/guest/guest.h"
#include "machine/remote/connection.h"
#include "machine/remote/files.h"
#include "machine/remote/kubernetes.h"

#define MAX_PAYLOAD_SIZE ((size_t)16 << 20)
#define RELEASE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+~-"

/*
 * Runs the program that comes on stdin, from a file that has no name by then. Any login shell must
 * pass this on between single quotes, so it has no such quote, backslash, newline or "!".
 */
#define BOOT_SCRIPT                                                                             \
	"n=%zu; for d in \"${TMPDIR:-/tmp}\" /tmp /dev/shm /var/tmp \"$HOME\" /run; do "        \
	"f=$(mktemp \"$d/sonde.XXXXXX\" 2>/dev/null) || continue; chmod 700 \"$f\"; "           \
	"if [ -x \"$f\" ]; then exec 4>\"$f\" 5<\"$f\"; rm \"$f\"; head -c $n >&4; exec 4>&-; " \
	"[ $(wc -c <&5) = $n ] && exec /proc/self/fd/5; exit 1; fi; rm \"$f\"; done; "          \
	"echo no folder there may hold a program >&2; exit 1"

static const char *agent_path;
static struct utsname identity;

static int check(enum request_type type, struct failure *why)
{
	const struct failure *said;
	STRBUF(answer);

	connection_ask(type, "", 0, &answer);
	if (answer.len != sizeof(*said))
		return 0;
	said = (const struct failure *)answer.data;
	failure_set(why, "%.*s", (int)sizeof(said->cause), said->cause);
	if (strstr(said->remedy, "sudo"))
		return remedy(why, "add --sudo, or log in as root");
	return remedy(why, "%.*s", (int)sizeof(said->remedy), said->remedy);
}

static int check_modules(bool is_signed, struct failure *why)
{
	return check(is_signed ? REQUEST_CHECK_SIGNED_MODULES : REQUEST_CHECK_MODULES, why);
}

static int check_bpf(struct failure *why)
{
	return check(REQUEST_CHECK_BPF, why);
}

/* A name only says where the headers are, here. Machines that run another kernel go without. */
static int find_kernel(struct arena *arena, struct machine *machine, const char *name,
		       struct failure *why)
{
	struct kernel named;
	int result;

	kernel_locate(arena, machine->cpu, "", identity.release, &machine->kernel);
	machine->kernel.running = true;
	if (!name)
		return 0;
	probed_set(NULL);
	result = kernel_find(arena, machine->cpu, name, &named, why) &&
		 guest_kernel_find(arena, machine->cpu, name, &named, why);
	probed_set(&remote_files);
	if (!result && streq(named.release, identity.release)) {
		machine->kernel.build = named.build;
		machine->kernel.config = named.config;
	}
	return result ? -1 : 0;
}

static pid_t start_agent(const struct machine *machine __maybe_unused, const int fds[AGENT_FDS],
			 struct failure *why)
{
	STRBUF(agent);

	if (file_read(agent_path, &agent, MAX_PAYLOAD_SIZE))
		return fail_errno(why, "cannot read %s", agent_path);
	remote_files_expect_changes();
	connection_start_agent(strbuf_bytes(&agent), fds);
	return 0;
}

static const struct machine_ops remote_ops = {
	.is_remote = true,
	.check_modules = check_modules,
	.check_bpf = check_bpf,
	.find_kernel = find_kernel,
	.start_agent = start_agent,
	.wait_for_agent = connection_wait_for_agent,
};

void remote_add_program(struct arena *arena, struct strings *argv, const char *program,
			const char *variable)
{
	const char *command = getenv(variable);

	if (command && *command) {
		vec_push(arena, argv, "/bin/sh");
		vec_push(arena, argv, "-c");
		vec_push(arena, argv, arena_printf(arena, "%s \"$@\"", command));
	}
	vec_push(arena, argv, program);
}

static void add_ssh(struct arena *arena, const struct address *address, bool uses_sudo,
		    size_t program_size, struct strings *argv)
{
	remote_add_program(arena, argv, "ssh", "SONDE_SSH");
	vec_push(arena, argv, "-T");
	if (address->user) {
		vec_push(arena, argv, "-l");
		vec_push(arena, argv, address->user);
	}
	if (address->port) {
		vec_push(arena, argv, "-p");
		vec_push(arena, argv, address->port);
	}
	vec_push(arena, argv, "--");
	vec_push(arena, argv, address->host);
	vec_push(arena, argv,
		 arena_printf(arena, "%ssh -c '" BOOT_SCRIPT "'", uses_sudo ? "sudo -n " : "",
			      program_size));
}

/* The release becomes part of paths on this machine. */
static int identify(const struct cpu *cpu, struct failure *why)
{
	STRBUF(answer);

	connection_ask(REQUEST_IDENTITY, "", 0, &answer);
	memcpy(&identity, strbuf_str(&answer), MIN(answer.len, sizeof(identity)));
	identity.release[sizeof(identity.release) - 1] = '\0';
	if (!strchr("123456789", identity.release[0] ?: ' ') ||
	    identity.release[strspn(identity.release, RELEASE_LETTERS)])
		return fail(why, "the release of its kernel makes no sense");
	if (strncmp(identity.machine, cpu->name, sizeof(identity.machine)) != 0)
		return fail(why, "its CPU is not %s, which this Sonde was built for", cpu->title);
	return 0;
}

int remote_connect(struct arena *arena, const struct address *address,
		   const struct payload *payload, bool uses_sudo, struct machine *machine,
		   struct failure *why)
{
	struct strings argv = {};
	STRBUF(far_end);

	*machine =
		(struct machine){ .ops = &remote_ops, .cpu = cpu_native(), .name = address->name };
	agent_path = payload->agent;
	if (address->kind != REMOTE_SSH) {
		if (kubernetes_await(arena, address, &argv, why))
			return -1;
	} else if (file_read(payload->far_end, &far_end, MAX_PAYLOAD_SIZE)) {
		return fail_errno(why, "cannot read %s", payload->far_end);
	} else {
		add_ssh(arena, address, uses_sudo, far_end.len, &argv);
	}
	vec_push(arena, &argv, NULL);
	/* ssh may have to ask on the terminal. kubectl would end at a Ctrl-C there. */
	if (connection_open(
		    &(struct command){ .argv = argv.v, .own_group = address->kind != REMOTE_SSH },
		    strbuf_bytes(&far_end), why))
		return -1;
	probed_set(&remote_files);
	return identify(machine->cpu, why);
}

void remote_disconnect(void)
{
	connection_close();
}
