// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for lang/. Besides surviving any input, the front end must say why it refuses
 * one, and must unparse what it accepts into text that gives the same trees again.
 *
 * A form feed splits the input into a script and a macro library.
 */
#include "lang/parse.h"
#include "lang/unparse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *what, const struct strbuf *text)
{
	if (holds)
		return;
	fprintf(stderr, "%s\n%s\n", what, strbuf_str(text));
	abort();
}

/* Spells a tree out without unparse.c, whose faults would otherwise cancel out. */
static bool add_shape(struct node *node, void *shape)
{
	strbuf_addf(shape, "%d %d %d %d %lld %u <%s> ", node->kind, node->op, node->at,
		    node->postfix, (long long)node->number, node->list.n, node->text ?: "");
	for (int i = 0; i < NODE_KIDS; i++)
		strbuf_addc(shape, node->kids[i] ? '1' : '0');
	if (node->sort) {
		strbuf_addf(shape, " %d %d %d", node->sort->key, node->sort->descending,
			    node->sort->by);
		node_walk(node->sort->rank, add_shape, shape);
	}
	strbuf_addc(shape, '\n');
	return true;
}

static void add_probe_shape(struct strbuf *shape, const struct probe_decl *probe)
{
	vec_each(point, &probe->points)
		node_walk(point->condition, add_shape, shape);
	node_walk(probe->body, add_shape, shape);
	node_walk(probe->epilogue, add_shape, shape);
}

static void describe(const struct unit *unit, struct strbuf *text, struct strbuf *shape)
{
	unparse_unit(text, unit);
	vec_each(function, &unit->functions)
		node_walk(function->body, add_shape, shape);
	vec_each(alias, &unit->aliases)
		add_probe_shape(shape, alias);
	vec_each(probe, &unit->probes)
		add_probe_shape(shape, probe);
}

static struct source *source_of(struct lang *lang, const char *text, size_t len, enum origin origin)
{
	struct failure why;

	return source_create(lang->arena, "fuzz", text, len, origin, &why);
}

static void check_round_trip(struct lang *lang, const struct unit *unit)
{
	struct source *source;
	STRBUF(text);
	STRBUF(shape);
	STRBUF(text_again);
	STRBUF(shape_again);

	describe(unit, &text, &shape);
	/* What macros and {a,b} stand for may be too long to be written out as a script. */
	if (text.len > MAX_TOKENS)
		return;
	lang->diag->out = stderr;
	lang->macros = (struct table){};
	source = source_of(lang, strbuf_str(&text), text.len, ORIGIN_LIBRARY);
	unit = source ? parse_unit(lang, source) : NULL;
	require(unit, "the unparsed text does not parse:", &text);
	describe(unit, &text_again, &shape_again);
	require(streq(strbuf_str(&text), strbuf_str(&text_again)), "not a fixed point:", &text);
	require(streq(strbuf_str(&shape), strbuf_str(&shape_again)), "another tree:", &text);
}

static void check(struct lang *lang, const char *text, size_t size)
{
	const char *feed = memchr(text, '\f', size);
	size_t len = feed ? (size_t)(feed - text) : size;
	struct source *script = source_of(lang, text, len, ORIGIN_SCRIPT);
	struct source *library = source_of(lang, text + len, size - len, ORIGIN_LIBRARY);
	struct unit *unit;

	if (!script || !library)
		return;
	parse_macros(lang, library);
	*lang->diag = (struct diag){ .arena = lang->arena, .out = lang->diag->out };
	unit = parse_unit(lang, script);
	require(!unit == !!lang->diag->errors, "the result and the errors disagree",
		&(struct strbuf){});
	if (unit)
		check_round_trip(lang, unit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *args[] = { "5", "begin", "a + \"b", "", "$1", "x) {" };
	const struct kernel kernel = { .cpu = cpu_native(), .release = "6.1.0-9-amd64" };
	static FILE *nowhere;
	struct arena arena = {};
	struct diag diag = { .arena = &arena };
	struct lang lang = {
		.arena = &arena,
		.diag = &diag,
		.kernel = &kernel,
		.runtime = "kernel",
		.compatible = SYSTEMTAP_VERSION,
		.guru = size % 4,
		.args = { .v = args, .n = ARRAY_SIZE(args) },
	};

	nowhere = nowhere ?: fopen("/dev/null", "we");
	diag.out = nowhere;
	check(&lang, (const char *)data, size);
	arena_deinit(&arena);
	return 0;
}
