// SPDX-License-Identifier: GPL-2.0
/* The script as a whole: its code, and the tables that describe it to the runtime. */
#include "translator/emit/bpf/emit.h"

/* The first bytes of the data, which leave the struct sonde_script room to grow. */
#define DESCRIPTION_ROOM 512

struct builder {
	struct object_code object;
	struct sonde_script script;
	struct table bodies; /* from a handler's code to its number among the bodies */
	struct table rows;   /* from all that describes a handler to its number */
	struct strbuf handlers;
};

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

/* Its parts follow it. */
static uint64_t add_shape(struct object_code *object, const struct var *var)
{
	struct sonde_shape shape = { var->n_words, .n_parts = var->parts.n };
	uint64_t address;

	shape.parts = pointer(add_data(object, NULL, 0) + sizeof(shape));
	address = add_data(object, &shape, sizeof(shape));
	add_data(object, var->parts.v, var->parts.n * sizeof(*var->parts.v));
	return address;
}

static size_t size_of(const struct program *program, const struct var *var)
{
	if (var->is_array || var->type == TYPE_LONG)
		return sizeof(int64_t);
	return var->type == TYPE_STRING ? string_room(program) :
					  sizeof(struct sonde_stat) + var->n_words * sizeof(u64);
}

static void add_globals(struct builder *b)
{
	struct object_code *object = &b->object;
	struct program *program = object->emitter.program;
	struct sonde_global *rows =
		arena_array(program->arena, struct sonde_global, program->globals.n);
	size_t sizes[2] = {};

	object->offsets = arena_array(program->arena, uint32_t, program->globals.n);
	object->shapes = arena_array(program->arena, uint64_t, program->globals.n);
	vec_each(var, &program->globals) {
		const struct node *initial = var->decl->initial;
		struct sonde_global *row = &rows[var_index];

		*row = global_row(program, var);
		row->name = pointer(add_text(object, var->name));
		row->offset = object->offsets[var->index] = sizes[row->sharded];
		sizes[row->sharded] += size_of(program, var);
		if (var->type == TYPE_STAT)
			row->shape = pointer(object->shapes[var->index] = add_shape(object, var));
		if (initial && var->type == TYPE_STRING)
			row->initial.s = pointer(add_text(object, initial->text));
		else if (initial)
			row->initial.l = initial->number;
	}
	check_scalars(program, sizes[0] + sizes[1]);
	b->script.n_globals = program->globals.n;
	b->script.globals_size = sizes[0];
	b->script.shard_size = sizes[1];
	b->script.globals = pointer(add_data(object, rows, program->globals.n * sizeof(*rows)));
}

/* Sets *number to that which goes with a key. Returns true if the key is new, and has got it. */
static bool is_new(struct arena *arena, struct table *table, const struct strbuf *key,
		   uint32_t *number)
{
	const uint32_t *known = table_get(table, key->data);

	if (known)
		*number = *known;
	else
		table_set(arena, table, strbuf_copy(key, arena),
			  arena_memdup(arena, number, sizeof(*number)));
	return !known;
}

static const u32 *add_list(struct object_code *object, const struct indices *list)
{
	return pointer(add_data(object, list->v, list->n * sizeof(*list->v)));
}

static void add_row(struct builder *b, const struct handler *handler, uint32_t body)
{
	struct object_code *object = &b->object;
	const struct sonde_handler row = {
		.run = (void (*)(struct sonde_ctx *))pointer(SONDE_BPF_FIRST_HANDLER +
							     object->handlers.n),
		.cpu_locks = handler->all_cpus ? SONDE_LOCK_ALL_CPUS :
			     handler->own_cpu  ? SONDE_LOCK_OWN_CPU :
						 SONDE_LOCK_NO_CPU,
		.entry_size = saved_size(object->emitter.program, handler),
		.n_locks = handler->locks.n,
		.n_totals = handler->totals.n,
		.locks = add_list(object, &handler->locks),
		.totals = add_list(object, &handler->totals),
	};

	strbuf_add(&b->handlers, &row, sizeof(row));
	vec_push(object->emitter.arena, &object->handlers, body);
}

/* Returns the handler's row. Those that come out the same share their code and row. */
static uint32_t add_handler(struct builder *b, struct handler *handler)
{
	struct object_code *object = &b->object;
	struct arena *arena = object->emitter.arena;
	struct body body = code_handler(object, handler);
	uint32_t number = object->bodies.n, row = object->handlers.n;
	STRBUF(key);

	list_body(&body, &key);
	if (is_new(arena, &b->bodies, &key, &number))
		vec_push(arena, &object->bodies, body);
	strbuf_set_len(&key, 0);
	strbuf_addf(&key, "%u %d %d %zu", number, handler->own_cpu, handler->all_cpus,
		    saved_size(object->emitter.program, handler));
	vec_each(index, &handler->locks)
		strbuf_addf(&key, " l%u", index);
	vec_each(index, &handler->totals)
		strbuf_addf(&key, " t%u", index);
	if (is_new(arena, &b->rows, &key, &row))
		add_row(b, handler, number);
	return row;
}

static void add_code(struct builder *b)
{
	struct object_code *object = &b->object;
	struct program *program = object->emitter.program;

	vec_each(function, &program->functions) {
		vec_push(program->arena, &object->bodies, code_function(object, function));
		if (function->recursive)
			b->script.flags |= SONDE_RECURSES;
	}
	vec_each(handler, &program->handlers) {
		uint32_t entry = SONDE_NO_HANDLER;

		if (handler->exit)
			continue;
		if (handler->entry)
			entry = add_handler(b, handler->entry);
		manifest_add_sites(&object->emitter.manifest, handler, add_handler(b, handler),
				   entry);
	}
	b->script.n_handlers = object->handlers.n;
	b->script.handlers = pointer(add_data(object, b->handlers.data, b->handlers.len));
}

/* The heap is allocated at once, so it is large only where there is a reason. */
static uint32_t memory_flags(struct program *program)
{
	const bool *given = program->options->limits.given;

	if (given[SONDE_STP_MAXMEMORY] || given[SONDE_MAXSTRINGLEN])
		return SONDE_ASKS_FOR_MEMORY;
	return given[SONDE_MAXMAPENTRIES] || may_have_many_keys(program) ? SONDE_MANY_KEYS : 0;
}

int emit_bpf(struct program *program, struct translation *translation)
{
	struct builder b = { .object.emitter = emitter_of(program) };

	_Static_assert(sizeof(b.script) <= DESCRIPTION_ROOM,
		       "the description has outgrown its room");
	strbuf_repeat(&b.object.data, '\0', DESCRIPTION_ROOM);
	add_globals(&b);
	add_code(&b);
	b.script.flags |= script_flags(program) | memory_flags(program);
	b.script.uses = b.object.emitter.uses | program->env.uses;
	b.script.frames_size = frames_size(&b.object.emitter);
	for (int i = 0; i < SONDE_N_LIMITS; i++)
		b.script.limits[i] = program_limit(program, i);
	memcpy(b.object.data.data, &b.script, sizeof(b.script));

	write_module(&b.object, translation);
	strbuf_deinit(&b.object.data);
	strbuf_deinit(&b.handlers);
	return emitter_finish(&b.object.emitter, translation);
}
