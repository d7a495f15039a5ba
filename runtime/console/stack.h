/* SPDX-License-Identifier: GPL-2.0 */
/* Shows a printed stack, with its inlined frames and its lines. */
#ifndef SONDE_CONSOLE_STACK_H
#define SONDE_CONSOLE_STACK_H

#include "runtime/console/console.h"
#include "runtime/console/images.h"

/* Returns false, having added nothing, for a record that makes no sense. */
bool stack_show(struct images *images, const struct sonde_stack_record *record,
		enum output_format format, struct strbuf *out);

#endif
