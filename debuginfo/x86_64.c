// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "debuginfo/cpu.h"

/* Fields of a bzImage's setup header, by the boot protocol. */
#define SETUP_SECTORS 0x1f1
#define SETUP_MAGIC 0x202
#define PAYLOAD_OFFSET 0x248
#define PAYLOAD_LENGTH 0x24c
#define SECTOR_SIZE 512

#define REX_R 0x04
#define MAX_GO_PREAMBLE 32

const char cpu_name[] = "x86-64";
const uint16_t cpu_elf_machine = EM_X86_64;
const uint16_t cpu_narrow_elf_machine = EM_386;
const unsigned int cpu_pointer_size = 8;
const unsigned int cpu_max_fentry_offset = 4; /* past endbr64 */
const unsigned int cpu_fentry_size = 5;

const char *const cpu_copied_kernel_code[] = {
	/* Each user of ftrace gets a trampoline made from these. */
	"ftrace_call", "ftrace_caller*", "ftrace_regs_call*",
	/* kexec, and waking from hibernation. */
	"relocate_kernel", "identity_mapped", "virtual_mapped", "swap_pages", "core_restore_code",
	NULL
};

const char *const cpu_kernel_thunks[] = {
	/* Static calls, and what mitigations put in place of a return. */
	"__SCT__*",
	"__x86_return_thunk",
	"call_depth_return_thunk",
	"its_return_thunk",
	"retbleed_return_thunk",
	"srso_*return_thunk",
	NULL
};

const char *const cpu_early_kernel_code[] = {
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

const int cpu_pc_register = 16, cpu_result_register = 0;
const unsigned int cpu_plt_alignment = 8;
const uint32_t cpu_ifunc_relocation = R_X86_64_IRELATIVE;

const int cpu_thread_register = 58; /* fs.base */
const uint32_t cpu_thread_offset_relocation = R_X86_64_TPOFF64;
const uint32_t cpu_thread_module_relocation = R_X86_64_DTPMOD64;

/* They end below it, as near as leaves them aligned as they are in the file. */
int64_t cpu_first_thread_block(uint64_t address, uint64_t size, uint64_t alignment)
{
	return -(int64_t)(size + -(address + size) % alignment);
}

const char cpu_multiarch_folder[] = "/usr/lib/x86_64-linux-gnu";

const char *const cpu_library_folders[] = {
	"/lib/x86_64-linux-gnu",
	cpu_multiarch_folder,
	"/lib64",
	"/usr/lib64",
	"/lib",
	"/usr/lib",
	NULL,
};

struct bytes cpu_boot_payload(struct bytes image)
{
	size_t start = (bytes_number(image, SETUP_SECTORS, 1) + 1) * SECTOR_SIZE +
		       bytes_number(image, PAYLOAD_OFFSET, 4);

	if (start >= image.size || image.size < PAYLOAD_LENGTH ||
	    !memcmp(image.data, ELFMAG, SELFMAG) ||
	    memcmp(image.data + SETUP_MAGIC, "HdrS", 4) != 0)
		return (struct bytes){};
	return (struct bytes){ image.data + start,
			       MIN(bytes_number(image, PAYLOAD_LENGTH, 4), image.size - start) };
}

/* lea disp32(%rip), %reg */
static bool is_relative_lea(const uint8_t *code)
{
	return (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
}

/* mov $imm32, %reg */
static bool is_immediate_mov(const uint8_t *code)
{
	return (code[0] & 0xf8) == 0xb8;
}

void cpu_loaded_addresses(struct bytes code, uint64_t address, bool fixed, struct arena *arena,
			  struct addresses *loaded)
{
	for (size_t i = 0; i + 5 <= code.size; i++) {
		const uint8_t *at = (const uint8_t *)code.data + i;

		if (i + 7 <= code.size && is_relative_lea(at))
			vec_push(arena, loaded,
				 address + i + 7 + (int32_t)bytes_number(code, i + 3, 4));
		else if (fixed && is_immediate_mov(at))
			vec_push(arena, loaded, bytes_number(code, i + 1, 4));
	}
}

/* [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip) */
uint64_t cpu_plt_slot(struct bytes code, uint64_t address)
{
	size_t at = bytes_number(code, 0, 4) == 0xfa1e0ff3 ? 4 : 0;

	at += bytes_number(code, at, 2) == 0xbb41 ? 6 : 0;
	at += bytes_number(code, at, 1) == 0xf2;
	if (bytes_number(code, at, 2) != 0x25ff)
		return 0;
	return address + at + 6 + (int32_t)bytes_number(code, at + 2, 4);
}

/* [find the frame's end in %r12] cmp 16(%r14), %rsp or %r12; jbe */
size_t cpu_go_stack_check(struct bytes code)
{
	for (size_t at = 0; at < MAX_GO_PREAMBLE; at++) {
		if ((bytes_number(code, at, 4) | REX_R) != 0x10663b4d)
			continue;
		if (bytes_number(code, at + 4, 1) == 0x76)
			return at + 4 + 2;
		if (bytes_number(code, at + 4, 2) == 0x860f)
			return at + 4 + 6;
	}
	return 0;
}

unsigned int cpu_relocation_size(uint32_t type)
{
	switch (type) {
	case R_X86_64_64:
		return 8;
	case R_X86_64_32:
	case R_X86_64_32S:
		return 4;
	default:
		return cpu_relocation_is_relative(type) ? 4 : 0;
	}
}

bool cpu_relocation_is_relative(uint32_t type)
{
	return type == R_X86_64_PC32 || type == R_X86_64_PLT32;
}

/* eax, ecx, edx, ebx, esp, ebp, esi, edi and eip; and from 21 on, xmm0 to xmm7. */
int cpu_widen_register(uint64_t number)
{
	static const uint8_t general[] = { 0, 2, 1, 3, 7, 6, 4, 5, 16 };

	if (number < ARRAY_SIZE(general))
		return general[number];
	return number >= 21 && number <= 28 ? (int)number - 4 : -1;
}

/* The general registers, the program counter, and xmm0 to xmm15. */
bool cpu_register_is_readable(int64_t number)
{
	return number >= 0 && number <= 32;
}
