/* SPDX-License-Identifier: GPL-2.0 */
/* A place in the kernel's code, and the three ways to arm one. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_PROBE_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_PROBE_H

#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/sources/kernel_code/objects.h"
#include "runtime/bpf/sources/kernel_code/sharing.h"

struct code_probe {
	struct code_place *place;
	struct site_group *calls, *returns; /* either may be NULL */
	const struct sonde_site *site;	    /* any, to tell where it is */
	u32 needs[N_MOMENTS];
	struct sharer sharers[N_MOMENTS];
	u64 address;	 /* 0 if the kernel is to look it up */
	bool is_settled; /* for the rest of the run: it has been armed, or refused */
};

struct code_probes {
	VEC_FIELDS(struct code_probe);
};

/* probe.c */
extern struct site_groups code_groups;

/* Either group may be NULL. */
void probe_init(struct code_probe *probe, struct code_place *place, struct site_group *calls,
		struct site_group *returns);
/* Sets the place's ip. Returns false unless a function starts there with a call to ftrace. */
bool probe_find_ftrace_call(struct code_probe *probe);
/* Both return as group_refuse() does. */
int probe_refuse(struct code_probe *probe, const char *reason);
int probe_refuse_build(struct code_probe *probe);

static inline bool probe_has(const struct code_probe *probe, enum moment moment)
{
	return moment == AT_CALL || probe->returns;
}

/* links.c: where there are many, a process of its own closes them after the run has ended. */
void links_keep(int link);
void links_close(void);

/* misses.c: has the entry find the kernel's count for an attachment, which is to be a loss. */
int misses_follow(const char *entry, int fd, enum sonde_loss loss);
void misses_start(void);
void misses_count(void);

/* These return -1 after source_fail(). The first two leave what they cannot take to the next. */
int trampolines_arm(struct code_probes probes);
int kprobe_multi_arm(struct code_probes probes);
/*
 * A trampoline keeps its module from being removed. So only returns get one, in a module that is in
 * use anyway or where a site asks for room.
 */
void trampolines_arm_module(struct code_probes probes, const struct kernel_module *module);
/* Loads the programs for all that are left. */
int kprobes_prepare(struct code_probes probes);
/* A NULL module stands for the kernel. */
int kprobe_arm(struct code_probe *probe, const struct kernel_module *module);

/* Whether this process may have the kernel make kprobes, one by one. */
bool kprobes_are_allowed(void);
bool kprobe_multi_exists(void);
/* Where the function graph tracer is behind it, a program gets but some of the registers. */
bool kprobe_multi_has_registers(void);

#endif
