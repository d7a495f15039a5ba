/* SPDX-License-Identifier: GPL-2.0 */
/* A file with sites, held open so that the one which is checked is the one which is probed. */
#ifndef SONDE_BPF_SOURCES_UPROBES_PROBED_FILE_H
#define SONDE_BPF_SOURCES_UPROBES_PROBED_FILE_H

#include "lib/elf/file.h"
#include "runtime/bpf/sources/source.h"

struct probed_file {
	int fd;
	int error;     /* why it cannot be used, or 0 */
	char path[32]; /* that leads to the descriptor */
	struct elf_file elf;
	const char *build_id;
	struct arena arena;
};

/* Declares one that is closed at scope exit. */
#define PROBED_FILE(name) struct probed_file name __cleanup(probed_file_close) = { .fd = -1 }

void probed_file_open(struct probed_file *file, const char *path);
void probed_file_close(struct probed_file *file);
/* A site that expects no build takes any. */
bool probed_file_fits(const struct probed_file *file, const struct sonde_site *site);

/* Returns 0 if a site can be probed, or an errno. */
int probed_file_check(const struct probed_file *file, const struct sonde_site *site);
/*
 * The kernel looks at an instruction only to put the first breakpoint on it, and can say no only
 * while the probe is being attached. From this call on, the agent's own mapping gets them all.
 */
void probed_file_invite_breakpoints(struct probed_file *file);

/* As group_refuse(), for an errno from here or from the kernel. */
int refuse_probe(struct site_groups *groups, struct site_group *group, int error);

#endif
