// SPDX-License-Identifier: GPL-2.0
#include "lib/elf/buffer.h"
#include "machine/cpu/x86_64/parts.h"

/* Fields of a bzImage's setup header, by the boot protocol. */
#define SETUP_SECTORS 0x1f1
#define SETUP_MAGIC 0x202
#define PAYLOAD_OFFSET 0x248
#define PAYLOAD_LENGTH 0x24c
#define SECTOR_SIZE 512

static const char *const copied_code[] = {
	/* Each user of ftrace gets a trampoline made from these. */
	"ftrace_call", "ftrace_caller*", "ftrace_regs_call*",
	/* kexec, and waking from hibernation. */
	"relocate_kernel", "identity_mapped", "virtual_mapped", "swap_pages", "core_restore_code",
	NULL
};

static const char *const thunks[] = {
	/* Static calls, and what mitigations put in place of a return. */
	"__SCT__*",
	"__x86_return_thunk",
	"call_depth_return_thunk",
	"its_return_thunk",
	"retbleed_return_thunk",
	"srso_*return_thunk",
	NULL
};

static const char *const early_code[] = {
	/* The way from reset to the loading of the IDT. */
	"secondary_startup_64*", "common_startup_64", "verify_cpu", "sev_verify_cbit", "start_cpu0",
	"soft_restart_cpu", "early_setup_idt", "startup_64_load_idt", "set_bringup_idt_handler",
	"start_secondary", "cpu_init_secondary", "cpu_init_exception_handling", "load_current_idt",
	"__pi_startup_64_load_idt", "cpu_init_fred_*",
	/* The same after a suspend. */
	"wakeup_long64", "restore_image", "restore_registers", "restore_processor_state",
	/* What those call. */
	"cc_platform_has", "cr4_init", "cr4_set_bits", "cr4_update_irqsoff", "load_direct_gdt",
	"load_fixmap_gdt", "memset", "memset_erms", "memset_orig", "native_load_*",
	"native_write_cr*", "native_write_gdt_entry", "native_write_msr", "setup_ghcb",
	"snp_register_ghcb_early", "setup_getcpu", "tss_setup_*", NULL
};

static struct bytes boot_payload(struct bytes image)
{
	size_t start = (bytes_number(image, SETUP_SECTORS, 1) + 1) * SECTOR_SIZE +
		       bytes_number(image, PAYLOAD_OFFSET, 4);

	if (start >= image.size || image.size < PAYLOAD_LENGTH || is_elf(image) ||
	    memcmp(image.data + SETUP_MAGIC, "HdrS", 4) != 0)
		return (struct bytes){};
	return (struct bytes){ image.data + start,
			       MIN(bytes_number(image, PAYLOAD_LENGTH, 4), image.size - start) };
}

const struct cpu_kernel x86_64_kernel = {
	.kbuild_name = "x86",
	.boot_image = "arch/x86/boot/bzImage",
	.boot_payload = boot_payload,
	.max_fentry_offset = 4, /* past endbr64 */
	.fentry_size = 5,
	.copied_code = copied_code,
	.early_code = early_code,
	.thunks = thunks,
};
