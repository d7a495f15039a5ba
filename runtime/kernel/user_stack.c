// SPDX-License-Identifier: GPL-2.0
/* The current thread's user stack, and the symbols of processes. */
#include <linux/sched.h>
#include <linux/uprobes.h>

#include "runtime/core/host.h"
#include "runtime/kernel/mappings.h"
#include "runtime/kernel/stack_x86_64.h"

/* In begin, end and error handlers, the current process is ours and of no interest. */
static bool has_user_context(const struct sonde_ctx *c)
{
	return c->site->source > SONDE_SOURCE_ERROR && current->mm &&
	       !(current->flags & (PF_KTHREAD | PF_IO_WORKER));
}

static void locate(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot)
{
	struct sonde_mapping mapping;

	if (!mappings_recall(address, layer, has_user_context(c), &mapping))
		return;
	spot->image = mapping.image;
	spot->object = mapping.image->name;
	spot->key = address - mapping.bias;
}

static const struct sonde_locator user_symbols = { .user = true, .locate = locate };

/* A handler may have interrupted the kernel as it frees these, so they are read with care. */
static u64 displaced_return(u64 sp)
{
	const struct uprobe_task *state = current->utask;
	struct return_instance call = { .next = state ? state->return_instances : NULL };

	for (u32 i = 0; i < MAX_URETPROBE_DEPTH && call.next; i++) {
		if (!host_read(&call, (u64)call.next, sizeof(call), false))
			break;
		if (call.stack == cpu_sp_at_entry(sp))
			return call.orig_ret_vaddr;
	}
	return 0;
}

static const struct sonde_process current_process = { mappings_find, displaced_return };

/* The instruction under a uprobe runs from a copy. */
static u64 user_pc(struct sonde_ctx *c)
{
	const struct uprobe_task *state = current->utask;
	u64 pc = sonde_p_user_register(c, UNWIND_PC);

	return state && state->active_uprobe && pc == state->xol_vaddr ? state->vaddr : pc;
}

static void unwind(struct sonde_ctx *c, bool exact)
{
	struct sonde_unwinder *unwinder = sonde_stack_of(c)->unwinder;
	struct sonde_frame frame;

	sonde_unwind_start(unwinder, exact);
	while (sonde_unwind_next(unwinder, &current_process, &frame) && sonde_stack_push(c, frame))
		;
}

static void walk(struct sonde_ctx *c, s64 last)
{
	struct unwind_registers *registers;

	sonde_stack_start(c, last);
	if (!has_user_context(c))
		return;
	registers = &sonde_stack_of(c)->unwinder->registers;
	for (u32 i = 0; i < UNWIND_N_REGISTERS; i++)
		registers->values[i] = sonde_p_user_register(c, i);
	registers->values[UNWIND_PC] = user_pc(c);
	registers->known = cpu_user_is_native(c) ? BIT(UNWIND_N_REGISTERS) - 1 : BIT(UNWIND_PC);
	unwind(c, !(sonde_at_return(c) && c->regs && user_mode(c->regs)));
}

/* Looking it up keeps its mapping, in case the script names the address later. */
s64 sonde_p_uaddr(struct sonde_ctx *c)
{
	u64 pc = has_user_context(c) ? user_pc(c) : 0;
	struct sonde_mapping mapping;

	mappings_find(pc, &mapping);
	return pc;
}

s64 sonde_p_ustack(struct sonde_ctx *c, s64 level)
{
	walk(c, level);
	return sonde_stack_at(c, level);
}

void sonde_p_ubacktrace(struct sonde_ctx *c, char *out, s64 last)
{
	walk(c, last);
	sonde_stack_addresses(c, out);
}

void sonde_p_sprint_ubacktrace(struct sonde_ctx *c, char *out)
{
	walk(c, -1);
	sonde_stack_names(c, out, &user_symbols);
}

void sonde_p_print_ubacktrace(struct sonde_ctx *c, s64 style)
{
	walk(c, -1);
	sonde_stack_print(c, style, &user_symbols);
}

void sonde_p_print_ubacktrace_from(struct sonde_ctx *c, s64 style, s64 pc, s64 sp, s64 fp)
{
	sonde_stack_start(c, -1);
	sonde_stack_of(c)->unwinder->registers = (struct unwind_registers){
		.values = { [UNWIND_PC] = pc, [UNWIND_SP] = sp, [UNWIND_FP] = fp },
		.known = BIT(UNWIND_PC) | BIT(UNWIND_SP) | BIT(UNWIND_FP),
	};
	if (has_user_context(c))
		unwind(c, true);
	sonde_stack_print(c, style, &user_symbols);
}

void sonde_p_sprint_usyms(struct sonde_ctx *c, char *out, const char *addresses)
{
	sonde_stack_parse(c, addresses);
	sonde_stack_names(c, out, &user_symbols);
}

void sonde_p_print_usyms(struct sonde_ctx *c, const char *addresses)
{
	sonde_stack_parse(c, addresses);
	sonde_stack_print(c, SONDE_STACK_FULL, &user_symbols);
}

void sonde_p_usymbol(struct sonde_ctx *c, char *out, s64 address, s64 part)
{
	sonde_symbol(c, out, address, part, &user_symbols);
}

/* These two differ from it only in what must be loaded for them. */
void sonde_p_usource_line(struct sonde_ctx *c, char *out, s64 address, s64 part)
{
	sonde_symbol(c, out, address, part, &user_symbols);
}

void sonde_p_uobject(struct sonde_ctx *c, char *out, s64 address)
{
	sonde_symbol(c, out, address, SONDE_SYMBOL_OBJECT, &user_symbols);
}

void sonde_p_probed_usymbol(struct sonde_ctx *c, char *out)
{
	if (c->regs && user_mode(c->regs) && c->site->source != SONDE_SOURCE_SYSCALL)
		sonde_symbol(c, out, user_pc(c), SONDE_SYMBOL_NAME, &user_symbols);
	else
		sonde_p_ppfunc(c, out);
}
