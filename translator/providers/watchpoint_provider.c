// SPDX-License-Identifier: GPL-2.0
/* Accesses to the kernel's memory or the target's, which the CPU's debug registers catch. */
#include <inttypes.h>

#include "debuginfo/code/address.h"
#include "debuginfo/layout.h"
#include "debuginfo/symtab.h"
#include "lib/suggest.h"
#include "translator/providers/process_files.h"

#define MAX_LENGTH 8

static int fail_unknown(struct provider_env *env, struct object *object, const char *name,
			struct failure *why)
{
	const struct symtab *symtab = object_symtab(object);
	struct suggestions near = { .wanted = name };
	const char *text;

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->kind == SYMBOL_DATA)
			suggest(&near, symtab_name(symtab, at));
	text = suggestions_text(&near, env->arena);
	failure_set(why, "%s has no variable named '%s'", object_title(object), name);
	if (!text && object->kind == OBJECT_KERNEL)
		text = "for a module's, write module(\"NAME\").data(...)";
	return remedy(why, "%s", text ?: "");
}

static const struct symtab_entry *find_data(struct provider_env *env, struct object *object,
					    const char *name, struct failure *why)
{
	const struct symtab *symtab = object_symtab(object);
	const struct symtab_entry *symbol = symtab_find(symtab, name);

	if (!symbol)
		fail_unknown(env, object, name, why);
	else if (symtab_is_code(symbol))
		failure_set(why, "'%s' is a function, not a variable", name);
	else if (symbol->kind == SYMBOL_PER_CPU)
		failure_set(why, "'%s' has a copy for each CPU, and no one address to watch", name);
	else if (!(symbol->global && streq(symtab_name(symtab, symbol), name)) &&
		 symtab_count(symtab, name, false) > 1)
		failure_set(why, "%s has several variables named '%s'", object_title(object), name);
	else
		return symbol;
	return NULL;
}

static struct object *find_object(struct provider_env *env, const struct component *module,
				  struct failure *why)
{
	struct objects modules = {};

	if (!module)
		return debuginfo_kernel(env->debuginfo, why);
	if (debuginfo_modules(env->debuginfo, module->arg->text, &modules, why))
		return NULL;
	if (modules.n == 1)
		return modules.v[0];
	failure_set(why, "'%s' matches several modules, and a variable is in one",
		    module->arg->text);
	return NULL;
}

static int locate_symbol(struct provider_env *env, const struct point *point, const char *name,
			 struct site *site, uint64_t *address, struct failure *why)
{
	struct object *object = find_object(env, point_component(point, "module"), why);
	const struct symtab_entry *symbol = object ? find_data(env, object, name, why) : NULL;

	if (!symbol)
		return -1;
	*address = symbol->address;
	site->build_id = object->build_id;
	if (object->kind == OBJECT_MODULE) {
		site->object = object->name;
		return object_anchor(object, *address, &site->symbol, (int64_t *)&site->offset,
				     why);
	}
	site->symbol = SONDE_KERNEL_ANCHOR;
	return kernel_distance(object, site->symbol, *address, (int64_t *)&site->offset, why);
}

/* The CPU watches 1, 2, 4 or 8 bytes, which must be aligned. */
static int set_length(struct site *site, uint64_t address, int64_t wanted, struct failure *why)
{
	int64_t length = 1;

	if (wanted < 1 || wanted > MAX_LENGTH) {
		failure_set(why, "the CPU cannot watch %" PRId64 " bytes", wanted);
		return remedy(why, "give a length from 1 to %d", MAX_LENGTH);
	}
	while (length < wanted)
		length *= 2;
	if (address % length) {
		failure_set(why,
			    "watching %" PRId64
			    " bytes needs an address that is a multiple of %" PRId64,
			    wanted, length);
		return remedy(why, "watch fewer bytes, or use two probes");
	}
	site->param[0] = length;
	return 0;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct node *data = point_component(point, "data")->arg;
	const struct component *length = point_component(point, "length");
	struct sites made = {};
	struct site *site = site_add(env, &made, point, SONDE_SOURCE_WATCHPOINT);
	uint64_t address = data->number;

	site->flags = point_component(point, "write") ? SONDE_SITE_WRITE : 0;
	if (data->kind == NODE_NUMBER)
		site->offset = address;
	else if (locate_symbol(env, point, data->text, site, &address, why))
		return -1;
	if (set_length(site, address, length ? length->arg->number : 1, why))
		return -1;
	vec_push(env->arena, sites, site);
	return 0;
}

const struct provider watchpoint_provider = {
	.forms =
		(const char *const[]){
			"{kernel.data(N),kernel.data(S),module(S).data(S)}{.length(N),}.{write,rw}",
			NULL,
		},
	.source = SONDE_SOURCE_WATCHPOINT,
	.resolve = resolve,
};

/* A variable's own size stands in for the length. */
static int locate_in_target(struct provider_env *env, const char *name, struct site *site,
			    int64_t *length, struct failure *why)
{
	struct object *program = process_target(env, 0, why);
	const struct symtab_entry *symbol = program ? find_data(env, program, name, why) : NULL;
	const int pid = process_target_pid(env);
	uint64_t bias = 0;

	if (!symbol)
		return -1;
	if (program_can_move(program) && (!pid || !program_load_bias(program, pid, &bias))) {
		failure_set(why, "%s is position-independent, so '%s' has no address until it runs",
			    object_title(program), name);
		return remedy(why, "start it first and name it with -x, or link it with -no-pie");
	}
	if (bias)
		site->param[SONDE_PARAM_ONLY_TARGET] = pid;
	site->offset = symbol->address + bias;
	*length = symbol->size ?: 1;
	return 0;
}

static int resolve_in_target(struct provider_env *env, const struct point *point,
			     struct sites *sites, struct failure *why)
{
	const struct node *data = point_component(point, "data")->arg;
	const struct component *length = point_component(point, "length");
	struct sites made = {};
	struct site *site = site_add(env, &made, point, SONDE_SOURCE_WATCHPOINT);
	int64_t size = 1;

	site->flags = point_component(point, "write") ? SONDE_SITE_WRITE : 0;
	site->param[SONDE_PARAM_IN_TARGET] = true;
	site->offset = data->number;
	if (data->kind == NODE_STRING && locate_in_target(env, data->text, site, &size, why))
		return -1;
	if (set_length(site, site->offset, length ? length->arg->number : size, why))
		return -1;
	vec_push(env->arena, sites, site);
	return 0;
}

const struct provider process_watchpoint_provider = {
	.forms = (const char *const[]){ "process.{data(N),data(S)}{.length(N),}.{write,rw}", NULL },
	.source = SONDE_SOURCE_WATCHPOINT,
	.resolve = resolve_in_target,
};
