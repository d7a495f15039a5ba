/* SPDX-License-Identifier: GPL-2.0 */
/* The sites of SONDE_SOURCE_NETFILTER. */
#ifndef SONDE_ABI_NETFILTER_H
#define SONDE_ABI_NETFILTER_H

#include "runtime/abi/site.h"

/* The kernel's NFPROTO_ numbers. */
enum sonde_hook_family {
	SONDE_FAMILY_IPV4 = 2,
	SONDE_FAMILY_ARP = 3,
	SONDE_FAMILY_BRIDGE = 7,
	SONDE_FAMILY_IPV6 = 10,
};

/* What a site's offset holds. */
union sonde_hook {
	u64 offset;
	struct {
		s32 priority;
		u16 family;
		u16 number;
	};
};

/* The verdicts that BPF can give. */
enum {
	SONDE_NF_DROP = 0,
	SONDE_NF_ACCEPT = 1,
	SONDE_NF_STOP = 5,
};

/* __arg() counts these from 1. */
enum sonde_hook_argument {
	SONDE_HOOK_NUMBER,
	SONDE_HOOK_SKB,
	SONDE_HOOK_IN,
	SONDE_HOOK_OUT,
	SONDE_HOOK_VERDICT,
	SONDE_N_HOOK_ARGUMENTS,
};

/* How many hooks a family has. */
static inline u32 sonde_family_hooks(u32 family)
{
	switch (family) {
	case SONDE_FAMILY_ARP:
		return 3;
	case SONDE_FAMILY_IPV4:
	case SONDE_FAMILY_IPV6:
	case SONDE_FAMILY_BRIDGE:
		return 5;
	default:
		return 0;
	}
}

#endif
