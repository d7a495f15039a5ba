// SPDX-License-Identifier: GPL-2.0
/*
 * Registering a kprobe decodes its whole function, to see whether a jump can replace the
 * breakpoint. For kallsyms, a module's last function runs to the end of the page, and the zeros
 * there decode as instructions of two bytes. After an odd number of them the kernel reads on into
 * the next page, and oopses if that is not mapped. No caller can opt out, so the last zero is made
 * a breakpoint, which ends an instruction either way. Nothing ever runs it.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/kprobes/module_padding.h"
#include "runtime/kernel/cpu/code.h"

static bool is_within_symbol(const struct module *module, unsigned long address)
{
	const struct mod_kallsyms *symbols;
	bool within = false;

	rcu_read_lock_sched();
	symbols = rcu_dereference_sched(module->kallsyms);
	for (unsigned int i = 0; i < symbols->num_symtab && !within; i++)
		within = address - symbols->symtab[i].st_value < symbols->symtab[i].st_size;
	rcu_read_unlock_sched();
	return within;
}

static int close_text(const struct module *module, const u8 *end)
{
	struct page *page;
	u8 byte, *alias;

	if (!copy_from_kernel_nofault(&byte, end, 1) ||
	    copy_from_kernel_nofault(&byte, end - 1, 1) || byte ||
	    is_within_symbol(module, (unsigned long)end - 1))
		return 0;
	page = vmalloc_to_page(end - 1);
	alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);
	if (!alias)
		return -ENOMEM;
	alias[offset_in_page(end - 1)] = CPU_BREAKPOINT;
	vunmap(alias);
	return 0;
}

int module_padding_close(const struct module *module)
{
	int error = close_text(module, compat_module_text_end(module, false));

	if (error || module->state != MODULE_STATE_COMING)
		return error;
	return close_text(module, compat_module_text_end(module, true));
}
