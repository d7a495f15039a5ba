// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/cursor.h"

#define FILLER "x"

static bool is_word(const struct token *token)
{
	return token->kind == T_NAME || token->kind == T_WORD || token->kind == T_TARGET ||
	       token->kind == T_AT || token->kind == T_AT_NAME || token_is_keyword(token);
}

static bool is_open_string(const struct token *token)
{
	return token->unclosed && token->loc.source->text[token->loc.offset] == '"';
}

static uint32_t end_of(const struct token *token)
{
	const char *text = token->loc.source->text + token->loc.offset;

	return token->loc.offset + (is_open_string(token) ? strcspn(text, "\n") : token->loc.len);
}

/* Just after a word, the cursor counts as being in it. */
static const struct token *token_at(struct span tokens, uint32_t offset)
{
	size_t count = COUNT_PASSING(i, tokens.end - tokens.at, tokens.at[i].loc.offset <= offset);
	const struct token *token = tokens.at + count - 1;

	if (!count || end_of(token) < offset)
		return NULL;
	if (!is_word(token) && is_word(token - 1) && end_of(token - 1) == offset)
		return token - 1;
	return token;
}

static void find_declaration(struct cursor *cursor)
{
	struct span *span = &cursor->declaration;

	*span = (struct span){ cursor->token, cursor->token + 1 };
	while (span->at > cursor->tokens.at && !token_starts_declaration(span->at))
		span->at--;
	while (span->end < cursor->tokens.end && !token_starts_declaration(span->end))
		span->end++;
}

/* What is open at a token, counted from the start of its declaration. */
struct nesting {
	int braces, parens;
	const struct token *paren;
	bool in_points;
	int macro; /* in a @define: 1 + the open %( */
};

static void pass_token(struct nesting *nesting, const struct token *token)
{
	switch (token->kind) {
	case '{':
	case '}':
		nesting->braces = MAX(nesting->braces + (token->kind == '{' ? 1 : -1), 0);
		nesting->parens = 0;
		nesting->in_points = false;
		break;
	case T_PROBE:
		nesting->in_points = true;
		break;
	case T_DEFINE:
		nesting->macro = 1;
		break;
	case T_OPEN:
		nesting->macro += nesting->macro > 0;
		break;
	case T_CLOSE:
		nesting->macro = nesting->macro > 2 ? nesting->macro - 1 : 0;
		break;
	default:
		if (!nesting->parens)
			nesting->paren = token;
		nesting->parens = MAX(nesting->parens + paren_step(token), 0);
	}
}

static enum cursor_kind kind_of(const struct token *token, const struct nesting *nesting)
{
	if (token->kind == T_STRING || is_open_string(token))
		return nesting->in_points && token[-1].kind == '(' && token[-2].kind == T_WORD ?
			       CURSOR_ARGUMENT :
			       CURSOR_NOWHERE;
	if (!is_word(token))
		return CURSOR_NOWHERE;
	if (token->kind == T_AT || token->kind == T_AT_NAME || token[-1].kind == T_DEFINE)
		return CURSOR_AT_NAME;
	if (token->kind == T_TARGET)
		return CURSOR_TARGET;
	if (nesting->in_points && !nesting->parens)
		return CURSOR_COMPONENT;
	return token[-1].kind == T_ARROW ? CURSOR_MEMBER : CURSOR_NAME;
}

static void take_word(struct arena *arena, struct cursor *cursor, uint32_t offset)
{
	const struct token *token = cursor->token;
	struct loc *loc = &cursor->loc;

	*loc = token->loc;
	if (cursor->completes) {
		loc->offset += cursor->kind == CURSOR_ARGUMENT;
		loc->len = offset - loc->offset;
	}
	/* Those at the end of $file$ are an operator. */
	while (!cursor->completes && loc->len > 1 &&
	       loc->source->text[loc->offset + loc->len - 1] == '$')
		loc->len--;
	cursor->word = arena_printf(arena, "%s%.*s", token[-1].kind == T_DEFINE ? "@" : "",
				    loc->len, loc->source->text + loc->offset);
}

void cursor_find(struct analysis *analysis, struct position position, bool completes,
		 struct cursor *cursor)
{
	uint32_t offset = analysis_offset(analysis, position);
	struct nesting nesting = {};

	*cursor = (struct cursor){ .completes = completes, .word = "" };
	if (completes && analysis_insert(analysis, offset, FILLER))
		return;
	cursor->tokens = analysis_tokens(analysis, analysis->source);
	cursor->token = token_at(cursor->tokens, offset);
	if (!cursor->token || (completes && cursor->token[-1].kind == T_DEFINE))
		return;
	find_declaration(cursor);
	for (const struct token *token = cursor->declaration.at; token < cursor->token; token++)
		pass_token(&nesting, token);
	cursor->kind = kind_of(cursor->token, &nesting);
	cursor->paren = nesting.parens ? nesting.paren : NULL;
	cursor->in_code = nesting.braces || nesting.macro || nesting.in_points;
	take_word(analysis->arena, cursor, offset);
}
