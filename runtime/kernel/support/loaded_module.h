/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_SUPPORT_LOADED_MODULE_H
#define SONDE_KERNEL_SUPPORT_LOADED_MODULE_H

#include <linux/module.h>

/*
 * Modules cannot look each other up, except by their folders in sysfs. The caller keeps the result
 * from going away, by holding a lock that its module notifier takes. Returns NULL if there is none.
 */
static inline struct module *loaded_module(const char *name)
{
	struct kobject *folder = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	struct module *module;

	if (!folder)
		return NULL;
	module = container_of(folder, struct module_kobject, kobj)->mod;
	if (module && !module_is_live(module))
		module = NULL;
	kobject_put(folder);
	return module;
}

/*
 * Returns 0 if the module keeps no such symbol. "NAME NUMBER" stands for the lowest of that name in
 * the section of that number.
 */
static inline unsigned long module_symbol(const struct module *module, const char *name)
{
	const size_t len = strcspn(name, " ");
	const struct mod_kallsyms *symbols;
	unsigned long address = 0;
	unsigned int section = 0;

	if (name[len] && kstrtouint(name + len + 1, 10, &section))
		return 0;
	rcu_read_lock_sched();
	symbols = rcu_dereference_sched(module->kallsyms);
	for (unsigned int i = 0; i < symbols->num_symtab && (section || !address); i++) {
		const Elf_Sym *symbol = &symbols->symtab[i];
		const char *own = symbols->strtab + symbol->st_name;

		if (symbol->st_shndx != SHN_UNDEF && (!section || symbol->st_shndx == section) &&
		    !strncmp(own, name, len) && !own[len] &&
		    (!address || symbol->st_value < address))
			address = symbol->st_value;
	}
	rcu_read_unlock_sched();
	return address;
}

#endif
