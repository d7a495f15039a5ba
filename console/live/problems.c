// SPDX-License-Identifier: GPL-2.0
#include "console/live/problems.h"

#include "runtime/abi/script.h"

#define NO_LIMIT SONDE_N_LIMITS

static const char *const limit_names[SONDE_N_LIMITS] = {
#define LIMIT(name, ...) #name,
#include "runtime/abi/limits.def"
#undef LIMIT
};

/* Each text follows a count and the noun, in the singular or with an "s". */
static const struct loss {
	const char *noun, *text;
	enum sonde_limit limit;
	const char *help;
} losses[SONDE_N_LOSSES] = {
	[SONDE_LOST_RECORDS] = { "record", "of output dropped, because the buffer was full",
				 NO_LIMIT, "enlarge it with -s MEGABYTES, or print less" },
	[SONDE_LOST_REENTRY] = { "hit", "skipped inside another handler on the same CPU", NO_LIMIT,
				 "probe fewer functions that handlers or interrupts call" },
	[SONDE_LOST_ECLIPSED] = { "hit",
				  "skipped by the kernel while another BPF program ran on that CPU",
				  NO_LIMIT,
				  "put samples, watchpoints and kprobes in separate runs, or use the kernel runtime" },
	[SONDE_LOST_OVERTAKEN] = { "event",
				   "skipped by the kernel while the same BPF program was interrupted or preempted",
				   NO_LIMIT,
				   "use the kernel runtime, whose handlers run with interrupts off" },
	[SONDE_LOST_FIELDS] = { "hit",
				"skipped, as the kernel did not hand over the event's fields",
				NO_LIMIT,
				"use the tracepoint's arguments, which are always there" },
	[SONDE_LOST_MODULE_STARTS] = { "load", "of a module not seen from its start", NO_LIMIT,
				       "load the module before the run, or use the kernel runtime" },
	[SONDE_LOST_LOCK] = { "hit", "skipped after waiting too long for a global's lock",
			      SONDE_MAXTRYLOCK, "wait longer" },
	[SONDE_LOST_STACK] = { "hit", "skipped with too little kernel stack left",
			       SONDE_MINSTACKSPACE, "lower the reserve" },
	[SONDE_LOST_CONTEXT] = { "hit",
				 "skipped where no handler may run, as in the idle loop or during suspend",
				 NO_LIMIT, "leave the functions that run there out of the probe" },
	[SONDE_LOST_KERNEL_RETURNS] = { "return", "missed, with too many calls unfinished at once",
					NO_LIMIT,
					"make room for more with .return.maxactive(CALLS)" },
	[SONDE_LOST_USER_RETURNS] = { "return", "missed, with too many calls unfinished", NO_LIMIT,
				      "probe fewer of the nested functions" },
	[SONDE_LOST_LEAPS] = { "return",
			       "given up, as the program was about to read its return address",
			       NO_LIMIT,
			       "these calls had jumped through a pointer, or to another file" },
	[SONDE_LOST_STRAYS] = { "hit", "skipped in threads that could not be followed", NO_LIMIT,
				"no debugger may be attached while a thread or a process starts" },
	[SONDE_LOST_TICKS] = { "hit", "of a timer left out, for being long overdue", NO_LIMIT,
			       "the run was stopped, or its handlers take longer than their period" },
	[SONDE_LOST_CUT_HITS] = { "hit", "left half done by a thread that was killed", NO_LIMIT,
				  "that handler's last changes may be missing" },
	[SONDE_LOST_SYSCALL_RETURNS] = { "return", "of a system call missed for lack of memory",
					 NO_LIMIT, "save fewer strings with @entry" },
	[SONDE_LOST_SITES] = { "probe site", "could not be armed", NO_LIMIT,
			       "a probe on one of them alone, without a wildcard or '?', tells why" },
	[SONDE_LOST_STRINGS] = { "string", "cut short", SONDE_MAXSTRINGLEN, "allow longer ones" },
	[SONDE_LOST_ELEMENTS] = { "array element",
				  "dropped for lack of room when the CPUs' shares were added up",
				  SONDE_MAXMAPENTRIES,
				  "declare the array with a larger size, or raise the default" },
	[SONDE_LOST_FRAMES] = { "stack", "cut short", SONDE_MAXBACKTRACE, "allow deeper ones" },
	[SONDE_LOST_SYMBOLS] = { "address lookup", "made before the file's symbols had been loaded",
				 NO_LIMIT,
				 "only the target of -c or -x, if any, waits for them; printed stacks need none" },
	[SONDE_LOST_IMAGES] = { "mapped file",
				"not followed, for being gone too soon, for lack of memory or on a stalled mount",
				NO_LIMIT, "probe fewer processes, or for a shorter time" },
	[SONDE_LOST_ERRORS] = { "run-time error", "suppressed", NO_LIMIT,
				"run without --suppress-handler-errors to see the first" },
	[SONDE_LOST_FILES] = { "read", "of a procfs file cut short", SONDE_STP_PROCFS_BUFSIZE,
			       "give the probe a larger .maxsize(BYTES), or raise the default" },
	[SONDE_LOST_SAMPLES] = { "sample", "dropped, because they came too fast", NO_LIMIT,
				 "sample less often, or use the kernel runtime" },
	[SONDE_LOST_THROTTLED] = { "pause", "in sampling, where the kernel throttled the event",
				   NO_LIMIT,
				   "sample less often, or raise the sysctl kernel.perf_event_max_sample_rate" },
	[SONDE_LOST_COUNTS] = { "reading", "of a counter that had been multiplexed off the CPU",
				NO_LIMIT, "stop the other users of the CPU's counters" },
	[SONDE_LOST_CALLS] = { "call", "not followed, with too many unfinished at once", NO_LIMIT,
			       "probe fewer functions, or fewer threads" },
	[SONDE_LOST_OTHER_STACK] = { "return", "missed, after a tail call on a signal's own stack",
				     NO_LIMIT,
				     "leave out what signal handlers call, or use the user runtime" },
	[SONDE_LOST_CALLERS] = { "user stack", "cut short, where the callers could not be read",
				 NO_LIMIT,
				 "those are swapped out, of 32-bit code, behind a file that BPF had not read, or beyond what the user runtime copies for a sample" },
	[SONDE_LOST_PYTHON_FRAMES] = { "stack",
				       "without some Python frames, which had changed or could not be read",
				       NO_LIMIT,
				       "the user runtime reads those after the sample; the kernel runtime and BPF read them in it, unless they are swapped out" },
	[SONDE_LOST_PYTHON_NAMES] = { "stack",
				      "with [python] for a frame, as the run had no room for more of Python's functions and lines",
				      NO_LIMIT, "probe fewer programs, or for a shorter time" },
	[SONDE_LOST_COMMAND_LINES] = { "read",
				       "left empty, of a command line or an environment that was not paged in",
				       NO_LIMIT, "use execname(), which is always there" },
	[SONDE_LOST_TASKS] = { "thread", "not followed, for lack of kernel memory", NO_LIMIT,
			       "free some, or keep to fewer processes with -c or -x" },
};

