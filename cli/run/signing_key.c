// SPDX-License-Identifier: GPL-2.0
#include "cli/run/signing_key.h"

#include <glob.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <unistd.h>

#include "lib/file.h"
#include "machine/linux/loadable.h"

#define MAX_TEXT_SIZE ((size_t)4 << 20)
#define OWN_KEY "/var/lib/sonde/mok"
#define URI_SCHEME "pkcs11:"
#define PEM_CERTIFICATE "-----BEGIN CERTIFICATE-----"

/* The tags of DER that a serial number and a key identifier have. */
#define DER_INTEGER 0x02
#define DER_OCTET_STRING 0x04
#define DER_MAX_SHORT_LENGTH 127

const char *const enrolment_steps[] = {
	"sudo install -d -m 700 /var/lib/sonde",
	"sudo openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=Sonde/ \\",
	"    -keyout " OWN_KEY ".key -outform DER -out " OWN_KEY ".der",
	"sudo mokutil --import " OWN_KEY ".der",
	"reboot, choose \"Enroll MOK\", and give the password that mokutil asked for",
	NULL,
};

/* Where a machine owner's key is kept, as patterns for glob(). */
static const struct {
	const char *private_key;
	const char *certificate; /* or NULL if it lies beside the key */
} places[] = {
	{ OWN_KEY ".key", NULL },
	{ "/var/lib/dkms/mok.key", NULL },
	{ "/var/lib/shim-signed/mok/MOK.priv", NULL },
	{ "/etc/pki/akmods/private/private_key.priv", "/etc/pki/akmods/certs/public_key.der" },
	{ "/var/lib/sbctl/keys/db/db.key", NULL },
	{ "/usr/share/secureboot/keys/db/db.key", NULL },
	{ "/root/mok.priv", NULL },
	{ "~/.systemtap/ssl/server/moks/*/signing_key.priv", NULL },
};

static const char *const dkms_settings[] = { "/etc/dkms/framework.conf",
					     "/etc/dkms/framework.conf.d/*.conf" };
static const char *const key_suffixes[] = { ".priv", ".key", ".pem" };
static const char *const certificate_suffixes[] = {
	".der", ".x509", ".pub", ".cer", ".crt", ".pem"
};

struct search {
	struct arena *arena;
	const struct kernel *kernel;
	VEC(struct signing_key) keys;
	const char *unreadable; /* the first key that is there, but not for this user */
};

static struct strings matching(struct arena *arena, const char *pattern)
{
	struct strings paths = {};
	glob_t found;

	if (glob(pattern, GLOB_TILDE, NULL, &found))
		return paths;
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
	globfree(&found);
	return paths;
}

static bool file_has(const char *path, const char *text)
{
	STRBUF(contents);

	return !file_read(path, &contents, MAX_TEXT_SIZE) && strstr(strbuf_str(&contents), text);
}

/* It has the key's name with another suffix, or else is in the key's own file. */
static const char *certificate_of(struct arena *arena, const char *private_key)
{
	const char *dot = strrchr(basename(private_key), '.') ?: strchr(private_key, '\0');

	for (size_t i = 0; i < ARRAY_SIZE(certificate_suffixes); i++) {
		const char *path = arena_printf(arena, "%.*s%s", (int)(dot - private_key),
						private_key, certificate_suffixes[i]);

		if (!streq(path, private_key) && file_exists(path))
			return path;
	}
	return file_has(private_key, PEM_CERTIFICATE) ? private_key : NULL;
}

static bool can_use(const char *private_key)
{
	return starts_with(private_key, URI_SCHEME) || !access(private_key, R_OK);
}

static void consider(struct search *search, const char *private_key, const char *certificate)
{
	if (!can_use(private_key)) {
		if (!search->unreadable && file_exists(private_key))
			search->unreadable = private_key;
		return;
	}
	certificate = certificate ?: certificate_of(search->arena, private_key);
	if (certificate && !access(certificate, R_OK))
		vec_push(search->arena, &search->keys,
			 ((struct signing_key){ private_key, certificate }));
}

/* A kernel trusts the key that its own build made, which is in no package of headers. */
static void consider_build(struct search *search)
{
	const char *build = search->kernel->build;
	const char *key = kernel_config(search->arena, search->kernel, "CONFIG_MODULE_SIG_KEY");

	if (!build || !*key)
		return;
	if (*key != '/' && !starts_with(key, URI_SCHEME))
		key = arena_printf(search->arena, "%s/%s", build, key);
	consider(search, key, arena_printf(search->arena, "%s/certs/signing_key.x509", build));
}

/* The last plain assignment in the shell scripts that configure dkms, or NULL. */
static const char *dkms_setting(struct arena *arena, const char *name)
{
	const char *start = arena_printf(arena, "\n%s=", name), *value = NULL;
	STRBUF(text);

	for (size_t i = 0; i < ARRAY_SIZE(dkms_settings); i++) {
		struct strings files = matching(arena, dkms_settings[i]);

		vec_each(file, &files) {
			strbuf_addc(&text, '\n');
			file_read(file, &text, MAX_TEXT_SIZE);
		}
	}
	for (const char *at = strbuf_str(&text); (at = strstr(at, start));) {
		at += strlen(start);
		at += strspn(at, "\"'");
		value = arena_strndup(arena, at, strcspn(at, "\"' \t\n"));
	}
	return value;
}

static void consider_usual_places(struct search *search)
{
	const char *dkms_key = dkms_setting(search->arena, "mok_signing_key");

	consider_build(search);
	if (dkms_key)
		consider(search, dkms_key, dkms_setting(search->arena, "mok_certificate"));
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct strings paths = matching(search->arena, places[i].private_key);

		vec_each(path, &paths)
			consider(search, path, places[i].certificate);
	}
}

