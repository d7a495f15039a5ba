/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar. Macros, conditionals and arguments are gone by now; see token.h. */

%require "3.8"
%define api.pure full
%define api.prefix {grammar_}
%define api.token.prefix {T_}
%define api.value.type union
%define api.location.type {struct loc}
%define api.header.include {"lang/grammar.h"}
%define parse.error custom
%locations
%param {struct parser *p}
%expect 0

%code requires {
#include "lang/ast.h"

struct parser;
struct token;
}

%code {
#include "lang/parser.h"

/* Roomy enough for any tree that MAX_TREE_DEPTH allows. */
#define YYMAXDEPTH (16 * MAX_TREE_DEPTH)
/* A phrase lies at its first token. */
#define YYLLOC_DEFAULT(loc, parts, n) ((loc) = YYRHSLOC(parts, (n) ? 1 : 0))

#define NO_NODES ((struct nodes){})

static int yylex(YYSTYPE *value, YYLTYPE *loc, struct parser *p);
static void yyerror(const YYLTYPE *loc, struct parser *p, const char *message);
}

%token END 0
/* token.c takes these for ranges: declarations up to PRIVATE, and keywords up to TYPE. */
%token <const struct token *> PROBE FUNCTION GLOBAL PRIVATE
%token <const struct token *> IF ELSE FOR FOREACH WHILE IN LIMIT BREAK CONTINUE NEXT RETURN DELETE
%token <const struct token *> TRY CATCH TYPE
%token <const struct token *> NAME TARGET DOLLARS NUMBER DECIMAL STRING EMBEDDED AT CONSOLE
%token <const struct token *> WORD GROUP_OPEN GROUP_CLOSE
%token <const struct token *> ASSIGN ADD_ASSIGN OR AND COMPARE MATCH SHIFT STEP ARROW
%token <const struct token *> '=' '?' '|' '^' '&' '.' '+' '-' '*' '/' '%' '!' '~'
/* No rule takes these. JUNK stays the last of all. */
%token DEFINE OPEN THEN OTHERWISE CLOSE AT_NAME JUNK

/*
 * Nothing need separate two statements, so `a -b`, `f (x)` or `return x` could each be two. The
 * longer reading always wins: a rule marked SHORT gives way to any token that can continue it.
 */
%precedence SHORT
%precedence ELSE ';' NAME TARGET NUMBER DECIMAL STRING EMBEDDED AT '(' '[' '!' '~' STEP
%right '=' ASSIGN ADD_ASSIGN
%right '?'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left COMPARE
%left SHIFT
%left '.'
%left '+' '-'
%left '*' '/' '%'

%type <bool> wraps
%type <const struct token *> type mark sign
%type <struct global_decl *> global
%type <struct function_decl *> function signature signature_start parameters
%type <struct probe_decl *> alias_names prologue_alias epilogue_alias
%type <struct points> points point path step
%type <struct node *> number literal condition block statement simple_statement optional_expression
%type <struct node *> loop_head sorted_head loop_name loop_array limit name
%type <struct node *> expression operand unary address postfix primary array at key
%type <struct nodes> statements loop_keys loop_names arguments expressions keys

%%

unit
	: %empty
	| unit declaration
	| unit ';'
	| unit error			{ resume_at_declaration(p); yyclearin; yyerrok; }
	;

declaration
	: EMBEDDED	{ vec_push(p->arena, &p->unit->embedded, tree_leaf(p, NODE_EMBEDDED, $1)); }
	| GLOBAL globals
	| PRIVATE private_globals
	| PRIVATE GLOBAL private_globals
	| function
	| PRIVATE function		{ $2->private = true; }
	| probe
	;

/* Globals */

globals
	: global
	| globals ',' global
	;

private_globals
	: global			{ $1->private = true; }
	| private_globals ',' global	{ $3->private = true; }
	;

