// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/kernel_compat.h"

#include "debuginfo/names.h"

#define WORD_SIZE sizeof(int32_t)
#define BASE_SIZE sizeof(uint64_t)
#define MAX_KERNEL_SIZE (1UL << 31)

/* In the header of BTF. */
#define HEADER_LENGTH 4
#define LAYOUT_OFFSET 24
#define LAYOUT_LENGTH 28
#define HEADER_WITH_LAYOUT 32
#define LAYOUT_ROW_SIZE 4

uint64_t address_table_get(const struct address_table *table, uint32_t index)
{
	size_t at = table->at + WORD_SIZE * index;
	int32_t word = bytes_number(table->rodata, at, WORD_SIZE);

	switch (table->encoding) {
	case ADDRESSES_PER_CPU_ABSOLUTE: /* x86 until Linux 6.15 */
		return word >= 0 ? (uint64_t)word : table->base - 1 - word;
	case ADDRESSES_FROM_BASE:
		return table->base + (uint32_t)word;
	default: /* Linux 7.0 dropped the base */
		return table->rodata_address + at + word;
	}
}

/* The right reading gives rising addresses, which start before the tables and end soon after. */
static bool is_plausible(const struct address_table *table)
{
	uint64_t previous = 0;

	for (uint32_t i = 0; i < table->count; i++) {
		uint64_t address = address_table_get(table, i);

		if (address < previous || (!i && address > table->rodata_address))
			return false;
		previous = address;
	}
	return previous - table->rodata_address < MAX_KERNEL_SIZE;
}

static bool is_table_at(struct address_table *table, size_t at)
{
	if (at > table->rodata.size || WORD_SIZE * table->count > table->rodata.size - at)
		return false;
	table->at = at;
	table->base = bytes_number(table->rodata,
				   ROUND_UP(at + WORD_SIZE * table->count, BASE_SIZE), BASE_SIZE);
	for (table->encoding = 0; table->encoding <= ADDRESSES_FROM_WORD; table->encoding++)
		if (is_plausible(table))
			return true;
	return false;
}

/* The table and its base came before the others until Linux 6.4. */
bool address_table_find(struct address_table *table, size_t others_start, size_t others_end)
{
	return is_table_at(table, others_end) ||
	       is_table_at(table, others_start - BASE_SIZE -
					  ROUND_UP(WORD_SIZE * table->count, BASE_SIZE));
}

static void set_kind_between(struct symtab *symtab, const char *first, const char *last,
			     enum symtab_kind kind)
{
	const struct symtab_entry *start = symtab_find(symtab, first);
	const struct symtab_entry *end = symtab_find(symtab, last);

	if (!start || !end)
		return;
	for (const struct symtab_entry *at = symtab_before(symtab, start->address);
	     at->address < end->address; at++)
		symtab_edit(at)->kind = kind;
}

void classify_kernel_variables(struct symtab *symtab)
{
	/* Since Linux 6.14, x86 keeps kexec's code in .data, which gives all of it the type 't'. */
	set_kind_between(symtab, "_sdata", "_edata", SYMBOL_DATA);
	set_kind_between(symtab, "__per_cpu_start", "__per_cpu_end", SYMBOL_PER_CPU);

	/* Until Linux 6.15, x86 counted per-CPU variables from 0, apart from all else. */
	for (const struct symtab_entry *at = symtab_begin(symtab);
	     at < symtab_end(symtab) && at->address < KERNEL_HALF; at++) {
		symtab_edit(at)->kind = SYMBOL_PER_CPU;
		symtab_edit(at)->section = 1;
	}
}

/* kCFI keeps a function's type there since Linux 6.1, and Linux 6.2 added padding without it. */
const char *function_after_padding(const char *symbol)
{
	if (starts_with(symbol, "__cfi_") || starts_with(symbol, "__pfx_"))
		return symbol + strlen("__cfi_");
	return NULL;
}

/* The option lost its second word in Linux 6.18. */
bool kernel_checks_call_types(struct arena *arena, const struct kernel *kernel)
{
	return *kernel_config(arena, kernel, "CONFIG_CFI") ||
	       *kernel_config(arena, kernel, "CONFIG_CFI_CLANG");
}

/* LTO makes nearly all symbols local. What may be called through a pointer is prepared for that. */
bool clang_kept_prototype(const struct symtab *symtab, const struct symtab_entry *function)
{
	const char *name = symtab_name(symtab, function);

	if (function->landing_pad ||
	    (clone_kind(name) == CLONE_NONE && (function->global || function->exported)))
		return true;
	for (const struct symtab_entry *at = symtab_before(symtab, function->address);
	     at > symtab_begin(symtab) && at[-1].kind == SYMBOL_MARKER; at--)
		if (starts_with(symtab_name(symtab, at - 1), "__cfi_"))
			return true;
	return false;
}

/* Until Linux 6.11, a kernel that was built with LTO ignores the suffixes of its own symbols. */
bool kernel_looks_up_exactly(const struct symtab *symtab, const char *name)
{
	return clone_kind(name) != CLONE_RENAMED && symtab_count(symtab, name, true) <= 1 &&
	       symtab_count(symtab, name, false) <= 1;
}

/* Linux 7.2 knows this section, by which a reader steps over kinds that are newer than itself. */
struct bytes btf_layout_section(struct bytes data)
{
	size_t header = bytes_number(data, HEADER_LENGTH, sizeof(uint32_t));
	size_t start = header + bytes_number(data, LAYOUT_OFFSET, sizeof(uint32_t));
	size_t size = bytes_number(data, LAYOUT_LENGTH, sizeof(uint32_t));

	if (header < HEADER_WITH_LAYOUT || start + size > data.size)
		return (struct bytes){};
	return (struct bytes){ data.data + start, size };
}

bool btf_extra_of(unsigned int kind, struct bytes layout, struct btf_extra *extra)
{
	static const struct btf_extra known[BTF_KIND_ENUM64 + 1] = {
		[BTF_KIND_INT] = { sizeof(uint32_t), 0 },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag), 0 },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};
	size_t row = (size_t)kind * LAYOUT_ROW_SIZE;

	if (kind < ARRAY_SIZE(known)) {
		*extra = known[kind];
		return true;
	}
	*extra = (struct btf_extra){ bytes_number(layout, row, 1),
				     bytes_number(layout, row + 1, 1) };
	return row + LAYOUT_ROW_SIZE <= layout.size && !(extra->once % sizeof(uint32_t)) &&
	       !(extra->each % sizeof(uint32_t));
}

/* Since Linux 6.16, DECLARE_TRACE() adds this to the name of a tracepoint without an event. */
const char *tracepoint_source_name(struct arena *arena, const char *name)
{
	return ends_with(name, "_tp") ? arena_strndup(arena, name, strlen(name) - strlen("_tp")) :
					NULL;
}
