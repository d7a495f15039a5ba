/* SPDX-License-Identifier: GPL-2.0 */
/* From text to tokens. Script arguments are put in here, since they may be pasted onto a name. */

%option reentrant prefix="lexer_" extra-type="struct scan *"
%option 8bit full never-interactive warn nodefault
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%top{
#include "lang/token.h"

/* One text being scanned: a file, or an argument that it calls for. */
struct scan {
	struct input *in;
	struct tokens *out;
	const char *text;
	uint32_t offset, len; /* of the current match */
	const struct loc *caller; /* where an argument was called for */
	bool spaced, starts_line;
};
}

%{
static void add(struct scan *scan, int kind, enum op op);
static void add_word(struct scan *scan, int kind);
static void add_literal(struct scan *scan, int kind, void (*read)(struct input *, struct token *));
static void add_unclosed(struct scan *scan, size_t len, const char *what, const char *remedy);
static void add_unclosed_string(struct scan *scan);
static void add_embedded(struct scan *scan);
static void add_argument(struct scan *scan);

#define YY_USER_ACTION                    \
	if (yyextra->in->stopped)         \
		return 0;                 \
	yyextra->offset += yyextra->len;  \
	yyextra->len = yyleng;

#define PUNCTUATION(kind) add(yyextra, kind, OP_NONE)
#define OPERATOR(kind, op) add(yyextra, kind, op)
#define WORD(kind) add_word(yyextra, kind)
%}

ALNUM		[A-Za-z0-9_]
NAME_PART	[A-Za-z0-9_$]
COMMENT		"/*"([^*]|"*"+[^*/])*
STRING		\"([^"\\\n]|\\(.|\n))*
EMBEDDED	"%{"([^%]|"%"+[^%}])*

%%

[ \t\f\v\r]+		|
("#"|"//").*		|
{COMMENT}"*"+"/"	yyextra->spaced = true;
\n[ \t\n]*		yyextra->spaced = yyextra->starts_line = true;
{COMMENT}"*"*		add_unclosed(yyextra, 2, "comment", "end it with */");

"probe"			WORD(T_PROBE);
"function"		WORD(T_FUNCTION);
"global"		WORD(T_GLOBAL);
"private"		WORD(T_PRIVATE);
"if"			WORD(T_IF);
"else"			WORD(T_ELSE);
"for"			WORD(T_FOR);
"foreach"		WORD(T_FOREACH);
"while"			WORD(T_WHILE);
"in"			WORD(T_IN);
"limit"			WORD(T_LIMIT);
"break"			WORD(T_BREAK);
"continue"		WORD(T_CONTINUE);
"next"			WORD(T_NEXT);
"return"		WORD(T_RETURN);
"delete"		WORD(T_DELETE);
"try"			WORD(T_TRY);
"catch"			WORD(T_CATCH);
"long"|"string"		WORD(T_TYPE);
"@define"		WORD(T_DEFINE);

"$"([0-9]+|"#"){ALNUM}*	|
"@"([0-9]+|"#")		add_argument(yyextra);

[A-Za-z_]{NAME_PART}*		WORD(T_NAME);
"@"[A-Za-z_]{NAME_PART}*	WORD(T_AT_NAME);
"$"+				WORD(T_DOLLARS);
("$"[A-Za-z_]|"$$"+{ALNUM}){NAME_PART}*	WORD(T_TARGET);

[0-9]+"."[0-9]+		WORD(T_DECIMAL);
[0-9]{ALNUM}*		add_literal(yyextra, T_NUMBER, read_number);
{STRING}\"		add_literal(yyextra, T_STRING, read_string);
{STRING}\\?		add_unclosed_string(yyextra);
	/* A string meant to span two lines is one mistake, not two. */
{STRING}\n[^"\n]*\"[^"\n]*$	add_unclosed_string(yyextra);
{EMBEDDED}"%"+"}"	add_embedded(yyextra);
{EMBEDDED}"%"*		add_unclosed(yyextra, 2, "embedded C", "end it with %}");

"%("			PUNCTUATION(T_OPEN);
"%?"			PUNCTUATION(T_THEN);
"%:"			PUNCTUATION(T_OTHERWISE);
"%)"			PUNCTUATION(T_CLOSE);
"->"			PUNCTUATION(T_ARROW);
[(){}\[\],;?:=]		PUNCTUATION(*yytext);

