// SPDX-License-Identifier: GPL-2.0
/* Where the kernel, a module, or a file in the current process has been loaded. */
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/memory/anchor.h"
#include "runtime/kernel/support/loaded_module.h"
#include "runtime/kernel/memory/file_base.h"
#include "runtime/kernel/sources/uprobes/probed_file.h"
#include "runtime/kernel/sources/source.h"

#define NOT_LOADED "is not loaded"
#define OTHER_BUILD "is another build than the script was compiled for"

struct anchor {
	unsigned long address; /* in the kernel; or 0 */
	const char *problem;   /* why that is 0, if there is no file */
	const struct sonde_site *site;
	struct mapped_file file;
};

static struct anchor *anchors;
static u32 n_anchors;
static bool following_modules;
static DEFINE_MUTEX(modules_lock);

static const char *object_of(const struct anchor *anchor)
{
	return site_text(anchor->site->object);
}

static bool fits_build(struct anchor *anchor, const struct build_id *id)
{
	if (!id->text[0] || !build_id_differs(id, site_text(anchor->site->build_id)))
		return true;
	WRITE_ONCE(anchor->problem, OTHER_BUILD);
	return false;
}

static void locate_in_module(struct anchor *anchor, const struct module *module)
{
	struct build_id id;

	build_id_of_module(&id, module);
	if (!fits_build(anchor, &id))
		return;
	WRITE_ONCE(anchor->problem, "has freed that part of itself, or keeps no symbol for it");
	WRITE_ONCE(anchor->address, module_symbol(module, site_text(anchor->site->symbol)));
}

/* A module's exit function has run by the time that it is said to be going. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	mutex_lock(&modules_lock);
	for (struct anchor *anchor = anchors; anchor < anchors + n_anchors; anchor++) {
		if (strcmp(object_of(anchor), module->name))
			continue;
		if (state == MODULE_STATE_COMING) {
			locate_in_module(anchor, module);
		} else if (state == MODULE_STATE_GOING) {
			WRITE_ONCE(anchor->problem, NOT_LOADED);
			WRITE_ONCE(anchor->address, 0);
		}
	}
	mutex_unlock(&modules_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module, .priority = 1, /* before probes in the module are armed */
};

static int open_file(struct anchor *anchor)
{
	const struct probed_file *probed = probed_file_get(object_of(anchor));

	if (!probed)
		return -ENOMEM;
	if (IS_ERR(probed->file))
		anchor->problem = "cannot be opened";
	else if (fits_build(anchor, &probed->id))
		return mapped_file_init(&anchor->file, probed->file, anchor->site);
	return 0;
}

static int locate(struct anchor *anchor)
{
	const struct module *module;
	struct build_id id;

	if (object_of(anchor)[0] == '/')
		return open_file(anchor);
	if (!object_of(anchor)[0]) {
		build_id_of_kernel(&id);
		if (fits_build(anchor, &id))
			anchor->address = (unsigned long)sprint_symbol; /* SONDE_KERNEL_ANCHOR */
		return 0;
	}
	mutex_lock(&modules_lock);
	module = loaded_module(object_of(anchor));
	if (module)
		locate_in_module(anchor, module);
	mutex_unlock(&modules_lock);
	return 0;
}

int anchors_init(void)
{
	u32 n_rows, count = 0;
	const struct sonde_site *rows = sonde_run_sites(armed_run, &n_rows);
	int error;

	for (u32 i = 0; i < n_rows; i++)
		count += rows[i].source == SONDE_SOURCE_ANCHOR;
	if (!count)
		return 0;
	anchors = host_alloc(count * sizeof(*anchors), true);
	if (!anchors)
		return -ENOMEM;
	for (u32 i = 0; i < n_rows; i++)
		if (rows[i].source == SONDE_SOURCE_ANCHOR)
			anchors[n_anchors++] =
				(struct anchor){ .site = &rows[i], .problem = NOT_LOADED };
	error = register_module_notifier(&module_notifier);
	following_modules = !error;
	for (u32 i = 0; i < n_anchors && !error; i++)
		error = locate(&anchors[i]);
	probed_files_close();
	return error;
}

void anchors_deinit(void)
{
	if (following_modules)
		unregister_module_notifier(&module_notifier);
	for (u32 i = 0; i < n_anchors; i++)
		mapped_file_deinit(&anchors[i].file);
	kvfree(anchors);
}

static noinline s64 find_elsewhere(struct sonde_ctx *c, struct anchor *anchor)
{
	union sonde_value values[] = { { .s = site_text(anchor->site->point) },
				       { .s = READ_ONCE(anchor->problem) } };
	unsigned long address = 0;

	if (anchor->file.file)
		address = mapped_file_find(&anchor->file, c, &values[1].s);
	if (!address)
		sonde_fail(c, SONDE_ERROR_FAULT, "%s %s", values);
	return address;
}

s64 sonde_p_anchor(struct sonde_ctx *c, s64 index)
{
	if (unlikely((u64)index >= n_anchors)) {
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no such anchor", NULL);
		return 0;
	}
	return READ_ONCE(anchors[index].address) ?: find_elsewhere(c, &anchors[index]);
}
