/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one header that generated code includes: what a compiled script offers the runtime, and what
 * it may call.
 *
 * A call "fails" by setting c->error. Generated code tests that after each call that can, and
 * unwinds to the nearest catch or out of the handler.
 */
#ifndef SONDE_ABI_SCRIPT_H
#define SONDE_ABI_SCRIPT_H

#include "limits.h"
#include "map.h"
#include "primitives.h"
#include "regex.h"
#include "site.h"

enum sonde_error {
	SONDE_OK,
	/* These can be caught. */
	SONDE_ERROR_SCRIPT, /* error() or assert() */
	SONDE_ERROR_DIVISION,
	SONDE_ERROR_FAULT,	 /* memory that cannot be read or written */
	SONDE_ERROR_VALUE,	 /* an empty statistic, an argument out of range */
	SONDE_ERROR_NO_OVERLOAD, /* `next` in a function's last overload */
	SONDE_ERROR_ARRAY_FULL,
	SONDE_ERROR_MEMORY,
	SONDE_ERROR_NESTING,
	SONDE_ERROR_STACK,
	/* These cannot. */
	SONDE_ERROR_ACTIONS,
	SONDE_ERROR_ABORT,   /* abort(): exit() at once, which is not reported */
	SONDE_ERROR_SKIPPED, /* a lock could not be had: counted, not reported */
	/* These are the runtime's own. */
	SONDE_ERROR_TOO_MANY_SKIPPED,
	SONDE_ERROR_OVERLOAD,
	SONDE_ERROR_ARMING,
	SONDE_ERROR_MACHINE_MEMORY,
	SONDE_ERROR_RESERVE,
};

/* One running handler. */
struct sonde_ctx {
	u32 error;   /* enum sonde_error */
	u32 place;   /* of the error: 1 + a row of the manifest's places, or 0 */
	s64 actions; /* left of MAXACTION */
	u32 depth;   /* of recursive calls */
	bool locked;
	void *globals;
	/*
	 * The sharded globals: this CPU's share in a handler that only adds to them, and the total
	 * in any other.
	 */
	void *shard;
	void *frames; /* frames_size bytes, holding whatever the last handler left */
	void *entry;  /* the @entry values of this call; at other sites, the source's data */
	const struct sonde_site *site;
	void *regs; /* the runtime's own record of the registers at the site, or NULL */
	unsigned long stack_floor; /* the lowest address that calls may take the stack to */
	u32 string_size;	   /* MAXSTRINGLEN */
};

/*
 * A global takes up, at offset in its block: an s64, MAXSTRINGLEN bytes, a struct sonde_stat with
 * its words, or a pointer to a struct sonde_map.
 */
struct sonde_global {
	const char *name;
	enum sonde_type type; /* of its value */
	u32 offset;
	bool sharded; /* in c->shard, not c->globals; a number or a statistic, and never wrapping */
	bool wraps;   /* a full array drops its oldest element */
	bool sized;   /* capacity is from its declaration, not from MAXMAPENTRIES */
	bool bursts;  /* one hit can add many elements to it */
	u32 n_keys;   /* 0 for a scalar */
	u32 string_keys; /* bit i is set where key i is a string */
	u32 capacity;
	const struct sonde_shape *shape;
	union sonde_value initial; /* a NULL string is "" */
};

/* Each CPU has a lock that guards its shard, and the globals that hot handlers only read. */
enum sonde_cpu_locks {
	SONDE_LOCK_NO_CPU,
	SONDE_LOCK_OWN_CPU,
	SONDE_LOCK_ALL_CPUS,
};

struct sonde_handler {
	void (*run)(struct sonde_ctx *c);
	enum sonde_cpu_locks cpu_locks;
	u32 entry_size; /* the bytes of c->entry that it writes or reads */
	u32 n_locks, n_totals;
	const u32 *locks;  /* the globals whose own locks it needs, in ascending order */
	const u32 *totals; /* with SONDE_LOCK_ALL_CPUS: the sharded globals to add up first */
};

