/* SPDX-License-Identifier: GPL-2.0 */
/* Errors and losses: raising, catching, counting and reporting them. */
#include "runtime/core/run/error.h"
#include "runtime/core/text/format.h"

/* Scripts can catch and compare these, so they are SystemTap's wherever it has the same error. */
static const char *const messages[] = {
	[SONDE_OK] = "",
	[SONDE_ERROR_SCRIPT] = "",
	[SONDE_ERROR_DIVISION] = "division by 0",
	[SONDE_ERROR_FAULT] = "read fault",
	[SONDE_ERROR_VALUE] = "empty aggregate",
	[SONDE_ERROR_NO_OVERLOAD] = "all functions exhausted",
	[SONDE_ERROR_ARRAY_FULL] = "Array overflow, check MAXMAPENTRIES",
	[SONDE_ERROR_MEMORY] = "out of memory for arrays and statistics",
	[SONDE_ERROR_NESTING] = "MAXNESTING exceeded",
	[SONDE_ERROR_STACK] = "too little stack left for this call",
	[SONDE_ERROR_ACTIONS] = "MAXACTION exceeded",
	[SONDE_ERROR_ABORT] = "",
	[SONDE_ERROR_SKIPPED] = "",
	[SONDE_ERROR_TOO_MANY_SKIPPED] = "too many hits were skipped",
	[SONDE_ERROR_OVERLOAD] = "probe overhead exceeded threshold",
	[SONDE_ERROR_ARMING] = "the probes could not be armed",
	[SONDE_ERROR_MACHINE_MEMORY] =
		"the machine has no more memory to spare for arrays and statistics",
	[SONDE_ERROR_RESERVE] = "arrays grew faster than memory could be added to them",
};

const char *sonde_error_message(enum sonde_error error)
{
	return messages[error];
}

void sonde_fail(struct sonde_ctx *c, enum sonde_error error, const char *format,
		const union sonde_value *values)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct sonde_sink sink = { .data = cpu->message, .size = cpu->run->message_size - 1 };

	if (c->error)
		return;
	c->error = error;
	cpu->global = 0;
	sonde_format(&sink, format, values);
	cpu->message[MIN(sink.len, sink.size)] = 0;
}

void sonde_raise(struct sonde_ctx *c, enum sonde_error error)
{
	sonde_fail(c, error, messages[error], NULL);
}

void sonde_fail_read(struct sonde_ctx *c, u64 address, bool user)
{
	const union sonde_value values[] = { { .l = (s64)address },
					     { .s = host_fault_cause(address, user) } };

	sonde_fail(c, SONDE_ERROR_FAULT, "read fault at %p: %s", values);
}

OUT_OF_LINE void sonde_blame_call(struct sonde_ctx *c, u32 place)
{
	struct sonde_error_calls *calls = &cpu_of(c)->calls;

	if (!c->place) {
		c->place = place;
		return;
	}
	calls->places[MIN(calls->count, SONDE_ERROR_CALLS - 1U)] = place;
	calls->count++;
}

static void clear_error(struct sonde_ctx *c)
{
	cpu_of(c)->calls.count = 0;
	c->error = SONDE_OK;
	c->place = 0;
}

bool sonde_catch(struct sonde_ctx *c, char *out)
{
	if (!c->error || c->error >= SONDE_ERROR_ACTIONS)
		return false;
	if (out)
		sonde_string_copy(c, out, cpu_of(c)->message);
	clear_error(c);
	return true;
}

static void report_error(struct sonde_cpu *cpu, const struct problem *problem, bool survivable)
{
	struct sonde_run *run = cpu->run;
	u64 errors = __atomic_add_fetch(&run->errors, 1, __ATOMIC_RELAXED);
	u64 cause = (u64)problem->error << 32 | problem->place, first = 0;

	if (survivable && errors <= (u64)run_limit(run, SONDE_MAXERRORS)) {
		sonde_record_problem(cpu, problem, URGENCY_ERROR);
		return;
	}
	run_stop(run);
	/* Other CPUs often meet the same error before they can stop. Once is enough to tell it. */
	if (__atomic_compare_exchange_n(&run->fatal, &first, cause, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED))
		sonde_record_problem(cpu, problem, URGENCY_FINAL);
	else if (cpu->own || first != cause)
		sonde_record_problem(cpu, problem, URGENCY_ERROR);
}

void sonde_handler_problem(struct sonde_cpu *cpu, const struct problem *problem)
{
	if (problem->error >= SONDE_ERROR_TOO_MANY_SKIPPED)
		report_error(cpu, problem, false);
	else if (run_flag(cpu->run, SONDE_SUPPRESS_ERRORS))
		sonde_lose(&cpu->ctx, SONDE_LOST_ERRORS);
	else
		report_error(cpu, problem, true);
}

void sonde_handler_failed(struct sonde_cpu *cpu)
{
	struct sonde_ctx *c = &cpu->ctx;
	const struct problem problem = {
		.error = c->error,
		.place = c->place,
		.global = cpu->global,
		.site = c->site,
		.message = cpu->message,
		.calls = cpu->calls.count ? &cpu->calls : NULL,
	};

	if (c->error == SONDE_ERROR_SKIPPED)
		sonde_run_lose(cpu->run, SONDE_LOST_LOCK, 1);
	else if (c->error != SONDE_ERROR_ABORT)
		sonde_handler_problem(cpu, &problem);
	clear_error(c);
}

void sonde_run_report(struct sonde_run *run, enum sonde_error error, const struct sonde_site *site,
		      const char *message)
{
	const struct problem problem = { .error = error, .site = site, .message = message };

	if (error)
		report_error(own_cpu(run), &problem, false);
	else
		sonde_record_problem(own_cpu(run), &problem, URGENCY_OUTPUT);
	sonde_records_publish(own_cpu(run));
}

void sonde_run_note(struct sonde_run *run, const struct sonde_site *site, const char *message)
{
	const struct problem note = { .site = site, .message = message, .is_note = true };

	sonde_record_problem(own_cpu(run), &note, URGENCY_OUTPUT);
	sonde_records_publish(own_cpu(run));
}

bool sonde_too_many_skipped(struct sonde_run *run)
{
	u64 skipped = load_relaxed(&run->losses[SONDE_LOST_LOCK]) +
		      load_relaxed(&run->losses[SONDE_LOST_STACK]);

	return skipped > (u64)run_limit(run, SONDE_MAXSKIPPED) &&
	       !run_flag(run, SONDE_SUPPRESS_ERRORS);
}

/* Too many skips are reported later, by the run's own thread: this one may be short of stack. */
void sonde_run_lose(struct sonde_run *run, enum sonde_loss loss, u64 count)
{
	__atomic_fetch_add(&run->losses[loss], count, __ATOMIC_RELAXED);
	if (sonde_too_many_skipped(run))
		run_stop(run);
}

void sonde_lose(struct sonde_ctx *c, enum sonde_loss loss)
{
	__atomic_fetch_add(&cpu_of(c)->losses[loss], 1, __ATOMIC_RELAXED);
}

u64 sonde_run_losses(const struct sonde_run *run, enum sonde_loss loss)
{
	u64 count = load_relaxed(&run->losses[loss]);

	for (u32 i = 0; i <= run->n_cpus; i++)
		count += load_relaxed(&run->cpus[i].losses[loss]);
	return count;
}

s64 sonde_p_losses(struct sonde_ctx *c)
{
	u64 count = 0;

	for (u32 loss = 0; loss < SONDE_N_LOSSES; loss++)
		count += sonde_run_losses(cpu_of(c)->run, loss);
	return (s64)count;
}
