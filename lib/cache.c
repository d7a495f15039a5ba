// SPDX-License-Identifier: GPL-2.0
/*
 * An entry is a folder KIND-DIGEST that holds:
 *
 *	data/	what the caller sees
 *	stamp	the size and checksum of data/, written last; its time is that of the latest use
 *	filling	a file that is locked by whoever fills the entry
 *
 * Users hold a shared lock on the entry's folder, and eviction needs an exclusive one. Nothing is
 * renamed, because an overlay cannot rename a folder of its lower layer.
 */
#include "lib/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <nettle/sha2.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "lib/scratch.h"

#define DIGEST_SIZE 16 /* the first bytes of SHA-256 */
#define DEFAULT_BOUND (2ULL << 30)
#define FILE_OVERHEAD 4096
#define PATIENCE_MS 1000
/* Entries up to this size are scripts and the like: many, and quick to make again. */
#define SMALL_ENTRY (4ULL << 20)
/* Small entries give way to large ones until they are down to this part of the bound. */
#define SMALL_SHARE 16
/* The cache is looked over each time that it has grown by this part of the bound. */
#define TRIM_STEP 64

struct cache_key {
	struct arena *arena;
	const char *kind;
	struct sha256_ctx hash;
};

struct stamp {
	uint64_t size, checksum;
};

struct entry {
	const char *path, *data, *stamp;
	uint64_t size, checksum;
	struct timespec used;
	bool complete;
};

struct entries {
	VEC_FIELDS(struct entry);
};

struct cache_key *cache_key_create(struct arena *arena, const char *kind)
{
	struct cache_key *key = arena_new(arena, struct cache_key);

	key->arena = arena;
	key->kind = arena_strdup(arena, kind);
	sha256_init(&key->hash);
	return key;
}

/* The size goes in too, so that "ab", "c" differs from "a", "bc". */
void cache_key_add(struct cache_key *key, const void *data, size_t size)
{
	sha256_update(&key->hash, sizeof(size), (const uint8_t *)&size);
	if (size)
		sha256_update(&key->hash, size, data);
}

void cache_key_add_string(struct cache_key *key, const char *s)
{
	cache_key_add(key, s, s ? strlen(s) + 1 : 0);
}

/* Leaves out the inode, which a guest would see differently. */
void cache_key_add_file(struct cache_key *key, const char *path)
{
	struct stat status;

	cache_key_add_string(key, path);
	if (!path || stat(path, &status))
		status = (struct stat){ .st_size = -1 };
	cache_key_add(key, &status.st_size, sizeof(status.st_size));
	cache_key_add(key, &status.st_mtim, sizeof(status.st_mtim));
}

const char *cache_key_digest(const struct cache_key *key)
{
	struct sha256_ctx hash = key->hash;
	uint8_t digest[DIGEST_SIZE];
	STRBUF(text);

	sha256_digest(&hash, sizeof(digest), digest);
	for (size_t i = 0; i < sizeof(digest); i++)
		strbuf_addf(&text, "%02x", digest[i]);
	return strbuf_copy(&text, key->arena);
}

/* sudo can leave these variables pointing at another user's home, where we must make nothing. */
static const char *own_folder(const char *variable)
{
	const char *path = getenv(variable);
	struct stat status;

	if (!path || path[0] != '/' || (!stat(path, &status) && status.st_uid != geteuid()))
		return NULL;
	return path;
}

static const char *wanted_root(struct arena *arena)
{
	const char *path = getenv("SONDE_CACHE");
	const struct passwd *user;

	if (path && *path)
		return path;
	path = own_folder("XDG_CACHE_HOME");
	if (path)
		return arena_printf(arena, "%s/sonde", path);
	path = own_folder("HOME");
	if (!path && getenv("HOME") && (user = getpwuid(geteuid())))
		path = user->pw_dir;
	return path && is_folder(path) ? arena_printf(arena, "%s/.cache/sonde", path) : NULL;
}

