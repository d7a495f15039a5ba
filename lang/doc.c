// SPDX-License-Identifier: GPL-2.0
#include "lang/doc.h"

#include <ctype.h>

#define BLANKS " \t"

static const char *trimmed(struct arena *arena, const char *text, size_t len)
{
	for (; len && isspace((unsigned char)*text); len--)
		text++;
	while (len && isspace((unsigned char)text[len - 1]))
		len--;
	return arena_strndup(arena, text, len);
}

static const char *next_line(const char *text)
{
	text += strcspn(text, "\n");
	return text + !!*text;
}

static const char *after_word(const char *text, const char *word)
{
	return starts_with(text, word) ? text + strlen(word) : text;
}

static void read_title(struct arena *arena, const char *line, struct doc *doc)
{
	const char *dash = strstr(line, " - ");
	char *names;

	/* This is how tapsets that were written for SystemTap start. */
	line = after_word(after_word(after_word(line, "sfunction "), "function "), "probe ");
	names = arena_strndup(arena, line,
			      dash && dash > line ? (size_t)(dash - line) : strlen(line));
	for (const char *name; (name = strsep(&names, ","));)
		vec_push(arena, &doc->names, trimmed(arena, name, strlen(name)));
	doc->summary = dash ? dash + strlen(" - ") : "";
}

static void read_line(struct arena *arena, const char *line, struct doc *doc)
{
	const char *colon = strchr(line, ':');

	if (!doc->summary) {
		if (*line)
			read_title(arena, line, doc);
	} else if (!doc->lines.n && *line == '@' && colon && colon[1] == ' ') {
		vec_push(arena, &doc->items,
			 { trimmed(arena, line + 1, colon - line - 1), colon + 2 });
	} else if (!doc->lines.n && *line) {
		const char **last = doc->items.n ? &vec_last(&doc->items).meaning : &doc->summary;

		*last = arena_printf(arena, "%s %s", *last, line + strspn(line, BLANKS));
	} else if (*line || !doc->lines.n || *vec_last(&doc->lines)) {
		vec_push(arena, &doc->lines, line);
	}
}

static void read_comment(struct arena *arena, char *text, struct doc *doc)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		line += strspn(line, BLANKS);
		line += *line == '*';
		line += *line == ' ';
		read_line(arena, line, doc);
	}
	while (doc->lines.n && !*vec_last(&doc->lines))
		doc->lines.n--;
}

/* The declarations up to the next doc comment, if they are of one of the names. */
static void read_forms(struct arena *arena, const char *text, struct doc *doc)
{
	static const char *const keywords[] = { "function ", "probe ", "@define ", "global " };

	for (; *text && !starts_with(text, "/**"); text = next_line(text)) {
		const char *name = text;
		size_t len;

		for (size_t i = 0; i < ARRAY_SIZE(keywords) && name == text; i++)
			name = after_word(text, keywords[i]);
		len = strcspn(name, ":( \t\n=[,");
		vec_each(known, &doc->names) {
			const char *bare = after_word(known, "@");

			if (name != text && strlen(bare) == len && starts_with(name, bare))
				vec_push(arena, &doc->forms,
					 trimmed(arena, text, strcspn(text, "{=+%\n")));
		}
	}
}

void read_docs(struct arena *arena, const struct source *source, struct docs *docs)
{
	for (const char *text = source->text; *text; text = next_line(text)) {
		const char *end = starts_with(text, "/**") ? strstr(text + 3, "*/") : NULL;
		struct doc doc = {};

		if (!end)
			continue;
		read_comment(arena, arena_strndup(arena, text + 3, end - text - 3), &doc);
		text = end;
		read_forms(arena, next_line(text), &doc);
		if (doc.summary)
			vec_push(arena, docs, doc);
	}
}

const char *read_headline(struct arena *arena, const struct source *source)
{
	for (const char *text = source->text; *text == '#' || starts_with(text, "//");
	     text = next_line(text)) {
		const char *line = text + strspn(text, "#/");

		line = trimmed(arena, line, strcspn(line, "\n"));
		if (*line && !starts_with(line, "SPDX") && *line != '!')
			return line;
	}
	return "";
}
