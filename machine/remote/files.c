// SPDX-License-Identifier: GPL-2.0
/*
 * A large file is fetched once for all machines that have it, and kept in the cache by the digest
 * of its contents. A build id would be only what one machine says, and the others would be probed
 * by it.
 */
#include "machine/remote/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/cache.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/table.h"
#include "machine/remote/connection.h"

struct known_answer {
	int error;
	struct bytes bytes;
};

struct opened {
	const char *path;
	struct strbuf answer; /* its summary, and the contents if they are small */
};

static struct arena memory;
static struct table known;
static bool expects_changes;

void remote_files_expect_changes(void)
{
	expects_changes = true;
	known = (struct table){};
	arena_deinit(&memory);
}

/* An answer to REQUEST_OPEN is of use again only if its file is in the cache, as it then is. */
static int ask_once(uint32_t type, const char *subject, size_t needed, struct strbuf *answer)
{
	autofree char *key = xasprintf("%u %zu %s", type, needed, subject);
	struct known_answer *found = table_get(&known, key);

	if (expects_changes)
		return connection_ask(type, subject, needed, answer);
	if (found) {
		strbuf_add(answer, found->bytes.data, found->bytes.size);
	} else {
		found = arena_new(&memory, struct known_answer);
		found->error = connection_ask(type, subject, needed, answer) ? errno : 0;
		found->bytes =
			(struct bytes){ arena_memdup(&memory, strbuf_str(answer), answer->len),
					answer->len };
		table_set(&memory, &known, arena_strdup(&memory, key), found);
	}
	errno = found->error;
	return found->error ? -1 : 0;
}

static int ask(enum inquiry inquiry, const char *subject, struct strbuf *answer)
{
	return ask_once(inquiry, subject, 0, answer);
}

static const struct file_summary *summary_of(const struct opened *file)
{
	return (const struct file_summary *)file->answer.data;
}

static struct bytes small_contents(const struct opened *file)
{
	return (struct bytes){ (const char *)(summary_of(file) + 1),
			       file->answer.len - sizeof(struct file_summary) };
}

static void opened_deinit(struct opened *file)
{
	strbuf_deinit(&file->answer);
}

static int open_there(struct opened *file, size_t needed)
{
	if (ask_once(REQUEST_OPEN, file->path, needed, &file->answer))
		return -1;
	if (file->answer.len < sizeof(struct file_summary) ||
	    summary_of(file)->size > MIN(needed, MAX_REMOTE_FILE))
		connection_abort("the machine has described a file in a way that makes no sense");
	return 0;
}

static struct bytes fetch(const struct opened *file, struct strbuf *plain)
{
	size_t size = summary_of(file)->size;
	STRBUF(packed);

	log_verbose(1, "Fetching %s", file->path);
	if (!connection_ask(REQUEST_FETCH, "", 0, &packed) &&
	    ZSTD_decompress(strbuf_reserve(plain, size), size, packed.data, packed.len) == size)
		strbuf_set_len(plain, size);
	return strbuf_bytes(plain);
}

static int fill_copy(const char *folder, void *context, struct failure *why)
{
	const struct opened *file = context;
	autofree char *path = xasprintf("%s/file", folder);
	STRBUF(fetched);
	const struct bytes contents =
		summary_of(file)->size <= SMALL_FILE ? small_contents(file) : fetch(file, &fetched);
	const struct file_summary found = file_summary_of(contents);

	if (memcmp(&found, summary_of(file), sizeof(found)) != 0)
		return fail(why, "%s has not arrived as the machine described it", file->path);
	if (file_write(path, contents.data, contents.size, 0600))
		return fail_errno(why, "cannot keep a copy of %s in %s", file->path, folder);
	return 0;
}

static const char *keep_copy(struct arena *arena, struct opened *file)
{
	struct cache_key *key = cache_key_create(arena, "file");
	struct failure why;
	const char *folder;

	cache_key_add(key, summary_of(file), sizeof(struct file_summary));
	folder = cache_get(key, fill_copy, file, &why);
	if (!folder)
		connection_abort(why.cause);
	return arena_printf(arena, "%s/file", folder);
}

static const char *copy_file(struct arena *arena, const char *path)
{
	struct opened file __cleanup(opened_deinit) = { .path = path };

	return open_there(&file, SIZE_MAX) ? NULL : keep_copy(arena, &file);
}

static int open_file(const char *path, size_t needed)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct opened file __cleanup(opened_deinit) = { .path = path };
	autoclose int fd = -1;

	if (open_there(&file, needed))
		return -1;
	if (summary_of(&file)->size > SMALL_FILE)
		return open(keep_copy(&arena, &file), O_RDONLY | O_CLOEXEC);
	fd = memfd_create("sonde-file", MFD_CLOEXEC);
	if (fd < 0 || write_all(fd, small_contents(&file).data, small_contents(&file).size) ||
	    lseek(fd, 0, SEEK_SET))
		return -1;
	return take_fd(&fd);
}

const struct probed_files remote_files = { ask, open_file, copy_file };
