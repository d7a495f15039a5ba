// SPDX-License-Identifier: GPL-2.0
#include "lib/jit/news.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/jit/jvm.h"

#define PIECE_SIZE ((off_t)4 << 20)

/* A file that is read as it grows. */
struct tail {
	int fd;
	off_t offset;
	char last[64]; /* the bytes before that, which show whether it has been written over */
	struct timespec changed;
	bool is_new, is_refused;
};

struct source {
	struct source *next;
	struct writer writer;
	int pidfd;
	uint64_t first_ns, looked_ns; /* at its mappings */
	struct tail tails[N_JIT_FILES];
	struct jvm jvm;
	bool cannot_ask, has_looked_last;
	bool had_map; /* before the JVM was asked */
	bool map_is_whole;
};

struct telling {
	struct jit_news news;
	struct strbuf pieces, complaints;
};

static struct source *sources;

static struct source *source_create(pid_t pid, uint64_t greatest_age_ns)
{
	struct source *source = xzalloc(sizeof(*source));

	writer_init(&source->writer, pid, greatest_age_ns);
	source->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	source->tails[JIT_MAP].fd = source->tails[JIT_DUMP].fd = -1;
	source->jvm = NEW_JVM;
	source->first_ns = monotonic_ns();
	return source;
}

static void source_destroy(struct source *source)
{
	/* A JVM that was cut short in its request writes the map all the same. */
	if (source->jvm.deadline_ns && !source->had_map)
		writer_remove_map(&source->writer);
	jvm_hang_up(&source->jvm, &source->writer);
	writer_deinit(&source->writer);
	close_fd(&source->pidfd);
	for (int i = 0; i < N_JIT_FILES; i++)
		close_fd(&source->tails[i].fd);
	free(source);
}

static __printf(2, 3) void complain(struct telling *telling, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vaddf(&telling->complaints, format, args);
	va_end(args);
	strbuf_addc(&telling->complaints, '\0');
}

static void start_tail(struct source *source, enum jit_file file, struct telling *telling)
{
	struct tail *tail = &source->tails[file];
	struct failure why;

	close_fd(&tail->fd);
	*tail = (struct tail){ .is_new = true };
	tail->fd = (file == JIT_MAP ? writer_open_map : writer_open_dump)(&source->writer, &why);
	tail->is_refused = tail->fd < 0 && why.cause[0];
	if (tail->is_refused)
		complain(telling, "%s", why.cause);
}

static size_t read_last(const struct tail *tail, char *last)
{
	size_t size = MIN((size_t)tail->offset, sizeof(tail->last));

	return read_all_at(tail->fd, last, size, tail->offset - (off_t)size) ? 0 : size;
}

/* A new time with the old length shows it too. */
static bool is_written_over(const struct tail *tail, const struct stat *status)
{
	char last[sizeof(tail->last)];
	size_t size = read_last(tail, last);

	if (status->st_size == tail->offset &&
	    memcmp(&status->st_mtim, &tail->changed, sizeof(tail->changed)) != 0)
		return true;
	return tail->offset && (!size || memcmp(last, tail->last, size) != 0);
}

/* The newest lines of a map are right without the older ones. A jitdump has no place to start. */
static void bound_backlog(struct source *source, enum jit_file file, off_t size,
			  struct telling *telling)
{
	const int most_mib = file == JIT_MAP ? MAX_MAP_BACKLOG_MIB : MAX_DUMP_BACKLOG_MIB;
	const struct writer *writer = &source->writer;
	struct jit_piece *piece = &telling->news.pieces[file];
	struct tail *tail = &source->tails[file];

	if (size - tail->offset <= (off_t)most_mib << 20)
		return;
	piece->restarts = piece->after_gap = true;
	tail->offset = size - ((off_t)most_mib << 20) + PIECE_SIZE;
	if (file == JIT_MAP) {
		complain(
			telling,
			"/tmp/perf-%d.map of process %d has more than %d MiB, so only its end is read",
			writer->own_pid, writer->pid, most_mib);
		return;
	}
	complain(telling, "%s of process %d is not read: it has more than %d MiB",
		 writer->dump_path, writer->pid, most_mib);
	tail->is_refused = true;
	close_fd(&tail->fd);
}

static void read_on(struct source *source, enum jit_file file, struct telling *telling)
{
	struct jit_piece *piece = &telling->news.pieces[file];
	struct tail *tail = &source->tails[file];
	struct strbuf *out = &telling->pieces;
	struct stat status;
	ssize_t len;

	if (tail->fd < 0 || fstat(tail->fd, &status))
		return;
	piece->restarts = tail->is_new || is_written_over(tail, &status);
	tail->changed = status.st_mtim;
	tail->is_new = false;
	if (piece->restarts)
		tail->offset = 0;
	bound_backlog(source, file, status.st_size, telling);
	piece->exists = tail->fd >= 0;
	len = MIN(status.st_size - tail->offset, PIECE_SIZE);
	if (len > 0)
		len = pread(tail->fd, strbuf_reserve(out, len), len, tail->offset);
	if (len <= 0)
		return;
	strbuf_set_len(out, out->len + len);
	tail->offset += len;
	read_last(tail, tail->last);
	piece->size = len;
	piece->has_more = tail->offset < status.st_size;
}

static bool is_unread(const struct tail *tail)
{
	struct stat status;

	return tail->fd >= 0 && !fstat(tail->fd, &status) && tail->offset < status.st_size;
}

