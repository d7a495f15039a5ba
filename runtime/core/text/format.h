/* SPDX-License-Identifier: GPL-2.0 */
/* Values as text. Handlers use this for sprintf, and the console for everything that is printed. */
#ifndef SONDE_CORE_TEXT_FORMAT_H
#define SONDE_CORE_TEXT_FORMAT_H

#include "runtime/abi/format.h"
#include "runtime/abi/stat.h"

/* Takes text until it is full, and goes on counting, like snprintf(). Adds no NUL. */
struct sonde_sink {
	char *data;
	u64 size;
	u64 len; /* of all that was offered; above size if something was cut */
};

/* The most that one %m or %M reads. */
#define SONDE_MAX_MEMORY 4096

void sonde_sink_add(struct sonde_sink *sink, const char *text, u64 len);

/* Replaces a '*' with its argument. A negative one counts as 0. */
void sonde_conversion_set_width(struct sonde_conversion *conversion, s64 width);
void sonde_conversion_set_precision(struct sonde_conversion *conversion, s64 precision);

/* Any conversion but %m and %M, without a '*' left in it. */
void sonde_format_value(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			union sonde_value value);
/* %m or %M, of bytes that have been read already. */
void sonde_format_memory(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			 const u8 *bytes, u32 size);
/* A whole format that has no %m or %M. */
void sonde_format(struct sonde_sink *sink, const char *format, const union sonde_value *values);
/* Any format. add_memory gets the address that goes with each %m and %M. */
typedef void sonde_memory_fn(struct sonde_sink *sink, const struct sonde_conversion *conversion,
			     u64 address, void *context);
void sonde_format_reading(struct sonde_sink *sink, const char *format,
			  const union sonde_value *values, sonde_memory_fn *add_memory,
			  void *context);

/* Draws the chart of all of a histogram's buckets. */
void sonde_format_hist(struct sonde_sink *sink, const struct sonde_part *hist, const u64 *buckets);
/* The least and the greatest value that a bucket counts. */
void sonde_hist_range(const struct sonde_part *hist, u32 bucket, s64 *low, s64 *high);

#endif
