/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When the target maps a file that a probe point may match, the script is translated again with
 * that file. If the C comes out the same, the running module can take the new sites.
 */
#ifndef SONDE_CLI_RUN_NEW_FILES_H
#define SONDE_CLI_RUN_NEW_FILES_H

#include "cli/run/job.h"

/* The context is the job. */
find_sites_fn find_sites_in_new_file;

#endif
