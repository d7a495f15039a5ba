// SPDX-License-Identifier: GPL-2.0
#include "machine/remote/payload.h"

#include <elf.h>
#include <zstd.h>

#include "lib/cache.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/subprocess.h"

#define MAX_PROGRAM_SIZE ((size_t)256 << 20)
#define LEVEL 9

struct packing {
	const char *far_end;
	struct strings agent; /* its files, in their order */
};

/* Reads what the program's segments hold, which leaves out its symbols and its debuginfo. */
static int read_stripped(const char *path, struct strbuf *image, struct failure *why)
{
	const Elf64_Phdr *segments;
	Elf64_Ehdr *header;
	size_t size = 0;

	if (file_read(path, image, MAX_PROGRAM_SIZE))
		return fail_errno(why, "cannot read %s", path);
	header = (Elf64_Ehdr *)image->data;
	if (image->len < sizeof(*header) || memcmp(header, ELFMAG, SELFMAG) != 0 ||
	    !bytes_hold(strbuf_bytes(image), header->e_phoff, header->e_phnum * sizeof(*segments)))
		return fail(why, "%s is damaged", path);
	segments = (const Elf64_Phdr *)(image->data + header->e_phoff);
	for (int i = 0; i < header->e_phnum; i++)
		size = MAX(size, segments[i].p_offset + segments[i].p_filesz);
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	strbuf_set_len(image, MIN(size, image->len));
	return 0;
}

static int save(const char *folder, const char *name, const void *data, size_t size,
		struct failure *why)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	return file_write(path, data, size, 0600) ? fail_errno(why, "cannot write %s", path) : 0;
}

static int pack(const char *folder, void *context, struct failure *why)
{
	const struct packing *packing = context;
	autofree char *packed = NULL;
	size_t size;
	STRBUF(far_end);
	STRBUF(all);

	vec_each(path, &packing->agent) {
		STRBUF(image);

		if (read_stripped(path, &image, why))
			return -1;
		strbuf_add(&all, &(uint64_t){ image.len }, sizeof(uint64_t));
		strbuf_add(&all, image.data, image.len);
	}
	packed = xzalloc(ZSTD_compressBound(all.len));
	size = ZSTD_compress(packed, ZSTD_compressBound(all.len), all.data, all.len, LEVEL);
	if (ZSTD_isError(size))
		return fail(why, "cannot pack the agent: %s", ZSTD_getErrorName(size));
	if (read_stripped(packing->far_end, &far_end, why))
		return -1;
	return save(folder, "agent", packed, size, why) ?:
		       save(folder, "far-end", far_end.data, far_end.len, why);
}

static int list_files(struct arena *arena, struct strings *files, struct failure *why)
{
	const char *agent = arena_printf(arena, "%s/sonde-agent", helper_folder());
	const struct command command = { .argv = (const char *[]){ agent, "--libraries", NULL },
					 .env = (const char *[]){ "LD_PRELOAD", NULL } };
	STRBUF(lines);
	int status = subprocess_run(&command, &lines, why);

	if (status || !lines.len)
		return status < 0 ? -1 :
				    fail(why, "%s does not run: %s", agent, strbuf_str(&lines));
	for (char *rest = strbuf_copy(&lines, arena); rest && *rest;) {
		vec_push(arena, files, strsep(&rest, "\n"));
		if (files->n == 1)
			vec_push(arena, files, agent);
	}
	return 0;
}

int payload_pack(struct arena *arena, struct payload *payload, struct failure *why)
{
	struct packing packing = { arena_printf(arena, "%s/sonde-remote", helper_folder()), {} };
	struct cache_key *key = cache_key_create(arena, "agent");
	const char *folder;

	if (list_files(arena, &packing.agent, why))
		return -1;
	cache_key_add_file(key, packing.far_end);
	vec_each(path, &packing.agent)
		cache_key_add_file(key, path);
	folder = cache_get(key, pack, &packing, why);
	if (!folder)
		return -1;
	payload->far_end = arena_printf(arena, "%s/far-end", folder);
	payload->agent = arena_printf(arena, "%s/agent", folder);
	return 0;
}
