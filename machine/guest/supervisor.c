// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "machine/guest/protocol.h"
#include "machine/guest/qemu.h"

#define TICK_MS 1000
#define USUAL_PATIENCE 60 /* ticks without a sign of life, on a host that has a CPU to spare */
#define LAST_WORDS 3	  /* ticks that a hung kernel gets to say where it is */
#define AFTER_OOPS 5	  /* ticks that commands get to pass on what they have */
#define MAX_LOG ((size_t)256 * 1024)

struct client {
	uint32_t session; /* 0 for a free place */
	struct link link;
	struct strbuf log; /* what the kernel said during its session */
	bool warned;
};

struct supervisor {
	struct boot boot;
	int listener; /* or -1 */
	struct qemu qemu;
	struct link guest;
	bool booted, stopped, hung, oopsed;
	struct strbuf tail; /* the last bytes of the log */
	double since_oops;  /* in ticks */
	int patience;
	double silence; /* in ticks */
	uint64_t next_tick;
	uint32_t last_session;
	struct client clients[MAX_SESSIONS];
};

enum {
	WATCH_LOG,
	WATCH_GUEST,
	WATCH_LISTENER,
	WATCH_CLIENTS
};

#define each_client(client, supervisor)                               \
	for (struct client *client = (supervisor)->clients;           \
	     client < (supervisor)->clients + MAX_SESSIONS; client++) \
		if (client->session)

static struct client *find_client(struct supervisor *sup, uint32_t session)
{
	for (int i = 0; i < MAX_SESSIONS; i++)
		if (sup->clients[i].session == session)
			return &sup->clients[i];
	return NULL;
}

static void add_client(struct supervisor *sup, int fd)
{
	struct client *client = find_client(sup, 0);

	*client = (struct client){ .session = ++sup->last_session };
	link_init(&client->link, fd);
}

static void drop_client(struct supervisor *sup, struct client *client)
{
	link_send(&sup->guest, (struct frame){ .type = FRAME_KILL, .session = client->session },
		  NULL);
	link_deinit(&client->link);
	strbuf_deinit(&client->log);
	client->session = 0;
}

static void fail_client(struct client *client, const char *cause)
{
	STRBUF(report);

	strbuf_addf(&report, "%s%s\n%s", cause,
		    client->log.len ? "; its log:" : ", and its kernel logged nothing",
		    strbuf_str(&client->log));
	link_send(&client->link, (struct frame){ .type = FRAME_FAILED, .size = report.len },
		  report.data);
}

static void add_to_log(struct client *client, const char *text, size_t size)
{
	struct strbuf *log = &client->log;
	size_t from = log->len - MIN(log->len, sizeof("] WARNING: "));

	strbuf_add(log, text, size);
	if (strstr(log->data + from, "] WARNING: ") || strstr(log->data + from, "] BUG: "))
		client->warned = true;
	if (log->len > MAX_LOG)
		strbuf_consume(log, log->len - MAX_LOG / 2);
}

/* Each kind of oops has a line that ends in its code and number, as in ": 0002 [#1] SMP". */
static void watch_for_oops(struct supervisor *sup, const char *text, size_t size)
{
	strbuf_add(&sup->tail, text, size);
	if (strstr(strbuf_str(&sup->tail), " [#1]"))
		sup->oopsed = true;
	strbuf_consume(&sup->tail, sup->tail.len - MIN(sup->tail.len, strlen(" [#1]")));
}

static void read_log(struct supervisor *sup)
{
	char text[4096];
	ssize_t got;

	while ((got = read(sup->qemu.log, text, sizeof(text))) > 0) {
		size_t size = 0;

		for (ssize_t i = 0; i < got; i++)
			if (text[i] && text[i] != '\r')
				text[size++] = text[i];
		watch_for_oops(sup, text, size);
		if (sup->listener >= 0)
			write_all(STDERR_FILENO, text, size);
		each_client(client, sup)
			add_to_log(client, text, size);
	}
	sup->stopped |= !got || errno != EAGAIN;
}

static void set_up(struct supervisor *sup)
{
	struct setup setup = {};
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	setup.seconds = now.tv_sec;
	setup.nanoseconds = now.tv_nsec;
	snprintf(setup.modules, sizeof(setup.modules), "%s", sup->boot.kernel->modules ?: "");
	link_send(&sup->guest, (struct frame){ .type = FRAME_SETUP, .size = sizeof(setup) },
		  &setup);
	sup->booted = true;
	if (sup->boot.verbose)
		log_warning("the guest booted only at the second try");
	/* What a kernel thinks of this machine's CPU is not the command's fault. */
	each_client(client, sup) {
		strbuf_set_len(&client->log, 0);
		client->warned = false;
	}
}

static void read_guest(struct supervisor *sup)
{
	struct frame frame;
	const char *data;

	link_receive(&sup->guest);
	while ((data = link_next(&sup->guest, &frame))) {
		struct client *client = frame.session ? find_client(sup, frame.session) : NULL;

		if (!sup->hung)
			sup->silence = 0;
		if (frame.type == FRAME_BOOTED)
			set_up(sup);
		if (frame.type == FRAME_EXIT)
			read_log(sup);
		if (frame.type == FRAME_EXIT && sup->oopsed)
			sup->stopped = true;
		else if (client && frame.type == FRAME_EXIT && client->warned)
			fail_client(client, "the guest's kernel reported a bug");
		else if (client)
			link_send(&client->link, frame, data);
	}
}

/* Until init listens, a client's frames wait in its link. */
static void pass_on(struct supervisor *sup, struct client *client)
{
	struct frame frame;
	const char *data;

	while (sup->booted && (data = link_next(&client->link, &frame))) {
		frame.session = client->session;
		link_send(&sup->guest, frame, data);
	}
	if (client->link.closed)
		drop_client(sup, client);
}

