/* SPDX-License-Identifier: GPL-2.0 */
/* Adds to a run the sites of files that its target turns out to map. */
#ifndef SONDE_CONSOLE_LIVE_LATE_SITES_H
#define SONDE_CONSOLE_LIVE_LATE_SITES_H

#include "console/live/run.h"
#include "console/live/images.h"
#include "console/live/module.h"

struct late_sites {
	const struct run_options *options;
	struct module *module; /* whose sites and strings come to lie here */
	struct arena arena;
	struct strbuf sites, strings;
	struct table texts; /* their offsets */
	struct table files; /* the file_identity() of the last with sites, by its path */
	struct table sent;  /* by what a row does, and in which very file */
};

/* Takes note of the module's own sites, while their files are still those that it was made for. */
void late_sites_init(struct late_sites *late, struct module *module,
		     const struct run_options *options);
void late_sites_deinit(struct late_sites *late);

/* Appends the message for an image that wants sites, if it has any. */
int late_sites_compose(struct late_sites *late, const struct image *image, struct strbuf *message,
		       struct failure *why);

/* Once the target has ended: fails if a point that waited for a file never found one. */
int late_sites_check(const struct late_sites *late, struct failure *why);

#endif
