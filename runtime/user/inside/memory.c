// SPDX-License-Identifier: GPL-2.0
/* The probed process's memory and registers. */
#include <asm/unistd.h>
#include <linux/uio.h>

#include "runtime/core/host.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/user/inside/inside.h"
#include "runtime/user/inside/sample.h"
#include "runtime/user/inside/snapshot.h"

#define TEXT_STEP 64

static bool copy_from_sample(void *to, u64 from, u64 size)
{
	const struct moment *moment = this_thread()->moment;
	u64 offset = from - this_thread()->registers[REGISTER_SP];

	if (offset >= moment->stack_size || size > moment->stack_size - offset)
		return false;
	memcpy(to, moment->stack + offset, size);
	return true;
}

/* A fault would be a signal, and the program's own. The kernel just says no. */
static bool copy(struct thread *thread, void *here, u64 there, u64 size, bool writing)
{
	struct iovec local = { here, size }, remote = { (void *)there, size };

	if (!thread->remote && !may(MAY_COPY))
		return !ask_tracer(thread, writing ? REQUEST_WRITE : REQUEST_READ, (u64)here, there,
				   size);
	return sonde_inside_syscall(writing ? __NR_process_vm_writev : __NR_process_vm_readv,
				    (long)(thread->remote ?: thread->links[BY_OWN_TID].key),
				    (long)&local, 1, (long)&remote, 1) == (long)size;
}

/* The way into the hit has just used these pages. */
static ALWAYS_INLINE bool is_on_top_of_stack(const struct thread *thread, u64 address, u64 size)
{
	u64 start = (u64)thread->frame & -PAGE,
	    end = ROUND_UP(thread->registers[REGISTER_SP], PAGE);

	return address >= start && address < end && size <= end - address;
}

static bool read_through_lines(struct thread *thread, void *to, u64 from, u32 size)
{
	const u64 address = from & -LINE_SIZE, index = from / LINE_SIZE % N_LINES;

	if (from + size > address + LINE_SIZE)
		return copy(thread, to, from, size, false);
	if (!(thread->valid_lines >> index & 1) || thread->line_addresses[index] != address) {
		thread->valid_lines &= ~(1U << index);
		if (!copy(thread, thread->lines[index], address, LINE_SIZE, false))
			return false;
		thread->line_addresses[index] = address;
		thread->valid_lines |= 1U << index;
	}
	memcpy(to, thread->lines[index] + from % LINE_SIZE, size);
	return true;
}

static ALWAYS_INLINE bool may_be_mapped(u64 address)
{
	return (s64)address >= (s64)PAGE;
}

bool host_read(void *to, u64 from, u32 size, bool user)
{
	struct thread *thread = this_thread();

	(void)user;
	if (!may_be_mapped(from))
		return false;
	/* All other memory has changed since the sample. */
	if (thread->moment)
		return copy_from_sample(to, from, size);
	if (thread->remote)
		return copy(thread, to, from, size, false);
	if (!is_on_top_of_stack(thread, from, size))
		return read_through_lines(thread, to, from, size);
	memcpy(to, (const void *)from, size);
	return true;
}

bool host_read_present(void *to, u64 from, u32 size)
{
	struct thread *thread = this_thread();
	const struct snapshot *snapshot = thread->moment ? thread->moment->snapshot : NULL;

	if (snapshot && snapshot->n_lines &&
	    (snapshot_read(snapshot, to, from, size) || copy_from_sample(to, from, size)))
		return true;
	return may_be_mapped(from) && read_through_lines(thread, to, from, size);
}

static bool write_memory(u64 to, void *from, u64 size)
{
	struct thread *thread = this_thread();

	thread->valid_lines = 0;
	return may_be_mapped(to) && !thread->moment && copy(thread, from, to, size, true);
}

const char *host_fault_cause(u64 address, bool user)
{
	(void)user;
	if (address < PAGE)
		return "a null pointer";
	return this_thread()->moment ? "not part of the sample" : "not mapped";
}

static bool check_size(struct sonde_ctx *c, s64 size)
{
	const union sonde_value value = { .l = size };

	if (likely((u64)size - 1 < 8 && !(size & (size - 1))))
		return true;
	sonde_fail(c, SONDE_ERROR_VALUE, "cannot access %d bytes at once", &value);
	return false;
}