global
	: NAME wraps			{ $$ = declare_global(p, $1, $2, NULL, NULL); }
	| NAME wraps '=' literal	{ $$ = declare_global(p, $1, $2, NULL, $4); }
	| NAME wraps '[' number ']'	{ $$ = declare_global(p, $1, $2, $4, NULL); }
	;

wraps
	: %empty			{ $$ = false; }
	| '%'				{ $$ = true; }
	;

literal
	: number
	| STRING			{ $$ = node_string(p->arena, @1, $1->text); }
	;

number
	: NUMBER			{ $$ = node_number(p->arena, @1, $1->number); }
	| '-' NUMBER			{ $$ = tree_unary(p, $1, node_number(p->arena, @2, $2->number)); }
	;

/* Functions */

function
	: signature block		{ $$ = $1; declare_body(p, $$, $2); }
	| signature EMBEDDED		{ $$ = $1; declare_body(p, $$, tree_leaf(p, NODE_EMBEDDED, $2)); }
	| signature '=' CONSOLE '(' STRING ')'
					{ $$ = $1; declare_console(p, $$, $5, NULL); }
	| signature '=' CONSOLE '(' STRING ',' STRING ')'
					{ $$ = $1; declare_console(p, $$, $5, $7); }
	;

signature
	: parameters ')'
	| parameters ')' ':' number	{ $$ = $1; declare_priority(p, $$, $4); }
	;

parameters
	: signature_start
	| signature_start NAME type	{ $$ = $1; declare_param(p, $$, $2, $3); }
	;

/* Everything up to where a parameter may stand. */
signature_start
	: FUNCTION NAME type '('	{ $$ = declare_function(p, $2, $3); }
	| FUNCTION TYPE type '('	{ $$ = declare_function(p, $2, $3); }
	| signature_start NAME type ','	{ $$ = $1; declare_param(p, $$, $2, $3); }
	;

type
	: %empty			{ $$ = NULL; }
	| ':' TYPE			{ $$ = $2; }
	| ':' NAME			{ $$ = $2; }
	;

/* Probes */

probe
	: PROBE points block			{ declare_probe(p, NULL, $2, $3, NULL); }
	| prologue_alias points block		{ declare_probe(p, $1, $2, $3, NULL); }
	| epilogue_alias points block		{ declare_probe(p, $1, $2, NULL, $3); }
	| prologue_alias points block ',' block	{ declare_probe(p, $1, $2, $3, $5); }
	;

prologue_alias
	: alias_names '='
	;

epilogue_alias
	: alias_names ADD_ASSIGN
	;

alias_names
	: PROBE points			{ $$ = declare_alias_names(p, NULL, $2); }
	| prologue_alias points		{ $$ = declare_alias_names(p, $1, $2); }
	| epilogue_alias points		{ $$ = declare_alias_names(p, $1, $2); }
	;

points
	: point
	| points ',' point		{ $$ = points_append(p, $1, $3); }
	;

point
	: path mark condition		{ $$ = points_qualify(p, $1, $2, $3); }
	;

path
	: step
	| path '.' step			{ $$ = points_join(p, $1, $3); }
	;

step
	: WORD				{ $$ = points_create(p, $1, NULL); }
	| WORD '(' literal ')'		{ $$ = points_create(p, $1, $3); }
	| GROUP_OPEN points GROUP_CLOSE	{ $$ = points_group(p, @1, $2); }
	;

mark
	: %empty			{ $$ = NULL; }
	| '?'
	| '!'
	;

condition
	: %empty			{ $$ = NULL; }
	| IF '(' expression ')'		{ $$ = $3; }
	;

/* Statements */

block
	: '{' statements '}'		{ $$ = tree_list(p, NODE_BLOCK, @1, NULL, $2); }
	;

statements
	: %empty			{ $$ = NO_NODES; }
	| statements statement		{ $$ = tree_statement(p, $1, $2); }
	| statements error		{ $$ = $1; resume_at_statement(p); yyclearin; yyerrok; }
	;

