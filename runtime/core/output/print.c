/* SPDX-License-Identifier: GPL-2.0 */
/* Packs the values of a print statement into a record, for the console to format. */
#include "runtime/core/run/error.h"
#include "runtime/core/text/format.h"
#include "runtime/core/stats/stats.h"

static u32 memory_length(s64 asked)
{
	return asked < 0 ? 0 : (u32)MIN(asked, SONDE_MAX_MEMORY);
}

/* These two take the pair of values that stands for a statistic. */
static const struct sonde_stat *stat_in(const union sonde_value *values)
{
	return (const struct sonde_stat *)(unsigned long)values[0].l;
}

static u32 pack_buckets(u8 *to, const union sonde_value *values)
{
	const struct sonde_stat *stat = stat_in(values);

	return stat ? sonde_percentiles_pack(stat->words + values[1].l, to) : 0;
}

static u64 values_size(const char *kinds, const union sonde_value *values)
{
	u64 size = 0;

	for (; *kinds; kinds++, values++) {
		if (*kinds == 'l')
			size += 8;
		else if (*kinds == 's')
			size += ROUND_UP(string_length(values->s) + 1, 8);
		else if (*kinds == 't')
			size += sizeof(struct sonde_whole_stat) +
				ROUND_UP(pack_buckets(NULL, values++), 8);
		else
			size += 8 + ROUND_UP(memory_length(values++->l), 8);
	}
	return size;
}

/* Each of these returns the end of what it wrote. Padding is zeroed: rings start unzeroed. */
static u64 *pack_string(u64 *to, const char *s)
{
	char *bytes = (char *)to;
	u32 i = 0;

	while ((bytes[i] = s[i]))
		i++;
	while (++i % 8)
		bytes[i] = 0;
	return to + i / 8;
}

static u64 *pack_memory(struct sonde_ctx *c, u64 *to, const union sonde_value *values, bool user)
{
	u32 len = memory_length(values[0].l);
	u32 n_words = ROUND_UP(len, 8) / 8;

	to[n_words] = 0;
	to[0] = len;
	if (!sonde_read(c, to + 1, (u64)values[1].l, len, user))
		return NULL;
	return to + 1 + n_words;
}

static OUT_OF_LINE u64 *pack_statistic(u64 *to, const union sonde_value *values)
{
	static const struct sonde_stat empty;
	const struct sonde_stat *stat = stat_in(values) ?: &empty;
	struct sonde_whole_stat *whole = (struct sonde_whole_stat *)to;
	u8 *bytes = (u8 *)(whole + 1);
	u32 size = pack_buckets(bytes, values);

	*whole = (struct sonde_whole_stat){ stat->count, stat->sum, stat->min, stat->max, size };
	while (size % 8)
		bytes[size++] = 0;
	return (u64 *)(bytes + size);
}

static u64 *pack_values(struct sonde_ctx *c, u64 *to, const char *kinds,
			const union sonde_value *values)
{
	for (; *kinds && to; kinds++, values++) {
		if (*kinds == 'l')
			*to++ = (u64)values->l;
		else if (*kinds == 's')
			to = pack_string(to, values->s);
		else if (*kinds == 't')
			to = pack_statistic(to, values++);
		else
			to = pack_memory(c, to, values++, *kinds == 'u');
	}
	return to;
}

static OUT_OF_LINE void refuse_size(struct sonde_cpu *cpu)
{
	const struct problem problem = {
		.error = SONDE_ERROR_VALUE,
		.site = cpu->ctx.site,
		.message = "too much to print in one call; print it in several",
	};

	sonde_handler_problem(cpu, &problem);
}

/* Returns the extra bytes that follow the values, or NULL if nothing is sent. */
static void *send_values(struct sonde_ctx *c, u32 format, const char *kinds,
			 const union sonde_value *values, u64 extra)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct sonde_print_record *record;
	u64 size = sizeof(*record) + values_size(kinds, values) + extra;
	u64 *end;

	if (size > SONDE_MAX_RECORD) {
		refuse_size(cpu);
		return NULL;
	}
	record = sonde_record_add(cpu, SONDE_RECORD_PRINT, (u32)size, URGENCY_OUTPUT);
	if (!record)
		return NULL;
	record->format = format;
	record->cpu = cpu->id;
	end = pack_values(c, (u64 *)(record + 1), kinds, values);
	if (!end)
		ring_retract(&cpu->ring, &record->header);
	return end;
}

void sonde_print(struct sonde_ctx *c, u32 format, const char *kinds,
		 const union sonde_value *values)
{
	send_values(c, format, kinds, values, 0);
}

void sonde_print_stat(struct sonde_ctx *c, u32 format, const char *kinds,
		      const union sonde_value *keys, const struct sonde_stat *stat,
		      const struct sonde_shape *shape __attribute__((__unused__)),
		      const struct sonde_part *hist)
{
	struct sonde_summary *summary;
	const u64 *buckets = NULL;
	u32 first = 0, end = 0;

	if (hist) {
		if (!sonde_stat_require(c, stat))
			return;
		buckets = stat->words + hist->first;
		for (end = hist->n_words; end && !buckets[end - 1];)
			end--;
		while (first < end && !buckets[first])
			first++;
	}
	summary = send_values(c, format, kinds, keys, sizeof(*summary) + (end - first) * 8ULL);
	if (!summary)
		return;
	*summary = (struct sonde_summary){ .first_bucket = first, .n_buckets = end - first };
	if (stat) {
		summary->count = stat->count;
		summary->sum = stat->sum;
		summary->min = stat->min;
		summary->max = stat->max;
	}
	if (buckets)
		memcpy(summary + 1, buckets + first, (end - first) * 8ULL);
}
