// SPDX-License-Identifier: GPL-2.0
/* Reads the unwind rules of what processes map, and tells the console of each image once. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/table.h"
#include "runtime/user/inside/image_map.h"
#include "runtime/user/tracer/tracer.h"
#include "runtime/user/common/run.h"

#define MAX_VDSO_SIZE (64 << 10)

/* A file, or else what a process has mapped of it. */
struct source {
	pid_t tid;
	const struct mapping *code;
	int fd, memory_fd;
	struct arena arena;
	struct mappings mappings;
};

static struct table by_identity;
static u32 n_images;

static bool is_vdso(const struct mapping *mapping)
{
	return streq(mapping->path, "[vdso]");
}

/* A file may have been deleted between the two. */
static bool is_same_file(const struct mapping *a, const struct mapping *b)
{
	return a->id.inode == b->id.inode && starts_with(a->path, b->path);
}

static bool read_source(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	const struct source *source = file->context;

	if (source->fd >= 0)
		return pread(source->fd, to, size, (off_t)offset) == (ssize_t)size;
	vec_each_ref(mapping, &source->mappings) {
		u64 into = offset - mapping->offset, length = mapping->end - mapping->start;

		if (is_same_file(mapping, source->code) && into < length && size <= length - into)
			return pread(source->memory_fd, to, size, (off_t)(mapping->start + into)) ==
			       (ssize_t)size;
	}
	return false;
}

/* An inode that was freed is soon used again. */
static bool was_written_since(const struct stat *status, u64 time)
{
	struct timespec now;
	s64 age;

	clock_gettime(CLOCK_REALTIME, &now);
	age = (now.tv_sec - status->st_mtim.tv_sec) * (s64)SONDE_SECOND + now.tv_nsec -
	      status->st_mtim.tv_nsec;
	return time && (u64)age < host_now_ns() - time;
}

/* Returns -1 if the path now leads to another file, or to none. */
static int open_if_mapped(const char *path, const struct mapping *mapping, struct stat *status)
{
	if (!stat(path, status) && S_ISREG(status->st_mode) &&
	    status->st_ino == mapping->id.inode && !was_written_since(status, mapping->time))
		return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	*status = (struct stat){};
	return -1;
}

static void open_memory(struct source *source, pid_t tid)
{
	source->memory_fd =
		open(arena_printf(&source->arena, "/proc/%d/mem", tid), O_RDONLY | O_CLOEXEC);
	read_mappings(&source->arena, tid, &source->mappings);
}

/* The process may have ended. All processes of our kind have the same vDSO. */
static void open_source(struct source *source, struct stat *status)
{
	const struct mapping *code = source->code;
	const char *const paths[] = {
		arena_printf(&source->arena, "/proc/%d/root%s", source->tid, code->path),
		code->path,
		arena_printf(&source->arena, "/proc/%d/exe", source->tid),
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths) && source->fd < 0 && !is_vdso(code); i++)
		source->fd = open_if_mapped(paths[i], code, status);
	if (source->fd < 0)
		open_memory(source, is_vdso(code) ? getpid() : source->tid);
}

static void source_deinit(struct source *source)
{
	close_fd(&source->fd);
	close_fd(&source->memory_fd);
	arena_deinit(&source->arena);
}

static const char *share_name(const struct mapping *mapping)
{
	const char *path = is_vdso(mapping) ? "vdso" : mapping->path;
	size_t length = strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0);
	char *name = host_alloc(length + 1, false);

	if (name)
		snprintf(name, length + 1, "%.*s", (int)length, path);
	return name;
}

static bool announce(const struct sonde_image *image, u32 wants, const struct sonde_file *file,
		     const char *build_id)
{
	const struct source *source = file->context;
	struct sonde_image_record record = {
		.image = image->id, .kind = SONDE_IMAGE_FILE, .wants = wants, .pid = source->tid
	};
	STRBUF(bytes);

	if (is_vdso(source->code)) {
		record.kind = SONDE_IMAGE_MEMORY;
		record.contents_size = MIN(source->code->end - source->code->start, MAX_VDSO_SIZE);
	}
	strbuf_add(&bytes, &record, sizeof(record));
	strbuf_add(&bytes, image->name, strlen(image->name) + 1);
	strbuf_add(&bytes, build_id, strlen(build_id) + 1);
	return (!record.contents_size ||
		read_source(file, strbuf_reserve(&bytes, record.contents_size), 0,
			    record.contents_size)) &&
	       sonde_cpu_send(sonde_run_cpu(tracer.run, CPU_OF_TRACER), SONDE_RECORD_IMAGE,
			      bytes.data, bytes.len + record.contents_size);
}

