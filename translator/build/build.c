// SPDX-License-Identifier: GPL-2.0
/*
 * A build has three stages, each an entry of the cache whose key includes that of the one before:
 *
 *	runtime	kbuild's work, for a kernel only
 *	script	the compiled C
 *	module	both linked, with a name and the manifest
 *
 * Embedded C has a stage of its own beside the script's.
 *
 * A stage is only looked for when the next one is missing.
 */
#include "translator/build/build.h"

#include <unistd.h>

#include "lib/elf/buffer.h"
#include "lib/paths.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"
#include "runtime/abi/manifest.h"
#include "translator/build/imports.h"
#include "translator/build/kbuild.h"
#include "translator/build/module.h"
#include "translator/build/recipe.h"
#include "translator/build/sources.h"

/* Is part of every key: change it with any change to how this folder builds. */
#define METHOD "3"

#define SOURCE "script.c"
#define OBJECT "script.o" /* for the user runtime, already a shared object */

static const char *const common_flags[] = {
	"-pipe", "-Werror=implicit-function-declaration", "-o", OBJECT, SOURCE,
};

/* The runtime's functions stay undefined until the agent loads the script. */
static const char *const user_flags[] = {
	"-std=gnu11", "-O2", "-fno-strict-overflow", "-fno-strict-aliasing", "-fPIC", "-fno-plt",
};

struct builder {
	const struct build *build;
	struct arena *arena;
	struct kbuild kbuild;
	struct cache_key *runtime_key, *script_key, *module_key;
	struct cache_key *embedded_key; /* NULL without embedded C */
	const char *embedded;		/* its object */
	const char *name, *file;
	const char *runtime; /* its folder */
	struct recipe recipe;
};

static struct tool_call call_in(const struct builder *b, const char *folder, const char *tool)
{
	struct tool_call call = { .arena = b->arena, .temporary = folder, .code = b->build->code };

	vec_push(b->arena, &call.argv, tool);
	return call;
}

/* Those that the user has asked for, which go last so that they prevail. */
static void add_extra_flags(const struct builder *b, struct strings *words)
{
	const struct build_extras *extras = &b->build->extras;

	if (extras->has_dwarf)
		vec_push(b->arena, words, "-g");
	if (!b->build->kernel)
		words_add(b->arena, words, extras->flags.v, extras->flags.n);
}

static int run_objtool(const struct builder *b, const char *folder, struct failure *why)
{
	struct tool_call call = call_in(
		b, folder, path_in(b->arena, b->build->kernel->build, "tools/objtool/objtool"));

	/* Debian's objtool picks one of several programs by this. */
	call.setting = arena_printf(b->arena, "SRCARCH=%s", b->build->cpu->kernel->kbuild_name);
	words_add(b->arena, &call.argv, b->recipe.objtool.v, b->recipe.objtool.n);
	vec_push(b->arena, &call.argv, OBJECT);
	return tool_run(&call, why);
}

static int compile_embedded(const char *folder, void *context, struct failure *why)
{
	const struct builder *b = context;
	const struct build *build = b->build;
	struct tool_call call = call_in(b, folder, b->kbuild.tools.compiler);

	if (build->kernel)
		return kbuild_embedded(&b->kbuild, build->embedded, "", folder, build->embedded_log,
				       why);
	call.code = build->embedded;
	call.log = build->embedded_log;
	words_add(b->arena, &call.argv, user_flags, ARRAY_SIZE(user_flags));
	if (!strstr(call.argv.v[0], "clang"))
		vec_push(b->arena, &call.argv, "-ftrack-macro-expansion=0");
	WORDS_ADD(b->arena, &call.argv, "-D_GNU_SOURCE", "-Werror=implicit-function-declaration",
		  "-iquote", data_folder(), "-c", EMBEDDED_SOURCE);
	add_extra_flags(b, &call.argv);
	if (save_file(path_in(b->arena, folder, EMBEDDED_SOURCE), build->embedded, why))
		return -1;
	return tool_run(&call, why);
}

