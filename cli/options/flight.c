// SPDX-License-Identifier: GPL-2.0
/* The options of flight recorders, and what they go with. */
#include "cli/options/values.h"

static const struct {
	int option;
	const char *companions;
} actions[] = {
	[FLIGHT_ACTION_NONE] = { OPTION_DETACH },
	[FLIGHT_ACTION_ATTACH] = { OPTION_ATTACH, " attach color F o S v w " },
	[FLIGHT_ACTION_REMOVE] = { OPTION_REMOVE, " remove color v w " },
	[FLIGHT_ACTION_LIST] = { OPTION_LIST_RECORDERS, " list-recorders v w " },
};

int flight_options_take(struct flight_options *flight, int option, const char *value,
			struct failure *why)
{
	flight->detaches |= option == 'F' || option == OPTION_DETACH;
	for (size_t action = 0; action < ARRAY_SIZE(actions); action++) {
		if (actions[action].option != option)
			continue;
		if (flight->name || flight->action)
			return fail(why, "give only one of --detach, --attach, --remove and "
					 "--list-recorders");
		flight->action = action;
		flight->name = value;
	}
	return 0;
}

static int check_start(const struct options *options, struct failure *why)
{
	enum command_kind kind = options->command->kind;

	if (options->last_pass != PASS_RUN || options->listing || options->question.show_script ||
	    (kind != COMMAND_SCRIPT && kind != COMMAND_BUILTIN))
		return fail(why, "-F leaves a run going, and nothing is to be run");
	if (!options->remotes.n)
		return 0;
	failure_set(why, "-F and --remote cannot be used together");
	return remedy(why, "start the flight recorder on that machine itself");
}

int flight_options_check(struct arena *arena, const struct options *options, struct failure *why)
{
	const struct flight_options *flight = &options->flight;
	const char *action = option_spelling(arena, actions[flight->action].option);

	if (flight->action == FLIGHT_ACTION_NONE)
		return flight->detaches ? check_start(options, why) : 0;
	vec_each(spelling, &options->given)
		if (!options_include(actions[flight->action].companions, spelling))
			return fail(why, "--%s and %s%s cannot be used together", action,
				    spelling[1] ? "--" : "-", spelling);
	if (options->script || options->command != &script_command)
		return fail(why, "--%s takes no script or command such as '%s'", action,
			    options->script ?: options->command->name);
	return 0;
}
