// SPDX-License-Identifier: GPL-2.0
/* The files that traced processes map. */
#include <errno.h>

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
		tell(NEWS_ERROR, site, "cannot open %s: %s", path, strerror(errno));
	} else if (!has_build_id(file, text_of(site->build_id))) {
		tell(NEWS_ERROR, site, "%s has changed since the script was compiled", path);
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

	if (site->source == SONDE_SOURCE_ANCHOR)
		vec_push(&tracer.arena, &file->anchors, site);
	else if (site->flags & SONDE_SITE_RAISES)
		vec_push(&tracer.arena, &file->semaphores, site);
	else if (site->flags & SONDE_SITE_LOOPS)
		vec_push(&tracer.arena, &file->loop_jumps, address);
	else
		add_patch(file, address, HOOK_NONE, site);
}

static int open_files_of(const struct sonde_site_batch *batch)
{
	struct table by_path = {};

	for (const struct sonde_site *site = batch->sites; site < batch->sites + batch->count;
	     site++) {
		struct file *file;

		/* The hooks do the work of these guards, in whichever file has an unwinder. */
		if ((site->source != SONDE_SOURCE_UPROBE && site->source != SONDE_SOURCE_ANCHOR) ||
		    site->flags & (SONDE_SITE_UNWINDS | SONDE_SITE_CATCHES))
			continue;
		if (site->flags & SONDE_SITE_RETURN)
			expect_returns();
		if (sonde_site_is_pending(site))
			continue;
		file = get_file(&by_path, site);
		if (!file)
			return -1;
		if (file->is_planned) {
			tell(NEWS_ERROR, site, "%s was written over while it was probed",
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

	elf_version(EV_CURRENT);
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

const struct file *file_of_mapping(pid_t tid, const struct mapping *mapping)
{
	autofree char *key = xasprintf("%llx %llx", mapping->id.device, mapping->id.inode);
	autofree char *path = xasprintf("/proc/%d/root%s", tid, mapping->path);
	struct file *file = table_get(&by_mapping, key);

	if (!file) {
		vec_each(probed, &files)
			if (is_mapped_as(probed, mapping, path))
				file = probed;
		file = file ?: open_file(path);
		if (file && !file->is_planned)
			plan_file(file);
		if (!file || (!file->patches.n && !file->anchors.n))
			file = &uninteresting;
		table_set(&tracer.arena, &by_mapping, arena_strdup(&tracer.arena, key), file);
	}
	return file == &uninteresting ? NULL : file;
}
