/* SPDX-License-Identifier: GPL-2.0 */
/* Checks control messages, and obeys them. Nothing in them is trusted. */
#include "runtime/core/globals/globals.h"
#include "runtime/core/run/input.h"

#define MAX_RING_SIZE (1U << 31)

static int take_other_target(struct sonde_run *run,
			     const struct sonde_other_target_message *message)
{
	if (message->header.size != sizeof(*message) || !message->pid ||
	    run->n_other_targets == ARRAY_SIZE(run->other_targets))
		return SONDE_INVALID;
	run->other_targets[run->n_other_targets++] = message->pid;
	return 0;
}

static bool ends_within(const char *s, u64 size)
{
	for (u64 i = 0; i < size; i++)
		if (!s[i])
			return true;
	return false;
}

static int take_global(struct sonde_run *run, const struct sonde_global_message *message)
{
	const struct sonde_global *global;
	union sonde_value value;

	if (message->header.size < sizeof(*message) || message->global >= run->script->n_globals)
		return SONDE_INVALID;
	global = &run->script->globals[message->global];
	if (global->n_keys || global->type == SONDE_STAT)
		return SONDE_INVALID;
	if (global->type == SONDE_LONG)
		value.l = message->number;
	else if (ends_within(message->string, message->header.size - sizeof(*message)))
		value.s = message->string;
	else
		return SONDE_INVALID;
	sonde_global_set(run, global, value);
	return 0;
}

static int take_settings(struct sonde_run *run, const struct sonde_run_message *message)
{
	if (message->header.size != sizeof(*message) || message->ring_size > MAX_RING_SIZE ||
	    !ends_within(message->tz_name, sizeof(message->tz_name)))
		return SONDE_INVALID;
	run->settings = *message;
	return 0;
}

/* Shuts out other threads' messages, if the run is in this phase. */
static bool enter_phase(struct sonde_run *run, u32 phase)
{
	return __atomic_compare_exchange_n(&run->phase, &phase, PHASE_CLOSED, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static int obey(struct sonde_run *run, const void *message, u16 type)
{
	enum run_phase phase = type == SONDE_MESSAGE_SITES ? PHASE_SITES : PHASE_SETTINGS;
	int error = SONDE_INVALID;

	if (!enter_phase(run, phase))
		return SONDE_INVALID;
	if (type == SONDE_MESSAGE_SITES)
		error = sonde_run_take_sites(run, message);
	else if (type == SONDE_MESSAGE_GLOBAL)
		error = take_global(run, message);
	else if (type == SONDE_MESSAGE_OTHER_TARGET)
		error = take_other_target(run, message);
	else if (type == SONDE_MESSAGE_RUN)
		error = take_settings(run, message);

	if (!error && type == SONDE_MESSAGE_RUN)
		sonde_run_execute(run);
	else
		store_release(&run->phase, error ? phase : PHASE_SETTINGS);
	return error;
}

int sonde_run_control(struct sonde_run *run, const void *message, u32 size)
{
	const struct sonde_header *header = message;

	if (size < sizeof(*header) || size > SONDE_MAX_MESSAGE || size % 8 || header->size != size)
		return SONDE_INVALID;
	if (header->type == SONDE_MESSAGE_INPUT)
		return sonde_input_accept(run, message) ? 0 : SONDE_INVALID;
	if (header->type != SONDE_MESSAGE_STOP)
		return obey(run, message, header->type);
	if (size != sizeof(*header))
		return SONDE_INVALID;
	run_stop(run);
	return 0;
}
