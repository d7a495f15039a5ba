// SPDX-License-Identifier: GPL-2.0
#include "runtime/abi/script.h"
#include "runtime/core/host.h"

s64 sonde_p_cycles(struct sonde_ctx *c)
{
	(void)c;
	return (s64)__builtin_ia32_rdtsc();
}

void host_relax(void)
{
	__builtin_ia32_pause();
}
