/* SPDX-License-Identifier: GPL-2.0 */
/* What the words of -c suggest that it will run. Only the run itself shows what it does. */
#ifndef SONDE_CLI_RUN_COMMAND_WORDS_H
#define SONDE_CLI_RUN_COMMAND_WORDS_H

#include "translator/target.h"

void read_command_words(struct arena *arena, const char *command, struct target_facts *target);

#endif
