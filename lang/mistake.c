// SPDX-License-Identifier: GPL-2.0
/* Puts a syntax error into a user's words. */
#include "lang/parser.h"
#include "lib/suggest.h"

struct mistake {
	struct parser *p;
	struct input *in;
	const bool *expects; /* by kind of token */
	const struct token *found;
	const struct token *previous; /* a T_END at the start of the file */
	const struct token *open;     /* the innermost open bracket, or NULL */
};

/* Whether the mistake is in the parentheses that follow a token of some kind. */
static bool inside(const struct mistake *m, int kind)
{
	return m->open && m->open->kind == '(' && m->open[-1].kind == kind;
}

static bool at_top_level(const struct mistake *m)
{
	return m->expects[T_PROBE];
}

static bool at_statement(const struct mistake *m)
{
	return m->expects[T_WHILE];
}

/* With no '{' after the points, the grammar has taken them for the names of an alias. */
static bool lacks_body(const struct mistake *m)
{
	return m->expects[T_ADD_ASSIGN] && !m->expects[T_ASSIGN];
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && !streq(word, *words))
		words++;
	return *words;
}

static void unknown_operator(const struct mistake *m)
{
	static const char *const operators[] = {
#define AT(name, spelling, ...) "@" spelling,
#include "lang/operators.def"
#undef AT
		"@define",
	};
	struct suggestions near = { .wanted = m->found->text };
	struct input *in = m->in;

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		suggest(&near, operators[i]);
	table_each(macro, &in->macros)
		suggest(&near, arena_printf(in->arena, "@%s", macro.key));
	table_each(macro, &in->lang->macros)
		suggest(&near, arena_printf(in->arena, "@%s", macro.key));
	if (table_get(&in->macros, m->found->text + 1))
		input_error(in, m->found->loc, "move its @define up",
			    "macro %s is used before it is defined", token_describe(in, m->found));
	else
		input_error(
			in, m->found->loc,
			suggestions_text(&near, in->arena) ?:
				"a variable has no '@'; a macro needs a @define, here or in a .stpm file that -I finds",
			"unknown operator or macro %s", token_describe(in, m->found));
}

/* How far the line of a token is indented. */
static uint32_t indentation(const struct token *token)
{
	const char *text = token->loc.source->text;
	const char *line = text + token->loc.offset;
	uint32_t width = 0;

	while (line > text && line[-1] != '\n')
		line--;
	for (; *line == ' ' || *line == '\t'; line++)
		width = *line == ' ' ? width + 1 : ROUND_UP(width + 1, 8);
	return width;
}

/*
 * A missing '}' makes later ones close the wrong blocks, and leaves the outermost open. The layout
 * tells more: the culprit is the first block whose '}' stands further left than its start.
 */
static const struct token *unclosed_brace(const struct mistake *m)
{
	VEC(const struct token *) lines = {}, braces = {};
	const struct token *line = m->p->declaration;

	for (const struct token *token = line; token < m->found; token++) {
		if (token->starts_line && (token_is_keyword(token) || token->kind == '}'))
			line = token;
		if (token->kind == '{') {
			vec_push(m->in->arena, &braces, token);
			vec_push(m->in->arena, &lines, line);
		} else if (token->kind == '}' && braces.n) {
			if (token->starts_line &&
			    indentation(token) < indentation(vec_last(&lines)))
				return vec_last(&braces);
			braces.n--;
			lines.n--;
		}
	}
	return m->open;
}

static void missing_brace(const struct mistake *m)
{
	const char *remedy = "add the '}' that ends its block";

	input_error(m->in, unclosed_brace(m)->loc, remedy, "this '{' is never closed");
	if (m->found->kind != T_END)
		diag_note(m->in->diag, m->found->loc, "a block is still open at this %s",
			  token_describe(m->in, m->found));
}

