/* SPDX-License-Identifier: GPL-2.0 */
/* A module cannot read sysfs, so the agent tells it how this machine's PMUs number its events. */
#ifndef SONDE_AGENT_ENCODINGS_H
#define SONDE_AGENT_ENCODINGS_H

#include "runtime/abi/control.h"

/* The module has accepted the sites. Returns 0, or -1 with errno set. */
int encodings_send(int control_fd, const struct sonde_sites_message *sites);

#endif
