// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/subject.h"

#include <ctype.h>
#include <regex.h>

#include "cli/commands/beneath.h"
#include "cli/commands/search.h"
#include "lib/log.h"
#include "translator/providers/provider.h"

#define LINES_RANGE "^(.+):([0-9]+)(-|\\.\\.)((.+):)?([0-9]+)$"
#define POINTS_RANGE "^(.*\\.statement\\(.*\\)(\\.nearest)?)-(.*\\.statement\\(.*)$"
#define MARKER "[[:alnum:]_-]+"
#define POINT "[[:alpha:]].*\\)[.[:alpha:]]*"
#define DOTS_RANGE "^(" MARKER "|" POINT ")\\.\\.(" MARKER "|" POINT ")$"
#define MAX_GROUPS 7

/* Returns the comma that ends the first of a list, or the end. C++ names have commas too. */
static const char *item_end(const char *text)
{
	bool quoted = false;

	for (int depth = 0; *text && (quoted || depth > 0 || *text != ','); text++) {
		if (*text == '"')
			quoted = !quoted;
		else if (quoted)
			text += *text == '\\' && text[1];
		else
			depth += !!strchr("({<[", *text) - !!strchr(")}>]", *text);
	}
	return text;
}

static char *trimmed(struct arena *arena, const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return arena_strndup(arena, start, end - start);
}

static bool has_argument(const char *text)
{
	return strstr(text, "(\"") || starts_with(text, "process(");
}

/* So is an alias such as vfs.read, but also a function of Go. */
static bool is_dotted(const char *text)
{
	return text[strcspn(text, ".@:<(")] == '.';
}

static const char *returns_of(struct arena *arena, const char *point)
{
	size_t length = strlen(point) - (ends_with(point, "?") || ends_with(point, "!"));
	char *bare = arena_strndup(arena, point, length);

	if (strstr(bare, ".return.maxactive(") || ends_with(bare, ".return"))
		return point;
	if (ends_with(bare, ".call"))
		bare[length - strlen(".call")] = '\0';
	return arena_printf(arena, "%s.return%s", bare, point + length);
}

static int add_points(struct search *search, const char *item, struct strings *points,
		      struct failure *why)
{
	if (!*item)
		return fail(why, "the name of a function is empty");
	if (has_argument(item) || (is_dotted(item) && !search_program_has(search, item))) {
		vec_push(search->arena, points, item);
		return 0;
	}
	return search_functions(search, item, points, why);
}

static void plan_runtime(struct plan *plan, struct search *search, const struct strings *points)
{
	uint32_t in_programs = 0;

	vec_each(point, points) {
		log_verbose(1, "Probing %s", point);
		in_programs += starts_with(point, "process") && !strstr(point, ".syscall");
	}
	plan->prefers_jumps = in_programs == points->n && !search_is_narrow(search);
	if (in_programs)
		plan_define(plan, "thread_ends", "process.end, process.thread.end");
}

static void plan_goroutines(struct plan *plan, struct search *search, const struct strings *points)
{
	bool in_program = false;
	STRBUF(switches);

	vec_each(point, points)
		in_program |= starts_with(point, "process");
	if (in_program)
		search_goroutine_switches(search, &switches);
	if (!switches.len)
		return;
	plan_define(plan, "goroutine_switches", "%s", switches.data);
	plan_define(plan, "has_goroutines", "1");
}

static int add_subjects(struct search *search, const struct strings *subjects,
			struct strings *points, struct failure *why)
{
	vec_each(subject, subjects) {
		for (const char *item = subject, *end = item; item == subject || *end;
		     item = end + 1) {
			end = item_end(item);
			if (add_points(search, trimmed(search->arena, item, end), points, why))
				return -1;
		}
	}
	return 0;
}

static const char *nested(struct arena *arena, const char *point)
{
	int length = (int)strlen(point) - (ends_with(point, "?") || ends_with(point, "!"));

	return arena_printf(arena, "%.*s.nested%s", length, point, point + length);
}

static void define_returns(struct plan *plan, const char *name, const struct strings *points,
			   uint32_t first_nested)
{
	STRBUF(list);

	vec_each(point, points) {
		point = returns_of(plan->arena, point);
		strbuf_addf(&list, "%s%s", list.len ? ", " : "",
			    point_index < first_nested ? point : nested(plan->arena, point));
	}
	if (points->n)
		plan_define(plan, name, "%s", list.data);
}

