// SPDX-License-Identifier: GPL-2.0
/*
 * A JVM opens its socket when it gets SIGQUIT and finds a trigger file. If it is not ready for that
 * signal, it dies; if it will not open the socket, it prints its threads among the program's
 * output. So the signal is sent only once, and only when neither can happen.
 */
#include "lib/jit/jvm.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/file.h"

#define PATIENCE_SECONDS 10
#define MAX_ANSWER 4096
#define MAX_COUNTERS_SIZE (2 << 20)

/* The protocol's version, an operation and three arguments, each with its NUL. */
static const char flag_request[] = "1\0printflag\0PreserveFramePointer\0\0";
static const char map_request[] = "1\0jcmd\0Compiler.perfmap\0\0";

static char *trigger_name(const struct writer *writer)
{
	return xasprintf(".attach_pid%d", writer->own_pid);
}

static void remove_trigger(struct jvm *jvm, const struct writer *writer)
{
	autofree char *name = trigger_name(writer);

	if (jvm->has_trigger)
		unlinkat(writer->tmp, name, 0);
	jvm->has_trigger = false;
}

void jvm_hang_up(struct jvm *jvm, const struct writer *writer)
{
	remove_trigger(jvm, writer);
	close_fd(&jvm->socket);
	strbuf_deinit(&jvm->answer);
	jvm->deadline_ns = 0;
}

/* Anyone can make a socket of that name. */
static int connect_to(const struct writer *writer)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	autofree char *name = xasprintf(".java_pid%d", writer->own_pid);
	autoclose int file = openat(writer->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	if (fd < 0 || file < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ||
	    peer.pid != writer->pid)
		return -1;
	return take_fd(&fd);
}

static bool was_given(const struct writer *writer, const char *option)
{
	return writer_count(writer, "cmdline", option) || writer_count(writer, "environ", option);
}

