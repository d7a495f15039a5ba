// SPDX-License-Identifier: GPL-2.0
/*
 * Settles what depends on a token's neighbours, so that the grammar need not: adjacent strings are
 * one, a keyword after -> is a name, and a probe point is made of words that may hold anything.
 */
#include "lang/token.h"

struct words {
	struct input *in;
	struct span span;
	int previous;		/* the kind of the last token */
	bool in_points;		/* between `probe` and its body */
	unsigned int parens;	/* open there */
	unsigned int groups;	/* likewise */
	unsigned int row_depth; /* in the arguments of @row or @report: 1 + the open parentheses */
	bool defines_elif;
	bool after_member;	 /* or after an element of one */
	uint64_t member_indexes; /* a bit for each open [, set if a member is before it */
};

static int next_kind(const struct words *words)
{
	return words->span.at < words->span.end ? words->span.at->kind : T_END;
}

static bool is_word_part(const struct token *token)
{
	return token->kind == T_NAME || token->kind == '*' || token_is_keyword(token);
}

static bool continues_word(const struct token *token)
{
	return is_word_part(token) && !token->spaced;
}

static bool continues_string(const struct token *token)
{
	return token->kind == T_STRING;
}

static void glue(struct words *words, struct token *token, bool (*continues)(const struct token *))
{
	STRBUF(text);

	strbuf_add(&text, token->text, token->size);
	while (words->span.at < words->span.end && continues(words->span.at)) {
		const struct token *part = words->span.at++;

		strbuf_add(&text, part->text, part->size);
		if (part->loc.offset == token->loc.offset + token->loc.len)
			token->loc.len += part->loc.len;
	}
	token->text = strbuf_copy(&text, words->in->arena);
	token->size = text.len;
}

static void name_operator(struct token *token)
{
	static const enum at operators[] = {
#define AT(name, ...) AT_##name,
#include "lang/operators.def"
#undef AT
	};

	if (streq(token->text, "@console"))
		token->kind = T_CONSOLE;
	for (size_t i = 0; i < ARRAY_SIZE(operators) && token->kind == T_AT_NAME; i++) {
		if (streq(token->text + 1, at_spelling(operators[i]))) {
			token->kind = T_AT;
			token->op = operators[i];
		}
	}
}

/* `elif (x) { ... }` would pass for a call and a block. */
static void catch_elif(struct words *words, struct token *token)
{
	const char *name = token->text;

	if (name[0] != 'e' ||
	    !(streq(name, "elif") || streq(name, "elsif") || streq(name, "elseif")))
		return;
	if (words->previous == T_FUNCTION)
		words->defines_elif = true;
	if (!words->defines_elif && next_kind(words) == '(')
		token_spoil(words->in, token, "write 'else if'", "there is no '%s'", name);
}

static bool awaits_component(const struct words *words)
{
	int kind = words->previous;

	return kind == T_PROBE || kind == '.' || kind == ',' || kind == '=' ||
	       kind == T_ADD_ASSIGN || kind == T_GROUP_OPEN;
}

/* Tells the body in `probe { ... }`, which lacks its points, from a group: nothing follows it. */
static bool opens_body(const struct words *words)
{
	const struct token *token = words->span.at, *end = words->span.end;

	if (words->groups)
		return false;
	for (int depth = 1; depth; token++) {
		if (token == end || token->kind == T_PROBE)
			return false;
		depth += (token->kind == '{') - (token->kind == '}');
	}
	return token == end || token_starts_declaration(token);
}

static void settle_in_points(struct words *words, struct token *token)
{
	if (awaits_component(words) && is_word_part(token)) {
		glue(words, token, continues_word);
		token->kind = T_WORD;
	} else if (token->kind == '{' && awaits_component(words) && !opens_body(words)) {
		token->kind = T_GROUP_OPEN;
		words->groups++;
	} else if (token->kind == '}' && words->groups) {
		token->kind = T_GROUP_CLOSE;
		words->groups--;
	}
}

static void track_points(struct words *words, const struct token *token)
{
	if (token->kind == '(') {
		words->parens++;
	} else if (token->kind == ')' && words->parens) {
		words->parens--;
	} else if (token->kind == '{' || token_starts_declaration(token)) {
		words->in_points = token->kind == T_PROBE;
		words->parens = words->groups = 0;
	}
}

/* A point that lacks its `probe`, such as kernel.function, must not seem to start a function. */
static bool is_keyword_as_name(const struct words *words, const struct token *token)
{
	if (words->row_depth && next_kind(words) == '=')
		return token_is_keyword(token);
	if (words->previous == '.')
		return token_starts_declaration(token) && !token->spaced;
	return words->previous == T_ARROW && token_is_keyword(token);
}

/*
 * A member is never a string, so the dot in `$file->f_path.dentry` can only mean what it
 * does in C.
 */
static void track_members(struct words *words, struct token *token)
{
	bool after_member = words->after_member;

	if (token->kind == '.' && after_member && !token->spaced && next_kind(words) != T_END &&
	    !words->span.at->spaced &&
	    (next_kind(words) == T_NAME || token_is_keyword(words->span.at)))
		token->kind = T_ARROW;
	words->after_member =
		token->kind == T_NAME && words->previous == T_ARROW && !ends_with(token->text, "$");
	if (token->kind == '[') {
		words->member_indexes = words->member_indexes << 1 | after_member;
	} else if (token->kind == ']') {
		words->after_member = words->member_indexes & 1;
		words->member_indexes >>= 1;
	}
}

static void track_rows(struct words *words, const struct token *token)
{
	if (token->kind == T_AT && (token->op == AT_ROW || token->op == AT_REPORT))
		words->row_depth += !words->row_depth;
	else if (token->kind == '(' && words->row_depth)
		words->row_depth++;
	else if (token->kind == ')' && words->row_depth > 2)
		words->row_depth--;
	else if (token->kind == ')' || token->kind == '}')
		words->row_depth = 0;
}

static void settle(struct words *words, struct token *token)
{
	if (words->in_points && !words->parens)
		settle_in_points(words, token);
	if (token->kind == T_STRING && next_kind(words) == T_STRING)
		glue(words, token, continues_string);
	else if (token->kind == T_AT_NAME)
		name_operator(token);
	else if (is_keyword_as_name(words, token))
		token->kind = T_NAME;
	else if (token->kind == T_NAME)
		catch_elif(words, token);
	track_points(words, token);
	track_members(words, token);
	track_rows(words, token);
	words->previous = token->kind;
}

void form_words(struct input *in, struct tokens *tokens)
{
	struct words words = { .in = in };
	struct token *kept = tokens->v;

	if (!tokens->n)
		return;
	words.span = (struct span){ tokens->v, tokens->v + tokens->n };
	while (words.span.at < words.span.end) {
		*kept = *words.span.at++;
		settle(&words, kept++);
	}
	tokens->n = kept - tokens->v;
}
