// SPDX-License-Identifier: GPL-2.0
/*
 * Parses a regular expression straight into instructions. Jumps are relative, so the code of any
 * part can be moved to make room for a fork, or copied for a counted repeat.
 */
#include "translator/regex.h"

#include <ctype.h>

#include "runtime/abi/regex.h"

#define MAX_PATTERN 8192
#define MAX_INSTRUCTIONS 8192
#define MAX_REPEAT 1000
#define MAX_SCRATCH (1024 * 1024)
#define UNBOUNDED (-1)

struct byte_set {
	u32 words[SONDE_REGEX_SET_WORDS];
};

struct compiler {
	struct arena *arena;
	struct failure *why;
	const char *pattern, *p;
	VEC(u32) code;
	VEC(struct byte_set) sets;
	u32 n_groups;
	u32 depth; /* of the parentheses that are open */
};

static const struct {
	const char *name;
	int (*has)(int c);
} classes[] = {
	{ "[:alnum:]", isalnum }, { "[:alpha:]", isalpha }, { "[:blank:]", isblank },
	{ "[:cntrl:]", iscntrl }, { "[:digit:]", isdigit }, { "[:graph:]", isgraph },
	{ "[:lower:]", islower }, { "[:print:]", isprint }, { "[:punct:]", ispunct },
	{ "[:space:]", isspace }, { "[:upper:]", isupper }, { "[:xdigit:]", isxdigit },
};

static int syntax_error(struct compiler *rc, const char *at, const char *what, const char *cure)
{
	failure_set(rc->why, "%s, at character %td of the regular expression", what,
		    at - rc->pattern + 1);
	return remedy(rc->why, "%s", cure);
}

static int too_large(struct compiler *rc, int limit, const char *unit)
{
	failure_set(rc->why, "the regular expression is too large: the limit is %d %s", limit,
		    unit);
	return remedy(rc->why, "split it into several matches");
}

static bool accept(struct compiler *rc, char c)
{
	if (*rc->p != c)
		return false;
	rc->p++;
	return true;
}

static u32 instruction(enum sonde_regex_op op, u32 argument)
{
	return argument << SONDE_REGEX_OP_BITS | op;
}

static void emit(struct compiler *rc, enum sonde_regex_op op, u32 argument)
{
	vec_push(rc->arena, &rc->code, instruction(op, argument));
}

static void insert(struct compiler *rc, u32 at, enum sonde_regex_op op, u32 argument)
{
	emit(rc, op, argument);
	memmove(rc->code.v + at + 1, rc->code.v + at, (rc->code.n - 1 - at) * sizeof(u32));
	rc->code.v[at] = instruction(op, argument);
}

static void set_add(struct byte_set *set, int byte)
{
	set->words[byte / 32] |= 1U << (byte % 32);
}

static void set_invert(struct byte_set *set)
{
	for (int i = 0; i < SONDE_REGEX_SET_WORDS; i++)
		set->words[i] = ~set->words[i];
}

static void emit_set(struct compiler *rc, struct byte_set set)
{
	set.words[0] &= ~1U; /* NUL ends the subject */
	emit(rc, SONDE_REGEX_SET, rc->sets.n);
	vec_push(rc->arena, &rc->sets, set);
}

static int parse_class(struct compiler *rc, struct byte_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (!starts_with(rc->p, classes[i].name))
			continue;
		for (int c = 0; c < 128; c++)
			if (classes[i].has(c))
				set_add(set, c);
		rc->p += strlen(classes[i].name);
		return 0;
	}
	return syntax_error(
		rc, rc->p, "unknown character class",
		"use alnum, alpha, blank, cntrl, digit, graph, lower, print, punct, space, upper or xdigit, as in [[:digit:]]");
}

/* SystemTap, unlike POSIX, lets a backslash escape within brackets too. */
static int parse_member(struct compiler *rc)
{
	if (rc->p[0] == '\\' && rc->p[1])
		rc->p++;
	return (u8)*rc->p++;
}

static int parse_range(struct compiler *rc, struct byte_set *set)
{
	const char *start = rc->p;
	int low = parse_member(rc), high = low;

	if (rc->p[0] == '-' && rc->p[1] && rc->p[1] != ']') {
		rc->p++;
		high = parse_member(rc);
	}
	if (high < low)
		return syntax_error(
			rc, start, "the range runs backwards",
			"put its lower end first, or put a plain '-' last in the brackets");
	for (int c = low; c <= high; c++)
		set_add(set, c);
	return 0;
}

