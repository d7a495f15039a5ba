// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "machine/cpu/x86_64/parts.h"

/*
 * One thread emulates all CPUs. With one each, a CPU can translate code just as another patches it,
 * and keep the breakpoint of the half-done patch, on which the kernel then dies.
 */
#define EMULATOR "tcg,thread=single"

/* clang-format off */
static const char *const with_kvm[] = {
	"-machine", "pc,usb=off,vmport=off", "-accel", "kvm", "-accel", EMULATOR,
	"-cpu", "max", "-serial", "chardev:log", NULL,
};

/*
 * The emulated CPU keeps SMEP and SMAP, which catch bad accesses to user memory. It goes without
 * five-level paging and fast string instructions, which are slow to emulate.
 */
static const char *const emulated[] = {
	"-machine", "pc,usb=off,smm=off,vmport=off", "-accel", EMULATOR,
	"-cpu", "max,la57=off,erms=off,fsrm=off", "-serial", "chardev:log", NULL,
};
/* clang-format on */

/* Some hosts offer a /dev/kvm that needs no help from the CPU, and cannot run a stock kernel. */
static bool can_virtualize(void)
{
	FILE *in = fopen("/proc/cpuinfo", "re");
	autofree char *line = NULL;
	bool found = false;
	size_t size = 0;

	if (!in)
		return false;
	while (!found && getline(&line, &size, in) > 0)
		found = starts_with(line, "flags");
	fclose(in);
	return found && (strstr(line, " vmx ") || strstr(line, " svm "));
}

const struct cpu_guest x86_64_guest = {
	.qemu_program = "qemu-system-x86_64",
	.qemu_package = "qemu-system-x86",
	.with_kvm = with_kvm,
	.emulated = emulated,
	.can_virtualize = can_virtualize,
	/*
	 * The checks of the clock and the timer take a busy host for broken hardware. An NMI is how
	 * we ask a hung kernel where it is.
	 */
	.kernel_arguments = "console=ttyS0,115200 8250.nr_uarts=1 tsc=reliable no_timer_check "
			    "unknown_nmi_panic reboot=t",
	.early_console = "earlyprintk=ttyS0,115200",
	/* Routing interrupts by ACPI is slow, but a kernel with no other way would lose CPUs. */
	.shortcut = "pci=noacpi",
	.shortcut_option = "CONFIG_X86_MPPARSE",
	.direct_boot_option = "CONFIG_PVH",
};
