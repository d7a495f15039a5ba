// SPDX-License-Identifier: GPL-2.0
/* What happens to processes and threads: their beginnings, ends and system calls. */
#include "runtime/abi/syscall.h"
#include "translator/providers/process_files.h"

static const char *const event_names[SONDE_N_PROCESS_EVENTS] = {
	[SONDE_PROCESS_BEGIN] = "begin",       [SONDE_PROCESS_END] = "end",
	[SONDE_THREAD_BEGIN] = "thread.begin", [SONDE_THREAD_END] = "thread.end",
	[SONDE_SYSCALL] = "syscall",	       [SONDE_SYSCALL_RETURN] = "syscall.return",
};

static enum sonde_process_event event_of(const struct point *point)
{
	bool begins = point_component(point, "begin");

	if (point_component(point, "syscall"))
		return point_component(point, "return") ? SONDE_SYSCALL_RETURN : SONDE_SYSCALL;
	if (point_component(point, "thread"))
		return begins ? SONDE_THREAD_BEGIN : SONDE_THREAD_END;
	return begins ? SONDE_PROCESS_BEGIN : SONDE_PROCESS_END;
}

static void add_syscall_variables(struct arena *arena, struct site *site)
{
	vec_push(arena, &site->variables, { .name = "syscall", .code = "__process_syscall()" });
	for (int i = 1; i <= SONDE_SYSCALL_ARGS; i++)
		vec_push(arena, &site->variables,
			 { .name = arena_printf(arena, "arg%d", i),
			   .code = arena_printf(arena, "__process_syscall_arg(%d)", i),
			   .is_parameter = true });
}

static struct site *add_site(struct provider_env *env, const struct point *point,
			     struct sites *sites)
{
	struct site *site = site_add(env, sites, point, SONDE_SOURCE_PROCESS);
	enum sonde_process_event event = event_of(point);

	site->param[SONDE_PARAM_EVENT] = event;
	if (event == SONDE_SYSCALL || event == SONDE_SYSCALL_RETURN)
		add_syscall_variables(env->arena, site);
	if (event == SONDE_SYSCALL_RETURN)
		vec_push(env->arena, &site->variables,
			 { .name = "return", .code = "__process_syscall_result()" });
	return site;
}

static int add_programs(struct provider_env *env, const struct point *point, struct sites *sites,
			struct failure *why)
{
	struct process_files files = {};

	if (process_files_find(env, point, NULL, &files, why))
		return -1;
	vec_each(file, &files) {
		struct site *site;

		if (file.object->is_library)
			continue;
		site = add_site(env, point, sites);
		site->point =
			arena_printf(env->arena, "%s.%s", file.head, event_names[event_of(point)]);
		site->symbol = file.object->path;
	}
	if (sites->n)
		return 0;
	failure_set(why, "%s is a library, which no process runs as its program",
		    object_title(files.v->object));
	return remedy(why, "name a program, or leave the path out");
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct node *arg = point_component(point, "process")->arg;
	int pid = process_point_pid(point, why);

	if (point_component(point, "insn")) {
		failure_set(why, "processes cannot be single-stepped");
		return remedy(why, "probe each line with .statement(\"*@*:*\"), or sample");
	}
	if (pid < 0)
		return -1;
	if (arg && !pid)
		return add_programs(env, point, sites, why);
	add_site(env, point, sites)->param[SONDE_PARAM_PID] = pid;
	return 0;
}

static const char *const life_forms[] = { PROCESS_FORMS "{.thread,}.{begin,end}", NULL };

const struct provider process_life_provider = {
	.forms = life_forms,
	.source = SONDE_SOURCE_PROCESS,
	.resolve = resolve,
};

static const char *const forms[] = {
	PROCESS_FORMS ".syscall{.return,}",
	"{process(S),process(N)}.insn{.block,}",
	NULL,
};

const struct provider process_event_provider = {
	.forms = forms,
	.source = SONDE_SOURCE_PROCESS,
	.also_needs = SONDE_CAN_PROBE_SYSCALLS,
	.resolve = resolve,
};
