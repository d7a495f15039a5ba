/* SPDX-License-Identifier: GPL-2.0 */
/* The labels of a series. What Prometheus takes for one series has one text. */
#ifndef SONDE_CONSOLE_METRICS_LABELS_H
#define SONDE_CONSOLE_METRICS_LABELS_H

#include "console/rows/row.h"

struct labels {
	struct arena arena;
	struct strings pairs;
};

void labels_add(struct labels *labels, const char *name, const char *value);
/* Its name gets a prefix if the format forbids it, or if it has a meaning already. */
void labels_add_of_row(struct labels *labels, const struct column *column, const char *value);
/* What goes between the braces. */
const char *labels_text(struct labels *labels);

/* Appends a name, with _ for what the format does not allow. */
void metric_name_add(struct strbuf *out, const char *name, size_t len);

#endif
