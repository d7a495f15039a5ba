/* SPDX-License-Identifier: GPL-2.0 */
/* The course of a run, from its begin handlers to its last record. */
#include "runtime/core/run/error.h"
#include "runtime/core/run/input.h"

#define PREEMPTED_PATIENCE_NS 10000000000ULL
#define TIDY_STEPS 256

static bool has_site(const struct sonde_run *run, enum sonde_source source)
{
	for (u32 i = 0; i < run->n_sites; i++)
		if (run->sites[i].source == source)
			return true;
	return false;
}

static bool may_run(struct sonde_run *run, enum sonde_source source)
{
	return source != SONDE_SOURCE_BEGIN || !(load_relaxed(&run->exited) || fatal_error(run));
}

/* Each pass runs the sites of one sequence number, and finds the next. */
static void run_in_sequence(struct sonde_run *run, enum sonde_source source)
{
	s64 sequence = S64_MIN;
	bool more = true;

	while (more) {
		s64 next = S64_MAX;

		more = false;
		for (u32 i = 0; i < run->n_sites && may_run(run, source); i++) {
			const struct sonde_site *site = &run->sites[i];

			if (site->source != source || site->param[0] < sequence)
				continue;
			if (site->param[0] == sequence) {
				sonde_hit_own(run, site);
			} else {
				next = MIN(next, site->param[0]);
				more = true;
			}
		}
		sequence = next;
	}
}

/* A run that exit()s in a begin handler counts as started: in SystemTap, -c still runs then. */
static bool try_start(struct sonde_run *run)
{
	u32 expected = RUN_STARTING;

	return __atomic_compare_exchange_n(&run->state, &expected, RUN_LIVE, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED) ||
	       (load_relaxed(&run->exited) && !fatal_error(run));
}

/* The console hears of it only once it is true, and before the output of any hit. */
static void go_live(struct sonde_run *run)
{
	struct sonde_cpu *cpu = own_cpu(run);
	struct sonde_header *record =
		sonde_record_add(cpu, SONDE_RECORD_STARTED, sizeof(*record), URGENCY_ERROR);

	if (!record)
		return;
	ring_start_stamping(&cpu->ring);
	if (!try_start(run))
		ring_retract(&cpu->ring, record);
	sonde_records_publish(cpu);
	run->started = true;
}

/* A host that pages on demand has no top-ups to make, and leaves the rest to this thread. */
static void tidy(struct sonde_run *run)
{
	for (u32 i = 0; run->grows_in_hits && i < TIDY_STEPS; i++)
		if (!sonde_cpu_tidy(own_cpu(run)))
			break;
}

static void run_armed(struct sonde_run *run)
{
	run_in_sequence(run, SONDE_SOURCE_BEGIN);
	while (run->has_live_sites && sonde_run_top_up(run))
		;
	go_live(run);
	if (sonde_run_is_live(run))
		host_start(run);
	while (sonde_run_is_live(run)) {
		sonde_input_serve(run);
		tidy(run);
		if (!host_wait())
			sonde_run_abandon(run);
	}
	run->stopped_ns = host_now_ns();
}

/*
 * End handlers report what was gathered, even after an error. But a script that raises errors or
 * handles them expects what SystemTap does, and a run that was never armed has gathered nothing.
 */
static bool wants_end_handlers(struct sonde_run *run)
{
	enum sonde_error error = fatal_error(run);

	return !error || (error != SONDE_ERROR_SCRIPT && error != SONDE_ERROR_ARMING &&
			  !has_site(run, SONDE_SOURCE_ERROR));
}

static void wind_up(struct sonde_run *run)
{
	if (load_relaxed(&run->gave_up)) {
		sonde_run_report(run, SONDE_ERROR_MACHINE_MEMORY, NULL,
				 "the machine ran out of memory, so the script gave up its arrays "
				 "and its end probes");
		return;
	}
	if (sonde_too_many_skipped(run))
		sonde_run_report(run, SONDE_ERROR_TOO_MANY_SKIPPED, NULL,
				 sonde_error_message(SONDE_ERROR_TOO_MANY_SKIPPED));
	if (wants_end_handlers(run))
		run_in_sequence(run, SONDE_SOURCE_END);
	if (fatal_error(run))
		run_in_sequence(run, SONDE_SOURCE_ERROR);
}

static void send_ended(struct sonde_run *run)
{
	struct sonde_cpu *cpu = own_cpu(run);
	struct sonde_ended_record *record = sonde_record_add(
		cpu, SONDE_RECORD_ENDED, sizeof(*record) + sizeof(run->losses), URGENCY_FINAL);

	if (!record)
		return;
	record->header.flags = (u16)load_relaxed(&run->exit_status);
	record->errors = load_relaxed(&run->errors);
	for (u32 loss = 0; loss < SONDE_N_LOSSES; loss++)
		record->losses[loss] = sonde_run_losses(run, loss);
	sonde_records_publish(cpu);
}

void sonde_run_execute(struct sonde_run *run)
{
	bool prepared = sonde_run_prepare(run) && sonde_input_prepare(run);

	if (!prepared) {
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL,
				 "not enough memory to start; lower -s or -DSTP_RESERVE");
	} else if (host_arm(run)) {
		run_armed(run);
		host_disarm(run);
	} else if (!fatal_error(run)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL,
				 sonde_error_message(SONDE_ERROR_ARMING));
	}
	store_release(&run->disarmed, true);
	if (prepared)
		wind_up(run);
	send_ended(run);
}

void sonde_run_abandon(struct sonde_run *run)
{
	store_relaxed(&run->abandoned, true);
	run_stop(run);
}

bool sonde_run_is_starting(const struct sonde_run *run)
{
	return load_acquire(&run->state) == RUN_STARTING;
}

bool sonde_run_is_live(const struct sonde_run *run)
{
	return load_acquire(&run->state) == RUN_LIVE;
}

u32 sonde_run_namespaces(const struct sonde_run *run)
{
	return run->settings.namespaces;
}

u32 sonde_run_target(const struct sonde_run *run)
{
	return run->settings.target;
}

u32 sonde_run_nth_target(const struct sonde_run *run, u32 n)
{
	if (!n)
		return run->settings.target;
	return n <= run->n_other_targets ? run->other_targets[n - 1] : 0;
}

bool sonde_run_has_target(const struct sonde_run *run, u32 pid)
{
	for (u32 i = 0; sonde_run_nth_target(run, i); i++)
		if (sonde_run_nth_target(run, i) == pid)
			return true;
	return false;
}

u32 sonde_run_entry_size(const struct sonde_run *run, const struct sonde_site *site)
{
	if (site->entry_handler == SONDE_NO_HANDLER)
		return 0;
	return MAX(run->handlers[site->entry_handler].entry_size,
		   run->handlers[site->handler].entry_size);
}

struct sonde_cpu *sonde_run_cpu(struct sonde_run *run, u32 cpu)
{
	return &run->cpus[cpu];
}

void sonde_cpu_allow_preemption(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;

	cpu->preemptible = true;
	run->pool.patience_ns = run->patience_ns = MAX(run->patience_ns, PREEMPTED_PATIENCE_NS);
}

void sonde_cpu_expect_records(struct sonde_cpu *cpu)
{
	cpu->sends_records = true;
}

bool sonde_run_is_verbose(const struct sonde_run *run)
{
	return run->settings.verbose;
}
