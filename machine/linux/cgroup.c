// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/cgroup.h"

#include "lib/probed.h"

#define MAX_LIST_SIZE ((size_t)64 << 20)
#define HEX_DIGITS "0123456789abcdef"
#define ID_LENGTH 64
#define SHORTEST_PREFIX 3

struct hierarchy {
	const char *folder; /* where it is mounted */
	const char *root;   /* the path in it that is mounted there */
	uint32_t number;
};

struct hierarchies {
	VEC_FIELDS(struct hierarchy);
};

static char *read_text(struct arena *arena, const char *path)
{
	STRBUF(text);

	probed_read(path, &text, MAX_LIST_SIZE);
	return strbuf_copy(&text, arena);
}

/* A line there is "NUMBER:CONTROLLERS:PATH", and a mount has the controllers among its options. */
static uint32_t number_of(struct arena *arena, const char *options)
{
	const char *all = arena_printf(arena, ",%s,", options);

	for (char *rest = read_text(arena, "/proc/self/cgroup"), *line;
	     (line = strsep(&rest, "\n"));) {
		const char *number = strsep(&line, ":"), *first = strsep(&line, ":,");

		if (first && *first && strstr(all, arena_printf(arena, ",%s,", first)))
			return strtoul(number, NULL, 10);
	}
	return 0;
}

static const char *field(struct arena *arena, const char *line, int index)
{
	while (index-- && *line)
		line += strcspn(line, " ") + !!strchr(line, ' ');
	return arena_strndup(arena, line, strcspn(line, " "));
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(((const struct hierarchy *)a)->number,
		       ((const struct hierarchy *)b)->number);
}

/* That of version 2 comes first. */
static struct hierarchies find_hierarchies(struct arena *arena)
{
	char *rest = read_text(arena, "/proc/self/mountinfo");
	struct hierarchies found = {};

	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *tail = strstr(line, " - cgroup");
		bool is_first_version = tail && starts_with(tail, " - cgroup ");
		uint32_t number = is_first_version ? number_of(arena, field(arena, tail, 4)) : 0;

		if (tail && is_first_version == (number != 0))
			vec_push(arena, &found,
				 { field(arena, line, 4), field(arena, line, 3), number });
	}
	vec_sort(&found, compare_numbers);
	return found;
}

/* Returns what follows the folder in a path, or NULL if that lies elsewhere. */
static const char *path_below(const char *path, const char *folder)
{
	size_t len = streq(folder, "/") ? 0 : strlen(folder);

	return !strncmp(path, folder, len) && (!path[len] || path[len] == '/') ? path + len : NULL;
}

/* The id of a cgroup is the number of its folder's inode. */
static bool take_folder(struct arena *arena, const struct hierarchy *hierarchy, const char *folder,
			struct cgroup *cgroup)
{
	struct file_status status, top;
	const char *real, *below;

	if (!probed_exists(arena_printf(arena, "%s/cgroup.procs", folder)) ||
	    probed_status(folder, &status) || probed_status(hierarchy->folder, &top) ||
	    status.device != top.device)
		return false;
	real = probed_string(arena, ASK_REAL_PATH, folder) ?: folder;
	below = path_below(real, hierarchy->folder) ?: "";
	*cgroup = (struct cgroup){ real,
				   arena_printf(arena, "%s%s",
						streq(hierarchy->root, "/") ? "" : hierarchy->root,
						below),
				   hierarchy->number, status.inode };
	return true;
}

static int fail_without_hierarchies(struct failure *why)
{
	failure_set(why, "no hierarchy of cgroups is mounted");
	return remedy(why, "mount -t cgroup2 none /sys/fs/cgroup");
}

