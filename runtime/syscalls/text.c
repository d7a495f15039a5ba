// SPDX-License-Identifier: GPL-2.0
#include "runtime/syscalls/printer.h"

/* These bound the time that one hit takes, as well as its text. */
#define MAX_BUFFER 50
#define MAX_ELEMENTS 8
#define MAX_WORDS 64
#define MAX_COUNTED 1024
#define CHUNK 64

const u8 syscall_widths[SONDE_N_SYSCALL_FORMATS] = {
#define FORMAT(name, kind, width) [SONDE_AS_##name] = WIDTH_##width,
#define CONSTANTS(name, width) [SONDE_AS_##name] = WIDTH_##width,
#define STRUCTURE(name)
#define RESULT(name, format)
#include "runtime/abi/syscall_formats.def"
};

static void show(struct syscall_printer *p, enum sonde_syscall_format format, s64 value);

/* Numbers */

#define SHOW_NUMBER(name, format)                                     \
	static void show_##name(struct syscall_printer *p, s64 value) \
	{                                                             \
		put_number(p, format, value);                         \
	}

SHOW_NUMBER(int, "%d")
SHOW_NUMBER(ulong, "%u")
SHOW_NUMBER(hex, "0x%x")
SHOW_NUMBER(mode, "%#o")

#define show_uint show_ulong
#define show_long show_int
#define show_int64 show_int
#define show_pointer show_hex
#define show_create_mode show_mode
#define show_remap_target show_hex
#define show_futex_word show_hex
#define show_futex_value show_ulong

/* If memory could not be read, its address stands in for all that was made of it since start. */
static void recover(struct syscall_printer *p, u64 start, u64 address)
{
	if (!p->faulted)
		return;
	p->faulted = false;
	p->sink.len = start;
	show_hex(p, address);
}

/* Adds the names that apply, and returns the bits that they leave. */
static u64 put_names(struct syscall_printer *p, const struct syscall_constant *list, u64 bits,
		     const char **separator)
{
	u64 used = 0;

	for (; list->name; list++) {
		if ((list->mask & used) || (bits & list->mask) != list->value)
			continue;
		put(p, *separator);
		put(p, list->name);
		*separator = "|";
		used |= list->mask;
	}
	return bits & ~used;
}

static bool is_enumeration(const struct syscall_constant *list)
{
	while (list[1].name)
		list++;
	return list->mask == U32_MAX;
}

static void show_constants(struct syscall_printer *p, enum sonde_syscall_format format, s64 value)
{
	const struct syscall_constant *list = syscall_constants[format];
	bool is_int = syscall_widths[format] == WIDTH_INT;
	const char *separator = "";
	u64 rest = put_names(p, list, is_int ? (u32)value : value, &separator);

	if (*separator && rest)
		put_number(p, "|0x%x", rest);
	else if (!*separator && (!rest || (is_int && is_enumeration(list))))
		show_int(p, value);
	else if (!*separator)
		show_hex(p, rest);
}

/* Names for the high bits, then the low ones in a format of their own. */
static void show_flags_and(struct syscall_printer *p, enum sonde_syscall_format flags,
			   enum sonde_syscall_format low, u64 low_mask, u64 value)
{
	if (value & ~low_mask) {
		show(p, flags, value & ~low_mask);
		if (!(value & low_mask))
			return;
		put(p, "|");
	}
	show(p, low, value & low_mask);
}

static void show_signal(struct syscall_printer *p, s64 number)
{
	if (number > SIGRTMIN && number <= SIGRTMAX)
		put_number(p, "SIGRTMIN+%d", number - SIGRTMIN);
	else
		show(p, SONDE_AS_signal_name, number);
}

static void put_signals(struct syscall_printer *p, u64 mask)
{
	for (; mask; mask &= mask - 1) {
		show_signal(p, __ffs64(mask) + 1);
		put(p, mask & (mask - 1) ? "|" : "");
	}
}

