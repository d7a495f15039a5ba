/* SPDX-License-Identifier: GPL-2.0 */
/* The primitives that concern the run and the current site, and random numbers. */
#include "runtime/core/output/record.h"

void sonde_p_exit(struct sonde_ctx *c)
{
	struct sonde_run *run = cpu_of(c)->run;

	store_relaxed(&run->exited, true);
	run_stop(run);
}

/* The first status other than 0 stands. */
void sonde_p_exit_with(struct sonde_ctx *c, s64 status)
{
	u32 unset = 0;

	if (status < 0 || status > SONDE_MAX_EXIT_STATUS) {
		sonde_fail(c, SONDE_ERROR_VALUE, "an exit status must be from 0 to 255, not %d",
			   &(union sonde_value){ .l = status });
		return;
	}
	__atomic_compare_exchange_n(&cpu_of(c)->run->exit_status, &unset, (u32)status, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	sonde_p_exit(c);
}

void sonde_p_abort(struct sonde_ctx *c)
{
	sonde_p_exit(c);
	sonde_raise(c, SONDE_ERROR_ABORT);
}

void sonde_p_error(struct sonde_ctx *c, const char *message)
{
	const union sonde_value value = { .s = message };

	sonde_fail(c, SONDE_ERROR_SCRIPT, "%s", &value);
}

void sonde_p_warn(struct sonde_ctx *c, const char *message)
{
	const struct problem problem = { .site = c->site, .message = message };

	sonde_record_problem(cpu_of(c), &problem, URGENCY_OUTPUT);
}

void sonde_p_system(struct sonde_ctx *c, const char *command)
{
	u32 size = string_length(command) + 1;
	struct sonde_command_record *record = sonde_record_add(
		cpu_of(c), SONDE_RECORD_COMMAND, sizeof(*record) + size, URGENCY_OUTPUT);

	if (record)
		memcpy(record->command, command, size);
}

void sonde_p_switch_file(struct sonde_ctx *c)
{
	sonde_record_add(cpu_of(c), SONDE_RECORD_SWITCH_FILE, sizeof(struct sonde_header),
			 URGENCY_OUTPUT);
}

s64 sonde_p_target(struct sonde_ctx *c)
{
	return sonde_run_target(cpu_of(c)->run);
}

s64 sonde_p_stopped_ns(struct sonde_ctx *c)
{
	return (s64)cpu_of(c)->run->stopped_ns;
}

void sonde_p_pp(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, sonde_run_text(cpu_of(c)->run, c->site->point));
}

void sonde_p_pn(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, sonde_run_text(cpu_of(c)->run, c->site->name));
}

void sonde_p_ppfunc(struct sonde_ctx *c, char *out)
{
	sonde_text name = site_is(c->site, A_PERF_EVENT) ? 0 : c->site->function;

	sonde_string_copy(c, out, sonde_run_text(cpu_of(c)->run, name));
}

/* Equal texts lie at one offset. */
s64 sonde_p_site_key(struct sonde_ctx *c)
{
	const struct sonde_site *site = c->site;
	u64 name = sonde_site_file_name(site);

	return (s64)((name ?: site->object) << 32 | (site->function ?: site->name));
}

void sonde_p_site_key_text(struct sonde_ctx *c, char *out, s64 offset)
{
	const struct sonde_run *run = cpu_of(c)->run;
	bool is_text = (u64)offset < load_acquire(&run->strings_size);

	sonde_string_copy(c, out, is_text ? sonde_run_text(run, (sonde_text)offset) : "");
}

s64 sonde_p_is_return(struct sonde_ctx *c)
{
	return !!(c->site->flags & SONDE_SITE_RETURN);
}

void sonde_p_probe_type(struct sonde_ctx *c, char *out)
{
	/* The second name is that of a return site. */
	static const char *const names[SONDE_N_SOURCES][2] = {
#define SOURCE(name, need, type, return_type, traits) { type, return_type },
#include "runtime/abi/sources.def"
#undef SOURCE
	};
	const char *const *name = names[c->site->source];

	sonde_string_copy(c, out, name[sonde_p_is_return(c)] ?: name[0]);
}

s64 sonde_p_tz_offset(struct sonde_ctx *c)
{
	return cpu_of(c)->run->settings.tz_offset;
}

void sonde_p_tz_name(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, cpu_of(c)->run->settings.tz_name);
}

/* A counter, scrambled. */
u64 sonde_random(struct sonde_ctx *c)
{
	u64 counter = cpu_of(c)->random += GOLDEN_RATIO;

	return scramble(scramble(counter) ^ counter);
}

s64 sonde_p_random(struct sonde_ctx *c)
{
	return (s64)(sonde_random(c) >> 1);
}

u64 sonde_timer_interval(struct sonde_cpu *cpu, const struct sonde_site *site)
{
	u64 period = (u64)site->param[0], spread = (u64)site->param[1];

	spread = MIN(spread, period - 1);
	if (!spread)
		return period;
	return period - spread + sonde_random(&cpu->ctx) % (2 * spread + 1);
}
