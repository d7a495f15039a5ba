// SPDX-License-Identifier: GPL-2.0
/* The script's and the tapsets' own names: variables, functions and macros. */
#include "cli/lsp/items.h"
#include "cli/lsp/outline.h"

/* In a tapset, a name that starts with an underscore is its own business. */
static bool is_wanted(const struct items *items, const char *name, struct loc loc)
{
	const char *bare = name + (name[0] == '@');

	return items_want(items, name) &&
	       (*bare != '_' || is_in(loc, ORIGIN_SCRIPT) || strchr(items->cursor->word, '_'));
}

static void add_typed(struct strbuf *out, const char *name, enum type type)
{
	strbuf_adds(out, name);
	if (type != TYPE_UNKNOWN && type != TYPE_VOID)
		strbuf_addf(out, ":%s", type_name(type));
}

/* What the doc comment of an alias says of one of its variables, or NULL. */
static const char *alias_help(struct items *items, const struct body *body, const struct var *var)
{
	const struct doc *doc;

	if (!body->handler || !body->handler->name)
		return NULL;
	doc = items_doc(items, var->loc.source, body->handler->name);
	for (uint32_t i = 0; doc && i < doc->items.n; i++)
		if (streq(doc->items.v[i].name, var->name))
			return doc->items.v[i].meaning;
	return NULL;
}

/* The word that is being typed has become a variable too. */
static bool is_being_typed(const struct cursor *cursor, const char *name)
{
	return cursor->completes && streq(name, cursor->token->text);
}

static void add_locals(struct items *items, const struct body *body)
{
	vec_each(var, &body->function->vars) {
		STRBUF(detail);

		if (!var->loc.source || starts_with(var->name, "__") ||
		    !is_wanted(items, var->name, var->loc) ||
		    is_being_typed(items->cursor, var->name))
			continue;
		add_typed(&detail, var->name, var->type);
		items_add(items, (struct item){ ITEM_VARIABLE, var->name,
						strbuf_copy(&detail, items->arena),
						alias_help(items, body, var), .loc = var->loc });
	}
}

/* Those of a statement that is not finished are in no tree. */
static void add_written_names(struct items *items)
{
	const struct span *span = &items->cursor->declaration;

	for (const struct token *token = span->at; token < span->end; token++)
		if (token->kind == T_NAME && token[-1].kind != T_ARROW &&
		    token[-1].kind != T_FUNCTION && token[-1].kind != T_DEFINE &&
		    token[1].kind != '(' && !is_being_typed(items->cursor, token->text))
			items_offer(items,
				    (struct item){ ITEM_VARIABLE, token->text, .loc = token->loc });
}

static void add_global(struct items *items, const struct symbol *symbol)
{
	const struct global_decl *decl = symbol->global_decl;
	const struct var *var = symbol->var;
	const struct doc *doc = items_doc(items, decl->loc.source, decl->name);
	STRBUF(detail);

	strbuf_adds(&detail, "global ");
	add_typed(&detail, decl->name, var ? var->type : TYPE_UNKNOWN);
	for (uint32_t i = 0; var && i < var->n_keys; i++)
		strbuf_addf(&detail, "%s%s%s", i ? ", " : " [", type_name(var->keys[i]),
			    i + 1 < var->n_keys ? "" : "]");
	items_add(items,
		  (struct item){ ITEM_VARIABLE, decl->name, strbuf_copy(&detail, items->arena),
				 doc_text(items->arena, doc), .loc = decl->loc });
}

static void add_globals(struct items *items)
{
	const struct library *library = &items->analysis->program->library;

	table_each(entry, &library->globals) {
		const struct symbol *symbol =
			library_global(library, entry.key, items->analysis->source);

		if (symbol && is_wanted(items, entry.key, symbol->global_decl->loc))
			add_global(items, symbol);
	}
}

/* Types that are not declared are shown where they have been inferred. */
static void add_function(struct items *items, const struct symbol *symbol)
{
	const struct function_decl *decl = symbol->function_decl;
	const struct function *used = symbol->function;
	const struct doc *doc = items_doc(items, decl->loc.source, decl->name);
	STRBUF(detail);

	strbuf_adds(&detail, "function ");
	add_typed(&detail, decl->name, used && !decl->result ? used->result : decl->result);
	strbuf_addc(&detail, '(');
	vec_each(param, &decl->params) {
		strbuf_adds(&detail, param_index ? ", " : "");
		add_typed(&detail, param.name,
			  used && !param.type ? used->vars.v[param_index]->type : param.type);
	}
	strbuf_addc(&detail, ')');
	items_add(items,
		  (struct item){ ITEM_FUNCTION, decl->name, strbuf_copy(&detail, items->arena),
				 doc_text(items->arena, doc), .loc = decl->loc });
}

static void add_functions(struct items *items)
{
	table_each(entry, &items->analysis->program->library.functions)
		for (const struct symbol *symbol = entry.value; symbol; symbol = symbol->next)
			if (symbol_is_visible(symbol, items->analysis->source) &&
			    is_wanted(items, entry.key, symbol->function_decl->loc))
				add_function(items, symbol);
	add_prints(items);
}

void find_names(struct items *items)
{
	const struct cursor *cursor = items->cursor;
	const struct token *token = cursor->token;
	bool is_function = token[1].kind == '(' || token[-1].kind == T_FUNCTION;
	struct bodies bodies = {};

	if (cursor->completes)
		add_keywords(items);
	if (cursor->completes ? !cursor->in_code : token->kind != T_NAME)
		return;
	outline_parse(items->analysis);
	outline_resolve(items->analysis, cursor, &bodies);
	if (cursor->completes || !is_function) {
		vec_each_ref(body, &bodies)
			add_locals(items, body);
		add_globals(items);
		add_written_names(items);
	}
	if (cursor->completes || is_function)
		add_functions(items);
}

/* The name follows @define, and then come any parameters. */
static void add_macro(struct items *items, const struct token *name)
{
	const char *use = arena_printf(items->arena, "@%s", name->text);
	const struct token *last = name;

	if (!is_wanted(items, use, name->loc))
		return;
	if (name[1].kind == '(')
		while (last->kind != ')' && last[1].kind != T_END && last[1].kind != T_OPEN)
			last++;
	items_add(items,
		  (struct item){ ITEM_OPERATOR, use,
				 arena_printf(items->arena, "@define %.*s",
					      last->loc.offset + last->loc.len - name->loc.offset,
					      name->loc.source->text + name->loc.offset),
				 doc_text(items->arena, items_doc(items, name->loc.source, use)),
				 .loc = name->loc });
}

static void add_macros(struct items *items, struct span tokens)
{
	for (const struct token *token = tokens.at; token < tokens.end; token++)
		if (token[-1].kind == T_DEFINE &&
		    (token->kind == T_NAME || token_is_keyword(token)))
			add_macro(items, token);
}

/* The first of a name counts: the script's, then the user's tapsets', then ours. */
void find_macros(struct items *items)
{
	struct analysis *analysis = items->analysis;

	analysis_parse(analysis, true);
	add_macros(items, items->cursor->tokens);
	for (enum origin origin = ORIGIN_LIBRARY; origin <= ORIGIN_SYSTEM; origin++)
		vec_each(source, &analysis->program->library.sources)
			if (source->origin == origin && ends_with(source->name, ".stpm"))
				add_macros(items, analysis_tokens(analysis, source));
	add_operators(items);
}
