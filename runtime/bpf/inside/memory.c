// SPDX-License-Identifier: GPL-2.0
/* Safe reads of the kernel's memory and of the current process's. */
#include "runtime/bpf/inside/hit.h"

#define NULL_PAGE 4096

static bool is_user_address(u64 address)
{
	return address < (u64)CONSTANT("user_end");
}

static bool is_kernel_address(u64 address)
{
	return address >= -(u64)CONSTANT("user_end") - NULL_PAGE;
}

bool host_read(void *to, u64 from, u32 size, bool user)
{
	return !(user ? bpf_read_user(to, size, from) : bpf_read_kernel(to, size, from));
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
	return user ? "not mapped, or not paged in" : "not mapped";
}

static s64 read_number(struct sonde_ctx *c, u64 address, s64 size, bool user)
{
	u64 value = 0;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		sonde_fail(c, SONDE_ERROR_VALUE, "cannot access %d bytes at once",
			   &(union sonde_value){ .l = size });
	else if (!host_read(&value, address, (u32)size, user))
		sonde_fail_read(c, address, user);
	return (s64)value;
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
	return read_number(c, address, size, is_user_address(address));
}

/* A helper puts a NUL in the place of the last byte, so that one is read by itself. */
static void read_string(struct sonde_ctx *c, char *out, u64 from, u64 max, bool user)
{
	u64 size = MIN(max, c->string_size), page = CONSTANT("page_size");
	s64 length = size < 2 ? (s64)size :
		     user     ? bpf_read_user_string(out, size, from) :
				bpf_read_kernel_string(out, size, from);
	char byte;

	if (length < 0 ||
	    (size && (u64)length == size && !host_read(&out[size - 1], from + size - 1, 1, user))) {
		while (host_read(&byte, from, 1, user) && --size)
			from = (from | (page - 1)) + 1;
		out[0] = 0;
		sonde_fail_read(c, from, user);
	} else if ((u64)length == size && size < c->string_size) {
		out[size] = 0;
	} else if ((u64)length == size && out[size - 1]) {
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
