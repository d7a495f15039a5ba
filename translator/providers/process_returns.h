/* SPDX-License-Identifier: GPL-2.0 */
/* A return probe replaces a return address, which some programs do not take kindly. */
#ifndef SONDE_TRANSLATOR_PROCESS_RETURNS_H
#define SONDE_TRANSLATOR_PROCESS_RETURNS_H

#include "translator/providers/process_files.h"

/* Adds the guards that return probes in a file need, or fails if none would make them safe. */
int process_returns_guard(struct provider_env *env, const struct process_file *file,
			  struct failure *why);

#endif
