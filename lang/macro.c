// SPDX-License-Identifier: GPL-2.0
/* @define, and the expansion of macros, which comes before conditionals are looked at. */
#include "lang/token.h"

struct macro {
	struct loc loc;
	struct strings params; /* these, like the macro's name in a table, are without the @ */
	struct span body;
};

/* A macro that is being expanded. Arguments are expanded where they are used, as the caller's. */
struct call {
	const struct macro *macro;
	const struct call *caller;
	struct loc loc; /* in the file being parsed */
	struct span args[MAX_MACRO_PARAMS];
};

struct expansion {
	struct input *in;
	struct tokens *out;
	unsigned int depth;
	struct loc outermost; /* the use that takes the blame for passing a limit */
	/* The use whose spacing the next token takes, so that `sys_*@name` stays one word. */
	const struct token *use;
};

static bool accept(struct span *span, int kind)
{
	if (span->at == span->end || span->at->kind != kind)
		return false;
	span->at++;
	return true;
}

int skip_group(struct span *span)
{
	for (unsigned int depth = 0; span->at < span->end;) {
		int kind = span->at++->kind;

		depth += kind == T_OPEN;
		if (kind == T_CLOSE && !--depth)
			return 0;
	}
	return -1;
}

static int expected(struct input *in, const struct span *span, const char *what)
{
	const struct token *found = span->at < span->end ? span->at : NULL;

	if (found && found->kind == T_JUNK) {
		report_junk(in, found);
		return -1;
	}
	return input_error(in, (found ?: span->at - 1)->loc,
			   "write @define NAME %( ... %) or @define NAME(A, B) %( ... @A ... %)",
			   "expected %s, found %s", what, token_describe(in, found));
}

static const char *read_name(struct span *span)
{
	if (span->at == span->end || (span->at->kind != T_NAME && !token_is_keyword(span->at)))
		return NULL;
	return span->at++->text;
}

static int read_params(struct input *in, struct span *span, struct macro *macro)
{
	do {
		const char *name = read_name(span);

		if (!name)
			return expected(in, span, "the name of a parameter");
		if (macro->params.n == MAX_MACRO_PARAMS)
			return input_error(in, span->at[-1].loc, NULL,
					   "a macro takes at most %d parameters", MAX_MACRO_PARAMS);
		vec_push(in->arena, &macro->params, name);
	} while (accept(span, ','));
	return accept(span, ')') ? 0 : expected(in, span, "',' or ')'");
}

static int read_body(struct input *in, struct span *span, struct macro *macro)
{
	const struct token *open = span->at;

	if (open == span->end || open->kind != T_OPEN)
		return expected(in, span, "'%(' to start the macro's body");
	if (skip_group(span))
		return report_unclosed(in, (struct span){ open, span->end },
				       "end the macro with %)");
	macro->body = (struct span){ open + 1, span->at - 1 };
	for (const struct token *token = macro->body.at; token < macro->body.end; token++)
		if (token->kind == T_DEFINE)
			return input_error(in, token->loc, "define it before the outer one",
					   "a macro cannot be defined inside another");
	return 0;
}

static int add_macro(struct input *in, struct table *table, const char *name, struct macro *macro)
{
	const struct macro *old = table_get(table, name);
	enum origin origin = macro->loc.source->origin;

	if (old && old->loc.source->origin == origin) {
		input_error(
			in, macro->loc,
			table == &in->macros ?
				"macros are defined before conditionals are decided; to choose between two bodies, put the conditional inside one macro" :
				"rename one of them",
			"macro '@%s' is defined twice", name);
		diag_note(in->diag, old->loc, "the first definition is here");
		return -1;
	}
	/* A user's library goes before ours, in whichever order they are read. */
	if (!old || origin != ORIGIN_SYSTEM)
		table_set(in->arena, table, name, macro);
	return 0;
}

/* Reads what follows @define. The macro's body stays among the span's tokens. */
static int define(struct input *in, struct span *span, struct table *table)
{
	struct macro *macro = arena_new(in->arena, struct macro);
	const char *name = read_name(span);

	if (!name) {
		expected(in, span, "the name of a macro");
		return -1;
	}
	macro->loc = span->at[-1].loc;
	if (accept(span, '(') && read_params(in, span, macro))
		return -1;
	if (read_body(in, span, macro) || add_macro(in, table, name, macro))
		return -1;
	return 0;
}

void define_library_macros(struct input *in, const struct tokens *tokens)
{
	const struct token *kept = arena_memdup(in->arena, tokens->v, tokens->n * sizeof(*kept));
	struct span span = { kept, kept + tokens->n };
	bool in_step = true;

	while (span.at < span.end && !in->stopped) {
		const struct token *token = span.at++;

		if (token->kind == T_DEFINE) {
			in_step = !define(in, &span, &in->lang->macros);
			continue;
		}
		if (in_step && token->kind == T_JUNK)
			report_junk(in, token);
		else if (in_step)
			input_error(in, token->loc,
				    "a .stpm file holds only macros; move the rest to a .stp file",
				    "expected '@define', found %s", token_describe(in, token));
		in_step = false;
	}
}

