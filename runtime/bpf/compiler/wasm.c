// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/compiler/wasm.h"

#define MAX_PARAMS 64
#define MAX_LOCALS 4096
#define HAS_MAXIMUM 1

struct reader {
	struct arena *arena;
	struct wasm_module *module;
	struct bytes rest; /* of the section */
	u32 next_body;
	bool is_damaged;
};

static s64 take_signed(struct bytes *from)
{
	size_t before = from->size, bits;
	u64 number = bytes_take_uleb128(from);

	bits = 7 * (before - from->size);
	return bits && bits < 64 ? (s64)(number << (64 - bits)) >> (64 - bits) : (s64)number;
}

static enum wasm_immediate immediate_of(u32 code)
{
	static const u8 immediates[WASM_ROW(0xffff) + 1] = {
#define WASM(name, code, immediate) [WASM_ROW(code)] = WASM_WITH_##immediate,
#include "runtime/abi/wasm.def"
#undef WASM
	};

	return immediates[WASM_ROW(code)];
}

bool wasm_take_instruction(struct bytes *code, struct wasm_instruction *instruction)
{
	u32 byte = bytes_number(*code, 0, 1);

	if (!code->size)
		return false;
	bytes_skip(code, 1);
	if (byte == WASM_ATOMIC_PREFIX)
		byte = byte << 8 | (u8)bytes_take_uleb128(code);
	*instruction = (struct wasm_instruction){ .code = byte };

	switch (immediate_of(byte)) {
	case WASM_WITH_NOTHING:
		return true;
	case WASM_WITH_OFFSET:
		bytes_take_uleb128(code);
		fallthrough;
	case WASM_WITH_BLOCK_TYPE:
	case WASM_WITH_INDEX:
		instruction->immediate = (s64)bytes_take_uleb128(code);
		return true;
	case WASM_WITH_TYPE_AND_TABLE:
		instruction->immediate = (s64)bytes_take_uleb128(code);
		return !bytes_take_uleb128(code);
	case WASM_WITH_NUMBER:
		instruction->immediate = take_signed(code);
		return true;
	case WASM_WITH_LABELS:
		instruction->immediate = (u16)bytes_take_uleb128(code);
		instruction->labels = *code;
		for (s64 i = 0; i <= instruction->immediate; i++)
			bytes_take_uleb128(code);
		return true;
	}
	return false;
}

static u64 take_number(struct reader *r)
{
	r->is_damaged |= !r->rest.size;
	return bytes_take_uleb128(&r->rest);
}

/* Gives 0 for one that is too large, so that a table need only have a row. */
static u32 take_index(struct reader *r, u32 count)
{
	u64 index = take_number(r);

	r->is_damaged |= index >= count;
	return index < count ? (u32)index : 0;
}

static struct bytes take_bytes(struct reader *r)
{
	u64 size = take_number(r);
	struct bytes bytes = bytes_part(r->rest, 0, size);

	r->is_damaged |= bytes.size != size;
	bytes_skip(&r->rest, size);
	return bytes;
}

static const char *take_name(struct reader *r)
{
	struct bytes name = take_bytes(r);

	return arena_strndup(r->arena, name.data ?: "", name.size);
}

/* An expression that is one constant. */
static u64 take_constant(struct reader *r)
{
	struct wasm_instruction constant = {}, end;

	r->is_damaged |= !wasm_take_instruction(&r->rest, &constant) ||
			 !wasm_take_instruction(&r->rest, &end) || end.code != WASM_END;
	return (u64)constant.immediate;
}

static struct wasm_function *take_function(struct reader *r)
{
	u32 index = take_index(r, r->module->functions.n);

	return r->is_damaged ? NULL : &r->module->functions.v[index];
}

static void read_type(struct reader *r)
{
	struct wasm_type type = { .spelling = r->rest };

	r->is_damaged |= take_number(r) != WASM_FUNCTION_TYPE;
	type.n_params = take_bytes(r).size;
	type.has_result = take_bytes(r).size;
	type.spelling.size -= r->rest.size;
	r->is_damaged |= type.n_params > MAX_PARAMS;
	vec_push(r->arena, &r->module->types, type);
}

static void add_function(struct reader *r, const char *name)
{
	struct wasm_module *module = r->module;
	u32 type = take_index(r, module->types.n);

	if (!r->is_damaged)
		vec_push(r->arena, &module->functions,
			 (struct wasm_function){ module, &module->types.v[type], .name = name });
}

