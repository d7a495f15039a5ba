// SPDX-License-Identifier: GPL-2.0
#include "runtime/console/stack.h"

#include "debuginfo/program.h"
#include "debuginfo/symtab.h"
#include "lib/utf8.h"
#include "runtime/console/print.h"

#define CUT "[truncated]"

void stack_deinit(struct stack *stack)
{
	arena_deinit(&stack->arena);
}

struct known_address {
	struct source_frames sources;
	const char *stand_in; /* for its symbol, once that has been needed */
};

static struct known_address *look_up(struct images *images, struct image *image, u64 address)
{
	autofree char *key = xasprintf("%llx", address);
	struct known_address *known = table_get(&image->addresses, key);

	if (!known) {
		known = arena_new(&images->arena, struct known_address);
		object_source_frames(image->object, address, &known->sources);
		table_set(&images->arena, &image->addresses, arena_strdup(&images->arena, key),
			  known);
	}
	return known;
}

static const char *stand_in_at(struct images *images, struct image *image, u64 address)
{
	struct known_address *known = look_up(images, image, address);

	if (!known->stand_in)
		known->stand_in =
			program_name_nameless(image->object, basename(image->name), address);
	return known->stand_in;
}

static void add_sources(struct stack *stack, struct stack_frame frame, struct image *image,
			u64 address)
{
	const struct known_address *known = look_up(stack->images, image, address);

	vec_each(source, &known->sources) {
		frame.source = source;
		vec_push(&stack->arena, &stack->frames, frame);
	}
}

static bool follows_call(const struct sonde_frame_row *row, bool starts_symbol)
{
	return row->kind == SONDE_FRAME_RETURN ||
	       (row->kind == SONDE_FRAME_LISTED && !starts_symbol);
}

static void add_user_frame(struct stack *stack, const struct sonde_frame_row *row,
			   struct image *image)
{
	const struct symtab *symtab = object_symtab(image->object);
	const struct symtab_entry *symbol = symtab_at(symtab, row->offset);
	u64 inside = row->offset - follows_call(row, symbol && symbol->address == row->offset);
	struct stack_frame frame = { .address = row->address, .object = image->name };
	uint64_t start, end;

	symbol = symtab_at(symtab, inside);
	if (symbol) {
		frame.symbol = readable_name(&stack->arena, image->object, symbol);
		start = symbol->address;
		end = start + symbol->size;
	} else {
		frame.stand_in = stand_in_at(stack->images, image, inside);
		program_extent(image->object, &start, &end);
	}
	frame.offset = row->offset - start;
	frame.size = end - start;
	add_sources(stack, frame, image, inside);
}

/* Of several with one name, only the size can tell. */
static const struct symtab_entry *find_kernel_symbol(struct object *object,
						     const struct stack_frame *frame)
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

static void add_kernel_frame(struct stack *stack, const struct sonde_frame_row *row,
			     const char *name, const char *module)
{
	const struct stack_frame frame = { .address = row->address,
					   .symbol = name,
					   .object = module,
					   .offset = row->offset,
					   .size = row->size };
	struct image *image = images_module(stack->images, module);
	struct object *object = image_object(stack->images, image);
	const struct symtab_entry *symbol = object ? find_kernel_symbol(object, &frame) : NULL;

	if (symbol)
		add_sources(stack, frame, image,
			    symbol->address + row->offset - follows_call(row, !row->offset));
	else
		vec_push(&stack->arena, &stack->frames, frame);
}

static bool add_row(struct stack *stack, const struct sonde_frame_row *row)
{
	const char *names = (const char *)(row + 1);
	struct image *image = images_find(stack->images, row->image);
	size_t len = strnlen(names, row->names_size);

	if (len + 1 >= row->names_size || names[row->names_size - 1] ||
	    (image && image->kind == SONDE_IMAGE_KERNEL))
		return false;
	if (row->kind == SONDE_FRAME_CUT)
		vec_push(&stack->arena, &stack->frames, { .stand_in = CUT, .is_cut = true });
	else if (len)
		add_kernel_frame(stack, row, names, names + len + 1);
	else if (image && image_object(stack->images, image))
		add_user_frame(stack, row, image);
	else
		vec_push(&stack->arena, &stack->frames,
			 (struct stack_frame){ .address = row->address,
					       .object = image ? image->name : NULL });
	if (image)
		image_report_missing(image);
	return true;
}

