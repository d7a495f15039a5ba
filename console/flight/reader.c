// SPDX-License-Identifier: GPL-2.0
#include "console/flight/reader.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "console/flight/holdings.h"
#include "console/format/sheet.h"
#include "console/stop.h"
#include "lib/file.h"
#include "lib/log.h"

/* A keeper waits for nothing, so one that is silent for this long has been stopped. */
#define PATIENCE_S 30

struct reader {
	const char *name;
	int fd;
	struct arena arena;
	struct output out;
	bool is_within_line;
	bool discards;
	struct text_count discarded;
	struct flight_packet packet; /* the last that came */
};

static int attached_fd; /* for on_quit() */

static void ask(int fd, enum flight_request type)
{
	const struct sonde_header request = { sizeof(request), type, 0 };

	send_all(fd, &request, sizeof(request));
}

static void on_quit(int number __maybe_unused)
{
	int saved = errno;

	ask(attached_fd, FLIGHT_DETACH);
	errno = saved;
}

static int receive(struct reader *reader, struct failure *why)
{
	struct flight_packet *packet = &reader->packet;
	ssize_t len;

	/* ECONNRESET tells of a request that was left unread, and comes ahead of the last packet.
	 */
	do
		len = recv(reader->fd, packet, sizeof(*packet), 0);
	while (len < 0 && (errno == EINTR || errno == ECONNRESET) && !stop_gave_up());
	if (stop_gave_up())
		return fail(why, "interrupted again, before the flight recorder %s had ended",
			    reader->name);
	if (len < 0 && errno == EAGAIN)
		return fail(why, "the flight recorder %s does not answer", reader->name);
	if (len <= 0)
		return fail(why, "the flight recorder %s has gone away", reader->name);
	if ((size_t)len < FLIGHT_HEAD_SIZE || packet->len != len - FLIGHT_HEAD_SIZE)
		return fail(why, "the flight recorder %s sent what makes no sense", reader->name);
	return 0;
}

static void set_patience(int fd, time_t seconds)
{
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = seconds },
		   sizeof(struct timeval));
}

/* Leaves the recorder's state in the packet. */
static int reader_open(struct reader *reader, const struct flight_address *address,
		       enum flight_request request, struct failure *why)
{
	reader->name = address->name;
	reader->fd = flight_connect(address);
	if (reader->fd < 0)
		return fail(why, "the flight recorder %s has gone away", reader->name);
	set_patience(reader->fd, PATIENCE_S);
	ask(reader->fd, request);
	if (receive(reader, why))
		return -1;
	set_patience(reader->fd, 0);
	if (reader->packet.type == FLIGHT_STATE)
		return 0;
	failure_set(why, "another command is attached to the flight recorder %s", reader->name);
	return remedy(why, "detach that with Ctrl-\\, or end the recorder with `kill %d`",
		      address->pid);
}

static void reader_deinit(struct reader *reader)
{
	close_fd(&reader->fd);
	arena_deinit(&reader->arena);
}

#define READER(name) \
	struct reader name __cleanup(reader_deinit) = { .fd = -1, .out.fd = STDOUT_FILENO }

/* The name of -o, from a state. */
static const char *output_of(struct reader *reader)
{
	const char *path = arena_strndup(&reader->arena, reader->packet.text, reader->packet.len);
	STRBUF(text);

	add_printable(&text, path);
	return strbuf_copy(&text, &reader->arena);
}

static void show_gap(const struct flight_packet *piece)
{
	autofree char *warning = describe_gap(piece);

	fputs(warning, stderr);
}

/* A line at a time, so that -S parts none. */
static void show_output(struct reader *reader, const struct flight_packet *piece)
{
	const char *line = piece->text, *end = line + piece->len;
	struct output *out = &reader->out;

	if (piece->overwritten.bytes) {
		strbuf_adds(&out->pending, reader->is_within_line ? "\n" : "");
		output_flush(out);
		show_gap(piece);
	}
	while (line < end) {
		const char *newline = memchr(line, '\n', end - line);
		size_t start = out->pending.len, len = (newline ? newline + 1 : end) - line;

		strbuf_add(&out->pending, line, len);
		output_end_record(out, start);
		reader->is_within_line = !newline;
		line += len;
	}
	output_flush(out);
}

static void take_piece(struct reader *reader, const struct flight_packet *piece)
{
	if (piece->type == FLIGHT_MESSAGES) {
		if (piece->overwritten.bytes)
			show_gap(piece);
		fwrite(piece->text, 1, piece->len, stderr);
	} else if (reader->discards) {
		reader->discarded.lines += piece->overwritten.lines;
		reader->discarded.bytes += piece->overwritten.bytes;
		text_count_add(&reader->discarded, piece->text, piece->len);
	} else {
		show_output(reader, piece);
	}
}

