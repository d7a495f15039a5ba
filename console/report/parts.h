/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Beside a report, the same for each host or container: to be shown in its place, or to find the
 * machines that stand out.
 */
#ifndef SONDE_CONSOLE_REPORT_PARTS_H
#define SONDE_CONSOLE_REPORT_PARTS_H

#include "console/report/report.h"

/* All zeroes has no parts, and never gets any. */
struct parts {
	struct report *whole;
	bool are_shown;
	struct table reports; /* by host or container */
};

/* With is_of_fleet, a report that is not split gets parts too, unless it has intervals. */
void parts_init(struct parts *parts, struct report *whole, bool is_of_fleet);
void parts_deinit(struct parts *parts);

/* Each of these follows the same call of the whole. They append only if the parts are shown. */
int parts_take(struct parts *parts, const struct row *row, struct strbuf *out, struct failure *why);
void parts_end_interval(struct parts *parts, struct strbuf *out);
void parts_finish(struct parts *parts);
void parts_render(struct parts *parts, struct strbuf *out);

#endif
