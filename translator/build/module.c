// SPDX-License-Identifier: GPL-2.0
#include "translator/build/module.h"

#include <stdio.h>

#include "lib/elf/buffer.h"
#include "translator/build/kbuild.h"
#include "translator/build/tools.h"

static char *find_text(const struct strbuf *module, const char *section_name, const char *text)
{
	const Elf64_Shdr *section = elf_buffer_section(module, section_name);

	if (!section)
		return NULL;
	return memmem(elf_buffer_contents(module, section), section->sh_size, text,
		      strlen(text) + 1);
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
	elf_buffer_append(module, ".modinfo", tag, sizeof(tag));
	return 0;
}

static bool defines_function(const struct strbuf *module, const char *name)
{
	struct elf_symbols symbols = elf_buffer_symbols(module);

	vec_each_ref(symbol, &symbols)
		if (symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) &&
		    symbol->st_shndx != SHN_UNDEF && streq(symbols.names + symbol->st_name, name))
			return true;
	return false;
}

/*
 * With indirect branch tracking, objtool has the kernel remove the landing pad of each function
 * whose address the object does not take, which is why kbuild runs it on a whole module. We run it
 * on the runtime once and on each script alone. That gives the same result as long as neither takes
 * the address of a function of the other. The runtime cannot, since a script exports only data. For
 * the script it is checked here, because the mistake would pass unseen under emulation.
 */
int module_check_calls(const struct cpu *cpu, const struct strbuf *module,
		       const struct strbuf *script, struct failure *why)
{
	struct elf_symbols symbols = elf_buffer_symbols(script);

	for (size_t i = 0; i < elf_buffer_n_sections(script); i++) {
		const Elf64_Shdr *section = elf_buffer_section_at(script, i);
		const Elf64_Rela *uses = elf_buffer_contents(script, section);
		size_t count = section->sh_type == SHT_RELA ? section->sh_size / sizeof(*uses) : 0;

		for (const Elf64_Rela *use = uses; use < uses + count; use++) {
			const Elf64_Sym *symbol = &symbols.v[ELF64_R_SYM(use->r_info)];
			const char *name = symbols.names + symbol->st_name;

			if (symbol->st_shndx == SHN_UNDEF &&
			    !cpu->is_call_relocation(ELF64_R_TYPE(use->r_info)) &&
			    defines_function(module, name))
				return fail_internally(
					why, "generated code takes the address of %s", name);
		}
	}
	return 0;
}