static void ask_jvm(struct source *source, struct telling *telling)
{
	struct tail *map = &source->tails[JIT_MAP];
	struct failure why;
	int result;

	/* It must not be made to write to a file that someone else has put there. */
	if (!source->jvm.deadline_ns) {
		start_tail(source, JIT_MAP, telling);
		source->had_map = map->fd >= 0;
		close_fd(&map->fd);
	}
	result = map->is_refused ?
			 0 :
			 jvm_ask_for_map(&source->jvm, &source->writer, source->pidfd, &why);
	if (result > 0) {
		start_tail(source, JIT_MAP, telling);
		if (!source->had_map)
			writer_remove_map(&source->writer);
	} else if (result) {
		complain(telling,
			 "the JVM of process %d cannot be asked for the names of its code: %s",
			 source->writer.pid, why.cause);
	}
	source->map_is_whole = result > 0;
	source->cannot_ask = result < 0 || map->is_refused;
	telling->news.is_asking = !result && !source->cannot_ask;
}

/* It may have written one as it exited. */
static void take_last_map(struct source *source, struct telling *telling)
{
	if (!source->has_looked_last && !source->tails[JIT_MAP].is_refused)
		start_tail(source, JIT_MAP, telling);
	source->has_looked_last = source->map_is_whole = true;
}

static bool has_files(const struct source *source)
{
	return source->tails[JIT_MAP].fd >= 0 || source->tails[JIT_DUMP].fd >= 0;
}

/* A map that has only been removed may still be written to. */
static bool has_new_map(const struct source *source)
{
	const struct tail *map = &source->tails[JIT_MAP];
	struct failure ignored;
	autoclose int other = -1;
	struct stat status;

	if (!source->map_is_whole && !fstat(map->fd, &status) && !status.st_nlink &&
	    !is_unread(map))
		other = writer_open_map(&source->writer, &ignored);
	return other >= 0;
}

static void seek(struct source *source, enum jit_file file, struct telling *telling)
{
	const struct tail *tail = &source->tails[file];

	if (tail->fd < 0 ? !tail->is_refused : file == JIT_MAP && has_new_map(source))
		start_tail(source, file, telling);
}

/* A jitdump may come after a map, but that grows ever less likely. */
static void look_at_process(struct source *source, struct telling *telling)
{
	const uint64_t now = telling->news.before_ns;
	const bool is_due = now - source->looked_ns >= (now - source->first_ns) / 4;

	if (source->writer.is_jvm || source->writer.dump_path || (has_files(source) && !is_due))
		return;
	source->looked_ns = now;
	writer_identify(&source->writer);
	seek(source, JIT_DUMP, telling);
}

static void find_files(struct source *source, enum jit_wish wish, struct telling *telling)
{
	const struct writer *writer = &source->writer;
	bool asks;

	look_at_process(source, telling);
	asks = writer->is_jvm && wish == JIT_READ_OR_ASK && !source->cannot_ask &&
	       source->tails[JIT_DUMP].fd < 0;
	if (source->map_is_whole && is_unread(&source->tails[JIT_MAP]))
		return;
	if (writer->is_jvm && telling->news.has_ended)
		take_last_map(source, telling);
	else if (asks)
		ask_jvm(source, telling);
	else
		seek(source, JIT_MAP, telling);
}

/* Returns whether the source is worth keeping. */
static bool gather(struct source *source, enum jit_wish wish, struct telling *telling)
{
	struct jit_news *news = &telling->news;

	news->before_ns = monotonic_ns();
	news->has_ended = source->pidfd < 0 ||
			  poll(&(struct pollfd){ .fd = source->pidfd, .events = POLLIN }, 1, 0) > 0;
	find_files(source, wish, telling);
	for (int file = 0; file < N_JIT_FILES; file++)
		read_on(source, file, telling);
	news->after_ns = monotonic_ns();
	news->is_node = source->writer.is_node;
	news->is_jvm = source->writer.is_jvm;
	news->cannot_ask = source->cannot_ask;
	news->map_is_whole = source->map_is_whole;
	news->lacks_frame_pointers = source->jvm.lacks_frame_pointers;
	if (news->has_ended)
		return news->pieces[JIT_MAP].has_more || news->pieces[JIT_DUMP].has_more;
	return has_files(source) || news->is_jvm || news->is_node;
}

static struct source *take_source(pid_t pid)
{
	struct source **link = &sources, *source;

	while (*link && (*link)->writer.pid != pid)
		link = &(*link)->next;
	source = *link;
	if (source)
		*link = source->next;
	return source;
}

int jit_tell_news(const char *subject, struct strbuf *answer)
{
	char *rest;
	const pid_t pid = (pid_t)strtol(subject, &rest, 10);
	const enum jit_wish wish = strtoul(rest, &rest, 10);
	struct source *source = take_source(pid);
	struct telling telling = {};

	if (!source) {
		allow_many_files();
		source = source_create(pid, strtoull(rest, NULL, 10));
	}
	if (wish != JIT_FORGET && gather(source, wish, &telling)) {
		source->next = sources;
		sources = source;
	} else {
		source_destroy(source);
	}
	strbuf_add(answer, &telling.news, sizeof(telling.news));
	strbuf_add(answer, strbuf_str(&telling.pieces), telling.pieces.len);
	strbuf_add(answer, strbuf_str(&telling.complaints), telling.complaints.len);
	strbuf_deinit(&telling.pieces);
	strbuf_deinit(&telling.complaints);
	return 0;
}
