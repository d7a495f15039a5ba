// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the instructions that may make one of the system calls in request.h, whatever the library
 * or the language. The number is followed from register to register, without regard to branches.
 */
#include "runtime/user/tracer/cpu/x86_64/decode.h"
#include "runtime/user/tracer/tracer.h"

#define N_GENERAL 16
#define RAX 0
#define RDI 7
#define MOV_TO_EAX 0xb8
#define INT3 0xcc

/* Where no function is known to start nearer than this, decoding finds its own way in step. */
#define MAX_LEAD (4 * KIB)
#define FUNCTION_ALIGNMENT 16

struct value {
	enum {
		IS_UNKNOWN,
		IS_CONSTANT,
		IS_ARGUMENT, /* what the register of this number held at the start */
		IS_LOADED,
	} kind;
	u64 number;
};

struct trace {
	struct value registers[N_GENERAL];
	bool names_watched_call;
};

/* Returns -1 unless it is a general register. */
static int register_of(const ZydisDecodedOperand *operand)
{
	ZydisRegister whole = operand->type != ZYDIS_OPERAND_TYPE_REGISTER ?
				      ZYDIS_REGISTER_NONE :
				      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
								       operand->reg.value);

	return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) :
								      -1;
}

static struct value value_of(struct trace *trace, const ZydisDecodedOperand *source)
{
	if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		trace->names_watched_call |= is_watched_call(source->imm.value.s);
		return (struct value){ IS_CONSTANT, source->imm.value.u };
	}
	if (source->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return (struct value){ IS_LOADED, 0 };
	return register_of(source) < 0 ? (struct value){} : trace->registers[register_of(source)];
}

static void follow(struct trace *trace, const ZydisDecodedInstruction *instruction,
		   const ZydisDecodedOperand *operands)
{
	int written =
		instruction->operand_count && operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ?
			register_of(operands) :
			-1;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
	    instruction->mnemonic == ZYDIS_MNEMONIC_CALL)
		trace->registers[RAX] = (struct value){};
	else if (written < 0)
		return;
	else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV ||
		 instruction->mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		trace->registers[written] = value_of(trace, &operands[1]);
	else if (instruction->mnemonic == ZYDIS_MNEMONIC_XOR &&
		 register_of(&operands[1]) == written)
		trace->registers[written] = (struct value){ IS_CONSTANT, 0 };
	else
		trace->registers[written] = (struct value){};
}

/* Returns whether an instruction starts at the end. */
static bool trace_to(const struct file *file, u64 at, u64 end, struct trace *trace)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (u32 i = 0; i < N_GENERAL; i++)
		trace->registers[i] = (struct value){ IS_ARGUMENT, i };
	while (at < end) {
		size_t size = 0;
		const u8 *bytes = file_bytes(file, at, &size);

		if (!bytes || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size,
								   &instruction, operands))) {
			at++;
			continue;
		}
		follow(trace, &instruction, operands);
		at += instruction.length;
	}
	return at == end;
}

/* Go fills the gaps between its functions with traps. */
static u64 guess_start(const GElf_Phdr *segment, const u8 *code, u64 address)
{
	u64 least = address - MIN(address - segment->p_vaddr, MAX_LEAD);

	for (u64 at = address & -FUNCTION_ALIGNMENT; at > least; at -= FUNCTION_ALIGNMENT)
		if (code[at - segment->p_vaddr - 1] == INT3)
			return at;
	return least;
}

/*
 * A number in the second argument is left alone. That is how the C libraries make the calls that
 * can be cancelled, where they go by the address at which the signal finds a thread.
 */
static bool may_be_any(const struct trace *trace)
{
	const struct value *number = &trace->registers[RAX];

	if (number->kind == IS_ARGUMENT)
		return number->number == RAX || number->number == RDI;
	return number->kind == IS_LOADED ||
	       (number->kind == IS_UNKNOWN && trace->names_watched_call);
}

/* Outside the known functions there may be tables, which must not be taken for code. */
static u64 examine(struct file *file, const GElf_Phdr *segment, u64 address)
{
	const struct extent *function = function_before(file, address);
	const bool is_in_function = function && address <= function->end;
	const bool has_start = is_in_function || (function && address - function->start < MAX_LEAD);
	const u64 start = has_start ?
				  function->start :
				  guess_start(segment, file->bytes + segment->p_offset, address);
	struct trace trace = {};
	const struct value *number = &trace.registers[RAX];

	if (!trace_to(file, start, address, &trace))
		return 0;
	if (number->kind == IS_CONSTANT ? !is_watched_call((long)number->number) :
					  !(is_in_function || file->is_go) || !may_be_any(&trace))
		return 0;
	add_patch(
		file,
		(struct patch){ address, HOOK_SYSCALL, .is_doubtful = number->kind != IS_CONSTANT },
		NULL);
	return has_start ? 0 : start;
}

/* Most need no decoding, nor does the return from a signal, whose unwind rules start too early. */
static bool is_plainly_unwatched(const u8 *instruction)
{
	u32 number;

	memcpy(&number, instruction - sizeof(number), sizeof(number));
	return (instruction[-5] == MOV_TO_EAX || !memcmp(instruction - 6, "\xc7\xc0", 2)) &&
	       !is_watched_call(number);
}

void add_syscall_patches(struct file *file)
{
	VEC(u64) guessed = {};

	vec_each_ref(segment, &file->segments) {
		const u8 *code = file->bytes + segment->p_offset, *end = code + segment->p_filesz;

		for (const u8 *at = code + 6; segment->p_flags & PF_X && at < end &&
					      (at = memmem(at, end - at, "\x0f\x05", 2));
		     at++) {
			u64 start = is_plainly_unwatched(at) ?
					    0 :
					    examine(file, segment, segment->p_vaddr + (at - code));

			if (start)
				vec_push(&tracer.arena, &guessed, start);
		}
	}
	vec_each(start, &guessed)
		vec_push(&tracer.arena, &file->functions, { start, start });
}
