/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_BRANCH_H
#define SONDE_BPF_INSIDE_BRANCH_H

/* BPF has no conditional move. This keeps clang from merging a branch with its neighbour. */
#define keep_branch() __asm__ volatile("")

#endif
