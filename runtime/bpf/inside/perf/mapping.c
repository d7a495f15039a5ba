// SPDX-License-Identifier: GPL-2.0
/* Names the mapping that a sample's data lies in. */
#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/stacks/vma.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/events/event.h"

#define USUAL_STACK_LIMIT (8 << 20)

static u64 user_stack_pointer(struct sonde_ctx *c)
{
	const struct registers *sampled = c->regs;
	struct registers own;

	if (in_user_mode(sampled))
		return sampled->sp;
	return read_user_registers(&own) ? own.sp : 0;
}

static bool grows_down(u64 vma)
{
	return vma && FIELD(vma, vm_area_struct, vm_flags) & VM_GROWSDOWN;
}

/* The first touch of a stack's page lies below its mapping. */
static const char *name_gap(const struct span *gap, u64 address)
{
	bool is_near = gap->end - address <= USUAL_STACK_LIMIT;

	if (!gap->start && !gap->end)
		return "[unknown]";
	return is_near && grows_down(find_span(CURRENT(mm), gap->end).vma) ? "[stack]" :
									     "[unmapped]";
}

static const char *name_anonymous(struct sonde_ctx *c, const struct span *span)
{
	u64 sp = user_stack_pointer(c);

	return grows_down(span->vma) || (span->start <= sp && sp < span->end) ? "[stack]" :
										"[anon]";
}

static void name_file(struct sonde_ctx *c, char *out, u64 file)
{
	u64 name = FIELD(FIELD(file, file, f_path.dentry), dentry, d_name.name);

	if (bpf_read_kernel_string(out, c->string_size, name) < 0)
		sonde_string_copy(c, out, "[unknown]");
}

static void name_mapping(struct sonde_ctx *c, char *out, u64 address)
{
	struct span span = find_span(CURRENT(mm), address);
	u64 file = span.vma ? FIELD(span.vma, vm_area_struct, vm_file) : 0;

	if (file)
		name_file(c, out, file);
	else
		sonde_string_copy(c, out,
				  span.vma ? name_anonymous(c, &span) : name_gap(&span, address));
}

void host_name_mapping(struct sonde_ctx *c, char *out, u64 address)
{
	u64 mm = CURRENT(mm);

	if (address >= (u64)CONSTANT("user_end"))
		sonde_string_copy(c, out, "[kernel]");
	else if (!mm || CURRENT(flags) & PF_KTHREAD)
		sonde_string_copy(c, out, "[unknown]");
	else if (FIELD(mm, mm_struct, start_brk) <= address && address < FIELD(mm, mm_struct, brk))
		sonde_string_copy(c, out, "[heap]");
	else
		name_mapping(c, out, address);
}
