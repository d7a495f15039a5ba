/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of the kernel and its modules. */
#ifndef SONDE_DEBUGINFO_KERNEL_TRACEPOINT_H
#define SONDE_DEBUGINFO_KERNEL_TRACEPOINT_H

#include "debuginfo/types/type.h"

struct tracepoint {
	struct object *object;
	const char *system; /* empty if it has no trace event, NULL if that is not known */
	const char *name;
	const char *alias;  /* another name that no tracepoint of the object has, or NULL */
	const char *fields; /* as trace_events_list() has them; NULL if that had none */
};

struct tracepoints {
	VEC_FIELDS(struct tracepoint);
};

/* Appends all that an object defines, in order of name. */
void object_tracepoints(struct object *object, struct tracepoints *tracepoints);

/* Whether it is known to come from no trace header, which would have made a way for BPF to it. */
bool tracepoint_is_bare(const struct tracepoint *tracepoint);

int tracepoint_parameters(const struct tracepoint *tracepoint, struct data_members *parameters,
			  struct failure *why);

/* Two names or globs. */
struct tracepoint_pattern {
	const char *system, *name;
};

/*
 * These append the names of modules: the loaded ones that have a tracepoint whose name matches, and
 * the installed ones that have one which matches. The second reads every module, once for a kernel.
 */
void loaded_modules_tracing(struct debuginfo *debuginfo, const struct tracepoint_pattern *pattern,
			    struct strings *modules);
int installed_modules_tracing(struct debuginfo *debuginfo, const struct tracepoint_pattern *pattern,
			      struct strings *modules, struct failure *why);

#endif
