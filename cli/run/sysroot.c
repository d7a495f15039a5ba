// SPDX-License-Identifier: GPL-2.0
#include "cli/run/sysroot.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/probed.h"
#include "lib/subprocess.h"
#include "translator/build/headers.h"

#define MAX_LINKS 40

static struct {
	struct arena *arena;
	const char *top; /* without a final slash */
	struct strings variables;
	struct strings outside; /* these paths, and all below them, are this machine's */
} tree;

/*
 * Follows a path as a process would that had top as its root, so no link leads out of the tree.
 * Returns where it leads, with top in front; or NULL.
 */
static const char *resolve(struct arena *arena, const char *top, const char *path)
{
	char *rest = arena_strdup(arena, path);
	unsigned int links = 0;
	STRBUF(real);

	strbuf_adds(&real, top);
	for (const char *name; (name = strsep(&rest, "/"));) {
		char target[PATH_MAX] = "";
		size_t parent = real.len;

		if (streq(name, "..") && real.len > strlen(top))
			strbuf_set_len(&real, strrchr(real.data, '/') - real.data);
		if (!*name || streq(name, ".") || streq(name, ".."))
			continue;
		strbuf_addf(&real, "/%s", name);
		if (readlink(real.data, target, sizeof(target) - 1) < 0) {
			if (errno != EINVAL)
				return NULL;
		} else if (++links > MAX_LINKS) {
			errno = ELOOP;
			return NULL;
		} else {
			strbuf_set_len(&real, *target == '/' ? strlen(top) : parent);
			rest = arena_printf(arena, "%s/%s", target, rest ?: "");
		}
	}
	return real.len > strlen(top) ? strbuf_copy(&real, arena) : arena_printf(arena, "%s/", top);
}

/* With --sysenv alone, all is where it is, and a path may start from the current folder. */
static bool is_outside(const char *path)
{
	if (!*tree.top)
		return true;
	vec_each(start, &tree.outside)
		if (start && starts_with(path, start) && strchr("/", path[strlen(start)]))
			return true;
	return false;
}

static const char *path_here(struct arena *arena, const char *path)
{
	return is_outside(path) ? path : resolve(arena, tree.top, path);
}

/* The last one counts. */
static const char *variable(const char *name)
{
	const char *value = NULL;

	vec_each(setting, &tree.variables)
		if (starts_with(setting, name) && setting[strlen(name)] == '=')
			value = setting + strlen(name) + 1;
	return value;
}

static int add_string(struct strbuf *answer, const char *string)
{
	if (!string) {
		errno = ENOENT;
		return -1;
	}
	strbuf_add(answer, string, strlen(string) + 1);
	return 0;
}

static const char *find_in_path(const char *name)
{
	char *rest = arena_strdup(tree.arena, variable("PATH") ?: getenv("PATH") ?: USUAL_PATH);

	if (strchr(name, '/'))
		return name;
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		const char *path = arena_printf(tree.arena, "%s/%s", folder, name);
		const char *here = path_here(tree.arena, path);
		struct stat status;

		if (here && !stat(here, &status) && S_ISREG(status.st_mode) &&
		    status.st_mode & 0111)
			return path;
	}
	return NULL;
}

/* For an inquiry whose answer is paths, which lose the top. */
static int ask_for_paths(enum inquiry inquiry, const char *here, struct strbuf *answer)
{
	STRBUF(paths);

	if (!here || inquiry_answer(inquiry, here, &paths))
		return -1;
	for (size_t at = 0; at < paths.len; at += strlen(paths.data + at) + 1)
		add_string(answer, paths.data[at + strlen(tree.top)] ?
					   paths.data + at + strlen(tree.top) :
					   "/");
	return 0;
}

/* The folders before the first wildcard may be links. */
static const char *pattern_here(const char *pattern)
{
	const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?["));
	const char *folder =
		resolve(tree.arena, tree.top,
			arena_strndup(tree.arena, pattern, slash ? slash - pattern : 0));
	STRBUF(quoted);

	if (!folder)
		return NULL;
	for (; *folder; folder++)
		strbuf_addf(&quoted, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
	return arena_printf(tree.arena, "%s%s%s", quoted.data,
			    ends_with(quoted.data, "/") ? "" : "/", slash ? slash + 1 : pattern);
}

static int ask(enum inquiry inquiry, const char *subject, struct strbuf *answer)
{
	const char *here;

	if (inquiry == ASK_VARIABLE)
		return add_string(answer, variable(subject));
	if (inquiry == ASK_PROGRAM)
		return add_string(answer, find_in_path(subject));
	if (is_outside(subject))
		return inquiry_answer(inquiry, subject, answer);
	switch (inquiry) {
	case ASK_STATUS:
		here = path_here(tree.arena, subject);
		return here ? inquiry_answer(inquiry, here, answer) : -1;
	case ASK_MATCHES:
		return ask_for_paths(inquiry, pattern_here(subject), answer);
	case ASK_REAL_PATH:
	case ASK_FILES:
	case ASK_FOLDERS:
		return ask_for_paths(inquiry, path_here(tree.arena, subject), answer);
	default:
		/* The rest are about processes, and none runs in there. */
		errno = ENOENT;
		return -1;
	}
}

static int open_file(const char *path, size_t needed __maybe_unused)
{
	const char *here = path_here(tree.arena, path);

	return here ? inquiry_open(here) : -1;
}

const char *sysroot_build_headers(struct arena *arena, const struct kernel *kernel,
				  const char *list, struct failure *why)
{
	const char *path = build_headers(arena, kernel, list, why);

	if (path && tree.arena)
		vec_push(tree.arena, &tree.outside, arena_strdup(tree.arena, path));
	return path;
}

static const char *top_of(struct arena *arena, const struct options *options)
{
	autofree char *real = realpath(options->habits.sysroot ?: "/", NULL);

	return !real ? NULL : arena_strdup(arena, streq(real, "/") ? "" : real);
}

const char *sysroot_kernel(struct arena *arena, const struct options *options)
{
	const char *top = options->habits.sysroot ? top_of(arena, options) : NULL;
	const char *release = options->release;

	if (!top || !release || strchr(release, '/'))
		return release;
	return resolve(arena, top, arena_printf(arena, "/lib/modules/%s/build", release)) ?:
											    release;
}

int sysroot_enter(struct arena *arena, const struct options *options, const struct kernel *kernel,
		  struct failure *why)
{
	static const struct probed_files files = { ask, open_file, path_here };
	const char *const outside[] = { "/proc",       "/sys",		kernel->build,
					kernel->image, kernel->modules, kernel->config };

	tree.arena = arena;
	tree.top = top_of(arena, options);
	tree.variables = options->habits.sysenv;
	if (!tree.top)
		return fail_errno(why, "cannot use --sysroot=%s", options->habits.sysroot);
	for (size_t i = 0; i < ARRAY_SIZE(outside); i++)
		vec_push(arena, &tree.outside, outside[i]);
	probed_set(&files);
	return 0;
}
