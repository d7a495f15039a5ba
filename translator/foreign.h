/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tapsets that other packages install for SystemTap. One joins the library only if it defines
 * something that the script names and nothing else defines. Other scripts never see them, so no
 * package can slow those down, break them, or change what they mean.
 */
#ifndef SONDE_TRANSLATOR_FOREIGN_H
#define SONDE_TRANSLATOR_FOREIGN_H

#include "translator/program.h"

/* Before a part of the script is parsed: finds the macros that it may need. */
void foreign_add_macros(struct program *program, struct source *source);

/* Once the library is loaded: adds the files that the script needs, or all that can be parsed. */
void foreign_add_needed(struct program *program);
void foreign_add_all(struct program *program);

#endif