/* A set that has most signals is told by those that it lacks. */
static void show_signal_mask(struct syscall_printer *p, s64 mask)
{
	bool most = hweight64(mask) > _NSIG * 2 / 3;

	put(p, most ? "~[" : mask ? "[" : "[EMPTY");
	put_signals(p, most ? ~mask : mask);
	put(p, "]");
}

static void show_handler(struct syscall_printer *p, s64 handler)
{
	if (handler == 0 || handler == 1)
		put(p, handler ? "SIG_IGN" : "SIG_DFL");
	else
		show_hex(p, handler);
}

static void show_file_mode(struct syscall_printer *p, s64 mode)
{
	show_flags_and(p, SONDE_AS_file_type, SONDE_AS_mode, S_IALLUGO, mode);
}

static void show_ipc_flags(struct syscall_printer *p, s64 flags)
{
	show_flags_and(p, SONDE_AS_ipc_creation, SONDE_AS_mode, S_IRWXUGO, (u32)flags);
}

static void show_clone_flags(struct syscall_printer *p, s64 flags)
{
	show_flags_and(p, SONDE_AS_unshare_flags, SONDE_AS_signal, CSIGNAL, flags);
}

static void show_io_priority(struct syscall_printer *p, s64 priority)
{
	show_flags_and(p, SONDE_AS_io_class, SONDE_AS_int, 0x1fff, (u32)priority);
}

static void show_protocol(struct syscall_printer *p, s64 protocol)
{
	bool ip = p->args[0] == AF_INET || p->args[0] == AF_INET6;

	show(p, ip ? SONDE_AS_ip_protocol : SONDE_AS_int, protocol);
}

static void show_socket_option(struct syscall_printer *p, s64 option)
{
	switch (p->args[1]) {
	case SOL_SOCKET:
		return show(p, SONDE_AS_socket_level_option, option);
	case SOL_IP:
		return show(p, SONDE_AS_ip_option, option);
	case SOL_IPV6:
		return show(p, SONDE_AS_ipv6_option, option);
	case SOL_TCP:
		return show(p, SONDE_AS_tcp_option, option);
	default:
		return show_int(p, option);
	}
}

static void show_fcntl_argument(struct syscall_printer *p, s64 value)
{
	switch (p->args[1]) {
	case F_SETFD:
		return show(p, SONDE_AS_fd_flags, value);
	case F_SETFL:
		return show(p, SONDE_AS_open_flags, value);
	case F_GETLK ... F_SETLKW:
	case F_OFD_GETLK ... F_OFD_SETLKW:
		return show(p, SONDE_AS_flock, value);
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
	case F_SETOWN:
	case F_SETPIPE_SZ:
		return show_int(p, (s32)value);
	default:
		return show_hex(p, value);
	}
}

/* Text */

/* Adds size bytes at most, in quotes, with "..." after them if that is not all. */
static void put_quoted(struct syscall_printer *p, u64 address, u64 size, u64 limit, bool to_nul)
{
	const u64 room =
		p->sink.size - min_t(u64, p->sink.size, SONDE_MAX_ESCAPE + sizeof("\"...") - 1);
	char escape[SONDE_MAX_ESCAPE];
	u8 chunk[CHUNK];
	u64 done;

	put(p, "\"");
	for (done = 0; done < size; done++, address++) {
		u32 at = address % CHUNK;

		/* A chunk never crosses into a page that the text does not reach. */
		if ((!done || !at) && !fetch(p, chunk + at, address, CHUNK - at))
			return;
		if (to_nul && !chunk[at])
			size = done;
		if (done == size || done == limit || p->sink.len > room)
			break;
		sonde_sink_add(&p->sink, escape, sonde_escape(escape, chunk[at], "\"\\"));
	}
	put(p, done == size ? "\"" : "\"...");
}

static void put_buffer(struct syscall_printer *p, u64 address, u64 size)
{
	u64 start = p->sink.len;

	if (p->faulted)
		return;
	put_quoted(p, address, size, MAX_BUFFER, false);
	recover(p, start, address);
}

static void show_string(struct syscall_printer *p, s64 address)
{
	put_quoted(p, address, U64_MAX, U64_MAX, true);
}

