/* SPDX-License-Identifier: GPL-2.0 */
/* Tables that belong to a socket: nobody else can change them, and they go when that is closed. */
#ifndef SONDE_BPF_SOURCES_NETFILTER_NFTABLES_H
#define SONDE_BPF_SOURCES_NETFILTER_NFTABLES_H

#include <libmnl/libmnl.h>

#include "runtime/abi/netfilter.h"

/* Both set errno on failure. */
struct mnl_socket *nftables_open(void);
/* It has no rules, and accepts every packet. */
int nftables_add_chain(struct mnl_socket *socket, const char *name, union sonde_hook hook);

#endif
