// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/go/pclntab.h"

#include "debuginfo/object.h"

#define MAX_INLINE_DEPTH 256
#define NO_DATA 0xffffffff

/* The 32-bit fields of a function's entry. More series follow, and then the offsets of its data. */
enum field {
	FIELD_START,
	FIELD_NAME,
	FIELD_FRAME_SIZES = 4,
	FIELD_FILES,
	FIELD_LINES,
	FIELD_N_SERIES,
	FIELD_UNIT,
	FIELD_BYTES_1_18, /* its kind, its flags, nothing, and how many data it has */
	FIELD_BYTES_1_20,
};

enum {
	FLAG_OUTERMOST = 1 << 0,
	FLAG_SWITCHES_STACKS = 1 << 1,
	FLAG_ASSEMBLY = 1 << 2,
};

#define SERIES_INLINED_CALL 2
#define DATA_INLINED_CALLS 3

static uint32_t field(struct bytes fields, uint64_t index)
{
	return bytes_number(fields, index * sizeof(uint32_t), sizeof(uint32_t));
}

static struct bytes from(struct bytes bytes, uint64_t offset)
{
	bytes_skip(&bytes, offset);
	return bytes;
}

static const char *string_at(struct bytes strings, uint32_t offset)
{
	bool starts_one = offset < strings.size && (!offset || !strings.data[offset - 1]);

	return starts_one ? strings.data + offset : NULL;
}

static enum field last_field(const struct go_table *table)
{
	return table->is_before_1_20 ? FIELD_BYTES_1_18 : FIELD_BYTES_1_20;
}

static struct go_series series_at(const struct go_function *function, uint32_t offset)
{
	return (struct go_series){
		.rest = offset ? from(function->table->series, offset) : (struct bytes){},
		.end = function->start,
		.value = -1,
		.code_unit = function->table->code_unit,
	};
}

static struct go_series series_of(const struct go_function *function, enum field which)
{
	return series_at(function, field(function->entry, which));
}

struct go_series go_frame_sizes(const struct go_function *function)
{
	return series_of(function, FIELD_FRAME_SIZES);
}

/* Pairs of a change in zigzag form and a length, up to a change of 0 that is not the first. */
bool go_series_next(struct go_series *series)
{
	uint32_t change = bytes_take_uleb128(&series->rest);

	if (!series->rest.size || (!change && series->has_begun)) {
		series->rest.size = 0;
		return false;
	}
	series->has_begun = true;
	series->value = (int32_t)((uint32_t)series->value + (-(change & 1) ^ (change >> 1)));
	series->start = series->end;
	series->end += (uint32_t)bytes_take_uleb128(&series->rest) * (uint64_t)series->code_unit;
	return true;
}

/* Moves on to an address, and returns the value there, or -1. */
static int32_t seek(struct go_series *series, uint64_t address)
{
	while (series->end <= address)
		if (!go_series_next(series))
			return -1;
	return series->value;
}

static int32_t value_at(struct go_series series, uint64_t address)
{
	return seek(&series, address);
}

/* The table starts with each function's offset in the code, and that of its entry. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + field(table->functions, 2 * index);
}

bool go_function(const struct go_table *table, uint32_t index, struct go_function *function)
{
	const struct bytes entry =
		from(table->functions, field(table->functions, 2ULL * index + 1));
	const uint8_t flags = field(entry, last_field(table)) >> 8;
	struct go_series sizes;

	*function = (struct go_function){
		.table = table,
		.entry = entry,
		.name = string_at(table->names, field(entry, FIELD_NAME)),
		.start = start_of(table, index),
		.end = start_of(table, index + 1ULL),
		.is_outermost = flags & FLAG_OUTERMOST,
		.switches_stacks = flags & FLAG_SWITCHES_STACKS,
		.is_assembly = flags & FLAG_ASSEMBLY,
	};
	/* What lies between their end and the next function is padding. */
	sizes = go_frame_sizes(function);
	if (seek(&sizes, function->end) < 0 && sizes.has_begun)
		function->end = MIN(function->end, sizes.end);
	return function->name && function->start < function->end &&
	       function->start == table->text + field(entry, FIELD_START);
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t count = COUNT_PASSING(i, table->n_functions, start_of(table, i) <= address);

	return count && go_function(table, count - 1, function) && address < function->end;
}

static const char *file_name(const struct go_function *function, int32_t number)
{
	const struct go_table *table = function->table;
	const uint64_t index = (uint64_t)field(function->entry, FIELD_UNIT) + (uint32_t)number;

	if (number < 0 || index >= table->unit_files.size / sizeof(uint32_t))
		return NULL;
	return string_at(table->files, field(table->unit_files, index));
}

static struct source_frame line_at(const struct go_function *function, uint64_t address)
{
	const char *file = file_name(function, value_at(series_of(function, FIELD_FILES), address));
	int32_t line = value_at(series_of(function, FIELD_LINES), address);

	return file && line > 0 ? (struct source_frame){ NULL, file, line } :
				  (struct source_frame){};
}

