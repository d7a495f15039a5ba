// SPDX-License-Identifier: GPL-2.0
/* Sites on the hooks of the kernel's security modules. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <unistd.h>

#include "runtime/abi/verdicts.h"
#include "runtime/bpf/sources/kernel_code/needs.h"
#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/sources/source.h"

static struct site_groups groups;

static u64 hooks_need(const struct sonde_run *run __maybe_unused,
		      struct site_list sites __maybe_unused)
{
	return sizeof(bool);
}

static int prepare_hooks(struct site_list sites)
{
	vec_each(site, &sites)
		if (site->param[0] < SONDE_LSM_EXTRAS || site->param[0] > SONDE_MAX_ARGUMENTS)
			return source_fail(site, "the site is damaged");
	if (groups_create(&groups, sites, false))
		return -1;
	groups_fix(&groups);
	bpf_define("has_security_hooks", true);
	return 0;
}

/* The kernel ignores the answer to any other, or takes it for a truth value. */
static bool can_deny(const struct btf *btf, int function, const char *name)
{
	const struct btf_type *prototype =
		btf__type_by_id(btf, btf__type_by_id(btf, function)->type);

	return prototype->type && !ends_with(name, "_known") && !ends_with(name, "_flow_match");
}

/* Returns the link, or -1 after source_fail(). */
static int attach(const struct sonde_site *site, const char *name, struct entry entry)
{
	struct program_request request = { entry, BPF_PROG_TYPE_LSM, .attach_type = BPF_LSM_MAC };
	struct failure why;
	const struct btf *btf = kernel_btf(&why);
	int function, program, link;

	if (!btf)
		return source_fail_with(site, &why);
	function = btf__find_by_name_kind(btf, name, BTF_KIND_FUNC);
	if (function < 0)
		return source_fail(site, "this kernel has no such security hook for BPF");
	if (entry.answer == ANSWER_ERROR && !can_deny(btf, function, name))
		return source_fail(
			site, "this security hook cannot deny anything, so $return cannot be set");
	request.attach_btf_id = function;
	program = program_load(&request, &why);
	if (program < 0)
		return source_fail_with(site, &why);
	link = bpf_raw_tracepoint_open(NULL, program);
	return link < 0 ? source_fail(site, "cannot attach to the security hook: %m") : link;
}

/* A kernel that was not booted with BPF among its security modules takes programs, and runs none.
 */
static int check_hooks_run(const struct sonde_site *site)
{
	bool *has_run = heap_alloc(sizeof(*has_run));
	int link;

	if (!has_run)
		return source_fail(NULL, "not enough memory to arm the probes");
	link = attach(site, SONDE_LSM_PREFIX "task_getpgid",
		      (struct entry){ ENTRY_HIT, "note_security_hook", .key = (u64)has_run });
	if (link < 0)
		return -1;
	getpgid(getpid());
	close(link);
	if (load_acquire(has_run))
		return 0;
	return source_fail(site, "BPF is not among this kernel's security modules; "
				 "add bpf to the list in its boot option lsm=");
}

static int arm_group(const struct site_group *group)
{
	const struct sonde_site *site = group_site(group);
	bool *handlers = handlers_create();
	struct entry entry = { ENTRY_HIT,
			       "on_security_hook",
			       (u64)group,
			       .n_words = site->param[0] - SONDE_LSM_EXTRAS,
			       .gives_address = true,
			       .handlers = handlers };
	int link;

	handlers_add_group(handlers, group);
	if (group_needs(group) & NEEDS_VERDICT)
		entry.answer = ANSWER_ERROR;
	link = attach(site, site_text(site->symbol), entry);
	if (link >= 0)
		keep_attachment(link);
	return MIN(link, 0);
}

static int arm_hooks(void)
{
	if (check_hooks_run(group_site(groups.v)))
		return -1;
	vec_each_ref(group, &groups)
		if (arm_group(group))
			return -1;
	return 0;
}

const struct event_source lsm_source = {
	.id = SONDE_SOURCE_LSM,
	.need = hooks_need,
	.prepare = prepare_hooks,
	.arm = arm_hooks,
};
