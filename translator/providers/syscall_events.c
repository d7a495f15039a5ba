// SPDX-License-Identifier: GPL-2.0
/* These events have no tracepoints of their own. Their sites are those of kernel.syscall. */
#include "translator/providers/syscall_events.h"

#include <fnmatch.h>

#include "lib/suggest.h"
#include "translator/providers/syscall_calls.h"

#define SYSTEM "syscalls"
#define ENTER "sys_enter_"
#define EXIT "sys_exit_"

/* An event is named after the function behind a call. */
static const struct {
	enum sonde_syscall call;
	const char *name;
} other_names[] = {
	{ SONDE_SYSCALL_stat, "newstat" },	  { SONDE_SYSCALL_fstat, "newfstat" },
	{ SONDE_SYSCALL_lstat, "newlstat" },	  { SONDE_SYSCALL_uname, "newuname" },
	{ SONDE_SYSCALL_sendfile, "sendfile64" }, { SONDE_SYSCALL_umount2, "umount" },
};

static const char *event_stem(enum sonde_syscall call)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		if (other_names[i].call == call)
			return other_names[i].name;
	return syscall_call_name(call);
}

bool means_syscall_events(const struct tracepoint_pattern *pattern)
{
	return streq(pattern->system, SYSTEM) ||
	       (!fnmatch(pattern->system, SYSTEM, 0) &&
		(starts_with(pattern->name, ENTER) || starts_with(pattern->name, EXIT)));
}

static void add_event(struct arena *arena, struct sites *sites, enum sonde_syscall call,
		      const char *prefix, const char *name)
{
	struct site *site = arena_new(arena, struct site);

	site->source = SONDE_SOURCE_SYSCALL;
	site->offset = call;
	site->point = arena_printf(arena, "kernel.trace(\"" SYSTEM ":%s\")", name);
	if (streq(prefix, ENTER)) {
		syscall_add_parameters(arena, site, call);
	} else {
		site->flags = SONDE_SITE_RETURN;
		vec_push(arena, &site->variables,
			 { .name = "ret",
			   .code = "__syscall_result()",
			   .is_parameter = true,
			   .lasts = true });
	}
	vec_push(arena, &site->variables, { .name = "__syscall_nr", .code = "__syscall_number()" });
	site_add_text(arena, site, "$system", SYSTEM);
	/* Most leave the name to their rows, and so share a handler. */
	if (streq(event_stem(call), syscall_call_name(call)))
		vec_push(arena, &site->variables,
			 { .name = "$name",
			   .code = arena_printf(arena, "\"%s\" . __syscall_row_name()", prefix),
			   .is_string = true });
	else
		site_add_text(arena, site, "$name", name);
	vec_push(arena, sites, site);
}

int resolve_syscall_events(struct provider_env *env, const char *pattern, struct sites *sites,
			   struct failure *why)
{
	static const char *const prefixes[] = { ENTER, EXIT };
	struct suggestions near = { .wanted = pattern };
	const uint32_t before = sites->n;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		each_syscall(call) {
			const char *name =
				arena_printf(env->arena, "%s%s", prefixes[i], event_stem(call));

			if (!fnmatch(pattern, name, 0))
				add_event(env->arena, sites, call, prefixes[i], name);
			else if (sites->n == before)
				suggest(&near, name);
		}
	}
	if (sites->n > before)
		return 0;
	failure_set(why, "no event of a system call matches '%s'", pattern);
	return remedy(why, "%s",
		      suggestions_text(&near, env->arena) ?:
			      "`sonde -l 'kernel.trace(\"" SYSTEM ":*\")'` lists them");
}
