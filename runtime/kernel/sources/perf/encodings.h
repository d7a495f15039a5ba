/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps what the agent has found out about the events of sites, until they are armed. */
#ifndef SONDE_KERNEL_SOURCES_PERF_ENCODINGS_H
#define SONDE_KERNEL_SOURCES_PERF_ENCODINGS_H

#include "runtime/abi/event.h"

/* Copies the message. Returns 0 or a negative errno. */
int encodings_take(const struct sonde_encoding_message *message, size_t size);
/* A site that the agent has said nothing about has no event. */
void encodings_find(const struct sonde_site *site, struct sonde_encoding *encoding);
void encodings_deinit(void);

#endif
