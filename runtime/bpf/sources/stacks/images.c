// SPDX-License-Identifier: GPL-2.0
/* Reads the unwind rules of images, tells the console of them, and takes its answers. */
#include <errno.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/bpf/sources/stacks/stacks.h"

#define MAX_VDSO_SIZE (64 * KIB)
/* Linkers put the notes of a file at its start. */
#define NOTES_SIZE (8 * KIB)

struct image {
	struct sonde_image *core; /* in the heap */
	/* That of its mappings, and the one under which an overlay shows it. */
	struct known_file *file, *alias;
	enum sonde_image_kind kind;
	char build_id[SONDE_BUILD_ID_ROOM];
	u32 wants;
	bool is_asked, is_answered;
};

/* Never held while a file is read. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static VEC(struct image *) images; /* by their ids, from 1 */
static struct image *by_file[N_FILES];
static u32 n_awaited;

static void unlock(pthread_mutex_t *const *held)
{
	pthread_mutex_unlock(*held);
}

#define IMAGES_LOCKED                                                  \
	pthread_mutex_t *const held __cleanup(unlock) __maybe_unused = \
		(pthread_mutex_lock(&lock), &lock)

static struct image **image_of(const struct known_file *file)
{
	return &by_file[file - file_table->files];
}

static void announce(const struct image *image, struct sonde_image_record head,
		     const void *contents)
{
	STRBUF(record);

	head.image = image->core->id;
	head.kind = image->kind;
	strbuf_add(&record, &head, sizeof(head));
	strbuf_add(&record, image->core->name, strlen(image->core->name) + 1);
	strbuf_add(&record, image->build_id, strlen(image->build_id) + 1);
	strbuf_add(&record, contents, head.contents_size);
	strbuf_repeat(&record, '\0', -record.len % 8);
	*(struct sonde_header *)record.data =
		(struct sonde_header){ record.len, SONDE_RECORD_IMAGE, 0 };
	bpf_notify((const void *)record.data);
}

static void mark_served(const struct image *image)
{
	u32 stage = image->is_answered || !image->wants ? FILE_ANSWERED : FILE_READ;

	store_release(&image->file->served, stage);
	if (stage == FILE_ANSWERED)
		store_relaxed(&image->file->requested, stage);
	if (image->alias)
		store_release(&image->alias->served, stage);
}

static void ask(struct image *image)
{
	if (image->is_asked || !image->wants)
		return;
	image->is_asked = true;
	store_relaxed(&n_awaited, n_awaited + 1);
	announce(image, (struct sonde_image_record){ .wants = image->wants }, "");
}

static u32 wants_of(const struct image *image)
{
	const struct sonde_image *core = image->core;
	u32 uses = core->n_segments ? images_uses : 0;
	bool may_have_sites =
		image->kind == SONDE_IMAGE_FILE && sonde_run_may_want_file(bpf_run, core->name);

	if (image->kind == SONDE_IMAGE_KERNEL)
		return SONDE_WANT_LINES;
	return (uses & SONDE_USES_USER_SYMBOLS ? SONDE_WANT_SYMBOLS : 0) |
	       (uses & SONDE_USES_USER_LINES ? SONDE_WANT_LINES : 0) |
	       (uses & SONDE_USES_WALKS && core->may_have_more_rules ? SONDE_WANT_RULES : 0) |
	       (may_have_sites ? SONDE_WANT_SITES : 0);
}

static void *allocate(u64 size, bool zeroed __maybe_unused)
{
	return calloc(1, size);
}

/* Moves them from the agent's memory to the kernel's. */
static bool move_rules(struct sonde_eh_frame *rules)
{
	autofree u8 *data = rules->data;
	autofree u64 *index = rules->index;

	rules->data = index ? bulk_store(data, rules->size) : NULL;
	rules->index = rules->data ? bulk_store(index, rules->n_functions * sizeof(u64)) : NULL;
	if (!rules->index)
		rules->size = rules->n_functions = 0;
	return rules->index || !index;
}

/* The console hears of it before any handler can. */
static struct image *publish(struct image draft, struct sonde_image core,
			     struct sonde_image_record head, const void *contents)
{
	size_t name_size = strlen(core.name) + 1;
	struct image *image;
	IMAGES_LOCKED;

	if (!move_rules(&core.eh_frame))
		sonde_run_lose(bpf_run, SONDE_LOST_IMAGES, 1);
	draft.core = file_pool_alloc(file_table, sizeof(core) + name_size);
	if (!draft.core || *image_of(draft.file))
		return *image_of(draft.file);
	core.id = images.n + 1;
	core.name = memcpy(draft.core + 1, core.name, name_size);
	*draft.core = core;
	draft.wants = wants_of(&draft);
	image = arena_memdup(&arena, &draft, sizeof(draft));
	vec_push(&arena, &images, image);
	if (core.n_segments || image->wants)
		announce(image, head, contents);
	store_release(&image->file->image, image->core);
	store_release(image_of(image->file), image);
	return image;
}

static struct sonde_image read_image(const char *name, const struct sonde_file *file)
{
	struct sonde_image core = { .name = name, .alloc = allocate };

	if (!(images_uses & SONDE_USES_PROCESSES))
		sonde_image_lay_out(&core, file);
	else if (!sonde_image_init(&core, file, bulk_room()))
		sonde_run_lose(bpf_run, SONDE_LOST_IMAGES, 1);
	return core;
}

static bool read_file(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	return !read_all_at(*(const int *)file->context, to, size, (off_t)offset);
}

