// SPDX-License-Identifier: GPL-2.0
/* The options that only the built-in commands take. */
#include <unistd.h>

#include "cli/commands/builtin.h"
#include "cli/option_values.h"

#define SHORTEST_INTERVAL_NS 10000000

static const char *const spellings[] = {
#define SHORT(letter, argument, help)
#define LONG(name, spelling, ...) [OPTION_##name - LAST_LETTER] = (spelling),
#include "cli/options.def"
};

static bool *find_switch(struct question *question, int option)
{
	switch (option) {
	case OPTION_SHOW_SCRIPT:
		return &question->show_script;
	case OPTION_ALL_PROCESSES:
		return &question->all_processes;
	case OPTION_NO_CALIBRATION:
		return &question->no_calibration;
	case OPTION_CALL_GRAPH:
		return &question->call_graph;
	case OPTION_ANNOTATE:
		return &question->annotate;
	case OPTION_OFF_CPU:
		return &question->off_cpu;
	case OPTION_EACH:
		return &question->each;
	case OPTION_PER_THREAD:
		return &question->per_thread;
	case OPTION_MEASURE:
		return &question->measure;
	default:
		return NULL;
	}
}

/* As strsep(), but the commas in PMU/TERM,TERM/ belong to the name. */
static char *take_event(char **rest)
{
	char *event = *rest;
	bool inside = false;

	for (char *at = event; at && *at; at++) {
		inside ^= *at == '/';
		if (*at != ',' || inside)
			continue;
		*at = '\0';
		*rest = at + 1;
		return event;
	}
	*rest = NULL;
	return event;
}

static int take_events(struct arena *arena, struct strings *events, const char *list,
		       struct failure *why)
{
	char *rest = arena_strdup(arena, list), *event;

	while ((event = take_event(&rest))) {
		if (!*event)
			return fail(why, "--event takes names with commas between them, not '%s'",
				    list);
		vec_push(arena, events, event);
	}
	return 0;
}

static long take_value(struct arena *arena, struct question *question, int option,
		       const char *value, struct failure *why)
{
	static const char *const groupings[] = { "function", "object", "process", "line", NULL };

	switch (option) {
	case OPTION_INTERVAL:
		if (parse_seconds("--interval", value, &question->interval_ns, why))
			return -1;
		return question->interval_ns < SHORTEST_INTERVAL_NS ?
			       fail(why, "--interval must be at least 0.01 seconds") :
			       0;
	case OPTION_SLOWER_THAN:
		return parse_time("--slower-than", value, &question->threshold_ns, why);
	case OPTION_EVENT:
		return take_events(arena, &question->events, value, why);
	case OPTION_HZ:
		return question->hz = parse_count("--hz", value, INT_MAX, why);
	case OPTION_PERIOD:
		return question->period = parse_count("--period", value, LONG_MAX - 1, why);
	case OPTION_ROWS:
		return question->rows = parse_count("--rows", value, INT_MAX, why);
	default:
		return (int)(question->grouping = parse_choice("--by", value, groupings, why));
	}
}

int question_take(struct arena *arena, struct question *question, int option, const char *value,
		  struct failure *why)
{
	bool *flag = find_switch(question, option);

	if (option < OPTION_SHOW_SCRIPT || option > OPTION_MEASURE)
		return 0;
	vec_push(arena, &question->given, spellings[option - LAST_LETTER]);
	if (!flag)
		return take_value(arena, question, option, value, why) < 0 ? -1 : 0;
	*flag = true;
	return 0;
}

static bool takes(const struct builtin *builtin, const char *spelling)
{
	autofree char *word = xasprintf(" %s ", spelling);

	return streq(spelling, "show-script") || strstr(builtin->options, word);
}

static int refuse(const char *spelling, struct failure *why)
{
	STRBUF(takers);

	for (const struct builtin *const *builtin = builtins; *builtin; builtin++)
		if (takes(*builtin, spelling))
			strbuf_addf(&takers, "%s%s", takers.len ? ", " : "", (*builtin)->name);
	return fail(why, "--%s is only for sonde %s", spelling, takers.data ?: "doctor");
}

static int check_subjects(const struct options *options, struct failure *why)
{
	const struct builtin *builtin = options->builtin;
	const struct strings *subjects = &options->translate.args;

	if (builtin->takes_subject && !subjects->n && !options->question.show_script) {
		failure_set(why, "sonde %s needs to be told what to measure", builtin->name);
		return remedy(why, "give a function, a glob or a probe point: sonde %s vfs_read",
			      builtin->name);
	}
	if (!builtin->takes_subject && subjects->n) {
		failure_set(why, "sonde %s takes no argument such as '%s'", builtin->name,
			    subjects->v[0]);
		return remedy(why, "give a command with -c, or a process with -x");
	}
	return 0;
}

static int check_sampling(const struct options *options, struct failure *why)
{
	const struct question *question = &options->question;

	if (question->hz && question->period)
		return fail(why, "--hz and --period cannot be used together");
	if (question->off_cpu &&
	    (question->hz || question->period || question->events.n || question->annotate))
		return fail(why, "--off-cpu takes no samples, so it goes without --event, --hz, "
				 "--period and --annotate");
	if (question->events.n > 1 && takes(options->builtin, "by"))
		return fail(why, "sonde %s samples one event at a time", options->builtin->name);
	if (question->annotate && options->run.format != OUTPUT_TEXT)
		return fail(why, "--annotate is for text; --by=line gives the lines in JSON");
	return 0;
}

int question_check(const struct options *options, struct failure *why)
{
	const struct builtin *builtin = options->builtin;
	const struct run_options *run = &options->run;

	vec_each(spelling, &options->question.given)
		if (builtin ? !takes(builtin, spelling) :
			      options->command != COMMAND_DOCTOR || !streq(spelling, "measure"))
			return refuse(spelling, why);
	if (run->format > OUTPUT_JSON && !(builtin && builtin->has_graph))
		return fail(why, "--format is text or json, not '%s', except for profile and calls",
			    format_names[run->format]);
	if (!builtin)
		return 0;
	if (options->listing)
		return fail(why, "-l and -L are not for sonde %s", builtin->name);
	if (options->question.all_processes && options->runtime == RUNTIME_USER)
		return fail(why, "--all-processes needs the kernel runtime");
	if (run->format == OUTPUT_PPROF && !run->output && isatty(STDOUT_FILENO) &&
	    !options->question.show_script) {
		failure_set(why, "pprof's format is not for a terminal");
		return remedy(why, "name a file with -o");
	}
	return check_subjects(options, why) ?: check_sampling(options, why);
}
