// SPDX-License-Identifier: GPL-2.0
/* The current thread's user stack, and the symbols of processes. */
#include "runtime/core/stacks/user_stack.h"

#include "runtime/core/base.h"
#include "runtime/core/core.h"
#include "runtime/core/python/python.h"
#include "runtime/core/stacks/eh_frame.h"
#include "runtime/core/events/event.h"

/* For an address that may be from another process, or from earlier. */
static bool recall(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_mapping *mapping)
{
	bool is_own = host_in_process(c) && host_find_mapping(address, mapping);

	if (is_own && mapping->layer == layer)
		return true;
	if ((layer < SONDE_MAX_LAYER && host_recall_mapping(address, layer, mapping)) || is_own)
		return true;
	/* A script that writes addresses itself gives them no zeros. */
	for (u32 i = 0; (!layer || layer == SONDE_ANY_LAYER) && i < SONDE_MAX_LAYER; i++)
		if (host_recall_mapping(address, i, mapping))
			return true;
	return false;
}

static void locate(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot)
{
	struct sonde_mapping mapping;

	if (is_python_address(address)) {
		python_locate(c, address, spot);
		return;
	}
	if (!recall(c, address, layer, &mapping))
		return;
	spot->image = mapping.image;
	spot->object = mapping.image->name;
	spot->key = address - mapping.bias;
}

static const struct sonde_locator user_symbols = { .user = true, .locate = locate };
static const struct sonde_process current_process = { host_find_mapping, host_displaced_return };

static void unwind(struct sonde_ctx *c, bool exact, u64 copy_size)
{
	struct sonde_stack *stack = sonde_stack_of(c);
	struct sonde_unwinder *unwinder = stack->unwinder;
	struct sonde_frame frame;

	sonde_unwind_start(unwinder, exact);
	unwinder->copy_start = copy_size ? unwinder->registers.values[UNWIND_SP] : 0;
	unwinder->copy_size = copy_size;
	stack->bounds[0] = unwinder->registers.values[UNWIND_SP];
	while (sonde_unwind_next(unwinder, &current_process, &frame)) {
		if (stack->depth < stack->room)
			stack->bounds[stack->depth + 1] = unwinder->registers.values[UNWIND_SP];
		if (!sonde_stack_push(c, frame))
			return;
	}
	if (unwinder->is_cut)
		sonde_stack_cut(c, SONDE_LOST_CALLERS);
}

/* The callers of an interrupt's place are those of a sample's, if both lie in one function. */
static void move_to_sample(struct sonde_stack *stack, u64 pc)
{
	struct sonde_frame *first = stack->frames;
	struct sonde_mapping mapping;

	if (stack->depth && host_find_mapping(first->address, &mapping) &&
	    sonde_eh_frame_same_function(&mapping.image->eh_frame, first->address - mapping.bias,
					 pc - mapping.bias))
		first->address = pc;
}

static void walk_native(struct sonde_ctx *c, s64 last)
{
	const struct sonde_sample *sample = sonde_sample_of(c);
	bool in_transit = sample && sample->in_transit;
	u64 interrupted_pc = sample && !in_transit ? sample->interrupted_pc : 0;
	struct unwind_registers *registers;
	bool has_callers;

	sonde_stack_start(c, last);
	if (!host_in_process(c) || (in_transit && !sonde_p_user_mode(c)))
		return;
	registers = &sonde_stack_of(c)->unwinder->registers;
	for (u32 i = 0; i < UNWIND_N_REGISTERS; i++)
		registers->values[i] = sonde_p_user_register(c, i);
	registers->values[UNWIND_PC] = interrupted_pc ?: host_user_pc(c);
	has_callers = host_user_is_native(c) && !in_transit;
	registers->known = has_callers ? (1U << UNWIND_N_REGISTERS) - 1 : 1U << UNWIND_PC;
	unwind(c, !(sonde_at_return(c) && sonde_p_user_mode(c)), sample ? sample->stack_size : 0);
	if (!has_callers && last)
		sonde_stack_cut(c, SONDE_LOST_CALLERS);
	if (interrupted_pc)
		move_to_sample(sonde_stack_of(c), host_user_pc(c));
}

static void walk(struct sonde_ctx *c, s64 last)
{
	const struct sonde_stack *stack = sonde_stack_of(c);

	walk_native(c, last);
	if (stack->depth && stack->unwinder->python.image)
		python_interleave(c, &current_process);
}

/* Looking it up keeps its mapping, in case the script names the address later. */
s64 sonde_p_uaddr(struct sonde_ctx *c)
{
	u64 pc = host_in_process(c) ? host_user_pc(c) : 0;
	struct sonde_mapping mapping;

	host_find_mapping(pc, &mapping);
	return (s64)pc;
}

s64 sonde_p_ustack(struct sonde_ctx *c, s64 level)
{
	walk_native(c, level);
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

static void print_own(struct sonde_ctx *c, s64 style)
{
	struct sonde_stack *stack = sonde_stack_of(c);

	stack->pid = stack->depth ? (u32)sonde_p_pid(c) : 0;
	stack->ns = (u64)sonde_p_monotonic_ns(c);
	sonde_stack_print(c, style, &user_symbols);
}

void sonde_p_print_ubacktrace(struct sonde_ctx *c, s64 style)
{
	walk(c, -1);
	print_own(c, style);
}

void sonde_p_print_ubacktrace_from(struct sonde_ctx *c, s64 style, s64 pc, s64 sp, s64 fp)
{
	sonde_stack_start(c, -1);
	sonde_stack_of(c)->unwinder->registers = (struct unwind_registers){
		.values = { [UNWIND_PC] = pc, [UNWIND_SP] = sp, [UNWIND_FP] = fp },
		.known = 1U << UNWIND_PC | 1U << UNWIND_SP | 1U << UNWIND_FP,
	};
	if (host_in_process(c))
		unwind(c, true, 0);
	print_own(c, style);
}

const struct sonde_stack *sonde_user_stack(struct sonde_ctx *c)
{
	walk(c, -1);
	return sonde_stack_of(c);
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
	if (sonde_p_user_mode(c) && !site_is(c->site, IN_SYSCALL))
		sonde_symbol(c, out, host_user_pc(c), SONDE_SYMBOL_NAME, &user_symbols);
	else
		sonde_p_ppfunc(c, out);
}
