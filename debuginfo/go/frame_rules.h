/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwind rules for Go. Frame pointers alone would skip the caller of a function that has no frame,
 * and Go's own .debug_frame, where it has not been stripped, leaves the frame pointer out.
 */
#ifndef SONDE_DEBUGINFO_GO_FRAME_RULES_H
#define SONDE_DEBUGINFO_GO_FRAME_RULES_H

#include "debuginfo/debuginfo.h"
#include "lib/strbuf.h"

/* Fills an empty buffer, in the form of .debug_frame. */
void go_frame_rules(struct object *program, struct strbuf *section);

#endif
