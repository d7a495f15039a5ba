// SPDX-License-Identifier: GPL-2.0
/* What a script's code calls in place of the macros and inline functions that C has. */
#include "runtime/bpf/inside/branch.h"
#include "runtime/bpf/inside/hit.h"
#include "runtime/core/globals/keys.h"
#include "runtime/core/globals/table.h"

void sonde_code_blame(struct sonde_ctx *c, u32 place)
{
	sonde_blame(c, place);
}

static OUT_OF_LINE void fail_at(struct sonde_ctx *c, enum sonde_error error, u32 place)
{
	sonde_raise(c, error);
	sonde_blame(c, place);
}

void sonde_code_fail(struct sonde_ctx *c, enum sonde_error error, u32 place)
{
	fail_at(c, error, place);
}

void sonde_code_stat_add(struct sonde_stat *stat, s64 value)
{
	sonde_stat_add(stat, value);
}

void sonde_code_hist_log_add(u64 *buckets, s64 value)
{
	sonde_hist_log_add(buckets, value);
}

/* Both words of the lock at once: nobody holds it, and nobody is next. */
static ALWAYS_INLINE bool try_lock(struct lock *lock, u32 holder)
{
	u64 vacant = 0;

	return __atomic_compare_exchange_n((u64 *)lock, &vacant, holder, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* Lets go of those that it has got, and starts again. */
static OUT_OF_LINE void lock_slowly(struct sonde_cpu *cpu, struct lock *own, struct lock *first)
{
	if (own)
		lock_release(own);
	if (first)
		lock_release(first);
	sonde_lock(&cpu->ctx);
}

void sonde_code_lock_few(struct sonde_ctx *c, bool own_cpu, s32 first, s32 second)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct lock *own = own_cpu ? &cpu->lock : NULL, *locks = THE_RUN->locks;

	if (own_cpu && unlikely(!try_lock(own, LOCK_OWN_CPU)))
		lock_slowly(cpu, NULL, NULL);
	else if (first >= 0 && unlikely(!try_lock(&locks[first], cpu->cache.lock_id)))
		lock_slowly(cpu, own, NULL);
	else if (second >= 0 && unlikely(!try_lock(&locks[second], cpu->cache.lock_id)))
		lock_slowly(cpu, own, &locks[first]);
	else
		c->locked = true;
}

/* The first of its chain, which as a rule is the only one. */
static ALWAYS_INLINE struct sonde_element *first_with(const struct sonde_map *map, u64 hash)
{
	u64 index = hash & map->mask;

	if (index >= map->n_buckets) {
		keep_branch();
		index &= map->mask >> 1;
	}
	if (likely(index < SEGMENT_BUCKETS)) {
		struct sonde_element *first = map->first_segment.buckets[index];

		keep_branch();
		return first;
	}
	return *table_bucket_at(map, (u32)index);
}

static OUT_OF_LINE struct sonde_element *get_long_slowly(struct sonde_ctx *c, struct sonde_map *map,
							 s64 key)
{
	return sonde_map_get_long(c, map, key);
}

struct sonde_element *sonde_code_map_get_long(struct sonde_ctx *c, struct sonde_map *map, s64 key)
{
	struct sonde_element *element = first_with(map, hash_number(map->seed, key));

	if (element && element->slots[0].l != key)
		element = element->chain;
	return likely(element && element->slots[0].l == key) ? element :
							       get_long_slowly(c, map, key);
}

static OUT_OF_LINE struct sonde_element *get_string_slowly(struct sonde_ctx *c,
							   struct sonde_map *map, const char *key)
{
	return sonde_map_get(c, map, &(union sonde_value){ .s = key });
}

/* Without a loop, for a key as short as the name of a task. */
struct sonde_element *sonde_code_map_get_string(struct sonde_ctx *c, struct sonde_map *map,
						const char *key)
{
	u64 first = word_at(key), last = first, hash = map->seed, skipped = 0, mask;
	struct sonde_element *element;

	if (!end_in(first)) {
		skipped = sizeof(first);
		hash = scramble(hash ^ first);
		last = word_at(key + skipped);
		if (!end_in(last))
			return get_string_slowly(c, map, key);
	}
	mask = up_to_end(last);
	hash = hash_number(hash, (s64)(last & mask));
	element = first_with(map, hash);
	if (element && element->hash != hash)
		element = element->chain;
	if (likely(element && !((word_at(element->slots[0].s + skipped) ^ last) & mask) &&
		   (!skipped || word_at(element->slots[0].s) == first)))
		return element;
	return get_string_slowly(c, map, key);
}

/* Returns false if the string may be too long, which is left to core. */
static ALWAYS_INLINE bool copy_words(char *to, const char *from, u64 room)
{
	for (; room >= sizeof(u64); room -= sizeof(u64), from += sizeof(u64), to += sizeof(u64)) {
		u64 word = word_at(from);

		memcpy(to, &word, sizeof(word));
		if (end_in(word))
			return true;
	}
	return false;
}

static OUT_OF_LINE void copy_slowly(struct sonde_ctx *c, char *to, const char *from)
{
	if (!copy_words(to, from, c->string_size))
		sonde_string_copy(c, to, from);
}

/* No buffer is shorter than a word. */
void sonde_code_string_copy(struct sonde_ctx *c, char *to, const char *from)
{
	if (!copy_words(to, from, sizeof(u64)))
		copy_slowly(c, to, from);
}

void sonde_code_string_append(struct sonde_ctx *c, char *to, const char *from)
{
	u32 length = string_length(to);

	if (from != to && copy_words(to + length, from, c->string_size - length))
		return;
	to[length] = '\0';
	sonde_string_append(c, to, from);
}

int sonde_code_string_compare(const char *a, const char *b)
{
	u64 difference, first;

	while (word_at(a) == word_at(b) && !end_in(word_at(a))) {
		a += sizeof(u64);
		b += sizeof(u64);
	}
	difference =
		(word_at(a) ^ word_at(b)) & (end_in(word_at(a)) ? up_to_end(word_at(a)) : U64_MAX);
	if (!difference)
		return 0;
	/* All the bytes up to the first that differs. */
	first = (difference ^ (difference - 1)) & 0x0101010101010101ULL;
	return (word_at(a) & first * 0xff) < (word_at(b) & first * 0xff) ? -1 : 1;
}
