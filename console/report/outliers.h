/* SPDX-License-Identifier: GPL-2.0 */
/* Which machines differ from the rest. */
#ifndef SONDE_CONSOLE_REPORT_OUTLIERS_H
#define SONDE_CONSOLE_REPORT_OUTLIERS_H

#include "console/report/parts.h"

/* Appends a line for each, after parts_finish(). */
void outliers_name(const struct parts *parts, struct strbuf *out);

#endif
