/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This machine's names for packages, for remedies. The arguments are Debian's names, and
 * packages.def has the others. $SONDE_OS_RELEASE names a file to read instead of /etc/os-release.
 */
#ifndef SONDE_MACHINE_LINUX_PACKAGES_H
#define SONDE_MACHINE_LINUX_PACKAGES_H

#include "lib/arena.h"

/* Returns NULL if this system has no such package. */
const char *package_name(struct arena *arena, const char *format, ...) __printf(2, 3);

/* Returns words that can follow "install it: ", such as "dnf install dwarves". */
const char *package_install_command(struct arena *arena, const char *format, ...) __printf(2, 3);

/* Returns the package that has the DWARF of a file, or NULL if no package installed the file. */
const char *package_with_debuginfo(struct arena *arena, const char *path);

/* Returns the value of a variable of os-release, such as "ID", or "". */
const char *os_release(struct arena *arena, const char *variable);

#endif
