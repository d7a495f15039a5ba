// SPDX-License-Identifier: GPL-2.0
/* Java's methods, by HotSpot's markers. Each has a class, a name and a descriptor, with lengths. */
#include "lib/probed.h"
#include "translator/providers/own_markers.h"

#define FLAG "-XX:+DTraceMethodProbes"
#define MAX_COMMAND_SIZE (2 << 20)

struct method {
	struct strbuf class, name, descriptor; /* regular expressions */
};

static void method_deinit(struct method *method)
{
	strbuf_deinit(&method->class);
	strbuf_deinit(&method->name);
	strbuf_deinit(&method->descriptor);
}

/* It may lack its package. A dot may also lead to a nested class. */
static void add_class(struct strbuf *regex, const char *name, size_t length)
{
	strbuf_adds(regex, "([^;]*[/$])?");
	regex_add_glob(regex, name, length, "[^;]", "[/$]");
}

static bool is_constructor(const char *class, const char *name, size_t length)
{
	const char *own = class + strlen(class);

	while (own > class && !strchr(".$", own[-1]))
		own--;
	return strlen(own) == length && !strncmp(own, name, length) && !strchr(own, '*');
}

static void add_type(struct strbuf *regex, const char *type)
{
	static const char *const primitives[] = { "Zboolean", "Bbyte", "Cchar",	 "Sshort",
						  "Iint",     "Jlong", "Ffloat", "Ddouble" };
	const size_t length = strcspn(type, "[ ,)");

	for (const char *at = type; !strchr(",)", *at); at++)
		strbuf_adds(regex, *at == '[' ? "\\[" : "");
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++) {
		if (strlen(primitives[i] + 1) == length &&
		    !strncmp(primitives[i] + 1, type, length)) {
			strbuf_addc(regex, *primitives[i]);
			return;
		}
	}
	strbuf_addc(regex, 'L');
	add_class(regex, type, length);
	strbuf_addc(regex, ';');
}

/* Without a list of types, a name stands for all its overloads. */
static int read_method(struct method *method, const char *class, const char *text,
		       struct failure *why)
{
	const char *types = strchrnul(text, '(');

	if (*class == '^' || strchr(text, ':')) {
		failure_set(why, "the JVM's markers tell nothing of %s",
			    *class == '^' ? "the classes that one extends" : "lines");
		return remedy(why, "probe each method by its own class and name");
	}
	if (strchr(types, '<') || strstr(types, "...")) {
		failure_set(why, "the JVM does not know the types in '%s' by those names", text);
		return remedy(why, "leave out <...>, and write [] for ...");
	}
	if (*types && !ends_with(types, ")"))
		return fail(why, "the types in '%s' lack their closing ')'", text);
	strbuf_addc(&method->class, '^');
	add_class(&method->class, class, strlen(class));
	strbuf_addc(&method->class, '$');
	strbuf_addc(&method->name, '^');
	if (is_constructor(class, text, types - text))
		strbuf_adds(&method->name, "<init>");
	else
		regex_add_glob(&method->name, text, types - text, ".", "\\.");
	strbuf_addc(&method->name, '$');
	strbuf_adds(&method->descriptor, "^\\(");
	for (const char *at = types; *at && *at != ')'; at += strcspn(at, ",)")) {
		at += 1 + strspn(at + 1, " ");
		if (*at != ')')
			add_type(&method->descriptor, at);
	}
	strbuf_adds(&method->descriptor, *types ? "\\)" : "");
	return 0;
}

static void read_words(const char *pid, const char *file, struct strbuf *words)
{
	autofree char *path = xasprintf("/proc/%s/%s", pid, file);

	probed_read(path, words, MAX_COMMAND_SIZE);
}

/* As jps shows it: by its main class or its jar, with or without what precedes the last name. */
static bool is_jvm_named(const char *pid, const char *name)
{
	STRBUF(words);

	read_words(pid, "cmdline", &words);
	if (!words.len || !streq(basename(words.data), "java"))
		return false;
	for (const char *word = words.data; word < words.data + words.len; word += strlen(word) + 1)
		if (*word != '-' && ends_with(word, name) &&
		    (streq(word, name) || strchr("./", word[strlen(word) - strlen(name) - 1])))
			return true;
	return false;
}

static bool has_flag(const char *pid)
{
	STRBUF(words);

	read_words(pid, "cmdline", &words);
	read_words(pid, "environ", &words);
	return memmem(strbuf_str(&words), words.len, FLAG, strlen(FLAG));
}

static int find_jvms(struct provider_env *env, const struct node *which, struct strings *pids,
		     struct failure *why)
{
	struct strings all = {};

	if (which->kind == NODE_NUMBER) {
		vec_push(env->arena, pids,
			 arena_printf(env->arena, "%lld", (long long)which->number));
		return 0;
	}
	probed_list(env->arena, ASK_MATCHES, "/proc/[0-9]*", &all);
	vec_each(folder, &all)
		if (is_jvm_named(basename(folder), which->text))
			vec_push(env->arena, pids, basename(folder));
	if (pids->n)
		return 0;
	failure_set(why, "no JVM is running '%s'", which->text);
	return remedy(why, "start it first, with " FLAG);
}

static void describe_site(struct arena *arena, const struct method *method, struct site *site)
{
	static const char *const names[] = { "classname", "methodname", "signature" };
	const struct strbuf *const patterns[] = { &method->class, &method->name,
						  &method->descriptor };
	const char *texts[ARRAY_SIZE(names)];
	STRBUF(condition);

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		texts[i] = arena_printf(arena, "user_string_n(%s, %s)",
					own_marker_argument(site, 2 * i + 2),
					own_marker_argument(site, 2 * i + 3));
		strbuf_addf(&condition, "%s%s", i ? " && " : "",
			    match_code(arena, texts[i], patterns[i]));
	}
	site->variables.n = 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		vec_push(arena, &site->variables,
			 { .name = names[i], .code = texts[i], .is_string = true });
	vec_push(arena, &site->variables,
		 { .name = SITE_CONDITION, .code = strbuf_copy(&condition, arena) });
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const char *marker = point_component(point, "return") ? "method__return" : "method__entry";
	struct method method __cleanup(method_deinit) = {};
	struct strings pids = {};

	if (read_method(&method, point_component(point, "class")->arg->text,
			point_component(point, "method")->arg->text, why) ||
	    find_jvms(env, point_component(point, "java")->arg, &pids, why))
		return -1;
	vec_each(pid, &pids) {
		const struct marker_home home = { (int)strtol(pid, NULL, 10),
						  .library = "libjvm.so" };

		if (own_marker_sites(env, point, &home, marker, sites, why))
			return -1;
		if (!has_flag(pid)) {
			failure_set(why, "the JVM of process %s does not tell of its methods", pid);
			return remedy(why, "start it with " FLAG ", which makes each call slower");
		}
	}
	vec_each(site, sites)
		describe_site(env->arena, &method, site);
	return 0;
}

const struct provider java_provider = {
	.forms = (const char *const[]){ "{java(S),java(N)}.class(S).method(S){,.return}", NULL },
	.source = SONDE_SOURCE_UPROBE,
	.resolve = resolve,
};
