// SPDX-License-Identifier: GPL-2.0
/* Files under /proc/systemtap/MODULE, or where BPF has them, whose reads and writes run handlers.
 */
#include "runtime/abi/procfs.h"
#include "translator/providers/provider.h"

#define DEFAULT_PATH "command"
#define DEFAULT_UMASK 077

static int check(const char *path, int64_t umask, const struct component *maxsize,
		 struct failure *why)
{
	if (!sonde_file_path_ok(path)) {
		failure_set(why, "'%s' cannot be the path of a procfs file", path);
		return remedy(why, "give a relative path of at most %d bytes, without '.' or '..'",
			      SONDE_MAX_FILE_PATH);
	}
	if (umask < 0 || umask > 0777) {
		failure_set(why, "umask(%lld) is out of range", (long long)umask);
		return remedy(why, "give an octal number from 0 to 0777");
	}
	if (maxsize && (maxsize->arg->number < 1 || maxsize->arg->number > SONDE_MAX_FILE_SIZE)) {
		failure_set(why, "maxsize(%lld) is out of range", (long long)maxsize->arg->number);
		return remedy(why, "give a number from 1 to %d", SONDE_MAX_FILE_SIZE);
	}
	return 0;
}

static int check_direction(struct provider_env *env, const char *path, bool writes,
			   struct failure *why)
{
	const struct site *first = table_get(&env->served_files, path);

	if (!first || !(first->flags & SONDE_SITE_WRITE) == !writes ||
	    backend_can(env->backend, SONDE_CAN_SERVE_BOTH_WAYS))
		return 0;
	env->lacks |= SONDE_CAN_SERVE_BOTH_WAYS;
	failure_set(why, "'%s' is both read and written, which needs the %s runtime", path,
		    backends_that_can(env->arena, SONDE_CAN_SERVE_BOTH_WAYS));
	return remedy(why, "use a file for each");
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct node *given = point->components.v[0].arg;
	const struct component *umask = point_component(point, "umask");
	const struct component *maxsize = point_component(point, "maxsize");
	const char *path = given ? given->text : DEFAULT_PATH;
	int64_t mask = umask ? umask->arg->number : DEFAULT_UMASK;
	bool writes = point_component(point, "write");
	struct site_variable value = { .name = "value",
				       .code = "__site_text()",
				       .is_string = true };
	struct site *site;

	if (check(path, mask, maxsize, why) || check_direction(env, path, writes, why))
		return -1;
	site = site_add(env, sites, point, SONDE_SOURCE_PROCFS);
	site->flags = writes ? SONDE_SITE_WRITE : 0;
	site->symbol = path;
	if (!backend_can(env->backend, SONDE_CAN_LOAD_MODULE))
		site->object = env->name;
	table_set(env->arena, &env->served_files, path, site);
	site->param[0] = (writes ? 0222 : 0444) & ~mask;
	site->param[1] = maxsize ? maxsize->arg->number : 0;
	if (!writes) {
		value.setter = "__set_site_text(value)";
		value.appender = "__append_site_text(value)";
		value.safe_to_set = true;
	}
	vec_push(env->arena, &site->variables, value);
	return 0;
}

const struct provider procfs_provider = {
	.forms = (const char *const[]){ "procfs{(S),}{.umask(N),}{.read{.maxsize(N),},.write}",
					NULL },
	.source = SONDE_SOURCE_PROCFS,
	.resolve = resolve,
};
