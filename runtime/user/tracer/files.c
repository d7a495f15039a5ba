// SPDX-License-Identifier: GPL-2.0
/* The files that traced processes map, and the places in them that are to be patched. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/table.h"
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

static VEC(struct file *) files;
static struct table by_mapping; /* by the device and inode that a mapping shows */
static struct file uninteresting;
static bool any_returns;

struct file_id file_id_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? (struct file_id){} :
				     (struct file_id){ status.st_dev, status.st_ino };
}

const u8 *file_bytes(const struct file *file, u64 address, size_t *available)
{
	vec_each_ref(segment, &file->segments) {
		u64 into = address - segment->p_vaddr;

		if (into >= segment->p_filesz)
			continue;
		*available = segment->p_filesz - into;
		return file->bytes + segment->p_offset + into;
	}
	return NULL;
}

u64 file_address(const struct file *file, u64 offset)
{
	vec_each_ref(segment, &file->segments)
		if (offset - segment->p_offset < segment->p_filesz)
			return segment->p_vaddr + offset - segment->p_offset;
	return 0;
}

static bool find_segment(const struct file *file, u32 type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(file->elf, (*index)++, segment))
		if (segment->p_type == type && segment->p_offset <= file->size &&
		    segment->p_filesz <= file->size - segment->p_offset)
			return true;
	return false;
}

static struct file *open_file(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct file *file = arena_new(&tracer.arena, struct file);
	GElf_Phdr segment;

	file->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!file->elf)
		return NULL;
	file->id = file_id_of(path);
	file->path = arena_strdup(&tracer.arena, path);
	file->bytes = (const u8 *)elf_rawfile(file->elf, &file->size);
	file->start = file->code_start = U64_MAX;
	for (int i = 0; find_segment(file, PT_LOAD, &i, &segment);) {
		vec_push(&tracer.arena, &file->segments, segment);
		file->start = MIN(file->start, segment.p_vaddr);
		file->end = MAX(file->end, segment.p_vaddr + segment.p_memsz);
		if (!(segment.p_flags & PF_X))
			continue;
		file->code_start = MIN(file->code_start, segment.p_vaddr);
		file->code_end = MAX(file->code_end, segment.p_vaddr + segment.p_filesz);
	}
	elf_cntl(file->elf, ELF_C_FDDONE);
	errno = ENOEXEC;
	return file->code_end && file->code_end - file->code_start < 2 * MAX_REACH ? file : NULL;
}

static bool has_build_id(const struct file *file, const char *wanted)
{
	GElf_Phdr segment;
	STRBUF(id);

	for (int i = 0; !id.len && find_segment(file, PT_NOTE, &i, &segment);) {
		Elf_Data *data =
			elf_getdata_rawchunk(file->elf, (s64)segment.p_offset, segment.p_filesz,
					     segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
		size_t at = 0, name, contents;
		GElf_Nhdr note;

		while (data && !id.len && (at = gelf_getnote(data, at, &note, &name, &contents)))
			for (u32 n = 0; note.n_type == NT_GNU_BUILD_ID && n < note.n_descsz &&
					note.n_namesz == sizeof(ELF_NOTE_GNU);
			     n++)
				strbuf_addf(&id, "%02x", ((const u8 *)data->d_buf)[contents + n]);
	}
	return !*wanted || streq(strbuf_str(&id), wanted);
}

static struct file *get_file(struct table *by_path, const struct sonde_site *site)
{
	const char *path = text_of(site->object);
	struct file *file = table_get(by_path, path);
	struct file_id id;

	if (file)
		return file;
	id = file_id_of(path);
	vec_each(other, &files)
		if (other->id.device == id.device && other->id.inode == id.inode)
			return other;
	file = open_file(path);
	if (!file) {
		tell(NEWS_ERROR, site, "cannot open %s: %s", path, strerror(errno));
	} else if (!has_build_id(file, text_of(site->build_id))) {
		tell(NEWS_ERROR, site, "%s has changed since the script was compiled", path);
		return NULL;
	} else {
		table_set(&tracer.arena, by_path, path, file);
		vec_push(&tracer.arena, &files, file);
	}
	return file;
}

static void add_patch(struct file *file, u64 address, enum hook hook, const struct sonde_site *site)
{
	struct patch patch = { .address = address, .hook = hook };

	if (site)
		vec_push(&tracer.arena, &patch.sites, site);
	vec_push(&tracer.arena, &file->patches, patch);
}

int open_probed_files(void)
{
	struct table by_path = {};

	elf_version(EV_CURRENT);
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++) {
		bool is_anchor = site->source == SONDE_SOURCE_ANCHOR;
		struct file *file;

		/* The hooks do the work of guards, in whichever file has an unwinder. */
		if ((site->source != SONDE_SOURCE_UPROBE && !is_anchor) ||
		    site->flags & SONDE_SITE_GUARDS)
			continue;
		file = get_file(&by_path, site);
		if (!file)
			return -1;
		if (is_anchor)
			vec_push(&tracer.arena, &file->anchors, site);
		else
			add_patch(file, file_address(file, site->offset), HOOK_NONE, site);
		any_returns |= site->flags & SONDE_SITE_RETURN;
	}
	return 0;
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

static void plan_file(struct file *file)
{
	bool hides_unwinder = read_sections(file);
	autofree u8 *landings = NULL;

	if (!file->patches.n)
		return;
	read_unwind_index(file);
	vec_sort(&file->functions, compare_addresses);
	merge_patches(file);
	landings = find_landings(file);
	vec_each_ref(patch, &file->patches) {
		plan_patch(file, landings, patch);
		if (hides_unwinder && has_return_site(patch))
			patch->no_patch = "the file has an unwinder of its own without symbols, "
					  "which could not pass a probed return";
	}
}

/* On an overlay or a subvolume, a mapping shows another device than stat() does. */
static bool is_mapped_as(const struct file *file, const struct mapping *mapping, const char *path)
{
	struct file_id seen = file_id_of(path);

	if (file->id.inode == seen.inode && file->id.device == seen.device)
		return true;
	return file->id.inode == mapping->id.inode &&
	       (file->id.device == mapping->id.device || !seen.inode);
}

const struct file *file_of_mapping(pid_t tid, const struct mapping *mapping)
{
	autofree char *key = xasprintf("%llx %llx", mapping->id.device, mapping->id.inode);
	autofree char *path = xasprintf("/proc/%d/root%s", tid, mapping->path);
	struct file *file = table_get(&by_mapping, key);

	if (!file) {
		vec_each(probed, &files)
			if (is_mapped_as(probed, mapping, path))
				file = probed;
		file = file ?: open_file(path);
		if (file && !file->functions.n)
			plan_file(file);
		if (!file || (!file->patches.n && !file->anchors.n))
			file = &uninteresting;
		table_set(&tracer.arena, &by_mapping, arena_strdup(&tracer.arena, key), file);
	}
	return file == &uninteresting ? NULL : file;
}

u64 next_function(const struct file *file, u64 address)
{
	u32 low = COUNT_PASSING(i, file->functions.n, file->functions.v[i] <= address);

	return low < file->functions.n ? MIN(file->functions.v[low], file->code_end) :
					 file->code_end;
}