statement
	: block
	| ';'				{ $$ = TREE(p, NODE_BLOCK, @1); }
	| simple_statement %prec SHORT
	| simple_statement ';'
	| IF '(' expression ')' statement %prec SHORT
					{ $$ = TREE(p, NODE_IF, @1, $3, $5); }
	| IF '(' expression ')' statement ELSE statement
					{ $$ = TREE(p, NODE_IF, @1, $3, $5, $7); }
	| WHILE '(' expression ')' statement
					{ $$ = TREE(p, NODE_FOR, @1, NULL, $3, NULL, $5); }
	| FOR '(' optional_expression ';' optional_expression ';' optional_expression ')' statement
					{ $$ = TREE(p, NODE_FOR, @1, $3, $5, $7, $9); }
	| FOREACH '(' sorted_head limit ')' statement
					{ $$ = tree_foreach(p, @1, $3, $4, $6); }
	| TRY block CATCH block		{ $$ = TREE(p, NODE_TRY, @1, $2, NULL, $4); }
	| TRY block CATCH '(' name ')' block
					{ $$ = TREE(p, NODE_TRY, @1, $2, $5, $7); }
	;

simple_statement
	: expression %prec SHORT	{ $$ = TREE(p, NODE_EVAL, $1->loc, $1); }
	| BREAK				{ $$ = TREE(p, NODE_BREAK, @1); }
	| CONTINUE			{ $$ = TREE(p, NODE_CONTINUE, @1); }
	| NEXT				{ $$ = TREE(p, NODE_NEXT, @1); }
	| RETURN %prec SHORT		{ $$ = TREE(p, NODE_RETURN, @1); }
	| RETURN expression %prec SHORT	{ $$ = TREE(p, NODE_RETURN, @1, $2); }
	| DELETE expression %prec SHORT	{ $$ = TREE(p, NODE_DELETE, @1, $2); }
	;

optional_expression
	: %empty			{ $$ = NULL; }
	| expression
	;

sorted_head
	: loop_head
	| loop_head sign		{ $$ = $1; tree_sort_by_value(p, $$, NULL, NULL, $2); }
	| loop_head AT sign		{ $$ = $1; tree_sort_by_value(p, $$, $2, NULL, $3); }
	| loop_head AT '(' expression ')' sign
					{ $$ = $1; tree_sort_by_value(p, $$, $2, $4, $6); }
	;

loop_head
	: loop_keys IN loop_array		{ $$ = tree_loop_head(p, NULL, $1, $3); }
	| loop_name '=' loop_keys IN loop_array	{ $$ = tree_loop_head(p, $1, $3, $5); }
	;

loop_keys
	: loop_name			{ $$ = tree_append(p, NO_NODES, $1); }
	| '[' loop_names ']'		{ $$ = $2; }
	;

loop_names
	: loop_name			{ $$ = tree_append(p, NO_NODES, $1); }
	| loop_names ',' loop_name	{ $$ = tree_append(p, $1, $3); }
	;

loop_name
	: name
	| name sign			{ $$ = $1; $$->op = $2->op; }
	;

loop_array
	: array
	| name '[' keys ']'		{ $$ = tree_index(p, $1, @2, $3); }
	;

sign
	: '+'
	| '-'
	;

limit
	: %empty			{ $$ = NULL; }
	| LIMIT expression		{ $$ = $2; }
	;

/* Expressions. Those that bind more tightly than `in` are operands. */

expression
	: operand %prec SHORT
	| expression '=' expression	{ $$ = tree_operator(p, NODE_ASSIGN, $2, $1, $3); }
	| expression ASSIGN expression	{ $$ = tree_operator(p, NODE_ASSIGN, $2, $1, $3); }
	| expression ADD_ASSIGN expression
					{ $$ = tree_operator(p, NODE_ASSIGN, $2, $1, $3); }
	| expression '?' expression ':' expression %prec '?'
					{ $$ = TREE(p, NODE_TERNARY, @2, $1, $3, $5); }
	| expression OR expression	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| expression AND expression	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| expression '|' expression	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| expression '^' expression	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| expression '&' expression	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand IN array		{ $$ = tree_list(p, NODE_IN, @2, $3, tree_append(p, NO_NODES, $1)); }
	| '[' keys ']' IN array		{ $$ = tree_list(p, NODE_IN, @4, $5, $2); }
	| operand MATCH STRING
		{ $$ = tree_operator(p, NODE_MATCH, $2, $1, node_string(p->arena, @3, $3->text)); }
	;