int plan_functions(struct plan *plan, struct failure *why)
{
	const struct strings *under = &plan->options->question.under;
	const struct strings *subjects = &plan->options->translate.args;
	struct search search __cleanup(search_deinit);
	struct strings points = {}, beneath = {};
	uint32_t n_roots;

	search_init(&search, plan->job);
	if (add_subjects(&search, under, &points, why))
		return -1;
	n_roots = points.n;
	if (add_subjects(&search, subjects, &points, why) ||
	    (!subjects->n && find_all_beneath(&search, &points, &beneath, why)))
		return -1;
	define_returns(plan, "returns", &points, n_roots ?: points.n);
	define_returns(plan, "beneath", &beneath, 0);
	plan_runtime(plan, &search, &points);
	plan_goroutines(plan, &search, &points);
	return 0;
}

static bool matches(const char *pattern, const char *text, regmatch_t *groups)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED))
		return false;
	found = !regexec(&regex, text, MAX_GROUPS, groups, 0);
	regfree(&regex);
	return found;
}

bool is_range(const char *subject)
{
	regmatch_t groups[MAX_GROUPS];

	return matches(POINTS_RANGE, subject, groups) || matches(DOTS_RANGE, subject, groups) ||
	       (!strchr(subject, '@') && matches(LINES_RANGE, subject, groups));
}

static const char *group(struct arena *arena, const char *text, regmatch_t match)
{
	return match.rm_so < 0 ? NULL : trimmed(arena, text + match.rm_so, text + match.rm_eo);
}

static int add_lines(struct search *search, const char *subject, const regmatch_t *groups,
		     struct strings *points, struct failure *why)
{
	struct arena *arena = search->arena;
	const struct source_line start = { group(arena, subject, groups[1]),
					   group(arena, subject, groups[2]) };
	const struct source_line stop = { group(arena, subject, groups[5]) ?: start.file,
					  group(arena, subject, groups[6]) };

	return search_range(search, &start, &stop, points, why);
}

static int add_end(struct search *search, const char *end, struct strings *points,
		   struct failure *why)
{
	if (!strchr(end, ')'))
		return search_marker(search, end, points, why);
	vec_push(search->arena, points, end);
	return 0;
}

/* A Go program may have C in it too. The name of a function in Go has that of its package. */
static bool is_in_go(struct search *search, const char *point)
{
	const char *place = strstr(point, ".function(\"") ?: strstr(point, ".statement(\"");
	const char *name = place ? strchr(place, '"') + 1 : "";

	if (strstr(name, ".go:") || strstr(name, ".go\""))
		return true;
	return starts_with(point, "process") && name[strcspn(name, ".@\"")] == '.' &&
	       search_has_go(search);
}

int plan_range(struct plan *plan, const char *subject, struct failure *why)
{
	struct search search __cleanup(search_deinit);
	regmatch_t groups[MAX_GROUPS] = {};
	struct strings points = {};
	bool is_go;

	search_init(&search, plan->job);
	if (matches(POINTS_RANGE, subject, groups)) {
		vec_push(plan->arena, &points, group(plan->arena, subject, groups[1]));
		vec_push(plan->arena, &points, group(plan->arena, subject, groups[3]));
	} else if (matches(DOTS_RANGE, subject, groups)) {
		if (add_end(&search, group(plan->arena, subject, groups[1]), &points, why) ||
		    add_end(&search, group(plan->arena, subject, groups[2]), &points, why))
			return -1;
	} else if (!matches(LINES_RANGE, subject, groups) ||
		   add_lines(&search, subject, groups, &points, why)) {
		return -1;
	}
	if (streq(points.v[0], points.v[1]))
		return fail(why, "the range '%s' ends where it starts", subject);
	is_go = is_in_go(&search, points.v[0]);
	if (is_go != is_in_go(&search, points.v[1])) {
		failure_set(why, "only one end of the range '%s' is in Go", subject);
		return remedy(why,
			      "a goroutine may change threads, so put both ends in Go, or neither");
	}
	plan_define(plan, "is_go", "%d", is_go);
	plan_define(plan, "starts", "%s", points.v[0]);
	plan_define(plan, "stops", "%s", points.v[1]);
	plan_define(plan, "is_in_function", "%d", points.n > 2);
	plan_define(plan, "returns", "%s", points.n > 2 ? points.v[2] : "never");
	plan_runtime(plan, &search, &points);
	return 0;
}
