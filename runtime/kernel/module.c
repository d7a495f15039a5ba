// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "runtime/abi/script.h"

static int __init sonde_init(void)
{
	return sonde_script.n_handlers ? 0 : -EINVAL;
}
module_init(sonde_init);

static void __exit sonde_exit(void)
{
}
module_exit(sonde_exit);

MODULE_DESCRIPTION("A Sonde script");
MODULE_LICENSE("GPL");
