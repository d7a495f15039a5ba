// SPDX-License-Identifier: GPL-2.0
/* The symbols and lines of an image, in the form that handlers search. */
#include "debuginfo/code/address.h"
#include "debuginfo/symtab.h"
#include "lib/log.h"
#include "runtime/abi/control.h"
#include "console/live/images.h"

struct rows {
	VEC_FIELDS(struct sonde_table_row);
};

struct draft {
	struct arena arena;
	struct rows symbols, lines;
	struct strbuf strings;
	struct table files; /* their offsets in the strings */
};

static u32 add_string(struct draft *draft, const char *text)
{
	u32 offset = draft->strings.len;

	strbuf_add(&draft->strings, text, strlen(text) + 1);
	return offset;
}

static void add_symbols(struct draft *draft, struct object *object)
{
	const struct symtab *symtab = object_symtab(object);

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++) {
		const char *name;

		if (symtab_at(symtab, at->address) != at)
			continue;
		name = readable_name(&draft->arena, object, at);
		vec_push(
			&draft->arena, &draft->symbols,
			(struct sonde_table_row){ at->address, at->size, add_string(draft, name) });
	}
}

static void add_line(struct draft *draft, u64 key, const struct line_start *start)
{
	u32 *file = table_get(&draft->files, start->file);

	if (!file) {
		file = arena_new(&draft->arena, u32);
		*file = add_string(draft, start->file);
		table_set(&draft->arena, &draft->files, start->file, file);
	}
	vec_push(&draft->arena, &draft->lines, (struct sonde_table_row){ key, start->line, *file });
}

static int compare_rows(const void *a, const void *b)
{
	const struct sonde_table_row *left = a, *right = b;

	return COMPARE(left->key, right->key);
}

/* at is the line that holds the symbol's first byte. */
static void add_lines_of(struct draft *draft, const char *name, const struct symtab_entry *symbol,
			 const struct line_start *at, const struct line_start *end)
{
	const struct line_start stop = { .file = "" };

	for (; at < end && at->address < symbol->address + symbol->size; at++) {
		u64 offset = MAX(at->address, symbol->address) - symbol->address;

		if (at + 1 == end || at[1].address != at->address)
			add_line(draft, sonde_symbol_key(name, offset), at);
	}
	add_line(draft, sonde_symbol_key(name, symbol->size), &stop);
}

/* Functions that share a name get no lines: a handler could not tell them apart. */
static void add_lines_by_symbol(struct draft *draft, const struct symtab *symtab,
				const struct line_starts *starts)
{
	const struct line_start *line = starts->v, *end = line + starts->n;

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++) {
		const char *name = symtab_name(symtab, at);

		while (line + 1 < end && line[1].address <= at->address)
			line++;
		if (symtab_is_code(at) && line->address <= at->address &&
		    !(at->size >> SONDE_KEY_OFFSET_BITS) &&
		    catalog_named(&symtab->catalog, name).count == 1)
			add_lines_of(draft, name, at, line, end);
	}
	vec_sort(&draft->lines, compare_rows);
}

static void add_lines(struct draft *draft, struct object *object)
{
	struct line_starts starts = {};

	object_line_starts(object, &draft->arena, &starts);
	if (object->kind == OBJECT_PROGRAM)
		vec_each_ref(start, &starts)
			add_line(draft, start->address, start);
	else if (starts.n)
		add_lines_by_symbol(draft, object_symtab(object), &starts);
}

static size_t draft_size(const struct draft *draft)
{
	return sizeof(struct sonde_table_message) + draft->strings.len +
	       ((size_t)draft->symbols.n + draft->lines.n) * sizeof(struct sonde_table_row);
}

static void add_message(struct strbuf *message, u32 image, const struct draft *draft)
{
	const struct sonde_table_message head = {
		.header = { ROUND_UP(draft_size(draft), 8), SONDE_MESSAGE_TABLE, 0 },
		.image = image,
		.n_symbols = draft->symbols.n,
		.n_lines = draft->lines.n,
		.strings_size = draft->strings.len,
	};

	strbuf_add(message, &head, sizeof(head));
	strbuf_add(message, draft->symbols.v, head.n_symbols * sizeof(*head.rows));
	strbuf_add(message, draft->lines.v, head.n_lines * sizeof(*head.rows));
	strbuf_add(message, draft->strings.data, draft->strings.len);
	strbuf_repeat(message, '\0', head.header.size - draft_size(draft));
}

void image_compose_table(struct images *images, struct image *image,
			 const struct sonde_image_record *record, struct strbuf *message)
{
	struct object *object = image_object(images, image);
	struct draft draft = {};

	add_string(&draft, "");
	if (object && record->wants & SONDE_WANT_SYMBOLS)
		add_symbols(&draft, object);
	if (object && record->wants & SONDE_WANT_LINES)
		add_lines(&draft, object);
	if (draft_size(&draft) > SONDE_MAX_MESSAGE) {
		log_warning("%s has too many symbols and lines for handlers to look up; "
			    "printed stacks have them",
			    image->name);
		draft.symbols.n = draft.lines.n = 0;
		strbuf_set_len(&draft.strings, 1);
	}
	add_message(message, record->image, &draft);
	strbuf_deinit(&draft.strings);
	arena_deinit(&draft.arena);
}