bool stack_decode(struct stack *stack, const struct sonde_stack_record *record)
{
	const char *next = (const char *)(record + 1);
	const char *end = (const char *)record + record->header.size;

	stack->record = record;
	while (next < end) {
		const struct sonde_frame_row *row = (const void *)next;
		size_t left = end - next;

		if (left < sizeof(*row) || row->names_size > left - sizeof(*row) ||
		    row->names_size % 8 || !add_row(stack, row))
			return false;
		next += sizeof(*row) + row->names_size;
	}
	return next == end;
}

static void add_brief(struct strbuf *out, const struct stack_frame *frame)
{
	if (frame->source.inlined)
		return;
	if (frame->symbol)
		strbuf_addf(out, "%s+0x%llx", frame->symbol, frame->offset);
	else
		strbuf_addf(out, "0x%llx", frame->address);
}

static void add_place(struct strbuf *out, const struct stack_frame *frame)
{
	if (frame->source.file)
		strbuf_addf(out, " at %s:%u", frame->source.file, frame->source.line);
}

static void add_full(struct strbuf *out, const struct stack_frame *frame,
		     enum sonde_stack_style style)
{
	strbuf_addf(out, " 0x%llx", frame->address);
	if (frame->source.inlined)
		strbuf_addf(out, " : %s (inlined)", frame->source.inlined);
	else if (frame->symbol)
		strbuf_addf(out, " : %s+0x%llx/0x%llx", frame->symbol, frame->offset, frame->size);
	if (style == SONDE_STACK_FILELINE)
		add_place(out, frame);
	if (frame->object && !frame->symbol && frame->size)
		strbuf_addf(out, " [%s+0x%llx/0x%llx]", frame->object, frame->offset, frame->size);
	else if (frame->object)
		strbuf_addf(out, " [%s]", frame->object);
	if (style != SONDE_STACK_FILELINE)
		add_place(out, frame);
}

void stack_as_text(const struct stack *stack, struct strbuf *out)
{
	enum sonde_stack_style style = stack->record->style;

	vec_each_ref(frame, &stack->frames) {
		STRBUF(line);

		if (frame->is_cut)
			strbuf_adds(&line, style == SONDE_STACK_BRIEF ? CUT : " " CUT);
		else if (style == SONDE_STACK_BRIEF)
			add_brief(&line, frame);
		else
			add_full(&line, frame, style);
		/* The names of files and functions may hold anything. */
		for (const char *rest = strbuf_str(&line); *rest;)
			utf8_show(out, &rest);
		strbuf_adds(out, line.len ? "\n" : "");
	}
}

/* An address is a string: as a number, most readers would round it. */
static void add_json_frame(struct strbuf *out, const struct stack_frame *frame)
{
	strbuf_addf(out, "{\"address\":\"0x%llx\"", frame->address);
	if (frame->is_cut)
		strbuf_adds(out, ",\"truncated\":true");
	json_add_member(out, "function", frame->source.inlined ?: frame->symbol);
	if (frame->source.inlined)
		strbuf_adds(out, ",\"inlined\":true");
	else if (frame->symbol)
		strbuf_addf(out, ",\"offset\":%llu", frame->offset);
	json_add_member(out, "object", frame->object);
	json_add_member(out, "file", frame->source.file);
	if (frame->source.file)
		strbuf_addf(out, ",\"line\":%u", frame->source.line);
	strbuf_addc(out, '}');
}

void stack_add_json_frames(const struct stack *stack, struct strbuf *out)
{
	vec_each_ref(frame, &stack->frames) {
		if (frame != stack->frames.v)
			strbuf_addc(out, ',');
		add_json_frame(out, frame);
	}
}

void stack_as_json(const struct stack *stack, struct strbuf *out)
{
	STRBUF(text);

	stack_as_text(stack, &text);
	strbuf_addf(out, "{\"type\":\"stack\",\"space\":\"%s\"",
		    stack->record->user ? "user" : "kernel");
	json_add_member(out, "text", strbuf_str(&text));
	strbuf_adds(out, ",\"frames\":[");
	stack_add_json_frames(stack, out);
	strbuf_adds(out, "]}\n");
}
