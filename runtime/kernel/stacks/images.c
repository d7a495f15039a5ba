// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "runtime/core/host.h"
#include "runtime/kernel/stacks/build_id.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/control.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/sources/source.h"

#define MAX_MEMORY (512L << 20)
#define MAX_VDSO_SIZE (64 << 10)
#define MAX_WAIT (5 * HZ)
#define DEMAND_PERIOD (HZ / 20)

/* Tells a file from all others, and from its own earlier contents, without keeping it open. */
struct identity {
	u64 device, inode, generation, size, changed;
};

struct image {
	struct sonde_image core;
	struct list_head link; /* in images, which a handler may walk */
	struct hlist_node node;
	struct identity identity;
	enum sonde_image_kind kind;
	struct build_id build_id;
	bool asked;
	bool may_have_sites;
	unsigned long deadline;
	char name[];
};

/* Never held while a file is read: whoever serves that might take for ever. */
static DEFINE_MUTEX(images_lock);
static LIST_HEAD(images);
static DEFINE_HASHTABLE(by_inode, 8);
static u32 uses, n_images;
static long memory_used;
static atomic_t n_awaited, n_lost;
static DECLARE_WAIT_QUEUE_HEAD(table_queue);
static bool active, following_modules;
/* A wait has been in vain, and no table has come since. The console itself may be what waited. */
static bool console_is_behind;

static struct image *to_image(struct sonde_image *core)
{
	return container_of(core, struct image, core);
}

void images_lose(void)
{
	atomic_inc(&n_lost);
}

static u32 wants_of(const struct image *image)
{
	if (image->kind == SONDE_IMAGE_KERNEL)
		return SONDE_WANT_LINES;
	return (uses & SONDE_USES_USER_SYMBOLS ? SONDE_WANT_SYMBOLS : 0) |
	       (uses & SONDE_USES_USER_LINES ? SONDE_WANT_LINES : 0) |
	       (uses & SONDE_USES_WALKS && image->core.may_have_more_rules ? SONDE_WANT_RULES : 0) |
	       (image->may_have_sites ? SONDE_WANT_SITES : 0);
}

/* The record comes with its wants, its pid and the size of the contents. */
static bool announce(const struct image *image, struct sonde_image_record record,
		     const void *contents)
{
	const struct kvec parts[] = {
		{ &record, sizeof(record) },
		{ (void *)image->name, strlen(image->name) + 1 },
		{ (void *)image->build_id.text, strlen(image->build_id.text) + 1 },
		{ (void *)contents, record.contents_size },
	};

	record.header.type = SONDE_RECORD_IMAGE;
	record.image = image->core.id;
	record.kind = image->kind;
	return control_send(parts, ARRAY_SIZE(parts));
}

static void ask(struct image *image)
{
	const struct sonde_image_record record = { .wants = wants_of(image) };

	if (!active || image->asked || !record.wants || !announce(image, record, NULL))
		return;
	image->asked = true;
	image->deadline =
		jiffies + (image->may_have_sites ? SONDE_SITES_PATIENCE_SECONDS * HZ : MAX_WAIT);
	atomic_inc(&n_awaited);
}

void image_ask(struct sonde_image *image)
{
	mutex_lock(&images_lock);
	ask(to_image(image));
	mutex_unlock(&images_lock);
}

void image_await(struct sonde_image *core)
{
	const struct image *image = to_image(core);
	long left = image->deadline - jiffies;

	if (!image->asked || left <= 0 || (READ_ONCE(console_is_behind) && !image->may_have_sites))
		return;
	if (wait_event_killable_timeout(table_queue, READ_ONCE(core->table) || !READ_ONCE(active),
					left))
		return;
	WRITE_ONCE(console_is_behind, true);
	if (image->may_have_sites)
		source_fail(NULL, "the console did not say in time whether to probe %s",
			    image->name);
}

bool images_are_awaited(void)
{
	return atomic_read(&n_awaited);
}

int images_take_table(const struct sonde_table_message *table, size_t size)
{
	struct image *image;
	int error = -EINVAL;

	if (table->header.size != size || !sonde_table_is_valid(table))
		return -EINVAL;
	mutex_lock(&images_lock);
	list_for_each_entry(image, &images, link) {
		if (image->core.id != table->image || !image->asked || image->core.table)
			continue;
		smp_store_release(&image->core.table, table);
		memory_used += size;
		atomic_dec(&n_awaited);
		error = 0;
		break;
	}
	mutex_unlock(&images_lock);
	WRITE_ONCE(console_is_behind, false);
	wake_up_all(&table_queue);
	return error;
}

