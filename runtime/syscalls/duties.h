/* SPDX-License-Identifier: GPL-2.0 */
/* What a runtime has to do at each system call, and how it matches returns with calls. */
#ifndef SONDE_SYSCALLS_DUTIES_H
#define SONDE_SYSCALLS_DUTIES_H

#include "runtime/syscalls/call.h"

enum duty {
	RUN_AT_CALL = 1 << 0,
	RUN_AT_RETURN = 1 << 1,
	REMEMBER = 1 << 2, /* the return needs to know of the call */
};

/* Calls whose return looks like that of another. */
static const struct disguise {
	enum sonde_syscall call, returns_as;
} disguises[] = {
	/* Whichever call starts a program, the kernel returns as from execve. */
	{ SONDE_SYSCALL_execveat, SONDE_SYSCALL_execve },
	/* These wipe out their number too. */
	{ SONDE_SYSCALL_uprobe, SONDE_SYSCALL_rt_sigreturn },
	{ SONDE_SYSCALL_uretprobe, SONDE_SYSCALL_rt_sigreturn },
};

#define each_disguise(at) \
	for (const struct disguise *at = disguises; at < disguises + ARRAY_SIZE(disguises); at++)

/* Adds what disguises take to the duties of the sites. Returns all the duties that there are. */
static inline u8 syscall_complete_duties(u8 duties[SONDE_N_SYSCALLS])
{
	u8 all = 0;

	each_disguise(at)
		if ((duties[at->call] | duties[at->returns_as]) & RUN_AT_RETURN)
			duties[at->returns_as] |= RUN_AT_RETURN | REMEMBER;
	each_disguise(at)
		if (duties[at->returns_as] & RUN_AT_RETURN)
			duties[at->call] |= RUN_AT_RETURN | REMEMBER;
	for (u32 row = 0; row < SONDE_N_SYSCALLS; row++)
		all |= duties[row];
	return all;
}

/* Corrects a return that looks like that of another call than the one that was remembered. */
static __attribute__((__noinline__, __unused__)) void syscall_unmask(struct syscall_hit *hit,
								     enum sonde_syscall call)
{
	each_disguise(at) {
		if (at->call == call && at->returns_as == hit->row) {
			hit->row = call;
			hit->number = syscall_number_of(call, hit->compat);
		}
	}
}

/* A new thread starts as if it returned from the call that made it. */
static inline bool syscall_is_birth(enum sonde_syscall row, long result)
{
	return !result && (row == SONDE_SYSCALL_clone || row == SONDE_SYSCALL_clone3 ||
			   row == SONDE_SYSCALL_fork || row == SONDE_SYSCALL_vfork);
}

#endif
