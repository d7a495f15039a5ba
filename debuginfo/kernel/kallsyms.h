/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, from wherever they can be had. Each returns whether it found them. */
#ifndef SONDE_DEBUGINFO_KERNEL_KALLSYMS_H
#define SONDE_DEBUGINFO_KERNEL_KALLSYMS_H

#include <stdio.h>

#include "debuginfo/elf/binary.h"
#include "debuginfo/symtab.h"

/* Decodes the compressed tables that a kernel keeps for itself, which stripping leaves. */
bool kallsyms_from_tables(struct bytes rodata, uint64_t address, struct catalog_draft *draft);

bool kallsyms_from_symtab(const struct elf_file *vmlinux, struct catalog_draft *draft);

/*
 * Reads System.map or /proc/kallsyms, and closes it; NULL has no symbols. Where addresses are
 * hidden, it makes some up, in order.
 */
bool kallsyms_from_text(FILE *in, struct catalog_draft *draft, bool *hidden);

struct kallsyms_line {
	uint64_t address;
	char type; /* a letter of nm's */
	const char *name;
	const char *module; /* NULL for the kernel */
};

/* Cuts up a line of such a file. */
bool kallsyms_parse_line(char *text, struct kallsyms_line *line);

/* Adds the name to the draft, but not yet the row. */
struct symtab_entry kallsyms_row(struct catalog_draft *draft, uint64_t address, char type,
				 const char *name);

#endif
