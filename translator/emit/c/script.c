// SPDX-License-Identifier: GPL-2.0
/* The file as a whole: the globals, the code, and the tables that describe both to the runtime. */
#include "translator/emit/c/emit.h"
#include "translator/regex.h"

struct file {
	struct emitter emitter;
	struct strbuf *out;
	struct table bodies; /* from a handler's code to the name of its C function */
	struct table rows;   /* from a row of handlers[] to its number */
	uint32_t n_callbacks;
};

static void emit_shape(struct file *file, const struct var *var)
{
	struct arena *arena = file->emitter.arena;

	strbuf_addf(file->out, "static const struct sonde_part parts%u[] = {\n", var->index);
	vec_each(part, &var->parts)
		strbuf_addf(file->out, "\t{ %u, %u, %u, 0, %s, %s, %s },\n", part.kind, part.first,
			    part.n_words, c_number(arena, part.low), c_number(arena, part.high),
			    c_number(arena, part.step));
	strbuf_addf(file->out,
		    "};\nstatic const struct sonde_shape shape%u = { %u, %u, parts%u };\n\n",
		    var->index, var->n_words, var->parts.n, var->index);
}

/* Returns about how many bytes the block takes. */
static size_t emit_block(struct file *file, const char *tag, bool sharded)
{
	const struct program *program = file->emitter.program;
	size_t size = 0;

	strbuf_addf(file->out, "struct %s {\n", tag);
	vec_each(var, &program->globals) {
		const char *name = c_name(file->emitter.arena, 'g', var->index, var->name);
		size_t bytes = sizeof(int64_t);

		if ((var->locking == LOCKING_SHARDS) != sharded)
			continue;
		if (var->is_array) {
			strbuf_addf(file->out, "\tstruct sonde_map *%s;\n", name);
		} else if (var->type == TYPE_STAT) {
			bytes = sizeof(struct sonde_stat) + var->n_words * sizeof(u64);
			strbuf_addf(file->out,
				    "\tunion { struct sonde_stat stat; char room[%zu]; } %s;\n",
				    bytes, name);
		} else if (var->type == TYPE_STRING) {
			bytes = string_room(program);
			strbuf_addf(file->out, "\tchar %s[%zu];\n", name, bytes);
		} else {
			strbuf_addf(file->out, "\ts64 %s;\n", name);
		}
		size += bytes;
	}
	strbuf_adds(file->out, "};\n\n");
	return size;
}

static void emit_global_row(struct file *file, const struct var *var)
{
	static const char *const types[] = {
		[TYPE_LONG] = "LONG", [TYPE_STRING] = "STRING", [TYPE_STAT] = "STAT"
	};
	const struct sonde_global row = global_row(file->emitter.program, var);
	const struct node *initial = var->decl->initial;
	struct arena *arena = file->emitter.arena;

	strbuf_addf(file->out, "\t{ %s, SONDE_%s, __builtin_offsetof(struct %s, %s), .sharded = %d",
		    c_string(arena, var->name), types[var->type], row.sharded ? "shard" : "globals",
		    c_name(arena, 'g', var->index, var->name), row.sharded);
	if (var->is_array)
		strbuf_addf(
			file->out,
			",\n\t  .wraps = %d, .sized = %d, .n_keys = %u, .string_keys = %#x, .capacity = %u",
			row.wraps, row.sized, row.n_keys, row.string_keys, row.capacity);
	if (var->bursts)
		strbuf_adds(file->out, ", .bursts = 1");
	if (var->type == TYPE_STAT)
		strbuf_addf(file->out, ", .shape = &shape%u", var->index);
	if (initial && var->type == TYPE_STRING)
		strbuf_addf(file->out, ", .initial.s = %s", c_string(arena, initial->text));
	else if (initial)
		strbuf_addf(file->out, ", .initial.l = %s", c_number(arena, initial->number));
	strbuf_adds(file->out, " },\n");
}

static void emit_globals(struct file *file)
{
	struct program *program = file->emitter.program;
	size_t size = emit_block(file, "globals", false);

	size += emit_block(file, "shard", true);
	check_scalars(program, size);
	vec_each(var, &program->globals)
		if (var->type == TYPE_STAT)
			emit_shape(file, var);
	strbuf_adds(file->out, "static const struct sonde_global globals[] = {\n");
	vec_each(var, &program->globals)
		emit_global_row(file, var);
	strbuf_adds(file->out, "};\n\n");
}

static void emit_regexes(struct file *file)
{
	table_each(entry, &file->emitter.program->regexes) {
		const struct regex *regex = entry.value;

		strbuf_addf(file->out, "static const u32 regex%u[] = {", entry_index);
		vec_each(word, &regex->program)
			strbuf_addf(file->out, "%s%#x,", word_index % 8 ? " " : "\n\t", word);
		strbuf_adds(file->out, "\n};\n\n");
	}
}

