/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes BPF programs of a script and the runtime's library, in a form that any verifier accepts.
 *
 * - All memory is the heap, one array value. Pointers are numbers, and are masked at each access.
 * - Frames lie in the heap too, so the verifier knows nothing of them, and they can be of any size.
 * - Each function is a global subprogram, which is verified once.
 * - No subprogram loops for long. Instead it is suspended: it notes in its frame where to go on,
 * and returns, as do its callers. The driver, a callback of bpf_loop(), then resumes it. Recursive
 *   calls, and those that would be too deep for the kernel, are made by the driver too.
 */
#ifndef SONDE_BPF_COMPILER_COMPILER_H
#define SONDE_BPF_COMPILER_COMPILER_H

#include <linux/bpf.h>

#include "lib/failure.h"
#include "runtime/bpf/compiler/wasm.h"

/* The heap's array has so many bytes before and after it, for offsets and for helpers' buffers. */
#define HEAP_LOW_MARGIN 4096
#define HEAP_HIGH_MARGIN (128 * 1024)

/* What all the programs of a run are made of. */
struct linkage {
	struct wasm_module library, script;
	int heap_fd;
	u32 heap_size; /* a power of two */
	/* Those of CPUs come first, and the spare ones follow. */
	u32 contexts, context_size, n_cpu_contexts, n_spare_contexts;
	bool has_every_cpu; /* none can be added that has no context */
	/* Gives the value of an import whose name starts with "constant ", by the rest of the name.
	 */
	int (*find_constant)(const char *name, s64 *value, struct failure *why);
	/* Gives the number at an address, if it stays as it is for the rest of the run. */
	bool (*read_fixed)(u64 address, u32 size, u64 *value);
};

enum entry_kind {
	/* Claims a context, and runs to the end. */
	ENTRY_HIT,
	/* The agent names a context in the first word. The call runs to the end, or for a while. */
	ENTRY_CALL,
	ENTRY_SLICED_CALL,
};

struct record_field {
	u32 offset, size;
};

/* What a program returns to the kernel. */
enum entry_answer {
	ANSWER_ZERO,
	ANSWER_ONE,	 /* 0 would keep a record from an event's other users */
	ANSWER_BY_ENTRY, /* 1, unless the entry has cleared its first word */
	ANSWER_ERROR,	 /* its first word, if that is a negative error; or else 0 */
	ANSWER_FOR_XDP,	 /* its first word, or to pass the packet if it has not run */
};

/* Where a program starts: in a function of the library that takes a context and a key. */
struct entry {
	enum entry_kind kind;
	const char *function;
	u64 key;
	bool key_is_cookie; /* of the attachment */
	u32 n_words;	    /* of the kernel's context, which are copied to context.words */
	const struct record_field *record; /* of a perf event, which has only the last of those */
	enum entry_answer answer;
	bool gives_address; /* of the kernel's context, in the word after those */
	/* For each of the script's handlers, whether it may be run. NULL stands for none. */
	const bool *handlers;
	bool is_sleepable;    /* what the library's IS_SLEEPABLE says */
	bool keeps_to_shards; /* none of those handlers adds up what the CPUs have counted */
};

struct subprogram {
	u32 start;
	u32 n_params;
	bool is_global;
};

struct bpf_code {
	VEC(struct bpf_insn) instructions;
	VEC(struct subprogram) subprograms;
	/* Texts for a read-only map, and the instructions that are to get its descriptor. */
	VEC(char) texts;
	VEC(u32) text_uses;
	u32 stack_size;			 /* of the deepest chain of calls, recursion aside */
	u32 script_frame, library_frame; /* the largest of those that recursion could repeat */
	const char *largest;		 /* the place of its largest handler, or NULL */
	bool is_too_large;		 /* the cause of a failure */
};

int bpf_compile(struct arena *arena, const struct linkage *linkage, const struct entry *entry,
		struct bpf_code *code, struct failure *why);

#endif
