// SPDX-License-Identifier: GPL-2.0
/*
 * Hands tokens to the grammar, and finds where it can go on after an error. That takes the brackets
 * and the layout into account, which bison's own way of dropping tokens does not.
 */
#include "lang/parser.h"

static int paren_change(const struct token *token)
{
	if (token->kind == '(' || token->kind == '[')
		return 1;
	return token->kind == ')' || token->kind == ']' ? -1 : 0;
}

static int brace_change(const struct token *token)
{
	if (token->kind == '{')
		return 1;
	return token->kind == '}' ? -1 : 0;
}

/* Notes a token that the grammar has accepted. */
static void consume(struct parser *p, const struct token *token)
{
	int change = paren_change(token) + brace_change(token);

	if (change > 0 || token->kind == T_GROUP_OPEN) {
		vec_push(p->arena, &p->open, token);
	} else if (change < 0 || token->kind == T_GROUP_CLOSE) {
		p->open.n--;
	} else if (token_starts_declaration(token)) {
		p->declaration = token;
		p->troubled = false;
	}
}

const struct token *next_token(struct parser *p)
{
	static const struct token brace = { .kind = '}', .text = "}", .size = 1 };
	static const struct token end = { .kind = T_END };

	if (p->current)
		consume(p, p->current);
	if (p->owes_brace)
		p->current = &brace;
	else if (p->in->stopped)
		p->current = &end;
	else
		p->current = p->next++;
	p->owes_brace = false;
	return p->current;
}

static bool block_closes_after(const struct parser *p, const struct token *token)
{
	int depth = 0;

	vec_each(open, &p->open)
		depth += open->kind == '{';
	for (; token->kind != T_END && depth; token++)
		depth += brace_change(token);
	return !depth;
}

bool lacks_brace(const struct parser *p)
{
	const struct token *token = p->current;

	return (token->kind == T_END || token_starts_declaration(token)) &&
	       !block_closes_after(p, token);
}

/* If the parentheses that are open at a token do close in this block, steps past them. */
static const struct token *skip_parens(const struct token *from, int depth)
{
	const struct token *token = from;

	for (; depth > 0; token++) {
		if (token->kind == T_END || brace_change(token) || token_starts_declaration(token))
			return from;
		depth += paren_change(token);
	}
	return token;
}

static bool is_kind(const struct token *token, const int *kinds)
{
	while (*kinds && *kinds != token->kind)
		kinds++;
	return *kinds;
}

/* Errs toward skipping more: a statement missed is better than an error made up. */
static bool starts_statement(const struct parser *p, const struct token *token)
{
	static const int starts[] = { T_NAME,	T_TARGET, T_IF,	   T_FOR,      T_FOREACH,
				      T_WHILE,	T_TRY,	  T_BREAK, T_CONTINUE, T_NEXT,
				      T_RETURN, T_DELETE, 0 };
	/* These will be an error of their own, so stopping at the current one would never end. */
	static const int bad_starts[] = { T_JUNK, T_AT_NAME, T_TYPE, 0 };
	static const int ends[] = { T_NAME, T_TARGET,  T_NUMBER, T_STRING, T_STEP,
				    T_JUNK, T_AT_NAME, T_BREAK,	 T_NEXT,   T_CONTINUE,
				    ')',    ']',       '}',	 0 };

	if (!is_kind(token, starts) && (token == p->current || !is_kind(token, bad_starts)))
		return false;
	if (token[-1].kind == ';')
		return token > p->current;
	return token->starts_line && is_kind(token - 1, ends);
}

/* Returns the next statement, the block's '}', or a token that shows the block to be unclosed. */
static const struct token *find_statement(struct parser *p, int open_parens)
{
	const struct token *token = skip_parens(p->current, open_parens);
	bool closes = block_closes_after(p, token);
	int braces = 0, parens = 0;

	for (;; token++) {
		if (token->kind == T_END || (token_starts_declaration(token) && !closes))
			return token;
		if (!braces && token->kind == '}')
			return token;
		if (!braces && !parens && starts_statement(p, token))
			return token;
		braces += brace_change(token);
		parens = brace_change(token) ? 0 : MAX(parens + paren_change(token), 0);
	}
}

void resume_at_statement(struct parser *p)
{
	int open_parens = 0;

	for (; vec_last(&p->open)->kind != '{'; p->open.n--)
		open_parens++;
	if (!p->in->stopped)
		p->next =
			p->current == p->unclosed_at ? p->current : find_statement(p, open_parens);
	p->owes_brace =
		p->in->stopped || p->next->kind == T_END || token_starts_declaration(p->next);
	if (p->owes_brace)
		p->unclosed_at = p->next;
	p->current = NULL;
}

void resume_at_declaration(struct parser *p)
{
	if (!p->in->stopped) {
		p->next = p->current;
		while (p->next->kind != T_END && !token_starts_declaration(p->next))
			p->next++;
	}
	p->open.n = 0;
	p->current = NULL;
}
