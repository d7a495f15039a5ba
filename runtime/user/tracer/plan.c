// SPDX-License-Identifier: GPL-2.0
/* The places in a file that are to be patched, for sites and for hooks. */
#include "runtime/user/tracer/tracer.h"

/* The form that every linker gives .eh_frame_hdr: version, and the encodings of its three parts. */
static const u8 usual_index[] = { 1, 0x1b, 0x03, 0x3b };

static const struct {
	const char *symbol;
	enum hook hook;
} hooks[] = {
	{ "_dl_debug_state", HOOK_LINKER },	   { "_Unwind_RaiseException", HOOK_UNWIND },
	{ "_Unwind_Resume", HOOK_UNWIND },	   { "_Unwind_Resume_or_Rethrow", HOOK_UNWIND },
	{ "_Unwind_ForcedUnwind", HOOK_UNWIND },   { "__cxa_begin_catch", HOOK_CATCH },
	{ "_Unwind_DeleteException", HOOK_CATCH }, { "_Unwind_Backtrace", HOOK_WALK },
	{ "_Unwind_GetIP", HOOK_FRAME },	   { "_Unwind_GetIPInfo", HOOK_FRAME },
};

static bool any_returns;

void expect_returns(void)
{
	any_returns = true;
}

void add_patch(struct file *file, u64 address, enum hook hook, const struct sonde_site *site)
{
	struct patch patch = { .address = address, .hook = hook };

	if (site)
		vec_push(&tracer.arena, &patch.sites, site);
	vec_push(&tracer.arena, &file->patches, patch);
}

static enum hook hook_for(const char *name)
{
	for (size_t i = 0; name[0] == '_' && i < ARRAY_SIZE(hooks); i++)
		if (streq(name, hooks[i].symbol) && (any_returns || hooks[i].hook == HOOK_LINKER))
			return hooks[i].hook;
	return HOOK_NONE;
}

/* Returns whether the unwinder is named, as one of the file's own functions or another's. */
static bool read_symbols(struct file *file, Elf_Scn *table, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(table, NULL);
	bool names_unwinder = false;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header->sh_link, symbol.st_name) ?: "";

		names_unwinder |= starts_with(name, "_Unwind_") || strstr(name, "_personality_");
		if (streq(name, "runtime.allgptr"))
			file->goroutines = symbol.st_value;
		if (streq(name, "runtime.allglen"))
			file->n_goroutines = symbol.st_value;
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		vec_push(&tracer.arena, &file->functions, symbol.st_value);
		if (hook_for(name))
			add_patch(file, symbol.st_value, hook_for(name), NULL);
	}
	return names_unwinder;
}

/* Returns whether exceptions may pass through an unwinder that cannot be hooked. */
static bool read_sections(struct file *file)
{
	bool has_handlers = false, names_unwinder = false;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			names_unwinder |= read_symbols(file, section, &header);
		has_handlers |= streq(elf_strptr(file->elf, names, header.sh_name) ?: "",
				      ".gcc_except_table");
	}
	return has_handlers && !names_unwinder && !strstr(basename(file->path), "libc.so");
}

/* A stripped file still has these. */
static void read_unwind_index(struct file *file)
{
	const size_t table = sizeof(usual_index) + 2 * sizeof(u32);
	GElf_Phdr segment;
	const u8 *index;
	s32 row[2];

	if (!find_segment(file, PT_GNU_EH_FRAME, &(int){ 0 }, &segment) || segment.p_filesz < table)
		return;
	index = file->bytes + segment.p_offset;
	if (memcmp(index, usual_index, sizeof(usual_index)) != 0)
		return;
	for (size_t at = table; at + sizeof(row) <= segment.p_filesz; at += sizeof(row)) {
		memcpy(row, index + at, sizeof(row));
		vec_push(&tracer.arena, &file->functions, segment.p_vaddr + row[0]);
	}
}

int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* The sites at one address keep the script's order. */
static int compare_patches(const void *left, const void *right)
{
	const struct patch *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->is_for_loop != b->is_for_loop)
		return COMPARE(a->is_for_loop, b->is_for_loop);
	if (!a->sites.n || !b->sites.n)
		return COMPARE(a->sites.n, b->sites.n);
	return COMPARE(a->sites.v[0], b->sites.v[0]);
}

static void merge_patches(struct file *file)
{
	u32 kept = 0;

	vec_sort(&file->patches, compare_patches);
	vec_each(patch, &file->patches) {
		struct patch *last = kept ? &file->patches.v[kept - 1] : NULL;

		if (!last || last->address != patch.address)
			file->patches.v[kept++] = patch;
		else if (patch.sites.n)
			vec_push(&tracer.arena, &last->sites, patch.sites.v[0]);
	}
	file->patches.n = kept;
}

static bool has_return_site(const struct patch *patch)
{
	vec_each(site, &patch->sites)
		if (site->flags & SONDE_SITE_RETURN)
			return true;
	return false;
}

static void add_loop_patches(struct file *file)
{
	vec_sort(&file->loop_jumps, compare_addresses);
	vec_each(address, &file->loop_jumps)
		vec_push(&tracer.arena, &file->patches,
			 { .address = address, .is_for_loop = true });
}

/* A trap on each pass would slow a loop down ten thousand times. */
static void spare_loops_their_traps(struct file *file, const u8 *landings)
{
	for (u32 i = 0, count = file->patches.n; i < count; i++) {
		struct patch *patch = &file->patches.v[i], earlier;

		if (patch->is_for_loop && patch->no_jump &&
		    plan_earlier_patch(file, landings, i ? patch - 1 : NULL, patch, &earlier))
			vec_push(&tracer.arena, &file->patches, earlier);
	}
	vec_sort(&file->patches, compare_patches);
}

void plan_file(struct file *file)
{
	bool hides_unwinder = read_sections(file);
	autofree u8 *landings = NULL;

	file->is_planned = true;
	if (!file->patches.n)
		return;
	read_unwind_index(file);
	vec_sort(&file->functions, compare_addresses);
	add_loop_patches(file);
	merge_patches(file);
	landings = find_landings(file);
	vec_each_ref(patch, &file->patches) {
		plan_patch(file, landings, patch);
		if (hides_unwinder && has_return_site(patch))
			patch->no_patch = "the file has an unwinder of its own without symbols, "
					  "which could not pass a probed return";
	}
	spare_loops_their_traps(file, landings);
}

u64 function_before(const struct file *file, u64 address)
{
	u32 low = COUNT_PASSING(i, file->functions.n, file->functions.v[i] <= address);

	return low ? file->functions.v[low - 1] : address;
}

u64 next_function(const struct file *file, u64 address)
{
	u32 low = COUNT_PASSING(i, file->functions.n, file->functions.v[i] <= address);

	return low < file->functions.n ? MIN(file->functions.v[low], file->code_end) :
					 file->code_end;
}