static int parse_brackets(struct compiler *rc)
{
	const char *start = rc->p - 1;
	bool negated = accept(rc, '^');
	struct byte_set set = {};

	do {
		if (!*rc->p)
			return syntax_error(rc, start, "'[' is never closed",
					    "add ']', or write [[] for a plain bracket");
		if (starts_with(rc->p, "[:") ? parse_class(rc, &set) : parse_range(rc, &set))
			return -1;
	} while (!accept(rc, ']'));
	if (negated)
		set_invert(&set);
	emit_set(rc, set);
	return 0;
}

static int parse_escape(struct compiler *rc)
{
	if (!*rc->p)
		return syntax_error(rc, rc->p - 1, "nothing follows the backslash",
				    "a plain backslash is \"\\\\\\\\\" in a string");
	if (*rc->p >= '1' && *rc->p <= '9')
		return syntax_error(rc, rc->p - 1, "back-references are not supported",
				    "compare the results of matched() instead");
	emit(rc, SONDE_REGEX_BYTE, (u8)*rc->p++);
	return 0;
}

static int parse_alternatives(struct compiler *rc);

/* The limit on groups also bounds the parser's recursion. */
static int parse_group(struct compiler *rc)
{
	u32 group = rc->n_groups++;

	if (group == SONDE_REGEX_MAX_GROUPS)
		return too_large(rc, SONDE_REGEX_MAX_GROUPS - 1, "groups");
	emit(rc, SONDE_REGEX_SAVE, 2 * group);
	if (parse_alternatives(rc))
		return -1;
	emit(rc, SONDE_REGEX_SAVE, 2 * group + 1);
	return 0;
}

static int parse_atom(struct compiler *rc)
{
	const char *start = rc->p++;
	struct byte_set any = {};

	switch (*start) {
	case '(':
		rc->depth++;
		if (parse_group(rc))
			return -1;
		rc->depth--;
		if (!accept(rc, ')'))
			return syntax_error(rc, start, "'(' is never closed",
					    "add ')', or write [(] for a plain parenthesis");
		return 0;
	case '[':
		return parse_brackets(rc);
	case '\\':
		return parse_escape(rc);
	case '*':
	case '+':
	case '?':
	case '{':
		return syntax_error(
			rc, start, "there is nothing to repeat",
			"write .* for any text, or put the character in brackets to match it as it is");
	case '.':
		set_invert(&any);
		emit_set(rc, any);
		return 0;
	case '^':
		emit(rc, SONDE_REGEX_START, 0);
		return 0;
	case '$':
		emit(rc, SONDE_REGEX_END, 0);
		return 0;
	default:
		emit(rc, SONDE_REGEX_BYTE, (u8)*start);
		return 0;
	}
}

static int check_size(struct compiler *rc, u64 n_instructions)
{
	if (n_instructions > MAX_INSTRUCTIONS)
		return too_large(rc, MAX_INSTRUCTIONS, "items, with repeats written out");
	return 0;
}

/* Repeats the code from start on. Copies beyond the least are optional, and skip to the end. */
static int repeat(struct compiler *rc, u32 start, int least, int most)
{
	u32 size = rc->code.n - start, copies = most == UNBOUNDED ? MAX(least, 1) : most;
	u32 end = start + copies * size + (copies - least) + (most == UNBOUNDED);
	autofree u32 *body = NULL;

	if (check_size(rc, end))
		return -1;
	body = xzalloc((size + 1) * sizeof(u32));
	memcpy(body, rc->code.v + start, size * sizeof(u32));
	rc->code.n = start;
	for (u32 copy = 0; copy < copies; copy++) {
		if (copy >= (u32)least)
			emit(rc, SONDE_REGEX_FORK, end - rc->code.n);
		for (u32 i = 0; i < size; i++)
			vec_push(rc->arena, &rc->code, body[i]);
	}
	if (most == UNBOUNDED)
		emit(rc, SONDE_REGEX_LOOP, -size);
	return 0;
}

static int parse_count(struct compiler *rc, int absent)
{
	int count = 0;

	if (!isdigit((u8)*rc->p))
		return absent;
	for (; isdigit((u8)*rc->p); rc->p++)
		if (count <= MAX_REPEAT)
			count = count * 10 + (*rc->p - '0');
	return count;
}

static int parse_counts(struct compiler *rc, u32 start)
{
	const char *brace = rc->p - 1;
	int least = parse_count(rc, 0);
	int most = accept(rc, ',') ? parse_count(rc, UNBOUNDED) : least;

	if (rc->p == brace + 1 || !accept(rc, '}'))
		return syntax_error(rc, brace, "malformed repeat count",
				    "write {N}, {N,} or {N,M}, or [{] for a plain brace");
	if (MAX(least, most) > MAX_REPEAT)
		return too_large(rc, MAX_REPEAT, "for a repeat count");
	if (most != UNBOUNDED && most < least)
		return syntax_error(rc, brace, "the repeat counts run backwards",
				    "put the smaller one first");
	return repeat(rc, start, least, most);
}

