// SPDX-License-Identifier: GPL-2.0
#include "cli/options/commands.h"

#include "lib/util.h"

#define OF_RUNS " c x pid cgroup container T vm remote sudo runtime o format record serve D v "
#define OF_REPORTS " o format v w merge "

const struct command_row command_rows[] = {
	{
		.name = "latency",
		.kind = COMMAND_BUILTIN,
		.operands = "WHAT",
		.summary = "how long does this function take?",
		.example = "read -- dd if=/dev/zero of=/dev/null count=5000",
		.takes_subject = true,
		.options =
			" show-script by interval slower-than split no-calibration all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "calls",
		.kind = COMMAND_BUILTIN,
		.operands = "WHAT",
		.summary = "where does this driver or program spend its time?",
		.example = "'*' -o calls.svg -- ./program",
		.takes_subject = true,
		.options = " show-script under by all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "trace",
		.kind = COMMAND_BUILTIN,
		.operands = "WHAT",
		.summary = "what happened, call by call?",
		.example = "--under main --depth=3 -- ./program",
		.takes_subject = true,
		.options = " show-script under depth slower-than no-arguments by all-processes ",
		.general =
			" c x pid cgroup container T vm remote sudo runtime o format record s d D v ",
	},
	{
		.name = "profile",
		.kind = COMMAND_BUILTIN,
		.summary = "what is using the CPU?",
		.example = "--pid 1234 -T 10 -o cpu.svg",
		.options =
			" show-script event hz period by call-graph annotate wall off-cpu all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "top",
		.kind = COMMAND_BUILTIN,
		.summary = "what is using the CPU right now?",
		.example = "--pid 1234 --by=thread",
		.options = " show-script event hz period by interval all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "stat",
		.kind = COMMAND_BUILTIN,
		.operands = "WHAT",
		.summary = "what do the counters say for just this region?",
		.example = "parser.c:120-140 -- ./program",
		.takes_subject = true,
		.options = " show-script by event each per-thread all-processes ",
		.general = OF_RUNS,
	},
	{
		.name = "mem",
		.kind = COMMAND_BUILTIN,
		.summary = "which data is being accessed, and from where?",
		.example = "-- ./program",
		.options = " show-script event hz period by all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "heap",
		.kind = COMMAND_BUILTIN,
		.summary = "who holds memory, and who leaked it?",
		.example = "-o heap.svg -- ./program",
		.options =
			" show-script period kernel module total by call-graph all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "locks",
		.kind = COMMAND_BUILTIN,
		.summary = "who waits for which lock, and who held it?",
		.example = "--pid 1234 -T 10",
		.options = " show-script by call-graph all-processes rows ",
		.general = OF_RUNS,
	},
	{
		.name = "report",
		.kind = COMMAND_REPORT,
		.operands = "FILE...",
		.summary = "show what --record has kept; several are added up",
		.example = "cpu.rec --by=line",
		.options = " by call-graph annotate total rows ",
		.general = OF_REPORTS,
	},
	{
		.name = "diff",
		.kind = COMMAND_DIFF,
		.operands = "BEFORE AFTER",
		.summary = "what has changed between two recordings?",
		.example = "old.rec new.rec -o change.svg",
		.options = " by total rows ",
		.general = OF_REPORTS,
	},
	{
		.name = "doc",
		.kind = COMMAND_DOC,
		.operands = "[NAME]...",
		.summary = "describe tapsets, functions and aliases",
		.example = "'user_string*'",
		.options = "",
		.general = " I markdown ",
	},
	{
		.name = "doctor",
		.kind = COMMAND_DOCTOR,
		.summary = "show what works on this machine",
		.example = "--measure",
		.options = " measure ",
		.general = " vm runtime sign-module ",
	},
	{
		.name = "help",
		.kind = COMMAND_HELP,
		.operands = "[COMMAND]",
		.summary = "show the options of one command, or all",
		.example = "profile",
		.options = "",
		.general = "",
	},
	{},
};

/* A script may name any report. */
const struct command_row script_command = {
	.kind = COMMAND_SCRIPT,
	.options = " by call-graph annotate total rows ",
};

const struct command_row *command_find(const char *name)
{
	each_command(row)
		if (streq(row->name, name))
			return row;
	return NULL;
}

bool command_samples_stacks(const struct command_row *command)
{
	return command == command_find("profile") || command == command_find("top");
}

bool options_include(const char *list, const char *spelling)
{
	autofree char *word = xasprintf(" %s ", spelling);

	return strstr(list, word);
}
