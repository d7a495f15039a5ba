/* SPDX-License-Identifier: GPL-2.0 */
/* A run's warnings, errors and losses, in the user's terms. Each function appends whole lines. */
#ifndef SONDE_CONSOLE_PROBLEMS_H
#define SONDE_CONSOLE_PROBLEMS_H

#include "lib/table.h"
#include "runtime/abi/agent.h"
#include "runtime/console/module.h"

/* The warnings that have been shown. All zeroes is none. */
struct warnings {
	struct arena arena;
	struct table seen;
};

bool problem_record_ok(const struct module *module, const struct sonde_problem_record *problem);

/* Says nothing if the same was said before. */
void describe_warning(struct strbuf *out, struct warnings *warnings, const char *message);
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