/* What is in the cache gets loaded into the kernel, so nobody else may be able to put it there. */
static int check_root(const char *path, struct failure *why)
{
	struct stat status;

	if (folder_create(path, 0700) || stat(path, &status))
		return fail_errno(why, "cannot make the cache %s", path);
	if (status.st_uid != geteuid())
		return fail(why, "the cache %s is not trusted, because another user owns it", path);
	if (status.st_mode & (S_IWGRP | S_IWOTH)) {
		failure_set(why, "the cache %s is not trusted, because others can write to it",
			    path);
		return remedy(why, "remove it, or set SONDE_CACHE to a private folder");
	}
	if (faccessat(AT_FDCWD, path, R_OK | W_OK | X_OK, AT_EACCESS))
		return fail_errno(why, "cannot write to the cache %s", path);
	return 0;
}

static const char *find_root(struct arena *arena, struct failure *why)
{
	const char *path = wanted_root(arena);

	if (!path) {
		failure_set(why, "there is no home folder to keep a cache in");
	} else if (!check_root(path, why)) {
		autofree char *real = realpath(path, NULL);

		return arena_strdup(arena, real ?: path);
	}
	if (!why->remedy[0])
		failure_set_remedy(why, "set SONDE_CACHE to a folder of your own");
	return NULL;
}

static const char *root_or_scratch(struct arena *arena, struct failure *why)
{
	static const char *root;

	if (root)
		return root;
	root = find_root(arena, why);
	if (!root) {
		log_warning("%s; nothing will be kept for the next run\n  help: %s", why->cause,
			    why->remedy);
		root = scratch_create(arena, why);
	}
	return root;
}

static uint64_t read_bound(void)
{
	static const char units[] = "KMGT";
	const char *text = getenv("SONDE_CACHE_SIZE"), *unit;
	uint64_t bound;
	char *end;

	if (!text || !*text)
		return DEFAULT_BOUND;
	bound = strtoull(text, &end, 10);
	unit = *end ? strchr(units, *end) : NULL;
	if (text[0] < '0' || text[0] > '9' || (*end && (!unit || end[1]))) {
		log_warning("ignoring SONDE_CACHE_SIZE=%s, which is not a size like 500M or 4G",
			    text);
		return DEFAULT_BOUND;
	}
	if (unit && __builtin_mul_overflow(bound, 1ULL << (10 * (unit - units + 1)), &bound))
		return UINT64_MAX;
	return bound;
}

static uint64_t size_bound(void)
{
	static uint64_t bound;
	static bool known;

	if (!known)
		bound = read_bound();
	known = true;
	return bound;
}

/* Adds a block for each file to its length: near to the space taken, and changed by any loss. */
static uint64_t tree_size(const char *path)
{
	char *paths[] = { (char *)path, NULL };
	FTS *tree = fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *file;
	uint64_t size = 0;

	if (!tree)
		return 0;
	while ((file = fts_read(tree))) {
		if (file->fts_info == FTS_F)
			size += FILE_OVERHEAD + file->fts_statp->st_size;
		else if (file->fts_info == FTS_D)
			size += FILE_OVERHEAD;
	}
	fts_close(tree);
	return size;
}

static struct entry entry_at(struct arena *arena, const char *root, const char *name)
{
	return (struct entry){
		.path = arena_printf(arena, "%s/%s", root, name),
		.data = arena_printf(arena, "%s/%s/data", root, name),
		.stamp = arena_printf(arena, "%s/%s/stamp", root, name),
	};
}

/* Of a file's first bytes, up to a limit. Zeroes count too. */
static uint64_t file_checksum(const char *path, size_t limit)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t words[8192], sum = 1;
	ssize_t got;

	for (; limit && (got = read(fd, words, MIN(sizeof(words), limit))) > 0; limit -= got) {
		memset((char *)words + got, 0, -got % sizeof(*words));
		for (size_t i = 0; i * sizeof(*words) < (size_t)got; i++)
			sum = ((sum << 23 | sum >> 41) ^ words[i]) * 0x9e3779b97f4a7c15 + 1;
	}
	return sum;
}

