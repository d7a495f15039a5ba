// SPDX-License-Identifier: GPL-2.0
#include "console/format/format.h"

#include <strings.h>

#include "lib/util.h"

const char *const format_names[] = { "text",  "json", "folded",	     "svg",
				     "pprof", "xml",  "trace-event", NULL };

bool format_of_path(const char *path, enum output_format *format)
{
	static const struct {
		const char *suffix;
		enum output_format format;
	} suffixes[] = {
		{ ".trace", OUTPUT_TRACE_EVENT }, { ".trace.json", OUTPUT_TRACE_EVENT },
		{ ".json", OUTPUT_JSON },	  { ".jsonl", OUTPUT_JSON },
		{ ".folded", OUTPUT_FOLDED },	  { ".svg", OUTPUT_SVG },
		{ ".pprof", OUTPUT_PPROF },	  { ".pb.gz", OUTPUT_PPROF },
		{ ".xml", OUTPUT_XML },
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t len = strlen(suffixes[i].suffix);

		if (strlen(path) >= len &&
		    !strcasecmp(path + strlen(path) - len, suffixes[i].suffix)) {
			*format = suffixes[i].format;
			return true;
		}
	}
	return false;
}
