/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The agent's side of runtime/bpf/common/files.h. A thread of its own, the loader, serves the
 * requests, since whoever serves a file might take for ever.
 */
#ifndef SONDE_BPF_SOURCES_STACKS_STACKS_H
#define SONDE_BPF_SOURCES_STACKS_STACKS_H

#include "runtime/bpf/common/files.h"
#include "runtime/bpf/sources/source.h"

/* stacks.c */
extern struct file_table *file_table;
extern u32 images_uses; /* the script's, as far as they apply to this run */

/* bulk.c: copies data to where programs can read it. Returns the kernel's address, or NULL. */
void *bulk_store(const void *data, u64 size);
u64 bulk_room(void);

/* files.c: opens the very file that a request is about, or returns -1. */
int file_open(const struct file_request *request, u64 *mapped_key);

/* images.c: the first returns false if the image cannot be read. */
bool images_serve(const struct file_request *request);
/* One that is not loaded yet is known by the build id that a site expects. */
void images_add_module(const char *name, const char *build_id);
/* Asks the console for the tables that handlers have missed. */
void images_ask_for_missed(void);
bool images_are_awaited(void);
bool image_awaits_sites(const struct known_file *file);
int images_take_table(const struct sonde_table_message *table);
int images_take_rules(const struct sonde_rules_message *message);

/* loader.c */
int loader_prepare(void);
int loader_start(void);
/* Returns once all that was requested is there, or nothing has come for so long. */
void loader_await(u64 patience_ns);
void loader_stop(void);

/*
 * hooks.c: each returns whether the kernel has the hook. With the first, threads wait for new
 * files. Without either, a file is requested when a handler first needs it.
 */
bool hook_before_mapping(void);
bool hook_after_mapping(void);

/* waits.c: lets the threads go on that have been served, or have waited too long. */
void waits_review(void);
void waits_allow(bool allowed);

/* waiter.c: returns the program that waits, or -1. */
int waiter_load(const struct program_request *place);

#endif
