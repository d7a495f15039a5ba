/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel shows of itself in /proc and /sys. None of it needs a file on disk. */
#ifndef SONDE_DEBUGINFO_KERNEL_RUNNING_H
#define SONDE_DEBUGINFO_KERNEL_RUNNING_H

#include "lib/bytes.h"
#include "lib/strbuf.h"
#include "lib/vec.h"

#define RUNNING_SYMBOLS "/proc/kallsyms"
#define RUNNING_BTF_FOLDER "/sys/kernel/btf"

/* Of a loaded module, or of the kernel for NULL. Returns NULL if it is not shown. */
const char *running_build_id(struct arena *arena, const char *module);

/* The BTF of a loaded module, or of the kernel for NULL; or nothing. */
struct bytes running_btf(struct arena *arena, const char *module);

/* Appends the names of the loaded modules. */
void running_modules(struct arena *arena, struct strings *names);

/* Only knows those that have a parameter or a version. */
bool running_has_built_in(const char *module);

/* Whether kernel.kptr_restrict lets us see the addresses in RUNNING_SYMBOLS. */
bool running_shows_addresses(void);

/* Reads the kernel's code and data from /proc/kcore, and says at which address they start. */
bool running_has_memory(void);
bool running_read_memory(struct strbuf *memory, uint64_t *address);

/* Appends a file of tracefs, which need not be mounted. */
bool running_has_tracefs(void);
bool running_read_tracefs(const char *name, struct strbuf *contents);

#endif
