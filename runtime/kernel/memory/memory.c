// SPDX-License-Identifier: GPL-2.0
/* The one family of safe loads and stores. They work in any context, and bring no page in. */
#include <linux/percpu.h>
#include <asm/word-at-a-time.h>

#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/cpu/memory.h"
#include "runtime/kernel/memory/untouched.h"

static __always_inline unsigned long rest_of_page(unsigned long address)
{
	return PAGE_SIZE - offset_in_page(address);
}

static __always_inline bool may_touch(unsigned long address, unsigned long size, bool user)
{
	for (;;) {
		unsigned long part = rest_of_page(address);

		if (cpu_page_kind(address, user) != PAGE_IS_MEMORY)
			return false;
		if (likely(size <= part))
			return true;
		address += part;
		size -= part;
	}
}

#define LOAD_CASE(type)                                         \
	case sizeof(type): {                                    \
		type loaded;                                    \
                                                                \
		cpu_load(loaded, (void *)address, type, fault); \
		*value = loaded;                                \
		break;                                          \
	}

/* One access, so that a value which is being changed is seen whole. */
static __always_inline bool load(u64 *value, unsigned long address, s64 size, bool user)
{
	cpu_access_begin(user);
	switch (size) {
		LOAD_CASE(u8)
		LOAD_CASE(u16)
		LOAD_CASE(u32)
		LOAD_CASE(u64)
	default:
		goto fault;
	}
	cpu_access_end(user);
	return true;
fault:
	cpu_access_end(user);
	return false;
}

#define STORE_CASE(type)                                         \
	case sizeof(type): {                                     \
		type stored = value;                             \
                                                                 \
		cpu_store((void *)address, stored, type, fault); \
		break;                                           \
	}

static __always_inline bool store(unsigned long address, s64 size, u64 value, bool user)
{
	cpu_access_begin(user);
	switch (size) {
		STORE_CASE(u8)
		STORE_CASE(u16)
		STORE_CASE(u32)
		STORE_CASE(u64)
	default:
		goto fault;
	}
	cpu_access_end(user);
	return true;
fault:
	cpu_access_end(user);
	return false;
}

static __always_inline bool read_mapped(void *to, u64 from, u32 size, bool user)
{
	u32 done = 0;
	u64 value;

	if (!may_touch(from, size, user))
		return false;
	for (; size - done >= sizeof(value); done += sizeof(value)) {
		if (!load(&value, from + done, sizeof(value), user))
			return false;
		memcpy(to + done, &value, sizeof(value));
	}
	for (; done < size; done++) {
		if (!load(&value, from + done, 1, user))
			return false;
		((u8 *)to)[done] = value;
	}
	return true;
}

static noinline bool read_user_pages(void *to, u64 from, u32 size)
{
	for (u32 part; size; to += part, from += part, size -= part) {
		part = min_t(unsigned long, size, rest_of_page(from));
		if (!read_mapped(to, from, part, true) && !untouched_read(to, from, part))
			return false;
	}
	return true;
}

/* objtool can only follow the opening and closing of user memory where user is a constant. */
bool host_read(void *to, u64 from, u32 size, bool user)
{
	if (!user)
		return read_mapped(to, from, size, false);
	return read_mapped(to, from, size, true) || read_user_pages(to, from, size);
}

const char *host_fault_cause(u64 address, bool user)
{
	if (address < PAGE_SIZE)
		return "a null pointer";
	if (!cpu_is_user_address(address) && !cpu_is_kernel_address(address))
		return "not an address";
	if (user != cpu_is_user_address(address))
		return user ? "a kernel address, where a user one is needed" :
			      "a user address, where a kernel one is needed";
	if (cpu_page_kind(address, user) == PAGE_IS_DEVICE)
		return "device memory";
	return user ? "not mapped, or not paged in" : "not mapped";
}

static noinline void fail_read(struct sonde_ctx *c, u64 address, size_t size, bool user)
{
	if (user)
		untouched_ask(c, address, size);
	sonde_fail_read(c, address, user);
}

static noinline void refuse(struct sonde_ctx *c, u64 address, s64 size, bool user, bool write)
{
	union sonde_value values[] = { { .l = size }, {} };
	u64 old;

	if ((u64)size > 8 || !is_power_of_2(size)) {
		sonde_fail(c, SONDE_ERROR_VALUE, "cannot access %d bytes at once", values);
	} else if (!write) {
		fail_read(c, address, size, user);
	} else {
		values[0].l = address;
		if (!host_read(&old, address, size, user))
			values[1].s = host_fault_cause(address, user);
		else
			values[1].s =
				user ? "read-only, or still to be copied on write" : "read-only";
		sonde_fail(c, SONDE_ERROR_FAULT, "write fault at %p: %s", values);
	}
}

