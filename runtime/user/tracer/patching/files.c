// SPDX-License-Identifier: GPL-2.0
/* The files that traced processes map. */
#include <errno.h>
#include <sys/stat.h>

#include "lib/table.h"
#include "runtime/user/tracer/tracer.h"

static VEC(struct file *) files;
static struct table by_mapping; /* by the device and inode that a mapping shows */
static struct file uninteresting;

static struct file *get_file(struct table *by_path, const struct sonde_site *site)
{
	const char *path = text_of(site->object);
	struct file *file = table_get(by_path, path);
	struct file_id id;

	if (file)
		return file;
	id = file_id_of(path);
	vec_each(other, &files)
		if (other->id.device == id.device && other->id.inode == id.inode)
			return other;
	file = open_file(path);
	if (!file) {
		tell(NOTICE_ERROR, site, "cannot open %s: %s", path, strerror(errno));
	} else if (!has_build_id(file, text_of(site->build_id))) {
		tell(NOTICE_ERROR, site, "%s has changed since the script was compiled", path);
		return NULL;
	} else {
		table_set(&tracer.arena, by_path, path, file);
		vec_push(&tracer.arena, &files, file);
	}
	return file;
}

static void add_site(struct file *file, const struct sonde_site *site)
{
	u64 address = file_address(file, site->offset);

	if (site_is(site, AN_ADDRESS))
		vec_push(&tracer.arena, &file->anchors, site);
	else if (site->flags & SONDE_SITE_RAISES)
		vec_push(&tracer.arena, &file->semaphores, site);
	else if (site->flags & SONDE_SITE_LOOPS)
		add_patch(file, (struct patch){ address, .is_loop_jump = true }, NULL);
	else
		add_patch(file, (struct patch){ .address = address }, site);
}

static int open_files_of(const struct sonde_site_batch *batch)
{
	struct table by_path = {};

	for (const struct sonde_site *site = batch->sites; site < batch->sites + batch->count;
	     site++) {
		struct file *file;

		/* The hooks do the work of these guards, in whichever file has an unwinder. */
		if ((!site_is(site, IN_PROGRAM_CODE) && !site_is(site, AN_ADDRESS)) ||
		    site->flags & (SONDE_SITE_UNWINDS | SONDE_SITE_CATCHES | SONDE_SITE_WALKS))
			continue;
		if (site->flags & SONDE_SITE_RETURN)
			expect_returns();
		if (sonde_site_is_pending(site))
			continue;
		file = get_file(&by_path, site);
		if (!file)
			return -1;
		if (file->is_planned) {
			tell(NOTICE_ERROR, site, "%s was written over while it was probed",
			     file->path);
			return -1;
		}
		add_site(file, site);
	}
	return 0;
}

int open_probed_files(void)
{
	static const struct sonde_site_batch *last;
	const struct sonde_site_batch *batch;

	for (; (batch = sonde_run_next_batch(tracer.run, last)); last = batch)
		if (open_files_of(batch))
			return -1;
	return 0;
}

/* On an overlay or a subvolume, a mapping shows another device than stat() does. */
static bool is_mapped_as(const struct file *file, const struct mapping *mapping, const char *path)
{
	struct file_id seen = file_id_of(path);

	if (file->id.inode == seen.inode && file->id.device == seen.device)
		return true;
	return file->id.inode == mapping->id.inode &&
	       (file->id.device == mapping->id.device || !seen.inode);
}

/* A process may have changed its root, and a file may have been deleted or replaced since. */
static const char *find_path(struct arena *arena, pid_t tid, const struct mapping *mapping,
			     struct stat *status)
{
	const char *const paths[] = {
		arena_printf(arena, "/proc/%d/root%s", tid, mapping->path),
		mapping->path,
		arena_printf(arena, "/proc/%d/exe", tid),
		arena_printf(arena, "/proc/%d/map_files/%llx-%llx", tid, mapping->start,
			     mapping->end),
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (!stat(paths[i], status) && status->st_ino == mapping->id.inode)
			return paths[i];
	if (stat(paths[0], status))
		*status = (struct stat){};
	return paths[0];
}

const struct file *file_of_mapping(pid_t tid, const struct mapping *mapping)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct stat status;
	const char *path = find_path(&arena, tid, mapping, &status);
	const char *key =
		arena_printf(&arena, "%llx %llx %lx %lx", mapping->id.device, mapping->id.inode,
			     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	struct file *file = table_get(&by_mapping, key);

	if (!file) {
		vec_each(probed, &files)
			if (is_mapped_as(probed, mapping, path))
				file = probed;
		file = file ?: open_file(path);
		if (file && !file->is_planned)
			plan_file(file);
		if (!file && !status.st_ino && starts_with(basename(mapping->path), "libc."))
			tell(NOTICE_WARNING, NULL,
			     "cannot read %s, so the threads and processes that %d starts are not "
			     "followed; probe it as root",
			     mapping->path, tid);
		if (!file || (!file->patches.n && !file->anchors.n))
			file = &uninteresting;
		table_set(&tracer.arena, &by_mapping, arena_strdup(&tracer.arena, key), file);
	}
	return file == &uninteresting ? NULL : file;
}
