/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a machine with nothing installed is reached:
 *
 *	connection --ssh or kubectl-- sonde-remote --pipes-- agent
 *
 * sonde-remote is a static program. It writes REMOTE_GREETING, and from then on both sides send
 * frames. One session carries requests about the machine; each later one is an agent's. Both sides
 * send a FRAME_PING every PING_MS, and take a long silence for the end of the other.
 */
#ifndef SONDE_MACHINE_REMOTE_PROTOCOL_H
#define SONDE_MACHINE_REMOTE_PROTOCOL_H

#include <nettle/sha2.h>

#include "lib/inquiry.h"
#include "machine/link/relay.h"

#define REMOTE_GREETING "\nsonde-remote 1\n"
#define REQUEST_SESSION 0
#define PING_MS 1000
#define USUAL_PATIENCE 30 /* seconds. A ping from the console has the number that holds */

#define MAX_REMOTE_FILE ((size_t)2 << 30)
#define SMALL_FILE ((size_t)32 << 10)

/* Beside those of enum inquiry. */
enum request_type {
	REQUEST_IDENTITY = N_INQUIRIES, /* a struct utsname */
	/* These have nothing to answer, or else a struct failure. */
	REQUEST_CHECK_MODULES,
	REQUEST_CHECK_SIGNED_MODULES,
	REQUEST_CHECK_BPF,
	REQUEST_OPEN,  /* a struct file_summary, and the contents of a small file */
	REQUEST_FETCH, /* the contents of the file that was last opened, as a zstd frame */
};

/* Its subject follows. */
struct request {
	uint32_t type;
	uint32_t size;
	uint64_t needed; /* of REQUEST_OPEN, in bytes */
};

struct answer {
	uint64_t error; /* an errno, or 0 */
	uint64_t size;
};

struct file_summary {
	uint64_t size;
	uint8_t digest[SHA256_DIGEST_SIZE];
};

/*
 * FRAME_START has a bit in its value for each descriptor that the agent gets. Its data is one zstd
 * frame of files, each after its size as a uint64_t: the dynamic linker, the agent, and the
 * libraries of that.
 */
#define MAX_AGENT_FILES 32

static inline struct file_summary file_summary_of(struct bytes contents)
{
	struct file_summary summary = { .size = contents.size };
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, contents.size, (const uint8_t *)contents.data);
	sha256_digest(&hash, sizeof(summary.digest), summary.digest);
	return summary;
}

#endif
