// SPDX-License-Identifier: GPL-2.0
/*
 * A seccomp filter may kill a process for a system call that it does not expect. So the tracer has
 * a copy of each, and tries on that every call that it or a hit would make.
 */
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

struct filter {
	const struct filter *older;
	u32 length; /* 0 for one that is not known, and allows nothing */
	struct sock_filter code[];
};

static const struct filter unknown;

/* What a hit does with each permission. ANY stands for an address or an id. */
#define ANY 0x10000

static const struct {
	u32 permission;
	long number;
	u64 args[6];
} needs[] = {
	{ MAY_ASK_TID, SYS_gettid, {} },
	{ MAY_YIELD, SYS_sched_yield, {} },
	{ MAY_WAIT, SYS_futex, { ANY, FUTEX_WAIT, REQUEST_ASKED, ANY } },
	{ MAY_WAIT, SYS_futex, { ANY, FUTEX_WAKE, 1 } },
	{ MAY_WAIT, SYS_restart_syscall, {} },
	{ MAY_DEFER, SYS_rt_sigprocmask, { SIG_BLOCK, ANY, ANY, 8 } },
	{ MAY_DEFER, SYS_rt_sigprocmask, { SIG_UNBLOCK, ANY, 0, 8 } },
	{ MAY_DEFER, SYS_rt_tgsigqueueinfo, { ANY, ANY, SIGALRM, ANY } },
	{ MAY_DEFER, SYS_tgkill, { ANY, ANY, SIGALRM } },
	{ MAY_DEFER, SYS_rt_sigaction, { SIGALRM, ANY, 0, 8 } },
	{ MAY_COPY, SYS_process_vm_readv, { ANY, ANY, 1, ANY, 1 } },
	{ MAY_COPY, SYS_process_vm_writev, { ANY, ANY, 1, ANY, 1 } },
	{ MAY_ASK_USAGE, SYS_getrusage, { RUSAGE_THREAD, ANY } },
	{ MAY_ASK_USAGE, SYS_clock_gettime, { CLOCK_THREAD_CPUTIME_ID, ANY } },
	{ MAY_ASK_NAME, SYS_prctl, { PR_GET_NAME, ANY } },
	{ MAY_ASK_NAME, SYS_getcpu, { ANY } },
	{ MAY_ASK_IDS, SYS_getppid, {} },
	{ MAY_ASK_IDS, SYS_getpgid, {} },
	{ MAY_ASK_IDS, SYS_getsid, {} },
	{ MAY_ASK_IDS, SYS_getuid, {} },
	{ MAY_ASK_IDS, SYS_geteuid, {} },
	{ MAY_ASK_IDS, SYS_getgid, {} },
	{ MAY_ASK_IDS, SYS_getegid, {} },
};

static u32 calculate(u32 operation, u32 a, u32 b)
{
	switch (operation) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_OR:
		return a | b;
	case BPF_AND:
		return a & b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << (b & 31);
	case BPF_RSH:
		return a >> (b & 31);
	default:
		return -a;
	}
}

static u32 distance(const struct sock_filter *jump, u32 a, u32 b)
{
	switch (BPF_OP(jump->code)) {
	case BPF_JEQ:
		return a == b ? jump->jt : jump->jf;
	case BPF_JGT:
		return a > b ? jump->jt : jump->jf;
	case BPF_JGE:
		return a >= b ? jump->jt : jump->jf;
	case BPF_JSET:
		return a & b ? jump->jt : jump->jf;
	default:
		return jump->k;
	}
}

static u32 load(const struct sock_filter *at, const struct seccomp_data *call, const u32 *scratch)
{
	u32 word = at->k;

	if (BPF_MODE(at->code) == BPF_ABS && at->k <= sizeof(*call) - sizeof(word))
		memcpy(&word, (const char *)call + at->k, sizeof(word));
	if (BPF_MODE(at->code) == BPF_MEM)
		return scratch[at->k % BPF_MEMWORDS];
	return BPF_MODE(at->code) == BPF_LEN ? sizeof(*call) : word;
}

