// SPDX-License-Identifier: GPL-2.0
/* The options that only the built-in commands take. */
#include "cli/options/values.h"

#define SHORTEST_INTERVAL_NS 10000000

static bool *find_switch(struct options *options, int option)
{
	struct view *view = &options->run.reporter.view;
	struct question *question = &options->question;

	switch (option) {
	case OPTION_SHOW_SCRIPT:
		return &question->show_script;
	case OPTION_ALL_PROCESSES:
		return &question->all_processes;
	case OPTION_NO_CALIBRATION:
		return &question->no_calibration;
	case OPTION_NO_ARGUMENTS:
		return &question->no_arguments;
	case OPTION_CALL_GRAPH:
		return &view->call_graph;
	case OPTION_ANNOTATE:
		return &view->annotate;
	case OPTION_WALL:
		return &question->wall;
	case OPTION_OFF_CPU:
		return &question->off_cpu;
	case OPTION_KERNEL:
		return &question->kernel;
	case OPTION_TOTAL:
		return &view->total;
	case OPTION_EACH:
		return &question->each;
	case OPTION_PER_THREAD:
		return &question->per_thread;
	default:
		return &question->measure;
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

static long take_value(struct arena *arena, struct options *options, int option, const char *value,
		       struct failure *why)
{
	struct view *view = &options->run.reporter.view;
	struct question *question = &options->question;

	switch (option) {
	case OPTION_INTERVAL:
		if (parse_seconds("--interval", value, &question->interval_ns, why))
			return -1;
		return question->interval_ns < SHORTEST_INTERVAL_NS ?
			       fail(why, "--interval must be at least 0.01 seconds") :
			       0;
	case OPTION_SLOWER_THAN:
		return parse_time("--slower-than", value, &question->threshold_ns, why);
	case OPTION_SPLIT:
		question->split = value;
		return *value ? 0 : fail(why, "--split takes an argument's name, or an expression");
	case OPTION_UNDER:
		vec_push(arena, &question->under, value);
		return 0;
	case OPTION_DEPTH:
		return question->depth = parse_count("--depth", value, INT_MAX, why);
	case OPTION_EVENT:
		return take_events(arena, &question->events, value, why);
	case OPTION_MODULE:
		question->module = value;
		return 0;
	case OPTION_HZ:
		return question->hz = parse_count("--hz", value, INT_MAX, why);
	case OPTION_PERIOD:
		return question->period = parse_count("--period", value, LONG_MAX - 1, why);
	case OPTION_ROWS:
		return view->rows = parse_count("--rows", value, INT_MAX, why);
	default:
		view->has_grouping = true;
		return (int)(view->grouping = parse_choice("--by", value, grouping_names, why));
	}
}

int question_take(struct arena *arena, struct options *options, int option, const char *value,
		  struct failure *why)
{
	if (option_is_of_commands(option) && value)
		return take_value(arena, options, option, value, why) < 0 ? -1 : 0;
	if (option_is_of_commands(option))
		*find_switch(options, option) = true;
	return 0;
}

static int check_option(const struct command_row *command, const char *spelling,
			struct failure *why)
{
	bool reads_recordings = command->kind == COMMAND_REPORT || command->kind == COMMAND_DIFF;
	STRBUF(takers);

	if (options_include(command->options, spelling))
		return 0;
	each_command(taker)
		if (options_include(taker->options, spelling))
			strbuf_addf(&takers, "%s%s", takers.len ? ", " : "", taker->name);
	if (takers.len)
		return fail(why, "--%s is only for sonde %s", spelling, takers.data);
	if (!reads_recordings || options_include(command->general, spelling))
		return 0;
	failure_set(why, "%s%s is for a run, and sonde %s only reads recordings",
		    spelling[1] ? "--" : "-", spelling, command->name);
	return remedy(why, "`sonde help %s` lists its options", command->name);
}

static int check_sampling(const struct options *options, struct failure *why)
{
	const struct question *question = &options->question;

	if (question->hz && question->period)
		return fail(why, "--hz and --period cannot be used together");
	if (question->wall && question->off_cpu)
		return fail(why, "--wall includes what --off-cpu shows; give only one of them");
	if ((question->wall || question->off_cpu) &&
	    (question->period || question->events.n || options->run.reporter.view.annotate))
		return fail(
			why,
			"--%s measures time, so it goes without --event, --period and --annotate",
			question->wall ? "wall" : "off-cpu");
	if (question->events.n > 1 && command_samples_stacks(options->command))
		return fail(why, "sonde %s samples one event at a time", options->command->name);
	return 0;
}

/* The console checks this once the script is built. A report named for its command is known now. */
static int check_view(const struct options *options, struct failure *why)
{
	const struct report_kind *kind = report_kind_find(options->command->name, why);
	struct view view = view_for_output(&options->run.reporter);

	return !kind || report_kind_for_view(kind, &view, why) ? 0 : -1;
}

int question_check(const struct options *options, struct failure *why)
{
	const struct command_row *command = options->command;

	vec_each(spelling, &options->given)
		if (!(options->run.reporter.serve && streq(spelling, "rows")) &&
		    check_option(command, spelling, why))
			return -1;
	if (command->kind != COMMAND_BUILTIN)
		return 0;
	if (options->listing)
		return fail(why, "-l and -L are not for sonde %s", command->name);
	return check_sampling(options, why) ?: check_view(options, why);
}
