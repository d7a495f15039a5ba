/* SPDX-License-Identifier: GPL-2.0 */
/* What the sites of security hooks and of XDP give their handlers. The verdict comes last. */
#ifndef SONDE_ABI_VERDICTS_H
#define SONDE_ABI_VERDICTS_H

#define SONDE_LSM_PREFIX "bpf_lsm_"
/* After a hook's own arguments: their address, and 0 or an error. */
#define SONDE_LSM_EXTRAS 2
#define SONDE_MAX_ERRNO 4095

enum sonde_xdp_argument {
	SONDE_XDP_BUFFER,
	SONDE_XDP_VERDICT,
	SONDE_N_XDP_ARGUMENTS,
};

/* The kernel's numbers. */
enum sonde_xdp_verdict {
	SONDE_XDP_ABORTED,
	SONDE_XDP_DROP,
	SONDE_XDP_PASS,
	SONDE_XDP_TX,
};

#endif