/* A piece that could not be written is not answered, and so stays with the recorder. */
static int read_pieces(struct reader *reader, struct failure *why)
{
	const struct flight_packet *packet = &reader->packet;

	while (!receive(reader, why)) {
		if (packet->type != FLIGHT_OUTPUT && packet->type != FLIGHT_MESSAGES)
			return 0;
		take_piece(reader, packet);
		if (reader->out.error)
			return 0;
		ask(reader->fd, FLIGHT_MORE);
	}
	return -1;
}

static int report(const struct failure *why)
{
	failure_report(why);
	return EXIT_FAILURE;
}

/* Returns the exit status: the run's own, if that has ended. */
static int follow(struct reader *reader, bool interrupts_stop)
{
	struct failure why, unwritten;
	int result;

	stop_init(reader->fd, interrupts_stop);
	stop_set_running();
	result = read_pieces(reader, &why);
	stop_deinit();
	if (output_close(&reader->out, &unwritten))
		return report(&unwritten);
	if (result)
		return report(&why);
	return reader->packet.type == FLIGHT_ENDED ? (int)reader->packet.status : 0;
}

int flight_await_start(int fd, const char *name, bool *has_started)
{
	READER(reader);
	int status;

	reader.name = name;
	reader.fd = fd;
	status = follow(&reader, true);
	*has_started = reader.packet.type == FLIGHT_DETACHED;
	return status;
}

int flight_attach(const struct flight_address *address, const struct reporter_options *options,
		  bool detaches)
{
	struct failure why;
	READER(reader);
	int status;

	if (reader_open(&reader, address, detaches ? FLIGHT_DRAIN : FLIGHT_FOLLOW, &why))
		return report(&why);
	if (reader.packet.len && options->output) {
		failure_set(&why, "the flight recorder %s writes to %s, so -o would get nothing",
			    reader.name, output_of(&reader));
		return report(&why);
	}
	if (reader.packet.len)
		log_progress("%s writes its output to %s", reader.name, output_of(&reader));
	if (output_open(&reader.arena, &reader.out, options->output, options->output_limits, &why))
		return report(&why);
	attached_fd = reader.fd;
	sigaction(SIGQUIT, &(struct sigaction){ .sa_handler = on_quit, .sa_flags = SA_RESTART },
		  NULL);
	status = follow(&reader, !detaches);
	signal(SIGQUIT, SIG_IGN);
	if (!detaches && reader.packet.type == FLIGHT_DETACHED)
		log_progress("detached from %s, which goes on", reader.name);
	return status;
}

int flight_remove(const struct flight_address *address)
{
	struct failure why;
	READER(reader);
	int status;

	if (reader_open(&reader, address, FLIGHT_FOLLOW, &why))
		return report(&why);
	reader.discards = true;
	ask(reader.fd, FLIGHT_STOP);
	status = follow(&reader, true);
	if (reader.discarded.bytes)
		log_warning("%s is removed with %llu line%s of output unread (%llu bytes)",
			    reader.name, reader.discarded.lines, plural(reader.discarded.lines),
			    reader.discarded.bytes);
	return reader.packet.type == FLIGHT_ENDED ? EXIT_SUCCESS : status;
}

static const char *name_of_state(const struct flight_packet *state)
{
	if (state->has_ended)
		return state->status ? "failed" : "ended";
	return state->has_reader ? "attached" : "running";
}

static void list_one(const struct flight_address *address, int width)
{
	struct failure why;
	READER(reader);
	const struct flight_packet *state = &reader.packet;

	if (reader_open(&reader, address, FLIGHT_DESCRIBE, &why)) {
		log_warning("%s", why.cause);
		return;
	}
	printf("%-*s  %7d  %-8s  %10llu  %11llu  %s\n", width, address->name, address->pid,
	       name_of_state(state), state->held, state->overwritten.bytes,
	       state->len ? output_of(&reader) : "-");
}

int flight_list(const struct flight_addresses *addresses)
{
	int width = (int)strlen("NAME");

	vec_each_ref(address, addresses)
		width = MAX(width, (int)strlen(address->name));
	if (addresses->n)
		printf("%-*s  %7s  %-8s  %10s  %11s  %s\n", width, "NAME", "PID", "STATE", "HELD",
		       "OVERWRITTEN", "FILE");
	vec_each_ref(address, addresses)
		list_one(address, width);
	return EXIT_SUCCESS;
}
