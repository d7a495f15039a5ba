/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Linux's names and structures. A module takes them from the headers of its kernel, and the BPF
 * runtime from those that are exported to programs.
 */
#ifndef SONDE_SYSCALLS_LINUX_H
#define SONDE_SYSCALLS_LINUX_H

#ifdef __KERNEL__
#include <linux/eventfd.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/pipe_fs_i.h>
#include <linux/quota.h>
#include <linux/splice.h>
#include <linux/swap.h>
#include <linux/timerfd.h>
#include <uapi/linux/bpf.h>
#include <uapi/linux/eventpoll.h>
#include <uapi/linux/fanotify.h>
#include <uapi/linux/futex.h>
#include <uapi/linux/inotify.h>
#include <uapi/linux/ioprio.h>
#include <uapi/linux/kcmp.h>
#include <uapi/linux/membarrier.h>
#include <uapi/linux/memfd.h>
#include <uapi/linux/mempolicy.h>
#include <uapi/linux/module.h>
#include <uapi/linux/mount.h>
#include <uapi/linux/msg.h>
#include <uapi/linux/perf_event.h>
#include <uapi/linux/prctl.h>
#include <uapi/linux/reboot.h>
#include <uapi/linux/sched/types.h>
#include <uapi/linux/sem.h>
#include <uapi/linux/shm.h>
#include <uapi/linux/signalfd.h>
#include <uapi/linux/wait.h>
#include <uapi/linux/xattr.h>
#include <asm/byteorder.h>
#else
#include "runtime/syscalls/unexported.h"

#include <linux/fs.h>
#include <linux/openat2.h>
#include <linux/quota.h>
#include <linux/sched.h>
#include <linux/timerfd.h>
#include <linux/bpf.h>
#include <linux/eventpoll.h>
#include <linux/fanotify.h>
#include <linux/futex.h>
#include <linux/inotify.h>
#include <linux/ioprio.h>
#include <linux/kcmp.h>
#include <linux/membarrier.h>
#include <linux/memfd.h>
#include <linux/mempolicy.h>
#include <linux/mount.h>
#include <linux/msg.h>
#include <linux/perf_event.h>
#include <linux/prctl.h>
#include <linux/reboot.h>
#include <linux/sched/types.h>
#include <linux/sem.h>
#include <linux/shm.h>
#include <linux/signalfd.h>
#include <linux/wait.h>
#include <linux/xattr.h>
#include <asm/socket.h>
#include <asm/stat.h>
#include <asm/termbits.h>
#endif

#include <linux/fadvise.h>
#include <linux/falloc.h>
#include <linux/fcntl.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/kexec.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/ptrace.h>
#include <linux/random.h>
#include <linux/resource.h>
#include <linux/seccomp.h>
#include <linux/signal.h>
#include <linux/socket.h>
#include <linux/sockios.h>
#include <linux/stat.h>
#include <linux/sysinfo.h>
#include <linux/times.h>
#include <linux/timex.h>
#include <linux/un.h>
#include <linux/utime.h>
#include <asm/ioctls.h>
#include <asm/ldt.h>
#include <asm/prctl.h>

#endif
