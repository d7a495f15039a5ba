// SPDX-License-Identifier: GPL-2.0
/* Puts a thread's Python frames among its native ones. */
#include "runtime/core/python/places.h"
#include "runtime/core/python/walk.h"
#include "runtime/core/run/run.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/core/text/sink.h"

/* Enough to search a thousand threads, or to get past the deepest recursion that Python allows. */
#define MAX_READS 8192

struct flaws {
	bool lacks_frames, lacks_room;
};

u64 python_walk_memory(u32 max_depth)
{
	return sizeof(struct python_walk) +
	       max_depth * (sizeof(struct python_frame) + sizeof(struct sonde_frame));
}

static const char *obstacle(enum python_support support)
{
	switch (support) {
	case PYTHON_TOO_OLD:
		return "a Python older than 3.11";
	case PYTHON_PRERELEASE:
		return "a prerelease of Python %d.%d";
	case PYTHON_OTHER_LAYOUT:
		return "Python %d.%d with unusual objects, as for free threading";
	default:
		return "Python %d.%d";
	}
}

static OUT_OF_LINE void explain(struct sonde_ctx *c, struct sonde_image *image)
{
	struct python_interpreter *python = &image->python;
	const union sonde_value version[] = { { .l = python->major }, { .l = python->minor } };
	struct sonde_sink sink = { .data = sonde_stack_of(c)->buffer,
				   .size = SONDE_NAME_BUFFER - 1 };

	if (load_relaxed(&python->is_explained) ||
	    __atomic_fetch_add(&python->is_explained, 1, __ATOMIC_RELAXED))
		return;
	sonde_sink_puts(&sink, "stacks have only the native frames of ");
	sonde_sink_puts(&sink, image->name);
	sonde_sink_puts(&sink, ", which is ");
	sonde_format(&sink, obstacle(python->support), version);
	sonde_sink_puts(&sink, "; Sonde reads the usual builds of 3.11 to 3.13");
	sink.data[MIN(sink.len, sink.size)] = '\0';
	sonde_p_warn(c, sink.data);
}

static struct python_walk *start_walk(struct sonde_ctx *c)
{
	const struct sonde_stack *stack = sonde_stack_of(c);
	const struct sonde_mapping *mapping = &stack->unwinder->python;
	struct python_walk *walk = stack->scratch;

	walk->c = c;
	walk->python = &mapping->image->python;
	walk->layout = walk->python->layout;
	walk->bias = mapping->bias;
	walk->reads_left = MAX_READS;
	walk->n_frames = 0;
	walk->max_frames = (u32)run_limit(cpu_of(c)->run, SONDE_MAXBACKTRACE);
	walk->natives = (struct sonde_frame *)(walk->frames + walk->max_frames);
	walk->n_natives = stack->depth;
	walk->is_too_deep = walk->is_broken = false;
	walk->code_type = walk->name.address = walk->file.address = 0;
	memcpy(walk->natives, stack->frames, stack->depth * sizeof(*stack->frames));
	return walk;
}

/* A stack that has been cut already is not counted again. */
static void cut(struct sonde_ctx *c)
{
	if (!sonde_stack_of(c)->is_cut && !sonde_stack_of(c)->partial)
		sonde_stack_cut(c, SONDE_LOST_FRAMES);
}

static bool push(struct sonde_ctx *c, struct sonde_frame frame)
{
	struct sonde_stack *stack = sonde_stack_of(c);

	if (stack->depth == stack->room) {
		cut(c);
		return false;
	}
	stack->frames[stack->depth++] = frame;
	return true;
}

static bool push_python(struct python_walk *walk, const struct python_frame *frame,
			struct flaws *flaws)
{
	u64 address = 0;
	enum python_naming naming = python_name_frame(walk, frame, &address);

	walk->c->actions--;
	flaws->lacks_frames |= naming == PYTHON_UNREADABLE;
	flaws->lacks_room |= naming == PYTHON_NO_ROOM;
	return naming == PYTHON_HIDDEN ||
	       push(walk->c,
		    (struct sonde_frame){ address ?: PYTHON_NAMELESS, SONDE_FRAME_EXACT, 0 });
}

static bool is_in_loop(const struct python_walk *walk, u32 level)
{
	return walk->natives[level].address - walk->bias - walk->python->loop <
	       walk->python->loop_size;
}

/*
 * A call of the loop has no Python frames as it begins and ends, or if it belongs to another
 * greenlet. So one without them is a loss only in a walk that is in doubt.
 */
static void merge(struct python_walk *walk, bool is_in_doubt, struct flaws *flaws)
{
	struct sonde_stack *stack = sonde_stack_of(walk->c);
	const struct python_frame *frame = walk->frames, *const end = frame + walk->n_frames;

	stack->depth = 0;
	for (u32 level = 0; level < walk->n_natives; level++) {
		const u32 depth = stack->depth;

		if (frame == end || frame->level != level)
			flaws->lacks_frames |= is_in_doubt && is_in_loop(walk, level);
		for (; frame < end && frame->level == level; frame++)
			if (!push_python(walk, frame, flaws))
				return;
		if (frame == end && walk->is_too_deep) {
			cut(walk->c);
			return;
		}
		if (stack->depth == depth && !push(walk->c, walk->natives[level]))
			return;
	}
}

static bool has_called_from_loop(const struct python_walk *walk)
{
	for (u32 level = 1; level < walk->n_natives; level++)
		if (is_in_loop(walk, level))
			return true;
	return false;
}

OUT_OF_LINE void python_interleave(struct sonde_ctx *c, const struct sonde_process *process)
{
	struct sonde_image *image = sonde_stack_of(c)->unwinder->python.image;
	struct python_walk *walk;
	struct flaws flaws = {};
	u64 thread_state;
	u64 run_on_ns;

	if (image->python.support != PYTHON_KNOWN) {
		explain(c, image);
		return;
	}
	if (!cpu_of(c)->run->python_places)
		return;
	walk = start_walk(c);
	thread_state = python_find_frames(walk);
	run_on_ns = host_time_run_on(thread_state);
	if (run_on_ns)
		python_keep_witnessed(walk, process, run_on_ns);
	flaws.lacks_frames = thread_state ? walk->is_broken : has_called_from_loop(walk);
	merge(walk, run_on_ns, &flaws);
	if (flaws.lacks_frames)
		sonde_lose(c, SONDE_LOST_PYTHON_FRAMES);
	if (flaws.lacks_room)
		sonde_lose(c, SONDE_LOST_PYTHON_NAMES);
}