/* A library's text is blamed on the place in this file that called for it. */
static struct loc locate(const struct input *in, const struct token *token, const struct call *call)
{
	return !call || token->loc.source == in->source ? token->loc : call->loc;
}

static struct token *emit(struct expansion *ex, const struct token *token, const struct call *call)
{
	struct token *copy = tokens_push(ex->in, ex->out, token);

	if (!copy)
		return NULL;
	copy->loc = locate(ex->in, token, call);
	if (ex->use) {
		copy->spaced = ex->use->spaced;
		copy->starts_line = ex->use->starts_line;
		ex->use = NULL;
	}
	return copy;
}

static int nesting_change(int kind)
{
	if (kind == '(' || kind == '[' || kind == '{' || kind == T_OPEN)
		return 1;
	return kind == ')' || kind == ']' || kind == '}' || kind == T_CLOSE ? -1 : 0;
}

/* Reads what follows the '('. Returns the number of arguments, or -1 if they never end. */
static int read_args(struct span *span, struct call *call)
{
	const struct token *start = span->at;
	int count = 0, depth = 0;

	while (span->at < span->end) {
		const struct token *token = span->at++;

		if (depth > 0 || (token->kind != ',' && token->kind != ')')) {
			depth += nesting_change(token->kind);
			continue;
		}
		if (count < MAX_MACRO_PARAMS)
			call->args[count] = (struct span){ start, token };
		count++;
		start = span->at;
		if (token->kind == ')')
			return count;
	}
	return -1;
}

/* Leaves junk in place of a use with the wrong number of arguments. */
static void spoil_use(struct expansion *ex, const struct token *use, const struct call *call,
		      int count)
{
	struct token *junk = emit(ex, use, call->caller);
	const struct strings *params = &call->macro->params;
	STRBUF(remedy);

	strbuf_addf(&remedy, "write %s(", use->text);
	vec_each(param, params)
		strbuf_addf(&remedy, "%s%s", param, param_index + 1 < params->n ? ", " : ")");
	if (!junk || input_charge(ex->in, ex->outermost, remedy.len))
		return;
	if (count < 0)
		token_spoil(ex->in, junk, "end them with ')'",
			    "the arguments of macro '%s' never end", use->text);
	else
		token_spoil(ex->in, junk, strbuf_copy(&remedy, ex->in->arena),
			    "macro '%s' takes %u argument%s, not %d", use->text, params->n,
			    params->n == 1 ? "" : "s", count);
}

static void expand(struct expansion *ex, struct span span, const struct call *call);

static void expand_use(struct expansion *ex, const struct token *use, struct span text,
		       const struct call *call)
{
	ex->use = ex->use ?: use;
	expand(ex, text, call);
	if (ex->use == use)
		ex->use = NULL;
}

static void call_macro(struct expansion *ex, const struct macro *macro, struct span *span,
		       const struct call *caller)
{
	const struct token *use = span->at - 1;
	struct input *in = ex->in;
	struct call call;
	int count = 0;

	call.macro = macro;
	call.caller = caller;
	call.loc = locate(in, use, caller);
	if (!ex->depth)
		ex->outermost = call.loc;
	if (macro->params.n && accept(span, '('))
		count = read_args(span, &call);
	if (input_charge(in, ex->outermost, span->at - use))
		return;
	if (count != (int)macro->params.n) {
		spoil_use(ex, use, &call, count);
	} else if (ex->depth == MAX_MACRO_DEPTH) {
		input_stop(in, ex->outermost, "a macro cannot use itself, even through another",
			   "macros nest more than %d deep at '%s'", MAX_MACRO_DEPTH, use->text);
	} else {
		ex->depth++;
		expand_use(ex, use, macro->body, &call);
		ex->depth--;
	}
}

/* Returns false if the @name just before the span is neither a parameter nor a macro. */
static bool expand_name(struct expansion *ex, struct span *span, const struct call *call)
{
	const struct token *use = span->at - 1;
	const char *name = use->text + 1;
	const struct macro *macro;

	for (uint32_t i = 0; call && i < call->macro->params.n; i++) {
		if (streq(call->macro->params.v[i], name)) {
			expand_use(ex, use, call->args[i], call->caller);
			return true;
		}
	}
	macro = table_get(&ex->in->macros, name) ?: table_get(&ex->in->lang->macros, name);
	if (macro)
		call_macro(ex, macro, span, call);
	return macro;
}

static void expand(struct expansion *ex, struct span span, const struct call *call)
{
	struct input *in = ex->in;

	while (span.at < span.end && !in->stopped) {
		const struct token *token = span.at++;

		if (ex->depth && input_charge(in, ex->outermost, token->size + 1))
			return;
		if (token->kind == T_DEFINE)
			define(in, &span, &in->macros);
		else if (token->kind != T_AT_NAME || !expand_name(ex, &span, call))
			emit(ex, token, call);
	}
}

void expand_macros(struct input *in, const struct tokens *tokens, struct tokens *out)
{
	struct expansion ex = { .in = in, .out = out };

	if (tokens->n)
		expand(&ex, (struct span){ tokens->v, tokens->v + tokens->n }, NULL);
}
