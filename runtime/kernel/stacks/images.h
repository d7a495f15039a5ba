/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The images that the run has met. They last until the module goes, for end handlers to use. Unwind
 * rules are read here, from the very file that is mapped; symbols and lines come from the console.
 */
#ifndef SONDE_KERNEL_STACKS_IMAGES_H
#define SONDE_KERNEL_STACKS_IMAGES_H

#include <linux/types.h>

#include "runtime/core/stacks/image.h"

struct file;
struct task_struct;

/* With on_demand, the table of an image is also asked for once a handler has missed it. */
void images_start(u32 script_uses, bool on_demand);
/* No table is asked for or waited for after this. Counts the images that there was no room for. */
void images_stop(void);
void images_destroy(void);

/* These may sleep, and return NULL without room. The task has the image mapped. */
struct sonde_image *image_of_file(struct file *file, struct task_struct *task);
struct sonde_image *image_of_vdso(struct task_struct *task, unsigned long start, size_t size,
				  u64 variant);

/* Asks for its table, if handlers need one and that has not been done. */
void image_ask(struct sonde_image *image);
/*
 * Returns once that has come, or a few seconds after it was asked for. Sites are waited for much
 * longer, and it is an error if they do not come.
 */
void image_await(struct sonde_image *image);
bool images_are_awaited(void);

/* Returns 0 if it keeps the message, which is from kvmalloc(). */
int images_take_table(const struct sonde_table_message *table, size_t size);
int images_take_rules(const struct sonde_rules_message *message, size_t size);

/* Follows the kernel and its modules, for the sake of their lines. */
int images_follow_modules(void);
/* Safe in any context. */
struct sonde_image *image_of_module(const char *name);

/* Counts something that there was no room to follow. Safe in any context. */
void images_lose(void);

#endif
