// SPDX-License-Identifier: GPL-2.0
/* The fields that argstr shows of the structures that system calls take. */
#include "runtime/syscalls/text.h"

/* What the sigaction of 32-bit programs takes. */
struct old_action {
	u32 sa_handler, sa_mask, sa_flags;
};

/* What setxattrat and getxattrat take, which older headers lack. */
struct attribute_value {
	u64 value;
	u32 size, flags;
};

/* clang-format off */
#define FIELD(member, format) \
	{ #member "=", offsetof(TYPE, member), sizeof_field(TYPE, member), SONDE_AS_##format }

#define PORTABLE .portable = true
#define PARTIAL .partial = true
#define FIELDS(...) .fields = (const struct syscall_field[]){ __VA_ARGS__, {} }
#define LAYOUT(name, ...) static const struct syscall_structure name##_shape = { __VA_ARGS__ }

#define TYPE struct sigaction
LAYOUT(sigaction, FIELDS(FIELD(sa_handler, handler), FIELD(sa_mask, signal_mask),
	FIELD(sa_flags, action_flags), FIELD(sa_restorer, pointer)));

#undef TYPE
#define TYPE struct old_action
LAYOUT(old_sigaction, PORTABLE, FIELDS(FIELD(sa_handler, handler), FIELD(sa_mask, signal_mask),
	FIELD(sa_flags, action_flags)));

#undef TYPE
#define TYPE siginfo_t
LAYOUT(siginfo, PORTABLE, PARTIAL, FIELDS(FIELD(si_signo, signal), FIELD(si_code, int)));

#undef TYPE
#define TYPE stack_t
LAYOUT(stack, FIELDS(FIELD(ss_sp, pointer), FIELD(ss_flags, int), FIELD(ss_size, ulong)));

#undef TYPE
#define TYPE struct utimbuf
LAYOUT(utimbuf, FIELDS(FIELD(actime, long), FIELD(modtime, long)));

#undef TYPE
#define TYPE struct __kernel_timex
LAYOUT(timex, PARTIAL, FIELDS(FIELD(modes, hex), FIELD(offset, long), FIELD(freq, long),
	FIELD(maxerror, long), FIELD(esterror, long), FIELD(status, hex), FIELD(constant, long),
	FIELD(tick, long)));

#undef TYPE
#define TYPE struct timezone
LAYOUT(timezone, PORTABLE, FIELDS(FIELD(tz_minuteswest, int), FIELD(tz_dsttime, int)));

#undef TYPE
#define TYPE struct sched_attr
LAYOUT(sched_attr, PORTABLE, FIELDS(FIELD(size, uint), FIELD(sched_policy, policy),
	FIELD(sched_flags, hex), FIELD(sched_nice, int), FIELD(sched_priority, uint),
	FIELD(sched_runtime, ulong), FIELD(sched_deadline, ulong), FIELD(sched_period, ulong)));

#undef TYPE
#define TYPE struct user_desc
LAYOUT(user_desc, PORTABLE, PARTIAL, FIELDS(FIELD(entry_number, int), FIELD(base_addr, hex),
	FIELD(limit, hex)));

#undef TYPE
#define TYPE struct open_how
LAYOUT(open_how, PORTABLE, FIELDS(FIELD(flags, open_flags), FIELD(mode, mode),
	FIELD(resolve, resolve_flags)));

#undef TYPE
#define TYPE struct attribute_value
LAYOUT(xattr_args, PORTABLE, FIELDS(FIELD(value, pointer), FIELD(size, uint),
	FIELD(flags, xattr_flags)));

#undef TYPE
#define TYPE struct clone_args
LAYOUT(clone_args, PORTABLE, PARTIAL, FIELDS(FIELD(flags, unshare_flags),
	FIELD(exit_signal, signal), FIELD(stack, pointer), FIELD(stack_size, hex)));

#undef TYPE
#define TYPE struct epoll_event
LAYOUT(epoll_event, PORTABLE, FIELDS(FIELD(events, epoll_events), FIELD(data, ulong)));

#undef TYPE
#define TYPE struct pollfd
LAYOUT(pollfd, PORTABLE, FIELDS(FIELD(fd, int), FIELD(events, poll_events)));

#undef TYPE
#define TYPE struct flock
LAYOUT(flock, FIELDS(FIELD(l_type, lock_type), FIELD(l_whence, whence), FIELD(l_start, long),
	FIELD(l_len, long)));

#undef TYPE
#define TYPE struct stat
LAYOUT(file_status, PARTIAL, FIELDS(FIELD(st_mode, file_mode), FIELD(st_size, long)));

#undef TYPE
#define TYPE struct sysinfo
LAYOUT(system_status, PARTIAL, FIELDS(FIELD(uptime, long), FIELD(totalram, ulong),
	FIELD(freeram, ulong), FIELD(totalswap, ulong), FIELD(freeswap, ulong), FIELD(procs, uint),
	FIELD(mem_unit, uint)));

#undef TYPE
#define TYPE struct tms
LAYOUT(process_times, FIELDS(FIELD(tms_utime, long), FIELD(tms_stime, long),
	FIELD(tms_cutime, long), FIELD(tms_cstime, long)));
/* clang-format on */

const struct syscall_structure *const syscall_structures[SONDE_N_SYSCALL_FORMATS] = {
#define STRUCTURE(name) [SONDE_AS_##name] = &name##_shape,
#define FORMAT(...)
#define CONSTANTS(...)
#define RESULT(...)
#include "runtime/abi/syscall_formats.def"
};
