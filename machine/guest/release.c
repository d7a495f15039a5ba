// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/release.h"

#include <ctype.h>

#include "lib/strbuf.h"
#include "machine/cpu/cpu.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static size_t ending_length(const char *release, const char *word)
{
	size_t len = strlen(word), size = strlen(release);

	return size > len && ends_with(release, word) && release[size - len - 1] == '-' ? len + 1 :
											  0;
}

/* Ubuntu, SUSE and Debian each end the release of their ordinary kernel with a word. */
static size_t plain_ending_length(const char *release)
{
	size_t len = ending_length(release, UBUNTU_FLAVOR) ?: ending_length(release, "default");

	for (size_t i = 0; i < N_CPU_IDS && !len; i++)
		len = ending_length(release, known_cpus[i]->debian_name);
	return len;
}

/* Returns the last word with a dash before it, as in "-rt", if that is all letters. Or else "". */
static const char *flavor(struct arena *arena, const char *release)
{
	size_t end = strlen(release) - plain_ending_length(release), start;

	for (start = end; start && strchr(LETTERS, release[start - 1]);)
		start--;
	if (!start || start == end || !strchr("-+", release[start - 1]))
		return "";
	return arena_printf(arena, "-%.*s", (int)(end - start), release + start);
}

const char *release_version(struct arena *arena, const char *release)
{
	size_t len = strspn(release, DIGITS);

	if (release[len] == '.')
		len += 1 + strspn(release + len + 1, DIGITS);
	return arena_printf(arena, "%.*s%s", (int)len, release, flavor(arena, release));
}

bool release_is_of(struct arena *arena, const char *release, const char *version)
{
	size_t len = strcspn(version, "-");

	return len && !strncmp(release, version, len) && !isdigit(release[len]) &&
	       streq(flavor(arena, release), version + len);
}

const char *release_newest(struct arena *arena, const struct strings *releases, const char *version)
{
	const char *newest = NULL;

	vec_each(release, releases)
		if ((!version || release_is_of(arena, release, version)) &&
		    (!newest || strverscmp(release, newest) > 0))
			newest = release;
	return newest;
}

static int compare_versions(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const char *release_list_versions(struct arena *arena, const struct strings *releases)
{
	struct strings versions = {};
	STRBUF(text);

	vec_each(release, releases)
		vec_push(arena, &versions, release_version(arena, release));
	vec_sort(&versions, compare_versions);
	for (size_t i = 0; i < versions.n; i++)
		if (!i || !streq(versions.v[i], versions.v[i - 1]))
			strbuf_addf(&text, "%s%s", i ? ", " : "", versions.v[i]);
	return arena_strdup(arena, strbuf_str(&text));
}
