// SPDX-License-Identifier: GPL-2.0
/*
 * To see if a kprobe can become a jump, the kernel decodes its whole function. It takes the last
 * function of a module's text to include the padding up to the end of the page, and reads on
 * without a check if an instruction seems to cross that end. Since 6.4 nothing is mapped there.
 */
#include "runtime/kernel/last_function.h"

#include <linux/kallsyms.h>
#include <linux/uaccess.h>

#include "runtime/kernel/compat.h"
#include "runtime/kernel/loaded_module.h"

#define ENDBR_SIZE 4
#define INT3 0xcc

/* The kernel's idea of it: the distance to the next symbol, or to the end of the text. */
static unsigned long apparent_size(unsigned long function)
{
	char text[KSYM_SYMBOL_LEN];
	const char *slash;

	sprint_symbol(text, function);
	slash = strchr(text, '/');
	return slash ? simple_strtoul(slash + 1, NULL, 16) : 0;
}

/* Two zeros make one instruction. */
static bool decodes_to_its_end(const void *padding, size_t size)
{
	return !memchr_inv(padding, INT3, size) || (size % 2 == 0 && !memchr_inv(padding, 0, size));
}

static bool is_overrun(const Elf_Sym *symbol)
{
	const char *start = (const char *)symbol->st_value;
	unsigned long size = apparent_size(symbol->st_value);
	char next;

	return size > symbol->st_size && copy_from_kernel_nofault(&next, start + size, 1) &&
	       !decodes_to_its_end(start + symbol->st_size, size - symbol->st_size);
}

/* A kprobe that ftrace serves is never made a jump. */
static bool is_for_ftrace(const struct module *module, unsigned long function, unsigned long offset)
{
	return compat_kprobe_uses_ftrace(module, function + offset) ||
	       (!offset && compat_kprobe_uses_ftrace(module, function + ENDBR_SIZE));
}

bool last_function_is_unsafe(const struct module *module, const char *name, unsigned long offset)
{
	const Elf_Sym *symbol;
	bool unsafe;

	if (!IS_ENABLED(CONFIG_X86) || !IS_ENABLED(CONFIG_OPTPROBES))
		return false;
	rcu_read_lock_sched(); /* keeps the init text too */
	symbol = find_module_symbol(module, name);
	unsafe = symbol && !is_for_ftrace(module, symbol->st_value, offset) && is_overrun(symbol);
	rcu_read_unlock_sched();
	return unsafe;
}
