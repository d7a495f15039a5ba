/* SPDX-License-Identifier: GPL-2.0 */
/* The files and the processes that the start of a process point stands for. */
#ifndef SONDE_TRANSLATOR_PROCESS_FILES_H
#define SONDE_TRANSLATOR_PROCESS_FILES_H

#include "debuginfo/code/place.h"
#include "translator/providers/provider.h"

#define PROCESS_FORMS "{process,process(S),process(N)}"
#define PROCESS_FILE_FORMS \
	"{{" PROCESS_FORMS ",debuginfod.process(S)}{.library(S),},process.program(S)}"

struct process_file {
	struct object *object;
	struct object *program; /* the object itself, unless that came from .library() */
	const char *head;	/* of pp(), as in `process("/bin/ls").library("/lib/libc.so.6")` */
	int pid;		/* the only process that its sites are for, or 0 */
	bool only_in_program;	/* they are for no other user of the library */
};

struct process_files {
	VEC_FIELDS(struct process_file);
	bool from_glob;
	bool lack_match; /* a provider has failed, but only because nothing in them matches */
};

/* The number of process(PID), 0 for the other forms, or -1. */
int process_point_pid(const struct point *point, struct failure *why);

/* The process of the first -x, or 0. */
static inline int process_target_pid(const struct provider_env *env)
{
	return env->target->pids.n ? env->target->pids.v[0] : 0;
}

/* The program that a process runs or, if pid is 0, that of -c or -x. */
struct object *process_target(const struct provider_env *env, int pid, struct failure *why);

/* Finds at least one. With of_target, the programs are the target's whose paths match that. */
int process_files_find(struct provider_env *env, const struct point *point, const char *of_target,
		       struct process_files *files, struct failure *why);

/* Appends all programs that the target is known or likely to run, and whose paths match. */
void process_target_programs(const struct provider_env *env, const char *pattern,
			     struct objects *programs);
/* The same for their libraries. Finding none is no failure, but says why. */
int process_target_libraries(const struct provider_env *env, const char *pattern,
			     struct objects *libraries, struct failure *why);

/* Appends the libraries that match a pattern, of the program that a file belongs to. */
int process_file_libraries(const struct provider_env *env, const struct process_file *file,
			   const char *pattern, struct objects *libraries, struct failure *why);

typedef int process_resolve_fn(struct provider_env *env, const struct point *point,
			       struct process_files *files, struct sites *sites,
			       struct failure *why);

/* Has a provider find its sites in the point's files, and arranges for those that come later. */
int process_resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		    process_resolve_fn *resolve, struct failure *why);

/* Keeps a site to the processes that a file is probed in. */
void process_file_confine(const struct process_file *file, struct site *site);

/* Returns a site at a place in a file, whose pp() goes on with tail. */
struct site *process_file_site(struct provider_env *env, const struct process_file *file,
			       const struct place *place, const char *tail, struct failure *why);

/* "'/bin/ls'" or "any of these 3 files", for messages. */
const char *process_files_title(struct arena *arena, const struct process_files *files);

#endif