static void add_user_flags(const struct builder *b, struct tool_call *call)
{
	words_add(b->arena, &call->argv, user_flags, ARRAY_SIZE(user_flags));
	WORDS_ADD(b->arena, &call->argv, "-shared", "-nostdinc", b->embedded ?: "-nostdlib");
	/* It may run inside a program, which has no room for it to change vector registers. */
	WORDS_ADD(b->arena, &call->argv, b->build->cpu->no_vectors_flag, "-fno-stack-protector");
}

static int compile_script(const char *folder, void *context, struct failure *why)
{
	const struct builder *b = context;
	const char *source = path_in(b->arena, folder, SOURCE);
	struct tool_call call = call_in(b, folder, b->kbuild.tools.compiler);

	if (b->build->kernel)
		words_add(b->arena, &call.argv, b->recipe.compile.v, b->recipe.compile.n);
	else
		add_user_flags(b, &call);
	WORDS_ADD(b->arena, &call.argv, "-iquote", data_folder());
	words_add(b->arena, &call.argv, common_flags, ARRAY_SIZE(common_flags));
	add_extra_flags(b, &call.argv);
	if (save_file(source, b->build->code, why) || tool_run(&call, why))
		return -1;
	unlink(source);
	return b->build->kernel && b->recipe.objtool.n ? run_objtool(b, folder, why) : 0;
}

/* Returns the folder of a stage that depends on the script. */
static const char *stage(struct builder *b, struct cache_key *key, cache_fill_fn *fill,
			 struct failure *why)
{
	const char *folder;

	if (!b->build->bypass_cache)
		return cache_get(key, fill, b, why);
	folder = scratch_create(b->arena, why);
	return !folder || fill(folder, b, why) ? NULL : folder;
}

static const char *get_object(struct builder *b, struct failure *why)
{
	const char *folder;

	if (b->build->kernel) {
		b->runtime = cache_get(b->runtime_key, kbuild_runtime, &b->kbuild, why);
		if (!b->runtime || recipe_load(b->arena, b->runtime, &b->recipe, why))
			return NULL;
	}
	if (b->embedded_key) {
		folder = stage(b, b->embedded_key, compile_embedded, why);
		if (!folder)
			return NULL;
		b->embedded = path_in(b->arena, folder, EMBEDDED_OBJECT);
	}
	folder = stage(b, b->script_key, compile_script, why);
	return folder ? path_in(b->arena, folder, OBJECT) : NULL;
}

static int link_module(const struct builder *b, const char *object, const char *folder,
		       struct strbuf *module, struct failure *why)
{
	const char *path = path_in(b->arena, folder, b->file);
	struct tool_call call = call_in(b, folder, b->kbuild.tools.linker);
	STRBUF(script);

	call.folder = b->runtime;
	words_add(b->arena, &call.argv, b->recipe.link.v, b->recipe.link.n);
	WORDS_ADD(b->arena, &call.argv, object, "-o", path);
	if (b->embedded)
		vec_push(b->arena, &call.argv, b->embedded);
	if (load_object(object, &script, why) || tool_run(&call, why) ||
	    load_object(path, module, why) ||
	    module_check_calls(b->build->cpu, module, &script, why) ||
	    imports_complete(b->arena, module, b->build->kernel, b->embedded, why))
		return -1;
	vec_each(tag, &b->build->extras.modinfo)
		elf_buffer_append(module, ".modinfo", tag, strlen(tag) + 1);
	return module_set_name(module, b->name, why);
}

static int make_module(const char *folder, void *context, struct failure *why)
{
	struct builder *b = context;
	const struct strbuf *manifest = b->build->manifest;
	const char *object = get_object(b, why);
	STRBUF(module);

	if (!object || (b->build->kernel ? link_module(b, object, folder, &module, why) :
					   load_object(object, &module, why)))
		return -1;
	elf_buffer_append(&module, SONDE_MANIFEST_SECTION, strbuf_str(manifest), manifest->len);
	return save_file(path_in(b->arena, folder, b->file), &module, why);
}

