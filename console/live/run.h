/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The console starts and stops a run, and turns its records into rows. It does so through a byte
 * stream to the agent, a small program that loads the script wherever it is to run.
 */
#ifndef SONDE_CONSOLE_LIVE_RUN_H
#define SONDE_CONSOLE_LIVE_RUN_H

#include <sys/types.h>

#include "console/live/gate.h"
#include "console/live/module.h"
#include "console/reporter.h"
#include "lib/failure.h"
#include "lib/vec.h"
#include "machine/linux/cgroup.h"
#include "machine/machine.h"

/* Tells that the runtime, through no fault of the script, would not start it. */
struct refusal {
	bool refused;
	/* Has a cause if the script was not even loaded, so that another runtime may be tried. */
	struct failure unreported;
};

struct object;

/*
 * Appends the manifest that the script has with a file that its target has mapped; or nothing, if
 * that file is of no interest. The file is NULL if it cannot be read here. A replacement has the
 * path of a file that has sites.
 */
typedef int find_sites_fn(void *context, const char *path, const struct object *file,
			  bool is_replacement, struct strbuf *manifest, struct failure *why);

struct probe_cost {
	int64_t added_ns;    /* to each call */
	int64_t measured_ns; /* of a function that does next to nothing */
};

/* Finds what a probe like this one costs, for a report that asks. */
typedef int find_cost_fn(void *context, const struct sonde_site *site, struct probe_cost *cost,
			 struct failure *why);

struct run_options {
	/* From the command line. */
	const char *command;	 /* -c */
	pid_t pid;		 /* -x */
	VEC(pid_t) other_pids;	 /* each further -x */
	pid_t namespaces;	 /* --target-namespaces */
	uint64_t timeout_ns;	 /* -T */
	uint32_t ring_size;	 /* -s, in bytes */
	struct strings settings; /* -G: "NAME=VALUE" */
	bool warnings_fail;	 /* -W */
	const char *recording;	 /* --record */
	struct reporter_options reporter;
	/* Where symbols may be: -d, and the modules that the script names. */
	struct strings objects;

	const char *module; /* the path of a .ko or .so that carries a manifest */
	const struct machine *machine;
	struct gate *gate;    /* if that is one of a fleet */
	pid_t keeper;	      /* of the flight recorder that this run is, or 0 */
	struct cgroup cgroup; /* to which the script has been confined */
	struct strings facts; /* as settings, for the globals of tapsets that the script may have */
	bool sees_all_processes;   /* its runtime does, and the kernel too */
	bool walks_user_stacks;	   /* as far as is known */
	unsigned int jit_kinds;	   /* that the command is to be started for */
	bool hides_script;	   /* the user has never seen it */
	find_sites_fn *find_sites; /* these two may be NULL */
	find_cost_fn *find_cost;
	void *context;
	struct refusal *refusal; /* is filled in, unless NULL */
};

#define EXIT_USAGE 2

/* Runs a script to its end, reports all that went wrong, and returns Sonde's exit status. */
int console_run(const struct run_options *options);

#endif