int images_take_rules(const struct sonde_rules_message *message, size_t size)
{
	struct image *image;
	int error = -EINVAL;

	mutex_lock(&images_lock);
	list_for_each_entry(image, &images, link) {
		if (size < sizeof(*message) || image->core.id != message->image || !image->asked)
			continue;
		if (!sonde_image_take_rules(&image->core, message, size))
			images_lose();
		memory_used += size;
		error = 0;
	}
	mutex_unlock(&images_lock);
	return error;
}

static void ask_for_missed(struct work_struct *work)
{
	struct image *image;

	mutex_lock(&images_lock);
	list_for_each_entry(image, &images, link)
		if (READ_ONCE(image->core.missed))
			ask(image);
	mutex_unlock(&images_lock);
	schedule_delayed_work(to_delayed_work(work), DEMAND_PERIOD);
}

static DECLARE_DELAYED_WORK(demand_work, ask_for_missed);

static struct image *find_locked(const struct identity *identity)
{
	struct image *image;

	hash_for_each_possible(by_inode, image, node, identity->inode)
		if (!memcmp(&image->identity, identity, sizeof(*identity)))
			return image;
	return NULL;
}

static struct image *find_image(const struct identity *identity)
{
	struct image *image;

	mutex_lock(&images_lock);
	image = find_locked(identity);
	mutex_unlock(&images_lock);
	return image;
}

static struct image *create_image(enum sonde_image_kind kind, const char *name,
				  const struct identity *identity)
{
	size_t size = strlen(name) + 1;
	struct image *image = NULL;

	if (READ_ONCE(memory_used) < MAX_MEMORY)
		image = kzalloc(struct_size(image, name, size), GFP_KERNEL | __GFP_NOWARN);
	if (!image) {
		images_lose();
		return NULL;
	}
	image->kind = kind;
	image->identity = *identity;
	image->core.name = memcpy(image->name, name, size);
	return image;
}

static void destroy_image(struct image *image)
{
	sonde_image_deinit(&image->core);
	kvfree(image->core.table);
	kfree(image);
}

static void load_rules(struct image *image, const struct sonde_file *file)
{
	if (!(uses & SONDE_USES_PROCESSES))
		sonde_image_lay_out(&image->core, file);
	else if (!sonde_image_init(&image->core, file,
				   max(MAX_MEMORY - READ_ONCE(memory_used), 0L)))
		images_lose();
}

/* Returns the image that counts, as another thread may have been quicker; or NULL. */
static struct image *publish(struct image *image, struct sonde_image_record record,
			     const void *contents)
{
	bool is_useful = image->core.n_segments || image->may_have_sites ||
			 image->kind == SONDE_IMAGE_KERNEL;
	struct image *kept;

	mutex_lock(&images_lock);
	kept = find_locked(&image->identity);
	image->core.id = n_images + 1;
	if (!kept && active && (!is_useful || announce(image, record, contents))) {
		n_images++;
		memory_used += ksize(image) + sonde_image_memory(&image->core);
		hash_add(by_inode, &image->node, image->identity.inode);
		list_add_rcu(&image->link, &images);
		kept = image;
	}
	mutex_unlock(&images_lock);
	if (kept != image)
		destroy_image(image);
	return kept;
}

static struct sonde_image *core_of(struct image *image)
{
	return image ? &image->core : NULL;
}

struct file_reader {
	struct file *file;
	bool failed;
};

static bool read_file(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	struct file_reader *reader = file->context;
	loff_t position = offset;
	ssize_t got;

	if (position < 0)
		return false;
	got = kernel_read(reader->file, to, size, &position);
	reader->failed |= got < 0;
	return got == size;
}

static struct image *load_file(struct file *file, const struct identity *identity, pid_t pid)
{
	struct file_reader reader = { .file = file };
	char *buffer = __getname(), *path;
	struct image *image;

	if (!buffer)
		return NULL;
	path = d_path(compat_file_path(file), buffer, PATH_MAX);
	if (!IS_ERR(path) && d_unlinked(compat_file_path(file)->dentry) && strrchr(path, ' '))
		*strrchr(path, ' ') = '\0'; /* " (deleted)" */
	image = create_image(SONDE_IMAGE_FILE, IS_ERR(path) ? "?" : path, identity);
	__putname(buffer);
	if (!image)
		return NULL;
	load_rules(image, &(struct sonde_file){ read_file, &reader });
	image->may_have_sites = sonde_run_may_want_file(armed_run, image->name);
	if (image->core.n_segments || image->may_have_sites)
		build_id_of_file(&image->build_id, file);
	/* This reader may be dying, or have asked for O_DIRECT, where the next one gets it all. */
	if (reader.failed || fatal_signal_pending(current)) {
		destroy_image(image);
		return NULL;
	}
	return publish(image, (struct sonde_image_record){ .pid = pid }, NULL);
}