static void emit_functions(struct file *file)
{
	const struct functions *functions = &file->emitter.program->functions;

	vec_each(function, functions) {
		if (!function->recursive)
			continue;
		emit_prototype(&file->emitter, function, file->out);
		strbuf_adds(file->out, ";\n\n");
	}
	vec_each(function, functions)
		if (function->body)
			emit_function(&file->emitter, function, file->out);
}

static void add_list(struct strbuf *row, const struct indices *list)
{
	strbuf_adds(row, list->n ? ", (const u32[]){" : ", 0");
	vec_each(index, list)
		strbuf_addf(row, " %u,", index);
	strbuf_adds(row, list->n ? " }" : "");
}

/*
 * Returns the handler's row in handlers[]. Those that come out the same share their code
 * and row.
 */
static uint32_t add_handler(struct file *file, struct handler *handler)
{
	struct arena *arena = file->emitter.arena;
	const char *name, *cpus = handler->own_cpu ? "OWN_CPU" : "NO_CPU";
	struct written written;
	uint32_t *number;
	STRBUF(body);
	STRBUF(row);

	written = emit_handler(&file->emitter, handler, &body);
	file->emitter.frames = MAX(file->emitter.frames, written.frames);
	name = table_get(&file->bodies, body.data);
	if (!name) {
		name = arena_printf(arena, "handler%u", file->bodies.entries.n);
		table_set(arena, &file->bodies, strbuf_copy(&body, arena), (void *)name);
		strbuf_addf(file->out, "static void %s(struct sonde_ctx *c)\n%s", name, body.data);
	}
	strbuf_addf(
		&row, "%s, SONDE_LOCK_%s, %zu, %u, %u", name, handler->all_cpus ? "ALL_CPUS" : cpus,
		saved_size(file->emitter.program, handler), handler->locks.n, handler->totals.n);
	add_list(&row, &handler->locks);
	add_list(&row, &handler->totals);
	number = table_get(&file->rows, row.data);
	if (!number) {
		number = arena_memdup(arena, &file->rows.entries.n, sizeof(*number));
		table_set(arena, &file->rows, strbuf_copy(&row, arena), number);
	}
	return *number;
}

static void emit_handlers(struct file *file)
{
	vec_each(handler, &file->emitter.program->handlers) {
		uint32_t entry = SONDE_NO_HANDLER;

		if (handler->exit)
			continue;
		if (handler->entry)
			entry = add_handler(file, handler->entry);
		manifest_add_sites(&file->emitter.manifest, handler, add_handler(file, handler),
				   entry);
	}
	strbuf_adds(file->out, "static const struct sonde_handler handlers[] = {\n");
	table_each(row, &file->rows)
		strbuf_addf(file->out, "\t{ %s },\n", row.key);
	strbuf_adds(file->out, "};\n\n");
}

static void emit_description(struct file *file)
{
	const struct program *program = file->emitter.program;

	strbuf_addf(file->out,
		    "const struct sonde_script sonde_script = {\n"
		    "\t.flags = %#x,\n"
		    "\t.n_globals = %u,\n"
		    "\t.n_handlers = %u,\n"
		    "\t.globals_size = sizeof(struct globals),\n"
		    "\t.shard_size = sizeof(struct shard),\n"
		    "\t.frames_size = %zu,\n"
		    "\t.globals = globals,\n"
		    "\t.handlers = handlers,\n",
		    script_flags(program), program->globals.n, file->rows.entries.n,
		    frames_size(&file->emitter));
	strbuf_addf(file->out, "\t.uses = %#x,\n", file->emitter.uses | program->env.uses);
	if (file->n_callbacks)
		strbuf_addf(file->out, "\t.callbacks = callbacks,\n\t.n_callbacks = %u,\n",
			    file->n_callbacks);
	for (int i = 0; i < SONDE_N_LIMITS; i++)
		strbuf_addf(file->out, "\t.limits[SONDE_%s] = %lld,\n", limit_rows[i].name,
			    (long long)program_limit(program, i));
	strbuf_adds(file->out, "};\n");
}

int emit_c(struct program *program, struct translation *translation)
{
	struct file file = { emitter_of(program), .out = &translation->code };

	strbuf_adds(file.out, "/* Generated by Sonde. */\n#include \"runtime/abi/code.h\"\n\n");
	emit_globals(&file);
	emit_regexes(&file);
	emit_functions(&file);
	file.n_callbacks = emit_callbacks(&file.emitter, file.out);
	emit_handlers(&file);
	emit_description(&file);
	emit_embedded_file(&file.emitter, &translation->embedded);
	return emitter_finish(&file.emitter, translation);
}
