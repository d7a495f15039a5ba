// SPDX-License-Identifier: GPL-2.0
/*
 * A site's first instructions make way for a jump, or its first byte for a trap. Both lead to:
 *
 *	lea	-128(%rsp), %rsp
 *	call	*sonde_inside_enter
 *	lea	128(%rsp), %rsp
 *	the displaced instructions, rewritten for their new place
 *	jmp	what follows them
 *
 * A jump from within a function to its start is no call. It is displaced likewise, and then leads
 * to the displaced instructions of that start.
 */
#include "runtime/user/tracer/decode_x86_64.h"
#include "runtime/user/tracer/tracer.h"

#define JMP 0xe9
#define INT3 0xcc

#define PUT(code, ...) \
	strbuf_add(code, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

static bool enters_kernel(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	       instruction->meta.category == ZYDIS_CATEGORY_INTERRUPT;
}

static bool is_call(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_CALL;
}

static bool never_goes_on(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_RET ||
	       instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_HLT;
}

/* Whether all from an address to the next function is filler that nothing runs. */
static bool is_padding(const struct file *file, const u8 *landings, u64 at, u64 needed)
{
	u64 end = next_function(file, at - 1);
	ZydisDecodedInstruction instruction;

	for (; at < end; at += instruction.length)
		if (is_landing(file, landings, at) || !decode_at(file, at, &instruction) ||
		    (instruction.mnemonic != ZYDIS_MNEMONIC_NOP &&
		     instruction.mnemonic != ZYDIS_MNEMONIC_INT3))
			return false;
	return needed <= end;
}

static const char *plan_jump(const struct file *file, const u8 *landings, struct patch *patch)
{
	ZydisDecodedInstruction instruction;

	while (patch->moved < MAX_JUMP) {
		u64 at = patch->address + patch->moved;

		if (patch->moved && is_landing(file, landings, at))
			return "a branch or another probe lands within its first bytes";
		if (!decode_at(file, at, &instruction) || enters_kernel(&instruction))
			return "one of its first instructions cannot be moved";
		patch->moved += instruction.length;
		at += instruction.length;
		if (patch->moved < MAX_JUMP && is_call(&instruction))
			return "a call returns to within its first bytes";
		if (patch->moved < MAX_JUMP && never_goes_on(&instruction))
			return is_padding(file, landings, at, patch->address + MAX_JUMP) ?
				       NULL :
				       "it is too short for a jump";
	}
	return NULL;
}

void plan_patch(const struct file *file, const u8 *landings, struct patch *patch)
{
	ZydisDecodedInstruction instruction;

	if (patch->address < file->code_start || patch->address >= file->code_end ||
	    !decode_at(file, patch->address, &instruction)) {
		patch->no_patch = "there is no instruction at that address";
	} else if (enters_kernel(&instruction) ||
		   instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
		patch->no_patch = "the instruction there cannot be moved";
	} else {
		patch->first = instruction.length;
		patch->no_jump = plan_jump(file, landings, patch);
	}
}

/*
 * The first address from which control can only run straight on to another, or leave. The search
 * stops once the two are far enough apart.
 */
static u64 start_of_straight_run(const struct file *file, const u8 *landings, u64 to, u64 wanted)
{
	ZydisDecodedInstruction instruction;
	u64 at = function_before(file, to), start = at;

	while (at < to && decode_at(file, at, &instruction)) {
		at += instruction.length;
		if (at <= wanted || is_landing(file, landings, at) || is_call(&instruction) ||
		    enters_kernel(&instruction) || never_goes_on(&instruction))
			start = at;
	}
	return at == to ? start : to;
}

bool plan_earlier_patch(const struct file *file, const u8 *landings, struct patch *before,
			const struct patch *jump, struct patch *earlier)
{
	const u64 end = jump->address + jump->first;
	const u64 taken = before ? before->address + MAX(before->moved, MAX_JUMP) : 0;
	u64 start = start_of_straight_run(file, landings, jump->address, end - MAX_JUMP);

	if (start >= taken) {
		*earlier = (struct patch){ .address = start,
					   .moved = end - start,
					   .is_for_loop = true };
		return end - start >= MAX_JUMP;
	}
	if (!before->no_jump && !before->no_patch && end > taken &&
	    end < taken + MAX_JUMP + jump->first &&
	    start_of_straight_run(file, landings, jump->address, before->address) ==
		    before->address)
		before->moved = end - before->address;
	return false;
}

struct writer {
	struct strbuf *code;
	struct object *object;
	bool in_loop; /* the instruction at hand is a jump to the start of its function */
};

static u64 here(const struct writer *w)
{
	return w->object->trampolines + w->code->len;
}

static void put_32(struct strbuf *code, u64 value)
{
	strbuf_add(code, &(u32){ (u32)value }, sizeof(u32));
}

static void put_64(struct strbuf *code, u64 value)
{
	strbuf_add(code, &value, sizeof(value));
}

static bool fits_32(u64 distance)
{
	return (s64)distance == (s32)distance;
}

static void put_jump(const struct writer *w, u64 target)
{
	u64 distance = target - (here(w) + MAX_JUMP);

	if (fits_32(distance) && !w->in_loop) {
		PUT(w->code, JMP);
		put_32(w->code, distance);
		return;
	}
	PUT(w->code, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
	if (w->in_loop)
		vec_push(&w->object->arena, &w->object->loop_jumps, { here(w), target });
	put_64(w->code, target);
}

/* The callee must see the true return address, or it could not be unwound. */
static void put_return_address(const struct writer *w, u8 offset, u64 address)
{
	for (u8 half = 0; half < 2; half++) {
		PUT(w->code, 0xc7, 0x44, 0x24, offset + 4 * half); /* movl $..., offset(%rsp) */
		put_32(w->code, address >> 32 * half);
	}
}

/* Branches to a jump that the other way hops over. A short and a long form have the same test. */
static void put_conditional(const struct writer *w, const ZydisDecodedInstruction *instruction,
			    const u8 *bytes, u64 target)
{
	size_t hop;

	if (instruction->opcode_map == ZYDIS_OPCODE_MAP_0F)
		PUT(w->code, 0x70 | (instruction->opcode & 0xf));
	else
		strbuf_add(w->code, bytes, instruction->raw.imm[0].offset);
	if (instruction->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
		put_32(w->code, 2);
	else
		PUT(w->code, 2);
	PUT(w->code, 0xeb, 0);
	hop = w->code->len;
	put_jump(w, target);
	w->code->data[hop - 1] = (char)(w->code->len - hop);
}

static void put_branch(const struct writer *w, const ZydisDecodedInstruction *instruction,
		       const u8 *bytes, u64 next)
{
	u64 target = next + instruction->raw.imm[0].value.s;

	if (is_call(instruction)) {
		PUT(w->code, 0x50); /* push %rax, for the room */
		put_return_address(w, 0, next);
	}
	if (is_call(instruction) || instruction->mnemonic == ZYDIS_MNEMONIC_JMP)
		put_jump(w, target);
	else
		put_conditional(w, instruction, bytes, target);
}

static bool put_moved(const struct writer *w, const ZydisDecodedInstruction *instruction,
		      const u8 *bytes, u64 next)
{
	u8 copy[ZYDIS_MAX_INSTRUCTION_LENGTH];

	if (is_direct_branch(instruction)) {
		put_branch(w, instruction, bytes, next);
		return true;
	}
	memcpy(copy, bytes, instruction->length);
	if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
		u64 distance = next + instruction->raw.disp.value - (here(w) + instruction->length);

		if (!fits_32(distance))
			return false;
		memcpy(copy + instruction->raw.disp.offset, &distance, sizeof(u32));
	}
	/* `call *X` becomes `push X`, which is slid under the return address and returned to. */
	if (is_call(instruction))
		copy[instruction->raw.modrm.offset] ^= (0x2 ^ 0x6) << 3;
	strbuf_add(w->code, copy, instruction->length);
	if (is_call(instruction)) {
		PUT(w->code, 0xff, 0x34, 0x24); /* push (%rsp) */
		put_return_address(w, sizeof(u64), next);
		PUT(w->code, 0xc3);
	}
	return true;
}

/* Returns where its code starts. */
static u64 put_hit(const struct writer *w, u64 probe)
{
	static u64 entry;
	u64 pointer = here(w), start;

	entry = entry ?: inside_symbol("sonde_inside_enter");
	put_64(w->code, entry);
	put_64(w->code, probe);
	start = here(w);
	PUT(w->code, 0x48, 0x8d, 0x64, 0x24, -RED_ZONE & 0xff, 0xff, 0x15);
	put_32(w->code, pointer - (here(w) + sizeof(u32)));
	PUT(w->code, 0x48, 0x8d, 0xa4, 0x24);
	put_32(w->code, RED_ZONE);
	return start;
}

static bool is_loop_jump(const struct file *file, u64 address)
{
	return file->loop_jumps.n && bsearch(&address, file->loop_jumps.v, file->loop_jumps.n,
					     sizeof(address), compare_addresses);
}

const char *write_trampoline(struct strbuf *code, struct object *object, const u64 probes[2],
			     bool trap, struct armed *armed)
{
	const struct patch *patch = armed->patch;
	const u8 length = trap ? patch->first : patch->moved;
	const u8 *original = file_bytes(object->file, patch->address, &(size_t){ 0 });
	struct writer w = { code, object, false };
	ZydisDecodedInstruction instruction;
	u64 first;

	armed->length = trap ? TRAP_SIZE : MAX_JUMP;
	armed->trampoline = probes[0] ? put_hit(&w, probes[0]) : here(&w);
	armed->next_pass = first = here(&w);
	for (u8 at = 0; at < length; at += instruction.length) {
		if (at < MAX_JUMP)
			armed->moved[at] = here(&w) - armed->trampoline;
		w.in_loop = is_loop_jump(object->file, patch->address + at);
		if (!decode(original + at, length - at, &instruction) ||
		    !put_moved(&w, &instruction, original + at,
			       armed->address + at + instruction.length))
			return "there is no free memory within reach of the data that it uses";
	}
	w.in_loop = false;
	put_jump(&w, armed->address + length);
	if (probes[1]) {
		armed->next_pass = put_hit(&w, probes[1]);
		put_jump(&w, first);
	}
	return NULL;
}

void write_detour(const struct armed *armed, u8 bytes[MAX_JUMP])
{
	u32 distance = armed->trampoline - (armed->address + MAX_JUMP);

	bytes[0] = armed->length == MAX_JUMP ? JMP : INT3;
	memcpy(bytes + 1, &distance, sizeof(distance));
}

/* A call and a jump, which the CPU predicts better than a return to somewhere unexpected. */
void write_thunks(struct strbuf *code, u32 count, u64 entry)
{
	put_64(code, entry);
	for (u32 i = 0; i < count; i++) {
		strbuf_repeat(code, (char)INT3, -code->len % THUNK_SIZE);
		PUT(code, 0xff, 0x15); /* call *entry(%rip) */
		put_32(code, -(code->len + sizeof(u32)));
		PUT(code, 0x65, 0xff, 0x24, 0x25); /* jmp *%gs:resume */
		put_32(code, THREAD_RESUME);
	}
}
