/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's headers that most files need. Kbuild has them precompiled, which halves the
 * build.
 */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
