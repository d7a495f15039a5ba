// SPDX-License-Identifier: GPL-2.0
/* Paths name their callers and are not nested, since readers refuse elements that lie deep. */
#include <inttypes.h>

#include "lib/utf8.h"
#include "console/format/export.h"
#include "console/rows/tally.h"

void xml_add_text(struct strbuf *out, const char *text)
{
	while (*text) {
		uint32_t code;
		size_t len = utf8_decode(text, &code);

		if (len == 1 && strchr("<>&\"'\t\n\r", *text))
			strbuf_addf(out, "&#%u;", code);
		else if (!len || code < ' ' || code == 0xfffe || code == 0xffff)
			strbuf_adds(out, "&#xfffd;");
		else
			strbuf_add(out, text, len);
		text += len ?: 1;
	}
}

static void add_attribute(struct strbuf *out, const char *name, const char *value)
{
	strbuf_addf(out, " %s=\"", name);
	xml_add_text(out, value);
	strbuf_addc(out, '"');
}

static void add_number(struct strbuf *out, const char *name, uint64_t value)
{
	strbuf_addf(out, " %s=\"%" PRIu64 "\"", name, value);
}

static void add_measures(const struct graph *graph, const struct measures *self,
			 const struct measures *total, struct strbuf *out)
{
	bool is_time = graph->legend.weight_is_time;

	add_number(out, graph->legend.count, self->of[MEASURE_COUNT]);
	if (!graph->legend.counts_calls)
		add_number(out, "total_samples", total->of[MEASURE_COUNT]);
	add_number(out, is_time ? "self_ns" : "self_events", self->of[MEASURE_WEIGHT]);
	add_number(out, is_time ? "total_ns" : "total_events", total->of[MEASURE_WEIGHT]);
	if (graph->legend.counts_calls || graph->legend.divides_time) {
		add_number(out, "oncpu_ns", measures_on_cpu(total));
		add_number(out, "blocked_ns", total->of[MEASURE_BLOCKED]);
		add_number(out, "preempted_ns", total->of[MEASURE_PREEMPTED]);
	}
	strbuf_adds(out, "/>\n");
}

static void add_paths(const struct graph *graph, const struct path *caller, uint64_t *last_id,
		      struct strbuf *out)
{
	uint64_t caller_id = *last_id;

	vec_each(path, &caller->callees) {
		strbuf_adds(out, "    <path");
		add_number(out, "id", ++*last_id);
		if (caller_id)
			add_number(out, "caller", caller_id);
		if (path->spot->kind == SPOT_THREAD) {
			add_attribute(out, "process", path->spot->function);
		} else {
			add_attribute(out, "function", path->spot->function);
			add_attribute(out, "object", path->spot->object);
		}
		add_measures(graph, &path->self, &path->total, out);
		add_paths(graph, path, last_id, out);
	}
}

void export_xml(const struct graph *whole, const struct graph *graph, struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct tally tally = graph_tally(whole, &arena, BY_FUNCTION, ORDER_SELF);
	uint64_t last_id = 0;

	strbuf_adds(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<profile version=\"1\"");
	add_attribute(out, "title", graph->legend.title);
	add_attribute(out, "event", graph->legend.weight);
	add_number(out, graph->legend.count, graph->root.total.of[MEASURE_COUNT]);
	strbuf_adds(out, ">\n  <functions>\n");
	vec_each(row, &tally) {
		strbuf_adds(out, "    <function");
		add_attribute(out, "name", row->spot.function);
		add_attribute(out, "object", row->spot.object);
		add_measures(graph, &row->self, &row->total, out);
	}
	strbuf_adds(out, "  </functions>\n  <paths>\n");
	add_paths(graph, &graph->root, &last_id, out);
	strbuf_adds(out, "  </paths>\n</profile>\n");
}