static u32 run_filter(const struct filter *filter, const struct seccomp_data *call)
{
	u32 a = 0, x = 0, scratch[BPF_MEMWORDS] = {};

	for (u64 i = 0; i < filter->length; i++) {
		const struct sock_filter *at = &filter->code[i];
		const u32 operand = BPF_SRC(at->code) == BPF_X ? x : at->k;

		switch (BPF_CLASS(at->code)) {
		case BPF_LD:
		case BPF_LDX:
			*(BPF_CLASS(at->code) == BPF_LD ? &a : &x) = load(at, call, scratch);
			break;
		case BPF_ST:
		case BPF_STX:
			scratch[at->k % BPF_MEMWORDS] = BPF_CLASS(at->code) == BPF_ST ? a : x;
			break;
		case BPF_ALU:
			a = calculate(BPF_OP(at->code), a, operand);
			break;
		case BPF_JMP:
			i += distance(at, a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(at->code) == BPF_A ? a : at->k;
		default:
			a = x = BPF_MISCOP(at->code) == BPF_TAX ? a : x;
		}
	}
	return SECCOMP_RET_KILL_PROCESS;
}

bool filters_allow(const struct filter *filters, long number, const u64 args[6])
{
	struct seccomp_data call = { (int)number, cpu_audit_arch, space.start, {} };

	memcpy(call.args, args, sizeof(call.args));
	for (; filters; filters = filters->older) {
		u32 action = run_filter(filters, &call) & SECCOMP_RET_ACTION_FULL;

		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
			return false;
	}
	return true;
}

static u32 permissions_under(const struct filter *filters)
{
	u32 permissions = cpu_can_read_thread_pointer() ? ~0U : ~(u32)MAY_READ_POINTER;

	for (size_t i = 0; filters && i < ARRAY_SIZE(needs); i++)
		if (!filters_allow(filters, needs[i].number, needs[i].args))
			permissions &= ~needs[i].permission;
	return permissions;
}

static void narrow(struct memory *memory, u32 permissions)
{
	memory->may &= permissions;
	process_set(memory, may, memory->may);
}

/* In a container, the kernel would give other ids than the user knows. */
void permissions_narrow(const struct task *task)
{
	const bool is_foreign = task->has_own_ids || !shares_namespace(task->tid, "user");

	narrow(task->memory, permissions_under(task->filters) & ~(is_foreign ? MAY_ASK_IDS : 0));
}

static struct filter *new_filter(const struct filter *older, u32 length)
{
	struct filter *filter = (void *)arena_array(&tracer.arena, u64, 2 + (size_t)length);

	*filter = (struct filter){ older, length };
	return filter;
}

bool filters_are_known(const struct task *task)
{
	return task->filters != &unknown || task_has_ended(task->tid);
}

/* Those that the tracer has too cannot be read, and are taken to allow what it needs. */
void filters_read(struct task *task)
{
	const long count = task_status(task->tid, "Seccomp_filters", 0);
	const bool are_ours = count <= 0 || count <= task_status(getpid(), "Seccomp_filters", 0);

	task->has_filters_read = true;
	for (long i = 0; i < count && !are_ours; i++) {
		long length = task_ptrace(task, PTRACE_SECCOMP_GET_FILTER, (void *)i, 0);
		struct filter *filter = length > 0 ? new_filter(task->filters, length) : NULL;

		if (!filter || task_ptrace(task, PTRACE_SECCOMP_GET_FILTER, (void *)i,
					   (u64)filter->code) < 0) {
			task->filters = &unknown;
			return;
		}
		task->filters = filter;
	}
}

static bool is_for_all_threads(long number, const u64 args[6])
{
	return number == SYS_seccomp && args[1] & SECCOMP_FILTER_FLAG_TSYNC;
}

void filters_expect(struct task *task, long number, const u64 args[6])
{
	const u64 mode = number == SYS_seccomp ? (u32)args[0] + SECCOMP_MODE_STRICT : args[1];
	struct sock_fprog program;
	struct filter *filter;

	task->next_filter = NULL;
	if (mode == SECCOMP_MODE_STRICT && (number != SYS_seccomp || !(args[1] | args[2]))) {
		task->next_filter = &unknown;
		gate_set(task->memory, tracer, NULL);
		tell(NOTICE_ERROR, NULL,
		     "process %d has entered seccomp's strict mode, where it cannot even read a "
		     "clock; the kernel runtime can probe it",
		     task->pid);
	} else if (mode == SECCOMP_MODE_FILTER &&
		   memory_read(task->memory, args[2], &program, sizeof(program)) &&
		   program.len - 1U < BPF_MAXINSNS) {
		filter = new_filter(task->filters, program.len);
		if (memory_read(task->memory, (u64)program.filter, filter->code,
				program.len * sizeof(*filter->code)))
			task->next_filter = filter;
	}
	if (task->next_filter)
		narrow(task->memory, permissions_under(task->next_filter));
}

/* With a listener, the result is a descriptor; without, a thread that could not follow. */
void filters_confirm(struct task *task, long number, const u64 args[6], long result)
{
	const bool has_listener =
		number == SYS_seccomp && args[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER;

	if (!task->next_filter || result < 0 || (result && !has_listener))
		return;
	each_task(other)
		if (other == task || (other->pid == task->pid && is_for_all_threads(number, args)))
			other->filters = task->next_filter;
}

void filters_distrust(struct task *task)
{
	each_task(other)
		if (other->pid == task->pid)
			other->filters = &unknown;
	narrow(task->memory, permissions_under(&unknown));
}
