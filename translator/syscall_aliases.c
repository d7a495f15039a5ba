// SPDX-License-Identifier: GPL-2.0
#include "translator/syscall_aliases.h"

#include <fnmatch.h>

#include "translator/providers/syscall_calls.h"

#define SOURCE_NAME "<system calls>"

static const char *const families[] = { "syscall", "nd_syscall" };

/* SystemTap's names for calls that the kernel names otherwise. */
static const struct synonym {
	const char *name;
	enum sonde_syscall call;
	bool is_variant; /* a newer form of the call that has the name, and known by its own */
} synonyms[] = {
	{ "epoll_create", SONDE_SYSCALL_epoll_create1, true },
	{ "eventfd", SONDE_SYSCALL_eventfd2, true },
	{ "fstatat", SONDE_SYSCALL_newfstatat, false },
	{ "getdents", SONDE_SYSCALL_getdents64, true },
	{ "inotify_init", SONDE_SYSCALL_inotify_init1, true },
	{ "mmap2", SONDE_SYSCALL_mmap, false },
	{ "pipe", SONDE_SYSCALL_pipe2, true },
	{ "pread", SONDE_SYSCALL_pread64, false },
	{ "pwrite", SONDE_SYSCALL_pwrite64, false },
	{ "signalfd", SONDE_SYSCALL_signalfd4, true },
	{ "sysctl", SONDE_SYSCALL__sysctl, false },
	{ "umount", SONDE_SYSCALL_umount2, false },
};

/* Variables that are not simply an argument. The calls are a pattern for fnmatch(). */
static const struct derived {
	const char *calls, *name, *code;
} derived[] = {
	{ "@(bind|connect)", "uaddr_af", "__syscall_address(1, 0)" },
	{ "@(bind|connect)", "uaddr_ip", "__syscall_address(1, 1)" },
	{ "@(bind|connect)", "uaddr_ip_port", "__syscall_address(1, 2)" },
	{ "@(bind|connect)", "uaddr_ipv6_flowinfo", "__syscall_address(1, 3)" },
	{ "@(bind|connect)", "uaddr_ipv6_scope_id", "__syscall_address(1, 4)" },
	{ "pipe*", "pipe0", "__syscall_element(0, 0, 4)" },
	{ "pipe*", "pipe1", "__syscall_element(0, 1, 4)" },
	{ "utime", "actime", "__syscall_element(1, 0, __syscall_is_compat() ? 4 : 8)" },
	{ "utime", "modtime", "__syscall_element(1, 1, __syscall_is_compat() ? 4 : 8)" },
	{ "@(dup2|epoll_create|eventfd|inotify_init|pipe|signalfd)", "flags", "0" },
	{ "@(dup2|epoll_create|eventfd|inotify_init|pipe|signalfd)", "flags_str", "\"0\"" },
	{ "pipe", "flag_str", "\"0\"" },
	{ "pipe2", "flag_str", "__syscall_text(1)" },
	{ "epoll_create1", "size", "0" },
};

/* One per compilation. */
struct syscall_aliases {
	struct table written;  /* by "FAMILY.NAME CALL" */
	struct table assigned; /* the names that the script assigns to, anywhere */
	struct table probed;   /* the calls that it names */
};

/* The text of one alias. */
struct draft {
	struct program *program;
	struct strbuf *out;
	const char *family, *name;
	enum sonde_syscall call;
	const char *name_code;
	bool never; /* its calls are all reported under another name */
	bool is_return;
};

struct name_search {
	struct arena *arena;
	struct table *names;
};

static void note_target(const struct name_search *search, struct node *target)
{
	if (target && target->kind == NODE_INDEX)
		target = target->left;
	if (target && target->kind == NODE_NAME)
		table_set(search->arena, search->names, target->text, target);
}

static bool note_assignments(struct node *node, void *context)
{
	if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP)
		note_target(context, node->left);
	if (node->kind == NODE_TRY)
		note_target(context, node->message);
	if (node->kind == NODE_FOREACH) {
		note_target(context, node->value);
		vec_each(key, &node->list)
			note_target(context, key);
	}
	return true;
}

