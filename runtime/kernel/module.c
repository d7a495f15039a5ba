// SPDX-License-Identifier: GPL-2.0
/* Loading a module arms nothing: it only offers the control file. */
#include <linux/module.h>

#include "runtime/kernel/control.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/stacks/mappings.h"

static int __init sonde_init(void)
{
	return control_create();
}
module_init(sonde_init);

static void __exit sonde_exit(void)
{
	control_destroy();
	mappings_destroy();
	images_destroy();
}
module_exit(sonde_exit);

MODULE_DESCRIPTION("A Sonde script");
MODULE_LICENSE("GPL");
