// SPDX-License-Identifier: GPL-2.0
/* Safe reads of the kernel's memory and of the current process's. */
#include "runtime/bpf/inside/devices.h"
#include "runtime/bpf/inside/uprobes/untouched.h"
#include "runtime/core/stacks/bulk.h"
#include "runtime/bpf/inside/waiting.h"

#define NULL_PAGE 4096

static bool is_user_address(u64 address)
{
	return address < (u64)CONSTANT("user_end");
}

static bool is_kernel_address(u64 address)
{
	return address >= -(u64)CONSTANT("user_end") - NULL_PAGE;
}

static u64 rest_of_page(u64 address)
{
	return CONSTANT("page_size") - (address & (CONSTANT("page_size") - 1));
}

static OUT_OF_LINE bool rest_has_device(u64 address, u64 size, bool user)
{
	for (u64 done = rest_of_page(address); done < size; done += CONSTANT("page_size"))
		if (is_device(address + done, user))
			return true;
	return false;
}

static ALWAYS_INLINE bool may_touch(u64 address, u64 size, bool user)
{
	return !is_device(address, user) &&
	       (likely(size <= rest_of_page(address)) || !rest_has_device(address, size, user));
}

/* A process that was running already is greeted from wherever the agent's call finds a CPU. */
static ALWAYS_INLINE bool is_out_of_reach(struct sonde_ctx *c, bool user)
{
	return user && !is_current(c) && context_of(c)->kind == CONTEXT_OF_TIMERS;
}

/* Takes the pages one by one, and reaches those that the program has yet to touch. */
static OUT_OF_LINE bool read_user_pages(char *to, u64 from, u64 size, bool may_wait)
{
	for (u64 part; size; to += part, from += part, size -= part) {
		part = MIN(size, rest_of_page(from));
		if (bpf_read_user(to, part, from) &&
		    !(READS_UNTOUCHED && untouched_read(to, from, part)) &&
		    !(IS_SLEEPABLE && may_wait && untouched_wait(to, from, part)))
			return false;
	}
	return true;
}

bool host_read(void *to, u64 from, u32 size, bool user)
{
	if (user && visited_task())
		return read_visited_memory(to, from, size);
	if (!may_touch(from, size, user))
		return false;
	if (!user)
		return !bpf_read_kernel(to, size, from);
	return !bpf_read_user(to, size, from) ||
	       (READS_UNTOUCHED && read_user_pages(to, from, size, false));
}

void bulk_copy(void *to, const void *from, u32 size)
{
	bpf_read_kernel(to, size, (u64)from);
}

const char *host_fault_cause(u64 address, bool user)
{
	if (address < NULL_PAGE)
		return "a null pointer";
	if (!is_user_address(address) && !is_kernel_address(address))
		return "not an address";
	if (user != is_user_address(address))
		return user ? "a kernel address, where a user one is needed" :
			      "a user address, where a kernel one is needed";
	if (is_device(address, user))
		return "device memory";
	return user ? "not mapped, or not paged in" : "not mapped";
}

static OUT_OF_LINE s64 retry_number(struct sonde_ctx *c, u64 address, u64 size, bool user)
{
	u64 value = 0;

	if (READS_UNTOUCHED && user && read_user_pages((char *)&value, address, size, !c->locked))
		return (s64)value;
	sonde_fail_read(c, address, user);
	return 0;
}

static s64 read_number(struct sonde_ctx *c, u64 address, s64 size, bool user)
{
	u64 value = 0;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		sonde_fail(c, SONDE_ERROR_VALUE, "cannot access %d bytes at once",
			   &(union sonde_value){ .l = size });
	else if (is_out_of_reach(c, user) || !may_touch(address, size, user))
		sonde_fail_read(c, address, user);
	else if (user ? bpf_read_user(&value, size, address) :
			bpf_read_kernel(&value, size, address))
		return retry_number(c, address, size, user);
	return (s64)value;
}

s64 sonde_p_kread(struct sonde_ctx *c, s64 address, s64 size)
{
	return read_number(c, address, size, false);
}

/* SystemTap's scripts read the arguments of a security hook with user_long(). */
s64 sonde_p_uread(struct sonde_ctx *c, s64 address, s64 size)
{
	const bool is_in_hook = SETTING(has_security_hooks) && c->site->source == SONDE_SOURCE_LSM;

	return read_number(c, address, size, !is_in_hook || !is_kernel_address(address));
}

s64 sonde_p_read(struct sonde_ctx *c, s64 address, s64 size)
{
	return read_number(c, address, size, is_user_address(address));
}

s64 sonde_p_node_of(struct sonde_ctx *c UNUSED, s64 address)
{
	u64 page =
		is_user_address(address) || is_kernel_address(address) ? page_behind(address) : 0;
	u64 block = page / CONSTANT("node_block_size");

	return page && block < (u64)CONSTANT("node_blocks") ?
		       ((const s16 *)CONSTANT("node_table"))[block] :
		       -1;
}

static bool has_end(const char *text, u64 size)
{
	while (size && *text)
		text++, size--;
	return size;
}

/* Returns the bytes that it has copied, if the string's end is not among them; or else 0. */
static OUT_OF_LINE u64 retry_string(struct sonde_ctx *c, char *out, u64 from, u64 size, bool user)
{
	for (u64 done = 0, part; done < size; done += part) {
		part = MIN(size - done, rest_of_page(from + done));
		if (is_device(from + done, user) ||
		    (user ? !read_user_pages(out + done, from + done, part, !c->locked) :
			    bpf_read_kernel(out + done, part, from + done))) {
			out[0] = 0;
			sonde_fail_read(c, from + done, user);
			return 0;
		}
		if (has_end(out + done, part))
			return 0;
	}
	return size;
}

/* Only within one page. A helper puts a NUL in the place of the last byte, so that tells nothing.
 */
static bool read_short_string(char *out, u64 from, u64 size, bool user)
{
	u64 part = MIN(size, rest_of_page(from));

	return !is_device(from, user) &&
	       (u64)(user ? bpf_read_user_string(out, part, from) :
			    bpf_read_kernel_string(out, part, from)) < part;
}

static void read_string(struct sonde_ctx *c, char *out, u64 from, u64 max, bool user)
{
	u64 size = MIN(max, c->string_size);

	if (is_out_of_reach(c, user)) {
		out[0] = 0;
		sonde_fail_read(c, from, user);
		return;
	}
	if (likely(read_short_string(out, from, size, user)) ||
	    retry_string(c, out, from, size, user) < size)
		return;
	if (size < c->string_size) {
		out[size] = 0;
	} else {
		out[size - 1] = 0;
		sonde_lose(c, SONDE_LOST_STRINGS);
	}
}

void sonde_p_kstring(struct sonde_ctx *c, char *out, s64 address, s64 max)
{
	read_string(c, out, address, max, false);
}

void sonde_p_ustring(struct sonde_ctx *c, char *out, s64 address, s64 max)
{
	read_string(c, out, address, max, true);
}
