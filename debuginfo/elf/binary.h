/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program, library, module, kernel or debug file: an ELF file that is whole, and is for a CPU
 * that Sonde knows.
 */
#ifndef SONDE_DEBUGINFO_ELF_BINARY_H
#define SONDE_DEBUGINFO_ELF_BINARY_H

#include <elfutils/libdw.h>

#include "lib/elf/file.h"
#include "lib/vec.h"
#include "machine/cpu/cpu.h"

struct section_address {
	const char *name;
	uint64_t address, size;
};

/* The made-up addresses of a relocatable file's sections, by their index. */
struct sections {
	VEC_FIELDS(struct section_address);
};

/* The file may be compressed, or be a bootable kernel image. The path is not copied. */
int binary_open(struct elf_file *file, const char *path, unsigned int how, struct failure *why);
int binary_unpack(struct elf_file *file, const char *path, struct bytes packed,
		  struct failure *why);

const struct cpu *binary_cpu(const struct elf_file *file);
int binary_check_cpu(const struct elf_file *file, const struct cpu *cpu, struct failure *why);

bool binary_has_dwarf(const struct elf_file *file);

/* Gives each loaded section of a relocatable file an address. The others get 0. */
void binary_lay_out(const struct elf_file *file, struct arena *arena, struct sections *sections);

#endif
