// SPDX-License-Identifier: GPL-2.0
/* The words that no tapset defines. */
#include "cli/lsp/items.h"

struct builtin {
	const char *form, *help;
};

static const struct builtin prints[] = {
	{ "print(values...)", "prints its arguments" },
	{ "println(values...)", "prints its arguments, and ends the line" },
	{ "printd(delimiter, values...)", "prints values with a delimiter between them" },
	{ "printdln(delimiter, values...)", "is printd(), and ends the line" },
	{ "printf(format, values...)", "prints values as a format says" },
	{ "sprint(values...)", "returns what print() would print" },
	{ "sprintln(values...)", "returns what println() would print" },
	{ "sprintd(delimiter, values...)", "returns what printd() would print" },
	{ "sprintdln(delimiter, values...)", "returns what printdln() would print" },
	{ "sprintf(format, values...)", "returns what printf() would print" },
};

/* An operator that is not here is still offered, by its name alone. */
static const struct builtin operators[] = {
	{ "@count(statistic)", "the number of samples" },
	{ "@sum(statistic)", "the sum of the samples" },
	{ "@min(statistic)", "the smallest sample" },
	{ "@max(statistic)", "the largest sample" },
	{ "@avg(statistic)", "the mean of the samples, rounded towards 0" },
	{ "@variance(statistic)", "the sample variance, rounded down" },
	{ "@percentile(statistic, rank)", "the sample at a rank from 0 to 100" },
	{ "@hist_log(statistic)", "a histogram with a bucket for each power of two" },
	{ "@hist_linear(statistic, low, high, width)", "a histogram with buckets of one width" },
	{ "@entry(expression)", "in a .return probe, the value that this had at the call" },
	{ "@defined(expression)", "whether the $variables and members in this exist at the site" },
	{ "@probewrite(variable)", "in an alias, whether the probe's handler assigns to this" },
	{ "@cast(pointer, \"type\"[, \"object\"])", "a number as a pointer to a type" },
	{ "@var(\"name\"[, \"object\"])", "a variable of the probed code, by its name" },
};

static const char *name_of(struct arena *arena, const struct builtin *builtin)
{
	return arena_strndup(arena, builtin->form, strcspn(builtin->form, "("));
}

static void add_builtins(struct items *items, enum item_kind kind, const struct builtin *builtins,
			 size_t count)
{
	for (const struct builtin *builtin = builtins; builtin < builtins + count; builtin++)
		items_offer(items, (struct item){ kind, name_of(items->arena, builtin),
						  builtin->form, .help = builtin->help });
}

void add_prints(struct items *items)
{
	add_builtins(items, ITEM_FUNCTION, prints, ARRAY_SIZE(prints));
}

void add_operators(struct items *items)
{
	static const char *const names[] = {
#define AT(name, spelling, ...) "@" spelling,
#include "lang/operators.def"
#undef AT
	};

	add_builtins(items, ITEM_OPERATOR, operators, ARRAY_SIZE(operators));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		items_offer(items, (struct item){ ITEM_OPERATOR, .name = names[i] });
	items_offer(items, (struct item){ ITEM_KEYWORD, .name = "@define" });
}

static const char *keywords_at(const struct cursor *cursor)
{
	int before = cursor->token[-1].kind;

	if (cursor->in_code)
		return "if else for foreach while in limit break continue next return delete try catch";
	if (before == ':')
		return "long string";
	if (before == T_FUNCTION || before == T_GLOBAL || before == ',' || cursor->paren)
		return NULL;
	return "probe function global private";
}

void add_keywords(struct items *items)
{
	const char *keywords = keywords_at(items->cursor);
	char *rest = keywords ? arena_strdup(items->arena, keywords) : NULL;

	while (rest)
		items_offer(items, (struct item){ ITEM_KEYWORD, .name = strsep(&rest, " ") });
}
