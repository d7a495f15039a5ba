// SPDX-License-Identifier: GPL-2.0
#include "runtime/guest/cpu.h"

#include <asm/bootparam.h>
#include <cpuid.h>
#include <unistd.h>

#include "lib/decompress.h"
#include "lib/file.h"

#define MAX_IMAGE_SIZE ((size_t)1 << 30)
#define SECTOR_SIZE 512
#define CPUID_1_ECX_VMX (1U << 5)
#define CPUID_80000001_ECX_SVM (1U << 2)

/*
 * One thread emulates all CPUs. With one each, a CPU can translate code just as another patches it,
 * and keep the breakpoint of the half-done patch, on which the kernel then dies.
 */
#define EMULATOR "tcg,thread=single"

/*
 * The checks of the clock and the timer take a busy host for broken hardware. An NMI is how we ask
 * a hung kernel where it is.
 */
#define KERNEL_ARGUMENTS \
	"console=ttyS0,115200 8250.nr_uarts=1 tsc=reliable no_timer_check unknown_nmi_panic reboot=t"

/* Routing interrupts by ACPI is slow to emulate, but a kernel with no other way would lose CPUs. */
const char *cpu_kernel_arguments(struct arena *arena, const struct kernel *kernel)
{
	if (*kernel_config(arena, kernel, "CONFIG_X86_MPPARSE"))
		return KERNEL_ARGUMENTS " pci=noacpi";
	return KERNEL_ARGUMENTS;
}

static bool has_feature(unsigned int leaf, unsigned int ecx_bit)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

/* Some hosts offer a /dev/kvm that needs no help from the CPU, and cannot run a stock kernel. */
bool cpu_has_kvm(void)
{
	return (has_feature(1, CPUID_1_ECX_VMX) ||
		has_feature(0x80000001, CPUID_80000001_ECX_SVM)) &&
	       !access("/dev/kvm", R_OK | W_OK);
}

/*
 * The emulated CPU keeps SMEP and SMAP, which catch bad accesses to user memory. It goes without
 * five-level paging and fast string instructions, which are slow to emulate.
 */
const char *const *cpu_qemu_arguments(bool emulate)
{
	/* clang-format off */
	static const char *const kvm[] = {
		"-machine", "pc,usb=off,vmport=off", "-accel", "kvm", "-accel", EMULATOR,
		"-cpu", "max", "-serial", "chardev:log", NULL,
	};
	static const char *const tcg[] = {
		"-machine", "pc,usb=off,smm=off,vmport=off", "-accel", EMULATOR,
		"-cpu", "max,la57=off,erms=off,fsrm=off", "-serial", "chardev:log", NULL,
	};
	/* clang-format on */

	return !emulate && cpu_has_kvm() ? kvm : tcg;
}

/* QEMU starts the ELF file inside a bzImage at its PVH entry, if it has one. */
bool cpu_unpack_kernel(struct arena *arena, const struct kernel *kernel, struct strbuf *unpacked)
{
	struct setup_header header;
	size_t start;
	STRBUF(image);

	if (!streq(kernel_config(arena, kernel, "CONFIG_PVH"), "y") ||
	    file_read(kernel->image, &image, MAX_IMAGE_SIZE) ||
	    image.len < sizeof(struct boot_params))
		return false;
	memcpy(&header, image.data + offsetof(struct boot_params, hdr), sizeof(header));
	start = ((size_t)header.setup_sects + 1) * SECTOR_SIZE + header.payload_offset;
	if (memcmp(&header.header, "HdrS", 4) || start + header.payload_length > image.len)
		return false;
	return !decompress(image.data + start, header.payload_length, unpacked);
}
