// SPDX-License-Identifier: GPL-2.0
/* The kernel as an object. Its symbols and BTF are read once, into a summary in the cache. */
#include "debuginfo/btf/btf.h"
#include "debuginfo/code/code.h"
#include "debuginfo/elf/debug_file.h"
#include "debuginfo/kernel/assembly.h"
#include "debuginfo/kernel/banned_names.h"
#include "debuginfo/kernel/kallsyms.h"
#include "debuginfo/kernel/kernel_compat.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/kernel/trace_events.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/probed.h"
#include "lib/proc.h"
#include "machine/linux/packages.h"

/* Change the number along with anything that goes into the files. */
#define SUMMARY_FORMAT "12"
#define SYMBOLS_FILE "symbols"
#define BUILD_ID_FILE "build-id"
#define HIDDEN_FILE "addresses-hidden"
#define BLACKLIST_FILE "blacklist-known"

#define MAX_LINE_SIZE (1 << 20)

struct summary {
	struct object *object;
	const struct kernel *kernel;
	const char *source; /* an image or a vmlinux, or NULL for what the running kernel shows */
	bool is_running;    /* the source is known to be the very build that runs */
	struct arena arena;
	struct elf_file file;
	struct symtab symtab;
	struct btf_file btf;
};

static const struct {
	const char *start, *end;
	enum symtab_ban_reason ban;
} banned_ranges[] = {
	{ "__noinstr_text_start", "__noinstr_text_end", BAN_NOINSTR },
	{ "__entry_text_start", "__entry_text_end", BAN_ENTRY },
	{ "__kprobes_text_start", "__kprobes_text_end", BAN_BLACKLIST },
	{ "__static_call_text_start", "__static_call_text_end", BAN_THUNK },
	{ "__indirect_thunk_start", "__indirect_thunk_end", BAN_THUNK },
};

static uint64_t address_of(const struct summary *summary, const char *name)
{
	const struct symtab_entry *symbol = symtab_find(&summary->symtab, name);

	return symbol ? symbol->address : 0;
}

/* What the file holds between two symbols. */
static struct bytes between(const struct summary *summary, const char *first, const char *last)
{
	uint64_t start = address_of(summary, first), end = address_of(summary, last);
	struct bytes contents = {};

	if (summary->source && start && start < end)
		contents = elf_file_at(&summary->file, start);
	contents.size = MIN(contents.size, end - start);
	return contents;
}

/* Returns whether the list was to be had. */
static bool ban_kprobe_blacklist(struct summary *summary)
{
	struct bytes blacklist =
		between(summary, "__start_kprobe_blacklist", "__stop_kprobe_blacklist");

	if (!summary->source)
		return ban_blacklisted(&summary->symtab);
	for (size_t i = 0; i < blacklist.size; i += sizeof(uint64_t)) {
		uint64_t address = bytes_number(blacklist, i, sizeof(uint64_t));

		symtab_ban(&summary->symtab, address, address + 1, BAN_BLACKLIST);
	}
	return blacklist.size;
}

static void ban_assembly(struct summary *summary)
{
	const struct btf_file *btf = summary->btf.catalog.n_rows ? &summary->btf : NULL;

	if (summary->source)
		ban_assembly_in_image(&summary->symtab, summary->object->cpu, btf,
				      between(summary, "__start_mcount_loc", "__stop_mcount_loc"));
	else
		ban_assembly_in_running_kernel(&summary->symtab, btf);
}

static void ban_ranges(struct summary *summary)
{
	uint64_t text_end = address_of(summary, "_etext");

	for (size_t i = 0; i < ARRAY_SIZE(banned_ranges); i++) {
		uint64_t start = address_of(summary, banned_ranges[i].start);

		if (start)
			symtab_ban(&summary->symtab, start,
				   address_of(summary, banned_ranges[i].end), banned_ranges[i].ban);
	}
	if (text_end)
		symtab_ban(&summary->symtab, text_end, UINT64_MAX, BAN_INIT);
}

static int save(const char *folder, const char *name, const void *data, size_t size,
		struct failure *why)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	return file_write(path, data, size, 0600) ? fail_errno(why, "cannot write '%s'", path) : 0;
}

static bool read_system_map(struct summary *summary, struct catalog_draft *draft, bool *hidden)
{
	const struct kernel *kernel = summary->kernel;
	autofree char *beside = xasprintf("%.*s/System.map-%s", folder_length(summary->source),
					  summary->source, kernel->release);
	autofree char *built = xasprintf("%s/System.map", kernel->build ?: "/boot");

	return kallsyms_from_text(fopen(beside, "re"), draft, hidden) ||
	       kallsyms_from_text(fopen(built, "re"), draft, hidden);
}

