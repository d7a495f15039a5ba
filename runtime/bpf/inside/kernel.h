/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the library reaches the kernel. This folder and core are compiled to WebAssembly when Sonde
 * is built, and runtime/bpf/compiler/ resolves these imports by their names.
 *
 * It is ordinary C, with loops, recursion and pointers. A pointer can only lead into the heap. An
 * address of the kernel's or of a program's is a number, and is read through a helper.
 */
#ifndef SONDE_BPF_INSIDE_KERNEL_H
#define SONDE_BPF_INSIDE_KERNEL_H

#include "runtime/core/base.h"

#define CONSTANT_NAMED(name, text)                                                          \
	({                                                                                  \
		extern s64 name(void) __asm__("constant " text) __attribute__((__const__)); \
		name();                                                                     \
	})
#define CONSTANT_NUMBERED(number, text) CONSTANT_NAMED(constant##number, text)
#define CONSTANT_COUNTED(number, text) CONSTANT_NUMBERED(number, text)

/* Known when the program is compiled, so a branch that one rules out is not even looked at. */
#define CONSTANT(text) CONSTANT_COUNTED(__COUNTER__, text)

/* From bpf_define(), or 0. */
#define SETTING(name) CONSTANT("setting " #name)
/* What a function of the library, with the form of an entry, leaves in words[0] for the agent. */
#define RESULT_OF(function) CONSTANT("result " #function)

#define IS_SLEEPABLE CONSTANT("is_sleepable")

/* From the kernel's BTF. A member may be a path, as in se.sum_exec_runtime, or empty. */
#define HAS(type, member) CONSTANT("has " #type "." #member)
#define OFFSET_OF(type, member) CONSTANT("offset " #type "." #member)
#define SIZE_OF(type, member) CONSTANT("size " #type "." #member)
#define ENUMERATOR(name) CONSTANT("enumerator " #name)
#define VARIABLE(name) CONSTANT("variable " #name) /* its number, or 0 */
/* An address in the kernel itself. */
#define SYMBOL(name) CONSTANT("symbol " #name)
#define OPTIONAL_SYMBOL(name) CONSTANT("optional symbol " #name) /* or 0 */

/*
 * A letter for each argument:
 *
 *	n  a number		b  a buffer in the heap		z  its size, below 128 KiB
 *	k  a constant		f  a literal string		m  a map's descriptor, a constant
 *	w  a word in the heap	l  the last byte of a number, for a size of 1 to 8
 *	c  anything: the helper gets the kernel's context, at the cost of a trip to the driver
 *
 * Two calls must not be merged, or their constants would become a variable.
 */
#define HELPER(name, letters) __asm__("helper " #name " " letters) __attribute__((__nomerge__))

s64 bpf_read_kernel(void *to, u64 size, u64 from) HELPER(probe_read_kernel, "bzn");
s64 bpf_read_user(void *to, u64 size, u64 from) HELPER(probe_read_user, "bzn");
s64 bpf_read_kernel_string(char *to, u64 size, u64 from) HELPER(probe_read_kernel_str, "bzn");
s64 bpf_read_user_string(char *to, u64 size, u64 from) HELPER(probe_read_user_str, "bzn");
u64 bpf_monotonic_ns(void) HELPER(ktime_get_ns, "");
u64 bpf_tai_ns(void) HELPER(ktime_get_tai_ns, "");
u64 bpf_jiffies(void) HELPER(jiffies64, "");
u64 bpf_current_task(void) HELPER(get_current_task, "");
u64 bpf_current_ids(void) HELPER(get_current_pid_tgid, "");

/* These are the compiler's own. The first three are about the current task. */
u64 bpf_task_field(s64 offset, s64 size) HELPER(task_field, "kk");
u64 bpf_user_registers(void) HELPER(user_registers, "");
u64 bpf_user_register(s64 offset) HELPER(user_register, "k");
/* Each takes a VARIABLE() that is per-CPU. The last gives how far any is moved for a CPU. */
u64 bpf_this_cpu(s64 variable, s64 offset, s64 size) HELPER(this_cpu, "kkk");
u64 bpf_per_cpu(s64 variable, u64 cpu) HELPER(per_cpu, "kn");
u64 bpf_per_cpu_offset(s64 variable, u64 cpu) HELPER(per_cpu_offset, "kn");
/* Where the kernel has a part of the heap. */
u64 bpf_kernel_address(const void *memory) HELPER(kernel_address, "b");
/* In a handler of begin, end or error: lets the agent run. */
s64 bpf_yield(void) HELPER(yield, "");

/* Gives 0 for what cannot be read. */
static inline u64 peek(u64 address, u64 size)
{
	u64 value = 0;

	bpf_read_kernel(&value, size, address);
	return value;
}

/* These give no sign. The second is many times cheaper. */
#define FIELD(address, type, member) \
	peek((address) + OFFSET_OF(type, member), SIZE_OF(type, member))
#define CURRENT(member) bpf_task_field(OFFSET_OF(task_struct, member), SIZE_OF(task_struct, member))

/* Declares and starts the definition of a function at which a program can start. */
#define ENTRY(name, key)                         \
	void name(struct context *context, key); \
	void name(struct context *context __attribute__((__unused__)), key)

#define UNUSED __attribute__((__unused__))

#endif