static void scan_probe(struct arena *arena, struct syscall_aliases *state,
		       const struct probe_decl *decl)
{
	struct name_search search = { arena, &state->assigned };

	node_walk(decl->body, note_assignments, &search);
	node_walk(decl->epilogue, note_assignments, &search);
	vec_each(point, &decl->points)
		if (point->components.n > 1 && ends_with(point->components.v[0].name, "syscall"))
			table_set(arena, &state->probed, point->components.v[1].name, point);
}

static struct syscall_aliases *scan_script(struct program *program)
{
	struct arena *arena = program->arena;
	struct syscall_aliases *state = arena_new(arena, struct syscall_aliases);

	vec_each(unit, &program->script) {
		vec_each(decl, &unit->probes)
			scan_probe(arena, state, decl);
		vec_each(decl, &unit->aliases)
			scan_probe(arena, state, decl);
		vec_each(decl, &unit->functions)
			node_walk(decl->body, note_assignments,
				  &(struct name_search){ arena, &state->assigned });
	}
	return state;
}

/* Whether a global of this name has values of its own, which an alias must not overwrite. */
static bool is_taken(const struct program *program, const char *name)
{
	const struct symbol *symbol = library_global(&program->library, name, NULL);

	return symbol &&
	       (!is_in(symbol->global_decl->loc, ORIGIN_SCRIPT) || symbol->global_decl->initial ||
		table_get(&program->syscall_aliases->assigned, name));
}

static void write_variable(const struct draft *draft, const char *name, const char *code)
{
	if (!is_taken(draft->program, name))
		strbuf_addf(draft->out, "\t%s = %s\n", name, code);
}

/* A variable that comes from the arguments. */
static void write_input(const struct draft *draft, const char *name, const char *code)
{
	if (draft->is_return && !draft->never && !syscall_keeps_arguments(draft->call))
		code = arena_printf(draft->program->arena, "@entry(%s)", code);
	write_variable(draft, name, code);
}

static void write_view(const struct draft *draft, const char *stem, const char *ending,
		       const char *view, uint32_t index)
{
	struct arena *arena = draft->program->arena;
	const char *name = arena_printf(arena, "%s%s", stem, ending);

	if (!streq(name, "name"))
		write_input(draft, name, arena_printf(arena, "__syscall_%s(%u)", view, index));
}

static void write_extra(const struct draft *draft, const char *extra, uint32_t index)
{
	const char *name = arena_strndup(draft->program->arena, extra, strcspn(extra, ":"));

	if (ends_with(extra, ":text") || ends_with(name, "str") || ends_with(name, "_name"))
		write_view(draft, name, "", "text", index);
	else
		write_view(draft, name, "", ends_with(name, "_unquoted") ? "string" : "value",
			   index);
}

static void write_argument(const struct draft *draft, const struct syscall_argument *argument,
			   uint32_t index)
{
	enum argument_kind kind = argument->kind;

	if (kind == ARGUMENT_STRING) {
		write_view(draft, argument->stem, "", "text", index);
		write_view(draft, argument->stem, "_unquoted", "string", index);
	}
	write_view(draft, argument->stem, kind <= ARGUMENT_NAMED ? "" : "_uaddr", "value", index);
	if (kind == ARGUMENT_NAMED || kind == ARGUMENT_DATA)
		write_view(draft, argument->stem, "_str", "text", index);
	vec_each(extra, &argument->extras)
		write_extra(draft, extra, index);
}

static void write_inputs(const struct draft *draft, const struct syscall_arguments *arguments)
{
	vec_each_ref(argument, arguments)
		write_argument(draft, argument, argument - arguments->v);
	for (const struct derived *row = derived; row < derived + ARRAY_SIZE(derived); row++)
		if (!fnmatch(row->calls, syscall_call_name(draft->call), FNM_EXTMATCH))
			write_input(draft, row->name, row->code);
	write_input(draft, "argstr", "__syscall_argstr()");
}