"+"			OPERATOR('+', OP_ADD);
"-"			OPERATOR('-', OP_SUB);
"*"			OPERATOR('*', OP_MUL);
"/"			OPERATOR('/', OP_DIV);
"%"			OPERATOR('%', OP_MOD);
"&"			OPERATOR('&', OP_BIT_AND);
"|"			OPERATOR('|', OP_BIT_OR);
"^"			OPERATOR('^', OP_BIT_XOR);
"."			OPERATOR('.', OP_CONCAT);
"!"			OPERATOR('!', OP_NOT);
"~"			OPERATOR('~', OP_COMPLEMENT);
"<<"			OPERATOR(T_SHIFT, OP_SHL);
">>"			OPERATOR(T_SHIFT, OP_SHR);
">>>"			OPERATOR(T_SHIFT, OP_USHR);
"&&"			OPERATOR(T_AND, OP_AND);
"||"			OPERATOR(T_OR, OP_OR);
"=="			OPERATOR(T_COMPARE, OP_EQ);
"!="			OPERATOR(T_COMPARE, OP_NE);
"<"			OPERATOR(T_COMPARE, OP_LT);
"<="			OPERATOR(T_COMPARE, OP_LE);
">"			OPERATOR(T_COMPARE, OP_GT);
">="			OPERATOR(T_COMPARE, OP_GE);
"=~"			OPERATOR(T_MATCH, OP_MATCH);
"!~"			OPERATOR(T_MATCH, OP_NO_MATCH);
"++"			OPERATOR(T_STEP, OP_ADD);
"--"			OPERATOR(T_STEP, OP_SUB);
"+="			OPERATOR(T_ADD_ASSIGN, OP_ADD);
"-="			OPERATOR(T_ASSIGN, OP_SUB);
"*="			OPERATOR(T_ASSIGN, OP_MUL);
"/="			OPERATOR(T_ASSIGN, OP_DIV);
"%="			OPERATOR(T_ASSIGN, OP_MOD);
"&="			OPERATOR(T_ASSIGN, OP_BIT_AND);
"|="			OPERATOR(T_ASSIGN, OP_BIT_OR);
"^="			OPERATOR(T_ASSIGN, OP_BIT_XOR);
".="			OPERATOR(T_ASSIGN, OP_CONCAT);
"<<="			OPERATOR(T_ASSIGN, OP_SHL);
">>="			OPERATOR(T_ASSIGN, OP_SHR);
"<<<"			OPERATOR(T_ASSIGN, OP_SAMPLE);

'[^'\n]*'		|
[\x80-\xff][\x80-\xbf]*	|
.			add_literal(yyextra, T_JUNK, read_stray);

%%

void *yyalloc(yy_size_t size, __maybe_unused yyscan_t scanner)
{
	return xrealloc(NULL, size);
}

void *yyrealloc(void *old, yy_size_t size, __maybe_unused yyscan_t scanner)
{
	return xrealloc(old, size);
}

void yyfree(void *memory, __maybe_unused yyscan_t scanner)
{
	free(memory);
}

static void scan_text(struct scan *scan, size_t len)
{
	/* Flex writes to its buffer, and wants two NULs after the text. */
	autofree char *buffer = xzalloc(len + 2);
	yyscan_t scanner;

	memcpy(buffer, scan->text, len);
	yylex_init_extra(scan, &scanner);
	yy_scan_buffer(buffer, len + 2, scanner);
	yylex(scanner);
	yylex_destroy(scanner);
}

static struct token matched(const struct scan *scan, int kind)
{
	struct loc here = { scan->in->source, scan->offset, scan->len };

	return (struct token){
		.kind = kind,
		.spaced = scan->spaced,
		.starts_line = scan->starts_line,
		.size = scan->len,
		.text = scan->text + scan->offset,
		.loc = scan->caller ? *scan->caller : here,
	};
}

static void push(struct scan *scan, const struct token *token)
{
	tokens_push(scan->in, scan->out, token);
	scan->spaced = scan->starts_line = false;
}

