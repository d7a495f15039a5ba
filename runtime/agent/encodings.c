// SPDX-License-Identifier: GPL-2.0
#include "runtime/agent/encodings.h"

#include <errno.h>
#include <unistd.h>

#include "runtime/user/common/encoding.h"

int encodings_send(int control_fd, const struct sonde_sites_message *sites)
{
	const char *strings = (const char *)(sites->sites + sites->n_sites);
	struct sonde_encoding_message message = {
		.header = { .size = sizeof(message), .type = SONDE_MESSAGE_ENCODING },
	};

	for (; message.site < sites->n_sites; message.site++) {
		const struct sonde_site *site = &sites->sites[message.site];

		if (!site_is(site, A_PERF_EVENT) || !(site->flags & SONDE_EVENT_OF_CPU))
			continue;
		encoding_find(site, strings + site->function, &message.encoding);
		/* A module that does not know the message has no use for it. */
		if (write(control_fd, &message, sizeof(message)) < 0 && errno != EINVAL)
			return -1;
	}
	return 0;
}
