// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/loaded_modules.h"

#include <ctype.h>
#include <fnmatch.h>

#include "debuginfo/kernel/assembly.h"
#include "debuginfo/kernel/banned_names.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/object.h"
#include "lib/probed.h"

#define MAX_LIST_SIZE (256 << 20)

const struct table *loaded_modules(struct debuginfo *debuginfo)
{
	struct strings names = {};

	if (!debuginfo->loaded_modules_listed && debuginfo->kernel && debuginfo->kernel->running)
		running_modules(debuginfo->arena, &names);
	debuginfo->loaded_modules_listed = true;
	vec_each(name, &names) {
		struct loaded_module *module = arena_new(debuginfo->arena, struct loaded_module);

		module->name = name;
		table_set(debuginfo->arena, &debuginfo->loaded_modules, name, module);
	}
	return &debuginfo->loaded_modules;
}

bool module_is_loaded(const struct object *module)
{
	const struct loaded_module *loaded =
		table_get(loaded_modules(module->data->debuginfo), module->name);

	return loaded && (loaded->object == module ||
			  (module->build_id &&
			   streq(running_build_id(module->data->arena, module->name) ?: "",
				 module->build_id)));
}

/* The kernel has only one list for all of them, after its own symbols. */
static void list_symbols(struct debuginfo *debuginfo)
{
	STRBUF(text);

	if (debuginfo->loaded_symbols_listed || !loaded_modules(debuginfo)->entries.n ||
	    probed_read(RUNNING_SYMBOLS, &text, MAX_LIST_SIZE))
		return;
	debuginfo->loaded_symbols_listed = true;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		struct loaded_module *module;
		struct kallsyms_line symbol;

		if (!kallsyms_parse_line(line, &symbol) || !symbol.module)
			continue;
		module = table_get(loaded_modules(debuginfo), symbol.module);
		if (!module)
			continue;
		symbol.name = arena_strdup(debuginfo->arena, symbol.name);
		symbol.module = module->name;
		vec_push(debuginfo->arena, &module->symbols, symbol);
	}
}

static bool defines(const struct loaded_module *module, const char *glob)
{
	vec_each_ref(symbol, &module->symbols)
		if (!fnmatch(glob, symbol->name, 0))
			return true;
	return false;
}

void loaded_modules_defining(struct debuginfo *debuginfo, const char *glob, struct strings *names)
{
	list_symbols(debuginfo);
	table_each(entry, loaded_modules(debuginfo))
		if (defines(entry.value, glob))
			vec_push(debuginfo->arena, names, entry.key);
}

/* Each kind of memory is allocated by itself. Per-CPU variables pass for absolute symbols. */
static void add_symbol(struct catalog_draft *draft, const struct kallsyms_line *symbol,
		       uint64_t address)
{
	struct symtab_entry row = kallsyms_row(draft, address, symbol->type, symbol->name);

	row.section = row.kind == SYMBOL_DATA ? tolower(symbol->type) : 0;
	if (row.section == 'a')
		row.kind = SYMBOL_PER_CPU;
	catalog_add_row(draft, &row);
}

static bool shows_addresses(const struct loaded_module *module)
{
	vec_each_ref(symbol, &module->symbols)
		if (symbol->address)
			return true;
	return false;
}

int loaded_module_read_symbols(struct object *module, struct failure *why)
{
	struct object_data *data = module->data;
	const struct loaded_module *loaded =
		table_get(loaded_modules(data->debuginfo), module->name);
	CATALOG_DRAFT(draft, struct symtab_entry);

	list_symbols(data->debuginfo);
	if (!loaded->symbols.n) {
		failure_set(why, "%s is loaded, but " RUNNING_SYMBOLS " has none of its symbols",
			    object_title(module));
		return remedy(why, "name the module by the path of its .ko file");
	}
	data->addresses_hidden = !shows_addresses(loaded);
	vec_each(symbol, &loaded->symbols)
		add_symbol(&draft, &symbol,
			   data->addresses_hidden ? KERNEL_HALF + symbol_index : symbol.address);
	symtab_finish(&draft, data->arena, &data->symtab);
	symtab_set_sizes(&data->symtab);
	symtab_mark_exports(&data->symtab);
	ban_assembly_in_loaded_module(&data->symtab, object_btf_if_any(module), module->name);
	ban_thunks(&data->symtab, module->cpu);
	ban_blacklisted(&data->symtab);
	/* The marks of the blacklist are variables, which only CONFIG_KALLSYMS_ALL keeps. */
	module->knows_blacklist = symtab_find(&data->symtab, "__this_module");
	return 0;
}
