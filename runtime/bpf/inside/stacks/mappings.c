// SPDX-License-Identifier: GPL-2.0
/* Where processes have their images. */
#include "runtime/bpf/inside/hit.h"
#include "runtime/core/stacks/user_stack.h"

bool host_find_mapping(u64 address UNUSED, struct sonde_mapping *mapping UNUSED)
{
	return false;
}

bool host_recall_mapping(u64 address UNUSED, u32 layer UNUSED, struct sonde_mapping *mapping UNUSED)
{
	return false;
}
