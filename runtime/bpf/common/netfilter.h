/* SPDX-License-Identifier: GPL-2.0 */
/* The empty chains of nftables, by which packets reach the sites that have no link of their own. */
#ifndef SONDE_BPF_COMMON_NETFILTER_H
#define SONDE_BPF_COMMON_NETFILTER_H

#include "runtime/bpf/common/group.h"

struct chain {
	char name[sizeof(u64)];
	const struct site_group *group;
};

struct chains {
	u64 namespace; /* the kernel's address of it */
	u32 owner;     /* the netlink port that their tables belong to */
	u32 n;
	struct chain v[];
};

#endif
