/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program often passes a system call a string in a page that it has never touched. A handler
 * cannot fault that in, but where the page is part of a file, it can look in the page cache.
 */
#ifndef SONDE_KERNEL_UNTOUCHED_H
#define SONDE_KERNEL_UNTOUCHED_H

#include <linux/types.h>

/* Copies from within one page. Succeeds only in the handler of a system call, and never waits. */
bool untouched_read(void *to, unsigned long from, size_t size);

#endif
