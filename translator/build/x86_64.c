// SPDX-License-Identifier: GPL-2.0
/*
 * With indirect branch tracking, objtool has the kernel remove the landing pad of each function
 * whose address the object does not take, which is why kbuild runs it on a whole module. We run it
 * on the runtime once and on each script alone. That gives the same result as long as neither takes
 * the address of a function of the other. The runtime cannot, since a script exports only data. For
 * the script it is checked here, because the mistake would pass unseen under emulation.
 */
#include "translator/build/module.h"
#include "translator/build/object.h"
#include "translator/build/tools.h"

const char kernel_architecture[] = "x86";
const char cpu_no_vectors_flag[] = "-mgeneral-regs-only";

static bool defines_function(const struct strbuf *module, const char *name)
{
	struct symbols symbols = object_symbols(module);

	vec_each_ref(symbol, &symbols)
		if (symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) &&
		    symbol->st_shndx != SHN_UNDEF && streq(symbols.names + symbol->st_name, name))
			return true;
	return false;
}

int module_check_calls(const struct strbuf *module, const struct strbuf *script,
		       struct failure *why)
{
	struct symbols symbols = object_symbols(script);

	for (size_t i = 0; i < object_n_sections(script); i++) {
		const Elf64_Shdr *section = object_section(script, i);
		const Elf64_Rela *uses = object_contents(script, section);
		size_t count = section->sh_type == SHT_RELA ? section->sh_size / sizeof(*uses) : 0;

		for (const Elf64_Rela *use = uses; use < uses + count; use++) {
			const Elf64_Sym *symbol = &symbols.v[ELF64_R_SYM(use->r_info)];
			const char *name = symbols.names + symbol->st_name;

			if (symbol->st_shndx == SHN_UNDEF &&
			    ELF64_R_TYPE(use->r_info) != R_X86_64_PLT32 &&
			    defines_function(module, name))
				return fail_internally(
					why, "generated code takes the address of %s", name);
		}
	}
	return 0;
}
