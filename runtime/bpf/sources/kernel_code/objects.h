/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel and its loaded modules, as the agent reads them. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_OBJECTS_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_OBJECTS_H

#include <elf.h>

#include "runtime/bpf/common/modules.h"
#include "runtime/bpf/sources/source.h"

struct kernel_module {
	const struct module_watch *watch;
	u64 load; /* its number, as the watch counts them */
	enum module_stage stage;
	const char *build_id; /* NULL if it is not shown */
	VEC(Elf64_Sym) symbols;
	const char *names;
	struct table by_name;
	struct arena arena;
};

/* Returns false at the first page that cannot be read. */
bool kernel_read(void *to, u64 from, u64 size);

/* Fills in all but the first two. Returns -1 after source_fail(). */
int kernel_module_read(struct kernel_module *module);
void kernel_module_deinit(struct kernel_module *module);
/* Or begun to go, since it was read. Other code may then be at its addresses. */
bool kernel_module_has_gone(const struct kernel_module *module);

/* Takes the symbol of a site. Returns 0 if the module keeps no such one. */
u64 module_symbol(const struct kernel_module *module, const char *name);
bool module_has_symbol_at(const struct kernel_module *module, u64 address);
const Elf64_Sym *module_function_at(const struct kernel_module *module, u64 address);
/* Whether an address is in a function that only padding parts from a page which is not mapped. */
bool module_may_end_at(const struct kernel_module *module, u64 address);

/* Here a NULL module stands for the kernel. */
bool site_is_in(const struct sonde_site *site, const struct kernel_module *module);
bool is_of_other_build(const struct sonde_site *site, const struct kernel_module *module);
int group_refuse_build(struct site_groups *groups, struct site_group *group);

#endif