/* The number of the inlined call that an address is in, or -1. */
static int32_t inlined_call_at(const struct go_function *function, uint64_t address)
{
	const uint32_t index = last_field(function->table) + 1 + SERIES_INLINED_CALL;

	if (field(function->entry, FIELD_N_SERIES) <= SERIES_INLINED_CALL)
		return -1;
	return value_at(series_at(function, field(function->entry, index)), address);
}

/* Returns the callee's name, and finds an address that has the line of the call. */
static const char *read_inlined_call(const struct go_function *function, uint64_t number,
				     uint64_t *address)
{
	const struct go_table *table = function->table;
	const uint64_t n_fields = table->is_before_1_20 ? 5 : 4;
	const uint64_t name = number * n_fields + (table->is_before_1_20 ? 3 : 1);
	const uint64_t data = last_field(table) + 1ULL + field(function->entry, FIELD_N_SERIES);
	const uint32_t offset = field(function->entry, data + DATA_INLINED_CALLS);
	const struct bytes calls = from(table->function_data, offset);

	if (field(function->entry, last_field(table)) >> 24 <= DATA_INLINED_CALLS ||
	    offset == NO_DATA || calls.size < (number + 1) * n_fields * sizeof(uint32_t))
		return NULL;
	*address = function->start + field(calls, name + 1);
	return *address < function->end ? string_at(table->names, field(calls, name)) : NULL;
}

bool go_source_frames(struct object *object, uint64_t address, struct source_frames *frames)
{
	const struct go_table *table = object_go_table(object);
	const uint32_t first = frames->n;
	struct go_function function;
	int32_t call;

	if (!table || !go_function_at(table, address, &function))
		return false;
	while ((call = inlined_call_at(&function, address)) >= 0) {
		struct source_frame frame = line_at(&function, address);

		frame.inlined = read_inlined_call(&function, call, &address);
		if (!frame.inlined || frames->n - first == MAX_INLINE_DEPTH) {
			frames->n = first;
			return false;
		}
		vec_push(object->data->arena, frames, frame);
	}
	vec_push(object->data->arena, frames, line_at(&function, address));
	return true;
}

static void add_line_starts(const struct go_function *function, struct arena *arena,
			    struct line_starts *starts)
{
	struct go_series files = series_of(function, FIELD_FILES);
	struct go_series lines = series_of(function, FIELD_LINES);
	uint64_t address = function->start;
	const char *file;

	while (address < function->end && seek(&lines, address) > 0 &&
	       (file = file_name(function, seek(&files, address)))) {
		vec_push(arena, starts, { address, file, lines.value });
		address = MIN(files.end, lines.end);
	}
	vec_push(arena, starts, { address, "", 0 });
}

void go_line_starts(const struct go_table *table, struct arena *arena, struct line_starts *starts)
{
	struct go_function function;

	for (uint32_t i = 0; i < table->n_functions; i++)
		if (go_function(table, i, &function))
			add_line_starts(&function, arena, starts);
}

static void add_symbol(struct catalog_draft *draft, const char *name, const char *suffix,
		       uint64_t start, uint64_t end)
{
	autofree char *whole = xasprintf("%s%s", name, suffix);
	const struct symtab_entry row = {
		.name = catalog_add_string(draft, whole, strlen(whole)),
		.address = start,
		.size = end - start,
		.kind = start < end ? SYMBOL_FUNCTION : SYMBOL_MARKER,
		.global = true,
	};

	catalog_add_row(draft, &row);
}

static bool is_generated(const struct go_function *function)
{
	return streq(line_at(function, function->start).file ?: "", "<autogenerated>");
}

/*
 * A function and the wrapper that adapts it to the other calling convention have one name in the
 * table. The symbol of the one that takes its arguments on the stack has a suffix.
 */
static bool needs_suffix(const struct go_function *function, const struct table *written)
{
	const struct go_function *original = table_get(written, function->name);

	return function->is_assembly || (original && !original->is_assembly &&
					 !strchr(function->name, '[') && is_generated(function));
}

void go_add_symbols(const struct go_table *table, struct catalog_draft *draft)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct go_function *all = arena_array(&arena, struct go_function, table->n_functions);
	struct table written = {}, seen = {}, repeated = {};
	struct go_function *end = all;

	for (uint32_t i = 0; i < table->n_functions; i++)
		end += go_function(table, i, end);
	for (struct go_function *at = all; at < end; at++) {
		table_set(&arena, table_get(&seen, at->name) ? &repeated : &seen, at->name, at);
		if (!is_generated(at))
			table_set(&arena, &written, at->name, at);
	}
	for (const struct go_function *at = all; at < end; at++)
		add_symbol(draft, at->name,
			   table_get(&repeated, at->name) && needs_suffix(at, &written) ? ".abi0" :
											  "",
			   at->start, at->end);
	add_symbol(draft, "runtime.text", "", table->text, table->text);
	add_symbol(draft, "runtime.etext", "", table->text_end, table->text_end);
}