static bool read_running_symbols(struct catalog_draft *draft, bool *hidden)
{
	uint64_t address;
	STRBUF(memory);

	if (!running_shows_addresses() && running_read_memory(&memory, &address) &&
	    kallsyms_from_tables((struct bytes){ memory.data, memory.len }, address, draft))
		return true;
	return kallsyms_from_text(probed_fopen(RUNNING_SYMBOLS), draft, hidden);
}

/* The kernel's own tables come first: they hold just the names that it can look up. */
static bool read_symbols(struct summary *summary, struct catalog_draft *draft, bool *hidden)
{
	GElf_Shdr rodata;

	if (!summary->source)
		return read_running_symbols(draft, hidden);
	return (elf_file_section(&summary->file, ".rodata", &rodata) &&
		kallsyms_from_tables(elf_file_contents(&summary->file, ".rodata"), rodata.sh_addr,
				     draft)) ||
	       kallsyms_from_symtab(&summary->file, draft) ||
	       read_system_map(summary, draft, hidden);
}

static int summarize_symbols(struct summary *summary, const char *folder, struct failure *why)
{
	CATALOG_DRAFT(draft, struct symtab_entry);
	bool hidden = false;

	if (!read_symbols(summary, &draft, &hidden)) {
		failure_set(why, "cannot find the kernel's symbols in '%s'",
			    summary->source ?: RUNNING_SYMBOLS);
		return remedy(why, "probing a kernel needs one that is built with CONFIG_KALLSYMS");
	}
	symtab_finish(&draft, &summary->arena, &summary->symtab);
	classify_kernel_variables(&summary->symtab);
	symtab_set_sizes(&summary->symtab);
	symtab_mark_exports(&summary->symtab);
	if (summary->source)
		mark_possible_loops(&summary->symtab, &summary->file);
	ban_assembly(summary);
	ban_by_name(&summary->symtab, summary->object->cpu);
	if (ban_kprobe_blacklist(summary) && save(folder, BLACKLIST_FILE, "", 0, why))
		return -1;
	ban_ranges(summary);
	if (hidden && save(folder, HIDDEN_FILE, "", 0, why))
		return -1;
	return catalog_save(&summary->symtab.catalog, folder, SYMBOLS_FILE, why);
}

static int note_btf_problem(const char *folder, const char *problem, struct failure *why)
{
	return save(folder, BTF_PROBLEM_FILE, problem, strlen(problem), why);
}

/* Functions can be probed without BTF, so a kernel that has none is no failure. */
static int summarize_btf(struct summary *summary, const char *folder, struct failure *why)
{
	struct bytes data = {};

	if (summary->source)
		data = elf_file_contents(&summary->file, ".BTF");
	if (data.size)
		data.data = arena_memdup(&summary->arena, data.data, data.size);
	else if (summary->is_running)
		data = running_btf(&summary->arena, NULL);
	if (!data.size && !summary->source && !probed_is_folder("/sys/kernel"))
		return note_btf_problem(folder, "the kernel's BTF is out of reach without /sys",
					why);
	if (!data.size)
		return note_btf_problem(folder, "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)",
					why);
	summary->btf.object = summary->object;
	if (btf_parse(&summary->btf, data, &summary->arena, why))
		return note_btf_problem(folder, why->cause, why);
	return save(folder, BTF_DATA_FILE, data.data, data.size, why) ?:
		       catalog_save(&summary->btf.catalog, folder, BTF_CATALOG_FILE, why);
}

static int summarize_events(struct summary *summary, const char *folder, struct failure *why)
{
	STRBUF(lines);

	trace_events_list(&summary->file, NULL,
			  between(summary, "__start_ftrace_events", "__stop_ftrace_events"),
			  &lines);
	return lines.len ? save(folder, TRACE_EVENTS_FILE, lines.data, lines.len, why) : 0;
}

static int write_summary(struct summary *summary, const char *folder, struct failure *why)
{
	const char *build_id = summary->object->build_id;

	log_verbose(1, "reading the kernel's symbols and types from %s",
		    summary->source ?: "/proc and /sys");
	if (summary->source) {
		if (binary_open(&summary->file, summary->source, 0, why) ||
		    binary_check_cpu(&summary->file, summary->object->cpu, why))
			return -1;
		build_id = elf_file_build_id(&summary->file, &summary->arena);
	}
	summary->is_running = !summary->source || (build_id && summary->object->build_id &&
						   streq(build_id, summary->object->build_id));
	if (build_id && save(folder, BUILD_ID_FILE, build_id, strlen(build_id), why))
		return -1;
	if (summarize_btf(summary, folder, why) || summarize_symbols(summary, folder, why))
		return -1;
	return summarize_events(summary, folder, why);
}

