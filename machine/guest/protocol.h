/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a command on the host is joined to its twin in a guest:
 *
 *	proxy --socket-- supervisor --virtio port-- init --pipes-- command
 *
 * The supervisor owns QEMU. It numbers its clients' sessions, and passes their frames on.
 */
#ifndef SONDE_MACHINE_GUEST_PROTOCOL_H
#define SONDE_MACHINE_GUEST_PROTOCOL_H

#include <limits.h>

#include "machine/link/link.h"

#define ROOT_TAG "host"		 /* names the host's files for 9p */
#define INITRAMFS_MODULE "%u.ko" /* counted from 0 */
#define MAX_SESSIONS 64

struct setup {
	int64_t seconds, nanoseconds;
	char modules[PATH_MAX]; /* the kernel's tree of modules, or "" */
};

struct start {
	uint32_t argc;
	uint32_t streams;    /* a bit for each descriptor that is joined */
	uint32_t one_output; /* stderr is the same file as stdout, so their order matters */
	uint32_t umask;
};

#endif
