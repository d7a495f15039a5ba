// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/names.h"

#include <fnmatch.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora has it */
#endif

static const struct {
	const char *suffix;
	enum clone_kind kind;
} suffixes[] = {
	{ ".cold", CLONE_COLD },
	{ ".part", CLONE_PART },
	{ ".isra", CLONE_SPECIALIZED },
	{ ".constprop", CLONE_SPECIALIZED },
	{ ".specialized", CLONE_SPECIALIZED },
	{ ".argprom", CLONE_SPECIALIZED },
	{ ".argelim", CLONE_SPECIALIZED },
	{ ".lto_priv", CLONE_RENAMED },
	{ ".localalias", CLONE_RENAMED },
	{ ".llvm", CLONE_RENAMED },
	{ ".__uniq", CLONE_RENAMED },
};

/* LTO numbers the static functions that share a name. Go numbers too, but only after a package. */
static bool is_serial_number(const char *symbol, const char *dot)
{
	size_t len = strspn(dot + 1, "0123456789") + 1;

	return len > 1 && (!dot[len] || dot[len] == '.') && dot == strchr(symbol, '.');
}

static enum clone_kind suffix_kind(const char *symbol, const char *dot)
{
	if (is_serial_number(symbol, dot))
		return CLONE_RENAMED;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t len = strlen(suffixes[i].suffix);

		if (!strncmp(dot, suffixes[i].suffix, len) && (!dot[len] || dot[len] == '.'))
			return suffixes[i].kind;
	}
	return CLONE_NONE;
}

enum clone_kind clone_kind(const char *symbol)
{
	enum clone_kind kind = CLONE_NONE;

	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++)
		kind = MAX(kind, suffix_kind(symbol, dot));
	return kind;
}

size_t stem_length(const char *symbol)
{
	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++)
		if (suffix_kind(symbol, dot) != CLONE_NONE)
			return dot - symbol;
	return strlen(symbol);
}

static const char *stem(struct arena *arena, const char *symbol)
{
	size_t len = stem_length(symbol);

	return symbol[len] ? arena_strndup(arena, symbol, len) : symbol;
}

static const char *demangle(struct arena *arena, const char *symbol, int options)
{
	autofree char *name = NULL;

	if (is_mangled(symbol))
		name = rust_demangle(symbol, options) ?: cplus_demangle_v3(symbol, options);
	return name ? arena_strdup(arena, name) : NULL;
}

const char *source_name(struct arena *arena, const char *symbol)
{
	symbol = stem(arena, symbol);
	return demangle(arena, symbol, DMGL_ANSI) ?: symbol;
}

const char *source_signature(struct arena *arena, const char *symbol)
{
	return demangle(arena, stem(arena, symbol), DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}

static bool matches(const char *pattern, const char *text)
{
	return streq(pattern, text) || (is_glob(pattern) && !fnmatch(pattern, text, 0));
}

static bool matches_in_any_namespace(const char *pattern, const char *name)
{
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (!depth && starts_with(at, "::") && matches(pattern, at + 2))
			return true;
	}
	return matches(pattern, name);
}

/* Drops template arguments and ABI tags. An operator's name is kept as it is. */
static void strip_decoration(char *name)
{
	const char *at = name;
	int depth = 0;

	for (; *at && (depth || !starts_with(at, "operator")); at++) {
		depth += *at == '<' || *at == '[';
		if (!depth)
			*name++ = *at;
		depth -= depth && (*at == '>' || *at == ']');
	}
	memmove(name, at, strlen(at) + 1);
}

bool name_matches(const char *pattern, const char *name)
{
	autofree char *plain = NULL;

	if (!strpbrk(name, ":<["))
		return matches(pattern, name);
	if (matches_in_any_namespace(pattern, name))
		return true;
	plain = xstrdup(name);
	strip_decoration(plain);
	return matches_in_any_namespace(pattern, plain);
}

bool path_matches(const char *pattern, const char *path)
{
	while (starts_with(pattern, "./"))
		pattern += 2;
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		if (matches(pattern, slash + 1))
			return true;
	return matches(pattern, path);
}

int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash - path : 0;
}
