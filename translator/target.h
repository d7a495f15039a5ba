/* SPDX-License-Identifier: GPL-2.0 */
/* What is known beforehand of the processes that a script is to probe, and what must be watched. */
#ifndef SONDE_TRANSLATOR_TARGET_H
#define SONDE_TRANSLATOR_TARGET_H

#include "debuginfo/debuginfo.h"
#include "debuginfo/program/process.h"

struct target_facts {
	struct pids pids;    /* of -x, or one for each program in the cgroup */
	bool is_cgroup;	     /* the scope is */
	const char *program; /* the file that -c runs first, or NULL */
	/* That one is likely to start others, such as these. */
	bool is_wrapper;
	struct strings likely_programs;
	const char *preloads, *library_path; /* LD_PRELOAD and LD_LIBRARY_PATH, or NULL */

	/* The script is to run now, and is translated again for new files that it may match. */
	bool is_watched;
	const struct mapped_file *new_file; /* in such a translation */
	bool needs_all_places; /* one that cannot be probed is an error, even for an optional point
				*/
};

/* A probe point's interest in the files that the target will map. */
struct file_watch {
	const char *pattern;
	const char *function;  /* that a file must have a symbol for; or NULL */
	bool is_for_libraries; /* else for programs */
	struct strings known;  /* the file_identity() of those that it has been tried on */
};

struct file_watches {
	VEC_FIELDS(struct file_watch);
};

#endif