static void show_buffer(struct syscall_printer *p, s64 address)
{
	put_buffer(p, address, next_argument(p));
}

static void show_received(struct syscall_printer *p, s64 address)
{
	put_buffer(p, address, min_t(u64, p->result, next_argument(p)));
}

static void show_option_value(struct syscall_printer *p, s64 address)
{
	if (next_argument(p) == sizeof(int))
		put_number(p, "[%d]", (s32)fetch_number(p, address, sizeof(int)));
	else
		show_buffer(p, address);
}

/* Arrays */

/* Whether element i is to be shown. Adds what goes before it, or what stands for the rest. */
static bool next_element(struct syscall_printer *p, u32 i, u32 limit)
{
	bool more = i < limit && !p->faulted && p->sink.len + 16 < p->sink.size;

	put(p, i ? ", " : "");
	put(p, more ? "" : "...");
	return more;
}

static void show_arguments(struct syscall_printer *p, s64 array)
{
	u64 word;

	put(p, "[");
	for (u32 i = 0; (word = fetch_word(p, array, i)) && next_element(p, i, MAX_WORDS); i++)
		show(p, SONDE_AS_string, word);
	put(p, "]");
}

static void show_environment(struct syscall_printer *p, s64 array)
{
	u32 count = 0;

	while (count < MAX_COUNTED && fetch_word(p, array, count))
		count++;
	put_number(p, "[/* %d", count);
	put(p, count == 1 ? " var */]" : count < MAX_COUNTED ? " vars */]" : " vars or more */]");
}

/* Once the call has returned, its result says how much of the buffers it has used. */
static void put_iovec(struct syscall_printer *p, u64 array, u64 count)
{
	u8 format = p->formats[p->index];
	bool filled = format == SONDE_AS_iovec_out || format == SONDE_AS_message_out;
	u64 left = filled ? p->result : U64_MAX;

	put(p, "[");
	for (u32 i = 0; i < count && next_element(p, i, MAX_ELEMENTS); i++) {
		u64 base = fetch_word(p, array, 2 * i), size = fetch_word(p, array, 2 * i + 1);

		put(p, "{");
		put_buffer(p, base, min_t(u64, size, left));
		put_number(p, ", %u}", size);
		left -= min_t(u64, size, left);
	}
	put(p, "]");
}

static void show_iovec(struct syscall_printer *p, s64 array)
{
	put_iovec(p, array, next_argument(p));
}

static void show_pollfds(struct syscall_printer *p, s64 array)
{
	put(p, "[");
	for (u32 i = 0; i < next_argument(p) && next_element(p, i, MAX_ELEMENTS); i++)
		show(p, SONDE_AS_pollfd, array + i * sizeof(struct pollfd));
	put(p, "]");
}

static void show_fd_set(struct syscall_printer *p, s64 set)
{
	u32 bits = 0, shown = 0;

	put(p, "[");
	for (u32 fd = 0; fd < min_t(s64, p->args[0], MAX_COUNTED); fd++) {
		bits = fd % 32 ? bits >> 1 : fetch_number(p, set + fd / 8, sizeof(bits));
		if (!(bits & 1))
			continue;
		if (!next_element(p, shown++, MAX_WORDS))
			break;
		show_int(p, fd);
	}
	put(p, "]");
}

static void show_int_pair(struct syscall_printer *p, s64 pair)
{
	put_number(p, "[%d, ", (s32)fetch_number(p, pair, sizeof(int)));
	put_number(p, "%d]", (s32)fetch_number(p, pair + sizeof(int), sizeof(int)));
}

/* Times */

static void put_time(struct syscall_printer *p, u64 address, const char *fraction)
{
	u64 seconds = fetch_number(p, address, p->time_size);
	u64 part = fetch_number(p, address + p->time_size, word_size(p));

	if (part == UTIME_NOW || part == UTIME_OMIT) {
		put(p, part == UTIME_NOW ? "[UTIME_NOW]" : "[UTIME_OMIT]");
		return;
	}
	put_number(p, "[%d.", p->time_size == 4 ? (s32)seconds : (s64)seconds);
	put_number(p, fraction, part);
}

