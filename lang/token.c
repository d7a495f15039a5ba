// SPDX-License-Identifier: GPL-2.0
#include "lang/token.h"

#define MAX_QUOTED_BYTES 60

void tokens_deinit(struct tokens *tokens)
{
	free(tokens->v);
}

struct token *tokens_push(struct input *in, struct tokens *tokens, const struct token *token)
{
	if (tokens->n == MAX_TOKENS) {
		input_stop(in, token->loc,
			   "move part of it to a tapset, and name its folder with -I",
			   "the script is longer than %d tokens", MAX_TOKENS);
		return NULL;
	}
	if (tokens->n == tokens->cap) {
		tokens->cap = tokens->cap ? tokens->cap * 2 : 1024;
		tokens->v = xrealloc(tokens->v, tokens->cap * sizeof(*token));
	}
	tokens->v[tokens->n] = *token;
	return &tokens->v[tokens->n++];
}

bool token_is_keyword(const struct token *token)
{
	return token->kind >= T_PROBE && token->kind <= T_TYPE;
}

bool token_starts_declaration(const struct token *token)
{
	return token->kind >= T_PROBE && token->kind <= T_PRIVATE;
}

const char *token_describe(struct input *in, const struct token *token)
{
	if (!token || token->kind == T_END)
		return "the end of the file";
	if (token->kind == T_STRING)
		return "a string";
	if (token->kind == T_EMBEDDED)
		return "embedded C";
	return arena_printf(in->arena, "'%.*s%s'", (int)MIN(token->size, MAX_QUOTED_BYTES),
			    token->text, token->size > MAX_QUOTED_BYTES ? "..." : "");
}

void token_spoil(struct input *in, struct token *token, const char *remedy, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	token->text = arena_vprintf(in->arena, format, args);
	va_end(args);
	token->kind = T_JUNK;
	token->size = 0;
	token->remedy = remedy;
}

void report_junk(struct input *in, const struct token *junk)
{
	input_error(in, junk->loc, junk->remedy, "%s", junk->text);
}

int report_unclosed(struct input *in, struct span from_open, const char *remedy)
{
	for (const struct token *token = from_open.at; token < from_open.end; token++)
		if (token->unclosed)
			return input_error(in, token->loc, token->remedy, "%s", token->text);
	return input_error(in, from_open.at->loc, remedy, "this '%%(' is never closed");
}

int input_error(struct input *in, struct loc loc, const char *remedy, const char *format, ...)
{
	autofree char *cause = NULL;
	va_list args;

	if (in->stopped) {
		in->diag->dropping = true;
		return -1;
	}
	va_start(args, format);
	cause = xvasprintf(format, args);
	va_end(args);
	diag_error(in->diag, loc, "%s", cause);
	if (remedy)
		diag_help(in->diag, "%s", remedy);
	in->stopped = ++in->errors > MAX_DIAGNOSTICS;
	return -1;
}

int input_charge(struct input *in, struct loc loc, size_t bytes)
{
	in->expanded += bytes;
	if (in->expanded <= MAX_EXPANSION)
		return 0;
	return input_stop(in, loc, "use a function for code that is repeated",
			  "macros and arguments expand to more than %zu MiB of text",
			  MAX_EXPANSION >> 20);
}
