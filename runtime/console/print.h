/* SPDX-License-Identifier: GPL-2.0 */
/* One print statement's record, taken apart, and the ways to show it. */
#ifndef SONDE_CONSOLE_PRINT_H
#define SONDE_CONSOLE_PRINT_H

#include "lib/vec.h"
#include "runtime/abi/record.h"
#include "runtime/console/calls.h"

struct print_value {
	char kind; /* 'l', 's' or 'm', as in struct sonde_format_row */
	union sonde_value value;
	size_t size; /* of a string without its NUL, or of memory */
};

/* Start from the module and its calls. One is used for record after record. */
struct print {
	const struct module *module;
	struct calls *calls;

	const struct sonde_format_row *format;
	VEC(struct print_value) values; /* with the results of calls in place of their arguments */
	const struct sonde_summary *summary;	  /* of a statistic */
	u64 buckets[SONDE_HIST_LINEAR_MAX_WORDS]; /* all those of a histogram */

	struct arena arena;    /* for the vector */
	struct arena results;  /* the strings that this record's calls returned */
	struct strbuf scratch; /* for whoever shows it */
};

void print_deinit(struct print *print);

/* Returns false for a record that does not fit its format. The values point into the record. */
bool print_decode(struct print *print, const struct sonde_header *record);

void print_as_text(struct print *print, struct strbuf *out);
void print_as_json(struct print *print, struct strbuf *out);
/* These put a comma first, unless an object has just been opened. A NULL text adds nothing. */
void json_add_member(struct strbuf *out, const char *name, const char *text);
void json_add_number(struct strbuf *out, const char *name, s64 number);
/* The member "buckets", of a histogram's record. */
void json_add_buckets(struct strbuf *out, const struct print *print);

/* The values that are the keys of an array's element come first. Not for SONDE_FORMAT_TEXT. */
static inline u32 print_n_keys(const struct print *print)
{
	return print->values.n - (print->format->kind == SONDE_FORMAT_GLOBAL);
}

/* As @avg(), of a statistic that is not empty. */
static inline s64 summary_average(const struct sonde_summary *summary)
{
	return summary->sum / summary->count;
}

#endif
