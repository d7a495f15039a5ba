// SPDX-License-Identifier: GPL-2.0
#include "console/live/symbolizer.h"

#include "console/live/jit.h"
#include "debuginfo/code/address.h"
#include "debuginfo/program/program.h"
#include "debuginfo/symtab.h"

/* What one row of a record stands for, the innermost first. */
struct code_place {
	VEC(const struct frame *) frames;
};

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	arena_deinit(&symbolizer->arena);
	strbuf_deinit(&symbolizer->key);
}

static void add_frame(struct symbolizer *symbolizer, struct code_place *place, struct frame frame)
{
	const char **texts[] = { &frame.symbol, &frame.object, &frame.inlined, &frame.stand_in,
				 &frame.file };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (*texts[i] && strlen(*texts[i]) > MAX_FRAME_TEXT)
			*texts[i] = arena_printf(&symbolizer->arena, "%.*s...",
						 MAX_FRAME_TEXT - (int)strlen("..."), *texts[i]);
	frame.id = symbolizer->n_frames++;
	vec_push(&symbolizer->arena, &place->frames,
		 arena_memdup(&symbolizer->arena, &frame, sizeof(frame)));
}

static void add_sources(struct symbolizer *symbolizer, struct code_place *place, struct frame frame,
			struct object *object, u64 address)
{
	struct source_frames sources = {};

	object_source_frames(object, address, &sources);
	vec_each(source, &sources) {
		frame.inlined = source.inlined;
		frame.file = source.file;
		frame.line = source.line;
		add_frame(symbolizer, place, frame);
	}
}

static bool follows_call(const struct sonde_frame_row *row, bool starts_symbol)
{
	return row->kind == SONDE_FRAME_RETURN ||
	       (row->kind == SONDE_FRAME_LISTED && !starts_symbol);
}

static void add_user_frame(struct symbolizer *symbolizer, struct code_place *place,
			   const struct sonde_frame_row *row, struct image *image)
{
	const struct symtab *symtab = object_symtab(image->object);
	const struct symtab_entry *symbol = symtab_at(symtab, row->offset);
	u64 inside = row->offset - follows_call(row, symbol && symbol->address == row->offset);
	struct frame frame = { .object = image->name };
	uint64_t start, end;

	symbol = symtab_at(symtab, inside);
	if (symbol) {
		frame.symbol = readable_name(&symbolizer->arena, image->object, symbol);
		start = symbol->address;
		end = start + symbol->size;
	} else {
		frame.stand_in =
			program_name_nameless(image->object, basename(image->name), inside);
		program_extent(image->object, &start, &end);
	}
	/* Where the bytecode loop is left in a stack, it is not known which function it ran. */
	if (row->size == SONDE_IN_INTERPRETER &&
	    !starts_with(frame.symbol ?: "", "_PyEval_EvalFrameDefault"))
		frame.role = ROLE_INTERPRETER;
	frame.offset = row->offset - start;
	frame.size = end - start;
	add_sources(symbolizer, place, frame, image->object, inside);
}

