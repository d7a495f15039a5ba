// SPDX-License-Identifier: GPL-2.0
/*
 * procfs sites. BPF can add nothing to /proc, so their files lie in /var/tmp/systemtap-USER/NAME.
 *
 * One that is written is a FIFO. One that is read is an empty file under a lease, which holds up
 * whoever opens it. It is then filled and let go, once a new one has taken its name.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/abi/procfs.h"
#include "runtime/bpf/sources/source.h"

#define DEFAULT_NAME "sonde"
/* What a FIFO holds. One turn takes no more, so that a busy writer does not keep timers waiting. */
#define PIPE_SIZE (64 * KIB)

struct served_file {
	const char *path;
	struct site_list sites;
	mode_t mode;
	int fd;
};

static VEC(struct served_file) files;
static const char *folder, *draft;
static int folder_lock = -1;

static bool is_written(const struct served_file *file)
{
	return file->sites.v[0]->flags & SONDE_SITE_WRITE;
}

static u32 room_of(const struct sonde_run *run, const struct sonde_site *site)
{
	s64 room = site->param[1] ?: run_limit(run, SONDE_STP_PROCFS_BUFSIZE);

	if (site->flags & SONDE_SITE_WRITE)
		room = run_limit(run, SONDE_MAXSTRINGLEN);
	return (u32)MIN(MAX(room, 1), SONDE_MAX_FILE_SIZE);
}

static u32 largest_room(const struct sonde_run *run, struct site_list sites)
{
	u32 room = 1;

	vec_each(site, &sites)
		room = MAX(room, room_of(run, site));
	return room;
}

static u64 need_room(const struct sonde_run *run, struct site_list sites)
{
	return largest_room(run, sites);
}

/* Anybody can write to /var/tmp, so what has this name there must be the user's own. */
static const char *make_own_folder(void)
{
	const struct passwd *user = getpwuid(geteuid());
	const char *path = user ? arena_printf(&bpf_arena, "/var/tmp/systemtap-%s", user->pw_name) :
				  arena_printf(&bpf_arena, "/var/tmp/systemtap-%u", geteuid());
	struct stat status;

	if ((mkdir(path, 0755) && errno != EEXIST) || lstat(path, &status))
		source_fail(NULL, "cannot create %s: %m", path);
	else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022)
		source_fail(NULL, "%s is not a folder that only you can change; remove it", path);
	else
		return path;
	return NULL;
}

static int lock_folder(const char *path, int flags)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | flags))
		close_fd(&fd);
	return fd;
}

/* A folder that nobody has locked was left by a run that was killed. */
static void sweep(const char *top)
{
	struct strings names = {};

	folder_list(&bpf_arena, top, &names);
	vec_each(name, &names) {
		autofree char *path = xasprintf("%s/%s", top, name);
		autoclose int fd = lock_folder(path, LOCK_NB);

		if (fd >= 0)
			tree_remove(path);
	}
}

static int make_folder(const char *name)
{
	const char *top = make_own_folder();
	autoclose int turn __maybe_unused = top ? lock_folder(top, 0) : -1;
	const char *path;

	if (!top)
		return -1;
	sweep(top);
	path = arena_printf(&bpf_arena, "%s/%s", top, name);
	if (file_exists(path))
		path = arena_printf(&bpf_arena, "%s_%d", path, getpid());
	if (mkdir(path, 0755) || (folder_lock = lock_folder(path, 0)) < 0)
		return source_fail(NULL, "cannot create %s: %m", path);
	folder = path;
	draft = arena_printf(&bpf_arena, "%s/.draft.%d", folder, getpid());
	return 0;
}

static void add_site(const struct sonde_site *site)
{
	const char *path = arena_printf(&bpf_arena, "%s/%s", folder, site_text(site->symbol));
	struct served_file *file = files.v;

	while (file < files.v + files.n && !streq(file->path, path))
		file++;
	if (file == files.v + files.n) {
		vec_push(&bpf_arena, &files, (struct served_file){ path, .fd = -1 });
		file = &vec_last(&files);
	}
	vec_push(&bpf_arena, &file->sites, site);
	file->mode |= site->param[0] & 0666;
}

