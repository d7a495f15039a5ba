// SPDX-License-Identifier: GPL-2.0
/*
 * The agent is the far end of the console's byte stream: on this machine, or in a guest. It loads
 * the script, runs the command of -c, and cleans up after both, even if the console is killed.
 */
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/abi/manifest.h"
#include "runtime/agent/relay.h"

static const struct loader *const loaders[] = {
	[SONDE_RUNTIME_KERNEL] = &kernel_loader,
	[SONDE_RUNTIME_USER] = &user_loader,
	[SONDE_RUNTIME_BPF] = &bpf_loader,
};

/* No signal may end us before we have cleaned up. Those that would are requests to stop. */
static int catch_signals(void)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGQUIT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void say_hello(struct stream *stream)
{
	struct sonde_hello_record hello = {};
	struct utsname system;

	uname(&system);
	snprintf(hello.release, sizeof(hello.release), "%s", system.release);
	stream_queue(stream, SONDE_RECORD_HELLO, &hello, sizeof(hello));
	stream_flush(stream);
}

static void say_failure(struct stream *stream, u16 type, const struct failure *why)
{
	STRBUF(record);

	strbuf_repeat(&record, '\0', sizeof(struct sonde_header));
	strbuf_add(&record, why->cause, strlen(why->cause) + 1);
	strbuf_add(&record, why->remedy, strlen(why->remedy) + 1);
	stream_queue(stream, type, record.data, record.len);
}

static int misunderstood(struct failure *why)
{
	failure_set(why, "the agent does not understand the console");
	return remedy(why, "they may be of different versions: install Sonde again");
}

static int set_target(struct agent *agent, const struct sonde_target_message *message,
		      struct failure *why)
{
	if (message->header.size <= sizeof(*message) || agent->target.pid || agent->loader)
		return misunderstood(why);
	if (message->pid)
		return target_attach(&agent->target, (pid_t)message->pid, message->ends_run, why);
	jit_launch_init(&agent->target.jit, message->header.flags);
	return target_fork(&agent->target, message->command, why);
}

static int load(struct agent *agent, const struct sonde_load_message *message, struct failure *why)
{
	const struct loader *loader;

	if (message->header.size < sizeof(*message) || agent->loader ||
	    message->image_size > message->header.size - sizeof(*message) ||
	    message->runtime >= ARRAY_SIZE(loaders))
		return misunderstood(why);
	/*
	 * The command stays in the console's process group, where the terminal is. We leave it, so
	 * as to be there still when that whole group has been killed. We leave the session
	 * too, or the command's end could orphan the group, which hangs up on it if any is stopped.
	 */
	setsid();
	loader = loaders[message->runtime];
	agent->records_fd = loader->load(message + 1, message->image_size, why);
	agent->unloadable = agent->records_fd < 0;
	if (agent->unloadable)
		return -1;
	agent->loader = loader;
	return 0;
}

static int pass_on(struct agent *agent, const struct sonde_header *message, struct failure *why)
{
	if (!agent->loader)
		return misunderstood(why);
	if (!agent->loader->control(message))
		return 0;
	failure_set_errno(why, "the runtime refused the script's %s",
			  message->type == SONDE_MESSAGE_SITES ? "probe sites" : "settings");
	return errno == ENOMEM ? -1 : remedy(why, "if it was saved with -p4, build it again");
}

static int add_target(struct agent *agent, const struct sonde_other_target_message *message,
		      struct failure *why)
{
	if (message->header.size != sizeof(*message))
		return misunderstood(why);
	return target_attach_other(&agent->target, (pid_t)message->pid, why) ?:
		       pass_on(agent, &message->header, why);
}

static int prepare(struct agent *agent, const struct sonde_header *message, struct failure *why)
{
	switch (message->type) {
	case SONDE_MESSAGE_TARGET:
		return set_target(agent, (const void *)message, why);
	case SONDE_MESSAGE_LOAD:
		return load(agent, (const void *)message, why);
	case SONDE_MESSAGE_OTHER_TARGET:
		return add_target(agent, (const void *)message, why);
	default:
		return pass_on(agent, message, why);
	}
}

static int serve(struct agent *agent, struct failure *why)
{
	const struct sonde_header *message;

	while ((message = stream_receive(&agent->stream)) && message->type != SONDE_MESSAGE_RUN)
		if (prepare(agent, message, why))
			return -1;
	if (!message)
		return 0;
	if (!agent->loader || message->size != sizeof(struct sonde_run_message))
		return misunderstood(why);
	return relay_run(agent, (const void *)message, why);
}

static int print_library(struct dl_phdr_info *library, size_t size __maybe_unused,
			 void *wants_linker)
{
	if (library->dlpi_name[0] == '/' &&
	    (library->dlpi_addr == getauxval(AT_BASE)) == *(bool *)wants_linker)
		puts(library->dlpi_name);
	return 0;
}

/* What must go with the agent to another machine: its dynamic linker, and then its libraries. */
static int list_libraries(void)
{
	dl_iterate_phdr(print_library, &(bool){ true });
	return dl_iterate_phdr(print_library, &(bool){ false });
}

int main(int argc, char **argv)
{
	struct agent agent = { .target = NO_TARGET };
	struct failure why;

	if (argc > 1 && streq(argv[1], "--libraries"))
		return list_libraries();
	if (argc > 1 && streq(argv[1], "--from-memory")) {
		close_range(SONDE_AGENT_FD + 1, ~0U, 0);
		prctl(PR_SET_NAME, "sonde-agent");
	}
	if (stream_init(&agent.stream, SONDE_AGENT_FD)) {
		fputs("sonde-agent: this program is for sonde to start\n", stderr);
		return 2;
	}
	agent.signal_fd = catch_signals();
	say_hello(&agent.stream);
	if (serve(&agent, &why))
		say_failure(&agent.stream,
			    agent.unloadable ? SONDE_RECORD_UNLOADABLE : SONDE_RECORD_FAILURE,
			    &why);
	stream_send(&agent.stream);
	if (agent.loader && agent.loader->unload(&why))
		say_failure(&agent.stream, SONDE_RECORD_FAILURE, &why);
	target_deinit(&agent.target);
	stream_flush(&agent.stream);
	shells_finish(&agent.shells, agent.stream.fd);
	stream_queue(&agent.stream, SONDE_RECORD_DONE, &(struct sonde_header){},
		     sizeof(struct sonde_header));
	stream_deinit(&agent.stream);
	jit_launch_deinit(&agent.target.jit);
	return 0;
}