static const struct sonde_error_calls *calls_of(const struct sonde_problem_record *problem)
{
	static const struct sonde_error_calls none;

	if (!(problem->header.flags & SONDE_PROBLEM_HAS_CALLS) ||
	    problem->header.size <= sizeof(*problem) + sizeof(none))
		return &none;
	return (const void *)((const char *)problem + problem->header.size - sizeof(none));
}

static bool calls_ok(const struct module *module, const struct sonde_error_calls *calls)
{
	for (u32 i = 0; i < MIN(calls->count, SONDE_ERROR_CALLS); i++)
		if (calls->places[i] - 1 >= module->places.n)
			return false;
	return true;
}

bool problem_record_ok(const struct module *module, const struct sonde_problem_record *problem)
{
	u32 size = problem->header.size;

	return size > sizeof(*problem) && memchr(problem->message, '\0', size - sizeof(*problem)) &&
	       problem->place <= module->places.n && calls_ok(module, calls_of(problem)) &&
	       (problem->site == SONDE_NO_SITE || problem->site < module->sites.n) &&
	       (problem->error != SONDE_ERROR_ARRAY_FULL || problem->global < module->globals.n);
}

/* A script's message may bring its own newline. */
static void add_line(struct strbuf *out, const char *prefix, const char *message)
{
	strbuf_addf(out, "%s%s%s", prefix, message, ends_with(message, "\n") ? "" : "\n");
}