static int consider_folder(struct search *search, const char *folder, struct failure *why)
{
	struct strings names = {};

	if (folder_list(search->arena, folder, &names))
		return fail_errno(why, "cannot look for a key in %s", folder);
	for (size_t i = 0; i < ARRAY_SIZE(key_suffixes); i++) {
		vec_each(name, &names) {
			const char *path = arena_printf(search->arena, "%s/%s", folder, name);

			if (ends_with(name, key_suffixes[i]) && file_has(path, "PRIVATE KEY-----"))
				consider(search, path, NULL);
		}
	}
	if (search->keys.n)
		return 0;
	failure_set(why, "%s has no readable private key with a certificate beside it", folder);
	return remedy(why, "name both: --sign-module=KEY,CERTIFICATE");
}

static int consider_named(struct search *search, const char *named, struct failure *why)
{
	const char *comma = file_exists(named) ? NULL : strrchr(named, ',');
	const char *key = comma ? arena_strndup(search->arena, named, comma - named) : named;

	if (is_folder(named))
		return consider_folder(search, named, why);
	if (!can_use(key))
		return fail_errno(why, "cannot read the private key %s", key);
	if (comma && access(comma + 1, R_OK))
		return fail_errno(why, "cannot read the certificate %s", comma + 1);
	consider(search, key, comma ? comma + 1 : NULL);
	if (search->keys.n)
		return 0;
	failure_set(why, "there is no readable certificate in or beside %s", key);
	return remedy(why, "name both: --sign-module=KEY,CERTIFICATE");
}

/* Reads a certificate in either of its encodings, and leaves it in DER. */
static void read_certificate(const char *path, struct strbuf *der)
{
	struct base64_decode_ctx base64;
	const char *text;
	size_t size;
	STRBUF(file);

	if (file_read(path, &file, MAX_TEXT_SIZE))
		return;
	text = strstr(strbuf_str(&file), PEM_CERTIFICATE);
	if (!text) {
		strbuf_add(der, strbuf_str(&file), file.len);
		return;
	}
	text += strlen(PEM_CERTIFICATE);
	base64_decode_init(&base64);
	if (base64_decode_update(&base64, &size, (uint8_t *)strbuf_reserve(der, file.len),
				 strcspn(text, "-"), text))
		strbuf_set_len(der, size);
}

/* Whether the certificate has this key identifier or serial number, given in hexadecimal. */
static bool has_identifier(const struct strbuf *der, const char *hex, size_t digits)
{
	uint8_t field[2 + DER_MAX_SHORT_LENGTH + 1];
	struct base16_decode_ctx base16;
	size_t size;

	base16_decode_init(&base16);
	if (!digits || digits / 2 > DER_MAX_SHORT_LENGTH ||
	    !base16_decode_update(&base16, &size, field + 2, digits, hex))
		return false;
	field[0] = DER_OCTET_STRING;
	field[1] = size;
	if (memmem(strbuf_str(der), der->len, field, size + 2))
		return true;
	field[0] = DER_INTEGER;
	return memmem(strbuf_str(der), der->len, field, size + 2);
}

/* /proc/keys describes each certificate that the kernel has as "NAME: IDENTIFIER: X509...". */
#define AFTER_IDENTIFIER ": X509."

static bool is_listed(const char *listing, const char *certificate)
{
	STRBUF(der);

	read_certificate(certificate, &der);
	for (const char *end = listing; (end = strstr(end, AFTER_IDENTIFIER)); end++) {
		const char *space = memrchr(listing, ' ', end - listing);

		if (space && has_identifier(&der, space + 1, end - space - 1))
			return true;
	}
	return false;
}

static int fail_without_key(const struct search *search, struct failure *why)
{
	if (search->unreadable) {
		failure_set(why, "the key %s is not for this user to read", search->unreadable);
		return remedy(why, "use sudo, or name another key with --sign-module=KEY");
	}
	failure_set(why, "no key for signing modules was found");
	return remedy(why, "name one with --sign-module=KEY; `sonde doctor --sign-module` explains "
			   "how to make and enrol one");
}

static int fail_unenrolled(const struct signing_key *key, struct failure *why)
{
	failure_set(why, "this kernel takes only signed modules, and the key %s is not enrolled",
		    key->private_key);
	if (file_has(key->certificate, PEM_CERTIFICATE))
		return remedy(why,
			      "run `openssl x509 -in %s -outform DER -out mok.der` and `mokutil "
			      "--import mok.der`, reboot, and choose \"Enroll MOK\"",
			      key->certificate);
	return remedy(why, "run `mokutil --import %s`, reboot, and choose \"Enroll MOK\"",
		      key->certificate);
}

int signing_key_find(struct arena *arena, const struct kernel *kernel, const char *named,
		     struct signing_key *key, struct failure *why)
{
	struct search search = { .arena = arena, .kernel = kernel };
	STRBUF(listing);

	if (!named)
		consider_usual_places(&search);
	else if (consider_named(&search, named, why))
		return -1;
	if (!search.keys.n)
		return fail_without_key(&search, why);
	*key = search.keys.v[0];
	/* Only root sees the kernel's keys, and not in every container. */
	if (!kernel->running || file_read("/proc/keys", &listing, MAX_TEXT_SIZE) ||
	    !strstr(strbuf_str(&listing), AFTER_IDENTIFIER))
		return 0;
	vec_each_ref(found, &search.keys) {
		if (is_listed(listing.data, found->certificate)) {
			*key = *found;
			return 0;
		}
	}
	return signatures_enforced() ? fail_unenrolled(key, why) : 0;
}
