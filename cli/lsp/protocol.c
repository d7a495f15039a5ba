// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/protocol.h"

#include <ctype.h>

#include "lib/utf8.h"

#define FILE_SCHEME "file:"

/* The units of UTF-16 in the character that starts with this byte, if one does. */
static unsigned int units_of(char byte)
{
	if (utf8_continues(byte))
		return 0;
	return (unsigned char)byte >= 0xf0 ? 2 : 1;
}

static bool ends_line(const char *at)
{
	return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

size_t position_offset(const char *text, size_t len, struct position position)
{
	size_t at = 0;

	for (; at < len && position.line; at++)
		position.line -= ends_line(text + at);
	for (; at < len && text[at] != '\n' && text[at] != '\r'; at++) {
		if (units_of(text[at]) > position.character)
			break;
		position.character -= units_of(text[at]);
	}
	return at;
}

struct position offset_position(const char *text, size_t offset)
{
	struct position position = {};

	for (const char *at = text; at < text + offset; at++) {
		position.character += units_of(*at);
		if (ends_line(at))
			position = (struct position){ position.line + 1, 0 };
	}
	return position;
}

static bool read_count(const json_t *object, const char *key, uint32_t *count)
{
	const json_t *number = json_object_get(object, key);

	*count = MIN(json_integer_value(number), (json_int_t)UINT32_MAX);
	return json_is_integer(number) && json_integer_value(number) >= 0;
}

int position_from_json(const json_t *json, struct position *position, struct failure *why)
{
	if (read_count(json, "line", &position->line) &&
	    read_count(json, "character", &position->character))
		return 0;
	return fail(why, "a position needs a line and a character, each a number from 0");
}

static json_t *position_json(struct position position)
{
	return json_pack("{sIsI}", "line", (json_int_t)position.line, "character",
			 (json_int_t)position.character);
}

json_t *range_json(struct position start, struct position end)
{
	return json_pack("{soso}", "start", position_json(start), "end", position_json(end));
}

static void add_as_utf8(struct strbuf *out, const char *text, size_t size)
{
	strbuf_add(out, text, size);
	for (size_t at = 0; at < size;) {
		size_t len = text[at] & 0x80 ? utf8_length(text + at, size - at) : 1;

		if (!len)
			out->data[at] = '?';
		at += len ?: 1;
	}
}

json_t *text_json(const char *text)
{
	STRBUF(valid);

	add_as_utf8(&valid, text, strlen(text));
	return json_string(strbuf_str(&valid)) ?: json_string("?");
}

/* A script's comments may hold any byte, and some editors send those as they are. */
json_t *message_parse(struct bytes body, struct failure *why)
{
	json_error_t error;
	json_t *message;
	STRBUF(valid);

	add_as_utf8(&valid, body.data, body.size);
	message =
		json_loadb(strbuf_str(&valid), valid.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
	if (!message)
		failure_set(why, "the message is not JSON: %s", error.text);
	return message;
}

json_t *response_json(json_t *id, json_t *result)
{
	return json_pack("{sssO?so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *error_json(json_t *id, enum error_code code, const char *message)
{
	return json_pack("{sssO?s{siso}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
			 "message", text_json(message));
}

json_t *notification_json(const char *method, json_t *params)
{
	return json_pack("{ssssso}", "jsonrpc", "2.0", "method", method, "params", params);
}

void message_print(json_t *message, struct strbuf *out)
{
	autofree char *text = json_dumps(message, JSON_COMPACT);

	if (!text)
		out_of_memory();
	strbuf_adds(out, text);
	json_decref(message);
}

const char *uri_to_path(struct arena *arena, const char *uri)
{
	STRBUF(path);

	if (!starts_with(uri, FILE_SCHEME "/"))
		return NULL;
	uri += strlen(FILE_SCHEME);
	if (starts_with(uri, "//localhost/"))
		uri += strlen("//localhost");
	else if (starts_with(uri, "///"))
		uri += strlen("//");
	else if (starts_with(uri, "//"))
		return NULL;
	while (*uri) {
		bool escaped = *uri == '%' && isxdigit((unsigned char)uri[1]) &&
			       isxdigit((unsigned char)uri[2]);

		strbuf_addc(&path,
			    escaped ? strtol((char[]){ uri[1], uri[2], 0 }, NULL, 16) : *uri);
		uri += escaped ? strlen("%00") : 1;
	}
	return strbuf_copy(&path, arena);
}

json_t *path_to_uri(const char *path)
{
	autofree char *absolute = realpath(path, NULL);
	STRBUF(uri);

	if (!absolute)
		return NULL;
	strbuf_adds(&uri, FILE_SCHEME "//");
	for (const unsigned char *at = (const unsigned char *)absolute; *at; at++)
		strbuf_addf(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
	return json_string(uri.data);
}
