/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that a run follows as they come and go, and the anchors that may lie in them. */
#ifndef SONDE_BPF_COMMON_MODULES_H
#define SONDE_BPF_COMMON_MODULES_H

#include "runtime/abi/site.h"

#define MODULE_NAME_SIZE 64

struct module_watch {
	char name[MODULE_NAME_SIZE];
	struct module_watch *next;
	u64 module;	   /* the kernel's address of it; 0 while it is not loaded */
	u64 n_loads;	   /* that have been seen */
	u64 n_served;	   /* of those, by the agent */
	bool holds_loader; /* something is to be armed before the module's init function runs */
	bool is_held;
};

struct module_watches {
	struct module_watch *first;
	u64 progress; /* grows while the agent is at work for a loader */
};

/* What describe_module answers. */
enum module_fact {
	MODULE_STAGE,
	MODULE_SYMBOLS,
	MODULE_N_SYMBOLS,
	MODULE_NAMES,
};

enum module_stage {
	MODULE_IS_ABSENT,
	MODULE_IS_STARTING,
	MODULE_IS_LIVE,
};

struct module_anchor {
	const struct module_watch *watch;
	u64 load; /* which of them the rest is about */
	u64 address;
	bool is_other_build;
};

/* One in the kernel has an address, unless that is another build. Any other has a state. */
struct anchor {
	const struct sonde_site *site;
	u64 address;
	struct module_anchor *in_module;
	void *in_file;
};

#endif
