/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernels from Linux 6.1 on do differently in their symbols, BTF and tracepoints. Each
 * difference is recognised in the data. The versions in the comments only say where to look it up.
 */
#ifndef SONDE_DEBUGINFO_KERNEL_KERNEL_COMPAT_H
#define SONDE_DEBUGINFO_KERNEL_KERNEL_COMPAT_H

#include <linux/btf.h>

#include "debuginfo/symtab.h"
#include "lib/bytes.h"

#define KERNEL_HALF (1ULL << 63)

/* The kernel's table of the addresses of its symbols, with a 32-bit word for each. */
struct address_table {
	struct bytes rodata;
	uint64_t rodata_address;
	uint32_t count;

	size_t at;
	uint64_t base;
	enum {
		ADDRESSES_PER_CPU_ABSOLUTE,
		ADDRESSES_FROM_BASE,
		ADDRESSES_FROM_WORD,
	} encoding;
};

/*
 * Finds the table beside the other tables of kallsyms, which lie between two offsets into the
 * read-only data. The caller sets the first three members.
 */
bool address_table_find(struct address_table *table, size_t others_start, size_t others_end);
uint64_t address_table_get(const struct address_table *table, uint32_t index);

/* Corrects the kinds that the type letters of the kernel's symbols suggest. */
void classify_kernel_variables(struct symtab *symtab);

/* For the symbol of the padding before a function, the name of that function; or NULL. */
const char *function_after_padding(const char *symbol);

/* Whether it was built with kCFI, and so checks the type of a function that it calls indirectly. */
bool kernel_checks_call_types(struct arena *arena, const struct kernel *kernel);

/* Whether a function has callers that clang did not see, so that it had to keep the prototype. */
bool clang_kept_prototype(const struct symtab *symtab, const struct symtab_entry *function);

/* Whether the kernel is sure to find the symbol that we mean by this name, which is unique. */
bool kernel_looks_up_exactly(const struct symtab *symtab, const char *name);

/* In Linux 7.2, both fields reach into bits that were 0. Older headers would mask those off. */
static inline unsigned int btf_kind(const struct btf_type *type)
{
	return type->info >> 24 & 0x7f;
}

static inline unsigned int btf_item_count(const struct btf_type *type)
{
	return type->info & 0xffffff;
}

/* The bytes that follow a type's header, once and for each of its items. */
struct btf_extra {
	uint8_t once, each;
};

/* Returns the part of BTF that gives the size of each kind, or nothing. */
struct bytes btf_layout_section(struct bytes data);
/* Returns false for a kind that neither Sonde nor the layout section knows. */
bool btf_extra_of(unsigned int kind, struct bytes layout, struct btf_extra *extra);

/* What the source, and an older kernel, may call a tracepoint; or NULL if that is its name. */
const char *tracepoint_source_name(struct arena *arena, const char *name);

#endif
