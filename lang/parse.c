// SPDX-License-Identifier: GPL-2.0
#include "lang/parse.h"

#include "lang/parser.h"

static struct input input_start(struct lang *lang, struct source *source)
{
	return (struct input){
		.lang = lang,
		.arena = lang->arena,
		.diag = lang->diag,
		.source = source,
	};
}

void parse_macros(struct lang *lang, struct source *source)
{
	struct input in = input_start(lang, source);
	TOKENS(tokens);

	lex(&in, &tokens);
	resolve_conditionals(&in, &tokens);
	if (!in.errors)
		define_library_macros(&in, &tokens);
}

/* Puts a T_END before the first token and after the last, so that every token has neighbours. */
static void fence(struct input *in, struct tokens *tokens)
{
	struct token end = { .kind = T_END, .loc = { .source = in->source } };

	if (tokens->n)
		end.loc.offset = vec_last(tokens).loc.offset + vec_last(tokens).loc.len;
	tokens->cap = tokens->n + 2;
	tokens->v = xrealloc(tokens->v, tokens->cap * sizeof(end));
	memmove(tokens->v + 1, tokens->v, tokens->n * sizeof(end));
	tokens->n += 2;
	tokens->v[0] = vec_last(tokens) = end;
}

/* An error here leaves tokens that the grammar could only stumble over. */
static int preprocess(struct input *in, struct tokens *tokens)
{
	TOKENS(written);

	lex(in, &written);
	expand_macros(in, &written, tokens);
	if (!in->errors)
		resolve_conditionals(in, tokens);
	return in->errors ? -1 : 0;
}

struct unit *parse_unit(struct lang *lang, struct source *source)
{
	struct input in = input_start(lang, source);
	struct parser parser = { .in = &in, .arena = lang->arena };
	TOKENS(tokens);

	if (preprocess(&in, &tokens) && !lang->keeps_broken)
		return NULL;
	form_words(&in, &tokens);
	fence(&in, &tokens);
	parser.next = tokens.v + 1;
	parser.unit = arena_new(lang->arena, struct unit);
	parser.unit->source = source;
	grammar_parse(&parser);
	return in.errors && !lang->keeps_broken ? NULL : parser.unit;
}
