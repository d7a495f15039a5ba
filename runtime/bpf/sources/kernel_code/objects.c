// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/objects.h"

#include <strings.h>

#include "lib/elf/file.h"
#include "lib/file.h"

#define PAGE 4096
#define MAX_NAME 512
#define MAX_SYMBOLS (1 << 20)
#define MAX_NAMES (64 * MIB)

bool kernel_read(void *to, u64 from, u64 size)
{
	static char *page;
	struct failure ignored;
	BPF_LOCKED;

	page = page ?: heap_alloc(PAGE);
	for (u64 done = 0, part; done < size; done += part) {
		u64 words[CALL_WORDS] = { from + done };

		part = words[1] = MIN(size - done, PAGE - words[0] % PAGE);
		if (!page || bpf_call("copy_from_kernel", (u64)page, words, &ignored) || words[0])
			return false;
		memcpy((char *)to + done, page, part);
	}
	return true;
}

static const char *read_build_id(struct arena *arena, const char *path)
{
	STRBUF(notes);

	return file_read(path, &notes, MIB) ? NULL : build_id_in_notes(strbuf_bytes(&notes), arena);
}

/* The kernel keeps no size for the names, so the last may be read beyond its end. */
static void read_symbols(struct kernel_module *module, const u64 facts[CALL_WORDS])
{
	u32 count = MIN(facts[MODULE_N_SYMBOLS], MAX_SYMBOLS);
	u64 last_name = 0;
	char *names;

	module->by_name = (struct table){};
	module->symbols.v = arena_array(&module->arena, Elf64_Sym, count);
	module->symbols.n = count;
	kernel_read(module->symbols.v, facts[MODULE_SYMBOLS], count * sizeof(Elf64_Sym));
	vec_each_ref(symbol, &module->symbols) {
		if (symbol->st_name > MAX_NAMES)
			*symbol = (Elf64_Sym){};
		last_name = MAX(last_name, symbol->st_name);
	}
	module->names = names = arena_array(&module->arena, char, last_name + MAX_NAME + 1);
	kernel_read(names, facts[MODULE_NAMES], last_name + MAX_NAME);
	vec_each_ref(symbol, &module->symbols)
		if (symbol->st_shndx != SHN_UNDEF &&
		    !table_get(&module->by_name, names + symbol->st_name))
			table_set(&module->arena, &module->by_name, names + symbol->st_name,
				  symbol);
}

/* A module changes its table as it goes live, so what was read meanwhile is read again. */
int kernel_module_read(struct kernel_module *module)
{
	u64 facts[CALL_WORDS] = {}, before[CALL_WORDS];
	struct failure why;

	module->build_id = read_build_id(&module->arena,
					 arena_printf(&module->arena,
						      "/sys/module/%s/notes/.note.gnu.build-id",
						      module->watch->name));
	for (;;) {
		memcpy(before, facts, sizeof(facts));
		if (bpf_call("describe_module", (u64)module->watch, facts, &why))
			return source_fail_with(NULL, &why);
		module->stage = facts[MODULE_STAGE];
		if (module->stage == MODULE_IS_ABSENT || !memcmp(before, facts, sizeof(facts)))
			return 0;
		read_symbols(module, facts);
	}
}

void kernel_module_deinit(struct kernel_module *module)
{
	arena_deinit(&module->arena);
}

bool kernel_module_has_gone(const struct kernel_module *module)
{
	u64 facts[CALL_WORDS] = {};
	struct failure ignored;

	return bpf_call("describe_module", (u64)module->watch, facts, &ignored) ||
	       facts[MODULE_STAGE] == MODULE_IS_ABSENT ||
	       load_acquire(&module->watch->n_loads) != module->load;
}

/* "NAME NUMBER" stands for the lowest of that name in the section of that number. */
u64 module_symbol(const struct kernel_module *module, const char *name)
{
	const Elf64_Sym *found = table_get(&module->by_name, name);
	size_t length = strcspn(name, " ");

	if (!name[length])
		return found ? found->st_value : 0;
	vec_each_ref(symbol, &module->symbols) {
		const char *own = module->names + symbol->st_name;

		if (symbol->st_shndx == strtoul(name + length, NULL, 10) &&
		    !strncmp(own, name, length) && !own[length] &&
		    (!found || symbol->st_value < found->st_value))
			found = symbol;
	}
	return found ? found->st_value : 0;
}

bool module_has_symbol_at(const struct kernel_module *module, u64 address)
{
	vec_each(symbol, &module->symbols)
		if (symbol.st_value == address)
			return true;
	return false;
}

const Elf64_Sym *module_function_at(const struct kernel_module *module, u64 address)
{
	vec_each_ref(symbol, &module->symbols)
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    address - symbol->st_value < symbol->st_size)
			return symbol;
	return NULL;
}

bool module_may_end_at(const struct kernel_module *module, u64 address)
{
	u64 end = address + 1;

	vec_each(symbol, &module->symbols)
		if (address - symbol.st_value < symbol.st_size)
			end = MAX(end, symbol.st_value + symbol.st_size);
	vec_each(symbol, &module->symbols)
		if (symbol.st_value >= end && symbol.st_value < ROUND_UP(end, PAGE) &&
		    module->names[symbol.st_name])
			return false;
	return end % PAGE && !kernel_read(&(u8){ 0 }, ROUND_UP(end, PAGE), 1);
}

bool site_is_in(const struct sonde_site *site, const struct kernel_module *module)
{
	return streq(site_text(site->object), module ? module->watch->name : "");
}

static const char *kernel_build_id(void)
{
	static const char *id;
	BPF_LOCKED;

	id = id ?: read_build_id(&bpf_arena, "/sys/kernel/notes");
	return id;
}

bool is_of_other_build(const struct sonde_site *site, const struct kernel_module *module)
{
	const char *id = module ? module->build_id : kernel_build_id();

	return id && site_text(site->build_id)[0] && strcasecmp(id, site_text(site->build_id));
}

int group_refuse_build(struct site_groups *groups, struct site_group *group)
{
	const char *module = site_text(group_site(group)->object);

	return group_refuse(groups, group,
			    "the running %s%s is another build than the script was compiled for",
			    module[0] ? "module " : "kernel", module);
}
