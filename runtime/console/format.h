/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CONSOLE_FORMAT_H
#define SONDE_CONSOLE_FORMAT_H

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
	/* Only a listener writes the rest. */
	OUTPUT_FOLDED,
	OUTPUT_SVG,
	OUTPUT_PPROF,
	OUTPUT_XML,
};

#endif
