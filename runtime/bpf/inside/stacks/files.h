/* SPDX-License-Identifier: GPL-2.0 */
/* Tells files apart, and requests those that are new. */
#ifndef SONDE_BPF_INSIDE_STACKS_FILES_H
#define SONDE_BPF_INSIDE_STACKS_FILES_H

#include "runtime/bpf/common/files.h"
#include "runtime/bpf/inside/stacks/vma.h"

/* NULL in a run that needs no images. */
#define FILES ((struct file_table *)SETTING(files))

/* How much of a file the handlers of a task need. */
enum file_stage stage_for(u64 task);

/* These return NULL without room. The first takes a struct file that the task is about to map. */
struct known_file *file_to_be_mapped(u64 task, u64 file);
/* Also NULL for a mapping that is neither a file's nor the vdso. */
struct known_file *file_of_span(u64 task, const struct span *span);
struct known_file *file_of_module(const char *name);

#endif
