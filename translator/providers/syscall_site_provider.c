// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions with which a program or a library makes one system call. A uprobe would step
 * over such an instruction with signals held back, so only a runtime that patches jumps has these.
 */
#include <inttypes.h>

#include "debuginfo/cpu/abi.h"
#include "debuginfo/program/program.h"
#include "translator/providers/process_files.h"

static int add_file(struct provider_env *env, const struct process_file *file, uint32_t number,
		    struct sites *sites, struct failure *why)
{
	const char *tail = arena_printf(env->arena, "syscall_site(%" PRIu32 ")", number);
	struct places places = {};

	find_system_calls(file->object, number, &places);
	vec_each_ref(place, &places) {
		struct site *site = process_file_site(env, file, place, tail, why);

		if (!site)
			return -1;
		site->flags = SONDE_SITE_OPTIONAL;
		vec_push(env->arena, sites, site);
	}
	return 0;
}

static int resolve_in(struct provider_env *env, const struct point *point,
		      struct process_files *files, struct sites *sites, struct failure *why)
{
	const int64_t number = point_component(point, "syscall_site")->arg->number;

	if (number < 0 || number > INT32_MAX)
		return fail(why, "no system call has the number %" PRId64, number);
	vec_each_ref(file, files)
		if (add_file(env, file, (uint32_t)number, sites, why))
			return -1;
	files->lack_match = true;
	if (sites->n)
		return 0;
	failure_set(why, "no function in %s makes system call %" PRId64 " by itself",
		    process_files_title(env->arena, files), number);
	return remedy(why, "most calls are made by the C library; probe .library(\"libc\")");
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	/* The number of a call goes in where its result comes out. */
	const char *condition = arena_printf(env->arena, "(__register(%d) == %" PRId64 ")",
					     cpu_abi(env->kernel->cpu)->result_register,
					     point_component(point, "syscall_site")->arg->number);

	if (process_resolve(env, point, sites, resolve_in, why))
		return -1;
	vec_each(site, sites)
		vec_push(env->arena, &site->variables,
			 { .name = SITE_CONDITION, .code = condition });
	sites->have_conditions = true;
	return 0;
}

const struct provider syscall_site_provider = {
	.forms = (const char *const[]){ PROCESS_FILE_FORMS ".syscall_site(N)", NULL },
	.source = SONDE_SOURCE_UPROBE,
	.also_needs = SONDE_CAN_PATCH_JUMPS,
	.resolve = resolve,
};
