/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the key that modules are signed with. Only sign-file ever uses its private part. */
#ifndef SONDE_CLI_RUN_SIGNING_KEY_H
#define SONDE_CLI_RUN_SIGNING_KEY_H

#include "machine/linux/kernel.h"

struct signing_key {
	const char *private_key; /* a file, or a PKCS#11 URI */
	const char *certificate;
};

/*
 * Takes the value of --sign-module: KEY, KEY,CERTIFICATE or a folder. With NULL, looks in the usual
 * places, and prefers a key that the kernel knows. Fails if the kernel is sure to refuse the key.
 */
int signing_key_find(struct arena *arena, const struct kernel *kernel, const char *named,
		     struct signing_key *key, struct failure *why);

/* The steps that make a key and enrol it, a line each. Ends in NULL. */
extern const char *const enrolment_steps[];

#endif
