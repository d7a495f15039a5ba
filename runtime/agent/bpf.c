// SPDX-License-Identifier: GPL-2.0
/* Loads a script into the BPF runtime, which is linked into the agent. */
#include "runtime/bpf/bpf.h"

#include "runtime/agent/loader.h"

const struct loader bpf_loader = {
	.load = sonde_bpf_load,
	.control = sonde_bpf_control,
	.read = sonde_bpf_read,
	.abandon = sonde_bpf_abandon,
	.unload = sonde_bpf_unload,
};
