// SPDX-License-Identifier: GPL-2.0
/*
 * Arms functions by fentry and fexit, which is the cheapest for a hit and has room for any number
 * of unfinished calls. But each function takes programs of its own, and is slow to be let go.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "lib/file.h"
#include "runtime/bpf/sources/kernel_code/probe.h"

/* How many functions are worth it; the second where they would otherwise get kretprobes. */
#define FEW_FUNCTIONS 8
#define FEW_RETURNS 64

static u32 btf_id_of(const struct code_probe *probe)
{
	return (u32)probe->site->param[SONDE_PARAM_BTF_ID];
}

static const struct btf_type *strip(const struct btf *btf, u32 id)
{
	return btf__type_by_id(btf, MAX(btf__resolve_type(btf, id), 0));
}

static bool fits_register(const struct btf_type *type)
{
	return btf_is_ptr(type) ||
	       ((btf_is_int(type) || btf_is_any_enum(type)) && type->size <= sizeof(u64));
}

static bool is_opaque(const struct btf *btf, const struct btf_type *type)
{
	const struct btf_type *target = btf_is_ptr(type) ? strip(btf, type->type) : NULL;

	return btf_is_void(type) ||
	       (target && !btf_is_void(target) && !btf_is_int(target) && !btf_is_composite(target));
}

static struct argument_type argument_type(const struct btf_type *type)
{
	if (btf_is_ptr(type))
		return (struct argument_type){ .bits = 64 };
	return (struct argument_type){ type->size * 8,
				       btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED :
							  btf_kflag(type) };
}

/* The types are those of its words. */
static struct trampoline_context lay_out(const struct btf *btf, u32 needs, u32 n_words,
					 const struct btf_type *const *types)
{
	struct trampoline_context context = { needs, .n_words = n_words };

	for (u32 i = 0; i < n_words; i++)
		context.is_opaque |= is_opaque(btf, types[i]);
	return context;
}

/* Returns false unless the trampoline saves all the registers that the handlers read. */
static bool describe_function(const struct btf *btf, const struct code_probe *probe)
{
	const struct btf_type *function = btf__type_by_id(btf, btf_id_of(probe)), *prototype;
	const struct btf_type *types[TRAMPOLINE_ARGUMENTS + 1];
	u32 at_call = probe->needs[AT_CALL], at_return = probe->needs[AT_RETURN], count, n_read = 0;
	struct code_place *place = probe->place;

	if (!function || !btf_is_func(function))
		return false;
	prototype = btf__type_by_id(btf, function->type);
	count = place->n_arguments = btf_vlen(prototype);
	if (count > TRAMPOLINE_ARGUMENTS ||
	    at_call & ~(NEEDS_IP | NEEDS_SP | ((1U << count) - 1)) ||
	    at_return & ~(NEEDS_IP | NEEDS_SP | NEEDS_RESULT))
		return false;
	for (u32 i = 0; i < count; i++) {
		types[i] = strip(btf, btf_params(prototype)[i].type);
		if (!fits_register(types[i]))
			return false;
		place->arguments[i] = argument_type(types[i]);
		if (at_call >> i & 1)
			n_read = i + 1;
	}
	types[count] = strip(btf, prototype->type);
	place->contexts[AT_CALL] = lay_out(btf, at_call, n_read, types);
	place->contexts[AT_RETURN] =
		lay_out(btf, at_return, at_return & NEEDS_RESULT ? count + 1 : 0, types);
	return btf_is_void(types[count]) || fits_register(types[count]);
}

/* Returns the link, or -1. */
static int attach(const struct code_probe *probe, enum moment moment, int btf_fd)
{
	const struct trampoline_context *context = &probe->place->contexts[moment];
	const struct program_request request = {
		{ ENTRY_HIT, moment == AT_CALL ? "on_fentry" : "on_fexit", (u64)probe->place,
		  .n_words = context->is_opaque ? 0 : context->n_words,
		  .gives_address = probe->returns || context->is_opaque },
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = moment == AT_CALL ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT,
		.attach_btf_id = btf_id_of(probe),
		.attach_btf_fd = btf_fd,
	};
	struct sharer sharer = probe->sharers[moment];
	struct failure ignored;

	if (sharers_load((struct sharers){ &(struct sharer *){ &sharer }, .n = 1 }, request,
			 &ignored))
		return -1;
	return bpf_raw_tracepoint_open(NULL, sharer.program);
}

