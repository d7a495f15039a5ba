/* SPDX-License-Identifier: GPL-2.0 */
/* A device takes one program, so that has the sites of all devices. */
#ifndef SONDE_BPF_COMMON_XDP_H
#define SONDE_BPF_COMMON_XDP_H

#include "runtime/bpf/common/group.h"

struct xdp_groups {
	u32 n;
	struct xdp_group {
		u32 device; /* its index, or 0 for any */
		const struct site_group *group;
	} v[];
};

#endif