operand
	: unary
	| operand COMPARE operand	{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand SHIFT operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '.' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '+' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '-' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '*' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '/' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	| operand '%' operand		{ $$ = tree_operator(p, NODE_BINARY, $2, $1, $3); }
	;

unary
	: address %prec SHORT
	| STEP address			{ $$ = tree_operator(p, NODE_STEP, $1, $2, NULL); }
	| address STEP			{ $$ = tree_operator(p, NODE_STEP, $2, $1, NULL); $$->postfix = true; }
	| '+' unary			{ $$ = tree_unary(p, $1, $2); }
	| '-' unary			{ $$ = tree_unary(p, $1, $2); }
	| '!' unary			{ $$ = tree_unary(p, $1, $2); }
	| '~' unary			{ $$ = tree_unary(p, $1, $2); }
	;

address
	: postfix %prec SHORT
	| '&' postfix %prec SHORT	{ $$ = TREE(p, NODE_ADDRESS, @1, $2); }
	;

postfix
	: primary
	| postfix ARROW NAME		{ $$ = tree_member(p, $1, $3); }
	| postfix '[' keys ']'		{ $$ = tree_index(p, $1, @2, $3); }
	| postfix DOLLARS		{ $$ = tree_pretty(p, $1, @2, $2->size); }
	;

primary
	: NUMBER			{ $$ = node_number(p->arena, @1, $1->number); }
	| STRING			{ $$ = node_string(p->arena, @1, $1->text); }
	| DECIMAL			{ $$ = tree_leaf(p, NODE_DECIMAL, $1); }
	| EMBEDDED			{ $$ = tree_leaf(p, NODE_EMBEDDED, $1); }
	| TARGET			{ $$ = tree_target(p, $1); }
	| NAME %prec SHORT		{ $$ = tree_variable(p, $1); }
	| NAME '(' arguments ')'	{ $$ = tree_call(p, $1, $3); }
	| '(' expression ')'		{ $$ = $2; }
	| at
	;

at
	: AT '(' arguments ')'		{ $$ = tree_at(p, $1, $3); }
	;

array
	: name
	| at
	;

name
	: NAME				{ $$ = tree_leaf(p, NODE_NAME, $1); }
	;

arguments
	: %empty			{ $$ = NO_NODES; }
	| expressions
	;

expressions
	: expression			{ $$ = tree_append(p, NO_NODES, $1); }
	| expressions ',' expression	{ $$ = tree_append(p, $1, $3); }
	;

keys
	: key				{ $$ = tree_append(p, NO_NODES, $1); }
	| keys ',' key			{ $$ = tree_append(p, $1, $3); }
	;

key
	: expression
	| '*'				{ $$ = TREE(p, NODE_ANY, @1); }
	;

%%

static int yylex(YYSTYPE *value, YYLTYPE *loc, struct parser *p)
{
	const struct token *token = next_token(p);

	/* Every token's value has this type. */
	value->T_NAME = token;
	*loc = token->loc;
	return token->kind;
}

/* Bison comes here only when its stack is full. */
static void yyerror(const YYLTYPE *loc, struct parser *p, __maybe_unused const char *message)
{
	report_too_deep(p, *loc);
}

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *p)
{
	yysymbol_kind_t symbols[YYNTOKENS];
	int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
	bool is_expected[YYNTOKENS] = {};
	struct expectation expected;

	for (int i = 0; i < count; i++)
		is_expected[symbols[i]] = true;
	for (int kind = 0; kind <= T_JUNK; kind++)
		expected.kinds[kind] = is_expected[YYTRANSLATE(kind)];
	explain_mistake(p, &expected);
	return 0;
}
