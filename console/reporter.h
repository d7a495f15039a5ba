/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the rows of one feed or of several, and writes what is to be seen of them. */
#ifndef SONDE_CONSOLE_REPORTER_H
#define SONDE_CONSOLE_REPORTER_H

#include "console/merge.h"
#include "console/metrics/server.h"
#include "console/senders.h"
#include "console/output.h"
#include "console/report/parts.h"

/* Output is written at the end of each batch of rows, or sooner once there is this much. */
#define REPORTER_FLUSH_SIZE ((size_t)256 << 10)

/* What comes before each line of text from a remote machine. */
enum line_prefix {
	PREFIX_HOST, /* if there are several */
	PREFIX_NUMBER,
	PREFIX_NONE,
};

struct reporter_options {
	struct view view;
	const char *output; /* -o; its suffix may stand for a format */
	struct output_limits output_limits;
	enum line_prefix line_prefix;
	const char *serve; /* the address of --serve */
	bool is_quiet;	   /* the run's warnings and losses are not shown */
};

/* The view, with the format that the name of the output stands for unless one was chosen. */
struct view view_for_output(const struct reporter_options *options);

struct reporter {
	const struct reporter_options *options;
	struct view view;
	struct arena arena;
	struct output out, err;
	struct report *report; /* or NULL, for a script that only prints */
	const char *report_name;
	struct server *server; /* which gets the rows in its place, or NULL */
	struct senders senders;
	struct parts parts;
	struct merge merge;
	struct table pods;     /* by the ids of their containers */
	struct table warnings; /* those that have been shown */
	u32 n_feeds, n_ended;
	u32 n_waiting; /* for the others to end an interval too */
	bool has_started, is_whole;
	bool joins_intervals; /* since the feeds' are not alike, or the view is whole */
	bool has_interval;    /* one has ended, and is yet to be shown */
};

void reporter_init(struct reporter *reporter, const struct reporter_options *options);
/* Fails if anything could not be written. */
int reporter_close(struct reporter *reporter, struct failure *why);

/*
 * Takes the first two rows of each feed, before any others. Fails if the feed does not go with the
 * view, or with the earlier feeds.
 */
int reporter_add_feed(struct reporter *reporter, const struct row *settings, const struct row *run,
		      struct failure *why);
/* Empties the file of -o, and starts to serve. */
int reporter_open(struct reporter *reporter, struct failure *why);

/*
 * Feeds are numbered from 0. Returns 1 if this one has ended an interval, and should wait for the
 * others. The report is written with the last feed's end_fact.
 */
int reporter_take(struct reporter *reporter, u32 feed, const struct row *row, struct failure *why);
/* In place of the end_fact of a feed that has stopped without one, at this time. */
void reporter_take_cut(struct reporter *reporter, s64 time_ns);

/* At most one of the two holds text that is not written yet, so they keep their order. */
struct strbuf *reporter_stdout(struct reporter *reporter);
struct strbuf *reporter_stderr(struct reporter *reporter);
void reporter_flush(struct reporter *reporter);

#endif
