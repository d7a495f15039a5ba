/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from the options: where a script is to run, and on which runtime. */
#ifndef SONDE_CLI_RUN_JOB_H
#define SONDE_CLI_RUN_JOB_H

#include "cli/options/options.h"
#include "cli/run/signing.h"
#include "machine/machine.h"

struct job {
	struct arena *arena;
	const struct options *options;
	struct machine machine;
	struct signer signer; /* with --sign-module */
	enum pass last_pass;
	const char *script; /* a path; with code, its name or NULL */
	const char *code;
	/* Those of the options, completed. */
	struct translate_options translate;
	struct run_options run;
	/* During the run, for the files that the target maps. */
	const char *running_code; /* the script's C */
	struct file_watches watches;

	const struct backend *untried; /* the first that job_choose_backend() has yet to consider */
	const struct backend *first_choice;
	struct failure passed_over; /* why the first was, if it has a cause */
	bool gave_way;		    /* it was, after an attempt with it */
};

bool stdout_is_screen(void);

/* Finds the machine and its kernel. The job points into itself from then on. */
int job_init(struct job *job, struct arena *arena, const struct options *options,
	     struct failure *why);

/* $SONDE_RUNTIMES keeps `auto` to some, which it names with commas between them. */
bool auto_may_take(const struct backend *backend);

/* Whether the options let it be that one. */
bool job_allows(const struct job *job, const struct backend *backend);
/* Whether they do, and all that it needs is there. */
bool job_can_use(struct job *job, const struct backend *backend);

/* Takes the next back end that the options allow, and that can be used there. */
int job_choose_backend(struct job *job, struct failure *why);
/* After a failure that is no fault of the script: whether another back end is left to try. */
bool job_give_way(struct job *job, const struct failure *why);

/*
 * After a refusal: whether a later back end has what this one lacks, and can be used. If one has it
 * but cannot, why says so; otherwise its cause is empty.
 */
bool job_give_way_for(struct job *job, uint64_t needs, struct failure *why);

/* In place of job_init() and job_choose_backend(), for a module that was built earlier. */
int job_init_for_module(struct job *job, struct arena *arena, const struct options *options,
			struct failure *why);

/* Each enum jit_kind that the command of -c is likely to run, if its code will need names. */
unsigned int job_jit_kinds(const struct job *job);

static inline bool job_can(const struct job *job, uint64_t needs)
{
	return backend_can(job->translate.backend, needs);
}

#endif