/* Covers all of a small entry. Of a large one, it covers the start of each file at the top. */
static uint64_t checksum_of(const struct entry *entry)
{
	char *paths[] = { (char *)entry->data, NULL };
	FTS *tree = fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool is_large = entry->size > SMALL_ENTRY;
	uint64_t sum = 0;
	FTSENT *file;

	if (!tree)
		return 0;
	while ((file = fts_read(tree))) {
		if (file->fts_info == FTS_F)
			sum += file_checksum(file->fts_path,
					     is_large ? FILE_OVERHEAD : SMALL_ENTRY);
		else if (file->fts_info == FTS_D && file->fts_level && is_large)
			fts_set(tree, file, FTS_SKIP);
	}
	fts_close(tree);
	return sum;
}

static bool read_stamp(struct entry *entry)
{
	autoclose int fd = open(entry->stamp, O_RDONLY | O_CLOEXEC);
	struct stamp stamp = {};

	entry->complete = fd >= 0 && read(fd, &stamp, sizeof(stamp)) == sizeof(stamp) && stamp.size;
	entry->size = stamp.size;
	entry->checksum = stamp.checksum;
	return entry->complete;
}

/*
 * After a power cut, a stamp may be on the disk while the data is missing, or all zeroes. Large
 * entries are synced before they are stamped. For small ones, it is cheaper to read them again at
 * each use. An entry that was stamped without files is for its user to keep in order.
 */
static bool is_usable(struct entry *entry)
{
	return read_stamp(entry) && (!entry->checksum || checksum_of(entry) == entry->checksum);
}

static int write_stamp(struct entry *entry, int lock)
{
	struct stamp stamp = { .size = entry->size = tree_size(entry->data) };

	stamp.checksum = checksum_of(entry);
	if (entry->size > SMALL_ENTRY)
		syncfs(lock);
	return file_write(entry->stamp, &stamp, sizeof(stamp), 0600);
}

/* Returns whether the entry went, which it does not while anybody uses it. */
static bool evict(const struct entry *entry)
{
	autoclose int lock = folder_lock(entry->path, LOCK_EX | LOCK_NB);

	return lock >= 0 && !tree_remove(entry->stamp) && !tree_remove(entry->path);
}

/* The root may be a folder that holds other things too. */
static bool is_entry_name(const char *name)
{
	const char *dash = strrchr(name, '-');
	size_t digits = dash ? strspn(dash + 1, "0123456789abcdef") : 0;

	return digits == (size_t)2 * DIGEST_SIZE && !dash[1 + digits];
}

static int compare_use(const void *a, const void *b)
{
	const struct timespec *x = &((const struct entry *)a)->used;
	const struct timespec *y = &((const struct entry *)b)->used;

	if (x->tv_sec != y->tv_sec)
		return COMPARE(x->tv_sec, y->tv_sec);
	return COMPARE(x->tv_nsec, y->tv_nsec);
}

/* The least recently used comes first. */
static struct entries list_entries(struct arena *arena, const char *root)
{
	struct entries entries = {};
	struct strings names = {};

	folder_list(arena, root, &names);
	vec_each(name, &names) {
		struct entry entry = entry_at(arena, root, name);
		struct stat status;

		if (!is_entry_name(name))
			continue;
		if (!read_stamp(&entry))
			entry.size = tree_size(entry.path);
		if (!stat(entry.complete ? entry.stamp : entry.path, &status))
			entry.used = status.st_mtim;
		vec_push(arena, &entries, entry);
	}
	vec_sort(&entries, compare_use);
	return entries;
}

static void trim(const char *root, uint64_t bound)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct entries entries = list_entries(&arena, root);
	uint64_t goal = bound - bound / TRIM_STEP, total = 0, small = 0;

	vec_each_ref(entry, &entries) {
		total += entry->size;
		small += entry->size <= SMALL_ENTRY ? entry->size : 0;
	}
	vec_each_ref(entry, &entries) {
		if (total > goal && small > bound / SMALL_SHARE && entry->size <= SMALL_ENTRY &&
		    evict(entry)) {
			total -= entry->size;
			small -= entry->size;
		}
	}
	vec_each_ref(entry, &entries)
		if (total > goal && evict(entry))
			total -= entry->size;
}

