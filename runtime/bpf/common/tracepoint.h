/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where many tracepoints share a program, each has a stub. That leaves a note of its hit, and then
 * jumps to the program. A cookie would need a later kernel, and one program that is attached to all
 * would miss every hit that comes on top of another.
 */
#ifndef SONDE_BPF_COMMON_TRACEPOINT_H
#define SONDE_BPF_COMMON_TRACEPOINT_H

#include "runtime/bpf/common/group.h"

/* The kernel's limit for BPF. */
#define TRACEPOINT_ARGUMENTS 12
#define NESTED_NOTES 8

struct stub_note {
	u64 kernel_context; /* its address, by which the program knows its own note */
	const struct site_group *group;
	u64 arguments[TRACEPOINT_ARGUMENTS];
};

/* A processor's stack of them. It wraps round, as a hit that finds no context leaves its note. */
struct stub_notes {
	u64 top;
	struct stub_note v[NESTED_NOTES];
} __attribute__((__aligned__(64)));

#endif
