/* SPDX-License-Identifier: GPL-2.0 */
/* sonde report and sonde diff. Each returns the exit status. */
#ifndef SONDE_CLI_COMMANDS_REPORT_H
#define SONDE_CLI_COMMANDS_REPORT_H

#include "cli/options/options.h"

int report_recordings(const struct options *options);
int compare_recordings(const struct options *options);

#endif