/* Listing the entries is slow, so a file counts what was added since that was last done. */
static void note_growth(struct arena *arena, const char *root, uint64_t size)
{
	const char *path = arena_printf(arena, "%s/growth", root);
	autoclose int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	uint64_t growth;
	bool due;

	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return;
	if (pread(fd, &growth, sizeof(growth), 0) != sizeof(growth))
		growth = 0;
	due = growth + size > size_bound() / TRIM_STEP;
	growth = due ? 0 : growth + size;
	if (pwrite(fd, &growth, sizeof(growth), 0) != sizeof(growth))
		due = true;
	close_fd(&fd);
	if (due)
		trim(root, size_bound());
}

/* Returns the descriptor that keeps the entry from being evicted. */
static int hold(const struct entry *entry, bool create)
{
	for (;;) {
		int fd = folder_lock(entry->path, LOCK_SH);

		if (fd >= 0 || errno != ENOENT || !create)
			return fd;
		if (mkdir(entry->path, 0700) && errno != EEXIST)
			return -1;
	}
}

static int fail_to_write(const struct entry *entry, struct failure *why)
{
	failure_set_errno(why, "cannot write %s", entry->path);
	return remedy(why, "make room there, or set SONDE_CACHE to another folder");
}

/* Someone at a terminal is told why nothing seems to happen. */
static int wait_for_turn(int lock, const struct entry *entry)
{
	for (int waited = 0; isatty(STDERR_FILENO) && flock(lock, LOCK_EX | LOCK_NB); waited++) {
		if (errno != EWOULDBLOCK || waited == PATIENCE_MS) {
			log_progress("waiting for another run to fill %s", entry->path);
			break;
		}
		usleep(1000);
	}
	return TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
}

/* Only one run fills an entry; the others wait here, and then find it complete. */
static int fill_once(struct arena *arena, struct entry *entry, cache_fill_fn *fill, void *context,
		     struct failure *why)
{
	const char *path = arena_printf(arena, "%s/filling", entry->path);
	autoclose int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	int result = 0;

	if (lock < 0 || wait_for_turn(lock, entry))
		return fail_to_write(entry, why);
	if (is_usable(entry))
		return 0;
	if (tree_remove(entry->stamp) || tree_remove(entry->data) || mkdir(entry->data, 0700))
		return fail_to_write(entry, why);
	scratch_doom(entry->data);
	if (fill(entry->data, context, why))
		result = -1;
	scratch_spare(entry->data);
	if (!result && write_stamp(entry, lock))
		result = fail_to_write(entry, why);
	/* Closing would not be enough if fill has forked a child that lives on. */
	flock(lock, LOCK_UN);
	return result;
}

const char *cache_get(struct cache_key *key, cache_fill_fn *fill, void *context,
		      struct failure *why)
{
	static struct arena arena; /* paths outlive the caller's */
	const char *root = root_or_scratch(&arena, why);
	const char *name = arena_printf(&arena, "%s-%s", key->kind, cache_key_digest(key));
	struct entry entry;
	int held;

	if (!root)
		return NULL;
	entry = entry_at(&arena, root, name);
	held = hold(&entry, fill);
	if (held >= 0 && is_usable(&entry)) {
		utimensat(AT_FDCWD, entry.stamp, NULL, 0);
		return entry.data;
	}
	if (!fill) {
		failure_set(why, "that %s is not in the cache", key->kind);
	} else if (held < 0) {
		fail_to_write(&entry, why);
	} else if (!fill_once(&arena, &entry, fill, context, why)) {
		note_growth(&arena, root, entry.size);
		return entry.data;
	}
	close_fd(&held);
	if (fill)
		evict(&entry);
	return NULL;
}

int cache_inspect(struct arena *arena, struct cache_info *info, struct failure *why)
{
	struct entries entries;

	*info = (struct cache_info){ .folder = find_root(arena, why), .bound = size_bound() };
	if (!info->folder)
		return -1;
	entries = list_entries(arena, info->folder);
	vec_each_ref(entry, &entries) {
		info->size += entry->size;
		if (entry->complete)
			vec_push(arena, &info->entries, entry->data);
	}
	return 0;
}

int cache_trim(struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *root = find_root(&arena, why);

	if (!root)
		return -1;
	trim(root, size_bound());
	return 0;
}