/* Of several with one name, only the size can tell. */
static const struct symtab_entry *find_kernel_symbol(struct object *object,
						     const struct frame *frame)
{
	struct catalog_range range = catalog_named(&object_symtab(object)->catalog, frame->symbol);
	const struct symtab_entry *found = NULL, *symbol;
	bool unique = range.count == 1;

	while ((symbol = catalog_next(&range))) {
		if (!unique && symbol->size != frame->size)
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

static void add_kernel_frame(struct symbolizer *symbolizer, struct code_place *place,
			     const struct sonde_frame_row *row, const char *name,
			     struct image *image)
{
	const struct frame frame = { .symbol = arena_strdup(&symbolizer->arena, name),
				     .object = image->name,
				     .offset = row->offset,
				     .size = row->size };
	struct object *object = image_object(symbolizer->images, image);
	const struct symtab_entry *symbol = object ? find_kernel_symbol(object, &frame) : NULL;

	if (symbol)
		add_sources(symbolizer, place, frame, object,
			    symbol->address + row->offset - follows_call(row, !row->offset));
	else
		add_frame(symbolizer, place, frame);
}

/* Returns the place that has the symbolizer's key. It has no frames if it is new. */
static struct code_place *place_for_key(struct symbolizer *symbolizer)
{
	struct code_place *place = table_get(&symbolizer->places, symbolizer->key.data);

	if (place)
		return place;
	place = arena_new(&symbolizer->arena, struct code_place);
	table_set(&symbolizer->arena, &symbolizer->places,
		  strbuf_copy(&symbolizer->key, &symbolizer->arena), place);
	return place;
}

/* Addresses are no part of a place, so places are no more than the code of the images has. */
static const struct code_place *find_place(struct symbolizer *symbolizer,
					   const struct sonde_frame_row *row, const char *name,
					   struct image *image)
{
	bool is_known = *name || (image && image_object(symbolizer->images, image));
	struct strbuf *key = &symbolizer->key;
	struct code_place *place;

	key->len = 0;
	strbuf_addf(key, "%p %x %llx %x %s", image, row->kind, is_known ? row->offset : 0,
		    is_known ? row->size : 0, name);
	place = place_for_key(symbolizer);
	if (place->frames.n)
		return place;
	if (row->kind == SONDE_FRAME_CUT)
		add_frame(symbolizer, place,
			  (struct frame){ .stand_in = CUT_FRAME, .is_cut = true });
	else if (image && *name)
		add_kernel_frame(symbolizer, place, row, name, image);
	else if (image && image->object)
		add_user_frame(symbolizer, place, row, image);
	else
		add_frame(symbolizer, place,
			  (struct frame){ .object = image ? image->name : NULL });
	return place;
}

/* The runtime has read the names of Python's frames, and has room for only so many. */
static const struct frame *find_python_frame(struct symbolizer *symbolizer, u32 line,
					     const char *function, const char *file)
{
	struct arena *arena = &symbolizer->arena;
	struct strbuf *key = &symbolizer->key;
	struct code_place *place;

	key->len = 0;
	strbuf_addf(key, "python %x %zx %s%s", line, strlen(function), function, file);
	place = place_for_key(symbolizer);
	if (!place->frames.n) {
		file = *file ? arena_strdup(arena, file) : NULL;
		add_frame(symbolizer, place,
			  (struct frame){ .symbol = arena_strdup(arena, function),
					  .object = file,
					  .file = line ? file : NULL,
					  .line = line,
					  .role = ROLE_PYTHON });
	}
	return place->frames.v[0];
}

static struct frame generated_frame(const struct sonde_frame_row *row, const struct jit_place *at)
{
	const struct generated_code *code = at->found.code;
	const struct code_line *line = code_line_at(code, at->address);

	if (at->found.is_ambiguous)
		return (struct frame){ .stand_in = REPLACED_CODE, .object = JIT_OBJECT };
	return (struct frame){ .symbol = code->name,
			       .object = code->script ?: JIT_OBJECT,
			       .file = line ? line->file : NULL,
			       .line = line && line->file ? line->line : 0,
			       .offset = row->address - code->start,
			       .size = code->size };
}

/* The frame outlasts what is known of its process. */
static const struct code_place *find_generated_place(struct symbolizer *symbolizer,
						     struct frame frame)
{
	const char **texts[] = { &frame.symbol, &frame.object, &frame.file };
	struct strbuf *key = &symbolizer->key;
	struct code_place *place;

	key->len = 0;
	strbuf_addf(key, "generated %llx %llx %u", frame.offset, frame.size, frame.line);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		strbuf_addf(key, " %zu %s", strlen(*texts[i] ?: ""), *texts[i] ?: "");
	place = place_for_key(symbolizer);
	if (place->frames.n)
		return place;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = *texts[i] ? arena_strdup(&symbolizer->arena, *texts[i]) : NULL;
	add_frame(symbolizer, place, frame);
	return place;
}

static struct stack_level cut_level(struct symbolizer *symbolizer)
{
	static const struct sonde_frame_row cut = { .kind = SONDE_FRAME_CUT };

	return (struct stack_level){ 0, find_place(symbolizer, &cut, "", NULL)->frames.v[0] };
}

/* Returns false if the code is not known to be a JIT compiler's. */
static bool add_generated(struct symbolizer *symbolizer, struct stack *stack,
			  const struct sonde_frame_row *row)
{
	const struct jit_place at = jit_find(symbolizer->jit, row);

	if (!at.found.code)
		return false;
	vec_push(&symbolizer->arena, &stack->levels,
		 { row->address,
		   find_generated_place(symbolizer, generated_frame(row, &at))->frames.v[0] });
	if (at.ends_stack)
		vec_push(&symbolizer->arena, &stack->levels, cut_level(symbolizer));
	return true;
}

static bool add_row(struct symbolizer *symbolizer, struct stack *stack,
		    const struct sonde_frame_row *row)
{
	const char *names = (const char *)(row + 1);
	struct image *image = images_find(symbolizer->images, row->image);
	size_t len = strnlen(names, row->names_size);
	const struct code_place *place;

	if (len + 1 >= row->names_size || names[row->names_size - 1] ||
	    (image && image->kind == SONDE_IMAGE_KERNEL))
		return false;
	if (stack->levels.n && vec_last(&stack->levels).frame->is_cut)
		return true;
	if (symbolizer->jit && stack->is_user && frame_row_is_unplaced(row) &&
	    add_generated(symbolizer, stack, row))
		return true;
	if (row->kind == SONDE_FRAME_PYTHON) {
		vec_push(&symbolizer->arena, &stack->levels,
			 { row->address, find_python_frame(symbolizer, (u32)row->offset, names,
							   names + len + 1) });
		return true;
	}
	place = find_place(symbolizer, row, names,
			   len ? images_module(symbolizer->images, names + len + 1) : image);
	vec_each(frame, &place->frames)
		vec_push(&symbolizer->arena, &stack->levels, { row->address, frame });
	if (image)
		image_report_missing(image);
	return true;
}

/* Only very many inlined frames can make a stack so deep. */
static void limit_depth(struct symbolizer *symbolizer, struct stack *stack)
{
	if (stack->levels.n <= MAX_STACK_FRAMES)
		return;
	stack->levels.n = MAX_STACK_FRAMES;
	vec_last(&stack->levels) = cut_level(symbolizer);
}

bool symbolize(struct symbolizer *symbolizer, const struct sonde_stack_record *record,
	       struct stack *stack)
{
	const char *next = (const char *)(record + 1);
	const char *end = (const char *)record + record->header.size;

	stack->is_user = record->user;
	stack->style = record->style <= SONDE_STACK_BRIEF ? record->style : SONDE_STACK_FULL;
	stack->levels.n = 0;
	while (next < end) {
		const struct sonde_frame_row *row = (const void *)next;
		size_t left = end - next;

		if (left < sizeof(*row) || row->names_size > left - sizeof(*row) ||
		    row->names_size % 8 || !add_row(symbolizer, stack, row))
			return false;
		next += sizeof(*row) + row->names_size;
	}
	limit_depth(symbolizer, stack);
	return next == end;
}
