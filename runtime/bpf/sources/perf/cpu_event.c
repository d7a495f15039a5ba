// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/perf/cpu_event.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/bpf_perf_event.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "machine/linux/loadable.h"
#include "runtime/bpf/processors.h"
#include "runtime/bpf/sources/hook.h"

/* For an overflow that has been counted on another CPU to reach its program. */
#define OVERFLOW_PATIENCE_MS 50

struct reading {
	u64 count, enabled_ns, running_ns;
};

/* What inspect_event answers. */
enum {
	EVENT_ADDRESS,
	EVENT_STAMP,
	EVENT_RUNNING_NS
};

static VEC(struct cpu_event *) started;
static u64 *hotplug_steps;

u32 possible_processors(void)
{
	return MAX(libbpf_num_possible_cpus(), 1);
}

u64 cpu_event_need(void)
{
	return possible_processors() * sizeof(struct local_event);
}

struct local_event *local_events_create(void)
{
	struct local_event *on = heap_alloc(cpu_event_need());

	if (!on)
		source_fail(NULL, "not enough memory to arm the probes");
	return on;
}

/* A pinned event that has no counter reads as empty. */
static bool read_event(int fd, struct reading *reading)
{
	return fd >= 0 && read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

/* The kernel's code counts each occurrence, so a fixed period tells how often it has overflown. */
static bool counts_overflows(const struct cpu_event *event)
{
	return event->program && !event->is_interrupting && !event->attrs->freq;
}

static void close_on(struct cpu_event *event, int cpu)
{
	struct reading reading;

	store_release(&event->on[cpu].address, 0);
	if (counts_overflows(event) && read_event(event->fds[cpu], &reading))
		event->n_overflows += reading.count / event->attrs->sample_period;
	if (event->map)
		bpf_map_delete_elem(event->map, &(u32){ cpu * event->n_columns + event->column });
	close_fd(&event->fds[cpu]);
}

/* The PMU of one kind of core answers ENOENT for a CPU of another. */
static int open_on(struct cpu_event *event, int cpu)
{
	struct reading reading;
	int error = -ENOENT;

	close_on(event, cpu);
	for (u32 i = 0; i < event->n_attrs && error == -ENOENT; i++) {
		event->fds[cpu] = (int)syscall(SYS_perf_event_open, &event->attrs[i], -1, cpu, -1,
					       PERF_FLAG_FD_CLOEXEC);
		error = event->fds[cpu] < 0 ? -errno : 0;
	}
	event->on[cpu].is_of_other_kind = error == -ENOENT && event->is_confined;
	if (error)
		return event->on[cpu].is_of_other_kind ? 0 : error;
	return read_event(event->fds[cpu], &reading) ? 0 : -ENOSPC;
}

static bool is_shortage(int error)
{
	return error == -ENOSPC || error == -ENOMEM || error == -EMFILE;
}

/* A CPU that is going offline answers ENODEV. */
static int open_on_all(struct cpu_event *event)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct processors online = online_processors(&arena);
	bool opened = false;
	int refusal = 0;

	vec_each(cpu, &online) {
		int error = open_on(event, cpu);

		if (error == -ENODEV)
			continue;
		if (error && (is_shortage(error) || event->n_attrs == 1))
			return error;
		refusal = refusal ?: error;
		opened |= event->fds[cpu] >= 0;
	}
	if (!opened)
		return refusal ?: -ENOENT;
	return refusal ? SONDE_EVENT_REFUSED : 0;
}

int cpu_event_open(struct cpu_event *event)
{
	int error;

	event->fds = xzalloc(possible_processors() * sizeof(*event->fds));
	for (u32 cpu = 0; cpu < possible_processors(); cpu++)
		event->fds[cpu] = -1;
	for (u32 i = 0; i < event->n_attrs; i++)
		event->attrs[i].read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	error = open_on_all(event);
	event->opened_ns = host_now_ns();
	if (error)
		cpu_event_close(event);
	return error;
}

static int inspect(int fd, u64 words[CALL_WORDS])
{
	struct failure why;

	return bpf_call("inspect_event", fd, words, &why) ? source_fail_with(NULL, &why) : 0;
}

static int follow_overflows(struct local_event *local, int fd)
{
	u64 words[CALL_WORDS] = {};

	if (inspect(fd, words))
		return -1;
	local->stamp = words[EVENT_STAMP];
	store_release(&local->address, words[EVENT_ADDRESS]);
	return 0;
}

/* A program may ask for the stack of a precise sample only if the PMU's driver has taken it. */
static int attach_program(struct cpu_event *event, int cpu)
{
	if (!ioctl(event->fds[cpu], PERF_EVENT_IOC_SET_BPF, event->program))
		return 0;
	if (errno != EPROTO)
		return -1;
	for (u32 i = 0; i < event->n_attrs; i++)
		event->attrs[i].sample_type |= PERF_SAMPLE_CALLCHAIN;
	errno = -open_on(event, cpu);
	return errno ? -1 : ioctl(event->fds[cpu], PERF_EVENT_IOC_SET_BPF, event->program);
}

/* Sets errno. */
static int start_on(struct cpu_event *event, int cpu)
{
	u32 index = cpu * event->n_columns + event->column;

	if (event->fds[cpu] < 0)
		return 0;
	if (event->map)
		return bpf_map_update_elem(event->map, &index, &event->fds[cpu], 0);
	if (attach_program(event, cpu) ||
	    (event->is_interrupting && follow_overflows(&event->on[cpu], event->fds[cpu])))
		return -1;
	return ioctl(event->fds[cpu], PERF_EVENT_IOC_ENABLE, 0);
}

