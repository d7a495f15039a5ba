/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The console starts and stops a run, and renders its records. It does so through a byte stream to
 * the agent, a small program that loads the script wherever it is to run.
 */
#ifndef SONDE_CONSOLE_CONSOLE_H
#define SONDE_CONSOLE_CONSOLE_H

#include <sys/types.h>

#include "lib/failure.h"
#include "lib/kernel.h"
#include "lib/vec.h"
#include "runtime/console/format.h"
#include "runtime/console/output.h"

/* Starts argv somewhere else, with fds as its descriptors 0 to 3. Returns a child to wait for. */
typedef pid_t launch_fn(void *context, const char *const *argv, const int fds[4],
			struct failure *why);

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

struct run_options {
	const char *module;    /* the path of a .ko or .so that carries a manifest */
	const char *command;   /* -c */
	pid_t pid;	       /* -x */
	VEC(pid_t) other_pids; /* each further -x */
	bool ends_with_pid;
	pid_t namespaces;    /* --target-namespaces */
	uint64_t timeout_ns; /* -T */
	const char *output;  /* -o */
	struct output_limits output_limits;
	enum output_format format;
	const struct listener *listener; /* or NULL */
	uint32_t ring_size;		 /* -s, in bytes */
	struct strings settings;	 /* -G: "NAME=VALUE" */
	bool warnings_fail;		 /* -W */
	launch_fn *launch;		 /* NULL runs the agent on this machine */
	void *launch_context;
	bool in_guest;	   /* that launches it in a machine which is thrown away */
	int launch_failed; /* the child's status once it has said why it failed */
	/* What the script runs on, or NULL if its files are not here. */
	const struct kernel *kernel;
	/* Where symbols may be: -d, and the modules that the script names. */
	struct strings objects;
	find_sites_fn *find_sites; /* or NULL */
	void *find_context;
	struct refusal *refusal; /* is filled in, unless NULL */
};

/* Runs a script to its end, reports all that went wrong, and returns Sonde's exit status. */
int console_run(const struct run_options *options);

/* Returns the release that a saved module was built for; "" if it is for the user runtime. */
const char *console_module_release(struct arena *arena, const char *path, struct failure *why);

#endif