struct sonde_image *image_of_file(struct file *file, struct task_struct *task)
{
	const struct inode *inode = file_inode(file);
	const struct timespec64 modified = compat_inode_mtime(inode);
	const struct identity identity = { inode->i_sb->s_dev, inode->i_ino, inode->i_generation,
					   i_size_read(inode), timespec64_to_ns(&modified) };

	if (!S_ISREG(inode->i_mode))
		return NULL;
	return core_of(find_image(&identity) ?: load_file(file, &identity, task->tgid));
}

static bool read_memory(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	const struct kvec *memory = file->context;

	if (offset > memory->iov_len || size > memory->iov_len - offset)
		return false;
	memcpy(to, memory->iov_base + offset, size);
	return true;
}

struct sonde_image *image_of_vdso(struct task_struct *task, unsigned long start, size_t size,
				  u64 variant)
{
	const struct identity identity = { .inode = variant, .size = size };
	struct image *image = find_image(&identity);
	struct kvec memory = { .iov_len = size };

	if (image || size > MAX_VDSO_SIZE)
		return core_of(image);
	memory.iov_base = kvmalloc(size, GFP_KERNEL);
	if (memory.iov_base && access_process_vm(task, start, memory.iov_base, size, 0) == size)
		image = create_image(SONDE_IMAGE_MEMORY, "vdso", &identity);
	if (image) {
		load_rules(image, &(struct sonde_file){ read_memory, &memory });
		image = publish(image, (struct sonde_image_record){ .contents_size = size },
				memory.iov_base);
	}
	kvfree(memory.iov_base);
	return core_of(image);
}

/* NULL stands for the kernel. A module that is loaded again shares its image. */
static struct sonde_image *add_module(const struct module *module)
{
	const char *name = module ? module->name : "kernel";
	struct image *image = create_image(SONDE_IMAGE_KERNEL, name, &(struct identity){});

	if (!image)
		return NULL;
	if (module)
		build_id_of_module(&image->build_id, module);
	else
		build_id_of_kernel(&image->build_id);
	image->identity.inode = sonde_symbol_key(name, 0);
	image->identity.generation = sonde_symbol_key(image->build_id.text, 0);
	image = publish(image, (struct sonde_image_record){}, NULL);
	if (!image)
		return NULL;
	image_ask(&image->core);
	return &image->core;
}

struct sonde_image *image_of_module(const char *name)
{
	struct image *image;

	list_for_each_entry_lockless(image, &images, link)
		if (image->kind == SONDE_IMAGE_KERNEL && !strcmp(image->name, name))
			return &image->core;
	return NULL;
}

/* One that was in its init function when the run began is first seen as it goes live. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct sonde_image *image = state != MODULE_STATE_GOING ? add_module(module) : NULL;

	if (image)
		image_await(image);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

/*
 * Returns the live module with the lowest address above another's, and a reference to it; or NULL.
 * No reference keeps a module whose init function fails.
 */
static struct module *get_module_after(const struct module *previous)
{
	struct kset *folders = THIS_MODULE->mkobj.kobj.kset;
	struct module *next = NULL;
	struct kobject *folder;

	spin_lock(&folders->list_lock);
	list_for_each_entry(folder, &folders->list, entry) {
		struct module *module = container_of(folder, struct module_kobject, kobj)->mod;

		if (module > previous && (!next || module < next) &&
		    READ_ONCE(module->state) == MODULE_STATE_LIVE && try_module_get(module)) {
			module_put(next);
			next = module;
		}
	}
	spin_unlock(&folders->list_lock);
	return next;
}

int images_follow_modules(void)
{
	int error = register_module_notifier(&module_notifier);
	struct module *module = NULL;

	if (error)
		return error;
	following_modules = true;
	add_module(NULL);
	while ((module = get_module_after(module))) {
		if (module != THIS_MODULE)
			add_module(module);
		module_put(module);
	}
	return 0;
}

void images_start(u32 script_uses, bool on_demand)
{
	uses = script_uses;
	active = true;
	if (on_demand)
		schedule_delayed_work(&demand_work, DEMAND_PERIOD);
}

void images_stop(void)
{
	mutex_lock(&images_lock);
	WRITE_ONCE(active, false);
	mutex_unlock(&images_lock);
	wake_up_all(&table_queue);
	cancel_delayed_work_sync(&demand_work);
	if (following_modules)
		unregister_module_notifier(&module_notifier);
	sonde_run_lose(armed_run, SONDE_LOST_IMAGES, atomic_read(&n_lost));
}

void images_destroy(void)
{
	struct image *image, *next;

	list_for_each_entry_safe(image, next, &images, link)
		destroy_image(image);
}
