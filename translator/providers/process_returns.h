/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The returns of a program's functions are seen by guards at their exits. Only at a jump to unknown
 * code, a leap, is the return address replaced; and then the unwinder needs guards too.
 */
#ifndef SONDE_TRANSLATOR_PROCESS_RETURNS_H
#define SONDE_TRANSLATOR_PROCESS_RETURNS_H

#include "translator/providers/process_files.h"

struct process_returns {
	struct provider_env *env;
	const struct process_file *file;
	bool imports_stack_switcher; /* a function that uretprobes cannot follow */
	/* Why a replaced address might be read, if nothing could guard it. */
	const char *reader;
};

void process_returns_init(struct process_returns *returns, struct provider_env *env,
			  const struct process_file *file);

/* Adds the guards that a return site needs. Returns why it cannot be probed, or NULL. */
const char *process_returns_add(const struct process_returns *returns, struct site *site);
/* The same for a stub of the PLT, which is nothing but a leap. */
const char *process_returns_add_stub(const struct process_returns *returns, const char *callee);

/* Adds those of the unwinder, once there are sites. */
void process_returns_finish(const struct process_returns *returns);

#endif
