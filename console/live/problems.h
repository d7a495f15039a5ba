/* SPDX-License-Identifier: GPL-2.0 */
/* A run's warnings, errors and losses, in the user's terms. Each function appends whole lines. */
#ifndef SONDE_CONSOLE_LIVE_PROBLEMS_H
#define SONDE_CONSOLE_LIVE_PROBLEMS_H

#include "runtime/abi/agent.h"
#include "console/live/module.h"

bool problem_record_ok(const struct module *module, const struct sonde_problem_record *problem);

/* As failure_report(). */
void describe_failure(struct strbuf *out, const struct failure *why);
void describe_note(struct strbuf *out, const struct module *module,
		   const struct sonde_problem_record *note);
void describe_error(struct strbuf *out, const struct module *module,
		    const struct sonde_problem_record *problem);
/* For someone who has never seen the script. */
void describe_error_of_command(struct strbuf *out, const struct module *module,
			       const struct sonde_problem_record *problem);
void describe_losses(struct strbuf *out, const struct module *module,
		     const struct sonde_ended_record *ended);
void describe_target_end(struct strbuf *out, const struct sonde_target_ended_record *ended);

#endif
