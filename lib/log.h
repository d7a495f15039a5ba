/* SPDX-License-Identifier: GPL-2.0 */
/* What Sonde says about its own work, a line at a time on stderr. */
#ifndef SONDE_LIB_LOG_H
#define SONDE_LIB_LOG_H

#include "lib/util.h"

extern int log_verbosity;      /* how often -v was given */
extern bool log_hide_warnings; /* -w */

void log_warning(const char *format, ...) __printf(1, 2);
/* Announces one-off work that takes long enough for a user to wonder. */
void log_progress(const char *format, ...) __printf(1, 2);
/* Speaks when -v was given at least level times. */
void log_verbose(int level, const char *format, ...) __printf(2, 3);

#endif
