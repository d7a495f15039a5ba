// SPDX-License-Identifier: GPL-2.0
/*
 * Whole functions and handlers. Each has a frame, f, for its strings and for the numbers that do
 * not fit in a few C variables. A callee's frame follows its caller's.
 */
#include "translator/emit/c/emit.h"

/* A chain of calls this short fits in MINSTACKSPACE. */
#define UNCHECKED_HEIGHT 4

static const char *param_name(struct arena *arena, const struct var *var)
{
	return c_name(arena, 'v', var->index, var->name);
}

void emit_prototype(struct emitter *emitter, const struct function *function, struct strbuf *out)
{
	bool string = function->result == TYPE_STRING;

	strbuf_addf(out, "static %s %s(struct sonde_ctx *c, void *frame%s", string ? "void" : "s64",
		    c_name(emitter->arena, 'f', function->index, function->decl->name),
		    string ? ", char *result" : "");
	vec_each(var, &function->vars)
		if (var->kind == VAR_PARAM)
			strbuf_addf(out, ", %s%s",
				    var->type == TYPE_STRING ? "const char *" : "s64 ",
				    param_name(emitter->arena, var));
	strbuf_addc(out, ')');
}

/* Gives each variable that is in use its place and its first value. */
static void place_variables(struct writer *w, struct strbuf *declarations)
{
	uint32_t in_c = 0;

	count_local_accesses(w->function);
	w->names = arena_array(w->arena, const char *, w->function->vars.n);
	vec_each(var, &w->function->vars) {
		const char *name = param_name(w->arena, var), **place = &w->names[var->index];

		if (var->kind == VAR_PARAM && (var->type != TYPE_STRING || !var->changes)) {
			*place = name;
		} else if (!var->reads && !var->changes) {
			continue;
		} else if (var->type == TYPE_STRING) {
			*place = new_string(w);
			if (var->kind == VAR_PARAM)
				emit_store(w, var, name);
			else
				put(w, "%s[0] = 0;", *place);
		} else if (in_c++ < MAX_C_NUMBERS) {
			*place = name;
			strbuf_addf(declarations, "\ts64 %s = 0;\n", name);
		} else {
			*place = code(w, "f->v[%u].l", new_values(w, 1));
			emit_store(w, var, "0");
		}
	}
}

/* Appends the declarations and the code, up to the closing brace. */
static struct written finish(struct writer *w, struct strbuf *out)
{
	struct written written = measure_callees(w->emitter, w->function);
	size_t room = string_room(w->emitter->program);

	strbuf_addf(out, "\tstruct { char s[%u][%zu]; union sonde_value v[%u]; } *f = %s;\n",
		    w->most.strings, room, w->most.values,
		    w->function->decl ? "frame" : "c->frames");
	strbuf_adds(out, "\tstruct sonde_stat *stat;\n\tstruct sonde_element *e");
	for (uint32_t i = 0; i < w->most_cursors; i++)
		strbuf_addf(out, ", *e%u", i);
	for (uint32_t i = 0; i < w->most.numbers; i++)
		strbuf_addf(out, "%st%u", i ? ", " : ";\n\ts64 ", i);
	strbuf_addf(out, ";\n\n%s}\n\n", strbuf_str(&w->text));
	strbuf_deinit(&w->text);

	written.can_fail = w->can_fail;
	written.frame = w->most.strings * room + w->most.values * sizeof(union sonde_value);
	written.frames += written.frame;
	return written;
}

static struct writer start(struct emitter *emitter, struct function *function)
{
	return (struct writer){
		.emitter = emitter, .arena = emitter->arena, .function = function, .on_error = "out"
	};
}

void emit_function(struct emitter *emitter, struct function *function, struct strbuf *out)
{
	uint32_t height = measure_callees(emitter, function).height;
	bool string = function->result == TYPE_STRING;
	struct writer w = start(emitter, function);

	emit_prototype(emitter, function, out);
	strbuf_adds(out, string ? "\n{\n" : "\n{\n\ts64 result = 0;\n");
	/* Before anything is written to the frame, for which there may be no room. */
	if (function->recursive)
		put_fail_if(&w, function->loc,
			    code(&w, "++c->depth > %lld",
				 (long long)program_limit(emitter->program, SONDE_MAXNESTING)),
			    "NESTING");
	if (function->recursive || height >= UNCHECKED_HEIGHT)
		put_fail_if(&w, function->loc, "OUT_OF_STACK", "STACK");
	place_variables(&w, out);
	if (counts_own_actions(function))
		emit_repeatable(&w, function->loc, function->body);
	else
		emit_statement(&w, function->body);
	if (string)
		put(&w, "result[0] = 0;");
	strbuf_adds(&w.text, "out:\n");
	if (function->recursive)
		put(&w, "c->depth--;");
	put(&w, string ? "return;" : "return result;");
	emitter->written[function->index] = finish(&w, out);
}

struct written emit_handler(struct emitter *emitter, struct handler *handler, struct strbuf *out)
{
	const struct vars *saved = &(handler->exit ?: handler)->saved;
	struct writer w = start(emitter, &handler->function);

	w.needs_locks = handler->own_cpu || handler->locks.n;
	strbuf_adds(out, "{\n");
	vec_each(var, saved) {
		strbuf_adds(out, var_index ? "" : "\tstruct saved {");
		if (var->type == TYPE_STRING)
			strbuf_addf(out, " char v%u[%zu];", var->index,
				    string_room(emitter->program));
		else
			strbuf_addf(out, " s64 v%u;", var->index);
	}
	strbuf_adds(out, saved->n ? " };\n" : "");
	place_variables(&w, out);
	emit_statement(&w, handler->function.body);
	strbuf_adds(&w.text, "out:\n\treturn;\n");
	return finish(&w, out);
}
