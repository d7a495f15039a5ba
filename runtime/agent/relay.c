// SPDX-License-Identifier: GPL-2.0
#include "runtime/agent/relay.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#define BATCH_SIZE ((size_t)2 * SONDE_MAX_RECORD)

/*
 * After a small batch we let records gather. Otherwise a script that prints what the agent's own
 * system calls do would keep it spinning.
 */
#define SMALL_BATCH 16384
#define GATHER_MS 2

struct relay {
	struct agent *agent;
	int over_fd; /* readable once the run is over */
	sem_t done;  /* the relay's thread has no more use for this structure */
	bool over, stopping, gathering, tells_time;
	int result;
	struct failure *why;
};

enum {
	POLL_STREAM,
	POLL_RECORDS,
	POLL_TARGET,
	POLL_SIGNAL,
	POLL_OVER,
	N_POLLS
};

static void stop(struct relay *relay)
{
	static const struct sonde_header message = { sizeof(message), SONDE_MESSAGE_STOP, 0 };

	if (!relay->stopping)
		relay->agent->loader->control(&message);
	relay->stopping = true;
}

/* Other refusals are of messages that are wrong, or that the end of the run has overtaken. */
static int pass_on(struct relay *relay, const struct sonde_header *message)
{
	if (!relay->agent->loader->control(message))
		return 0;
	if (errno == ENOMEM)
		relay->result = fail_errno(relay->why, "the run cannot go on");
	return -1;
}

static bool is_answer(const struct sonde_header *message)
{
	return message->type == SONDE_MESSAGE_INPUT || message->type == SONDE_MESSAGE_TABLE ||
	       message->type == SONDE_MESSAGE_RULES || message->type == SONDE_MESSAGE_MORE_SITES;
}

static void tell_of_process(void *stream, pid_t pid)
{
	struct sonde_process_record record = { .pid = pid };

	stream_queue(stream, SONDE_RECORD_PROCESS, &record, sizeof(record));
}

static void release(struct agent *agent)
{
	if (agent->target.leash >= 0)
		tell_of_process(&agent->stream, agent->target.pid);
	target_release(&agent->target);
}

static void obey_console(struct relay *relay)
{
	const struct sonde_header *message = stream_receive(&relay->agent->stream);

	if (message && message->type == SONDE_MESSAGE_RELEASE && !relay->stopping)
		release(relay->agent);
	else if (!message || !is_answer(message) || pass_on(relay, message))
		stop(relay);
}

static void target_ended(struct relay *relay)
{
	int status = target_reap(&relay->agent->target, relay->why);
	struct sonde_target_ended_record record = {
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
	};

	if (status < 0)
		relay->result = -1;
	else if (relay->agent->target.leash >= 0 && !relay->stopping)
		stream_queue(&relay->agent->stream, SONDE_RECORD_TARGET_ENDED, &record,
			     sizeof(record));
	stop(relay);
}

static size_t fetch_records(struct relay *relay)
{
	struct strbuf *queue = &relay->agent->stream.queue;
	struct sonde_time_record time = { .ns = monotonic_ns() };
	ssize_t len;

	if (relay->tells_time)
		stream_queue(&relay->agent->stream, SONDE_RECORD_TIME, &time, sizeof(time));
	len = relay->agent->loader->read(strbuf_reserve(queue, BATCH_SIZE), BATCH_SIZE);
	if (len < 0) {
		relay->result = fail_errno(relay->why, "cannot read the script's output");
		stop(relay);
		return 0;
	}
	if (shells_start(&relay->agent->shells, queue->data + queue->len, len,
			 relay->agent->stream.fd, relay->why)) {
		relay->result = -1;
		stop(relay);
	}
	strbuf_set_len(queue, queue->len + len);
	relay->gathering = len < SMALL_BATCH;
	return len;
}

/* Records stay in the runtime while the console is behind: that is the back-pressure. */
static void step(struct relay *relay)
{
	struct agent *agent = relay->agent;
	struct stream *stream = &agent->stream;
	bool behind = stream->queue.len;
	struct pollfd polls[N_POLLS] = {
		[POLL_STREAM] = { stream->fd, POLLIN | (behind ? POLLOUT : 0) },
		[POLL_RECORDS] = { behind || relay->gathering ? -1 : agent->records_fd, POLLIN },
		[POLL_TARGET] = { agent->target.pidfd, POLLIN },
		[POLL_SIGNAL] = { relay->stopping ? -1 : agent->signal_fd, POLLIN },
		[POLL_OVER] = { relay->over_fd, POLLIN },
	};

	poll(polls, N_POLLS,
	     relay->gathering	      ? GATHER_MS :
	     agent->target.jit.family ? JIT_LOOK_MS :
					-1);
	relay->gathering = false;
	if (polls[POLL_SIGNAL].revents)
		stop(relay);
	if (polls[POLL_STREAM].revents & ~POLLOUT)
		obey_console(relay);
	if (polls[POLL_RECORDS].revents)
		fetch_records(relay);
	if (polls[POLL_TARGET].revents && !target_await_next(&agent->target))
		target_ended(relay);
	jit_launch_look(&agent->target.jit, tell_of_process, stream);
	stream_send(stream);
	relay->over = polls[POLL_OVER].revents;
}

static void *relay_thread(void *context)
{
	struct relay *relay = context;

	while (!relay->over && !relay->agent->stream.broken)
		step(relay);
	if (relay->agent->stream.broken)
		relay->agent->loader->abandon();
	sem_post(&relay->done);
	/* The commands of system() would die with the thread that started them. */
	for (;;)
		pause();
	return NULL;
}

/* Begin and end handlers run in this thread, since scripts count on its leading its process. */
int relay_run(struct agent *agent, const struct sonde_run_message *message, struct failure *why)
{
	autoclose int over_fd = eventfd(0, EFD_CLOEXEC);
	struct relay relay = { .agent = agent, .over_fd = over_fd, .why = why };
	struct sonde_run_message run = *message;
	pthread_t thread;
	int refusal;

	run.target = run.header.flags & SONDE_RUN_HAS_CGROUP ? 0 : agent->target.pid;
	relay.tells_time = run.header.flags & SONDE_RUN_IS_REMOTE;
	run.header.flags &= SONDE_RUN_IN_GUEST;
	if (over_fd < 0)
		return fail_errno(why, "cannot start the run");
	sem_init(&relay.done, 0, 0);
	errno = pthread_create(&thread, NULL, relay_thread, &relay);
	if (errno)
		return fail_errno(why, "cannot start the run");
	refusal = agent->loader->control(&run.header) ? errno : 0;
	eventfd_write(over_fd, 1);
	TEMP_FAILURE_RETRY(sem_wait(&relay.done));
	while (!agent->stream.broken && fetch_records(&relay))
		stream_flush(&agent->stream);
	errno = refusal;
	return refusal ? fail_errno(why, "the runtime refused to start the run") : relay.result;
}
