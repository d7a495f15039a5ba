// SPDX-License-Identifier: GPL-2.0
/* SystemTap's options that Sonde does not have, and what to use instead. */
#include "cli/options/values.h"

#define NO_SERVERS "Sonde has no compile servers"
#define BUILD_ELSEWHERE \
	"use --remote=HOST from a machine that has a compiler, or --runtime=bpf, which needs none"

static const struct refusal_row {
	const char *options[2];
	const char *cause, *remedy;
} refusals[] = {
	{ { "-i", "--interactive" },
	  "Sonde has no shell of its own",
	  "keep the script in a file, and check it with -p2; `sonde doc NAME` describes a function" },
	{ { "-R" },
	  "Sonde cannot use SystemTap's runtime",
	  "leave the option out: Sonde finds its own beside its program" },
	{ { "--monitor", "-M" },
	  "Sonde has no status window",
	  "-t reports each probe's hits and cost, and a procfs probe shows or sets a global during the run" },
	{ { "--semantic-keep-going" },
	  "Sonde prints no catalogue of errors",
	  "leave the option out: Sonde goes on after an error, and starts each with FILE:LINE:COLUMN" },
	{ { "--build-as" },
	  "Sonde does not change its user",
	  "build as that user with -p4 -m NAME, and then run NAME.ko as root" },
	{ { "--privilege", "--unprivileged" },
	  "Sonde has no levels of privilege, and no setuid program",
	  "without root, probe your own programs with --runtime=user, or use --vm" },
	{ { "--use-server", "--use-server-on-error" }, NO_SERVERS, BUILD_ELSEWHERE },
	{ { "--list-servers", "--trust-servers" }, NO_SERVERS, BUILD_ELSEWHERE },
};

int refuse_lacking(const char *option, struct failure *why)
{
	for (const struct refusal_row *row = refusals; row < refusals + ARRAY_SIZE(refusals); row++)
		if (streq(option, row->options[0]) || streq(option, row->options[1] ?: "")) {
			failure_set(why, "%s is not supported: %s", option, row->cause);
			return remedy(why, "%s", row->remedy);
		}
	return 0;
}