static bool any_file_has(const char *pattern, bool (*test)(const struct strbuf *contents))
{
	glob_t paths __cleanup(globfree) = {};

	glob(pattern, GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		autoclose int fd = open(paths.gl_pathv[i],
					O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		STRBUF(contents);

		if (fd >= 0 && !read_all(fd, &contents, MAX_COUNTERS_SIZE) && test(&contents))
			return true;
	}
	return false;
}

/* The value follows the counter's name. Its first digit says whether the JVM can be attached to. */
static bool denies_attaching(const struct strbuf *counters)
{
	static const char name[] = "sun.rt.jvmCapabilities";
	const char *at = memmem(strbuf_str(counters), counters->len, name, sizeof(name));

	return at && at[sizeof(name)] == '0';
}

static bool is_any(const struct strbuf *contents __maybe_unused)
{
	return true;
}

static bool may_have_option_file(const struct writer *writer)
{
	return writer_count(writer, "cmdline", "@") || was_given(writer, "JDK_JAVA_OPTIONS=") ||
	       was_given(writer, "-XX:VMOptionsFile=") || was_given(writer, "-XX:Flags=");
}

/* One that refuses would print its threads. Only its counters know of an option from a file. */
static int check_willing(const struct writer *writer, struct failure *why)
{
	autofree char *counters =
		xasprintf("/proc/self/fd/%d/hsperfdata_*/%d", writer->tmp, writer->own_pid);

	if (was_given(writer, "+DisableAttachMechanism") ||
	    any_file_has(counters, denies_attaching))
		return fail(why, "it runs with -XX:+DisableAttachMechanism");
	if (may_have_option_file(writer) && !any_file_has(counters, is_any))
		return fail(why, "it has options from a file, and no counters that tell whether "
				 "it may be attached to");
	return 0;
}

static bool is_dispatcher(const struct strbuf *thread_name)
{
	return starts_with(strbuf_str(thread_name), "Signal Dispatch");
}

static bool awaits_signal(const struct writer *writer)
{
	autofree char *threads = xasprintf("/proc/%d/task/*/comm", writer->pid);
	const char *caught;
	STRBUF(status);

	writer_read(writer, "status", &status);
	caught = strstr(strbuf_str(&status), "\nSigCgt:");
	return caught && strtoull(strchr(caught, ':') + 1, NULL, 16) >> (SIGQUIT - 1) & 1 &&
	       !was_given(writer, "+StartAttachListener") && any_file_has(threads, is_dispatcher);
}

static int wake_listener(struct jvm *jvm, const struct writer *writer, int pidfd,
			 struct failure *why)
{
	autofree char *name = trigger_name(writer);
	autoclose int trigger = -1;

	if (geteuid() && geteuid() != writer->uid)
		return fail(why, "it belongs to another user");
	if (!awaits_signal(writer) && !was_given(writer, "+DisableAttachMechanism"))
		return 0;
	if (check_willing(writer, why))
		return -1;
	trigger = openat(writer->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (trigger < 0)
		return fail_errno(why, "cannot create /tmp/%s", name);
	jvm->has_trigger = jvm->was_woken = true;
	/* Before JDK 10, not even root's file would do. */
	if (fchown(trigger, writer->uid, -1) ||
	    syscall(SYS_pidfd_send_signal, pidfd, SIGQUIT, NULL, 0))
		return fail_errno(why, "cannot signal it");
	return 0;
}

static int send_request(struct jvm *jvm, const struct writer *writer, int pidfd,
			struct failure *why)
{
	jvm->socket = connect_to(writer);
	if (jvm->socket < 0)
		return jvm->was_woken ? 0 : wake_listener(jvm, writer, pidfd, why);
	jvm->was_woken = true;
	remove_trigger(jvm, writer);
	/* A JVM that is ending closes the socket. That shows as an empty answer. */
	if (jvm->knows_flags)
		send_all(jvm->socket, map_request, sizeof(map_request));
	else
		send_all(jvm->socket, flag_request, sizeof(flag_request));
	return 0;
}

static bool has_answered(struct jvm *jvm)
{
	struct strbuf *answer = &jvm->answer;
	ssize_t len = 0;

	while (answer->len < MAX_ANSWER &&
	       (len = read(jvm->socket, strbuf_reserve(answer, MAX_ANSWER), MAX_ANSWER)) > 0)
		strbuf_set_len(answer, answer->len + len);
	return len >= 0 || (errno != EAGAIN && errno != EINTR);
}

/* An answer starts with a line that has its status. */
static int take_answer(struct jvm *jvm, struct failure *why)
{
	STRBUF(answer);

	answer = jvm->answer;
	jvm->answer = (struct strbuf){};
	close_fd(&jvm->socket);
	if (!answer.len)
		return 0;
	if (!jvm->knows_flags) {
		jvm->knows_flags = true;
		jvm->lacks_frame_pointers = strstr(answer.data, "-XX:-PreserveFramePointer");
		return 0;
	}
	if (starts_with(answer.data, "0\n") && !strstr(answer.data, "Unknown diagnostic command"))
		return 1;
	return fail(why, "it lacks the command Compiler.perfmap, which JDK 17 has");
}

int jvm_ask_for_map(struct jvm *jvm, const struct writer *writer, int pidfd, struct failure *why)
{
	int result = 0;

	if (!jvm->deadline_ns)
		jvm->deadline_ns = monotonic_ns() + PATIENCE_SECONDS * 1000000000ULL;
	if (jvm->socket >= 0 && has_answered(jvm))
		result = take_answer(jvm, why);
	if (!result && jvm->socket < 0)
		result = send_request(jvm, writer, pidfd, why);
	if (!result && monotonic_ns() > jvm->deadline_ns)
		result = fail(why, "it has not answered in %d seconds", PATIENCE_SECONDS);
	if (result)
		jvm_hang_up(jvm, writer);
	return result;
}