void describe_failure(struct strbuf *out, const struct failure *why)
{
	add_line(out, "sonde: error: ", why->cause);
	if (why->remedy[0])
		add_line(out, "  help: ", why->remedy);
}

void describe_note(struct strbuf *out, const struct module *module,
		   const struct sonde_problem_record *note)
{
	if (note->site != SONDE_NO_SITE)
		strbuf_addf(out, "sonde: %s: %s\n",
			    module_text(module, module->sites.v[note->site].point), note->message);
}

static void add_help(struct strbuf *out, const struct module *module, const char *help,
		     enum sonde_limit limit)
{
	strbuf_addf(out, "  help: %s", help);
	if (limit != NO_LIMIT && limit < module->limits.n)
		strbuf_addf(out, " with -D%s=N (now %lld)", limit_names[limit],
			    module->limits.v[limit]);
	strbuf_addc(out, '\n');
}

static void add_array_help(struct strbuf *out, const struct module *module,
			   const struct sonde_global_row *array)
{
	const char *name = module_text(module, array->name);
	STRBUF(help);

	if (array->capacity)
		strbuf_addf(&help,
			    "raise the size in 'global %s[%u]', or let the oldest elements go with "
			    "'global %s%%[%u]'",
			    name, array->capacity, name, array->capacity);
	else
		strbuf_addf(&help,
			    "give the array a size, as in 'global %s[N]', or enlarge all arrays",
			    name);
	add_help(out, module, help.data, array->capacity ? NO_LIMIT : SONDE_MAXMAPENTRIES);
}

static bool is_interruptible(const struct sonde_site *site)
{
	return site && site_is(site, ALONE);
}

static void add_error_help(struct strbuf *out, const struct module *module,
			   const struct sonde_problem_record *problem,
			   const struct sonde_site *site)
{
	switch (problem->error) {
	case SONDE_ERROR_ARRAY_FULL:
		add_array_help(out, module, &module->globals.v[problem->global]);
		break;
	case SONDE_ERROR_MEMORY:
		add_help(out, module, "set the KiB that arrays may take", SONDE_STP_MAXMEMORY);
		break;
	case SONDE_ERROR_MACHINE_MEMORY:
		add_help(out, module,
			 "use fewer keys, or print and delete the arrays from a timer as they fill",
			 NO_LIMIT);
		break;
	case SONDE_ERROR_RESERVE:
		add_help(out, module, "keep more KiB ready", SONDE_STP_RESERVE);
		break;
	case SONDE_ERROR_NESTING:
		add_help(out, module, "allow deeper calls", SONDE_MAXNESTING);
		break;
	case SONDE_ERROR_STACK:
		add_help(out, module, "recurse less deeply, or lower the reserve",
			 SONDE_MINSTACKSPACE);
		break;
	case SONDE_ERROR_ACTIONS:
		add_help(out, module, "allow more statements",
			 is_interruptible(site) ? SONDE_MAXACTION_INTERRUPTIBLE : SONDE_MAXACTION);
		break;
	case SONDE_ERROR_TOO_MANY_SKIPPED:
		add_help(out, module, "allow more skipped hits", SONDE_MAXSKIPPED);
		break;
	case SONDE_ERROR_OVERLOAD:
		add_help(out, module,
			 "probe less, switch the check off with -DSTP_NO_OVERLOAD, or allow more "
			 "cycles",
			 SONDE_STP_OVERLOAD_THRESHOLD);
		break;
	default:
		break;
	}
}

