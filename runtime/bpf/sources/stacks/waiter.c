// SPDX-License-Identifier: GPL-2.0
/*
 * The program in which a thread waits. It is written out by hand, so that it holds no context all
 * that while. BPF cannot sleep at will, but it lets others run whenever it reads a task's memory.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "runtime/bpf/sources/stacks/stacks.h"

#define MAX_TURNS (1 << 23) /* of one bpf_loop() */
#define MAX_LOOPS 64

#define OP(op, dst, src, offset, number)                         \
	{                                                        \
		op, BPF_REG_##dst, BPF_REG_##src, offset, number \
	}
#define SET(dst, number) OP(BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, number)
#define COPY(dst, src) OP(BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0)
#define APPLY(op, dst, number) OP(BPF_ALU64 | BPF_##op | BPF_K, dst, 0, 0, number)
#define ADD(dst, src) OP(BPF_ALU64 | BPF_ADD | BPF_X, dst, src, 0, 0)
#define LOAD(dst, src, offset) OP(BPF_LDX | BPF_MEM | BPF_DW, dst, src, offset, 0)
#define SKIP_IF(dst, op, src, count) OP(BPF_JMP | BPF_##op | BPF_X, dst, src, count, 0)
#define SKIP_IF_NUMBER(dst, op, number, count) OP(BPF_JMP | BPF_##op | BPF_K, dst, 0, count, number)
#define CALL(helper) OP(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define RETURN(number) SET(0, number), OP(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)
#define SET_WIDE(dst, kind, low, high) \
	{ BPF_LD | BPF_IMM | BPF_DW, BPF_REG_##dst, kind, 0, low }, OP(0, 0, 0, 0, high)
#define SET_TO_HEAP(dst, pointer)                                \
	SET_WIDE(dst, BPF_PSEUDO_MAP_VALUE, bpf_linkage.heap_fd, \
		 (s32)((u64)(pointer)-SONDE_BPF_HEAP + HEAP_LOW_MARGIN))

#define TURN 12 /* where that function starts */

/* The verifier follows a callback only if it has a type. */
static struct btf *load_type(u32 *id)
{
	struct btf *btf = btf__new_empty();
	int number = btf ? btf__add_int(btf, "long", sizeof(long), BTF_INT_SIGNED) : -1;

	if (number > 0) {
		*id = btf__add_func(btf, "sonde_wait", BTF_FUNC_STATIC,
				    btf__add_func_proto(btf, number));
		btf__load_into_kernel(btf);
	}
	return btf;
}

int waiter_load(const struct program_request *place)
{
	const struct bpf_insn code[] = {
		/* Loops again for as long as a loop runs to its end. */
		SET(6, MAX_LOOPS),
		SET(1, MAX_TURNS),
		SET_WIDE(2, BPF_PSEUDO_FUNC, TURN - 3, 0),
		SET(3, 0),
		SET(4, 0),
		CALL(loop),
		SKIP_IF_NUMBER(0, JNE, MAX_TURNS, 2),
		APPLY(SUB, 6, 1),
		SKIP_IF_NUMBER(6, JNE, 0, -9),
		RETURN(0),

		/* A turn ends the wait if the thread's entry no longer names it, */
		CALL(get_current_pid_tgid),
		COPY(1, 0),
		APPLY(AND, 1, N_WAITS - 1),
		APPLY(MUL, 1, sizeof(struct file_wait)),
		SET_TO_HEAP(6, file_table->waits),
		ADD(6, 1),
		LOAD(1, 6, offsetof(struct file_wait, thread)),
		SKIP_IF(0, JNE, 1, 16),
		/* or the agent has fallen silent, */
		CALL(ktime_get_ns),
		SET_TO_HEAP(1, &file_table->heartbeat),
		LOAD(1, 1, 0),
		SKIP_IF(0, JGT, 1, 11),
		/* or the read fails, as it does once the thread has been killed. */
		CALL(get_current_task_btf),
		COPY(1, 10),
		APPLY(ADD, 1, -8),
		SET(2, 1),
		LOAD(3, 6, offsetof(struct file_wait, address)),
		COPY(4, 0),
		SET(5, 0),
		CALL(copy_from_user_task),
		SKIP_IF_NUMBER(0, JNE, 0, 2),
		RETURN(0),
		RETURN(1),
	};
	u32 type = 0;
	struct btf *btf = load_type(&type);
	const struct bpf_func_info functions[] = { { 0, type }, { TURN, type } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = place->attach_type,
		    .attach_btf_id = place->attach_btf_id, .prog_flags = BPF_F_SLEEPABLE,
		    .prog_btf_fd = btf ? btf__fd(btf) : -1, .func_info = functions,
		    .func_info_cnt = ARRAY_SIZE(functions),
		    .func_info_rec_size = sizeof(*functions));
	int fd = bpf_prog_load(place->type, "sonde_wait", "GPL", code, ARRAY_SIZE(code), &options);

	btf__free(btf);
	return MAX(fd, -1);
}
