// SPDX-License-Identifier: GPL-2.0
/* Histograms as bar charts. */
#include "runtime/core/base.h"
#include "runtime/core/text/sink.h"

#define BAR_WIDTH 50
#define MIN_LABEL_WIDTH 5 /* "value" */
#define MARGIN 2	  /* the empty buckets shown on each side of a used one */
#define LOG_ZERO (SONDE_HIST_LOG_WORDS / 2)

struct chart {
	const struct sonde_part *hist;
	const u64 *buckets;
	u32 first, last; /* the buckets at its ends */
	u64 scale;	 /* samples for each '@' */
	s64 label_width, count_width;
};

static void log_range(u32 bucket, s64 *low, s64 *high)
{
	if (bucket > LOG_ZERO) {
		*low = 1LL << (bucket - LOG_ZERO - 1);
		*high = *low - 1 + *low;
	} else if (bucket == LOG_ZERO) {
		*low = *high = 0;
	} else if (bucket) {
		*high = -(1LL << (LOG_ZERO - bucket - 1));
		*low = *high + 1 + *high;
	} else {
		*low = *high = S64_MIN;
	}
}

static s64 linear_start(const struct sonde_part *hist, u32 bucket)
{
	return (s64)((u64)hist->low + (u64)hist->step * (bucket - 1));
}

static s64 add_saturating(s64 a, s64 b)
{
	return a > S64_MAX - b ? S64_MAX : a + b;
}

static void linear_range(const struct sonde_part *hist, u32 bucket, s64 *low, s64 *high)
{
	if (!bucket) {
		*low = S64_MIN;
		*high = hist->low == S64_MIN ? S64_MIN : hist->low - 1;
	} else if (bucket == hist->n_words - 1) {
		*low = add_saturating(linear_start(hist, bucket - 1), hist->step);
		*high = S64_MAX;
	} else {
		*low = linear_start(hist, bucket);
		*high = add_saturating(*low, hist->step - 1);
	}
}

void sonde_hist_range(const struct sonde_part *hist, u32 bucket, s64 *low, s64 *high)
{
	if (hist->kind == SONDE_PART_HIST_LOG)
		log_range(bucket, low, high);
	else
		linear_range(hist, bucket, low, high);
}

/* Whether this bucket takes what falls outside a linear histogram. */
static bool is_overflow(const struct sonde_part *hist, u32 bucket)
{
	return hist->kind == SONDE_PART_HIST_LINEAR && (!bucket || bucket == hist->n_words - 1);
}

static void add_label(struct sonde_sink *sink, const struct sonde_part *hist, u32 bucket)
{
	s64 low, high;

	sonde_hist_range(hist, bucket, &low, &high);
	if (!is_overflow(hist, bucket))
		sonde_sink_number(sink, "%d",
				  hist->kind == SONDE_PART_HIST_LOG && low < 0 ? high : low);
	else if (bucket)
		sonde_sink_number(sink, ">%d", linear_start(hist, bucket - 1));
	else
		sonde_sink_number(sink, "<%d", hist->low);
}

static s64 label_width(const struct sonde_part *hist, u32 bucket)
{
	struct sonde_sink ruler = {};

	add_label(&ruler, hist, bucket);
	return (s64)ruler.len;
}

static s64 count_width(u64 count)
{
	s64 width = 1;

	while (count /= 10)
		width++;
	return width;
}

/* A logarithmic histogram's margin stops at 0, unless there are samples below that. */
static u32 lowest_bucket(const struct sonde_part *hist, const u64 *buckets)
{
	const u32 zero = SONDE_HIST_LOG_WORDS / 2;

	if (hist->kind != SONDE_PART_HIST_LOG)
		return 0;
	for (u32 i = 0; i < zero; i++)
		if (buckets[i])
			return 0;
	return zero;
}

static bool is_shown(const struct chart *chart, u32 bucket)
{
	u32 i = bucket > MARGIN ? bucket - MARGIN : 0;

	if (is_overflow(chart->hist, bucket))
		return chart->buckets[bucket];
	for (; i <= bucket + MARGIN && i < chart->hist->n_words; i++)
		if (chart->buckets[i])
			return true;
	return false;
}

static void measure(struct chart *chart)
{
	u64 most = 0;

	chart->first = chart->hist->n_words;
	chart->label_width = MIN_LABEL_WIDTH;
	for (u32 i = lowest_bucket(chart->hist, chart->buckets); i < chart->hist->n_words; i++) {
		s64 width;

		if (!is_shown(chart, i))
			continue;
		if (i < chart->first)
			chart->first = i;
		chart->last = i;
		if (chart->buckets[i] > most)
			most = chart->buckets[i];
		width = label_width(chart->hist, i);
		if (width > chart->label_width)
			chart->label_width = width;
	}
	chart->scale = most ? (most - 1) / BAR_WIDTH + 1 : 1;
	chart->count_width = count_width(most);
}

static void add_heading(struct sonde_sink *sink, const struct chart *chart)
{
	sonde_sink_repeat(sink, ' ', chart->label_width - MIN_LABEL_WIDTH);
	sonde_sink_puts(sink, "value |");
	sonde_sink_repeat(sink, '-', BAR_WIDTH);
	sonde_sink_puts(sink, " count\n");
}

static void add_row(struct sonde_sink *sink, const struct chart *chart, u32 bucket)
{
	u64 count = chart->buckets[bucket];
	s64 bar = (s64)(count / chart->scale);

	sonde_sink_repeat(sink, ' ', chart->label_width - label_width(chart->hist, bucket));
	add_label(sink, chart->hist, bucket);
	sonde_sink_puts(sink, " |");
	sonde_sink_repeat(sink, '@', bar);
	sonde_sink_repeat(sink, ' ', BAR_WIDTH - bar + chart->count_width - count_width(count));
	sonde_sink_number(sink, " %u\n", (s64)count);
}

void sonde_format_hist(struct sonde_sink *sink, const struct sonde_part *hist, const u64 *buckets)
{
	struct chart chart = { .hist = hist, .buckets = buckets };

	measure(&chart);
	add_heading(sink, &chart);
	for (u32 i = chart.first; i <= chart.last; i++) {
		if (is_shown(&chart, i)) {
			add_row(sink, &chart, i);
		} else if (is_shown(&chart, i - 1)) {
			sonde_sink_repeat(sink, ' ', chart.label_width);
			sonde_sink_puts(sink, " ~\n");
		}
	}
	sonde_sink_puts(sink, "\n");
}
