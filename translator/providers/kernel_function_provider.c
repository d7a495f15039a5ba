// SPDX-License-Identifier: GPL-2.0
/* Functions and statements of the kernel and its modules, which run on kprobes. */
#include <inttypes.h>

#include "debuginfo/btf/btf.h"
#include "debuginfo/variables/variable.h"
#include "translator/providers/function_sites.h"

static const char *head_of(const struct function_query *query, const struct object *object,
			   const char *written)
{
	struct arena *arena = query->env->arena;
	const char *head;

	if (!written)
		return query->symbols_only ? "kprobe" : "kernel";
	head = component_text(arena, "module",
			      object->kind == OBJECT_KERNEL ? written :
			      strchr(written, '/')	    ? object->path :
							      object->name);
	return query->symbols_only ? arena_printf(arena, "kprobe.%s", head) : head;
}

static int resolve_in_kernel(struct function_query *query, struct failure *why)
{
	struct debuginfo *debuginfo = query->env->debuginfo;
	struct object *kernel = debuginfo_kernel(debuginfo, why), *module;
	const char *name = function_query_name(query), *head = head_of(query, kernel, NULL);

	if (!kernel || function_query_add(query, kernel, head, why))
		return -1;
	if (query->added)
		return 0;
	module = name && !query->refusal ? debuginfo_module_with(debuginfo, name) : NULL;
	if (!module)
		return function_query_fail(query, kernel, NULL, why);

	/* kprobe.function takes any symbol, wherever it lives. So does an offset. */
	if (query->symbols_only || query->offset) {
		if (query->offset)
			head = head_of(query, module, module->name);
		if (function_query_add(query, module, head, why))
			return -1;
		return query->added ? 0 : function_query_fail(query, module, NULL, why);
	}
	return function_query_fail(
		query, kernel,
		arena_printf(query->env->arena,
			     "it is in a module: probe module(\"%s\").function(\"%s\")",
			     module->name, name),
		why);
}

/* Nothing records which of the kernel's functions came from a module that is built in. */
static int check_built_in(const struct function_query *query, const char *module,
			  struct failure *why)
{
	const char *function = query->pattern.function;

	if (!function || query->pattern.file || function[strspn(function, "*?")])
		return 0;
	failure_set(
		why,
		"module '%s' is built into the kernel, where '%s' would match far more than its functions",
		module, function);
	return remedy(why, "narrow the pattern, as in \"%s_*\"", module);
}

static const char *hint_kernel(const struct function_query *query)
{
	const char *name = function_query_name(query);
	struct failure ignored;
	struct object *kernel = name ? debuginfo_kernel(query->env->debuginfo, &ignored) : NULL;

	if (!kernel || !object_defines(kernel, name))
		return NULL;
	return arena_printf(query->env->arena,
			    "it is in the kernel itself: probe kernel.function(\"%s\")", name);
}

static int resolve_in_modules(struct function_query *query, const char *pattern,
			      struct failure *why)
{
	struct objects modules = {};

	if (debuginfo_modules(query->env->debuginfo, pattern, &modules, why))
		return -1;
	vec_each(module, &modules) {
		if (module->kind == OBJECT_KERNEL && check_built_in(query, pattern, why))
			return -1;
		if (function_query_add(query, module, head_of(query, module, pattern), why))
			return -1;
	}
	if (query->added)
		return 0;
	return function_query_fail(query, modules.n == 1 ? modules.v[0] : NULL, hint_kernel(query),
				   why);
}

/* Only the running kernel can tell what is at the address. */
static int resolve_absolute(struct provider_env *env, const struct point *point,
			    struct sites *sites, struct failure *why)
{
	uint64_t address = point_component(point, "statement")->arg->number;
	struct site *site;

	if (!env->guru) {
		failure_set(why, "an absolute address cannot be checked, and needs -g");
		return remedy(why, "run with -g if you are sure that an instruction starts there");
	}
	site = site_add(env, sites, point, SONDE_SOURCE_KPROBE);
	site->point = arena_printf(env->arena, "%s.statement(%#" PRIx64 ").absolute",
				   point->components.v[0].name, address);
	site->offset = address;
	return 0;
}

/* BPF attaches to the symbol that a type is named after, and saves the registers that it lists. */
static void add_btf_id(struct site *site)
{
	const struct place *place = site->place;
	const struct btf_file *btf = object_btf_if_any(place->object);
	uint32_t id = site->build_id && !place->tail_call ? prototype_at(place) : 0;
	const struct symtab_entry *symbol =
		id ? symtab_find(object_symtab(place->object),
				 btf_string(btf, btf_type(btf, id)->name_off)) :
		     NULL;

	if (symbol && symbol->address == place->address)
		site->param[SONDE_PARAM_BTF_ID] = id;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *module = point_component(point, "module");
	struct function_query query = {
		.env = env,
		.point = point,
		.sites = sites,
		.symbols_only = point_component(point, "kprobe") != NULL,
		.any_object =
			module && is_glob(module->arg->text) && !strchr(module->arg->text, '/'),
	};
	const uint32_t first = sites->n;
	const char *modules;

	if (point_component(point, "absolute"))
		return resolve_absolute(env, point, sites, why);
	if (function_query_parse(&query, why))
		return -1;
	modules = module ? module->arg->text : query.offset ? query.offset->module : NULL;
	if (modules ? resolve_in_modules(&query, modules, why) : resolve_in_kernel(&query, why))
		return -1;
	if (backend_can(env->backend, SONDE_CAN_LOAD_BPF) && !env->listing)
		for (uint32_t i = first; i < sites->n; i++)
			add_btf_id(sites->v[i]);
	return 0;
}

static const char *const forms[] = {
	FUNCTION_FORMS("{kernel,module(S)}"),
	"kprobe{.module(S),}.function(S){.call,.return,.return.maxactive(N),}",
	"{kernel,kprobe}.statement(N).absolute",
	NULL,
};

const struct provider kernel_function_provider = {
	.forms = forms,
	.source = SONDE_SOURCE_KPROBE,
	.resolve = resolve,
};