static int prepare_files(struct site_list sites)
{
	const char *name = site_text(sites.v[0]->object);

	vec_each(site, &sites)
		if (!sonde_file_path_ok(site_text(site->symbol)) || strpbrk(name, "/."))
			return source_fail(site, "the path of this file is damaged");
	if (make_folder(*name ? name : DEFAULT_NAME))
		return -1;
	vec_each(site, &sites)
		add_site(site);
	return texts_reserve(largest_room(bpf_run, sites));
}

/* The lease is taken before anybody can know the file, and its breaking is to send no signal. */
static int create(const struct served_file *file)
{
	int fd = -1;

	if (!is_written(file))
		fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
	else if (!mkfifo(draft, 0600))
		fd = open(draft, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 &&
	    (is_written(file) || (!fcntl(fd, F_SETSIG, SIGURG) && !fcntl(fd, F_SETLEASE, F_WRLCK) &&
				  !fcntl(fd, F_SETOWN, 0))) &&
	    !fchmod(fd, file->mode) && !rename(draft, file->path))
		return fd;
	if (errno == EISDIR || errno == ENOTDIR)
		source_fail(file->sites.v[0], "'%s' cannot be both a procfs file and a folder",
			    site_text(file->sites.v[0]->symbol));
	else
		source_fail(file->sites.v[0], "cannot create %s: %m", file->path);
	close_fd(&fd);
	return -1;
}

/* Folders come first, so that it is the file of the same name that fails. */
static int arm_files(void)
{
	autofree char *notice = xasprintf("on BPF, the script's files are in %s", folder);

	vec_each(file, &files) {
		autofree char *path = xstrdup(file.path);

		folder_create(dirname(path), 0755);
	}
	vec_each_ref(file, &files) {
		file->fd = create(file);
		if (file->fd < 0)
			return -1;
	}
	sonde_run_report(bpf_run, SONDE_OK, NULL, notice);
	return 0;
}

static void run_handlers(const struct served_file *file, struct sonde_site_text *text)
{
	vec_each(site, &file->sites)
		host_hit(site, text);
}

/* A FIFO does not keep writes apart, so each line is a hit. */
static void take_writes(const struct served_file *file)
{
	static char bytes[PIPE_SIZE];
	ssize_t size = read(file->fd, bytes, sizeof(bytes));
	u32 room = largest_room(bpf_run, file->sites);

	for (const char *rest = bytes; size > 0;) {
		size_t most = MIN((size_t)size, MAX(room - 1, 1));
		const char *end = memchr(rest, '\n', most);
		u32 length = end ? (size_t)(end + 1 - rest) : most;
		autofree char *piece = xzalloc(length + 1);

		memcpy(piece, rest, length);
		run_handlers(file, &(struct sonde_site_text){ piece, length, length + 1, false });
		rest += length;
		size -= length;
	}
}

static void take_all_writes(void)
{
	BPF_LOCKED;

	vec_each_ref(file, &files)
		if (is_written(file) && file->fd >= 0 && sonde_run_is_live(bpf_run))
			take_writes(file);
}

static void serve_readers(struct served_file *file)
{
	u32 room = largest_room(bpf_run, file->sites);
	autofree char *data = xzalloc(room);
	struct sonde_site_text text = { data, .size = room };
	autoclose int wanted = file->fd;

	file->fd = create(file);
	/* The reader may have written just before. */
	take_all_writes();
	run_handlers(file, &text);
	if (write_all(wanted, text.data, text.length))
		source_fail(file->sites.v[0], "cannot write to %s: %m", file->path);
}

static u64 serve_files(void)
{
	take_all_writes();
	vec_each_ref(file, &files)
		if (!is_written(file) && file->fd >= 0 && fcntl(file->fd, F_GETLEASE) != F_WRLCK)
			serve_readers(file);
	return U64_MAX;
}

/* What the target has written with its last breath must still count. */
static int before_stopping(const struct sonde_header *message)
{
	if (message->type == SONDE_MESSAGE_STOP)
		take_all_writes();
	return 1;
}

static void disarm_files(void)
{
	BPF_LOCKED;

	if (folder)
		tree_remove(folder);
	vec_each_ref(file, &files)
		close_fd(&file->fd);
	close_fd(&folder_lock);
}

const struct event_source procfs_source = {
	.id = SONDE_SOURCE_PROCFS,
	.need = need_room,
	.prepare = prepare_files,
	.arm = arm_files,
	.poll = serve_files,
	.obey = before_stopping,
	.disarm = disarm_files,
};