/* The part of a CPU that QEMU can hope for. */
static double cpu_share(void)
{
	double cpus = sysconf(_SC_NPROCESSORS_ONLN), load;

	return getloadavg(&load, 1) == 1 && load > cpus ? cpus / load : 1;
}

/* The second boot is only for its log, and the user has waited once already. */
static int patience_now(const struct supervisor *sup)
{
	if (sup->booted)
		return sup->patience;
	return MAX(sup->patience, USUAL_PATIENCE) / (sup->boot.verbose ? 2 : 1);
}

/* Silence is counted in ticks, not read off a clock, so that a suspended host adds none. */
static void tick(struct supervisor *sup)
{
	int patience = patience_now(sup);

	sup->next_tick = monotonic_ns() + TICK_MS * 1000000ULL;
	sup->silence += cpu_share();
	if (sup->booted)
		link_send(&sup->guest, (struct frame){ .type = FRAME_PING }, NULL);
	if (!sup->hung && sup->silence > patience) {
		sup->hung = true;
		qemu_interrupt(&sup->qemu);
	}
	if (sup->oopsed)
		sup->since_oops += cpu_share();
	if (sup->silence - LAST_WORDS > patience || sup->since_oops > AFTER_OOPS)
		sup->stopped = true;
}

static void serve_once(struct supervisor *sup)
{
	struct pollfd watch[WATCH_CLIENTS + MAX_SESSIONS], *of_client = watch + WATCH_CLIENTS;
	bool room = !sup->oopsed && find_client(sup, 0);

	watch[WATCH_LOG] = (struct pollfd){ .fd = sup->qemu.log, .events = POLLIN };
	watch[WATCH_GUEST] = link_flush(&sup->guest);
	watch[WATCH_LISTENER] =
		(struct pollfd){ .fd = room ? sup->listener : -1, .events = POLLIN };
	for (int i = 0; i < MAX_SESSIONS; i++)
		of_client[i] = sup->clients[i].session ? link_flush(&sup->clients[i].link) :
							 (struct pollfd){ .fd = -1 };
	poll(watch, ARRAY_SIZE(watch), TICK_MS);
	if (watch[WATCH_LOG].revents)
		read_log(sup);
	if (watch[WATCH_GUEST].revents)
		read_guest(sup);
	each_client(client, sup) {
		if (of_client[client - sup->clients].revents)
			link_receive(&client->link);
		pass_on(sup, client);
	}
	if (watch[WATCH_LISTENER].revents && !sup->stopped) {
		int fd = accept4(sup->listener, NULL, NULL, SOCK_CLOEXEC);

		if (fd >= 0)
			add_client(sup, fd);
	}
	if (monotonic_ns() >= sup->next_tick)
		tick(sup);
}

static const char *cause_of_death(const struct supervisor *sup)
{
	if (!sup->booted)
		return "the guest did not boot";
	return sup->hung && !sup->oopsed ? "the guest hung" : "the guest crashed";
}

/* A client that does not read, because it is suspended, must not hold up the others for long. */
static void dismiss(struct supervisor *sup, struct client *client)
{
	struct pollfd watch;

	fail_client(client, cause_of_death(sup));
	do {
		watch = link_flush(&client->link);
		watch.events = POLLOUT;
	} while (client->link.out.len && poll(&watch, 1, 10 * TICK_MS) > 0);
	drop_client(sup, client);
}

static bool is_wanted(const struct supervisor *sup)
{
	return sup->listener >= 0 || sup->clients[0].session;
}

static int run_qemu(struct supervisor *sup, struct failure *why)
{
	if (qemu_start(&sup->qemu, &sup->boot, why))
		return -1;
	link_init(&sup->guest, take_fd(&sup->qemu.port));
	sup->stopped = sup->hung = sup->oopsed = false;
	sup->silence = sup->since_oops = 0;
	while (!sup->stopped && is_wanted(sup))
		serve_once(sup);
	qemu_stop(&sup->qemu);
	strbuf_deinit(&sup->tail);
	return 0;
}

/*
 * A kernel boots quietly, since the serial port is slow, so one that stops may have said nothing.
 * It then boots again with all its messages on.
 */
static int run_verbosely(struct supervisor *sup, struct failure *why)
{
	static const char note[] = "(the boot failed; here is another, with all messages on)\n";

	link_deinit(&sup->guest);
	each_client(client, sup)
		if (client->log.len)
			add_to_log(client, note, strlen(note));
	sup->boot.verbose = true;
	return run_qemu(sup, why);
}

static int run_guest(struct supervisor *sup, struct failure *why)
{
	sup->patience = guest_setting("SONDE_GUEST_PATIENCE", USUAL_PATIENCE);
	if (run_qemu(sup, why) || (!sup->booted && is_wanted(sup) && run_verbosely(sup, why)))
		return -1;
	each_client(client, sup)
		dismiss(sup, client);
	link_deinit(&sup->guest);
	return 0;
}

int supervise_one(const struct boot *boot, int client, struct failure *why)
{
	struct supervisor sup = { .boot = *boot, .listener = -1 };

	add_client(&sup, client);
	return run_guest(&sup, why);
}

int supervise_many(const struct boot *boot, int listener, struct failure *why)
{
	for (;;) {
		struct supervisor sup = { .boot = *boot, .listener = listener };

		if (run_guest(&sup, why))
			return -1;
		if (!sup.booted)
			return fail(why, "%s", cause_of_death(&sup));
		fprintf(stderr, "sonde: %s; booting another\n", cause_of_death(&sup));
	}
}
