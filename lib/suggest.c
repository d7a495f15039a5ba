// SPDX-License-Identifier: GPL-2.0
#include "lib/suggest.h"

#include <ctype.h>
#include <limits.h>

#include "lib/strbuf.h"

#define MAX_NAME 96
#define MAX_EDITS 4

/* Counts insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static unsigned int edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	unsigned int rows[3][MAX_NAME + 1] = {};

	for (size_t j = 0; j <= b_len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_len; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i - 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_len; j++) {
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);

			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

/* Returns UINT_MAX for a candidate that is too far off to be what was meant. */
static unsigned int distance(const char *wanted, const char *candidate)
{
	size_t len = strlen(wanted), other = strlen(candidate);
	size_t gap = MAX(len, other) - MIN(len, other), allowed = MIN((len + 2) / 3, MAX_EDITS);

	if (len > MAX_NAME || other > MAX_NAME)
		return UINT_MAX;
	if (gap <= allowed) {
		unsigned int edits = edit_distance(wanted, len, candidate, other);

		if (edits <= allowed && edits < MAX(len, other))
			return edits;
	}
	return len > 3 && strstr(candidate, wanted) ? MAX_EDITS + gap : UINT_MAX;
}

static bool is_better(const struct suggestion *a, const struct suggestion *b)
{
	return a->distance != b->distance ? a->distance < b->distance :
					    strcmp(a->name, b->name) < 0;
}

void suggest(struct suggestions *near, const char *candidate)
{
	struct suggestion next = { candidate, distance(near->wanted, candidate) };

	if (next.distance == UINT_MAX || streq(candidate, near->wanted))
		return;
	for (unsigned int i = 0; i < near->count; i++) {
		struct suggestion held = near->best[i];

		if (streq(held.name, next.name))
			return;
		if (is_better(&next, &held)) {
			near->best[i] = next;
			next = held;
		}
	}
	if (near->count < MAX_SUGGESTIONS)
		near->best[near->count++] = next;
}

const char *suggestions_text(const struct suggestions *near, struct arena *arena)
{
	unsigned int count = near->count;
	STRBUF(text);

	if (!count)
		return NULL;
	/* A close match makes the distant ones noise. */
	while (near->best[count - 1].distance > near->best[0].distance + 1)
		count--;
	for (unsigned int i = 0; i < count; i++) {
		const char *joint = i == count - 1 ? " or" : ",";

		strbuf_addf(&text, "%s '%s'", i ? joint : "did you mean", near->best[i].name);
	}
	strbuf_addc(&text, '?');
	return strbuf_copy(&text, arena);
}
