// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/module_image.h"

#include <endian.h>
#include <stdio.h>

#include "lib/elf/buffer.h"
#include "lib/file.h"

#define SIGNATURE_MARK "~Module signature appended~\n"
/* Between a signature and the mark lies a trailer, which ends in the signature's length. */
#define TRAILER_SIZE 12
#define NAME_TAG "name="
#define SUFFIX_LEN ((int)strlen("_01234567"))

bool module_is_signed(const struct strbuf *image)
{
	size_t len = strlen(SIGNATURE_MARK);

	return image->len >= len && !memcmp(image->data + image->len - len, SIGNATURE_MARK, len);
}

void module_remove_signature(struct strbuf *image)
{
	uint32_t length;

	while (module_is_signed(image) && image->len >= strlen(SIGNATURE_MARK) + TRAILER_SIZE) {
		size_t end = image->len - strlen(SIGNATURE_MARK);

		memcpy(&length, image->data + end - sizeof(length), sizeof(length));
		end -= TRAILER_SIZE;
		strbuf_set_len(image, end - MIN(end, (size_t)be32toh(length)));
	}
}

/* .modinfo is a row of "tag=value" strings. */
static const char *modinfo_name(const struct strbuf *image, const Elf64_Shdr *modinfo)
{
	const char *entry = image->data + modinfo->sh_offset, *end = entry + modinfo->sh_size;

	for (; entry < end && memchr(entry, '\0', end - entry); entry += strlen(entry) + 1)
		if (starts_with(entry, NAME_TAG))
			return entry + strlen(NAME_TAG);
	return NULL;
}

/* Goes by the name itself, since the layout of struct module varies. */
static char *struct_module_name(const struct strbuf *image, const char *name)
{
	const Elf64_Shdr *section = elf_buffer_section(image, ".gnu.linkonce.this_module");
	char field[MODULE_NAME_SIZE] = "";

	if (!section || !*name || strlen(name) >= sizeof(field))
		return NULL;
	memcpy(field, name, strlen(name) + 1);
	return memmem(image->data + section->sh_offset, section->sh_size, field, sizeof(field));
}

/* The longer name does not fit in place, so the section moves to the end of the file. */
static void rewrite_modinfo(struct strbuf *image, Elf64_Shdr *modinfo, const char *old,
			    const char *name)
{
	const char *start = image->data + modinfo->sh_offset, *rest = old + strlen(old);
	STRBUF(contents);

	strbuf_add(&contents, start, old - start);
	strbuf_adds(&contents, name);
	strbuf_add(&contents, rest, start + modinfo->sh_size - rest);
	modinfo->sh_offset = image->len;
	modinfo->sh_size = contents.len;
	strbuf_add(image, contents.data, contents.len);
}

static bool is_taken(const char *name)
{
	autofree char *path = xasprintf("/sys/module/%s", name);

	return file_exists(path) || !file_exists("/sys/module");
}

int module_rename(struct strbuf *image, enum renaming when, char name[MODULE_NAME_SIZE],
		  struct failure *why)
{
	bool whole = is_whole_elf64(strbuf_bytes(image));
	Elf64_Shdr *modinfo = whole ? elf_buffer_section(image, ".modinfo") : NULL;
	const char *old = modinfo ? modinfo_name(image, modinfo) : NULL;
	char *field = old ? struct_module_name(image, old) : NULL;

	if (!field) {
		failure_set(why, "the module is damaged: it has no name");
		return remedy(why, "build it again");
	}
	if (module_is_signed(image) || when == RENAME_NEVER ||
	    (when == RENAME_IF_TAKEN && !is_taken(old))) {
		memcpy(name, field, MODULE_NAME_SIZE);
		return 0;
	}
	snprintf(name, MODULE_NAME_SIZE, "%.*s_%08x", MODULE_NAME_SIZE - 1 - SUFFIX_LEN, old,
		 (uint32_t)monotonic_ns());
	memcpy(field, name, strlen(name) + 1);
	rewrite_modinfo(image, modinfo, old, name);
	return 0;
}
