// SPDX-License-Identifier: GPL-2.0
#include "translator/build/module.h"

#include <stdio.h>

#include "translator/build/kbuild.h"
#include "translator/build/object.h"

static char *find_text(const struct strbuf *module, const char *section_name, const char *text)
{
	const Elf64_Shdr *section = object_find_section(module, section_name);

	if (!section)
		return NULL;
	return memmem(object_contents(module, section), section->sh_size, text, strlen(text) + 1);
}

int module_set_name(struct strbuf *module, const char *name, struct failure *why)
{
	char *field = find_text(module, ".gnu.linkonce.this_module", RUNTIME_NAME);
	char *old_tag = find_text(module, ".modinfo", "name=" RUNTIME_NAME);
	char tag[sizeof("name=") - 1 + MODULE_NAME_SIZE] = {};

	if (!field || !old_tag)
		return fail_internally(why, "the runtime's module has no name");
	memset(field, 0, MODULE_NAME_SIZE);
	snprintf(field, MODULE_NAME_SIZE, "%s", name);
	/* The kernel skips the NULs between tags. */
	memset(old_tag, 0, strlen(old_tag));
	snprintf(tag, sizeof(tag), "name=%s", name);
	object_append(module, ".modinfo", tag, sizeof(tag));
	return 0;
}
