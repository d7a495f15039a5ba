/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user's cache: $SONDE_CACHE, else $XDG_CACHE_HOME/sonde, else ~/.cache/sonde. It is private to
 * the user, safe under concurrent runs, and bounded in size.
 *
 * An entry is a folder, named by its kind and a digest of all that went into it. It is filled once,
 * under a lock, and counts only when complete. Entries in use are never evicted.
 */
#ifndef SONDE_LIB_CACHE_H
#define SONDE_LIB_CACHE_H

#include "lib/failure.h"
#include "lib/vec.h"

struct cache_key;

/* The kind is a short word that starts the entry's name. */
struct cache_key *cache_key_create(struct arena *arena, const char *kind);
void cache_key_add(struct cache_key *key, const void *data, size_t size);
void cache_key_add_string(struct cache_key *key, const char *s);
/* Adds a file's path, size and time of change, which is cheaper than its contents. */
void cache_key_add_file(struct cache_key *key, const char *path);

/* The digest of all that was added so far, in hexadecimal. */
const char *cache_key_digest(const struct cache_key *key);

/* Fills an empty folder, which keeps its path afterwards and may only be added to. */
typedef int cache_fill_fn(const char *folder, void *context, struct failure *why);

/*
 * Returns the entry's folder, which stays valid until the process ends. Calls fill if the entry is
 * missing; with a NULL fill, a missing entry is a failure.
 */
const char *cache_get(struct cache_key *key, cache_fill_fn *fill, void *context,
		      struct failure *why);

struct cache_info {
	const char *folder;
	uint64_t size, bound;	/* in bytes; $SONDE_CACHE_SIZE sets the bound */
	struct strings entries; /* the folders of the complete ones, as cache_get() returns them */
};

/* Fails where the cache cannot be used, and cache_get() therefore keeps nothing between runs. */
int cache_inspect(struct arena *arena, struct cache_info *info, struct failure *why);

/* Evicts what is over the bound now, and not when the cache next grows. */
int cache_trim(struct failure *why);

#endif
