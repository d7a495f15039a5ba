/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tokens, and the stages that a file's tokens pass through on their way to the grammar: the lexer,
 * macros, conditionals and words.
 *
 * A fault in a token is not reported at once, since a conditional may yet discard it. It travels
 * on as a T_JUNK, which no rule of the grammar accepts.
 */
#ifndef SONDE_LANG_TOKEN_H
#define SONDE_LANG_TOKEN_H

#include "lang/grammar.h"
#include "lang/parse.h"

struct token {
	uint16_t kind; /* a character, or one of the grammar's T_ names */
	uint8_t op;    /* an operator's enum op, or a T_AT's enum at */
	bool spaced : 1;
	bool starts_line : 1;
	bool unclosed : 1; /* junk that has swallowed whatever followed it */
	uint32_t size;	   /* of the text */
	/* A string's value, junk's cause, else the spelling. That of punctuation has no NUL. */
	const char *text;
	union {
		int64_t number;
		const char *remedy; /* for junk; may be NULL */
	};
	struct loc loc;
};

/* On the heap, since the tree outlives them. */
struct tokens {
	struct token *v;
	uint32_t n, cap;
};

#define TOKENS(name) struct tokens name __cleanup(tokens_deinit) = {}

/* A run of tokens that something else owns. */
struct span {
	const struct token *at, *end;
};

/* What the stages share while they work on one file. */
struct input {
	struct lang *lang;
	struct arena *arena;
	struct diag *diag;
	struct source *source;
	struct table macros; /* the file's own */
	size_t expanded;     /* counts toward MAX_EXPANSION */
	unsigned int errors; /* unlike the diag's, includes repeats */
	bool stopped;	     /* a limit was passed; no more work is done */
};

/* token.c */
void tokens_deinit(struct tokens *tokens);
/* Returns the copy, or NULL past MAX_TOKENS. */
struct token *tokens_push(struct input *in, struct tokens *tokens, const struct token *token);
bool token_is_keyword(const struct token *token);
bool token_starts_declaration(const struct token *token);
/* For "found ...". NULL stands for the end of the file. */
const char *token_describe(struct input *in, const struct token *token);
void token_spoil(struct input *in, struct token *token, const char *remedy, const char *format, ...)
	__printf(4, 5);
void report_junk(struct input *in, const struct token *junk);
/* Reports a %( that lacks its %), or else the junk that is the likelier cause. Returns -1. */
int report_unclosed(struct input *in, struct span from_open, const char *remedy);
/* Reports an error, with a remedy unless that is NULL. Returns -1. */
int input_error(struct input *in, struct loc loc, const char *remedy, const char *format, ...)
	__printf(4, 5);
/* The same for a limit, which ends the work on the file. */
#define input_stop(in, ...) (input_error(in, __VA_ARGS__), (in)->stopped = true, failed())
/* Accounts for text that macros or arguments stand for. Fails past MAX_EXPANSION. */
int input_charge(struct input *in, struct loc loc, size_t bytes);

/* literal.c: each turns a token's spelling into its value, or the token into junk. */
void read_number(struct input *in, struct token *token);
void read_string(struct input *in, struct token *token);
void read_stray(struct input *in, struct token *token);

/* lexer.l */
void lex(struct input *in, struct tokens *out);

/* macro.c */
void expand_macros(struct input *in, const struct tokens *tokens, struct tokens *out);
void define_library_macros(struct input *in, const struct tokens *tokens);
/* Steps past the %( that starts a span and its %). Fails at the span's end if there is none. */
int skip_group(struct span *span);

/* condition.c */
void resolve_conditionals(struct input *in, struct tokens *tokens);

/* words.c */
void form_words(struct input *in, struct tokens *tokens);

#endif
