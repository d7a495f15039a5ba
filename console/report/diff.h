/* SPDX-License-Identifier: GPL-2.0 */
/* What has changed from one report to another of its kind. */
#ifndef SONDE_CONSOLE_REPORT_DIFF_H
#define SONDE_CONSOLE_REPORT_DIFF_H

#include "console/report/report.h"

/* Both have had all their rows, with a view that is whole. Fails if they cannot be compared. */
int reports_compare(struct report *before, struct report *after, const struct view *view,
		    struct strbuf *out, struct failure *why);

#endif