/*
 * Only an old .so gets here in a sample, as the translator now refuses such a read. It expects the
 * memory as it is by the time that its handler runs.
 */
static OUT_OF_LINE bool read_after_sample(void *to, u64 from, u32 size)
{
	struct thread *thread = this_thread();

	return thread->moment && may_be_mapped(from) && copy(thread, to, from, size, false);
}

static ALWAYS_INLINE bool read_for_script(void *to, u64 from, u32 size)
{
	return likely(host_read(to, from, size, true)) || read_after_sample(to, from, size);
}

s64 sonde_p_uread(struct sonde_ctx *c, s64 address, s64 size)
{
	s64 value = 0;

	if (check_size(c, size) && !read_for_script(&value, address, (u32)size))
		sonde_fail_read(c, address, true);
	return value;
}

void sonde_p_uwrite(struct sonde_ctx *c, s64 address, s64 size, s64 value)
{
	union sonde_value values[] = { { .l = address }, { .s = "read-only" } };

	if (!check_size(c, size) || write_memory(address, &value, size))
		return;
	if (!host_read(&value, address, (u32)size, true))
		values[1].s = host_fault_cause(address, true);
	sonde_fail(c, SONDE_ERROR_FAULT, "write fault at %p: %s", values);
}

void sonde_p_write_string(struct sonde_ctx *c, s64 address, const char *text, s64 user)
{
	(void)user;
	do
		sonde_p_uwrite(c, address++, 1, *text);
	while (*text++ && !c->error);
}

void sonde_p_ustring(struct sonde_ctx *c, char *out, s64 address, s64 max)
{
	/* A byte in the place of the NUL shows that the string was cut. */
	u64 size = MIN((u64)max, c->string_size), done = 0;

	while (done < size) {
		u64 from = address + done, end = MIN(size, done + TEXT_STEP - from % TEXT_STEP);

		if (!read_for_script(out + done, from, (u32)(end - done))) {
			out[0] = 0;
			sonde_fail_read(c, from, true);
			return;
		}
		for (; done < end; done++)
			if (!out[done])
				return;
	}
	if (done == c->string_size) {
		sonde_lose(c, SONDE_LOST_STRINGS);
		done--;
	}
	out[done] = 0;
}

s64 sonde_p_anchor(struct sonde_ctx *c, s64 index)
{
	const struct anchors *anchors = this_thread()->anchors;
	union sonde_value name;

	if (!anchors || (u64)index >= anchors->count) {
		sonde_fail(c, SONDE_ERROR_FAULT, "this probe does not run in the probed process",
			   NULL);
		return 0;
	}
	name.s = anchors->v[index].name;
	if (!anchors->v[index].address)
		sonde_fail(c, SONDE_ERROR_FAULT, "%s is not loaded in this process", &name);
	return (s64)anchors->v[index].address;
}

static void refuse_register(struct sonde_ctx *c, const char *format, s64 number)
{
	const union sonde_value value = { .l = number };

	sonde_fail(c, SONDE_ERROR_FAULT, c->regs ? format : "this probe has no registers", &value);
}

s64 sonde_p_register(struct sonde_ctx *c, s64 number)
{
	const u64 *registers = c->regs;
	u64 value = 0;

	if (likely(registers && (u64)number < N_REGISTERS))
		return (s64)registers[number];
	if (!registers || !other_register(this_thread(), number, &value))
		refuse_register(c, "register %d cannot be read", number);
	return (s64)value;
}

s64 sonde_p_user_register(struct sonde_ctx *c, s64 number)
{
	return sonde_p_register(c, number);
}

void sonde_p_set_register(struct sonde_ctx *c, s64 number, s64 value)
{
	u64 *registers = c->regs;

	if (!registers || (u64)number >= REGISTER_PC || number == REGISTER_SP ||
	    this_thread()->remote)
		refuse_register(c, "register %d cannot be changed", number);
	else
		registers[number] = value;
}

s64 sonde_p_has_registers(struct sonde_ctx *c)
{
	return !!c->regs;
}

s64 sonde_p_user_mode(struct sonde_ctx *c)
{
	const struct moment *moment = this_thread()->moment;

	return c->regs && !(moment && moment->in_kernel);
}
