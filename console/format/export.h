/* SPDX-License-Identifier: GPL-2.0 */
/* A graph in the formats that other programs read. */
#ifndef SONDE_CONSOLE_FORMAT_EXPORT_H
#define SONDE_CONSOLE_FORMAT_EXPORT_H

#include "console/format/format.h"
#include "console/rows/graph.h"

/* For any format but text and JSON, whose rows depend on what was measured. */
void graph_export(const struct graph *graph, enum output_format format, struct strbuf *out);

/* What graph_export() is made of. They show a copy: the last with lines, the others without. */
void export_xml(const struct graph *whole, const struct graph *graph, struct strbuf *out);
void export_svg(const struct graph *graph, struct strbuf *out);
void export_pprof(const struct graph *graph, struct strbuf *out);

/* Appends text for an element or an attribute. What XML cannot hold becomes U+FFFD. */
void xml_add_text(struct strbuf *out, const char *text);

#endif