static void show_timespec(struct syscall_printer *p, s64 address)
{
	put_time(p, address, "%09d]");
}

static void show_timeval(struct syscall_printer *p, s64 address)
{
	put_time(p, address, "%06d]");
}

static void show_timespecs(struct syscall_printer *p, s64 address)
{
	show_timespec(p, address);
	show_timespec(p, address + 2 * p->time_size);
}

static void show_timevals(struct syscall_printer *p, s64 address)
{
	show_timeval(p, address);
	show_timeval(p, address + 2 * p->time_size);
}

/* The arguments that a futex operation uses, from the fourth on. */
enum {
	FUTEX_USES_TIME = 1 << 0,
	FUTEX_USES_COUNT = 1 << 1,
	FUTEX_USES_WORD = 1 << 2,
	FUTEX_USES_VALUE = 1 << 3,
};

static unsigned int futex_uses(const struct syscall_printer *p)
{
	switch (p->args[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return FUTEX_USES_TIME;
	case FUTEX_WAIT_BITSET:
		return FUTEX_USES_TIME | FUTEX_USES_VALUE;
	case FUTEX_WAKE_BITSET:
		return FUTEX_USES_VALUE;
	case FUTEX_WAIT_REQUEUE_PI:
		return FUTEX_USES_TIME | FUTEX_USES_WORD;
	case FUTEX_REQUEUE:
		return FUTEX_USES_COUNT | FUTEX_USES_WORD;
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_WAKE_OP:
		return FUTEX_USES_COUNT | FUTEX_USES_WORD | FUTEX_USES_VALUE;
	default:
		return 0;
	}
}

static void show_futex_time(struct syscall_printer *p, s64 value)
{
	show(p, futex_uses(p) & FUTEX_USES_TIME ? SONDE_AS_timespec : SONDE_AS_uint, value);
}

/* Sockets */

static void put_ipv4(struct syscall_printer *p, u64 address)
{
	u32 bytes = fetch_number(p, address, sizeof(bytes));

	for (u32 i = 0; i < sizeof(bytes); i++)
		put_number(p, i ? ".%d" : "%d", (u8)(bytes >> 8 * i));
}

/* The first of the longest runs of two or more. Returns its length, or 0. */
static u32 find_zeroes(const u16 *groups, u32 count, u32 *start)
{
	u32 longest = 0;

	for (u32 i = 0, run = 0; i < count; i++) {
		run = groups[i] ? 0 : run + 1;
		if (run > 1 && run > longest) {
			longest = run;
			*start = i + 1 - run;
		}
	}
	return longest;
}

/* Whether it is a mapped address, or one of ISATAP. */
static bool ends_in_ipv4(const u16 *groups)
{
	if (groups[5] == 0xffff)
		return !(groups[0] | groups[1] | groups[2] | groups[3] | groups[4]);
	return groups[5] == 0x5efe && !(groups[4] & ~0x200);
}

static void put_ipv6(struct syscall_printer *p, u64 address)
{
	const char *separator = "";
	u32 count, n_zeroes, first_zero = 0;
	u16 groups[8];

	if (!fetch(p, groups, address, sizeof(groups)))
		return;
	for (u32 i = 0; i < ARRAY_SIZE(groups); i++)
		groups[i] = swab16(groups[i]);
	count = ends_in_ipv4(groups) ? 6 : 8;
	n_zeroes = find_zeroes(groups, count, &first_zero);
	for (u32 i = 0; i < count; i++) {
		if (i - first_zero < n_zeroes) {
			put(p, i == first_zero ? "::" : "");
			separator = "";
		} else {
			put(p, separator);
			put_number(p, "%x", groups[i]);
			separator = ":";
		}
	}
	if (count < ARRAY_SIZE(groups)) {
		put(p, separator);
		put_ipv4(p, address + count * sizeof(*groups));
	}
}

static void put_address_part(struct syscall_printer *p, u64 address, enum sonde_address_part part)
{
	u16 family = fetch_number(p, address, sizeof(family));
	bool ipv6 = family == AF_INET6;

#define FIELD(name) (address + offsetof(struct sockaddr_in6, name))
	if (part == SONDE_ADDRESS_FAMILY)
		show(p, SONDE_AS_family, family);
	else if (part == SONDE_ADDRESS_HOST && family == AF_INET)
		put_ipv4(p, address + offsetof(struct sockaddr_in, sin_addr));
	else if (part == SONDE_ADDRESS_HOST && ipv6)
		put_ipv6(p, FIELD(sin6_addr));
	else if (part == SONDE_ADDRESS_PORT && (ipv6 || family == AF_INET))
		show_int(p, swab16(fetch_number(p, FIELD(sin6_port), sizeof(u16))));
	else if (part == SONDE_ADDRESS_FLOW && ipv6)
		show_int(p, swab32(fetch_number(p, FIELD(sin6_flowinfo), sizeof(u32))));
	else if (part == SONDE_ADDRESS_SCOPE && ipv6)
		show_int(p, fetch_number(p, FIELD(sin6_scope_id), sizeof(u32)));
#undef FIELD
}

/* An abstract name starts with a NUL, and is shown after an @. */
static void put_unix_path(struct syscall_printer *p, u64 path, u32 size)
{
	bool abstract = !fetch_number(p, path, 1);

	put(p, abstract ? "@" : "");
	put_quoted(p, path + abstract, min_t(u32, size, UNIX_PATH_MAX) - abstract, U64_MAX,
		   !abstract);
}

static void put_sockaddr(struct syscall_printer *p, u64 address, u32 size)
{
	u16 family;

	if (size < sizeof(family)) {
		show_hex(p, address);
		return;
	}
	family = fetch_number(p, address, sizeof(family));
	put(p, "{");
	show(p, SONDE_AS_family, family);
	put(p, size > sizeof(family) ? ", " : "");
	if (size == sizeof(family)) {
		/* An address without a name. */
	} else if (family == AF_INET || family == AF_INET6) {
		put_address_part(p, address, SONDE_ADDRESS_HOST);
		put(p, ", ");
		put_address_part(p, address, SONDE_ADDRESS_PORT);
	} else if (family == AF_UNIX) {
		put_unix_path(p, address + sizeof(family), size - sizeof(family));
	} else {
		put_buffer(p, address + sizeof(family), size - sizeof(family));
	}
	put(p, "}");
}

static void show_sockaddr(struct syscall_printer *p, s64 address)
{
	put_sockaddr(p, address, next_argument(p));
}

static void show_peer(struct syscall_printer *p, s64 address)
{
	put_sockaddr(p, address, fetch_number(p, next_argument(p), sizeof(int)));
}

/* Each field of a struct msghdr takes up a word. */
static void show_message(struct syscall_printer *p, s64 header)
{
	u64 name = fetch_word(p, header, 0);

	put(p, "{msg_name=");
	put_sockaddr(p, name, name ? fetch_word(p, header, 1) : 0);
	put(p, ", msg_iov=");
	put_iovec(p, fetch_word(p, header, 2), fetch_word(p, header, 3));
	put_number(p, ", msg_controllen=%u}", fetch_word(p, header, 5));
}

/* Other structures */

static void show_sigset(struct syscall_printer *p, s64 address)
{
	show_signal_mask(p, fetch_number(p, address, sizeof(u64)));
}

static void put_limits(struct syscall_printer *p, u64 address, u32 size)
{
	for (u32 i = 0; i < 2; i++) {
		u64 limit = fetch_number(p, address + i * size, size);

		put(p, i ? ", " : "[");
		if (limit == U64_MAX >> (64 - 8 * size))
			put(p, "RLIM_INFINITY");
		else
			show_ulong(p, limit);
	}
	put(p, "]");
}

static void show_rlimit(struct syscall_printer *p, s64 address)
{
	put_limits(p, address, word_size(p));
}

static void show_rlimit64(struct syscall_printer *p, s64 address)
{
	put_limits(p, address, sizeof(u64));
}

static void show_status(struct syscall_printer *p, s64 address)
{
	u32 status = fetch_number(p, address, sizeof(status)), signal = status & 0x7f;

	if (!p->result) {
		show_hex(p, address);
	} else if (status == 0xffff) {
		put(p, "[WIFCONTINUED]");
	} else if (!signal) {
		put_number(p, "[WEXITSTATUS=%d]", status >> 8);
	} else {
		put(p, signal == 0x7f ? "[WSTOPSIG=" : "[WTERMSIG=");
		show_signal(p, signal == 0x7f ? (u8)(status >> 8) : signal);
		put(p, "]");
	}
}

static void show_structure(struct syscall_printer *p, const struct syscall_structure *structure,
			   u64 address)
{
	if (p->compat && !structure->portable) {
		show_hex(p, address);
		return;
	}
	for (const struct syscall_field *field = structure->fields; field->name; field++) {
		u64 value = fetch_number(p, address + field->offset, field->size);

		put(p, field == structure->fields ? "{" : ", ");
		put(p, field->name);
		show(p, field->format, syscall_narrow(value, field->format, false));
	}
	put(p, structure->partial ? ", ...}" : "}");
}

static void show_unchecked(struct syscall_printer *p, enum sonde_syscall_format format, s64 value)
{
	switch (format) {
#define FORMAT(name, kind, width) \
	case SONDE_AS_##name:     \
		return show_##name(p, value);
#define RESULT(name, then)    \
	case SONDE_AS_##name: \
		return show(p, p->succeeded ? SONDE_AS_##then : SONDE_AS_pointer, value);
#define CONSTANTS(name, width)
#define STRUCTURE(name)
#include "runtime/abi/syscall_formats.def"
	default:
		if (syscall_constants[format])
			show_constants(p, format, value);
		else if (syscall_structures[format])
			show_structure(p, syscall_structures[format], value);
	}
}

static void show(struct syscall_printer *p, enum sonde_syscall_format format, s64 value)
{
	u64 start = p->sink.len;

	if (p->faulted)
		return;
	show_unchecked(p, format, value);
	recover(p, start, value);
}

/* Whether the kernel looks at an argument, given the others. */
static bool is_used(const struct syscall_printer *p, u32 index)
{
	switch (p->formats[index]) {
	case SONDE_AS_nothing:
		return false;
	case SONDE_AS_create_mode:
		return p->args[index - 1] & (O_CREAT | __O_TMPFILE);
	case SONDE_AS_remap_target:
		return p->args[index - 1] & MREMAP_FIXED;
	case SONDE_AS_fcntl_argument:
		return p->args[1] != F_GETFD && p->args[1] != F_GETFL && p->args[1] != F_GETOWN &&
		       p->args[1] != F_GETPIPE_SZ && p->args[1] != F_GET_SEALS;
	case SONDE_AS_futex_time:
		return futex_uses(p) & (FUTEX_USES_TIME | FUTEX_USES_COUNT);
	case SONDE_AS_futex_word:
		return futex_uses(p) & FUTEX_USES_WORD;
	case SONDE_AS_futex_value:
		return futex_uses(p) & FUTEX_USES_VALUE;
	default:
		return true;
	}
}

void syscall_show_argument(struct syscall_printer *p, u32 index)
{
	p->index = index;
	show(p, p->formats[index], p->args[index]);
}

void syscall_show_arguments(struct syscall_printer *p)
{
	for (u32 i = 0; i < SONDE_SYSCALL_ARGS; i++) {
		if (!is_used(p, i))
			continue;
		put(p, i ? ", " : "");
		syscall_show_argument(p, i);
	}
}

void syscall_show_address_part(struct syscall_printer *p, u32 index, enum sonde_address_part part)
{
	put_address_part(p, p->args[index], part);
	if (p->faulted)
		p->sink.len = 0;
}