void describe_error_of_command(struct strbuf *out, const struct module *module,
			       const struct sonde_problem_record *problem)
{
	if (problem->error == SONDE_ERROR_ARRAY_FULL) {
		strbuf_adds(
			out,
			"sonde: error: the run ends early, as the report has no room for more rows\n");
		add_help(out, module, "measure fewer functions or threads, or make room",
			 SONDE_MAXMAPENTRIES);
		return;
	}
	add_line(out, "sonde: error: the run ends early: ", problem->message);
	add_error_help(out, module, problem,
		       problem->site == SONDE_NO_SITE ? NULL : &module->sites.v[problem->site]);
}

static void add_at_place(struct strbuf *out, const struct module *module, u32 number,
			 const char *severity, const char *message)
{
	const struct sonde_place_row *place = &module->places.v[number - 1];

	strbuf_addf(out, "%s:%u:%u: ", module_text(module, place->file), place->line,
		    place->column);
	add_line(out, severity, message);
	strbuf_adds(out, module_text(module, place->excerpt));
}

/* The calls of a function by itself are shown once. */
static void add_calls(struct strbuf *out, const struct module *module, const u32 *places, u32 count)
{
	for (u32 i = 0, times; i < count; i += times) {
		STRBUF(text);

		for (times = 1; i + times < count && places[i + times] == places[i];)
			times++;
		strbuf_adds(&text, "called from here");
		if (times > 1)
			strbuf_addf(&text, ", %u times", times);
		add_at_place(out, module, places[i], "note: ", text.data);
	}
}

static void add_callers(struct strbuf *out, const struct module *module,
			const struct sonde_error_calls *calls)
{
	const u32 last = SONDE_ERROR_CALLS - 1;

	if (calls->count <= SONDE_ERROR_CALLS) {
		add_calls(out, module, calls->places, calls->count);
		return;
	}
	add_calls(out, module, calls->places, last);
	strbuf_addf(out, "  note: %u more call%s not shown\n", calls->count - SONDE_ERROR_CALLS,
		    calls->count == SONDE_ERROR_CALLS + 1 ? " is" : "s are");
	add_calls(out, module, calls->places + last, 1);
}

void describe_error(struct strbuf *out, const struct module *module,
		    const struct sonde_problem_record *problem)
{
	const struct sonde_site *site =
		problem->site == SONDE_NO_SITE ? NULL : &module->sites.v[problem->site];

	if (problem->place)
		add_at_place(out, module, problem->place, "error: ", problem->message);
	else
		add_line(out, "sonde: error: ", problem->message);
	add_callers(out, module, calls_of(problem));
	if (site)
		add_line(out, "  note: in probe ", module_text(module, site->point));
	add_error_help(out, module, problem, site);
}

/* -w does not hide these: a result that looks whole and is not would be worse than noise. */
void describe_losses(struct strbuf *out, const struct module *module,
		     const struct sonde_ended_record *ended)
{
	size_t count = (ended->header.size - sizeof(*ended)) / sizeof(ended->losses[0]);

	for (size_t i = 0; i < MIN(count, ARRAY_SIZE(losses)); i++) {
		if (!ended->losses[i])
			continue;
		strbuf_addf(out, "sonde: warning: %llu %s%s %s\n", ended->losses[i], losses[i].noun,
			    ended->losses[i] == 1 ? "" : "s", losses[i].text);
		add_help(out, module, losses[i].help, losses[i].limit);
	}
}

void describe_target_end(struct strbuf *out, const struct sonde_target_ended_record *ended)
{
	if (ended->signal)
		strbuf_addf(out, "sonde: warning: the command was killed by signal %u (%s)\n",
			    ended->signal, strsignal((int)ended->signal));
	else
		strbuf_addf(out, "sonde: warning: the command exited with status %u\n",
			    ended->status);
}
