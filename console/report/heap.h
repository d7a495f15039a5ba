/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CONSOLE_REPORT_HEAP_H
#define SONDE_CONSOLE_REPORT_HEAP_H

#include "console/report/report.h"

/* Fails for what the memory of programs, or that of the kernel, cannot be added up by. */
int heap_check_grouping(enum grouping grouping, bool is_of_kernel, struct failure *why);

#endif
