// SPDX-License-Identifier: GPL-2.0
/* Copies the memory along a chain of Python frames. It is for core to make sense of that, later. */
#include <sys/uio.h>

#include "runtime/user/tracer/sampling/python.h"

/* From the type of a code object to the last of its pointers that core follows. */
#define MAX_CODE_WORDS 24

static bool add_line(struct caught_frames *caught, u64 address)
{
	struct snapshot *snapshot = &caught->snapshot;
	const u32 line = snapshot_find(snapshot, address);
	struct iovec here, there = { (void *)(address & -SNAPSHOT_LINE_SIZE), SNAPSHOT_LINE_SIZE };

	if (line < snapshot->n_lines)
		return true;
	if (line == SNAPSHOT_LINES)
		return false;
	here = (struct iovec){ snapshot->lines[line], SNAPSHOT_LINE_SIZE };
	snapshot->addresses[snapshot->n_lines++] = (u64)there.iov_base;
	return process_vm_readv(caught->tid, &here, 1, &there, 1, 0) == SNAPSHOT_LINE_SIZE;
}

static bool take_word(struct caught_frames *caught, u64 address, u64 *word)
{
	return add_line(caught, address) &&
	       snapshot_read(&caught->snapshot, word, address, sizeof(*word));
}

static bool take_first_frame(struct caught_frames *caught, u64 thread_state, u64 *frame)
{
	const struct python_layout *layout = caught->layout;
	u64 cframe;

	if (layout->thread_cframe == ABSENT)
		return take_word(caught, thread_state + layout->thread_frame, frame);
	return take_word(caught, thread_state + layout->thread_cframe, &cframe) &&
	       take_word(caught, cframe + layout->cframe_frame, frame);
}

/* Of the fields that never change. Returns 0 if some code object cannot be read. */
static u64 hash_codes(const struct caught_frames *caught)
{
	const struct python_layout *layout = caught->layout;
	const u32 n_words = (layout->code_lines - layout->object_type) / sizeof(u64) + 1;
	u64 words[MAX_CAUGHT_FRAMES * MAX_CODE_WORDS], hash = 1;
	const struct iovec here = { words, (size_t)caught->n_codes * n_words * sizeof(u64) };
	struct iovec there[MAX_CAUGHT_FRAMES];

	for (u32 i = 0; i < caught->n_codes; i++)
		there[i] = (struct iovec){ (void *)(caught->codes[i] + layout->object_type),
					   n_words * sizeof(u64) };
	if (n_words > MAX_CODE_WORDS ||
	    process_vm_readv(caught->tid, &here, 1, there, caught->n_codes, 0) !=
		    (ssize_t)here.iov_len)
		return 0;
	for (u32 i = 0; i < caught->n_codes; i++) {
		const u64 *code = words + (size_t)i * n_words;
		const u16 fields[] = { layout->object_type, layout->object_length,
				       layout->code_file, layout->code_name, layout->code_lines };

		for (u32 j = 0; j < ARRAY_SIZE(fields); j++)
			hash = scramble(hash ^
					code[(fields[j] - layout->object_type) / sizeof(u64)]);
	}
	return hash;
}

/* Frames beyond the depth are passed over only to find where their stretch begins. */
bool caught_frames_copy(struct caught_frames *caught, u64 thread_state, u32 depth)
{
	const struct python_layout *layout = caught->layout;
	u64 frame, code;
	u8 owner;

	caught->n_codes = caught->snapshot.n_lines = 0;
	caught->snapshot.thread_state = thread_state;
	if (!take_first_frame(caught, thread_state, &frame))
		return false;
	for (u32 n = 0; frame && caught->n_codes < depth; n++) {
		if (n == MAX_CAUGHT_FRAMES || !add_line(caught, frame) ||
		    !add_line(caught, frame + layout->frame_owner) ||
		    !snapshot_read(&caught->snapshot, &owner, frame + layout->frame_owner, 1) ||
		    !take_word(caught, frame + layout->frame_code, &code) ||
		    !take_word(caught, frame + layout->frame_previous, &frame))
			return false;
		if (owner != PYTHON_OWNED_BY_C_STACK)
			caught->codes[caught->n_codes++] = code;
	}
	caught->hash_of_codes = hash_codes(caught);
	return caught->hash_of_codes;
}

bool caught_frames_are_valid(const struct caught_frames *caught)
{
	return hash_codes(caught) == caught->hash_of_codes;
}
