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

int open_probed_files(void)
{
	struct table by_path = {};

	elf_version(EV_CURRENT);
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++) {
		bool is_anchor = site->source == SONDE_SOURCE_ANCHOR;
		struct file *file;

		/* The hooks do the work of guards, in whichever file has an unwinder. */
		if ((site->source != SONDE_SOURCE_UPROBE && !is_anchor) ||
		    site->flags & SONDE_SITE_GUARDS)
			continue;
		file = get_file(&by_path, site);
		if (!file)
			return -1;
		if (is_anchor)
			vec_push(&tracer.arena, &file->anchors, site);
		else
			add_patch(file, file_address(file, site->offset), HOOK_NONE, site);
	}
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
		if (file && !file->functions.n)
			plan_file(file);
		if (!file || (!file->patches.n && !file->anchors.n))
			file = &uninteresting;
		table_set(&tracer.arena, &by_mapping, arena_strdup(&tracer.arena, key), file);
	}
	return file == &uninteresting ? NULL : file;
}
