/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report adds up the rows of any number of feeds, and renders them. It knows nothing but those
 * rows and the view, so that a recording gives just what its run gave.
 */
#ifndef SONDE_CONSOLE_REPORT_REPORT_H
#define SONDE_CONSOLE_REPORT_REPORT_H

#include "console/format/format.h"
#include "console/rows/tally.h"
#include "lib/failure.h"

/* How results are to be shown. What the user has left open, the script's settings decide. */
struct view {
	bool has_format, has_grouping;
	enum output_format format;
	enum grouping grouping;
	long rows; /* or 0 */
	bool call_graph, annotate;
	bool total; /* of memory: all that was allocated, and not only what is live */
	/* Only the findings or the graph are wanted: of the run as one, whatever intervals it had.
	 */
	bool is_whole;
	bool is_of_many; /* feeds, which are to be added up */
	bool merges;	 /* --merge: so are the statistics that a script prints */
	bool is_served;
	bool is_screen; /* a terminal that shows a live run */
};

/* One of the numbers that a report has of something. The first is the one that matters most. */
struct figure {
	const char *name; /* ends in "_ns" if it is a time */
	s64 value;
};

struct finding {
	const char *name, *object; /* the object may be empty */
	const char *key;	   /* if those two are not enough to tell it from the others */
	VEC(struct figure) figures;
};

/* A report's results in a form that needs no knowledge of the report. */
struct findings {
	VEC_FIELDS(struct finding);
};

/* Each kind embeds this at its start. All else of it starts out zeroed. */
struct report {
	const struct report_kind *kind;
	struct arena arena;
	struct view view;
	struct row settings, run; /* of the first feed */
	const char *origin;	  /* a line on what was probed, where and when */
	u32 feed;		  /* the run on one machine that the present row is from */
	const char *host;	  /* that machine, if it has to be told from others; else "" */
	const struct table *pods; /* by the ids of their containers */
	bool is_part;		  /* of another report, which makes the remarks */
	s64 time_ns;		  /* from the start to the end of the latest interval */
};

struct report_kind {
	const char *name;
	size_t size;
	/* Those that it knows, with the values that they need. Ends in one without a name. */
	const struct row_type *rows;
	const char *optional_values; /* that it takes where a row has them, each between spaces */
	struct row_type settings; /* each may be left out; "by" and the like allow those options */
	/* Takes its place for what only the run as a whole can give, such as a flame graph. */
	const struct report_kind *whole;
	bool takes_all_rows;
	bool comes_in_floods; /* it has a row for each hit, which may wait in a spool */
	bool has_containers;  /* its rows can have a value of that name */
	/* The figures by which a machine stands out, each between spaces. NULL stands for the
	 * first. */
	const char *telling_figures;
	bool compares_all_figures; /* in a table, and not only the first */

	/* Each may be NULL. Those that take out append what is to be written. */
	void (*init)(struct report *report);
	void (*deinit)(struct report *report);
	int (*row)(struct report *report, const struct row *row, struct strbuf *out,
		   struct failure *why);
	/* Once each feed has sent a row named "interval". */
	void (*end_interval)(struct report *report, struct strbuf *out);
	/* After the last row. This is for remarks on stderr, and for what must precede the rest. */
	void (*finish)(struct report *report, bool is_whole);
	/* For text and JSON, and for the other formats. */
	void (*render)(struct report *report, struct strbuf *out);
	struct graph *(*graph)(struct report *report);
	void (*findings)(struct report *report, struct findings *findings);
};

#define EXPECTED_ROW(its_name, names, its_kinds)                                             \
	{                                                                                    \
		.kind = ROW_NAMED, .name = (its_name), .text = (names), .kinds = (its_kinds) \
	}
#define SETTINGS(names, its_kinds)                                          \
	{                                                                   \
		.kind = ROW_SETTINGS, .text = (names), .kinds = (its_kinds) \
	}

#define report_of(report, type) ((type *)(report))

extern const struct report_kind latency_report, calls_report, profile_report, off_cpu_report,
	top_report, stat_report, mem_report, heap_report, locks_report, trace_report, wall_report,
	table_report;
/* For a script that has rows, and names no report. */
extern const struct report_kind rows_report;

const struct report_kind *report_kind_find(const char *name, struct failure *why);
/* The type that a kind expects of the rows with this name, or NULL. */
const struct row_type *report_expected_row(const struct report_kind *kind, const char *name);
/* Fails if rows of this type lack what the kind expects of them. */
int report_check_row(const struct report_kind *kind, const struct row_type *type,
		     struct failure *why);
/* Fails for a setting that the kind does not have, or that cannot have this value. */
int report_check_setting(const struct report_kind *kind, const struct row *settings,
			 const struct column *setting, struct failure *why);

/* Returns the kind itself, or that for the whole run, or NULL if neither can show such a view. */
const struct report_kind *report_kind_for_view(const struct report_kind *kind,
					       const struct view *view, struct failure *why);

/* Fails likewise. */
struct report *report_create(const struct report_kind *kind, const struct view *view,
			     const struct row *settings, struct failure *why);
void report_destroy(struct report *report);

/* The rest is for the kinds. */

static inline bool report_is_json(const struct report *report)
{
	return report->view.format == OUTPUT_JSON;
}

static inline bool report_kind_has_setting(const struct report_kind *kind, const char *name)
{
	return column_find(&kind->settings, name, &(struct column){});
}

/* How a container is shown: the start of its id, and its pod. */
const char *report_container_text(const struct report *report, struct arena *arena, const char *id);
void report_add_container(const struct report *report, const char *id, struct strbuf *json);

/* How a site's object is shown. */
static inline const char *object_or_kernel(const char *object)
{
	return *object ? object : "kernel";
}

/*
 * Returns the table's entry for a key, which starts as size bytes of zeroes. A key's strings need
 * their lengths before them, as with KEY_PART, since they may hold anything.
 */
void *report_entry(struct report *report, struct table *table, size_t size, const char *format, ...)
	__printf(4, 5);

#define KEY_PART(string) strlen(string), (string)

struct finding *report_add_finding(struct report *report, struct findings *findings,
				   const char *name, const char *object);
void report_add_figure(struct report *report, struct finding *finding, const char *name, s64 value);

/* How many of a table's rows are shown, and the line that says so if that is not all. */
uint32_t rows_shown(const struct view *view, uint32_t count);
void note_rows_left(uint32_t left, struct strbuf *out);

/* Says that there is nothing to report, and why that may be. */
void warn_of_no_calls(const struct report *report);

#endif
