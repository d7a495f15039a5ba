/* SPDX-License-Identifier: GPL-2.0 */
/* Merges the rings of all CPUs into one stream, in time order. */
#include "runtime/core/run/run.h"

struct output {
	char *buffer;
	u32 size, used;
};

/* Moves a cursor that is between batches to the start of the next, if there is one. */
static bool find_batch(struct ring_cursor *cursor)
{
	while (cursor->position < cursor->end) {
		const struct sonde_header *record = ring_at(cursor->ring, cursor->position);

		if (record->type == RING_BATCH) {
			cursor->stamp = ((const struct batch *)record)->stamp;
			return true;
		}
		cursor->position += record->size;
	}
	return false;
}

/* Copies records up to the next batch. Returns false if out fills up first. */
static bool copy_records(struct ring_cursor *cursor, struct output *out)
{
	while (cursor->position < cursor->end) {
		const struct sonde_header *record = ring_at(cursor->ring, cursor->position);

		if (record->type == RING_BATCH)
			break;
		if (record->type != RING_PADDING) {
			if (record->size > out->size - out->used)
				return false;
			memcpy(out->buffer + out->used, record, record->size);
			out->used += record->size;
		}
		cursor->position += record->size;
	}
	return true;
}

static struct ring_cursor cursor_on(struct ring *ring)
{
	return (struct ring_cursor){ .ring = ring,
				     .position = ring->tail,
				     .end = load_acquire(&ring->head) };
}

static void give_back(const struct ring_cursor *cursor)
{
	store_release(&cursor->ring->tail, cursor->position);
}

/* A batch that did not fit in the last buffer goes on before any other. */
static bool finish_batch(struct sonde_run *run, struct output *out)
{
	struct ring_cursor cursor = cursor_on(run->half_read);
	bool finished = copy_records(&cursor, out);

	give_back(&cursor);
	if (finished)
		run->half_read = NULL;
	return finished;
}

/*
 * Sets a cursor on each ring that has a batch, and returns their number. Any batch that they do not
 * cover will be stamped *horizon or later.
 */
static u32 open_cursors(struct sonde_run *run, u64 *horizon)
{
	bool disarmed = load_acquire(&run->disarmed);
	u32 count = 0;

	*horizon = disarmed ? U64_MAX : host_now_ns();
	for (u32 i = 0; i <= run->n_cpus; i++) {
		struct ring *ring = &run->cpus[i].ring;

		if (!disarmed && __atomic_load_n(&ring->stamping, __ATOMIC_SEQ_CST)) {
			u64 earliest = load_acquire(&ring->last_stamp);

			*horizon = MIN(*horizon, earliest);
		}
		run->cursors[count] = cursor_on(ring);
		if (find_batch(&run->cursors[count]))
			count++;
	}
	return count;
}

static struct ring_cursor *earliest_cursor(struct ring_cursor *cursors, u32 count)
{
	struct ring_cursor *earliest = cursors;

	for (u32 i = 1; i < count; i++)
		if (cursors[i].stamp < earliest->stamp)
			earliest = &cursors[i];
	return earliest;
}

static void merge_rings(struct sonde_run *run, struct output *out)
{
	u64 horizon;
	u32 count = open_cursors(run, &horizon);

	while (count) {
		struct ring_cursor *cursor = earliest_cursor(run->cursors, count);

		if (cursor->stamp > horizon)
			break;
		cursor->position += sizeof(struct batch);
		if (!copy_records(cursor, out)) {
			run->half_read = cursor->ring;
			break;
		}
		if (!find_batch(cursor)) {
			give_back(cursor);
			*cursor = run->cursors[--count];
		}
	}
	for (u32 i = 0; i < count; i++)
		give_back(&run->cursors[i]);
}

u32 sonde_run_read(struct sonde_run *run, void *buffer, u32 size)
{
	struct output out = { .buffer = buffer, .size = size };

	if (!run->half_read || finish_batch(run, &out))
		merge_rings(run, &out);
	return out.used;
}

bool sonde_run_readable(struct sonde_run *run)
{
	for (u32 i = 0; i <= run->n_cpus; i++) {
		struct ring *ring = &run->cpus[i].ring;

		if (load_relaxed(&ring->head) != load_relaxed(&ring->tail))
			return true;
	}
	return false;
}
