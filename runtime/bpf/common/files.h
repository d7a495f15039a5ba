/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files of code that a run has met. A hit looks into the address space as it is, and finds the
 * file of a mapping here. It requests one that is new, and the agent reads that.
 */
#ifndef SONDE_BPF_COMMON_FILES_H
#define SONDE_BPF_COMMON_FILES_H

#include "runtime/core/base.h"
#include "runtime/core/stacks/image.h"

#define N_FILES 8192
#define MAX_FILE_PROBES 64
#define FILE_POOL_SIZE (2 * MIB)
#define MAX_FILE_NAME 1024
#define N_WAITS 1024
#define N_PLACEMENTS 32768
#define N_PLACEMENT_CHAINS 4096

enum file_stage {
	FILE_UNKNOWN,
	FILE_READ,     /* it has its image, if it ever will */
	FILE_ANSWERED, /* and what the console has for it */
};

struct known_file {
	u64 key;		   /* tells it from all others, and from its own earlier contents */
	struct sonde_image *image; /* at first NULL, and then one that is unread */
	u32 requested, served;	   /* enum file_stage */
	s32 failed_for;		   /* the process through which it could not be opened */
	bool was_missed;	   /* a handler has needed it while it was unread */
};

/* Goes through a ring buffer, without the end of its name. */
struct file_request {
	struct known_file *file;
	u64 start, end; /* of its mapping, if it has one yet */
	u64 size;
	s32 pid;   /* as the agent sees it, or 0 */
	u16 kind;  /* enum sonde_image_kind */
	u16 stage; /* enum file_stage */
	char name[MAX_FILE_NAME];
};

/* A thread that is about to map a file waits for as long as this names it. */
struct file_wait {
	u64 thread;		 /* its global ids */
	u64 address;		 /* one that it can read */
	struct known_file *file; /* is set last */
	u64 since;
	u64 stage;
};

struct file_table {
	u64 heartbeat; /* the time at which all waits end, which the agent keeps putting off */
	u32 n_requests, n_waits;
	u32 pool_used;
	bool has_wait_hook; /* that has been seen to run */
	bool has_overflown;
	struct known_file files[N_FILES];
	struct file_wait waits[N_WAITS]; /* by the thread's id */
	u64 pool[FILE_POOL_SIZE / sizeof(u64)];
};

/* An image where a handler has seen it. Those that overlap have different layers. */
struct placement {
	u64 start, end; /* of the image or, if that was unread, of its code */
	u64 origin;	/* where the file would start, to judge by its code */
	struct known_file *file;
	u32 next; /* in its chain, from 1 */
	u8 layer;
	u8 state;
	bool was_unread;
};

struct placement_table {
	u32 count;
	u64 largest;
	u32 chains[N_PLACEMENT_CHAINS];
	struct placement placements[N_PLACEMENTS];
};

/* Adds it if it is new. Returns NULL if there is no room. */
static inline struct known_file *file_with_key(struct file_table *table, u64 key)
{
	key |= 1;
	for (u32 i = 0; i < MAX_FILE_PROBES; i++) {
		struct known_file *file = &table->files[(key / 2 + i) % N_FILES];
		u64 found = load_relaxed(&file->key);

		if (!found && __atomic_compare_exchange_n(&file->key, &found, key, false,
							  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return file;
		if (found == key)
			return file;
	}
	table->has_overflown = true;
	return NULL;
}

/* Zeroed, or NULL. */
static inline void *file_pool_alloc(struct file_table *table, u32 size)
{
	u32 words = (size + 7) / 8, start = load_relaxed(&table->pool_used);

	if (start + words <= ARRAY_SIZE(table->pool))
		start = __atomic_fetch_add(&table->pool_used, words, __ATOMIC_RELAXED);
	if (start + words <= ARRAY_SIZE(table->pool))
		return &table->pool[start];
	table->has_overflown = true;
	return NULL;
}

static inline u64 key_of_module(const char *name)
{
	return sonde_symbol_key(name, 0) >> (SONDE_KEY_OFFSET_BITS - 1);
}

#endif
