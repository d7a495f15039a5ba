/* SPDX-License-Identifier: GPL-2.0 */
/* Rows as text. */
#ifndef SONDE_CONSOLE_FORMAT_TEXT_H
#define SONDE_CONSOLE_FORMAT_TEXT_H

#include "console/rows/row.h"

/* Any row of a script's. What it printed is shown the way SystemTap does. */
/* The name and keys of a printed histogram or statistic, as in times["read"]. */
void element_name_as_text(const struct row *row, struct strbuf *out);
void row_as_text(const struct row *row, struct strbuf *out);
void stack_as_text(const struct stack *stack, struct strbuf *out);

#endif
