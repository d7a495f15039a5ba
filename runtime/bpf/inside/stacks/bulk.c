// SPDX-License-Identifier: GPL-2.0
/* Reads names and rules, which the agent keeps outside the heap. */
#include "runtime/core/stacks/bulk.h"

#include "runtime/bpf/common/memos.h"
#include "runtime/bpf/inside/hit.h"
#include "runtime/core/stacks/eh_frame.h"

#define MEMOS ((struct rule_memo *)SETTING(rule_memos))

const char *bulk_text(struct sonde_ctx *c, const char *text)
{
	char *buffer = sonde_stack_of(c)->buffer;

	if (bpf_read_kernel_string(buffer, SONDE_NAME_BUFFER, (u64)text) == SONDE_NAME_BUFFER &&
	    c->string_size >= SONDE_NAME_BUFFER)
		sonde_lose(c, SONDE_LOST_STRINGS);
	return buffer;
}

static bool recall(const struct rule_memo *memo, const struct sonde_eh_frame *section, u64 address,
		   struct sonde_unwinder *unwinder)
{
	u32 version = load_acquire(&memo->version);

	if (memo->section != section || memo->address != address)
		return false;
	unwinder->rules = memo->rules;
	unwinder->in_signal_frame = memo->in_signal_frame;
	return memo_is_unchanged(&memo->version, version);
}

enum rules_result bulk_rules(const struct sonde_eh_frame *section, u64 address,
			     struct sonde_unwinder *unwinder)
{
	struct rule_memo *memo = &MEMOS[scramble(address ^ (u64)section << 32) % N_RULE_MEMOS];
	enum rules_result result;

	if (!MEMOS)
		return RULES_ABSENT;
	if (recall(memo, section, address, unwinder))
		return RULES_FOUND;
	result = sonde_eh_frame_rules(section, address, unwinder);
	if (result == RULES_FOUND && memo_open(&memo->version)) {
		memo->section = section;
		memo->address = address;
		memo->rules = unwinder->rules;
		memo->in_signal_frame = unwinder->in_signal_frame;
		memo_close(&memo->version);
	}
	return result;
}
