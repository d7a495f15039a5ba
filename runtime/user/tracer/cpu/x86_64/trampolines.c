// SPDX-License-Identifier: GPL-2.0
/*
 * A detour's trampoline has its instructions, rewritten for their new place, and a jump to what
 * follows them. Before each one that has a patch comes its hit:
 *
 *	lea	-128(%rsp), %rsp
 *	call	*sonde_inside_enter
 *	nopl	probe - .(%rax)
 *	lea	128(%rsp), %rsp
 *
 * A jump from within a function to its start is no call, and leads past that start's hit.
 */
#include "runtime/user/tracer/cpu/x86_64/decode.h"
#include "runtime/user/tracer/tracer.h"

#define JMP 0xe9
#define JMP_SHORT 0xeb
#define JRCXZ 0xe3

/* The trampolines start with these two addresses. */
#define POINTER_TO_ENTER 0
#define POINTER_TO_EXIT 8

/* A byte of a call grows most, and a patch may have two probes with their hits. */
#define MAX_GROWTH (12 + 2 * sizeof(struct origin))
#define MAX_PATCH_CODE (128 + 4 * sizeof(struct origin))

#define PUT(code, ...) \
	strbuf_add(code, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

static bool calls(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_CALL;
}

static u64 here(const struct writer *w)
{
	return w->object->trampolines + w->code.len;
}

static void put_32(struct strbuf *code, u64 value)
{
	strbuf_add(code, &(u32){ (u32)value }, sizeof(u32));
}

static void put_64(struct strbuf *code, u64 value)
{
	strbuf_add(code, &value, sizeof(value));
}

/* From here on, the stack pointer is this far below the program's. */
static void note_depth(struct writer *w, u32 depth)
{
	if (w->origins.n && vec_last(&w->origins).offset == w->code.len)
		w->origins.n--;
	vec_push(&w->arena, &w->origins, { w->origin, w->code.len, depth, w->origin == w->start });
}

static void note_origin(struct writer *w, u64 address)
{
	w->origin = address;
	note_depth(w, 0);
}

/* The distance to a place in the trampolines, from the end of an instruction that ends with it. */
static void put_distance(struct writer *w, u32 offset)
{
	put_32(&w->code, offset - (w->code.len + sizeof(u32)));
}

static void put_jump_back(struct writer *w, u64 target)
{
	PUT(&w->code, JMP);
	put_32(&w->code, target - (here(w) + sizeof(u32)));
}

/* The target may have been moved too. */
static void put_jump(struct writer *w, u64 target)
{
	put_jump_back(w, target);
	vec_push(&w->object->arena, &w->object->fixups,
		 { .target = target, .offset = w->code.len - sizeof(u32) });
}

/* The callee must see the true return address, or it could not be unwound. */
static void put_return_address(struct writer *w, u8 offset, u64 address)
{
	for (u8 half = 0; half < 2; half++) {
		PUT(&w->code, 0xc7, 0x44, 0x24, offset + 4 * half); /* movl $..., offset(%rsp) */
		put_32(&w->code, address >> 32 * half);
	}
}

/* Branches to a jump that the other way hops over. A short and a long form have the same test. */
static void put_conditional(struct writer *w, const ZydisDecodedInstruction *instruction,
			    const u8 *bytes, u64 target)
{
	if (instruction->opcode_map == ZYDIS_OPCODE_MAP_0F)
		PUT(&w->code, 0x70 | (instruction->opcode & 0xf));
	else
		strbuf_add(&w->code, bytes, instruction->raw.imm[0].offset);
	if (instruction->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
		put_32(&w->code, 2);
	else
		PUT(&w->code, 2);
	PUT(&w->code, JMP_SHORT, LONG_JUMP);
	put_jump(w, target);
}

static void put_branch(struct writer *w, const ZydisDecodedInstruction *instruction,
		       const u8 *bytes, u64 next)
{
	u64 target = next + instruction->raw.imm[0].value.s;

	if (calls(instruction)) {
		PUT(&w->code, 0x50); /* push %rax, for the room */
		note_depth(w, sizeof(u64));
		put_return_address(w, 0, next);
	}
	if (calls(instruction) || instruction->mnemonic == ZYDIS_MNEMONIC_JMP)
		put_jump(w, target);
	else
		put_conditional(w, instruction, bytes, target);
}

static bool put_moved(struct writer *w, const ZydisDecodedInstruction *instruction, const u8 *bytes,
		      u64 next)
{
	u8 copy[ZYDIS_MAX_INSTRUCTION_LENGTH];

	if (is_direct_branch(instruction)) {
		put_branch(w, instruction, bytes, next);
		return true;
	}
	memcpy(copy, bytes, instruction->length);
	if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
		u64 distance = next + instruction->raw.disp.value - (here(w) + instruction->length);

		if ((s64)distance != (s32)distance)
			return false;
		memcpy(copy + instruction->raw.disp.offset, &distance, sizeof(u32));
	}
	/* `call *X` becomes `push X`, which is slid under the return address and returned to. */
	if (calls(instruction))
		copy[instruction->raw.modrm.offset] ^= (0x2 ^ 0x6) << 3;
	strbuf_add(&w->code, copy, instruction->length);
	if (calls(instruction)) {
		note_depth(w, sizeof(u64));
		PUT(&w->code, 0xff, 0x34, 0x24); /* push (%rsp) */
		note_depth(w, 2 * sizeof(u64));
		put_return_address(w, sizeof(u64), next);
		PUT(&w->code, 0xc3);
	}
	return true;
}

bool site_is_wanted(struct file_id program, const struct sonde_site *site)
{
	return is_program(program, text_of(site->symbol));
}

static void describe_guard(struct probe *probe, const struct sonde_site *site)
{
	const bool leaps = site->flags & SONDE_SITE_RETURN && !(site->flags & SONDE_SITE_HAS_EXITS);

	probe->flags |= site->flags & (SONDE_SITE_FRAMES | SONDE_SITE_IN_TAIL);
	probe->flags |= leaps ? SONDE_SITE_LEAP : 0;
	probe->conditions |= leaps ? ~0U : (u32)site->param[SONDE_PARAM_CONDITIONS];
	probe->goroutine_slot = goroutine_slot_of(site);
}

/* A pass through a loop at the start of a function is an exit or a jump as much as any other. */
static bool fires_for_passes(const struct sonde_site *site)
{
	return !(site->flags & (SONDE_SITE_RETURN | SONDE_SITE_LOOP_HEAD | SONDE_SITE_CALLEE));
}

/* The pointer holds until more is put. */
static struct probe *probe_at(struct writer *w, u32 offset)
{
	return (struct probe *)(w->code.data + offset);
}

/* Returns the offset of a probe that does nothing yet. */
static u32 put_probe_head(struct writer *w, u64 address)
{
	const u32 start = ROUND_UP(w->code.len, sizeof(u64));

	strbuf_repeat(&w->code, 0, start - w->code.len + sizeof(struct probe));
	probe_at(w, start)->address = address;
	return start;
}

/* Returns the probe's offset, or 0 if it would have nothing to do. */
static u32 put_probe(struct writer *w, const struct patch *patch, bool for_passes)
{
	struct probe probe = { .address = w->object->bias + patch->address,
			       .hook = for_passes ? HOOK_NONE : patch->hook };
	const u32 start = put_probe_head(w, probe.address);

	for (u32 returns = 0; returns <= SONDE_SITE_RETURN; returns += SONDE_SITE_RETURN) {
		vec_each(site, &patch->sites) {
			if ((site->flags & SONDE_SITE_RETURN) != returns ||
			    (for_passes && !fires_for_passes(site)) ||
			    !site_is_wanted(w->program, site))
				continue;
			if (site->flags & SONDE_SITE_FRAMES)
				describe_guard(&probe, site);
			if (site->flags & SONDE_SITE_GUARDS)
				continue;
			put_64(&w->code, (u64)site);
			++*(returns ? &probe.n_returns : &probe.n_calls);
		}
	}
	*probe_at(w, start) = probe;
	return probe.hook || probe.flags || probe.n_calls ? start : 0;
}

static void put_hit(struct writer *w, u32 probe)
{
	if (!probe)
		return;
	PUT(&w->code, 0x48, 0x8d, 0x64, 0x24, -RED_ZONE & 0xff);
	note_depth(w, RED_ZONE);
	PUT(&w->code, 0xff, 0x15);
	put_distance(w, POINTER_TO_ENTER);
	PUT(&w->code, 0x0f, 0x1f, 0x80);
	put_32(&w->code, probe - (w->code.len - PROBE_OFFSET));
	PUT(&w->code, 0x48, 0x8d, 0xa4, 0x24);
	put_32(&w->code, RED_ZONE);
	note_depth(w, 0);
}

/* The instruction itself stays where it is, for the sake of those who find a thread waiting there.
 */
static void put_system_call(struct writer *w, u32 probe, struct label *label)
{
	PUT(&w->code, 0x8d, 0x48, -__NR_exit & 0xff); /* lea -EXIT(%rax), %ecx */
	PUT(&w->code, JRCXZ, 2, JMP_SHORT, 6, 0xff, 0x25);
	put_distance(w, POINTER_TO_EXIT);
	put_hit(w, probe);
	PUT(&w->code, JRCXZ, LONG_JUMP);
	label->pass = w->code.len;
	put_jump_back(w, label->address);
	put_jump(w, label->address + SYSCALL_SIZE);
}

static void put_hit_that_may_return(struct writer *w, u32 probe)
{
	PUT(&w->code, 0xb1, 1); /* mov $1, %cl */
	put_hit(w, probe);
	PUT(&w->code, JRCXZ, 2, JMP_SHORT, 1, 0xc3);
}

static bool is_loop_head(const struct patch *patch)
{
	vec_each(site, &patch->sites)
		if (site->flags & SONDE_SITE_LOOP_HEAD)
			return true;
	return false;
}

struct step {
	const struct patch *patch; /* or NULL */
	u32 probes[2];		   /* for calls, and for passes through a loop */
};

static struct step prepare_step(struct writer *w, u64 address)
{
	const struct route *route = w->route;
	struct step step = {};

	while (w->next_patch < route->patches.n &&
	       route->patches.v[w->next_patch]->address < address)
		w->next_patch++;
	if (w->next_patch == route->patches.n ||
	    route->patches.v[w->next_patch]->address != address)
		return step;
	step.patch = route->patches.v[w->next_patch];
	step.probes[0] = put_probe(w, step.patch, false);
	if (is_loop_head(step.patch))
		step.probes[1] = put_probe(w, step.patch, true);
	return step;
}

static bool put_step(struct writer *w, u64 address, const struct step *step)
{
	struct object *object = w->object;
	struct label label = { .address = object->bias + address, .hit = w->code.len };
	const u8 *bytes = file_bytes(object->file, address, &(size_t){ 0 });
	ZydisDecodedInstruction instruction;

	note_origin(w, label.address);
	if (facts_at(object->file, address) & CODE_SYSCALL) {
		put_system_call(w, step->probes[0], &label);
		vec_push(&object->arena, &object->labels, label);
		return true;
	}
	if (step->patch && step->patch->hook == HOOK_RULES)
		put_hit_that_may_return(w, step->probes[0]);
	else
		put_hit(w, step->probes[0]);
	label.pass = w->code.len;
	if (step->probes[1]) {
		PUT(&w->code, JMP_SHORT, 0);
		label.pass = w->code.len;
		put_hit(w, step->probes[1]);
		w->code.data[label.pass - 1] = (char)(w->code.len - label.pass);
	}
	vec_push(&object->arena, &object->labels, label);
	if (!decode_at(object->file, address, &instruction) ||
	    !put_moved(w, &instruction, bytes, label.address + instruction.length))
		return false;
	if (step->patch && step->patch->is_loop_jump && is_direct_branch(&instruction))
		vec_last(&object->fixups).is_pass = true;
	return true;
}

/* A hit before a return or a system call holds up no preemption for long. */
static bool may_spin(const struct file *file, const struct step *step)
{
	return step->probes[0] &&
	       !(facts_at(file, step->patch->address) & (CODE_STOPS | CODE_SYSCALL));
}

/* Go can go on only at the start of a detour. So that gets a hit, if only for this. */
static void let_go_preempt(struct writer *w, const struct detour *detour, struct step *steps,
			   u32 n_steps)
{
	if (!detour->jump_size || (steps->patch && steps->patch->hook))
		return;
	for (u32 i = 1; i < n_steps && !steps->probes[0]; i++)
		if (may_spin(w->object->file, &steps[i]))
			steps->probes[0] = put_probe_head(w, w->object->bias + detour->start);
	if (steps->probes[0])
		probe_at(w, steps->probes[0])->may_preempt = true;
}

/* The probes come first, as they are no code. */
static bool put_detour(struct writer *w, const struct detour *detour)
{
	const struct file *file = w->object->file;
	const u64 end = detour->end + detour->has_call;
	VEC(struct step) steps = {};
	u64 at;

	for (at = detour->start; at < end; at += facts_at(file, at) & CODE_LENGTH)
		vec_push(&w->arena, &steps, prepare_step(w, at));
	if (file->is_go && steps.n)
		let_go_preempt(w, detour, steps.v, steps.n);
	at = detour->start;
	w->start = w->object->bias + at;
	vec_each_ref(step, &steps) {
		if (!put_step(w, at, step))
			return false;
		at += facts_at(file, at) & CODE_LENGTH;
	}
	if (detour->has_call)
		return true;
	note_origin(w, w->object->bias + detour->end);
	put_jump(w, w->origin);
	return true;
}

const struct label *find_label(const struct object *object, u64 address)
{
	u32 at = COUNT_PASSING(i, object->labels.n, object->labels.v[i].address < address);

	return at < object->labels.n && object->labels.v[at].address == address ?
		       &object->labels.v[at] :
		       NULL;
}

/* Keeps only those that stay within the trampolines. */
static void apply_fixups(struct writer *w)
{
	struct object *object = w->object;
	u32 kept = 0;

	vec_each(fixup, &object->fixups) {
		const struct label *label = find_label(object, fixup.target);
		u32 distance;

		if (!label)
			continue;
		distance =
			(fixup.is_pass ? label->pass : label->hit) - (fixup.offset + sizeof(u32));
		memcpy(w->code.data + fixup.offset, &distance, sizeof(distance));
		object->fixups.v[kept++] = fixup;
	}
	object->fixups.n = kept;
}

static void put_origins(struct writer *w)
{
	struct object *object = w->object;
	const struct moved_code head = { object->bias + object->file->code_start,
					 object->bias + object->file->code_end, object->trampolines,
					 object->file->is_go, w->origins.n };

	strbuf_repeat(&w->code, 0, -w->code.len % sizeof(u64));
	object->moved_code = here(w);
	strbuf_add(&w->code, &head, sizeof(head));
	strbuf_add(&w->code, w->origins.v, w->origins.n * sizeof(*w->origins.v));
}

bool write_trampolines(struct writer *w)
{
	put_64(&w->code, inside_symbol("sonde_inside_enter"));
	put_64(&w->code, inside_symbol("sonde_inside_exit"));
	vec_each_ref(detour, &w->route->detours)
		if (!put_detour(w, detour))
			return false;
	apply_fixups(w);
	put_origins(w);
	return true;
}

u64 trampolines_size(const struct route *route)
{
	u64 size = 3 * sizeof(u64) + sizeof(struct moved_code);

	vec_each(detour, &route->detours)
		size += (detour.end - detour.start + 1) * MAX_GROWTH;
	vec_each(patch, &route->patches)
		size += 2 * (sizeof(struct probe) + patch->sites.n * sizeof(u64)) + MAX_PATCH_CODE;
	return size;
}

void write_jump(struct edit *edit, u8 size, u64 target)
{
	u32 distance = target - (edit->address + size);

	edit->size = size;
	edit->bytes[0] = size == LONG_JUMP ? JMP : JMP_SHORT;
	memcpy(edit->bytes + 1, &distance, size - 1);
}

void write_pun(struct edit *edit)
{
	edit->size = 1;
	edit->bytes[0] = JMP;
}

u64 pun_target(u64 address, const u8 bytes[LONG_JUMP])
{
	s32 distance;

	memcpy(&distance, bytes + 1, sizeof(distance));
	return address + LONG_JUMP + distance;
}

void write_far_jump(u8 bytes[FAR_JUMP], u64 target)
{
	static const u8 jump[] = { 0xff, 0x25, 0, 0, 0, 0 }; /* jmp *0(%rip) */

	memcpy(mempcpy(bytes, jump, sizeof(jump)), &target, sizeof(target));
}
