/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a live run, on their way to the reporter and to the recording. */
#ifndef SONDE_CONSOLE_LIVE_FEED_H
#define SONDE_CONSOLE_LIVE_FEED_H

#include "console/live/decoder.h"
#include "console/live/run.h"
#include "console/live/sources.h"
#include "console/live/symbolizer.h"
#include "console/recording/recorder.h"

struct feed {
	const struct run_options *options;
	struct arena arena;
	struct reporter reporter;
	struct recorder *recorder; /* or NULL */
	struct row settings, run;
	struct decoder decoder;
	struct symbolizer symbolizer;
	struct stack stack; /* the last that was printed */
	struct sources sources;
	struct table containers; /* those whose pods have been sent */
	s64 time_ns;		 /* of the rows that a remote machine is sending, by our clock */
	s64 offset_ns;		 /* of our clock from its, and the shortest way from there */
	s64 heard_ns;		 /* when that was last worked out */
	bool wants_sources;
	bool has_failed;     /* the report has refused a row, and gets no more */
	uint64_t started_ns; /* or 0 */
	uint64_t save_ns;    /* when the rows that wait are to be saved, or 0 if there are none */
};

void feed_init(struct feed *feed, const struct run_options *options, struct images *images);
/* Reports what could not be written, and fails if so. */
int feed_close(struct feed *feed);

/* Touches no file. Returns 0, or the exit status that goes with the failure. */
int feed_prepare(struct feed *feed, const struct module *module, struct failure *why);
/* Opens the files, and sends what comes before the script's rows. */
int feed_open(struct feed *feed, struct failure *why);

/* These two return false for a record that makes no sense. */
bool feed_take_print(struct feed *feed, const struct sonde_header *record);
bool feed_take_stack(struct feed *feed, const struct sonde_stack_record *record);

/* The rows that follow have happened by this time of the remote machine. */
void feed_take_time(struct feed *feed, u64 ns);

void feed_send(struct feed *feed, const struct row_type *fact, struct value *values);
/* Sends whole lines for stderr, if there are any. */
void feed_send_message(struct feed *feed, const struct strbuf *text);

/* The script has begun to run, so its recording may take the place of an older one. */
void feed_mark_start(struct feed *feed);
/* Saves rows to the recording once that is due. Returns false if the run has no reason to go on. */
bool feed_save(struct feed *feed);
/* As poll() takes it, the time until that is due. */
int feed_patience_ms(const struct feed *feed);

#endif