static noinline s64 retry_number(struct sonde_ctx *c, u64 address, s64 size, bool user)
{
	__le64 value = 0;

	if (!user || (u64)size > 8 || !is_power_of_2(size) ||
	    !read_user_pages(&value, address, size))
		refuse(c, address, size, user, false);
	return le64_to_cpu(value);
}

static __always_inline s64 read_number(struct sonde_ctx *c, u64 address, s64 size, bool user)
{
	u64 value;

	if (likely((u64)size <= 8 && may_touch(address, size, user) &&
		   load(&value, address, size, user)))
		return value;
	return retry_number(c, address, size, user);
}

s64 sonde_p_kread(struct sonde_ctx *c, s64 address, s64 size)
{
	return read_number(c, address, size, false);
}

s64 sonde_p_uread(struct sonde_ctx *c, s64 address, s64 size)
{
	return read_number(c, address, size, true);
}

s64 sonde_p_read(struct sonde_ctx *c, s64 address, s64 size)
{
	if (cpu_is_user_address(address))
		return sonde_p_uread(c, address, size);
	return sonde_p_kread(c, address, size);
}

static __always_inline void write_number(struct sonde_ctx *c, u64 address, s64 size, u64 value,
					 bool user)
{
	if ((u64)size > 8 || !may_touch(address, size, user) || !store(address, size, value, user))
		refuse(c, address, size, user, true);
}

void sonde_p_kwrite(struct sonde_ctx *c, s64 address, s64 size, s64 value)
{
	write_number(c, address, size, value, false);
}

void sonde_p_uwrite(struct sonde_ctx *c, s64 address, s64 size, s64 value)
{
	write_number(c, address, size, value, true);
}

void sonde_p_write_string(struct sonde_ctx *c, s64 address, const char *text, s64 user)
{
	do {
		if (user)
			sonde_p_uwrite(c, address++, 1, *text);
		else
			sonde_p_kwrite(c, address++, 1, *text);
	} while (*text++ && !c->error);
}

/* Copies up to size bytes of one page. Returns 1 if a NUL was among them, 0 if not, or -EFAULT. */
static __always_inline int copy_text(char *out, unsigned long from, unsigned long size, bool user)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long done = 0, bits;
	u64 value;

	if (cpu_page_kind(from, user) != PAGE_IS_MEMORY)
		return -EFAULT;
	for (; size - done >= sizeof(value); done += sizeof(value)) {
		if (!load(&value, from + done, sizeof(value), user))
			return -EFAULT;
		memcpy(out + done, &value, sizeof(value));
		if (has_zero(value, &bits, &constants))
			return 1;
	}
	for (; done < size; done++) {
		if (!load(&value, from + done, 1, user))
			return -EFAULT;
		out[done] = value;
		if (!value)
			return 1;
	}
	return 0;
}

static __always_inline void read_string(struct sonde_ctx *c, char *out, u64 from, u64 max,
					bool user)
{
	/* A byte in the place of the NUL shows that the string was cut. */
	unsigned long size = min_t(u64, max, c->string_size), done = 0;

	while (done < size) {
		unsigned long part = min(size - done, rest_of_page(from + done));
		int ended = copy_text(out + done, from + done, part, user);

		if (unlikely(ended < 0) && user && untouched_read(out + done, from + done, part))
			ended = !!memchr(out + done, 0, part);
		if (likely(ended > 0))
			return;
		if (ended < 0) {
			out[0] = 0;
			fail_read(c, from + done, 1, user);
			return;
		}
		done += part;
	}
	if (done == c->string_size) {
		sonde_lose(c, SONDE_LOST_STRINGS);
		done--;
	}
	out[done] = 0;
}

void sonde_p_kstring(struct sonde_ctx *c, char *out, s64 address, s64 max)
{
	read_string(c, out, address, max, false);
}

void sonde_p_ustring(struct sonde_ctx *c, char *out, s64 address, s64 max)
{
	read_string(c, out, address, max, true);
}

s64 sonde_p_node_of(struct sonde_ctx *c, s64 address)
{
	const struct page *page = cpu_page_at(address);

	return page ? page_to_nid(page) : NUMA_NO_NODE;
}

s64 sonde_p_task(struct sonde_ctx *c)
{
	return (unsigned long)hit_task(c);
}

s64 sonde_p_per_cpu(struct sonde_ctx *c, s64 offset, s64 cpu)
{
	const union sonde_value value = { .l = cpu };

	if (likely((u64)cpu < nr_cpu_ids && cpu_possible(cpu)))
		return offset + per_cpu_offset(cpu);
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no CPU %d", &value);
	return 0;
}
