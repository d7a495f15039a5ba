// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/assembly.h"

#include "debuginfo/kernel/running.h"
#include "debuginfo/names.h"

static void admit(struct symtab *symtab, const struct symtab_entry *symbol)
{
	symtab_ban(symtab, symbol->address, symbol->address + 1, BAN_NONE);
}

static void admit_named(struct symtab *symtab, const char *name)
{
	struct catalog_range range = catalog_named(&symtab->catalog, name);
	const struct symtab_entry *symbol;

	while ((symbol = catalog_next(&range)))
		admit(symtab, symbol);
}

static bool is_declared(const struct symtab *symtab, const struct btf_file *btf,
			const struct symtab_entry *symbol)
{
	const char *name = symtab_name(symtab, symbol);

	return !symtab_is_code(symbol) || symbol->exported || clone_kind(name) != CLONE_NONE ||
	       (btf && btf_find(btf, name, BTF_KIND_FUNC));
}

static void ban_undeclared(struct symtab *symtab, const struct btf_file *btf)
{
	symtab_ban(symtab, 0, UINT64_MAX, BAN_ASSEMBLY);
	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->ban && is_declared(symtab, btf, at))
			admit(symtab, at);
}

/* Nothing else comes before a function's call to ftrace. */
static void mark_landing_pad(struct symtab *symtab, uint64_t address)
{
	for (const struct symtab_entry *at = symtab_before(symtab, address);
	     at && at < symtab_end(symtab) && at->address == address; at++)
		symtab_edit(at)->landing_pad = true;
}

void ban_assembly_in_image(struct symtab *symtab, const struct cpu *cpu, const struct btf_file *btf,
			   struct bytes calls)
{
	if (!calls.size || !btf)
		return;
	ban_undeclared(symtab, btf);
	for (size_t i = 0; i < calls.size; i += sizeof(uint64_t)) {
		uint64_t call = bytes_number(calls, i, sizeof(uint64_t));

		symtab_ban(symtab, call - cpu->kernel->max_fentry_offset, call + 1, BAN_NONE);
		mark_landing_pad(symtab, call - cpu->kernel->max_fentry_offset);
	}
}

/* A line is "function" or "function [module]". Returns whether any was of this object. */
static bool admit_traceable(struct symtab *symtab, const char *module)
{
	autofree char *owner = xasprintf("[%s]", module ?: "");
	bool any = false;
	STRBUF(list);

	if (!running_read_tracefs("available_filter_functions", &list))
		return false;
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		if (*name && streq(line ?: "[]", owner)) {
			admit_named(symtab, name);
			any = true;
		}
	}
	return any;
}

/* Some kernels have padding before each function, with a symbol of its own. */
static bool admit_padded(struct symtab *symtab)
{
	bool any = false;

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++) {
		const char *function = function_after_padding(symtab_name(symtab, at));

		if (function) {
			admit_named(symtab, function);
			any = true;
		}
	}
	return any;
}

void ban_assembly_in_running_kernel(struct symtab *symtab, const struct btf_file *btf)
{
	if (!btf)
		return;
	ban_undeclared(symtab, btf);
	if (!admit_traceable(symtab, NULL))
		admit_padded(symtab);
}

static bool has_banned(const struct symtab *symtab)
{
	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->ban)
			return true;
	return false;
}

/* ftrace comes last, as its list is slow to read and would be for each run. */
void ban_assembly_in_loaded_module(struct symtab *symtab, const struct btf_file *btf,
				   const char *module)
{
	bool known;

	ban_undeclared(symtab, btf);
	known = admit_padded(symtab) || btf;
	if (has_banned(symtab) && !admit_traceable(symtab, module) && !known)
		symtab_ban(symtab, 0, UINT64_MAX, BAN_NONE);
}
