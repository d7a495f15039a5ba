// SPDX-License-Identifier: GPL-2.0
/* What the library's CONSTANT() stands for. Each is worked out when a program first needs it. */
#include <bpf/libbpf.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#include "runtime/bpf/cpu/cpu.h"
#include "runtime/bpf/runtime.h"

#define FIRST_PID_NAMESPACE 0xEFFFFFFCU /* its inode */
#define CALIBRATION_US 20000

static struct table known;

static void remember(const char *name, s64 value)
{
	table_set(&bpf_arena, &known, arena_strdup(&bpf_arena, name),
		  arena_memdup(&bpf_arena, &value, sizeof(value)));
}

void bpf_define(const char *name, s64 value)
{
	autofree char *key = xasprintf("setting %s", name);
	BPF_LOCKED;

	remember(key, value);
}

static void learn_clocks(void)
{
	struct timex state = {};
	struct timespec tick;

	adjtimex(&state);
	remember("tai_offset", state.tai * SONDE_SECOND);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	remember("hz", (SONDE_SECOND + tick.tv_nsec / 2) / tick.tv_nsec);
}

/* Of several tries, the one that was disturbed least. */
static u64 read_both_clocks(u64 *cycles)
{
	u64 shortest = U64_MAX, ns = 0;

	for (int i = 0; i < 16; i++) {
		u64 before = host_now_ns(), count = cpu_cycles(), taken = host_now_ns() - before;

		if (taken < shortest) {
			shortest = taken;
			ns = before + taken / 2;
			*cycles = count;
		}
	}
	return ns;
}

static void learn_cycles(void)
{
	u64 first = 0, last = 0, since = read_both_clocks(&first), until;

	usleep(CALIBRATION_US);
	until = read_both_clocks(&last);
	remember("cycles_since", (s64)since);
	remember("cycles_then", (s64)first);
	remember("cycles_per_ms", (s64)((u128)(last - first) * 1000000 / (until - since)));
}

static void learn_machine(void)
{
	struct stat namespace;

	remember("possible_cpus", libbpf_num_possible_cpus());
	remember("page_size", getpagesize());
	remember("memory_size", sysconf(_SC_PHYS_PAGES) * getpagesize());
	remember("user_end", (s64)cpu_user_end());
	remember("agent_pid", getpid());
	remember("is_in_first_pid_namespace",
		 !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino == FIRST_PID_NAMESPACE);
}

static int learn_namespaces(struct failure *why)
{
	u64 words[CALL_WORDS] = {};

	if (bpf_call("find_namespaces", sonde_run_namespaces(bpf_run), words, why))
		return -1;
	if (!words[0])
		return fail(why, "--target-namespaces: there is no process %u",
			    sonde_run_namespaces(bpf_run));
	remember("target_pid_ns", (s64)words[0]);
	remember("target_user_ns", (s64)words[1]);
	return 0;
}

static int learn_nodes(struct failure *why)
{
	struct node_table table;

	if (nodes_learn(&table, why))
		return -1;
	remember("node_block_size", (s64)table.block_size);
	remember("node_blocks", (s64)table.n_blocks);
	remember("node_table", (s64)table.nodes);
	return 0;
}

static void ignore_signal(int signal __maybe_unused)
{
}

/* Another flag may be set at the same moment, but not each time. */
static int learn_signal_flag(struct failure *why)
{
	u64 flag = U64_MAX;

	signal(SIGURG, ignore_signal);
	for (int i = 0; i < 100 && flag & (flag - 1); i++) {
		u64 words[CALL_WORDS] = {};

		if (bpf_call_sleeping("find_signal_flag", 0, words, why))
			return -1;
		flag &= words[0] ?: U64_MAX;
	}
	remember("signal_flag", (s64)flag);
	return flag & (flag - 1) ? fail(why, "cannot tell how this kernel marks a pending signal") :
				   0;
}

static int learn(const char *name, struct failure *why)
{
	u64 words[CALL_WORDS] = {};
	s64 value = 0;
	int status;

	if (starts_with(name, "target_"))
		return learn_namespaces(why);
	if (starts_with(name, "node_"))
		return learn_nodes(why);
	if (streq(name, "signal_flag"))
		return learn_signal_flag(why);
	if (starts_with(name, "symbol ")) {
		status = kernel_symbol(name + strlen("symbol "), words, why);
		value = (s64)words[0];
	} else if (starts_with(name, "optional symbol ")) {
		status = 0;
		if (find_constant(name + strlen("optional "), &value, &(struct failure){}))
			value = 0;
	} else if (starts_with(name, "result ")) {
		status = bpf_call(name + strlen("result "), 0, words, why);
		value = (s64)words[0];
	} else {
		status = starts_with(name, "setting ") ? 0 : btf_constant(name, &value, why);
	}
	if (!status) {
		remember(name, value);
	} else if (starts_with(name, "cycles_")) {
		learn_cycles();
	} else if (status > 0) {
		learn_clocks();
		learn_machine();
	}
	return MIN(status, 0);
}

int find_constant(const char *name, s64 *value, struct failure *why)
{
	const s64 *found;

	if (!table_get(&known, name) && learn(name, why))
		return -1;
	found = table_get(&known, name);
	if (!found)
		return fail(why, "the BPF runtime has no constant %s", name);
	*value = *found;
	return 0;
}

bool kernel_has(const char *member)
{
	autofree char *name = xasprintf("has %s", member);
	struct failure ignored;
	s64 value = 0;
	BPF_LOCKED;

	find_constant(name, &value, &ignored);
	return value;
}

s64 kernel_enumerator(const char *name)
{
	autofree char *key = xasprintf("enumerator %s", name);
	s64 value;
	BPF_LOCKED;

	return find_constant(key, &value, &(struct failure){}) ? 0 : value;
}
