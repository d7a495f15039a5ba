// SPDX-License-Identifier: GPL-2.0
#include "lang/source.h"

#include <errno.h>
#include <unistd.h>

#include "lib/utf8.h"
#include "lib/file.h"

#define MILESTONE_BYTES 256
/* An excerpt shows this many bytes of a long line, starting a little before the place. */
#define WINDOW_BYTES 160
#define WINDOW_LEAD 60
#define TAB_WIDTH 8

static int too_large(const char *name, struct failure *why)
{
	failure_set(why, "'%s' is larger than %zu MiB, the limit for a script", name,
		    MAX_SOURCE_SIZE >> 20);
	return remedy(why, "check that this is the file you meant");
}

static bool has_prefix(const char *text, size_t len, const char *prefix)
{
	return len >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

static bool is_utf16(const char *text, size_t len)
{
	if (has_prefix(text, len, "\xff\xfe") || has_prefix(text, len, "\xfe\xff"))
		return true;
	/* Without a mark, ASCII shows as a NUL in every other byte. */
	return len >= 4 && !text[0] == !text[2] && !text[1] == !text[3] && !text[0] != !text[1];
}

static int check_text(const char *name, const char *text, size_t len, struct failure *why)
{
	const char *nul = len ? memchr(text, '\0', len) : NULL;
	unsigned int line = 1;

	if (len > MAX_SOURCE_SIZE)
		return too_large(name, why);
	if (is_utf16(text, len)) {
		failure_set(why, "'%s' is encoded in UTF-16", name);
		return remedy(why,
			      "save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'");
	}
	if (!nul)
		return 0;
	for (const char *at = text; at < nul; at++)
		line += *at == '\n';
	failure_set(why, "'%s' is not text: it has a NUL byte on line %u", name, line);
	return remedy(why, "check that this is the file you meant");
}

/* Turns CRLF and a lone CR into LF, in place. Returns the new length. */
static size_t unify_line_ends(char *text, size_t len)
{
	char *to = memchr(text, '\r', len);

	if (!to)
		return len;
	for (const char *from = to; *from; from++) {
		if (*from != '\r')
			*to++ = *from;
		else if (from[1] != '\n')
			*to++ = '\n';
	}
	*to = '\0';
	return to - text;
}

struct source *source_create(struct arena *arena, const char *name, const char *text, size_t len,
			     enum origin origin, struct failure *why)
{
	static const char mark[] = "\xef\xbb\xbf";
	struct source *source;
	char *copy;

	if (check_text(name, text, len, why))
		return NULL;
	if (has_prefix(text, len, mark)) {
		text += strlen(mark);
		len -= strlen(mark);
	}
	copy = arena_strndup(arena, text, len);
	source = arena_new(arena, struct source);
	source->name = arena_strdup(arena, name);
	source->len = unify_line_ends(copy, len);
	source->text = copy;
	source->origin = origin;
	return source;
}

struct source *source_read(struct arena *arena, const char *path, enum origin origin,
			   struct failure *why)
{
	bool piped = streq(path, "-");
	const char *name = piped ? "<input>" : path;
	STRBUF(text);

	if (!(piped ? read_all(STDIN_FILENO, &text, MAX_SOURCE_SIZE) :
		      file_read(path, &text, MAX_SOURCE_SIZE)))
		return source_create(arena, name, strbuf_str(&text), text.len, origin, why);
	if (errno == EFBIG)
		too_large(name, why);
	else
		failure_set_errno(why, "cannot read '%s'", name);
	return NULL;
}

static void index_source(struct arena *arena, struct source *source)
{
	uint32_t lines = 1, characters = 0;

	for (size_t i = 0; i < source->len; i++)
		lines += source->text[i] == '\n';
	source->lines = arena_array(arena, uint32_t, lines);
	source->milestones = arena_array(arena, uint32_t, source->len / MILESTONE_BYTES + 1);
	source->n_lines = 1;
	for (size_t i = 0; i <= source->len; i++) {
		if (i % MILESTONE_BYTES == 0)
			source->milestones[i / MILESTONE_BYTES] = characters;
		characters += !utf8_continues(source->text[i]);
		if (source->text[i] == '\n')
			source->lines[source->n_lines++] = i + 1;
	}
}

/* Takes constant time, so that a script written on one line costs no more than any other. */
static uint32_t characters_before(const struct source *source, uint32_t offset)
{
	uint32_t count = source->milestones[offset / MILESTONE_BYTES];

	for (uint32_t i = offset - offset % MILESTONE_BYTES; i < offset; i++)
		count += !utf8_continues(source->text[i]);
	return count;
}

void loc_position(struct arena *arena, struct loc loc, uint32_t *line, uint32_t *column)
{
	struct source *source = loc.source;

	*line = *column = 0;
	if (!source)
		return;
	if (!source->lines)
		index_source(arena, source);
	*line = COUNT_PASSING(i, source->n_lines, source->lines[i] <= loc.offset);
	*column = 1 + characters_before(source, loc.offset) -
		  characters_before(source, source->lines[*line - 1]);
}

struct window {
	const char *start, *end;
	bool cut_before, cut_after;
};

static struct window window_around(const char *line, const char *place)
{
	const char *line_end = strchrnul(place, '\n');
	struct window window = { line, line_end, false, false };

	if (line_end - line <= WINDOW_BYTES)
		return window;
	if (place - line > WINDOW_LEAD) {
		window.start = place - WINDOW_LEAD;
		window.cut_before = true;
		while (window.start < place && utf8_continues(*window.start))
			window.start++;
	}
	if (line_end - window.start > WINDOW_BYTES) {
		window.end = window.start + WINDOW_BYTES;
		window.cut_after = true;
	}
	return window;
}

/* Shows the character at *text, which falls in the given column. Returns its width. */
static size_t show_character(struct strbuf *out, const char **text, size_t column)
{
	size_t width = TAB_WIDTH - column % TAB_WIDTH;

	if (**text != '\t')
		return utf8_show(out, text);
	strbuf_repeat(out, ' ', width);
	++*text;
	return width;
}

void loc_excerpt(struct arena *arena, struct loc loc, struct strbuf *out)
{
	size_t before, marked = 0;
	uint32_t line, column;
	struct window window;
	const char *place;
	size_t margin;

	if (!loc.source)
		return;
	loc_position(arena, loc, &line, &column);
	place = loc.source->text + loc.offset;
	window = window_around(loc.source->text + loc.source->lines[line - 1], place);

	margin = out->len;
	strbuf_addf(out, "%5u", line);
	margin = out->len - margin;
	strbuf_adds(out, window.cut_before ? " | ..." : " | ");
	before = window.cut_before ? strlen("...") : 0;
	for (const char *at = window.start; at < window.end;) {
		if (at < place)
			before += show_character(out, &at, before);
		else if (at < place + loc.len)
			marked += show_character(out, &at, before + marked);
		else
			show_character(out, &at, TAB_WIDTH - 1);
	}
	strbuf_adds(out, window.cut_after ? "...\n" : "\n");

	strbuf_repeat(out, ' ', margin);
	strbuf_adds(out, " | ");
	strbuf_repeat(out, ' ', before);
	strbuf_addc(out, '^');
	strbuf_repeat(out, '~', marked ? marked - 1 : 0);
	strbuf_addc(out, '\n');
}