static int fill_summary(const char *folder, void *context, struct failure *why)
{
	struct summary *summary = context;
	int status = write_summary(summary, folder, why);

	elf_file_close(&summary->file);
	arena_deinit(&summary->arena);
	return status;
}

static const char *read_line(struct arena *arena, const char *folder, const char *name)
{
	autofree char *path = xasprintf("%s/%s", folder, name);
	STRBUF(text);

	return file_read(path, &text, MAX_LINE_SIZE) ? NULL : strbuf_copy(&text, arena);
}

/* Addresses change with each boot, and what the kernel shows depends on who asks from where. */
static void add_running_to_key(struct arena *arena, struct cache_key *key)
{
	bool addresses = running_shows_addresses();
	const bool shown[] = { addresses, !addresses && running_has_memory(), running_has_tracefs(),
			       probed_exists(RUNNING_BTF_FOLDER "/vmlinux") };

	cache_key_add_string(key, boot_id(arena));
	cache_key_add(key, shown, sizeof(shown));
}

static int load_summary(struct object *object, const char *source, struct failure *why)
{
	struct object_data *data = object->data;
	struct summary summary = { .object = object,
				   .kernel = data->debuginfo->kernel,
				   .source = source };
	struct cache_key *key = cache_key_create(data->arena, "symbols");
	const char *build_id;

	cache_key_add_string(key, SUMMARY_FORMAT);
	if (source)
		cache_key_add_file(key, source);
	else
		add_running_to_key(data->arena, key);
	data->summary = cache_get(key, fill_summary, &summary, why);
	if (!data->summary)
		return -1;
	build_id = read_line(data->arena, data->summary, BUILD_ID_FILE);
	if (source && object->build_id && !streq(build_id ?: "", object->build_id))
		return fail(why, "'%s' is not the kernel that is running", source);
	if (source)
		object->build_id = build_id;
	data->image = source;
	data->addresses_hidden = read_line(data->arena, data->summary, HIDDEN_FILE) != NULL;
	if (catalog_load(data->debuginfo, data->summary, SYMBOLS_FILE, &data->symtab.catalog, why))
		return -1;
	object->knows_blacklist = read_line(data->arena, data->summary, BLACKLIST_FILE) != NULL;
	return 0;
}

/* A vmlinux comes before /proc/kallsyms, whose addresses would not be those of its DWARF. */
static int load_kernel(struct object *object, const struct kernel *kernel, struct failure *why)
{
	const struct elf_file *vmlinux;
	const char *image;

	if (kernel_check_release(kernel, why))
		return -1;
	if (kernel->running)
		object->build_id = running_build_id(object->data->arena, NULL);
	/* Without a build id, nothing shows that a file on disk is the kernel that runs. */
	if (kernel->running && !object->build_id) {
		object->data->debug_file_sought = true;
		return load_summary(object, NULL, why);
	}
	image = kernel->image ? probed_copy(object->data->arena, kernel->image) : NULL;
	if (image && !load_summary(object, image, why))
		return 0;
	if (image)
		log_verbose(1, "%s", why->cause);
	vmlinux = object_debug_file(object);
	if (vmlinux)
		return load_summary(object, vmlinux->path, why);
	if (kernel->running)
		return load_summary(object, NULL, why);
	if (kernel->image)
		return -1;
	failure_set(why, "kernel %s has no image here to read its symbols from", kernel->release);
	return remedy(why, "install %s",
		      package_name(object->data->arena, "linux-image-%s", kernel->release));
}

struct object *debuginfo_kernel(struct debuginfo *debuginfo, struct failure *why)
{
	struct object *object = debuginfo->kernel_object;

	if (object)
		return object;
	if (!debuginfo->kernel) {
		failure_set(why, "this run has no kernel to look into");
		return NULL;
	}
	object = object_create(debuginfo, OBJECT_KERNEL, "kernel", debuginfo->kernel->cpu);
	if (load_kernel(object, debuginfo->kernel, why))
		return NULL;
	debuginfo->kernel_is_by_clang =
		*kernel_config(debuginfo->arena, debuginfo->kernel, "CONFIG_CC_IS_CLANG");
	/* Link-time optimisation leaves neither code nor BTF in the order of the files. */
	debuginfo->btf_mixes_namesakes =
		!debuginfo->kernel_is_by_clang &&
		strtol(kernel_config(debuginfo->arena, debuginfo->kernel, "CONFIG_PAHOLE_VERSION"),
		       NULL, 10) < 125;
	debuginfo->kernel_object = object;
	return object;
}