int cgroup_find(struct arena *arena, const char *path, struct cgroup *cgroup, struct failure *why)
{
	const struct hierarchies hierarchies = find_hierarchies(arena);
	const char *absolute = arena_printf(arena, "%s%s", *path == '/' ? "" : "/", path);

	if (!hierarchies.n)
		return fail_without_hierarchies(why);
	vec_each_ref(hierarchy, &hierarchies)
		if (take_folder(arena, hierarchy, path, cgroup))
			return 0;
	vec_each_ref(hierarchy, &hierarchies) {
		const char *below = path_below(absolute, hierarchy->root);

		if (below &&
		    take_folder(arena, hierarchy,
				arena_printf(arena, "%s%s", hierarchy->folder, below), cgroup))
			return 0;
	}
	failure_set(why, "there is no cgroup '%s'", path);
	return remedy(why, "give its folder, or its path as /proc/PID/cgroup shows it");
}

/*
 * A container's cgroup is named ID, or RUNTIME-ID.scope, or SLICE:RUNTIME:ID. That of its monitor
 * has the id too. A pod's ends in podUID or, with underscores, in podUID.slice.
 */
static bool is_named_for(struct arena *arena, const char *folder, const char *id)
{
	char *name = arena_strdup(arena, basename(folder));
	size_t len = strlen(name);
	const char *tail;

	if (ends_with(name, ".scope") || ends_with(name, ".slice"))
		name[len -= strlen(".scope")] = '\0';
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	if (ends_with(name, arena_printf(arena, "pod%s", id)))
		return true;
	tail = name + len - MIN(len, ID_LENGTH);
	return strspn(tail, HEX_DIGITS) == ID_LENGTH && (tail == name || strchr("-:", tail[-1])) &&
	       starts_with(tail, id) && !strstr(name, "conmon");
}

int cgroup_find_container(struct arena *arena, const char *id, struct cgroup *cgroup,
			  struct failure *why)
{
	const struct hierarchies hierarchies = find_hierarchies(arena);

	*cgroup = (struct cgroup){};
	id = strstr(id, "://") ? strstr(id, "://") + strlen("://") : id;
	if (strlen(id) < SHORTEST_PREFIX || id[strspn(id, HEX_DIGITS "-")]) {
		failure_set(why, "'%s' is neither the id of a container nor the UID of a pod", id);
		return remedy(why, "`docker ps`, `podman ps` and `crictl ps` show the ids");
	}
	if (!hierarchies.n)
		return fail_without_hierarchies(why);
	vec_each_ref(hierarchy, &hierarchies) {
		struct strings folders = {};

		probed_list(arena, ASK_FOLDERS, hierarchy->folder, &folders);
		vec_each(folder, &folders) {
			if (!is_named_for(arena, folder, id) ||
			    (cgroup->folder && path_below(folder, cgroup->folder)))
				continue;
			if (cgroup->folder)
				return fail(why, "the ids of several containers start with %s", id);
			take_folder(arena, hierarchy, folder, cgroup);
		}
		if (cgroup->folder)
			return 0;
	}
	failure_set(why, "no running container or pod has the id %s", id);
	return remedy(why, "--cgroup takes any cgroup by its path");
}

void cgroup_list_processes(struct arena *arena, const struct cgroup *cgroup, struct strings *pids)
{
	struct strings folders = {};

	vec_push(arena, &folders, cgroup->folder);
	probed_list(arena, ASK_FOLDERS, cgroup->folder, &folders);
	vec_each(folder, &folders) {
		char *rest = read_text(arena, arena_printf(arena, "%s/cgroup.procs", folder));

		while (rest && *rest)
			vec_push(arena, pids, strsep(&rest, "\n"));
	}
}

/* The kubelet names each container's log POD_NAMESPACE_CONTAINER-ID.log. */
const char *container_pod(struct arena *arena, const char *id)
{
	struct strings logs = {};
	const char *pod, *namespace;
	char *name;

	if (strspn(id, HEX_DIGITS) == ID_LENGTH && !id[ID_LENGTH])
		probed_list(arena, ASK_MATCHES,
			    arena_printf(arena, "/var/log/containers/*_*_*-%s.log", id), &logs);
	name = logs.n ? arena_strdup(arena, basename(logs.v[0])) : NULL;
	pod = strsep(&name, "_");
	namespace = strsep(&name, "_");
	return namespace ? arena_printf(arena, "%s/%s", namespace, pod) : "";
}
