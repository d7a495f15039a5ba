/* SPDX-License-Identifier: GPL-2.0 */
/* Whom a reporter's rows are from: a feed is of one machine, or names several. */
#ifndef SONDE_CONSOLE_SENDERS_H
#define SONDE_CONSOLE_SENDERS_H

#include "console/rows/row.h"

struct sender {
	u32 number; /* among those of all feeds */
	const char *host;
	const char *label; /* for its lines */
	bool is_of_fleet;
	bool has_started, is_whole;
	struct strbuf line; /* that it has begun to print */
};

struct feed_senders {
	struct sender *present;
	VEC(struct sender *) machines; /* that it has named */
};

struct senders {
	struct arena arena;
	VEC(struct feed_senders) feeds;
	VEC(struct sender *) all;
	u32 n_machines;	    /* that are of fleets */
	bool numbers_lines; /* in place of the host */
};

void senders_deinit(struct senders *senders);
void senders_add_feed(struct senders *senders, const char *host);
/* Returns false for a fact that is not about them. */
bool senders_take_fact(struct senders *senders, u32 feed, const struct row *row);

static inline struct sender *sender_of_feed(const struct senders *senders, u32 feed)
{
	return senders->feeds.v[feed].present;
}

/* Appends the lines that this text completes, each after the host. */
void sender_add_text(struct sender *sender, const struct strbuf *text, struct strbuf *out);
/* These end the lines that are left. */
void sender_end_line(struct sender *sender, struct strbuf *out);
void senders_end_lines(struct senders *senders, struct strbuf *out);

/* Appends which machines of a fleet the results are from. Returns whether that is all of them. */
bool senders_describe(const struct senders *senders, struct strbuf *out);

#endif
