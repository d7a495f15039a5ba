// SPDX-License-Identifier: GPL-2.0
#include "lib/inquiry.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/jit/news.h"
#include "lib/subprocess.h"

#define MAX_TREE_DEPTH 32

/* The mount is attached nowhere, so nobody else sees it, and it ends with its descriptor. */
static int mount_tracefs(void)
{
	autoclose int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

int inquiry_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	/* A kernel without modules can run none of the probes that this is for. */
	autoclose int root = fd < 0 && starts_with(path, TRACEFS) && file_exists("/proc/modules") ?
				     mount_tracefs() :
				     -1;

	return root < 0 ? fd : openat(root, path + strlen(TRACEFS), O_RDONLY | O_CLOEXEC);
}

static int add_string(struct strbuf *answer, const char *string)
{
	if (!string)
		return -1;
	strbuf_add(answer, string, strlen(string) + 1);
	return 0;
}

static bool is_on_overlay(const char *path)
{
	struct statfs system;

	return !statfs(path, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static int tell_status(const char *path, struct strbuf *answer)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	strbuf_add(answer,
		   &(struct file_status){ status.st_dev, status.st_ino, status.st_size,
					  status.st_mode, !access(path, R_OK),
					  is_on_overlay(path) },
		   sizeof(struct file_status));
	return 0;
}

static int tell_link(const char *path, struct strbuf *answer)
{
	char name[PATH_MAX] = "";

	return readlink(path, name, sizeof(name) - 1) < 0 ? -1 : add_string(answer, name);
}

static int tell_real_path(const char *path, struct strbuf *answer)
{
	autofree char *real = realpath(path, NULL);

	return add_string(answer, real);
}

/* An absolute link must not lead out of a container. The kernel names the file as it is in there.
 */
static int tell_path_in_root(const char *subject, struct strbuf *answer)
{
	const struct open_how how = { O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	char *path;
	autofree char *root_path = xasprintf("/proc/%ld/root", strtol(subject, &path, 10));
	autoclose int root = open(root_path, O_PATH | O_CLOEXEC);
	autoclose int fd =
		root < 0 ? -1 : (int)syscall(SYS_openat2, root, path + !!*path, &how, sizeof(how));
	autofree char *link = fd < 0 ? NULL : xasprintf("/proc/self/fd/%d", fd);

	return link ? tell_link(link, answer) : -1;
}

static int tell_program(const char *name, struct strbuf *answer)
{
	struct arena arena __cleanup(arena_deinit) = {};

	return add_string(answer, find_program(&arena, name));
}

static int tell_variable(const char *name, struct strbuf *answer)
{
	errno = ENOENT;
	return add_string(answer, getenv(name));
}

static int tell_matches(const char *pattern, struct strbuf *answer)
{
	glob_t paths __cleanup(globfree) = {};

	glob(pattern, 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		add_string(answer, paths.gl_pathv[i]);
	return 0;
}

static int walk(const char *folder, bool wants_folders, unsigned int depth, struct strbuf *answer)
{
	DIR *dir = depth < MAX_TREE_DEPTH ? opendir(folder) : NULL;

	if (!dir)
		return -1;
	for (struct dirent *entry; (entry = readdir(dir));) {
		autofree char *path = xasprintf("%s/%s", folder, entry->d_name);
		bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;

		if (entry->d_name[0] == '.')
			continue;
		if (wants_folders ? may_be_folder : entry->d_type != DT_DIR)
			add_string(answer, path);
		if (may_be_folder)
			walk(path, wants_folders, depth + 1, answer);
	}
	return closedir(dir);
}

static int tell_files(const char *folder, struct strbuf *answer)
{
	return walk(folder, false, 0, answer);
}

static int tell_folders(const char *folder, struct strbuf *answer)
{
	return walk(folder, true, 0, answer);
}

static int tell_runners(const char *program, struct strbuf *answer)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct strings names = {};

	folder_list(&arena, "/proc", &names);
	vec_each(name, &names)
		if (strtol(name, NULL, 10) &&
		    same_file(arena_printf(&arena, "/proc/%s/exe", name), program))
			add_string(answer, name);
	return 0;
}

int inquiry_answer(enum inquiry inquiry, const char *subject, struct strbuf *answer)
{
	static int (*const tellers[N_INQUIRIES])(const char *subject, struct strbuf *answer) = {
		[ASK_STATUS] = tell_status,	  [ASK_LINK] = tell_link,
		[ASK_REAL_PATH] = tell_real_path, [ASK_PATH_IN_ROOT] = tell_path_in_root,
		[ASK_PROGRAM] = tell_program,	  [ASK_VARIABLE] = tell_variable,
		[ASK_MATCHES] = tell_matches,	  [ASK_FILES] = tell_files,
		[ASK_FOLDERS] = tell_folders,	  [ASK_RUNNERS] = tell_runners,
		[ASK_JIT_NEWS] = jit_tell_news,
	};

	return tellers[inquiry](subject, answer);
}
