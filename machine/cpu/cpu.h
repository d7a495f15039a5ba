/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kind of CPU, which need not be the one that Sonde runs on. This is what Linux, its toolchain
 * and its distributions make of it. Instructions and calling conventions are in debuginfo/cpu/.
 */
#ifndef SONDE_MACHINE_CPU_CPU_H
#define SONDE_MACHINE_CPU_CPU_H

#include "lib/bytes.h"

enum cpu_id {
#define CPU(name) CPU_ID_##name,
#include "machine/cpu/cpus.def"
#undef CPU
	N_CPU_IDS
};

/* Every list ends in NULL. */
struct cpu {
	enum cpu_id id;
	const char *name;  /* as the `arch` conditional spells it */
	const char *title; /* for messages */
	unsigned int pointer_size;
	uint16_t elf_machine;
	uint16_t narrow_elf_machine; /* of the 32-bit programs that it runs too */

	const char *debian_name;
	const char *multiarch_folder;	    /* where Debian keeps what others keep in /usr/lib64 */
	const char *const *library_folders; /* where the dynamic linker looks last */

	const char *no_vectors_flag; /* keeps the compiler from using vector registers */
	/* Whether a relocation is for a direct call or jump, and so takes no address. */
	bool (*is_call_relocation)(uint32_t type);

	const struct cpu_kernel *kernel;
	const struct cpu_guest *guest;
};

struct cpu_kernel {
	const char *kbuild_name;
	const char *boot_image; /* its path in a build folder */
	/* The compressed vmlinux within a bootable image, or nothing if this is no such image. */
	struct bytes (*boot_payload)(struct bytes image);

	/* How far past a function's start its call to ftrace may be, and how long that call is. */
	unsigned int max_fentry_offset, fentry_size;

	/* Globs for the functions on which the kernel would accept a probe, and then crash: */
	const char *const *copied_code; /* those that are copied and run elsewhere */
	const char *const *early_code;	/* those that a CPU runs before it has its trap handlers */
	const char *const *thunks;	/* the trampolines that the kernel rewrites */
};

/* How QEMU boots a kernel. */
struct cpu_guest {
	const char *qemu_program, *qemu_package;
	/* These choose the machine and its CPU, and put a serial port on the chardev "log". */
	const char *const *with_kvm, *const *emulated;
	/* Whether this machine, which has such a CPU, can run a guest without emulating it. */
	bool (*can_virtualize)(void);

	const char *kernel_arguments;
	const char *early_console; /* is added to those for a verbose boot */
	/* Makes the boot quicker, but is added only for a kernel that has the option. Or NULL. */
	const char *shortcut, *shortcut_option;
	/* The option with which QEMU can start a kernel's boot payload once unpacked, or NULL. */
	const char *direct_boot_option;
};

/* By their ids. */
extern const struct cpu *const known_cpus[N_CPU_IDS];

/* The one that runs the programs of an ELF machine and class, or NULL if that has no row. */
const struct cpu *cpu_of_elf(uint16_t machine, uint8_t class);
/* The one that Sonde itself was compiled for. */
const struct cpu *cpu_native(void);

/* The payload of a bootable image for any CPU, or nothing. */
struct bytes boot_image_payload(struct bytes image);

#endif