/* The agent must be able to find the image by the time that the console answers. */
static bool publish(struct shared_image *image, const struct sonde_file *file, const char *build_id)
{
	struct image_map *image_map = tracer.shared->image_map;

	image->core.id = ++n_images;
	image->older = image_map->newest;
	store_release(&image_map->newest, image);
	if (!__atomic_fetch_add(&image_map->n_awaited, !!image->wants, __ATOMIC_RELAXED))
		tracer.awaits_tables_since = host_now_ns();
	if (announce(&image->core, image->wants, file, build_id)) {
		if (image->wants & SONDE_WANT_SITES)
			tracer.awaits_sites = image;
		return true;
	}
	__atomic_sub_fetch(&image_map->n_awaited, !!image->wants, __ATOMIC_RELAXED);
	if (image->wants & SONDE_WANT_SITES)
		tell(NOTICE_ERROR, NULL, "the console is too far behind to say whether to probe %s",
		     image->core.name);
	return false;
}

static struct sonde_image *load_image(const struct sonde_file *file, const char *build_id)
{
	const struct source *source = file->context;
	struct shared_image *image = host_alloc(sizeof(*image), true);

	if (!image)
		return NULL;
	image->core.name = share_name(source->code);
	if (!image->core.name)
		return NULL;
	if (!follows_mappings())
		sonde_image_lay_out(&image->core, file);
	else if (!sonde_image_init(&image->core, file, U64_MAX))
		sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, 1);
	image->wants = tracer.shared->image_map->wants;
	if (space.uses & SONDE_USES_WALKS && image->core.may_have_more_rules)
		image->wants |= SONDE_WANT_RULES;
	if (!is_vdso(source->code) && sonde_run_may_want_file(tracer.run, image->core.name))
		image->wants |= SONDE_WANT_SITES;
	if (!image->wants && !follows_mappings())
		return &image->core;
	return !image->core.n_segments || publish(image, file, build_id) ? &image->core : NULL;
}

struct sonde_image *image_of_mapping(pid_t tid, const struct mapping *code)
{
	static struct sonde_image *vdso;
	struct source source __cleanup(
		source_deinit) = { .tid = tid, .code = code, .fd = -1, .memory_fd = -1 };
	const struct sonde_file file = { read_source, &source };
	char build_id[SONDE_BUILD_ID_ROOM] = "";
	u32 head[PAGE / sizeof(u32)] = {};
	size_t head_size;
	struct sonde_image *image;
	autofree char *key = NULL;
	struct stat status = {};

	if (!code->executable || !(is_of_file(code) || (is_vdso(code) && code->start > UINT32_MAX)))
		return NULL;
	if (vdso && is_vdso(code))
		return vdso;
	open_source(&source, &status);
	head_size = source.fd < 0 ? sizeof(head) : MIN(sizeof(head), (size_t)status.st_size);
	if (!read_source(&file, head, 0, head_size) && source.fd < 0 && code->time) {
		sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, 1);
		return NULL;
	}
	sonde_find_build_id(build_id, head, head_size);
	/* An inode may be written again, or be used for another file. */
	key = xasprintf("%llx %llx %s %lx %lx", code->id.device, code->id.inode, build_id,
			*build_id ? 0 : status.st_mtim.tv_sec,
			*build_id ? 0 : status.st_mtim.tv_nsec);
	image = table_get(&by_identity, key);
	if (image)
		return image;
	image = load_image(&file, build_id);
	if (image)
		table_set(&tracer.arena, &by_identity, arena_strdup(&tracer.arena, key), image);
	else
		sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, 1);
	if (is_vdso(code))
		vdso = image;
	return image;
}
