// SPDX-License-Identifier: GPL-2.0
/* Puts the code for the BPF runtime in an ELF file, where the manifest has its usual place. */
#include "lib/cache.h"
#include "lib/elf/buffer.h"
#include "lib/file.h"
#include "lib/scratch.h"
#include "runtime/abi/bpf.h"
#include "runtime/abi/manifest.h"
#include "translator/build/build.h"

struct empty_file {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2];
	char names[16];
};

static const struct empty_file empty_file = {
	.header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_REL,
		.e_machine = EM_BPF,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct empty_file, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 2,
		.e_shstrndx = 1,
	},
	.sections[1] = {
		.sh_name = 1,
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct empty_file, names),
		.sh_size = sizeof(empty_file.names),
	},
	.names = "\0.shstrtab",
};

struct packing {
	const struct build *build;
	const char *name;
};

static int pack(const char *folder, void *context, struct failure *why)
{
	const struct packing *packing = context;
	const struct build *build = packing->build;
	const char *path = arena_printf(build->arena, "%s/%s", folder, packing->name);
	STRBUF(file);

	strbuf_add(&file, &empty_file, sizeof(empty_file));
	elf_buffer_append(&file, SONDE_BPF_SECTION, build->binary->data, build->binary->len);
	elf_buffer_append(&file, SONDE_MANIFEST_SECTION, build->manifest->data,
			  build->manifest->len);
	return file_write(path, file.data, file.len, 0666) ?
		       fail_errno(why, "cannot write %s", path) :
		       0;
}

const char *build_object(const struct build *build, struct failure *why)
{
	struct cache_key *key = cache_key_create(build->arena, "module");
	struct packing packing = { .build = build };
	const char *folder;

	if (build->name && build_check_name(build->name, why))
		return NULL;
	cache_key_add(key, build->binary->data, build->binary->len);
	cache_key_add(key, build->manifest->data, build->manifest->len);
	cache_key_add_string(key, build->name);
	packing.name = build->name ?
			       arena_printf(build->arena, "%s.bo", build->name) :
			       arena_printf(build->arena, "sonde_%.12s.bo", cache_key_digest(key));
	if (!build->bypass_cache)
		folder = cache_get(key, pack, &packing, why);
	else if ((folder = scratch_create(build->arena, why)) && pack(folder, &packing, why))
		return NULL;
	return folder ? arena_printf(build->arena, "%s/%s", folder, packing.name) : NULL;
}