static struct cache_key *key_after(struct arena *arena, const char *kind,
				   const struct cache_key *before, const struct strbuf *input)
{
	struct cache_key *key = cache_key_create(arena, kind);

	cache_key_add_string(key, cache_key_digest(before));
	cache_key_add(key, input->data, input->len);
	return key;
}

static void add_words_to_key(struct cache_key *key, const struct strings *words)
{
	vec_each(word, words)
		cache_key_add_string(key, word);
}

static int make_keys(struct builder *b, struct failure *why)
{
	const struct build *build = b->build;
	struct strings flags = {};

	add_extra_flags(b, &flags);
	b->runtime_key = cache_key_create(b->arena, "runtime");
	cache_key_add_string(b->runtime_key, METHOD);
	toolchain_add_to_key(b->arena, &b->kbuild.tools, b->runtime_key);
	if (build->kernel ? kbuild_add_to_key(&b->kbuild, b->runtime_key, why) :
			    sources_add_to_key(b->arena, "abi", b->runtime_key, why))
		return -1;
	if (build->embedded) {
		b->embedded_key = key_after(b->arena, "embedded", b->runtime_key, build->embedded);
		add_words_to_key(b->embedded_key, &flags);
		if (sources_add_to_key(b->arena, "embedded", b->embedded_key, why))
			return -1;
	}
	b->script_key =
		key_after(b->arena, "script", b->embedded_key ?: b->runtime_key, build->code);
	for (size_t i = 0; i < ARRAY_SIZE(common_flags); i++)
		cache_key_add_string(b->script_key, common_flags[i]);
	for (size_t i = 0; !build->kernel && i < ARRAY_SIZE(user_flags); i++)
		cache_key_add_string(b->script_key, user_flags[i]);
	add_words_to_key(b->script_key, &flags);
	b->module_key = key_after(b->arena, "module", b->script_key, build->manifest);
	cache_key_add_string(b->module_key, build->name);
	add_words_to_key(b->module_key, &build->extras.modinfo);
	return 0;
}

static int find_tools(struct kbuild *kbuild, struct failure *why)
{
	if (kbuild->kernel && kbuild_check_headers(kbuild->arena, kbuild->kernel, why))
		return -1;
	return toolchain_find(kbuild->arena, kbuild->kernel, &kbuild->tools, why);
}

const char *build_script(const struct build *build, struct failure *why)
{
	struct arena *arena = build->arena;
	struct builder b = { .build = build,
			     .arena = arena,
			     .kbuild = { .arena = arena, .kernel = build->kernel } };
	const char *folder;

	if ((build->name && build_check_name(build->name, why)) || find_tools(&b.kbuild, why) ||
	    (build->kernel && kbuild_direct(&b.kbuild, &build->extras.directives, why)) ||
	    make_keys(&b, why))
		return NULL;
	b.name = build->name ?:
			 arena_printf(arena, RUNTIME_NAME "_%.12s", cache_key_digest(b.module_key));
	b.file = arena_printf(arena, "%s.%s", b.name, build->kernel ? "ko" : "so");
	folder = stage(&b, b.module_key, make_module, why);
	return folder ? path_in(arena, folder, b.file) : NULL;
}

int build_check_name(const char *name, struct failure *why)
{
	size_t len =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

	if (len && len < MODULE_NAME_SIZE && !name[len])
		return 0;
	failure_set(why, "'%s' cannot be the name of a module", name);
	return remedy(why, "use up to %d letters, digits and underscores", MODULE_NAME_SIZE - 1);
}

const char *build_compiler(struct arena *arena, const struct kernel *kernel, struct failure *why)
{
	struct kbuild kbuild = { .arena = arena, .kernel = kernel };

	return find_tools(&kbuild, why) ? NULL : find_program(arena, kbuild.tools.compiler);
}

int build_check(struct arena *arena, const struct kernel *kernel, struct failure *why)
{
	return build_compiler(arena, kernel, why) ? 0 : -1;
}
