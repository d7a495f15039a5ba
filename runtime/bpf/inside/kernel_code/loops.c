// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/inside/kernel_code/loops.h"

#include "runtime/bpf/inside/kernel_code/awaited.h"
#include "runtime/bpf/inside/registers.h"

#include "port_code.h"

/* An interrupt may come in between and call the function, but on another part of the stack. */
static u64 key_of(const struct registers *regs)
{
	return awaited_key(0, regs->sp);
}

static void note_jump(struct context *context, const struct registers *regs)
{
	if (!awaited_claim(awaited_home(key_of(regs)), key_of(regs)))
		sonde_lose(&context->cpu->ctx, SONDE_LOST_CALLS);
}

static bool came_by_jump(const struct registers *regs)
{
	struct awaited_call *home = awaited_home(key_of(regs));
	struct awaited_call *note = awaited_find(home, key_of(regs));

	if (note)
		awaited_release(home, note);
	return note;
}

bool loops_take_pass(struct context *context, const struct code_place *place)
{
	struct registers *regs = (struct registers *)context->words;
	bool is_pass;

	/* Until then, a head may not be armed, and would leave its note for a later call. */
	if (!run_is_live())
		return true;
	is_pass = place->flags & SONDE_SITE_LOOP_HEAD && came_by_jump(regs);
	if (!place->calls)
		return is_pass;
	group_each(member, place->calls) {
		const struct sonde_site *site = member->site;

		if (!(site->flags & SONDE_SITE_LOOPS)) {
			if (!is_pass || !(site->flags & SONDE_SITE_LOOP_HEAD))
				hit_site(context, site, regs, NULL);
		} else if (cpu_takes_jump(site, regs)) {
			note_jump(context, regs);
		}
	}
	return is_pass;
}