static int parse_piece(struct compiler *rc)
{
	u32 start = rc->code.n;
	int status = parse_atom(rc);

	while (!status) {
		if (accept(rc, '*'))
			status = repeat(rc, start, 0, UNBOUNDED);
		else if (accept(rc, '+'))
			status = repeat(rc, start, 1, UNBOUNDED);
		else if (accept(rc, '?'))
			status = repeat(rc, start, 0, 1);
		else if (accept(rc, '{'))
			status = parse_counts(rc, start);
		else
			break;
	}
	return status;
}

/* A ')' that closes nothing is an ordinary character, as in POSIX. */
static int parse_branch(struct compiler *rc)
{
	while (*rc->p && *rc->p != '|' && (*rc->p != ')' || !rc->depth))
		if (parse_piece(rc))
			return -1;
	return 0;
}

static int parse_alternatives(struct compiler *rc)
{
	VEC(u32) exits = {};

	for (;;) {
		u32 start = rc->code.n;

		if (parse_branch(rc))
			return -1;
		if (!accept(rc, '|'))
			break;
		insert(rc, start, SONDE_REGEX_FORK, rc->code.n - start + 2);
		vec_push(rc->arena, &exits, rc->code.n);
		emit(rc, SONDE_REGEX_JUMP, 0);
	}
	vec_each(at, &exits)
		rc->code.v[at] = instruction(SONDE_REGEX_JUMP, rc->code.n - at);
	return 0;
}

/* Fills the first set, which lets the search skip what cannot begin a match. */
static void find_beginnings(struct compiler *rc)
{
	bool *seen = arena_array(rc->arena, bool, rc->code.n);
	struct byte_set *set = &rc->sets.v[0];
	VEC(u32) reached = {};

	vec_push(rc->arena, &reached, 0);
	vec_each(pc, &reached) {
		s32 argument = sonde_regex_argument(rc->code.v[pc]);

		if (seen[pc])
			continue;
		seen[pc] = true;
		switch (sonde_regex_op(rc->code.v[pc])) {
		case SONDE_REGEX_BYTE:
			set_add(set, argument);
			break;
		case SONDE_REGEX_SET:
			for (int i = 0; i < SONDE_REGEX_SET_WORDS; i++)
				set->words[i] |= rc->sets.v[argument].words[i];
			break;
		case SONDE_REGEX_MATCH:
			memset(set, 0xff, sizeof(*set));
			break;
		case SONDE_REGEX_START:
			break;
		case SONDE_REGEX_END:
			set_add(set, '\0');
			break;
		case SONDE_REGEX_FORK:
		case SONDE_REGEX_LOOP:
			vec_push(rc->arena, &reached, pc + argument);
			fallthrough;
		case SONDE_REGEX_SAVE:
			vec_push(rc->arena, &reached, pc + 1);
			break;
		case SONDE_REGEX_JUMP:
			vec_push(rc->arena, &reached, pc + argument);
			break;
		}
	}
}

static int parse(struct compiler *rc)
{
	if (strlen(rc->pattern) > MAX_PATTERN)
		return too_large(rc, MAX_PATTERN, "bytes");
	vec_push(rc->arena, &rc->sets, (struct byte_set){});
	if (parse_group(rc))
		return -1;
	emit(rc, SONDE_REGEX_MATCH, 0);
	return check_size(rc, rc->code.n);
}

static void append(struct arena *arena, struct regex *regex, const void *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(u32); i++)
		vec_push(arena, &regex->program, ((const u32 *)words)[i]);
}

static struct regex *assemble(struct compiler *rc)
{
	struct sonde_regex_header header = { .n_instructions = rc->code.n,
					     .n_groups = rc->n_groups };
	struct regex *regex = arena_new(rc->arena, struct regex);

	vec_each(word, &rc->code)
		header.n_waiting += sonde_regex_op(word) <= SONDE_REGEX_MATCH;
	regex->scratch_size = ROUND_UP(sonde_regex_scratch_size(&header), 8);
	if (regex->scratch_size > MAX_SCRATCH) {
		too_large(rc, MAX_SCRATCH / 1024, "KiB of memory for a search");
		return NULL;
	}
	append(rc->arena, regex, &header, sizeof(header));
	append(rc->arena, regex, rc->code.v, rc->code.n * sizeof(u32));
	append(rc->arena, regex, rc->sets.v, rc->sets.n * sizeof(struct byte_set));
	return regex;
}

struct regex *regex_compile(struct arena *arena, const char *pattern, struct failure *why)
{
	struct compiler rc = { .arena = arena, .why = why, .pattern = pattern, .p = pattern };

	if (parse(&rc))
		return NULL;
	find_beginnings(&rc);
	return assemble(&rc);
}
