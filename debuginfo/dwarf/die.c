// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/dwarf/die.h"

#include "debuginfo/dwarf/dwarf_file.h"

#define MAX_ORIGINS 8

/* Newer than some versions of dwarf.h. */
#define LANGUAGE_CXX17 0x2a
#define LANGUAGE_CXX20 0x2b
#define LANGUAGE_C17 0x2c

uint64_t die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? otherwise :
											number;
}

bool die_flag(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) && flag;
}

const char *die_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

Dwarf_Die *die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), result);
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute found;

	for (int i = 0;
	     i < MAX_ORIGINS &&
	     dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &found), &next);
	     i++)
		origin = next;
	return origin;
}

/* Not dwarf_decl_file(), which takes file 0 for none although DWARF 5 uses it. */
const char *die_file(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

static const char *unit_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Die unit;

	return (dwarf_diecu(die, &unit, NULL, NULL) ? die_string(&unit, attribute) : NULL) ?: "";
}

const char *die_full_path(Dwarf_Die *die, const char *path, struct arena *arena)
{
	const char *folder;

	if (!path || path[0] == '/')
		return path;
	while (starts_with(path, "./"))
		path += 2;
	folder = unit_string(die, DW_AT_comp_dir);
	return folder[0] == '/' ? arena_printf(arena, "%s/%s", folder, path) : path;
}

const char *die_unit_path(Dwarf_Die *die, struct arena *arena)
{
	const char *name = unit_string(die, DW_AT_name);

	return *name ? die_full_path(die, name, arena) : NULL;
}

uint64_t die_entry(Dwarf_Die *die)
{
	Dwarf_Addr entry, base, end;

	if (dwarf_entrypc(die, &entry) && dwarf_ranges(die, 0, &base, &entry, &end) <= 0)
		return 0;
	/* Linkers leave 0, 1 or -1 where they have dropped the code. */
	return entry + 1 <= 2 ? 0 : entry;
}

bool die_is_from_gcc(Dwarf_Die *die)
{
	return starts_with(unit_string(die, DW_AT_producer), "GNU ");
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

bool die_is_from_c(Dwarf_Die *die)
{
	int language = language_of(die);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == LANGUAGE_C17;
}

bool die_is_from_cxx(Dwarf_Die *die)
{
	int language = language_of(die);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == LANGUAGE_CXX17 || language == LANGUAGE_CXX20;
}

bool die_is_from_rust(Dwarf_Die *die)
{
	return language_of(die) == DW_LANG_Rust;
}

bool die_is_from_assembly(Dwarf_Die *die)
{
	return language_of(die) == DW_LANG_Mips_Assembler;
}

static bool find_inlined(Dwarf_Die *block, uint64_t address, Dwarf_Die *inlined, int depth)
{
	die_each_child(child, block) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
			*inlined = child;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth < MAX_DIE_DEPTH &&
		    find_inlined(&child, address, inlined, depth + 1))
			return true;
	}
	return false;
}

bool die_inlined_at(Dwarf_Die *function, uint64_t address, Dwarf_Die *inlined)
{
	return find_inlined(function, address, inlined, 0);
}
