/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --serve. HTTP is spoken by sonde-serve, which has no privileges, and whose libraries no other run
 * has to load. For each scrape it sends a byte, and gets a uint64_t size and that much text.
 */
#ifndef SONDE_CONSOLE_METRICS_SERVER_H
#define SONDE_CONSOLE_METRICS_SERVER_H

#include "console/report/report.h"

#define SERVER_LISTENER_FD 3 /* of sonde-serve, which has the console on its stdin */

struct server;

/* The address is [HOST:]PORT. The report must outlast the server. */
struct server *server_start(const char *address, const struct report *report, struct failure *why);
/* Takes NULL too. */
void server_stop(struct server *server);

void server_add(struct server *server, const struct row *row);
void server_set_machine(struct server *server, const char *host, bool is_up);

#endif
