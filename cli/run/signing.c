// SPDX-License-Identifier: GPL-2.0
#include "cli/run/signing.h"

#include <unistd.h>

#include "lib/log.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"
#include "translator/build/tools.h"

/* Ubuntu's kmodsign takes the same arguments, and needs no headers. */
static const char *find_sign_file(struct arena *arena, const struct kernel *kernel)
{
	const char *path =
		kernel->build ? path_in(arena, kernel->build, "scripts/sign-file") : NULL;

	return path && !access(path, X_OK) ? path : find_program(arena, "kmodsign");
}

int signer_find(struct arena *arena, const struct kernel *kernel, const char *named,
		struct signer *signer, struct failure *why)
{
	const char *hash = kernel_config(arena, kernel, "CONFIG_MODULE_SIG_HASH");

	if (signing_key_find(arena, kernel, named, &signer->key, why))
		return -1;
	signer->hash = *hash ? hash : "sha256";
	signer->program = find_sign_file(arena, kernel);
	if (signer->program)
		return 0;
	if (kernel->config && !*hash) {
		failure_set(why, "kernel %s was built without module signatures", kernel->release);
		return remedy(why, "leave out --sign-module");
	}
	failure_set(why, "signing takes scripts/sign-file from the headers of kernel %s",
		    kernel->release);
	return remedy(why, "install them, or sign where they are, with -p4 --sign-module");
}

/* Each of OpenSSL's complaints ends in "LIBRARY::REASON: FILE:LINE", and the first is the cause. */
static int explain(const struct signer *signer, const char *output, struct failure *why)
{
	const char *reason = strstr(output, "::");

	reason = reason ? reason + 2 : output;
	failure_set(why, "cannot sign with the key %s and the certificate %s: %.*s",
		    signer->key.private_key, signer->key.certificate,
		    (int)strcspn(reason, reason == output ? "\n" : ":\n"), reason);
	return remedy(why, "the key must be in PEM, and be the certificate's; if it has a "
			   "passphrase or a PIN, put that in $KBUILD_SIGN_PIN");
}

static int run_sign_file(const struct signer *signer, const char *path, struct failure *why)
{
	const struct signing_key *key = &signer->key;
	const char *argv[] = {
		signer->program, "--", signer->hash, key->private_key, key->certificate, path, NULL,
	};
	STRBUF(output);
	int status = subprocess_run(&(struct command){ .argv = argv }, &output, why);

	if (status <= 0)
		return status;
	log_verbose(2, "%s", strbuf_str(&output));
	return explain(signer, strbuf_str(&output), why);
}

const char *sign_module(struct arena *arena, const struct signer *signer, const char *module,
			enum renaming when, struct failure *why)
{
	const char *folder = scratch_create(arena, why), *path;
	char name[MODULE_NAME_SIZE];
	STRBUF(image);

	if (!folder || load_file(module, &image, why))
		return NULL;
	module_remove_signature(&image);
	path = path_in(arena, folder, basename(module));
	if (module_rename(&image, when, name, why) || save_file(path, &image, why) ||
	    run_sign_file(signer, path, why))
		return NULL;
	log_verbose(1, "Signed %s with %s", name, signer->key.private_key);
	return path;
}