/* With -g, what an nd_syscall probe assigns to a variable becomes the argument. */
static void write_back(const struct draft *draft, const struct syscall_argument *argument,
		       uint32_t index)
{
	static const char *const endings[] = { [ARGUMENT_NUMBER] = "",
					       [ARGUMENT_NAMED] = "",
					       [ARGUMENT_STRING] = "_unquoted",
					       [ARGUMENT_POINTER] = "_uaddr",
					       [ARGUMENT_DATA] = "_uaddr" };
	const char *name = arena_printf(draft->program->arena, "%s%s", argument->stem,
					endings[argument->kind]);

	if (is_taken(draft->program, name))
		return;
	strbuf_addf(draft->out, "\tif (@probewrite(%s)) __syscall_set_%s(%u, %s)\n", name,
		    argument->kind == ARGUMENT_STRING ? "string" : "value", index, name);
}

static void write_head(const struct draft *draft)
{
	const char *suffix = draft->is_return ? ".return" : "";

	strbuf_addf(draft->out, "probe %s.%s%s = ", draft->family, draft->name, suffix);
	if (draft->never)
		strbuf_adds(draft->out, "never {\n");
	else
		strbuf_addf(draft->out, "kernel.syscall(\"%s\")%s {\n",
			    syscall_call_name(draft->call), suffix);
	write_variable(draft, "name", draft->name_code);
}

/* The variables in the inner block of a .return alias are those that yield. */
static void write_aliases(struct draft *draft)
{
	struct program *program = draft->program;
	struct table *written = &program->syscall_aliases->written;
	const char *key =
		arena_printf(program->arena, "%s.%s %d", draft->family, draft->name, draft->call);
	struct syscall_arguments arguments;

	if (table_get(written, key))
		return;
	table_set(program->arena, written, key, written);
	arguments = syscall_call_arguments(program->arena, draft->call);

	draft->is_return = false;
	write_head(draft);
	write_inputs(draft, &arguments);
	if (program->options->guru && streq(draft->family, "nd_syscall")) {
		strbuf_adds(draft->out, "}, {\n");
		vec_each_ref(argument, &arguments)
			write_back(draft, argument, argument - arguments.v);
	}
	strbuf_adds(draft->out, "}\n");
	if (!syscall_returns(draft->call))
		return;

	draft->is_return = true;
	write_head(draft);
	write_variable(draft, "retval", "__syscall_result()");
	write_variable(draft, "retstr", "__syscall_retstr()");
	strbuf_adds(draft->out, "\t; {\n");
	write_inputs(draft, &arguments);
	strbuf_adds(draft->out, "\t}\n}\n");
}

static enum sonde_syscall call_known_as(const char *name)
{
	for (const struct synonym *row = synonyms; row < synonyms + ARRAY_SIZE(synonyms); row++)
		if (!row->is_variant && streq(row->name, name))
			return row->call;
	return syscall_call_find(name);
}

/* SystemTap has aliases of their own for some 32-bit calls, such as compat_select and chown16. */
static enum sonde_syscall native_call(struct arena *arena, const char *name)
{
	if (syscall_call_find(name))
		return SONDE_SYSCALL_unknown;
	if (starts_with(name, "compat_sys_"))
		return syscall_call_find(name + strlen("compat_sys_"));
	if (starts_with(name, "compat_"))
		return syscall_call_find(name + strlen("compat_"));
	if (ends_with(name, "16") || ends_with(name, "32"))
		return call_known_as(arena_strndup(arena, name, strlen(name) - 2));
	return SONDE_SYSCALL_unknown;
}

