/* SPDX-License-Identifier: GPL-2.0 */
/* Rows as JSON, one object a line. */
#ifndef SONDE_CONSOLE_FORMAT_JSON_H
#define SONDE_CONSOLE_FORMAT_JSON_H

#include "console/rows/row.h"

void row_as_json(const struct row *row, struct strbuf *out);

/* These put a comma first, unless an object or an array has just been opened. */
void json_add_name(struct strbuf *out, const char *name);
/* A NULL text adds nothing. */
void json_add_member(struct strbuf *out, const char *name, const char *text);
void json_add_number(struct strbuf *out, const char *name, s64 number);
/* Opens an object that is an element of an array. */
void json_open_element(struct strbuf *out);
/* The member "buckets", of a statistic on the scale of percentiles. */
void json_add_buckets(struct strbuf *out, const struct statistic *stat);
/* The members of alike rows that are added up. A stack has only its functions, which they share. */
void json_add_sum(struct strbuf *out, const struct row *row);
/* Appends lines that each are an object, with these members before their own. */
void json_add_to_each(struct strbuf *out, const struct strbuf *members, const struct strbuf *lines);
/* As elements of an array. */
void json_add_frames(struct strbuf *out, const struct stack *stack);

#endif
