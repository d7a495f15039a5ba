// SPDX-License-Identifier: GPL-2.0
/* One kprobe for a place, by way of a perf event. It fits anywhere, but is slow to be let go. */
#include <bpf/bpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "machine/linux/loadable.h"
#include "machine/linux/pmu.h"
#include "runtime/bpf/cpu/code.h"
#include "runtime/bpf/sources/kernel_code/probe.h"

static int open_event(u64 address, const char *symbol, u64 offset, enum moment moment)
{
	static struct pmu pmu;
	static uint64_t for_return[PMU_CONFIGS];
	struct failure ignored;
	struct perf_event_attr event = { .size = sizeof(event), .disabled = true };

	if (!pmu.name &&
	    (!pmu_find("kprobe", &pmu) || pmu_encode(&pmu, "retprobe", for_return, &ignored))) {
		pmu.name = NULL;
		errno = ENOSYS;
		return -1;
	}
	event.type = pmu.type;
	event.config = moment == AT_RETURN ? for_return[0] : 0;
	event.kprobe_func = address ? 0 : (u64)symbol;
	event.probe_offset = address ?: offset;
	return probe_event_open(&event);
}

/* The kernel looks at who asks before it finds that there is no code. */
bool kprobes_are_allowed(void)
{
	autoclose int event = open_event(1, NULL, 0, AT_CALL);

	return event >= 0 || (errno != EACCES && errno != EPERM && errno != ENOSYS);
}

static int load_programs(struct code_probes probes, enum moment moment)
{
	const struct program_request request = {
		{ ENTRY_HIT, moment == AT_CALL ? "on_kprobe" : "on_kretprobe",
		  .key_is_cookie = true, .n_words = CPU_REGISTER_WORDS },
		.type = BPF_PROG_TYPE_KPROBE,
	};
	struct arena arena __cleanup(arena_deinit) = {};
	struct sharers sharers = {};
	struct failure why;

	vec_each_ref(probe, &probes)
		if (!probe->is_settled && probe_has(probe, moment))
			vec_push(&arena, &sharers, &probe->sharers[moment]);
	return sharers_load(sharers, request, &why) ? source_fail_with(NULL, &why) : 0;
}

static const char *explain(const struct code_probe *probe, int error)
{
	switch (error) {
	case ENOSYS:
		return "this kernel makes no kprobes for BPF; it needs CONFIG_KPROBE_EVENTS";
	case EACCES:
	case EPERM:
		return has_capability(CAP_SYS_ADMIN) ?
			       "that takes a kprobe, which the kernel's lockdown or security policy forbids" :
			       "that takes a kprobe, and this kernel makes those only with CAP_SYS_ADMIN";
	case ENOENT:
		return probe->site->symbol ? "there is no such symbol now" :
					     "the kernel has no code there";
	case EADDRNOTAVAIL:
		return "the kernel has several symbols of that name";
	case EINVAL:
		return "the kernel forbids it, as unsafe to probe or as part of a function that is notrace";
	case EILSEQ:
		return "no instruction starts there";
	case EBUSY:
		return "the kernel patches that code itself, or ftrace is off";
	case ENOMEM:
		return "not enough kernel memory";
	default:
		return strerror(error);
	}
}

/* Where the module is yet to come, the user is told now. */
int kprobes_prepare(struct code_probes probes)
{
	const char *reason = kprobes_are_allowed() ? NULL : explain(NULL, errno);

	vec_each_ref(probe, &probes) {
		if (reason && !probe->is_settled && probe_refuse(probe, reason))
			return -1;
		probe->is_settled |= reason != NULL;
	}
	return load_programs(probes, AT_CALL) ?: load_programs(probes, AT_RETURN);
}

/* Returns 0, an errno, or -1 after source_fail(). The link keeps the event. */
static int attach(const struct code_probe *probe, enum moment moment)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = (u64)probe->place);
	autoclose int event = open_event(probe->address, site_text(probe->site->symbol),
					 probe->site->offset, moment);
	int link = event < 0 ? -1 :
			       bpf_link_create(probe->sharers[moment].program, event,
					       BPF_PERF_EVENT, &options);

	if (link < 0)
		return errno;
	links_keep(link);
	if (moment == AT_RETURN)
		return misses_follow("find_kretprobe_misses", event, SONDE_LOST_KERNEL_RETURNS);
	return misses_follow("find_kprobe_misses", event, SONDE_LOST_REENTRY);
}

static bool is_function(u64 address, const struct kernel_module *module)
{
	struct failure ignored;
	s64 text_end = 0;
	BPF_LOCKED;

	if (address)
		find_constant("symbol _etext", &text_end, &ignored);
	return address < (u64)text_end || (module && module_function_at(module, address));
}

/* A function that only jumps to another looks like one whose call of ftrace is in use. */
static bool calls_ftrace(u64 function, const struct kernel_module *module)
{
	u8 code[CPU_FUNCTION_HEAD];

	if (!kernel_read(code, function, sizeof(code)))
		return true;
	return cpu_ftrace_call(code) >= 0 && !is_function(cpu_first_jump(code, function), module);
}

/* The kernel would say so in its log, for each. It lets a cold part of a function go with the
 * whole. */
static bool is_untraceable(const struct code_probe *probe, const struct kernel_module *module)
{
	const Elf64_Sym *function = module ? module_function_at(module, probe->address) : NULL;
	const struct sonde_site *site = probe->site;

	if (!function && (!probe->address || !site->symbol || site->offset))
		return false;
	return !strstr(function ? module->names + function->st_name : site_text(site->symbol),
		       ".cold") &&
	       !calls_ftrace(function ? function->st_value : probe->address, module) &&
	       kernel_has("dyn_ftrace.ip");
}

/*
 * To see whether a jump can replace the breakpoint, the kernel decodes the whole function. It takes
 * a module's last one to reach to the end of the page, and may oops by reading on beyond that.
 */
static bool is_hazardous(struct code_probe *probe, const struct kernel_module *module)
{
	bool uses_ftrace =
		module_has_symbol_at(module, probe->address) && probe_find_ftrace_call(probe);

	return !uses_ftrace && module_may_end_at(module, probe->address);
}

/* Of two kprobes the later runs first, and so still finds the true return address. */
int kprobe_arm(struct code_probe *probe, const struct kernel_module *module)
{
	int error;

	if (is_untraceable(probe, module))
		return probe_refuse(
			probe,
			"the kernel forbids it to BPF, as a function that is notrace, inline or __exit; use the kernel runtime");
	if (module && is_hazardous(probe, module))
		return probe_refuse(
			probe,
			"a kprobe within a module's last function can crash the kernel; use the kernel runtime");
	error = (probe->returns ? attach(probe, AT_RETURN) : 0) ?: attach(probe, AT_CALL);
	if (error <= 0 || (module && kernel_module_has_gone(module)))
		return MIN(error, 0);
	return probe_refuse(probe, explain(probe, error));
}