enum sonde_script_flag {
	SONDE_SUPPRESS_ERRORS = 1 << 0, /* --suppress-handler-errors */
	SONDE_SUPPRESS_TIME_LIMITS = 1 << 1,
	SONDE_SILENT_HITS = 1 << 2, /* only begin, end and error handlers have output */
	/* Only the BPF runtime, which allocates all its memory at once, is told of these. */
	SONDE_RECURSES = 1 << 3,
	SONDE_MANY_KEYS = 1 << 4,	/* an array may well be filled */
	SONDE_ASKS_FOR_MEMORY = 1 << 5, /* -D has set STP_MAXMEMORY or MAXSTRINGLEN */
};

struct sonde_script {
	u32 flags;
	u32 uses; /* the flags of all the primitives that it calls */
	u32 n_globals, n_handlers;
	u32 globals_size, shard_size, frames_size;
	const struct sonde_global *globals;
	const struct sonde_handler *handlers;
	s64 limits[SONDE_N_LIMITS]; /* a saved .so has only those of its own release */
	/* For the tracepoints of a kernel with kCFI. Each calls one of the two below. */
	void *const *callbacks;
	u32 n_callbacks;
};

void sonde_tracepoint_hit(void *probe, u64 *arguments);
void sonde_tracepoint_hit_with_fields(void *probe, u64 *arguments);

/* The only symbol that generated code defines. */
extern const struct sonde_script sonde_script;

/* Fails with the standard message for this error. */
void sonde_raise(struct sonde_ctx *c, enum sonde_error error);

/* Clears an error that can be caught, and copies its message to out unless that is NULL. */
bool sonde_catch(struct sonde_ctx *c, char *out);

/* Notes where the error happened. The innermost place wins. */
static inline void sonde_blame(struct sonde_ctx *c, u32 place)
{
	if (!c->place)
		c->place = place;
}

/* The same at a call of one of the script's functions, which is noted if the error lies within. */
void sonde_blame_call(struct sonde_ctx *c, u32 place) __attribute__((__cold__));

/*
 * Takes all of the handler's locks, sets c->locked and c->shard, and adds up its totals. Called
 * before the first use of a global, so that a hit which is filtered out takes no lock. The runtime
 * releases them when the handler returns. Fails with SONDE_ERROR_SKIPPED. Handlers of begin, end
 * and error sites call it too, and never wait.
 */
void sonde_lock(struct sonde_ctx *c);

/* These cut the result at MAXSTRINGLEN, and count that. from may lie anywhere within to. */
void sonde_string_copy(struct sonde_ctx *c, char *to, const char *from);
void sonde_string_append(struct sonde_ctx *c, char *to, const char *from);
/* Compares unsigned bytes. */
int sonde_string_compare(const char *a, const char *b);

/*
 * Sends values for the console to format by a row of the manifest's formats. kinds has a letter for
 * each: 'l' for a number, 's' for a string, and 'k' or 'u' for kernel or user memory, which is
 * given as two values, a length and then an address. So is 't', a whole statistic: its address or
 * 0, and the word at which its percentiles lie. Only reading memory can fail.
 */
void sonde_print(struct sonde_ctx *c, u32 format, const char *kinds,
		 const union sonde_value *values);

/*
 * The stacks that are printed between these two belong to a row, which is to be sent only if all of
 * them were. The second tells whether that is so.
 */
void sonde_row_stacks_begin(struct sonde_ctx *c);
bool sonde_row_stacks_end(struct sonde_ctx *c, u32 count);

/*
 * Sends the keys of a statistic as above, then its summary and the buckets of hist unless that is
 * NULL. Fails for the histogram of an empty statistic.
 */
void sonde_print_stat(struct sonde_ctx *c, u32 format, const char *kinds,
		      const union sonde_value *keys, const struct sonde_stat *stat,
		      const struct sonde_shape *shape, const struct sonde_part *hist);

/* Formats here and now, with one value for each '*' and conversion. None of them lies in out. */
void sonde_sprintf(struct sonde_ctx *c, char *out, const char *format,
		   const union sonde_value *values);
/* The same for a format with %m or %M, which can fail. */
void sonde_sprintf_memory(struct sonde_ctx *c, char *out, const char *format,
			  const union sonde_value *values);

/* Copies from kernel or user memory. Fails, with false, if it cannot. */
bool sonde_read(struct sonde_ctx *c, void *to, u64 from, u32 size, bool user);

/* MAXSTRINGLEN bytes that any primitive may overwrite. */
char *sonde_scratch(struct sonde_ctx *c);
/* As many again, in which embedded C composes an error. */
char *sonde_error_room(struct sonde_ctx *c);

#endif