/* The first poll looks at all CPUs, since one may have come before this. */
static int watch_hotplug(void)
{
	if (hotplug_steps || possible_processors() == 1)
		return 0;
	hotplug_steps = heap_alloc(sizeof(*hotplug_steps));
	if (!hotplug_steps)
		return source_fail(NULL, "not enough memory to arm the probes");
	*hotplug_steps = 1;
	bpf_define("hotplug_steps", (s64)hotplug_steps);
	return hook_tracepoint("cpuhp_exit", "note_hotplug", 0);
}

int cpu_event_start(struct cpu_event *event, const struct sonde_site *site)
{
	BPF_LOCKED;

	for (u32 cpu = 0; cpu < possible_processors(); cpu++)
		if (start_on(event, (int)cpu))
			return source_fail(site, "cannot give BPF the perf event of CPU %u: %m",
					   cpu);
	vec_push(&bpf_arena, &started, event);
	return watch_hotplug();
}

int cpu_event_move(struct cpu_event *event, u64 address)
{
	struct perf_event_attr attr;

	event->attrs->bp_addr = address;
	attr = *event->attrs;
	attr.disabled = false;
	for (u32 cpu = 0; cpu < possible_processors(); cpu++)
		if (event->fds[cpu] >= 0 &&
		    ioctl(event->fds[cpu], PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr))
			return -errno;
	return 0;
}

/* An event is dead once its CPU has been offline, and its time stands still. */
static bool needs_renewal(int fd)
{
	struct reading first, second;

	return fd < 0 || (read_event(fd, &first) && read_event(fd, &second) &&
			  first.enabled_ns == second.enabled_ns);
}

/* A CPU that is on its way up has more steps to take, so it is tried again. */
static void renew(struct cpu_event *event, int cpu)
{
	int error = open_on(event, cpu);

	if (error != -ENODEV && (error || start_on(event, cpu)))
		sonde_run_lose(bpf_run, SONDE_LOST_SITES, 1);
}

u64 cpu_events_poll(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct processors online;

	if (!hotplug_steps || !__atomic_exchange_n(hotplug_steps, 0, __ATOMIC_ACQUIRE))
		return U64_MAX;
	online = online_processors(&arena);
	vec_each(event, &started)
		vec_each(cpu, &online)
			if (event->fds && needs_renewal(event->fds[cpu]))
				renew(event, cpu);
	return U64_MAX;
}

static u64 count_unseen(const struct cpu_event *event)
{
	u64 seen = 0;

	for (u32 cpu = 0; cpu < possible_processors(); cpu++)
		seen += load_relaxed(&event->on[cpu].n_seen);
	return event->n_overflows - MIN(seen, event->n_overflows);
}

void cpu_event_close(struct cpu_event *event)
{
	if (!event->fds)
		return;
	for (u32 cpu = 0; cpu < possible_processors(); cpu++)
		close_on(event, (int)cpu);
	free(event->fds);
	event->fds = NULL;
	for (int ms = 0; ms < OVERFLOW_PATIENCE_MS && count_unseen(event); ms++)
		usleep(1000);
	if (count_unseen(event))
		sonde_run_lose(bpf_run, SONDE_LOST_ECLIPSED, count_unseen(event));
}

/* A pinned event that has lost its counter stops its clocks too, so ours tells how long it was on.
 */
void cpu_event_times(const struct cpu_event *event, u64 *enabled, u64 *running)
{
	*enabled = *running = 0;
	for (u32 cpu = 0; cpu < possible_processors(); cpu++) {
		u64 words[CALL_WORDS] = {};
		struct reading reading;

		if (read_event(event->fds[cpu], &reading)) {
			*enabled += reading.enabled_ns;
			*running += reading.running_ns;
		} else if (event->fds[cpu] >= 0 && !inspect(event->fds[cpu], words)) {
			*enabled += host_now_ns() - event->opened_ns;
			*running += words[EVENT_RUNNING_NS];
		}
	}
}

int load_overflow_program(const struct sonde_site *site, const char *function, const void *key,
			  const bool *handlers)
{
	const struct program_request request = {
		{ ENTRY_HIT, function, (u64)key,
		  .n_words = sizeof(struct bpf_perf_event_data) / sizeof(u64),
		  .gives_address = true, .handlers = handlers },
		.type = BPF_PROG_TYPE_PERF_EVENT,
	};
	struct failure why;
	int program = program_load(&request, &why);

	return program < 0 ? source_fail_with(site, &why) : program;
}

/* BPF has needed CAP_PERFMON already. Debian's and Ubuntu's kernels have levels beyond it. */
const char *why_perf_is_forbidden(void)
{
	STRBUF(level);

	file_read("/proc/sys/kernel/perf_event_paranoid", &level, 64);
	if (!has_capability(CAP_SYS_ADMIN) && strtol(strbuf_str(&level), NULL, 10) > 2)
		return "the sysctl kernel.perf_event_paranoid is above 2, where perf events need "
		       "CAP_SYS_ADMIN; add that capability, or lower the sysctl to 2";
	return "a seccomp filter or a security module forbids perf_event_open; allow that system "
	       "call, or run with --vm";
}
