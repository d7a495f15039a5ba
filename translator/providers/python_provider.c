// SPDX-License-Identifier: GPL-2.0
/* Python's functions and lines, by CPython's markers. Each has a file, a function and a line. */
#include "translator/providers/own_markers.h"

struct query {
	struct provider_env *env;
	const struct point *point;
	struct strbuf module, function, file; /* regular expressions; the last may be empty */
	const char *lines;		      /* as written after the colon, or NULL */
	struct marker_home home;
};

static void query_deinit(struct query *query)
{
	strbuf_deinit(&query->module);
	strbuf_deinit(&query->function);
	strbuf_deinit(&query->file);
}

/* A module is a file, or the __init__.py of a folder. A script may lack its suffix. */
static int read_module(struct query *query, const char *name, struct failure *why)
{
	const size_t length = strlen(name) - (ends_with(name, ".py") ? strlen(".py") : 0);

	if (streq(name, "__main__")) {
		failure_set(why, "Python's markers tell only the file of a module");
		return remedy(why, "name the script, as in module(\"server\")");
	}
	strbuf_adds(&query->module, "(^|/)");
	regex_add_glob(&query->module, name, length, "[^/]", "/");
	strbuf_adds(&query->module, "((/__init__)?\\.py)?$");
	return 0;
}

static int read_function(struct query *query, const char *text, struct failure *why)
{
	const size_t length = strcspn(text, "@");
	const char *file = text + length + !!text[length];
	const size_t file_length = strcspn(file, ":+");

	if (memchr(text, '.', length)) {
		failure_set(why, "Python's markers do not tell the class of a method");
		return remedy(
			why,
			"name the method alone, and the lines of its body if it has namesakes");
	}
	if (file[file_length] == '+') {
		failure_set(why, "Python's markers do not tell where a function begins");
		return remedy(why, "give the line's own number, after a colon");
	}
	strbuf_addc(&query->function, '^');
	regex_add_glob(&query->function, text, length, ".", "");
	strbuf_addc(&query->function, '$');
	if (file_length) {
		strbuf_adds(&query->file, "(^|/)");
		regex_add_glob(&query->file, file + (*file == '/'), file_length - (*file == '/'),
			       ".", "\\.");
		strbuf_addc(&query->file, '$');
	}
	query->lines = file[file_length] ? file + file_length + 1 : NULL;
	return 0;
}

/* Takes "7", "7-9" or several of those with commas between. */
static int add_line_tests(struct strbuf *code, const char *lines, const char *line,
			  struct failure *why)
{
	strbuf_adds(code, " && (0");
	for (const char *at = lines; at == lines || at[-1]; at++) {
		char *end;
		const long first = strtol(at, &end, 10);
		const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (first < 1 || last < first || (*end && *end != ',')) {
			failure_set(why, "'%s' are no lines", lines);
			return remedy(why, "write them as in :7, :7-9,12 or :*");
		}
		strbuf_addf(code, " || %s >= %ld && %s <= %ld", line, first, line, last);
		at = end;
	}
	strbuf_addc(code, ')');
	return 0;
}

static int describe_site(const struct query *query, struct site *site, struct failure *why)
{
	struct arena *arena = query->env->arena;
	const char *file = arena_printf(arena, "user_string(%s)", own_marker_argument(site, 1));
	const char *function = arena_printf(arena, "user_string(%s)", own_marker_argument(site, 2));
	const char *line = own_marker_argument(site, 3);
	STRBUF(condition);

	strbuf_addf(&condition, "%s && %s", match_code(arena, function, &query->function),
		    match_code(arena, file, &query->module));
	if (query->file.len)
		strbuf_addf(&condition, " && %s", match_code(arena, file, &query->file));
	if (query->lines && !streq(query->lines, "*") &&
	    add_line_tests(&condition, query->lines, line, why))
		return -1;
	site->variables.n = 0;
	vec_push(arena, &site->variables, { .name = "filename", .code = file, .is_string = true });
	vec_push(arena, &site->variables,
		 { .name = "funcname", .code = function, .is_string = true });
	vec_push(arena, &site->variables, { .name = "lineno", .code = line });
	vec_push(arena, &site->variables,
		 { .name = SITE_CONDITION, .code = strbuf_copy(&condition, arena) });
	return 0;
}

static int find_interpreter(struct query *query, const char *marker, struct sites *sites,
			    struct failure *why)
{
	static const struct marker_home homes[] = {
		{ .library = NULL },
		{ .library = "libpython3*" },
		{ .path = "python3" },
		{ .path = "python3", .library = "libpython3*" },
	};
	const struct target_facts *target = query->env->target;
	const size_t first = target->pids.n || target->program ? 0 : 2;

	for (size_t i = first; i < first + 2; i++) {
		query->home = homes[i];
		if (!own_marker_sites(query->env, query->point, &homes[i], marker, sites, why))
			return 0;
	}
	failure_set(why, "%s is no Python with the marker '%s'", first ? "python3" : "the target",
		    marker);
	return remedy(why, "that takes CPython 3.11 or older, built with --with-dtrace; "
			   "`sonde profile` reads newer ones too");
}

/* Python 3.11 tells of calls only while it is telling of lines. */
static int enable_calls(const struct query *query, struct sites *sites, struct failure *why)
{
	struct sites lines = {};

	if (own_marker_sites(query->env, query->point, &query->home, "line", &lines, why))
		return -1;
	vec_each(site, &lines) {
		if (describe_site(query, site, why))
			return -1;
		vec_last(&site->variables).code = "0";
		vec_push(query->env->arena, sites, site);
	}
	return 0;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	struct query query __cleanup(query_deinit) = { env, .point = point };
	const bool returns = point_component(point, "return");
	const char *marker = returns ? "function__return" : "function__entry";

	if (read_module(&query, point_component(point, "module")->arg->text, why) ||
	    read_function(&query, point_component(point, "function")->arg->text, why))
		return -1;
	if (query.lines && (returns || point_component(point, "call")))
		return fail(why, "a probe on lines takes neither .call nor .return");
	if (find_interpreter(&query, query.lines ? "line" : marker, sites, why))
		return -1;
	vec_each(site, sites)
		if (describe_site(&query, site, why))
			return -1;
	return query.lines || returns || env->listing ? 0 : enable_calls(&query, sites, why);
}

const struct provider python_provider = {
	.forms = (const char *const[]){ "python3.module(S).function(S){,.call,.return}", NULL },
	.source = SONDE_SOURCE_UPROBE,
	.resolve = resolve,
};
