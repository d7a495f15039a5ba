/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The values of the Language Server Protocol. A function that is given a json_t to build on takes
 * over the caller's reference.
 */
#ifndef SONDE_CLI_LSP_PROTOCOL_H
#define SONDE_CLI_LSP_PROTOCOL_H

#include <jansson.h>

#include "lib/failure.h"
#include "lib/strbuf.h"

enum error_code {
	ERROR_PARSE = -32700,
	ERROR_INVALID_REQUEST = -32600,
	ERROR_UNKNOWN_METHOD = -32601,
	ERROR_INVALID_PARAMS = -32602,
	ERROR_INTERNAL = -32603,
	ERROR_NOT_INITIALIZED = -32002,
	ERROR_CANCELLED = -32800,
};

/* Both count from 0. Lines end in LF, CRLF or CR, and characters are units of UTF-16. */
struct position {
	uint32_t line, character;
};

/* A position beyond the end of its line, or of the text, stands for that end. */
size_t position_offset(const char *text, size_t len, struct position position);
struct position offset_position(const char *text, size_t offset);

int position_from_json(const json_t *json, struct position *position, struct failure *why);
json_t *range_json(struct position start, struct position end);

/* Both take each byte that is not UTF-8 for a question mark. */
json_t *text_json(const char *text);
json_t *message_parse(struct bytes body, struct failure *why);

/* These two only borrow the id, which may be NULL. */
json_t *response_json(json_t *id, json_t *result);
json_t *error_json(json_t *id, enum error_code code, const char *message);
json_t *notification_json(const char *method, json_t *params);
void message_print(json_t *message, struct strbuf *out);

/* Returns NULL for what is no file of this machine. */
const char *uri_to_path(struct arena *arena, const char *uri);
/* Returns NULL if there is no such file. */
json_t *path_to_uri(const char *path);

#endif