static const char *top_level_remedy(const struct mistake *m)
{
	static const char *const functions[] = { "def", "fn", "func", "sub", "void", NULL };
	static const char *const variables[] = { "var", "let", "int", "const", "static", NULL };
	static const char *const keywords[] = { "probe", "global", "function", "private" };
	struct suggestions near = { .wanted = m->found->text };
	const struct token *found = m->found;

	if (found->kind == '}')
		return "there is one '}' too many, here or above";
	if (found->kind == '=' && m->previous->kind == ']')
		return "an array cannot have an initial value; fill it in a 'begin' probe";
	if (found->kind == ',' && found[1].kind == '{')
		return "only an alias defined with '=' can have both a prologue and an epilogue";
	if (found->kind == '%' && m->previous->kind == ']')
		return "the '%' of a wrapping array goes before its size, as in a%[100]";
	if (m->p->declaration && m->p->declaration->kind == T_GLOBAL && !found->starts_line)
		return "separate globals with ','; each takes no type, and at most a number or a string to start with";
	if (found->kind == T_TYPE || (found->kind == T_NAME && is_one_of(found->text, variables)))
		return "declare a variable with 'global NAME', and a function with 'function NAME(...)'";
	if (found->kind != T_NAME)
		return "statements belong in a probe, as in: probe begin { ... }";
	if (is_one_of(found->text, functions))
		return "declare a function with 'function NAME(...)'";
	if (found[1].kind == ':' || streq(found->text, "BEGIN") || streq(found->text, "END"))
		return "a probe reads: probe begin { ... }, or probe kernel.function(\"vfs_read\") { ... }";
	if (found[1].kind == '.' || found[1].kind == '{' || found[1].kind == ',' ||
	    streq(found->text, "process") || streq(found->text, "module"))
		return "write 'probe' before the probe point";
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		suggest(&near, keywords[i]);
	return suggestions_text(&near, m->in->arena) ?:
		       "statements belong in a probe, as in: probe begin { ... }";
}

static const char *declaration_remedy(const struct mistake *m)
{
	int found = m->found->kind, previous = m->previous->kind;

	if (m->expects[T_WORD] || m->expects[T_GROUP_CLOSE])
		return "a probe reads: probe POINT, POINT { ... }";
	if (inside(m, T_WORD) && m->expects[T_STRING])
		return found == T_NAME ? "put it in double quotes; a variable cannot stand here" :
					 NULL;
	if (found == ':' && previous == T_WORD)
		return "the parts of a probe point are joined by '.', as in kernel.function(\"vfs_read\")";
	if (found == '/' && lacks_body(m))
		return "to filter events, start the body with: if (!(CONDITION)) next";
	if (found == T_TYPE && previous == ':')
		return "the type of the result follows the name, as in: function f:long(a)";
	if (m->p->declaration && m->p->declaration->kind == T_FUNCTION && m->expects[')'] &&
	    m->p->open.v[0]->kind == '(' && (found == T_TYPE || found == T_NAME))
		return "a parameter's type follows its name, as in: function f(a:long, b:string)";
	if (previous == '=' && m->expects[T_STRING] && !m->expects[T_NAME])
		return "compute any other value in a 'begin' probe";
	return NULL;
}

static const char *statement_remedy(const struct mistake *m)
{
	int found = m->found->kind, previous = m->previous->kind;

	if (found == T_ELSE && previous == ';' && m->previous[-1].kind == '}')
		return "remove the ';' before it";
	if (found == T_ELSE)
		return "it has no 'if'; if that has several statements, put them in { }";
	if (found == T_CATCH)
		return "it has no 'try { ... }' just before it";
	if (found == T_TYPE && at_statement(m))
		return "variables are not declared; just assign to one";
	if (token_starts_declaration(m->found) && at_statement(m))
		return "move this declaration out of the block, to the top level";
	if (inside(m, T_FOR))
		return "a loop reads: for (START; TEST; STEP), or foreach (KEY in ARRAY)";
	if (inside(m, T_FOREACH))
		return "a loop reads: foreach (KEY in ARRAY), or foreach (VALUE = [KEY, KEY] in ARRAY- limit 10)";
	if (found == ',' && at_statement(m))
		return "separate statements with ';' or a space";
	return NULL;
}

static const char *not_a_name(const struct mistake *m, const struct token *keyword)
{
	return arena_printf(m->in->arena, "'%s' is a keyword, and cannot be a name", keyword->text);
}

static const char *expression_remedy(const struct mistake *m)
{
	int found = m->found->kind, previous = m->previous->kind;

	if (previous == T_MATCH)
		return "a regular expression is written as a literal string";
	if (found == '*' && previous == '*')
		return "there is no operator for powers";
	if (found == '*' && m->expects[T_TARGET])
		return "to read through a pointer, write $p[0] or $p->member";
	if (found == '=' && previous == T_COMPARE && !m->found->spaced)
		return "compare with '==' or '!='";
	if (found == '[' && m->expects[T_TARGET])
		return "put the test in parentheses, as in !([a, b] in array)";
	if (m->expects[T_IN] && previous == ']' && !m->expects['*'] && !inside(m, T_FOREACH))
		return "[a, b] stands only before 'in'; fill an array one element at a time";
	if (found == T_TARGET)
		return "a name with '$' is a variable of the traced code; the script's own have none";
	if (found == T_DOLLARS)
		return "a '$' starts a context variable, as in $count, or an argument, as in $1";
	if (found == '=' && token_is_keyword(m->previous))
		return not_a_name(m, m->previous);
	if (token_is_keyword(m->found) && m->expects[T_NAME] &&
	    (!m->found->starts_line || m->found[1].kind == '='))
		return not_a_name(m, m->found);
	return NULL;
}

