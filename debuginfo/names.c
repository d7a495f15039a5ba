// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/names.h"

#include <fnmatch.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora has it */
#endif

#include "lib/strbuf.h"

static const struct {
	const char *suffix;
	enum clone_kind kind;
} suffixes[] = {
	{ ".cold", CLONE_COLD },
	{ ".__part", CLONE_COLD },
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

/* Returns what follows the bracket that closes the first one. */
static const char *after_group(const char *at)
{
	int depth = 0;

	do
		depth += !!strchr("<[(", *at) - (depth && strchr(")]>", *at) && at[-1] != '-');
	while (*++at && depth > 0);
	return at;
}

/* "(anonymous namespace)", or the parameters of the function that a local class lies in. */
static const char *after_scope_in_parentheses(const char *at)
{
	const char *end = *at == '(' ? after_group(at) : at;

	end += starts_with(end, " const::") ? strlen(" const") : 0;
	return end > at && starts_with(end, "::") ? end : NULL;
}

/*
 * Drops template arguments, ABI tags and scopes in parentheses. An operator's name is kept as it
 * is. Rust starts a method's name with "<Type>" or "<Type as Trait>", of which the type is kept.
 */
static void add_plain(const char *at, const char *end, struct strbuf *plain)
{
	if (*at == '<') {
		const char *rest = after_group(at), *trait = strstr(at, " as ");

		add_plain(at + 1, trait && trait < rest ? trait : rest - 1, plain);
		at = rest;
	}
	while (at < end && !starts_with(at, "operator")) {
		if (*at == '<' || *at == '[')
			at = after_group(at);
		else if (after_scope_in_parentheses(at))
			at = after_scope_in_parentheses(at);
		else if (starts_with(at, "::") && (!plain->len || at[2] == '<' || at[2] == '('))
			at += strlen("::");
		else
			strbuf_addc(plain, *at++);
	}
	if (at < end)
		strbuf_add(plain, at, end - at);
}

bool name_matches(const char *pattern, const char *name)
{
	STRBUF(plain);

	if (!strpbrk(name, ":<["))
		return matches(pattern, name);
	if (matches_in_any_namespace(pattern, name))
		return true;
	add_plain(name, name + strlen(name), &plain);
	return matches_in_any_namespace(pattern, strbuf_str(&plain));
}

const char *literal_pattern(struct arena *arena, const char *name)
{
	STRBUF(escaped);

	for (; *name; name++)
		strbuf_addf(&escaped, "%s%c", strchr("*?[\\", *name) ? "\\" : "", *name);
	return strbuf_copy(&escaped, arena);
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

int variant_rank(const char *symbol)
{
	if (is_gnu_v3_mangled_ctor(symbol))
		return is_gnu_v3_mangled_ctor(symbol) == gnu_v3_base_object_ctor ? 3 : 2;
	return (int)is_gnu_v3_mangled_dtor(symbol);
}
