// SPDX-License-Identifier: GPL-2.0
/* The hits that the kernel counts as missed in its own record of each kprobe. */
#include "runtime/bpf/sources/kernel_code/probe.h"

struct miss_count {
	u64 address;
	enum sonde_loss loss;
	u32 at_start; /* some have no more bits than these */
};

static VEC(struct miss_count) counts;
static bool has_started;

int misses_follow(const char *entry, int fd, enum sonde_loss loss)
{
	u64 words[CALL_WORDS] = {};
	struct failure why;
	BPF_LOCKED;

	if (bpf_call(entry, fd, words, &why))
		return source_fail_with(NULL, &why);
	vec_push(&bpf_arena, &counts, (struct miss_count){ words[0], .loss = loss });
	return 0;
}

void misses_start(void)
{
	has_started = true;
	vec_each_ref(count, &counts)
		kernel_read(&count->at_start, count->address, sizeof(count->at_start));
}

void misses_count(void)
{
	u32 now;

	vec_each(count, &counts)
		if (has_started && kernel_read(&now, count.address, sizeof(now)))
			sonde_run_lose(bpf_run, count.loss, now - count.at_start);
}
