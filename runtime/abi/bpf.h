/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A script for the BPF runtime. It is a WebAssembly module with 64-bit addresses, in a section of
 * an ELF file, and imports what script.h declares. The agent turns it into BPF for the kernel at
 * hand. Its memory is the heap, which the agent maps at the same addresses.
 */
#ifndef SONDE_ABI_BPF_H
#define SONDE_ABI_BPF_H

#include "script.h"

#define SONDE_BPF_SECTION ".sonde.code"

#define SONDE_BPF_HEAP 0x60000000UL
/* Where the script's data starts, with its struct sonde_script. The runtime's own lies below. */
#define SONDE_BPF_SCRIPT (SONDE_BPF_HEAP + 0x80000)
/* A pointer to the function of handler N is this plus N. The runtime's own are less. */
#define SONDE_BPF_FIRST_HANDLER 0x10000U

enum wasm_code {
#define WASM(name, code, immediate) WASM_##name = (code),
#include "wasm.def"
#undef WASM
};

enum wasm_immediate {
	WASM_WITH_NOTHING = 1,
	WASM_WITH_BLOCK_TYPE,
	WASM_WITH_INDEX,
	WASM_WITH_LABELS,
	WASM_WITH_TYPE_AND_TABLE,
	WASM_WITH_OFFSET, /* after an alignment */
	WASM_WITH_NUMBER,
};

enum wasm_section {
	WASM_CUSTOM_SECTION,
	WASM_TYPE_SECTION,
	WASM_IMPORT_SECTION,
	WASM_FUNCTION_SECTION,
	WASM_TABLE_SECTION,
	WASM_MEMORY_SECTION,
	WASM_GLOBAL_SECTION,
	WASM_EXPORT_SECTION,
	WASM_START_SECTION,
	WASM_ELEMENT_SECTION,
	WASM_CODE_SECTION,
	WASM_DATA_SECTION,
};

enum wasm_external {
	WASM_A_FUNCTION,
	WASM_A_TABLE,
	WASM_A_MEMORY,
};

enum wasm_type_code {
	WASM_VOID = 0x40,
	WASM_FUNCTION_TYPE = 0x60,
	WASM_FUNCTION_REFERENCE = 0x70,
	WASM_I64 = 0x7e,
	WASM_I32 = 0x7f,
};

#define WASM_MAGIC "\0asm\1\0\0"
#define WASM_ATOMIC_PREFIX 0xfe
/* Numbers the instructions from 0, for a table. One without a prefix keeps its code. */
#define WASM_ROW(code) ((code) > 0xff ? 0x100 | ((code)&0xff) : (code))
#define WASM_FUNCTION_NAMES 1 /* a part of the custom section "name" */

/* What code.h and stat.h have inline for C. */
void sonde_code_blame(struct sonde_ctx *c, u32 place);
void sonde_code_fail(struct sonde_ctx *c, enum sonde_error error, u32 place);
void sonde_code_stat_add(struct sonde_stat *stat, s64 value);
void sonde_code_hist_log_add(u64 *buckets, s64 value);
/* Quicker than those of script.h. A string that is copied is not a part of its buffer. */
void sonde_code_string_copy(struct sonde_ctx *c, char *to, const char *from);
void sonde_code_string_append(struct sonde_ctx *c, char *to, const char *from);
int sonde_code_string_compare(const char *a, const char *b);
/* sonde_map_get(), for a map that has one key. */
struct sonde_element *sonde_code_map_get_long(struct sonde_ctx *c, struct sonde_map *map, s64 key);
struct sonde_element *sonde_code_map_get_string(struct sonde_ctx *c, struct sonde_map *map,
						const char *key);
/* sonde_lock(), for a handler that needs at most its CPU's lock and two globals', each -1 if not.
 */
#define SONDE_FEW_LOCKS 2
void sonde_code_lock_few(struct sonde_ctx *c, bool own_cpu, s32 first, s32 second);

#endif