static const char *list_punctuation(const struct mistake *m)
{
	static const struct {
		int kind;
		const char *name;
	} marks[] = {
		{ T_CONSOLE, "@console" },
		{ T_CATCH, "catch" },
		{ '(', "(" },
		{ ',', "," },
		{ ':', ":" },
		{ ';', ";" },
		{ ')', ")" },
		{ ']', "]" },
		{ T_GROUP_CLOSE, "}" },
		{ '{', "{" },
	};
	const char *last = NULL;
	STRBUF(text);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (!m->expects[marks[i].kind])
			continue;
		if (last)
			strbuf_addf(&text, "%s'%s'", text.len ? ", " : "", last);
		last = marks[i].name;
	}
	strbuf_addf(&text, "%s'%s'", text.len ? " or " : "", last);
	return strbuf_copy(&text, m->in->arena);
}

static const char *describe_expected(const struct mistake *m)
{
	const bool *expects = m->expects;

	if (at_top_level(m))
		return "'probe', 'global' or 'function'";
	if (at_statement(m))
		return "a statement";
	if (expects[T_TARGET])
		return "an expression";
	if (expects[T_WORD])
		return "a probe point";
	if (expects[T_TYPE] && m->previous->kind == ':')
		return "'long' or 'string'";
	if (expects[T_NAME] && expects[T_AT])
		return "the name of an array";
	if (expects[T_NAME])
		return m->previous->kind == T_ARROW ? "the name of a member" : "a name";
	if (expects[T_NUMBER])
		return expects[T_STRING] ? "a number or a string" : "a number";
	if (expects[T_STRING])
		return "a string";
	if (lacks_body(m))
		return "the '{' of the probe's body";
	if (expects[T_IN])
		return "'in'";
	if (expects['+'] && !expects['&'] && !expects['*'])
		return "'+' or '-' for the order";
	if (expects[')'] && (inside(m, T_NAME) || inside(m, T_AT)) && m->previous != m->open)
		return "',' or ')'";
	return list_punctuation(m);
}

static bool share_line(const struct token *first, const struct token *second)
{
	while (++first <= second)
		if (first->starts_line)
			return false;
	return true;
}

static const char *find_remedy(const struct mistake *m)
{
	if (at_top_level(m))
		return top_level_remedy(m);
	return declaration_remedy(m) ?: statement_remedy(m) ?: expression_remedy(m);
}

static void unexpected(const struct mistake *m)
{
	bool lacks_mark = !m->expects[T_NAME] && !at_top_level(m);
	bool lacks_closer = lacks_mark && (m->expects[')'] || m->expects[']']);
	const char *wanted = describe_expected(m), *found = token_describe(m->in, m->found);
	const struct token *blamed = m->found;

	/* What a line lacks is best shown at its end, not at the start of the next. */
	if (lacks_mark && m->found->starts_line) {
		blamed = m->previous;
		input_error(m->in, blamed->loc, find_remedy(m), "expected %s after %s", wanted,
			    token_describe(m->in, blamed));
	} else {
		input_error(m->in, blamed->loc, find_remedy(m), "expected %s, found %s", wanted,
			    found);
	}
	if (lacks_closer && m->open && !share_line(m->open, blamed))
		diag_note(m->in->diag, m->open->loc, "this '%c' is still open", m->open->kind);
}

void explain_mistake(struct parser *p, const struct expectation *expected)
{
	struct mistake m = {
		.p = p,
		.in = p->in,
		.expects = expected->kinds,
		.found = p->current,
		.open = p->open.n ? vec_last(&p->open) : NULL,
	};
	bool troubled = p->troubled;

	p->troubled = true;
	if (p->in->stopped || m.found == p->unclosed_at)
		return;
	m.previous = m.found - 1;
	if (m.found->kind == T_JUNK) {
		report_junk(p->in, m.found);
	} else if (m.found->kind == T_AT_NAME) {
		unknown_operator(&m);
	} else if (at_statement(&m) && lacks_brace(p)) {
		if (!troubled)
			missing_brace(&m);
	} else if (!troubled || !at_top_level(&m)) {
		unexpected(&m);
	}
}