static void add(struct scan *scan, int kind, enum op op)
{
	struct token token = matched(scan, kind);

	token.op = op;
	push(scan, &token);
}

static void add_literal(struct scan *scan, int kind, void (*read)(struct input *, struct token *))
{
	struct token token = matched(scan, kind);

	if (kind == T_NUMBER)
		token.text = arena_strndup(scan->in->arena, token.text, token.size);
	read(scan->in, &token);
	push(scan, &token);
}

static void add_word(struct scan *scan, int kind)
{
	struct token token = matched(scan, kind);

	token.text = arena_strndup(scan->in->arena, token.text, token.size);
	push(scan, &token);
}

static void add_unclosed(struct scan *scan, size_t len, const char *what, const char *remedy)
{
	struct token token = matched(scan, T_JUNK);

	if (!scan->caller)
		token.loc.len = len;
	token.unclosed = true;
	token_spoil(scan->in, &token, remedy, "this %s is never closed", what);
	push(scan, &token);
}

static void add_unclosed_string(struct scan *scan)
{
	add_unclosed(scan, 1, "string",
		     "end it with \" on the same line; write \\n for a line break");
}

static void add_embedded(struct scan *scan)
{
	struct token token = matched(scan, T_EMBEDDED);
	struct input *in = scan->in;

	if (!scan->caller)
		token.loc.len = strlen("%{");
	token.size -= strlen("%{%}");
	token.text = arena_strndup(in->arena, token.text + strlen("%{"), token.size);
	if (in->source->origin == ORIGIN_SCRIPT && !in->lang->guru)
		token_spoil(in, &token,
			    "run with -g if you trust the script: nothing checks what its C does",
			    "embedded C needs guru mode");
	push(scan, &token);
}

/* Returns the text of the $N, @N, $# or @# in a token, and in *rest what follows that. */
static const char *look_up_argument(struct input *in, struct token *token, char **rest)
{
	struct lang *lang = in->lang;
	char *name = arena_strndup(in->arena, token->text, token->size);
	unsigned long number;

	if (name[1] == '#') {
		lang->args_used = lang->args.n;
		*rest = name + 2;
		return arena_printf(in->arena, "%u", lang->args.n);
	}
	number = strtoul(name + 1, rest, 10);
	if (number && number <= lang->args.n) {
		lang->args_used = MAX(lang->args_used, number);
		return lang->args.v[number - 1];
	}
	**rest = '\0';
	if (!number)
		token_spoil(in, token, "arguments count from 1", "there is no argument %s", name);
	else
		token_spoil(in, token, "give arguments after the script's name",
			    "the script needs argument %s, but was given %u", name, lang->args.n);
	return NULL;
}

/* Scans an argument as if it were written in the script, together with any letters that follow. */
static void paste_argument(struct scan *scan, struct loc caller, const char *value, const char *rest)
{
	struct scan inner = *scan;

	inner.text = *rest ? arena_printf(scan->in->arena, "%s%s", value, rest) : value;
	inner.offset = inner.len = 0;
	inner.caller = &caller;
	scan_text(&inner, strlen(inner.text));
	scan->spaced = inner.spaced;
	scan->starts_line = inner.starts_line;
}

static void add_argument(struct scan *scan)
{
	struct token token = matched(scan, T_STRING);
	bool quoted = token.text[0] == '@';
	struct input *in = scan->in;
	const char *value = NULL;
	char *rest;

	if (scan->caller)
		token_spoil(in, &token, "to pass it as a string, write @ in place of this $",
			    "this argument refers to another, %s",
			    arena_strndup(in->arena, token.text, token.size));
	else
		value = look_up_argument(in, &token, &rest);
	if (!value) {
		push(scan, &token);
		return;
	}
	if (input_charge(in, token.loc, strlen(value)))
		return;
	if (quoted) {
		token.text = value;
		token.size = strlen(value);
		push(scan, &token);
	} else {
		paste_argument(scan, token.loc, value, rest);
	}
}

void lex(struct input *in, struct tokens *out)
{
	struct scan scan = {
		.in = in,
		.out = out,
		.text = in->source->text,
		.spaced = true,
		.starts_line = true,
	};

	scan_text(&scan, in->source->len);
}
