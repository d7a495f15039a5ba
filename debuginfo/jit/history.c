// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/jit/history.h"

#include <inttypes.h>
#include <stdio.h>

#define PAGE_SHIFT 12
#define MAX_SEARCH 65536 /* tenants of one page */

struct tenant {
	struct generated_code *code;
	const struct tenant *older;
};

struct page {
	char key[sizeof("0123456789abcdef")];
	const struct tenant *newest;
};

void history_deinit(struct code_history *history)
{
	arena_deinit(&history->arena);
	*history = (struct code_history){};
}

void history_make_room(struct code_history *history)
{
	if (history->arena.used < (size_t)MAX_HISTORY_MIB << 20)
		return;
	history_deinit(history);
	history->has_forgotten = true;
}

const char *history_text(struct code_history *history, const char *text)
{
	char *own = table_get(&history->texts, text);

	if (!own) {
		own = arena_strdup(&history->arena, text);
		table_set(&history->arena, &history->texts, own, own);
	}
	return own;
}

/* Leaves the key in a blank page. */
static struct page *find_page(const struct code_history *history, uint64_t number,
			      struct page *blank)
{
	*blank = (struct page){};
	snprintf(blank->key, sizeof(blank->key), "%" PRIx64, number);
	return table_get(&history->pages, blank->key) ?: blank;
}

void history_add(struct code_history *history, struct generated_code code)
{
	const uint64_t last = (code.start + code.size - 1) >> PAGE_SHIFT;
	struct arena *arena = &history->arena;

	code.gone = NEVER;
	code.listed = code.born.to;
	code.next = history->code;
	history->code = arena_memdup(arena, &code, sizeof(code));
	for (uint64_t number = code.start >> PAGE_SHIFT; code.size && number <= last; number++) {
		struct page blank, *page = find_page(history, number, &blank);
		const struct tenant tenant = { history->code, page->newest };

		if (page == &blank) {
			page = arena_memdup(arena, &blank, sizeof(blank));
			table_set(arena, &history->pages, page->key, page);
		}
		page->newest = arena_memdup(arena, &tenant, sizeof(tenant));
	}
}

struct search {
	uint64_t address;
	const struct tenant *next;
	uint32_t left;
};

static struct search search_at(const struct code_history *history, uint64_t address)
{
	struct page blank;

	return (struct search){ address, find_page(history, address >> PAGE_SHIFT, &blank)->newest,
				MAX_SEARCH };
}

static struct generated_code *next_older(struct search *search)
{
	while (search->next && search->left) {
		struct generated_code *code = search->next->code;

		search->next = search->next->older;
		search->left--;
		if (search->address - code->start < code->size)
			return code;
	}
	return NULL;
}

struct generated_code *history_newest(const struct code_history *history, uint64_t start)
{
	struct search search = search_at(history, start);
	struct generated_code *code = next_older(&search);

	return code && code->start == start && code->gone == NEVER ? code : NULL;
}

void history_sweep(struct code_history *history, struct period period)
{
	for (struct generated_code **link = &history->code, *code; (code = *link);) {
		if (code->listed < period.from) {
			code->gone = MIN(code->gone, period.to);
			*link = code->next;
		} else {
			link = &code->next;
		}
	}
}

struct code_found history_find(const struct code_history *history, uint64_t address,
			       struct period when)
{
	struct search search = search_at(history, address);
	const struct generated_code *code;
	struct code_found found = {};

	while ((code = next_older(&search))) {
		if (code->born.from > when.to) {
			found.is_later_ambiguous =
				found.later && found.later->born.to == code->born.to &&
				(found.is_later_ambiguous || found.later->name != code->name);
			found.later = code;
			continue;
		}
		if (code->gone > when.from) {
			found.code = found.code ?: code;
			found.is_ambiguous |= found.code->name != code->name;
		}
		if (code->born.to <= when.from)
			break;
	}
	return found;
}

const struct code_line *code_line_at(const struct generated_code *code, uint64_t address)
{
	uint32_t count =
		COUNT_PASSING(i, code->lines.n, code->lines.v[i].offset <= address - code->start);

	return count ? &code->lines.v[count - 1] : NULL;
}
