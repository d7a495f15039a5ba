// SPDX-License-Identifier: GPL-2.0
/* The kernel as an object. Its symbols and BTF are digested once, into the cache. */
#include "debuginfo/assembly.h"
#include "debuginfo/barred_names.h"
#include "debuginfo/btf.h"
#include "debuginfo/code.h"
#include "debuginfo/debug_file.h"
#include "debuginfo/kallsyms.h"
#include "debuginfo/kernel_compat.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/running.h"
#include "debuginfo/trace_events.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/packages.h"
#include "lib/proc.h"
#include "lib/log.h"

/* Change the number along with anything that goes into the files. */
#define DIGEST_FORMAT "11"
#define SYMBOLS_FILE "symbols"
#define BUILD_ID_FILE "build-id"
#define HIDDEN_FILE "addresses-hidden"
#define BLACKLIST_FILE "blacklist-known"

#define MAX_LINE_SIZE (1 << 20)

struct digest {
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
	enum symtab_barrier barrier;
} barred_ranges[] = {
	{ "__noinstr_text_start", "__noinstr_text_end", BARRIER_NOINSTR },
	{ "__entry_text_start", "__entry_text_end", BARRIER_ENTRY },
	{ "__kprobes_text_start", "__kprobes_text_end", BARRIER_BLACKLIST },
	{ "__static_call_text_start", "__static_call_text_end", BARRIER_THUNK },
	{ "__indirect_thunk_start", "__indirect_thunk_end", BARRIER_THUNK },
};

static uint64_t address_of(const struct digest *digest, const char *name)
{
	const struct symtab_entry *symbol = symtab_find(&digest->symtab, name);

	return symbol ? symbol->address : 0;
}

/* What the file holds between two symbols. */
static struct bytes between(const struct digest *digest, const char *first, const char *last)
{
	uint64_t start = address_of(digest, first), end = address_of(digest, last);
	struct bytes contents = {};

	if (digest->source && start && start < end)
		contents = elf_file_at(&digest->file, start);
	contents.size = MIN(contents.size, end - start);
	return contents;
}

/* Returns whether the list was to be had. */
static bool bar_kprobe_blacklist(struct digest *digest)
{
	struct bytes blacklist =
		between(digest, "__start_kprobe_blacklist", "__stop_kprobe_blacklist");

	if (!digest->source)
		return bar_blacklisted(&digest->symtab);
	for (size_t i = 0; i < blacklist.size; i += sizeof(uint64_t)) {
		uint64_t address = bytes_number(blacklist, i, sizeof(uint64_t));

		symtab_bar(&digest->symtab, address, address + 1, BARRIER_BLACKLIST);
	}
	return blacklist.size;
}

static void bar_assembly(struct digest *digest)
{
	const struct btf_file *btf = digest->btf.catalog.n_rows ? &digest->btf : NULL;

	if (digest->source)
		bar_assembly_in_image(&digest->symtab, btf,
				      between(digest, "__start_mcount_loc", "__stop_mcount_loc"));
	else
		bar_assembly_in_running_kernel(&digest->symtab, btf);
}

static void bar_ranges(struct digest *digest)
{
	uint64_t text_end = address_of(digest, "_etext");

	for (size_t i = 0; i < ARRAY_SIZE(barred_ranges); i++) {
		uint64_t start = address_of(digest, barred_ranges[i].start);

		if (start)
			symtab_bar(&digest->symtab, start, address_of(digest, barred_ranges[i].end),
				   barred_ranges[i].barrier);
	}
	if (text_end)
		symtab_bar(&digest->symtab, text_end, UINT64_MAX, BARRIER_INIT);
}

static int save(const char *folder, const char *name, const void *data, size_t size,
		struct failure *why)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	return file_write(path, data, size, 0600) ? fail_errno(why, "cannot write '%s'", path) : 0;
}

static bool read_system_map(struct digest *digest, struct catalog_draft *draft, bool *hidden)
{
	const struct kernel *kernel = digest->kernel;
	autofree char *beside = xasprintf("%.*s/System.map-%s", folder_length(digest->source),
					  digest->source, kernel->release);
	autofree char *built = xasprintf("%s/System.map", kernel->build ?: "/boot");

	return kallsyms_from_text(beside, draft, hidden) ||
	       kallsyms_from_text(built, draft, hidden);
}

static bool read_running_symbols(struct catalog_draft *draft, bool *hidden)
{
	uint64_t address;
	STRBUF(memory);

	if (!running_shows_addresses() && running_read_memory(&memory, &address) &&
	    kallsyms_from_tables((struct bytes){ memory.data, memory.len }, address, draft))
		return true;
	return kallsyms_from_text(RUNNING_SYMBOLS, draft, hidden);
}

/* The kernel's own tables come first: they hold just the names that it can look up. */
static bool read_symbols(struct digest *digest, struct catalog_draft *draft, bool *hidden)
{
	GElf_Shdr rodata;

	if (!digest->source)
		return read_running_symbols(draft, hidden);
	return (elf_file_section(&digest->file, ".rodata", &rodata) &&
		kallsyms_from_tables(elf_file_contents(&digest->file, ".rodata"), rodata.sh_addr,
				     draft)) ||
	       kallsyms_from_symtab(&digest->file, draft) || read_system_map(digest, draft, hidden);
}

