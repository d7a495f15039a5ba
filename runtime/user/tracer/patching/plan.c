// SPDX-License-Identifier: GPL-2.0
/* The places in a file that are to be patched, for sites and for hooks. */
#include "runtime/user/tracer/tracer.h"

/* The form that every linker gives .eh_frame_hdr: version, and the encodings of its three parts. */
static const u8 usual_index[] = { 1, 0x1b, 0x03, 0x3b };

/* How the unwind rules of a function start. */
struct rules_head {
	u32 size, common;
	s32 start;
	u32 code_size;
};

static const struct {
	const char *symbol;
	enum hook hook;
} hooks[] = {
	{ "_dl_debug_state", HOOK_LINKER },
	{ "_Unwind_RaiseException", HOOK_UNWIND },
	{ "_Unwind_Resume", HOOK_UNWIND },
	{ "_Unwind_Resume_or_Rethrow", HOOK_UNWIND },
	{ "_Unwind_ForcedUnwind", HOOK_UNWIND },
	{ "__cxa_begin_catch", HOOK_CATCH },
	{ "_Unwind_DeleteException", HOOK_DISCARD },
	{ "_Unwind_Backtrace", HOOK_WALK },
	{ "_Unwind_Find_FDE", HOOK_RULES },
	{ "dlopen", HOOK_CALLER },
	{ "dlmopen", HOOK_CALLER },
	{ "dlsym", HOOK_CALLER },
	{ "dlvsym", HOOK_CALLER },
};

static bool any_returns;

void expect_returns(void)
{
	any_returns = true;
}

void add_patch(struct file *file, struct patch patch, const struct sonde_site *site)
{
	if (site)
		vec_push(&tracer.arena, &patch.sites, site);
	vec_push(&tracer.arena, &file->patches, patch);
}

static enum hook hook_for(const char *name)
{
	for (size_t i = 0; (name[0] == '_' || name[0] == 'd') && i < ARRAY_SIZE(hooks); i++)
		if (streq(name, hooks[i].symbol) &&
		    (any_returns || hooks[i].hook == HOOK_LINKER || hooks[i].hook == HOOK_RULES))
			return hooks[i].hook;
	return HOOK_NONE;
}

static void add_function(struct file *file, u64 start, u64 size)
{
	if (is_code(file, start))
		vec_push(&tracer.arena, &file->functions, { start, start + size });
}

static void read_symbols(struct file *file, Elf_Scn *table, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf.elf, header->sh_link, symbol.st_name) ?: "";

		if (streq(name, "runtime.allgptr"))
			file->goroutines = symbol.st_value;
		if (streq(name, "runtime.allglen"))
			file->n_goroutines = symbol.st_value;
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		add_function(file, symbol.st_value, symbol.st_size);
		if (hook_for(name))
			add_patch(file, (struct patch){ symbol.st_value, .hook = hook_for(name) },
				  NULL);
	}
}

static void read_sections(struct file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_file_next(&file->elf, section, &header));) {
		const char *name = elf_file_section_name(&file->elf, &header);

		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			read_symbols(file, section, &header);
		if (streq(name, "__rseq_cs"))
			file->sequences =
				(struct extent){ header.sh_addr, header.sh_addr + header.sh_size };
		file->is_go |= streq(name, ".go.buildinfo");
	}
}

/* A stripped file still has these. */
static void read_unwind_index(struct file *file)
{
	const size_t table = sizeof(usual_index) + 2 * sizeof(u32);
	GElf_Phdr segment;
	const u8 *index;
	s32 row[2];

	if (!elf_file_next_segment(&file->elf, PT_GNU_EH_FRAME, &(int){ 0 }, &segment) ||
	    segment.p_filesz < table)
		return;
	index = file->bytes + segment.p_offset;
	if (memcmp(index, usual_index, sizeof(usual_index)) != 0)
		return;
	for (size_t at = table; at + sizeof(row) <= segment.p_filesz; at += sizeof(row)) {
		struct rules_head head = {};
		size_t size = 0;
		const u8 *rules;

		memcpy(row, index + at, sizeof(row));
		rules = file_bytes(file, segment.p_vaddr + row[1], &size);
		if (rules && size >= sizeof(head))
			memcpy(&head, rules, sizeof(head));
		add_function(file, segment.p_vaddr + row[0], head.code_size);
	}
}

/* The longest of those that start at one address comes last. */
static int compare_functions(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

/* The sites at one address keep the script's order. */
static int compare_patches(const void *left, const void *right)
{
	const struct patch *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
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

		if (!last || last->address != patch.address) {
			file->patches.v[kept++] = patch;
			continue;
		}
		last->hook = last->hook ?: patch.hook;
		last->is_loop_jump |= patch.is_loop_jump;
		if (patch.sites.n)
			vec_push(&tracer.arena, &last->sites, patch.sites.v[0]);
	}
	file->patches.n = kept;
}

/* The translator may know of functions that the file itself does not name. */
static void add_probed_functions(struct file *file)
{
	const u32 count = file->functions.n;

	vec_each_ref(patch, &file->patches) {
		u32 low = COUNT_PASSING(i, count, file->functions.v[i].start <= patch->address);

		if (patch->sites.n && (!low || patch->address >= file->functions.v[low - 1].end) &&
		    !(patch->sites.v[0]->flags & (SONDE_SITE_GUARDS & ~SONDE_SITE_CALLEE)))
			add_function(file, patch->address, 0);
	}
}

void plan_file(struct file *file)
{
	file->is_planned = true;
	read_sections(file);
	read_unwind_index(file);
	vec_sort(&file->functions, compare_functions);
	add_syscall_patches(file);
	if (!file->patches.n)
		return;
	vec_sort(&file->functions, compare_functions);
	add_probed_functions(file);
	vec_sort(&file->functions, compare_functions);
	merge_patches(file);
	chart_code(file);
}

const struct extent *function_before(const struct file *file, u64 address)
{
	u32 low = COUNT_PASSING(i, file->functions.n, file->functions.v[i].start <= address);

	return low ? &file->functions.v[low - 1] : NULL;
}
