/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files on the agent's side share. Core runs here too, on the same heap: it sets the run
 * up, takes its course, and reads the records. Every handler runs in the kernel.
 *
 * Two threads come here: that of the run, and the relay's, with the console's messages. The heap,
 * the constants, the loading of programs and calls are under bpf_lock, which they take themselves.
 */
#ifndef SONDE_BPF_RUNTIME_H
#define SONDE_BPF_RUNTIME_H

#include "runtime/bpf/common/context.h"
#include "runtime/bpf/compiler/compiler.h"
#include "runtime/core/host.h"
#include "runtime/core/run/run.h"

#define THE_SCRIPT ((struct sonde_script *)SONDE_BPF_SCRIPT)

/* host.c */
extern struct linkage bpf_linkage;
extern struct sonde_run *bpf_run;
extern struct arena bpf_arena; /* lasts as long as the run */
extern u64 bpf_kept_from_pool; /* the bytes of the heap that contexts and sources may take */

/* It is recursive, and held until the end of the scope. */
#define BPF_LOCKED int bpf_locked __cleanup(bpf_unlock) __maybe_unused = bpf_lock()
int bpf_lock(void);
void bpf_unlock(const int *unused);

/* Sends a record of the runtime's own, ahead of those of handlers. For any thread. */
void bpf_notify(const struct sonde_header *record);
/* Makes the run's thread poll the sources at once. */
void bpf_wake_run(void);

static inline const char *site_text(sonde_text text)
{
	return sonde_run_text(bpf_run, text);
}

/* heap.c: until heap_create(), host_alloc() only counts what a run would take. */
int heap_reserve(struct failure *why);
u64 heap_counted(void);
int heap_create(u64 size, struct failure *why);
u64 heap_left(void);
u64 available_memory(void); /* of the machine */
/* Zeroed, and aligned to a cache line; or NULL. */
void *heap_alloc(u64 size);
/* Promises that these bytes stay as they are, so that programs can have them as constants. */
void heap_fix(const void *memory, u64 size);
bool heap_read_fixed(u64 address, u32 size, u64 *value);

/* contexts.c */
u32 contexts_count(void); /* core's CPUs */
void contexts_describe(struct sonde_run *run);
u64 contexts_need(void);
bool contexts_create(void);
struct context *context_of_timers(void);
/* Once no handler can start: returns when none is in progress, or one never will end. */
void contexts_drain(void);

/* constants.c: gives SETTING(name) its value, before any program that reads it is loaded. */
void bpf_define(const char *name, s64 value);
int find_constant(const char *name, s64 *value, struct failure *why);
/* Whether a structure of the kernel's has a member, given as "TYPE.MEMBER". */
bool kernel_has(const char *member);
/* 0 if the kernel has no such name. */
s64 kernel_enumerator(const char *name);

/* btf.c: the kernel's own, or NULL. */
struct btf *kernel_btf(struct failure *why);
/* That of a loaded module, with its descriptor, for the caller to free and close; or NULL. */
struct btf *module_btf(const char *module, int *fd);
/* The same, which is kept, and from now on answers for the kernel too. One module can have this. */
const struct btf *btf_include_module(const char *module, int *fd);
/* Answers the questions of runtime/bpf/inside/kernel.h. Returns 1 if it is not one of them. */
int btf_constant(const char *name, s64 *value, struct failure *why);

/* symbols.c: the address of one of the kernel itself, whose name no other has. */
int kernel_symbol(const char *name, u64 *address, struct failure *why);

/* nodes.c */
struct node_table {
	u64 block_size, n_blocks;
	s16 *nodes; /* in the heap; -1 for a block that is not there */
};

int nodes_learn(struct node_table *table, struct failure *why);

/* program.c */
struct program_request {
	struct entry entry;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	u32 attach_btf_id;
	int attach_btf_fd;
	u32 flags;
};

/*
 * Returns a descriptor that lasts as long as the run. On failure errno is ENOTSUP if the kernel has
 * refused the kind of program or its place, as opposed to its code.
 */
int program_load(const struct program_request *request, struct failure *why);
/* A set for entry.handlers. */
bool *handlers_create(void);
void handlers_add_site(bool *handlers, const struct sonde_site *site);
/* For one that has been loaded in another way, so that its misses count. */
void programs_add(int fd);
/* The hits that the kernel has counted as missed, by all programs. */
u64 programs_count_misses(void);

/* calls.c */
int calls_prepare(struct failure *why);
/*
 * Runs an entry of the library in this thread. It finds CALL_WORDS in its context's words, and
 * leaves its answer there.
 */
#define CALL_WORDS 4
int bpf_call(const char *function, u64 key, u64 words[CALL_WORDS], struct failure *why);
/* The same in a program that may sleep, and has the helpers of BPF_PROG_TYPE_SYSCALL. */
int bpf_call_sleeping(const char *function, u64 key, u64 words[CALL_WORDS], struct failure *why);
/*
 * For an entry that runs handlers while the run is live. The first returns its program, or -1. The
 * second runs that, with data in words[0], and again for as long as it sets must_retry.
 */
int call_load(const char *function, const bool *handlers, struct failure *why);
void call_live(int program, u64 key, void *data);
/* Runs the handler of a timer, or without a site the pool's maintenance. */
void call_live_site(const struct sonde_site *site);
/* Makes room for the text that host_hit() is to be given, if that is longer than a string. */
int texts_reserve(u32 size);

#endif
