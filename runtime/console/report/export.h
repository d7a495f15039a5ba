/* SPDX-License-Identifier: GPL-2.0 */
/* A graph in the formats that other programs read. */
#ifndef SONDE_REPORT_EXPORT_H
#define SONDE_REPORT_EXPORT_H

#include "runtime/console/format.h"
#include "runtime/console/report/graph.h"

/* For any format but text and JSON, whose rows depend on what was measured. */
void graph_export(const struct graph *graph, enum output_format format, struct strbuf *out);

/* What graph_export() is made of. All but the last take a graph without lines. */
void export_xml(const struct graph *graph, struct strbuf *out);
void export_svg(const struct graph *graph, struct strbuf *out);
void export_pprof(const struct graph *graph, struct strbuf *out);

/* Appends text for an element or an attribute. What XML cannot hold becomes U+FFFD. */
void xml_add_text(struct strbuf *out, const char *text);

#endif