static void read_import(struct reader *r)
{
	const char *name;
	u64 kind, flags;

	take_bytes(r);
	name = take_name(r);
	kind = take_number(r);
	if (kind == WASM_A_FUNCTION) {
		add_function(r, name);
		r->next_body++;
		return;
	}
	r->is_damaged |= kind != WASM_A_MEMORY;
	flags = take_number(r);
	take_number(r);
	if (flags & HAS_MAXIMUM)
		take_number(r);
}

static void read_function(struct reader *r)
{
	add_function(r, "a function");
}

static void read_export(struct reader *r)
{
	const char *name = take_name(r);
	struct wasm_function *function;

	if (take_number(r) != WASM_A_FUNCTION) {
		take_number(r);
		return;
	}
	function = take_function(r);
	if (function)
		table_set(r->arena, &r->module->exports, name, function);
}

static void read_elements(struct reader *r)
{
	r->is_damaged |= take_number(r) || r->module->table.n;
	r->module->first_pointer = (u32)take_constant(r);
	for (u64 count = take_number(r); count && !r->is_damaged; count--)
		vec_push(r->arena, &r->module->table, take_function(r));
}

static void read_body(struct reader *r)
{
	struct bytes code = take_bytes(r);
	struct wasm_function *function;
	u64 n_locals;

	r->is_damaged |= r->next_body >= r->module->functions.n;
	if (r->is_damaged)
		return;
	function = &r->module->functions.v[r->next_body++];
	n_locals = function->type->n_params;
	for (u64 runs = bytes_take_uleb128(&code); runs && code.size; runs--) {
		n_locals += (u32)bytes_take_uleb128(&code);
		bytes_skip(&code, 1);
	}
	r->is_damaged |= n_locals > MAX_LOCALS || !code.size;
	function->n_locals = (u32)n_locals;
	function->code = code;
}

static void read_segment(struct reader *r)
{
	struct wasm_segment segment;

	r->is_damaged |= take_number(r) != 0;
	segment.address = take_constant(r);
	segment.contents = take_bytes(r);
	vec_push(r->arena, &r->module->segments, segment);
}

static void read_function_name(struct reader *r)
{
	struct wasm_function *function = take_function(r);
	const char *name = take_name(r);

	if (function && function->code.size)
		function->name = name;
}

static void read_rows(struct reader *r, void (*read_row)(struct reader *r))
{
	for (u64 count = take_number(r); count && !r->is_damaged; count--)
		read_row(r);
}

static void read_names(struct reader *r)
{
	if (!streq(take_name(r), "name"))
		return;
	while (r->rest.size && !r->is_damaged) {
		u64 part = take_number(r);
		struct bytes contents = take_bytes(r);

		if (part == WASM_FUNCTION_NAMES) {
			r->rest = contents;
			read_rows(r, read_function_name);
			return;
		}
	}
}

bool wasm_read(struct arena *arena, struct bytes image, struct wasm_module *module)
{
	static void (*const row_readers[])(struct reader *) = {
		[WASM_TYPE_SECTION] = read_type,	 [WASM_IMPORT_SECTION] = read_import,
		[WASM_FUNCTION_SECTION] = read_function, [WASM_EXPORT_SECTION] = read_export,
		[WASM_ELEMENT_SECTION] = read_elements,	 [WASM_CODE_SECTION] = read_body,
		[WASM_DATA_SECTION] = read_segment,
	};
	struct reader r = { arena, module, .rest = image };
	u64 last = WASM_CUSTOM_SECTION;

	*module = (struct wasm_module){};
	if (image.size < sizeof(WASM_MAGIC) ||
	    memcmp(image.data, WASM_MAGIC, sizeof(WASM_MAGIC)) != 0)
		return false;
	bytes_skip(&r.rest, sizeof(WASM_MAGIC));
	while (r.rest.size && !r.is_damaged) {
		u64 section = take_number(&r);
		struct bytes contents = take_bytes(&r), rest = r.rest;

		/* In their order, nothing points into a vector that has yet to grow. */
		if (section != WASM_CUSTOM_SECTION &&
		    (section <= last || section > WASM_DATA_SECTION))
			return false;
		last = MAX(last, section);
		r.rest = contents;
		if (section == WASM_CUSTOM_SECTION)
			read_names(&r);
		else if (row_readers[section])
			read_rows(&r, row_readers[section]);
		r.rest = rest;
	}
	return !r.is_damaged && r.next_body == module->functions.n;
}
