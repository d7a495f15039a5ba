// SPDX-License-Identifier: GPL-2.0
/*
 * Where @cast and @var look: "kernel", "ext4", "/bin/ls", "libc", "<time.h>", or several of
 * these.
 */
#include "translator/providers/process_files.h"
#include "translator/values/values.h"

static int add_object(struct lowering *lw, struct objects *objects, struct object *object)
{
	if (!object)
		return -1;
	vec_push(lw->program->arena, objects, object);
	return 0;
}

static int add_headers(struct lowering *lw, struct objects *objects, const char *name)
{
	const struct translate_options *options = lw->program->options;
	struct debuginfo *debuginfo = lw->program->env.debuginfo;
	bool of_kernel = starts_with(name, "kernel<");
	const char *path = table_get(&lw->resolver->headers, name);

	if (!path)
		path = options->compile_headers(lw->program->arena,
						of_kernel ? options->kernel : NULL,
						strchr(name, '<'), lw->why);
	if (!path)
		return -1;
	table_set(lw->program->arena, &lw->resolver->headers, name, (void *)path);
	if (of_kernel)
		return debuginfo_modules(debuginfo, path, objects, lw->why);
	return add_object(lw, objects, debuginfo_program(debuginfo, path, 0, lw->why));
}

/* The program whose libraries a bare name may stand for. */
static struct object *probed_program(struct lowering *lw)
{
	const struct provider_env *env = &lw->program->env;

	if (lw->scope->object && lw->scope->object->kind == OBJECT_PROGRAM)
		return lw->scope->object;
	return process_target(env, 0, lw->why);
}

static int add_named(struct lowering *lw, struct objects *objects, const char *name)
{
	const struct provider_env *env = &lw->program->env;
	const int pid = process_target_pid(env);
	struct object *program;

	if (streq(name, "kernel"))
		return add_object(lw, objects, debuginfo_kernel(env->debuginfo, lw->why));
	if (strchr(name, '<'))
		return add_headers(lw, objects, name);
	if (strchr(name, '/') && !strstr(basename(name), ".ko"))
		return add_object(lw, objects,
				  debuginfo_program(env->debuginfo, name, pid, lw->why));
	program = starts_with(name, "lib") || strstr(name, ".so") ? probed_program(lw) : NULL;
	if (program && starts_with(basename(program->name), name))
		return add_object(lw, objects, program);
	if (program && !process_file_libraries(env, &(struct process_file){ .program = program },
					       name, objects, lw->why))
		return 0;
	if (!debuginfo_modules(env->debuginfo, name, objects, lw->why))
		return 0;
	return add_object(lw, objects,
			  debuginfo_program(env->debuginfo, name, pid, &(struct failure){}));
}

typedef const void *search_fn(struct lowering *lw, struct object *object, const char *name);

/* Of several failures, the first is the likeliest to be about what the user meant. */
struct search {
	search_fn *find;
	const char *name;
	struct object *object; /* where it was found */
	const char *cause, *remedy;
};

static void keep_failure(struct lowering *lw, struct search *search)
{
	if (search->cause)
		return;
	search->cause = arena_strdup(lw->program->arena, lw->why->cause);
	search->remedy = arena_strdup(lw->program->arena, lw->why->remedy);
}

static const void *search_one(struct lowering *lw, struct search *search, struct object *object)
{
	const void *found = object ? search->find(lw, object, search->name) : NULL;

	search->object = object;
	if (!found)
		keep_failure(lw, search);
	return found;
}

static const void *search_named(struct lowering *lw, struct search *search, const char *name)
{
	struct objects objects = {};
	const void *found = NULL;

	/* BTF has most of the headers' types already. */
	if (starts_with(name, "kernel<")) {
		const char *cause = search->cause;

		found = search_named(lw, search, "kernel");
		search->cause = cause;
	}
	if (!found && add_named(lw, &objects, name))
		keep_failure(lw, search);
	vec_each(object, &objects)
		found = found ?: search_one(lw, search, object);
	return found;
}

/* Without a list, the probed object is searched and then the kernel. */
static const void *search_list(struct lowering *lw, struct search *search, const char *list)
{
	const void *found = NULL;

	if (!list && lw->scope->object)
		found = search_one(lw, search, lw->scope->object);
	for (const char *next = list ?: "kernel"; !found && *next; next += *next == ':') {
		int len = (int)strcspn(next, ":");

		found = search_named(lw, search,
				     arena_printf(lw->program->arena, "%.*s", len, next));
		next += len;
	}
	if (!found) {
		failure_set(lw->why, "%s", search->cause);
		failure_set_remedy(lw->why, "%s", search->remedy);
	}
	return found;
}

static const void *search_type(struct lowering *lw, struct object *object, const char *name)
{
	return find_type(object, name, lw->why);
}

const struct data_type *find_cast_type(struct lowering *lw, const char *name, const char *where)
{
	/* Only BPF's verifier makes it seem that an XDP program gets the first. */
	if (lowers_for(lw, SONDE_SOURCE_XDP) &&
	    (streq(name, "xdp_md") || streq(name, "struct xdp_md")))
		name = "struct xdp_buff";
	return search_list(lw, &(struct search){ .find = search_type, .name = name }, where);
}

/* A name that has several values ends the search too: it is not the next object's. */
static const int64_t ambiguous;

static const void *search_enumerator(struct lowering *lw, struct object *object, const char *name)
{
	int64_t *value = arena_new(lw->program->arena, int64_t);
	int status = find_unique_enumerator(object, name, value, lw->why);

	return status < 0 ? NULL : status ? &ambiguous : value;
}

const int64_t *find_enumerator_in(struct lowering *lw, const char *name, const char *where)
{
	const int64_t *value =
		search_list(lw, &(struct search){ .find = search_enumerator, .name = name }, where);

	return value == &ambiguous ? NULL : value;
}

static const void *search_variable(struct lowering *lw, struct object *object, const char *name)
{
	const struct place *place = lw->scope->site ? lw->scope->site->place : NULL;

	return find_global_variable(lw->resolver, object, name,
				    place && place->object == object ? place : NULL);
}

const struct variable *find_variable_in(struct lowering *lw, const char *name, const char *where,
					struct object **object)
{
	struct search search = { .find = search_variable, .name = name };
	const struct variable *variable = search_list(lw, &search, where);

	*object = search.object;
	return variable;
}