static struct image *load_file(const struct file_request *request)
{
	u32 notes[NOTES_SIZE / sizeof(u32)] = {};
	struct image draft = { .kind = SONDE_IMAGE_FILE };
	u64 key;
	autoclose int fd = file_open(request, &key);

	draft.file = fd < 0 ? NULL : file_with_key(file_table, key);
	if (!draft.file || pread(fd, notes, sizeof(notes), 0) < 0)
		return NULL;
	if (load_acquire(image_of(draft.file)))
		return *image_of(draft.file);
	sonde_find_build_id(draft.build_id, notes, sizeof(notes));
	return publish(draft, read_image(request->name, &(struct sonde_file){ read_file, &fd }),
		       (struct sonde_image_record){ .pid = request->pid }, "");
}

static bool read_copy(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	const struct iovec *copy = file->context;

	return offset <= copy->iov_len && size <= copy->iov_len - offset &&
	       memcpy(to, (const char *)copy->iov_base + offset, size);
}

static struct image *load_vdso(const struct file_request *request)
{
	const u32 size = MIN(request->end - request->start, MAX_VDSO_SIZE);
	autofree void *contents = xzalloc(size);
	struct iovec copy = { contents, size }, original = { (void *)request->start, size };

	if (process_vm_readv(request->pid, &copy, 1, &original, 1, 0) != size)
		return NULL;
	return publish((struct image){ .file = request->file, .kind = SONDE_IMAGE_MEMORY },
		       read_image(request->name, &(struct sonde_file){ read_copy, &copy }),
		       (struct sonde_image_record){ .contents_size = size }, contents);
}

static struct image *load_module(struct known_file *file, const char *name, const char *build_id)
{
	autofree char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct image draft = { .file = file, .kind = SONDE_IMAGE_KERNEL };
	STRBUF(notes);

	if (strlen(build_id) < sizeof(draft.build_id))
		memcpy(draft.build_id, build_id, strlen(build_id));
	if (!file_read(streq(name, "kernel") ? "/sys/kernel/notes" : path, &notes, NOTES_SIZE))
		sonde_find_build_id(draft.build_id, notes.data, notes.len);
	return publish(draft, (struct sonde_image){ .name = name }, (struct sonde_image_record){},
		       "");
}

static void serve(struct image *image, struct known_file *file, enum file_stage stage)
{
	IMAGES_LOCKED;

	/* Only the latest alias hears of the answer, so an earlier one must not wait for it. */
	if (file != image->file && image->alias && image->alias != file)
		store_release(&image->alias->served, FILE_ANSWERED);
	if (file != image->file)
		image->alias = file;
	store_release(image_of(file), image);
	if (stage == FILE_ANSWERED)
		ask(image);
	mark_served(image);
}

bool images_serve(const struct file_request *request)
{
	struct image *image = load_acquire(image_of(request->file));

	if (!image && request->kind == SONDE_IMAGE_FILE)
		image = load_file(request);
	else if (!image && request->kind == SONDE_IMAGE_MEMORY)
		image = load_vdso(request);
	else if (!image)
		image = load_module(request->file, request->name, "");
	if (image)
		serve(image, request->file, request->stage);
	return image;
}

void images_add_module(const char *name, const char *build_id)
{
	struct known_file *file = file_with_key(file_table, key_of_module(name));
	struct image *image =
		file && !load_acquire(image_of(file)) ? load_module(file, name, build_id) : NULL;

	if (image)
		serve(image, file, FILE_ANSWERED);
}

void images_ask_for_missed(void)
{
	IMAGES_LOCKED;

	vec_each(image, &images)
		if (load_relaxed(&image->core->missed))
			ask(image);
}

bool images_are_awaited(void)
{
	return load_relaxed(&n_awaited);
}

bool image_awaits_sites(const struct known_file *file)
{
	const struct image *image = load_acquire(image_of(file));

	return image && image->wants & SONDE_WANT_SITES;
}

static struct image *find_awaited(u32 id)
{
	struct image *image = id - 1 < images.n ? images.v[id - 1] : NULL;

	return image && image->is_asked && !image->is_answered ? image : NULL;
}

/* Without room, handlers count the names that they miss. */
int images_take_table(const struct sonde_table_message *table)
{
	struct image *image;
	IMAGES_LOCKED;

	image = sonde_table_is_valid(table) ? find_awaited(table->image) : NULL;
	if (!image)
		return -EINVAL;
	if (image->wants & (SONDE_WANT_SYMBOLS | SONDE_WANT_LINES))
		store_release(&image->core->table, bulk_store(table, table->header.size));
	image->is_answered = true;
	mark_served(image);
	store_relaxed(&n_awaited, n_awaited - 1);
	return 0;
}

int images_take_rules(const struct sonde_rules_message *message)
{
	struct sonde_image draft = { .alloc = allocate };
	struct sonde_eh_frame *rules;
	struct image *image;
	bool is_whole;
	IMAGES_LOCKED;

	image = message->header.size < sizeof(*message) ? NULL : find_awaited(message->image);
	if (!image)
		return -EINVAL;
	draft.start = image->core->start;
	is_whole = sonde_image_take_rules(&draft, message, message->header.size);
	is_whole = draft.more_rules && move_rules(draft.more_rules) && is_whole;
	rules = is_whole ? file_pool_alloc(file_table, sizeof(*rules)) : NULL;
	if (rules)
		store_release(&image->core->more_rules,
			      memcpy(rules, draft.more_rules, sizeof(*rules)));
	else
		sonde_run_lose(bpf_run, SONDE_LOST_IMAGES, 1);
	free(draft.more_rules);
	return 0;
}