static int digest_symbols(struct digest *digest, const char *folder, struct failure *why)
{
	CATALOG_DRAFT(draft, struct symtab_entry);
	bool hidden = false;

	if (!read_symbols(digest, &draft, &hidden)) {
		failure_set(why, "cannot find the kernel's symbols in '%s'",
			    digest->source ?: RUNNING_SYMBOLS);
		return remedy(why, "probing a kernel needs one that is built with CONFIG_KALLSYMS");
	}
	symtab_finish(&draft, &digest->arena, &digest->symtab);
	classify_kernel_variables(&digest->symtab);
	symtab_set_sizes(&digest->symtab);
	symtab_mark_exports(&digest->symtab);
	if (digest->source)
		mark_possible_loops(&digest->symtab, &digest->file);
	bar_assembly(digest);
	bar_by_name(&digest->symtab);
	if (bar_kprobe_blacklist(digest) && save(folder, BLACKLIST_FILE, "", 0, why))
		return -1;
	bar_ranges(digest);
	if (hidden && save(folder, HIDDEN_FILE, "", 0, why))
		return -1;
	return catalog_save(&digest->symtab.catalog, folder, SYMBOLS_FILE, why);
}

static int note_btf_problem(const char *folder, const char *problem, struct failure *why)
{
	return save(folder, BTF_PROBLEM_FILE, problem, strlen(problem), why);
}

/* Functions can be probed without BTF, so a kernel that has none is no failure. */
static int digest_btf(struct digest *digest, const char *folder, struct failure *why)
{
	struct bytes data = {};

	if (digest->source)
		data = elf_file_contents(&digest->file, ".BTF");
	if (data.size)
		data.data = arena_memdup(&digest->arena, data.data, data.size);
	else if (digest->is_running)
		data = running_btf(&digest->arena, NULL);
	if (!data.size && !digest->source && !is_folder("/sys/kernel"))
		return note_btf_problem(folder, "the kernel's BTF is out of reach without /sys",
					why);
	if (!data.size)
		return note_btf_problem(folder, "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)",
					why);
	digest->btf.object = digest->object;
	if (btf_parse(&digest->btf, data, &digest->arena, why))
		return note_btf_problem(folder, why->cause, why);
	return save(folder, BTF_DATA_FILE, data.data, data.size, why) ?:
		       catalog_save(&digest->btf.catalog, folder, BTF_CATALOG_FILE, why);
}

static int digest_events(struct digest *digest, const char *folder, struct failure *why)
{
	STRBUF(lines);

	trace_events_list(&digest->file, NULL,
			  between(digest, "__start_ftrace_events", "__stop_ftrace_events"), &lines);
	return lines.len ? save(folder, TRACE_EVENTS_FILE, lines.data, lines.len, why) : 0;
}

static int write_digest(struct digest *digest, const char *folder, struct failure *why)
{
	const char *build_id = digest->object->build_id;

	log_verbose(1, "reading the kernel's symbols and types from %s",
		    digest->source ?: "/proc and /sys");
	if (digest->source) {
		if (elf_file_open(&digest->file, digest->source, why))
			return -1;
		build_id = elf_file_build_id(&digest->file, &digest->arena);
	}
	digest->is_running = !digest->source || (build_id && digest->object->build_id &&
						 streq(build_id, digest->object->build_id));
	if (build_id && save(folder, BUILD_ID_FILE, build_id, strlen(build_id), why))
		return -1;
	if (digest_btf(digest, folder, why) || digest_symbols(digest, folder, why))
		return -1;
	return digest_events(digest, folder, why);
}

static int fill_digest(const char *folder, void *context, struct failure *why)
{
	struct digest *digest = context;
	int status = write_digest(digest, folder, why);

	elf_file_close(&digest->file);
	arena_deinit(&digest->arena);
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
			       file_exists(RUNNING_BTF_FOLDER "/vmlinux") };

	cache_key_add_string(key, boot_id(arena));
	cache_key_add(key, shown, sizeof(shown));
}

static int load_digest(struct object *object, const char *source, struct failure *why)
{
	struct object_data *data = object->data;
	struct digest digest = { .object = object,
				 .kernel = data->debuginfo->kernel,
				 .source = source };
	struct cache_key *key = cache_key_create(data->arena, "symbols");
	const char *build_id;

	cache_key_add_string(key, DIGEST_FORMAT);
	if (source)
		cache_key_add_file(key, source);
	else
		add_running_to_key(data->arena, key);
	data->digest = cache_get(key, fill_digest, &digest, why);
	if (!data->digest)
		return -1;
	build_id = read_line(data->arena, data->digest, BUILD_ID_FILE);
	if (source && object->build_id && !streq(build_id ?: "", object->build_id))
		return fail(why, "'%s' is not the kernel that is running", source);
	if (source)
		object->build_id = build_id;
	data->image = source;
	data->addresses_hidden = read_line(data->arena, data->digest, HIDDEN_FILE) != NULL;
	if (catalog_load(data->debuginfo, data->digest, SYMBOLS_FILE, &data->symtab.catalog, why))
		return -1;
	object->knows_blacklist = read_line(data->arena, data->digest, BLACKLIST_FILE) != NULL;
	return 0;
}

/* A vmlinux comes before /proc/kallsyms, whose addresses would not be those of its DWARF. */
static int load_kernel(struct object *object, const struct kernel *kernel, struct failure *why)
{
	const struct elf_file *vmlinux;

	if (kernel_check_release(kernel, why))
		return -1;
	if (kernel->running)
		object->build_id = running_build_id(object->data->arena, NULL);
	/* Without a build id, nothing shows that a file on disk is the kernel that runs. */
	if (kernel->running && !object->build_id) {
		object->data->debug_file_sought = true;
		return load_digest(object, NULL, why);
	}
	if (kernel->image && !load_digest(object, kernel->image, why))
		return 0;
	if (kernel->image)
		log_verbose(1, "%s", why->cause);
	vmlinux = object_debug_file(object);
	if (vmlinux)
		return load_digest(object, vmlinux->path, why);
	if (kernel->running)
		return load_digest(object, NULL, why);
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
	object = object_create(debuginfo, OBJECT_KERNEL, "kernel");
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
