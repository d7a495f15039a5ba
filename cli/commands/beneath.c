// SPDX-License-Identifier: GPL-2.0
/* Nothing tells where a call through a pointer will go, so every function on that side is probed.
 */
#include "cli/commands/beneath.h"

#include "debuginfo/kernel/loaded_modules.h"
#include "debuginfo/kernel/module_files.h"
#include "lib/log.h"

#define ONLY_SOME "name the functions to follow too, as in --under FUNCTION 'ext4_*'"

static void add_all_of(struct search *search, const char *head, struct strings *points)
{
	const char *point = arena_printf(search->arena, "%s.function(\"*\")?", head);

	vec_each(known, points)
		if (streq(known, point))
			return;
	vec_push(search->arena, points, point);
}

/* The first component of a point, with its argument. */
static const char *head_of(struct arena *arena, const char *point)
{
	const char *end = point;

	for (bool quoted = false; *end && (quoted || *end != '.'); end++) {
		quoted ^= *end == '"';
		end += *end == '\\' && end[1];
	}
	return arena_strndup(arena, point, end - point);
}

static void add_program(struct search *search, const char *head, struct strings *points)
{
	bool is_many = search->has_many_programs && streq(head, "process");

	add_all_of(search, is_many ? "process.program(\"*\")" : head, points);
	add_all_of(search, arena_printf(search->arena, "%s.library(\"*\")", head), points);
}

static void add_module(struct search *search, const char *name, struct strings *points)
{
	add_all_of(search, component_text(search->arena, "module", name), points);
}

static int add_kernel(struct search *search, struct strings *points, struct failure *why)
{
	const struct object *kernel = debuginfo_kernel(search->env.debuginfo, why);

	if (!kernel)
		return -1;
	/* Each function would need a kprobe then. */
	if (!kernel->knows_blacklist || !kernel->build_id) {
		failure_set(why, "too little is known of this kernel to probe all of it at once");
		return remedy(why, "make its image readable, or " ONLY_SOME);
	}
	add_all_of(search, "kernel", points);
	table_each(module, loaded_modules(search->env.debuginfo))
		add_module(search, module.key, points);
	vec_each(path, &search->options->run.objects)
		if (is_module_path(path))
			add_module(search, path, points);
	if (search->options->vm)
		log_progress(
			"in a guest, --under follows calls into a module only with -d MODULE.ko");
	return 0;
}

int find_all_beneath(struct search *search, const struct strings *roots, struct strings *points,
		     struct failure *why)
{
	bool in_kernel = false;

	if (roots->n && backend_can(search->env.backend, SONDE_CAN_LOAD_BPF)) {
		failure_set(why, "the %s runtime cannot probe all functions at once",
			    search->env.backend->name);
		return remedy(why, "use another runtime, or " ONLY_SOME);
	}
	vec_each(root, roots) {
		const char *head = head_of(search->arena, root);

		if (starts_with(root, "process") && !strstr(root, ".syscall")) {
			add_program(search, head, points);
			continue;
		}
		in_kernel = true;
		if (starts_with(head, "module("))
			add_all_of(search, head, points);
	}
	return in_kernel ? add_kernel(search, points, why) : 0;
}
