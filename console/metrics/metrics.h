/* SPDX-License-Identifier: GPL-2.0 */
/* Rows, added up as counters and histograms of Prometheus. */
#ifndef SONDE_CONSOLE_METRICS_METRICS_H
#define SONDE_CONSOLE_METRICS_METRICS_H

#include "console/report/report.h"

#define USUAL_MAX_SERIES 500 /* of each metric */

/* All zeroes has none. */
struct metrics {
	struct arena arena;
	struct table families; /* by name */
	struct table machines; /* by their labels: non-NULL while they are up */
};

/* The report says what the row means, and whom it is from. */
void metrics_add(struct metrics *metrics, const struct report *report, const struct row *row);
void metrics_set_machine(struct metrics *metrics, const char *host, bool is_up);
/* In the text format, of version 0.0.4. */
void metrics_write(const struct metrics *metrics, struct strbuf *out);

#endif
