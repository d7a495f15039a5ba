// SPDX-License-Identifier: GPL-2.0
/*
 * Embedded C goes to a file of its own, in the terms of runtime/embedded/embedded.h, so that its
 * headers neither slow the script's own C nor clash with it. Each piece is a function there, which
 * takes an array of values: its result, its parameters, and the addresses of its globals.
 */
#include "runtime/abi/primitives.h"
#include "translator/embedded.h"

#include "translator/emit/c/emit.h"

struct piece {
	struct writer *w;
	const struct node *code;
	VEC(const struct var *) globals;
	struct strbuf text, cleanup;
};

static void piece_deinit(struct piece *piece)
{
	strbuf_deinit(&piece->text);
	strbuf_deinit(&piece->cleanup);
}

static void note_source(struct program *program, struct source *source)
{
	vec_each(known, &program->c_sources)
		if (known == source)
			return;
	vec_push(program->arena, &program->c_sources, source);
}

/* Puts the C at the line and column that it has in the script. */
static void add_verbatim(struct program *program, const struct node *code, struct strbuf *out)
{
	struct arena *arena = program->arena;
	struct source *source = code->loc.source;
	const char *newline = memrchr(source->text, '\n', code->loc.offset);
	uint32_t line, column;

	note_source(program, source);
	loc_position(arena, code->loc, &line, &column);
	strbuf_addf(out, "#line %u %s\n", line,
		    c_string(arena, arena_printf(arena, EMBEDDED_FILE_PREFIX "%s", source->name)));
	strbuf_repeat(out, ' ',
		      source->text + code->loc.offset + code->loc.len -
			      (newline ? newline + 1 : source->text));
	strbuf_addf(out, "%s\n", code->text);
}

/* Defines a macro for the length of the piece. */
static void define(struct piece *piece, const char *name, const char *params, const char *body)
{
	strbuf_addf(&piece->text, "#define %s%s %s\n", name, params, body);
	strbuf_addf(&piece->cleanup, "#undef %s\n", name);
}

static const char *kind_of(enum type type)
{
	return type == TYPE_STRING ? "STRING" : "LONG";
}

/*
 * A parameter may be named like one of the kernel's macros, so its plain name is given on
 * demand.
 */
static void add_member(struct piece *piece, enum type type, const char *name, const char *plain)
{
	const char *c_type = type == TYPE_STRING ? "char *" : "int64_t ";

	strbuf_addf(&piece->text, "\tunion { %s%s;", c_type, name);
	if (plain && (embedded_has_marker(piece->code, "unmangled") ||
		      strstr(piece->code->text, code(piece->w, "THIS->%s", plain))))
		strbuf_addf(&piece->text, " %s%s;", c_type, plain);
	strbuf_adds(&piece->text, " };\n");
}

static void describe_values(struct piece *piece)
{
	struct writer *w = piece->w;
	const char *result = kind_of(piece->code->type);

	strbuf_adds(&piece->text, "struct {\n");
	add_member(piece, piece->code->type, "__retvalue", NULL);
	vec_each(param, &piece->code->list)
		add_member(piece, param->type, code(w, "l_%s", param->text), param->text);
	strbuf_adds(&piece->text, "\tvoid *globals[];\n} *THIS = sonde_values;\n");
	define(piece, "STAP_RETVALUE", "", code(w, "SONDE_AS_%s(THIS->__retvalue)", result));
	define(piece, "STAP_RETURN", "(...)", code(w, "SONDE_RETURN_%s(__VA_ARGS__)", result));
	vec_each(param, &piece->code->list)
		define(piece, code(w, "STAP_ARG_%s", param->text), "",
		       code(w, "SONDE_AS_%s(THIS->l_%s)", kind_of(param->type), param->text));
}

static void describe_global(struct piece *piece, const struct var *var, bool writes)
{
	struct writer *w = piece->w;
	const char *verb = writes ? "SET" : "GET";
	STRBUF(params);
	STRBUF(args);

	strbuf_addf(&args, "THIS->globals[%u]%s", piece->globals.n, writes ? ", value" : "");
	if (var->is_array)
		strbuf_addf(&args, ", %u", var->n_keys);
	for (uint32_t i = 0; i < var->n_keys; i++) {
		strbuf_addf(&params, "%sk%u", i ? ", " : "", i);
		strbuf_addf(&args, ", { .%c = (k%u) }", key_kinds(w->arena, var)[i], i);
	}
	if (writes)
		strbuf_adds(&params, params.len ? ", value" : "value");
	strbuf_addf(&piece->text, "#undef STAP_GLOBAL_%s_%s\n", verb, var->name);
	define(piece, code(w, "STAP_GLOBAL_%s_%s", verb, var->name),
	       code(w, "(%s)", strbuf_str(&params)),
	       code(w, "SONDE_%s_%s%s(%s)", verb, kind_of(var->type),
		    var->is_array ? "_ELEMENT" : "", args.data));
	vec_push(w->arena, &piece->globals, var);
}

