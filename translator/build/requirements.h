/* SPDX-License-Identifier: GPL-2.0 */
/* Says what a kernel or its headers lack, before the runtime is compiled or after that has failed.
 */
#ifndef SONDE_TRANSLATOR_BUILD_REQUIREMENTS_H
#define SONDE_TRANSLATOR_BUILD_REQUIREMENTS_H

#include "translator/build/kbuild.h"

int requirements_check_options(struct arena *arena, const struct kernel *kernel,
			       struct failure *why);

/* Replaces the cause, and keeps the place of the log, which the remedy has. Returns -1. */
int requirements_explain(const struct kbuild *kbuild, const char *log, struct failure *why);

#endif
