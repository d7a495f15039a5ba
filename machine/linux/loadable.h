/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps this process from loading a module or BPF into the running kernel. */
#ifndef SONDE_MACHINE_LINUX_LOADABLE_H
#define SONDE_MACHINE_LINUX_LOADABLE_H

#include "lib/failure.h"

#define SIGN_THE_MODULE                                                                       \
	"add --sign-module, which needs an enrolled key, as `sonde doctor` explains; or run " \
	"the script in a guest with --vm"

/* Whether the running kernel says that it takes only signed modules. */
bool signatures_enforced(void);

/* Checks all that can be known without a module in hand. */
int modules_loadable(bool is_signed, struct failure *why);

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Whether this process has a CAP_ of linux/capability.h, in the first user namespace. */
bool has_capability(int capability);
/* The same for BPF, without loading any. */
int bpf_loadable(struct failure *why);

#endif