/* The labels that the C may jump to are there unless it has its own. */
static void add_ending(struct piece *piece)
{
	const char *text = piece->code->text;

	if (!strstr(text, "CATCH_DEREF_FAULT") && !strstr(text, "deref_fault:"))
		strbuf_adds(&piece->text, "CATCH_DEREF_FAULT(); ");
	if (strstr(text, "goto out;") && !strstr(text, "out:"))
		strbuf_adds(&piece->text, "out:; ");
	strbuf_addf(&piece->text, "}\n%s", strbuf_str(&piece->cleanup));
}

static void write_piece(struct piece *piece)
{
	const struct node *code = piece->code;

	strbuf_adds(&piece->text, "{\n");
	describe_values(piece);
	vec_each(use, &code->left->list)
		describe_global(piece, (use->left ?: use)->var, use->left);
	if (code->function)
		strbuf_adds(&piece->text, "{\n");
	else if (code->type == TYPE_STRING)
		strbuf_adds(&piece->text, "sonde_set_string(CONTEXT, STAP_RETVALUE, (\n");
	else
		strbuf_adds(&piece->text, "STAP_RETVALUE = ((int64_t)(\n");
	add_verbatim(piece->w->emitter->program, code, &piece->text);
	strbuf_adds(&piece->text, code->function ? "} " : ")); ");
	add_ending(piece);
}

/* Returns the piece's number. A handler is written once for each kind of site, but its C is not. */
static uint32_t add_piece(struct piece *piece)
{
	struct emitter *emitter = piece->w->emitter;
	uint32_t *number;

	write_piece(piece);
	number = table_get(&emitter->pieces, piece->text.data);
	if (!number) {
		number = arena_memdup(emitter->arena, &emitter->pieces.entries.n, sizeof(*number));
		table_set(emitter->arena, &emitter->pieces,
			  strbuf_copy(&piece->text, emitter->arena), number);
	}
	return *number;
}

/* The C may change a string that it is passed. */
static void pass_argument(struct writer *w, const struct node *code, struct node *param,
			  uint32_t slot)
{
	struct operand value = emit_value(w, param);
	bool string = param->type == TYPE_STRING;

	if (string && !embedded_has_marker(code, "unmodified-fnargs"))
		value = pin(w, value, TYPE_STRING);
	put(w, "f->v[%u].%c = %s;", slot, string ? 's' : 'l', value.code);
}

struct operand emit_embedded(struct writer *w, struct node *node)
{
	struct piece piece __cleanup(piece_deinit) = { .w = w, .code = node };
	uint32_t number = add_piece(&piece);
	uint32_t first = new_values(w, 1 + node->list.n + piece.globals.n), slot = first + 1;
	bool string = node->type == TYPE_STRING;
	const char *result = string ? new_string(w) : code(w, "f->v[%u].l", first);

	w->emitter->uses |= SONDE_GURU;
	put(w, "%s%s = 0;", result, string ? "[0]" : "");
	if (string)
		put(w, "f->v[%u].s = %s;", first, result);
	vec_each(param, &node->list)
		pass_argument(w, node, param, slot++);
	vec_each(var, &piece.globals) {
		const char *place = emit_variable(w, var);

		put(w, "f->v[%u].s = (char *)%s%s;", slot++, var->is_array ? "" : "&", place);
	}
	put(w, "EMBEDDED(%u, &f->v[%u]);", number, first);
	/* It may have filled the buffer to the brim. */
	if (string)
		put(w, "%s[c->string_size - 1] = 0;", result);
	put_check(w, node->loc);
	return (struct operand){ result, true };
}

static void add_settings(struct emitter *emitter, struct strbuf *out)
{
	struct manifest *manifest = &emitter->manifest;
	const struct program *program = emitter->program;
	struct sonde_format_row row = { .kind = SONDE_FORMAT_TEXT };

	row.text = manifest_text(manifest, "%s");
	row.values = manifest_text(manifest, "s");
	strbuf_addf(out, "#define SONDE_STRING_FORMAT %u\n", manifest_format(manifest, &row));
	for (int i = 0; i < SONDE_N_LIMITS; i++)
		strbuf_addf(out, "#define %s %lld\n", limit_rows[i].name,
			    (long long)program_limit(program, i));
	if (program->options->skip_bad_variables)
		strbuf_adds(out, "#define STP_SKIP_BADVARS 1\n");
}

/* A tapset's top-level C is there for the sake of its pieces. */
static bool is_needed(const struct emitter *emitter)
{
	vec_each(code, &emitter->program->embedded)
		if (is_in(code->loc, ORIGIN_SCRIPT))
			return true;
	return emitter->pieces.entries.n;
}

void emit_embedded_file(struct emitter *emitter, struct strbuf *out)
{
	if (!is_needed(emitter))
		return;
	strbuf_adds(out, "/* Generated by Sonde: the script's embedded C. */\n");
	add_settings(emitter, out);
	strbuf_adds(out, "#include \"runtime/embedded/embedded.h\"\n\n");
	vec_each(code, &emitter->program->embedded)
		add_verbatim(emitter->program, code, out);
	table_each(piece, &emitter->pieces)
		strbuf_addf(out, "\nSONDE_PIECE(%u)\n%s", piece_index, piece.key);
}