static void write_family(struct draft *draft, const char *pattern)
{
	struct program *program = draft->program;
	/* No literal, so that the handlers of all calls come out the same. */
	const char *own_name = "__syscall_row_name()";

	draft->name_code = own_name;
	each_syscall(call) {
		draft->name = syscall_call_name(call);
		draft->call = call;
		if (!fnmatch(pattern, draft->name, 0))
			write_aliases(draft);
	}
	for (const struct synonym *row = synonyms; row < synonyms + ARRAY_SIZE(synonyms); row++) {
		draft->name = row->name;
		draft->call = row->call;
		draft->name_code = row->is_variant ?
					   own_name :
					   arena_printf(program->arena, "\"%s\"", row->name);
		if (row->is_variant &&
		    table_get(&program->syscall_aliases->probed, syscall_call_name(row->call)))
			continue;
		if (!fnmatch(pattern, draft->name, 0))
			write_aliases(draft);
	}
	draft->name = pattern;
	draft->call = native_call(program->arena, pattern);
	draft->name_code = own_name;
	draft->never = true;
	if (draft->call)
		write_aliases(draft);
}

/* The pattern for the names in a family that a point could match, or NULL. */
static const char *pattern_in(const struct point *point, const char *family)
{
	const char *first = point->components.v[0].name;

	/* Such a component can take in the call's name too. */
	if (strstr(first, "**"))
		return strncmp(first, family, MIN(strcspn(first, "*"), strlen(family))) ? NULL :
											  "*";
	if (point->components.n < 2 || fnmatch(first, family, 0))
		return NULL;
	return strstr(point->components.v[1].name, "**") ? "*" : point->components.v[1].name;
}

void syscall_aliases_load(struct program *program, const struct point *point)
{
	struct failure why;
	struct source *source;
	struct unit *unit;
	STRBUF(text);

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		const char *pattern = point ? pattern_in(point, families[i]) : "*";

		if (!pattern)
			continue;
		if (!program->syscall_aliases)
			program->syscall_aliases = scan_script(program);
		write_family(&(struct draft){ program, &text, .family = families[i] }, pattern);
	}
	if (!text.len)
		return;
	source = source_create(program->arena, SOURCE_NAME, text.data, text.len, ORIGIN_SYSTEM,
			       &why);
	if (!source) {
		diag_failure(program->diag, (struct loc){}, &why);
		return;
	}
	unit = parse_unit(&program->lang, source);
	if (unit)
		library_add(&program->library, &program->lang, unit);
}

static bool is_ours(struct loc loc)
{
	return is_in(loc, ORIGIN_SYSTEM) && streq(loc.source->name, SOURCE_NAME);
}

/* The call that one of our aliases leads to, or NULL. */
static const char *call_of(const struct match *match)
{
	const struct point *target;

	if (!match->alias || !is_ours(match->alias->decl->loc))
		return NULL;
	target = match->alias->decl->points.v[0];
	return target->components.n > 1 ? target->components.v[1].arg->text : NULL;
}

void syscall_aliases_drop_repeats(struct arena *arena, struct matches *matches)
{
	struct table by_own_name = {};
	uint32_t kept = 0;

	vec_each_ref(match, matches) {
		const char *call = call_of(match);

		if (call && streq(call, match->point.components.v[1].name))
			table_set(arena, &by_own_name, call, match);
	}
	vec_each(match, matches) {
		const char *call = call_of(&match);

		if (!call || streq(call, match.point.components.v[1].name) ||
		    !table_get(&by_own_name, call))
			matches->v[kept++] = match;
	}
	matches->n = kept;
}

/* The inner block of one of our .return aliases, or NULL. */
static struct node *yielding_block(const struct node *part)
{
	struct node *last = part->list.n ? part->list.v[part->list.n - 1] : NULL;

	return is_ours(part->loc) && last && last->kind == NODE_BLOCK ? last : NULL;
}

void syscall_aliases_yield(struct program *program, struct node *body)
{
	struct node *block = NULL;
	struct table own = {};
	uint32_t kept = 0;

	vec_each(part, &body->list) {
		if (block)
			node_walk(part, note_assignments,
				  &(struct name_search){ program->arena, &own });
		else
			block = yielding_block(part);
	}
	if (!block)
		return;
	vec_each(statement, &block->list) {
		const char *name = statement->left->left->text;

		if (!table_get(&own, name) && !library_global(&program->library, name, NULL))
			block->list.v[kept++] = statement;
	}
	block->list.n = kept;
}