static bool find_ip_if_needed(struct code_probe *probe)
{
	struct failure ignored;

	if (!((probe->needs[AT_CALL] | probe->needs[AT_RETURN]) & (NEEDS_IP | NEEDS_SP)))
		return true;
	if (!probe->address &&
	    !kernel_symbol(site_text(probe->site->symbol), &probe->address, &ignored))
		probe->address += probe->site->offset;
	return probe_find_ftrace_call(probe);
}

/* The descriptor is that of a module's BTF, or 0. */
static void try_function(struct code_probe *probe, const struct btf *btf, int btf_fd)
{
	autoclose int at_return = -1, at_call = -1;

	if (!describe_function(btf, probe) || !find_ip_if_needed(probe))
		return;
	if (probe->returns && (at_return = attach(probe, AT_RETURN, btf_fd)) < 0)
		return;
	at_call = attach(probe, AT_CALL, btf_fd);
	if (at_call < 0)
		return;
	if (probe->returns)
		links_keep(take_fd(&at_return));
	links_keep(take_fd(&at_call));
	probe->is_settled = true;
}

/* With a trampoline of its own, one of these would call itself for ever. Not all kernels refuse
 * that. */
static bool is_called_by_trampolines(const char *function)
{
	static const char *const prefixes[] = {
		"__bpf_prog_",	   "__bpf_tramp_",   "__rcu_read_",    "rcu_read_",
		"rcu_is_watching", "rcu_preempt_",   "preempt_count_", "preempt_schedule",
		"migrate_disable", "migrate_enable", "bpf_prog_inc_",  "__migrate_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(function, prefixes[i]))
			return true;
	return false;
}

static bool may_suit(const struct code_probe *probe, const struct kernel_module *module)
{
	return !probe->is_settled && site_is_in(probe->site, module) && btf_id_of(probe) &&
	       !(probe->place->flags & (LOOP_FLAGS | SONDE_SITE_AT_LOAD)) &&
	       !is_called_by_trampolines(site_text(probe->site->symbol));
}

static u32 count_suited(struct code_probes probes, const struct kernel_module *module, bool returns)
{
	u32 count = 0;

	vec_each_ref(probe, &probes)
		count += may_suit(probe, module) && !probe->returns == !returns;
	return count;
}

static bool asks_for_room(const struct code_probe *probe)
{
	if (probe->returns)
		group_each(member, probe->returns)
			if (member->site->param[0])
				return true;
	return false;
}

int trampolines_arm(struct code_probes probes)
{
	bool takes_calls = count_suited(probes, NULL, false) <= FEW_FUNCTIONS;
	bool takes_returns = count_suited(probes, NULL, true) <=
			     (kprobe_multi_has_registers() ? FEW_FUNCTIONS : FEW_RETURNS);
	bool takes_all = !kprobes_are_allowed() && !kprobe_multi_exists();
	struct failure why;
	const struct btf *btf = kernel_btf(&why);

	if (!btf)
		return source_fail_with(NULL, &why);
	vec_each_ref(probe, &probes) {
		bool is_worth_it =
			probe->returns ? takes_returns || asks_for_room(probe) : takes_calls;

		if (may_suit(probe, NULL) && (is_worth_it || takes_all))
			try_function(probe, btf, 0);
	}
	return 0;
}

static bool is_in_use(const struct kernel_module *module)
{
	autofree char *path = xasprintf("/sys/module/%s/refcnt", module->watch->name);
	STRBUF(count);

	return file_read(path, &count, KIB) || strtol(count.data, NULL, 10) > 0;
}

/* The script may have been compiled with other BTF than the module has been loaded with. */
static void try_in_module(struct code_probe *probe, const struct kernel_module *module,
			  const struct btf *btf, int btf_fd)
{
	const struct btf_type *function = btf__type_by_id(btf, btf_id_of(probe));

	probe->address =
		module_symbol(module, site_text(probe->site->symbol)) + probe->site->offset;
	if (function && !is_of_other_build(probe->site, module) &&
	    module_symbol(module, btf__name_by_offset(btf, function->name_off)) == probe->address)
		try_function(probe, btf, btf_fd);
}

void trampolines_arm_module(struct code_probes probes, const struct kernel_module *module)
{
	u32 count = count_suited(probes, module, true);
	bool takes_returns = count <= FEW_RETURNS && is_in_use(module);
	autoclose int btf_fd = -1;
	struct btf *btf = count ? module_btf(module->watch->name, &btf_fd) : NULL;

	vec_each_ref(probe, &probes)
		if (btf && probe->returns && may_suit(probe, module) &&
		    (takes_returns || asks_for_room(probe)))
			try_in_module(probe, module, btf, btf_fd);
	btf__free(btf);
}
