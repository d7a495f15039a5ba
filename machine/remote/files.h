/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the machine at the other end of the connection. */
#ifndef SONDE_MACHINE_REMOTE_FILES_H
#define SONDE_MACHINE_REMOTE_FILES_H

#include "lib/probed.h"

extern const struct probed_files remote_files;

/* Until this is called, what has been asked once is not asked again. */
void remote_files_expect_changes(void);

#endif
