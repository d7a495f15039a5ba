// SPDX-License-Identifier: GPL-2.0
/* pprof's Profile message: a protocol buffer, compressed by gzip. Each spot is a location. */
#define ZLIB_CONST
#include <zlib.h>

#include "console/format/export.h"

#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8

/* The numbers of the fields that are written. */
/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_DEFAULT_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES,
       MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
enum { WIRE_NUMBER, WIRE_BYTES = 2 };
/* clang-format on */

struct writer {
	const struct graph *graph;
	struct arena arena;
	struct strbuf profile;
	struct table strings, mappings, functions; /* to their numbers, plus 1 */
};

static void add_number(struct strbuf *message, unsigned int field, uint64_t value)
{
	put_unsigned(message, field << 3 | WIRE_NUMBER);
	put_unsigned(message, value);
}

static void add_bytes(struct strbuf *message, unsigned int field, const char *bytes, size_t size)
{
	put_unsigned(message, field << 3 | WIRE_BYTES);
	put_unsigned(message, size);
	strbuf_add(message, bytes, size);
}

/* Leaves the part empty. */
static void add_part(struct strbuf *message, unsigned int field, struct strbuf *part)
{
	add_bytes(message, field, strbuf_str(part), part->len);
	part->len = 0;
}

/* Numbers the keys from 1. Returns whether this one is new. */
static bool claim(struct writer *w, struct table *table, const char *key, uintptr_t *number)
{
	*number = (uintptr_t)table_get(table, key);
	if (*number)
		return false;
	*number = table->entries.n + 1;
	table_set(&w->arena, table, key, (void *)*number);
	return true;
}

static uint64_t string_number(struct writer *w, const char *text)
{
	uintptr_t number;

	if (claim(w, &w->strings, text, &number))
		add_bytes(&w->profile, PROFILE_STRING, text, strlen(text));
	return number - 1;
}

static uint64_t mapping_id(struct writer *w, const char *object)
{
	uintptr_t id;
	STRBUF(mapping);

	if (!claim(w, &w->mappings, object, &id))
		return id;
	add_number(&mapping, MAPPING_ID, id);
	add_number(&mapping, MAPPING_FILE, string_number(w, object));
	for (unsigned int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		add_number(&mapping, field, true);
	add_part(&w->profile, PROFILE_MAPPING, &mapping);
	return id;
}

static uint64_t function_id(struct writer *w, const struct spot *spot)
{
	uintptr_t id;
	STRBUF(function);

	if (!claim(w, &w->functions, arena_printf(&w->arena, "%u %s", spot->whole->id, spot->file),
		   &id))
		return id;
	add_number(&function, FUNCTION_ID, id);
	add_number(&function, FUNCTION_NAME, string_number(w, spot->function));
	add_number(&function, FUNCTION_FILE, string_number(w, spot->file));
	add_part(&w->profile, PROFILE_FUNCTION, &function);
	return id;
}

static void add_location(struct writer *w, const struct spot *spot)
{
	STRBUF(location);
	STRBUF(line);

	add_number(&line, LINE_FUNCTION, function_id(w, spot));
	add_number(&line, LINE_NUMBER, spot->line);
	add_number(&location, LOCATION_ID, spot->id);
	add_number(&location, LOCATION_MAPPING, mapping_id(w, spot->object));
	add_part(&location, LOCATION_LINE, &line);
	add_part(&w->profile, PROFILE_LOCATION, &location);
}

static void add_type(struct writer *w, const char *name, const char *unit)
{
	STRBUF(type);

	add_number(&type, TYPE_NAME, string_number(w, name));
	add_number(&type, TYPE_UNIT, string_number(w, unit));
	add_part(&w->profile, PROFILE_SAMPLE_TYPE, &type);
}

static void add_label(struct writer *w, const char *key, unsigned int field, uint64_t value,
		      struct strbuf *sample)
{
	STRBUF(label);

	add_number(&label, LABEL_KEY, string_number(w, key));
	add_number(&label, field, value);
	add_part(sample, SAMPLE_LABEL, &label);
}

static void add_labels(struct writer *w, const struct spot *thread, struct strbuf *sample)
{
	add_label(w, "process", LABEL_STRING,
		  string_number(w, *thread->process ? thread->process : "?"), sample);
	add_label(w, "thread", LABEL_STRING,
		  string_number(w, *thread->function ? thread->function : "?"), sample);
	add_label(w, "pid", LABEL_NUMBER, thread->pid, sample);
	add_label(w, "tid", LABEL_NUMBER, thread->tid, sample);
}

static bool has_waits(const struct legend *legend)
{
	return legend->counts_calls || legend->divides_time;
}

static void add_samples(struct writer *w, const struct path *path)
{
	const struct legend *legend = &w->graph->legend;
	int n_values = has_waits(legend) || legend->other_weight ? MEASURE_PREEMPTED + 1 :
								   MEASURE_WEIGHT + 1;
	STRBUF(sample);

	vec_each(callee, &path->callees)
		add_samples(w, callee);
	if (!path->self.of[MEASURE_COUNT] && !path->self.of[MEASURE_WEIGHT] &&
	    !(legend->other_count && path->self.of[MEASURE_OTHER_COUNT]))
		return;
	for (const struct path *frame = path; frame->spot; frame = frame->caller)
		if (frame->spot->kind == SPOT_THREAD)
			add_labels(w, frame->spot, &sample);
		else
			add_number(&sample, SAMPLE_LOCATION, frame->spot->id);
	for (int i = 0; i < n_values; i++)
		add_number(&sample, SAMPLE_VALUE, path->self.of[i]);
	if (legend->divides_time)
		add_number(&sample, SAMPLE_VALUE, measures_on_cpu(&path->self));
	add_part(&w->profile, PROFILE_SAMPLE, &sample);
}

/* Readers take the message as it is too, so that is what a lack of memory leaves. */
static void add_compressed(const struct strbuf *plain, struct strbuf *out)
{
	z_stream stream = { .next_in = (const Bytef *)plain->data, .avail_in = plain->len };

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		strbuf_add(out, plain->data, plain->len);
		return;
	}
	stream.avail_out = deflateBound(&stream, plain->len);
	stream.next_out = (Bytef *)strbuf_reserve(out, stream.avail_out);
	deflate(&stream, Z_FINISH);
	strbuf_set_len(out, out->len + stream.total_out);
	deflateEnd(&stream);
}

void export_pprof(const struct graph *graph, struct strbuf *out)
{
	const struct legend *legend = &graph->legend;
	const char *unit = legend->weight_is_time  ? "nanoseconds" :
			   legend->weight_is_bytes ? "bytes" :
						     "count";
	struct writer w = { .graph = graph };

	string_number(&w, "");
	add_type(&w, legend->count, "count");
	add_type(&w, legend->weight, unit);
	if (has_waits(legend)) {
		add_type(&w, "blocked", "nanoseconds");
		add_type(&w, "preempted", "nanoseconds");
	} else if (legend->other_weight) {
		add_type(&w, legend->other_count, "count");
		add_type(&w, legend->other_weight, unit);
	}
	if (legend->divides_time)
		add_type(&w, "running", "nanoseconds");
	add_number(&w.profile, PROFILE_DEFAULT_TYPE, string_number(&w, legend->weight));
	table_each(entry, &graph->spots)
		if (((const struct spot *)entry.value)->kind != SPOT_THREAD)
			add_location(&w, entry.value);
	add_samples(&w, &graph->root);
	add_compressed(&w.profile, out);
	strbuf_deinit(&w.profile);
	arena_deinit(&w.arena);
}
