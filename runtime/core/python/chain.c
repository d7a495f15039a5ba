// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the current thread's chain of Python frames, and the native frame that runs each.
 *
 * One call of the bytecode loop runs a stretch of the chain, and links a local variable of its own
 * into the thread's state: a _PyCFrame in 3.11, and later a frame that stands for no code. That
 * variable is the stretch's root. Its address tells which native frame the stretch belongs to,
 * and so which thread, with no need for symbols, thread-local storage or ids from another
 * namespace.
 */
#include "runtime/core/python/places.h"
#include "runtime/core/python/walk.h"
#include "runtime/core/run/run.h"
#include "runtime/core/stacks/user_stack.h"

/* A thread that has run on since its sample may have gone this much deeper into its stack. */
#define MAX_DEEPER (256 * KIB)

#define NO_LEVEL 0xffffffffU

struct link {
	u64 frame;
	u64 cframe; /* of the stretch that the frame is in */
};

OUT_OF_LINE bool python_read(struct python_walk *walk, void *to, u64 from, u32 size)
{
	return --walk->reads_left >= 0 && host_read_present(to, from, size);
}

OUT_OF_LINE u64 python_read_word(struct python_walk *walk, u64 from)
{
	u64 word;

	return python_read(walk, &word, from, sizeof(word)) ? word : 0;
}

static bool is_in_interpreter(const struct python_walk *walk, u32 level)
{
	const struct sonde_image *image = sonde_stack_of(walk->c)->unwinder->python.image;

	return walk->natives[level].address - walk->bias - image->start < image->end - image->start;
}

static u32 find_level(const struct python_walk *walk, u32 first, u64 root)
{
	const u64 *bounds = sonde_stack_of(walk->c)->bounds;

	for (u32 i = first; i < walk->n_natives; i++)
		if (root >= bounds[i] && root < bounds[i + 1] && is_in_interpreter(walk, i))
			return i;
	return NO_LEVEL;
}

static bool is_just_below_stack(const struct python_walk *walk, u64 root)
{
	return sonde_stack_of(walk->c)->bounds[0] - root < MAX_DEEPER;
}

static void add_frame(struct python_walk *walk, u64 address)
{
	if (walk->n_frames == walk->max_frames) {
		walk->is_too_deep = true;
		return;
	}
	walk->frames[walk->n_frames++] = (struct python_frame){
		.address = address,
		.code = HEAD_FIELD(walk, u64, frame_code),
		.instruction = HEAD_FIELD(walk, u64, frame_instruction),
		.is_generator = HEAD_FIELD(walk, u8, frame_owner) == PYTHON_OWNED_BY_GENERATOR,
		.has_line = true,
	};
}

/* Both of 3.11's chains must lead to the same caller. */
static u64 leave_cframe(struct python_walk *walk, struct link *link)
{
	u64 root = link->cframe;

	link->cframe = python_read_word(walk, root + walk->layout.cframe_previous);
	return python_read_word(walk, link->cframe + walk->layout.cframe_frame) == link->frame ?
		       root :
		       0;
}

/* Adds the frames of a stretch and moves on to the next. Returns the root, or 0 if it has none.
 */
static u64 read_stretch(struct python_walk *walk, struct link *link)
{
	const struct python_layout *layout = &walk->layout;

	while (link->frame && python_read(walk, walk->head, link->frame, layout->frame_owner + 1)) {
		u64 address = link->frame;

		link->frame = HEAD_FIELD(walk, u64, frame_previous);
		if (HEAD_FIELD(walk, u8, frame_owner) == PYTHON_OWNED_BY_C_STACK)
			return address;
		add_frame(walk, address);
		if (layout->frame_is_entry != ABSENT && HEAD_FIELD(walk, u8, frame_is_entry))
			return leave_cframe(walk, link);
	}
	return 0;
}

/* The frame is 0 if the thread runs no Python, or is plainly another. */
static struct link first_link(struct python_walk *walk, u64 thread)
{
	const struct python_layout *layout = &walk->layout;
	struct link link = {};

	if (layout->thread_cframe == ABSENT) {
		link.frame = python_read_word(walk, thread + layout->thread_frame);
		return link;
	}
	link.cframe = python_read_word(walk, thread + layout->thread_cframe);
	if (is_just_below_stack(walk, link.cframe) || find_level(walk, 0, link.cframe) != NO_LEVEL)
		link.frame = python_read_word(walk, link.cframe + layout->cframe_frame);
	return link;
}

/* Returns whether the thread runs on this stack. */
static OUT_OF_LINE bool read_thread(struct python_walk *walk, u64 thread)
{
	struct link link = first_link(walk, thread);
	u32 next_level = 0;

	walk->n_frames = 0;
	walk->is_too_deep = walk->is_broken = false;
	while (link.frame && !walk->is_too_deep) {
		u32 first = walk->n_frames;
		u64 root = read_stretch(walk, &link);
		u32 level = find_level(walk, next_level, root);

		if (level == NO_LEVEL) {
			walk->n_frames = first;
			walk->is_too_deep = false;
			walk->is_broken = !root;
			if (next_level || !is_just_below_stack(walk, root))
				break;
			continue;
		}
		for (u32 i = first; i < walk->n_frames; i++)
			walk->frames[i].level = level;
		next_level = level + 1;
	}
	return next_level;
}

u64 python_find_frames(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->layout;
	struct python_places *places = cpu_of(walk->c)->run->python_places;
	u64 *hint = &places->threads[(u64)sonde_p_tid(walk->c) % PYTHON_N_HINTS];
	u64 interpreter, thread = load_relaxed(hint);

	if (thread && read_thread(walk, thread))
		return thread;
	for (interpreter = python_read_word(walk, walk->bias + walk->python->runtime +
							  layout->first_interpreter);
	     interpreter;
	     interpreter = python_read_word(walk, interpreter + layout->next_interpreter)) {
		for (thread = python_read_word(walk, interpreter + layout->first_thread); thread;
		     thread = python_read_word(walk, thread + layout->next_thread)) {
			if (read_thread(walk, thread)) {
				store_relaxed(hint, thread);
				return thread;
			}
		}
	}
	return 0;
}
