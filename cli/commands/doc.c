// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/doc.h"

#include <fnmatch.h>

#include "lang/doc.h"
#include "translator/library.h"

struct tapset {
	const char *name, *headline;
	struct docs docs;
};

struct tapsets {
	VEC_FIELDS(struct tapset);
};

static int by_name(const void *a, const void *b)
{
	const struct tapset *left = a, *right = b;

	return strcmp(left->name, right->name);
}

static int load_tapsets(struct arena *arena, const struct options *options, struct tapsets *tapsets)
{
	struct diag diag = { .arena = arena, .out = stderr };
	struct kernel kernel;
	struct lang lang = { .arena = arena,
			     .diag = &diag,
			     .kernel = &kernel,
			     .runtime = "kernel",
			     .compatible = SYSTEMTAP_VERSION };
	struct library library = {};

	kernel_find(arena, cpu_native(), NULL, &kernel, &(struct failure){});
	library_open(&library, &lang, &options->translate.tapset_folders, "");
	vec_each(source, &library.sources) {
		const char *file = basename(source->name);
		struct tapset tapset = {
			.name = arena_strndup(arena, file, strrchr(file, '.') - file),
			.headline = read_headline(arena, source),
		};

		/* The macros of NAME.stpm follow the functions of NAME.stp. */
		if (tapsets->n && streq(vec_last(tapsets).name, tapset.name))
			tapset = tapsets->v[--tapsets->n];
		read_docs(arena, source, &tapset.docs);
		if (tapset.docs.n)
			vec_push(arena, tapsets, tapset);
	}
	vec_sort(tapsets, by_name);
	return diag.errors ? -1 : 0;
}

static void print_names(const struct doc *doc, const char *quote)
{
	vec_each(name, &doc->names)
		printf("%s%s%s%s", name_index ? ", " : "", quote, name, quote);
}

static void print_doc(const struct tapset *tapset, const struct doc *doc)
{
	print_names(doc, "");
	printf(" - %s\n\n", doc->summary);
	vec_each(form, &doc->forms)
		printf("    %s\n", form);
	vec_each(item, &doc->items)
		printf("%s    %s: %s\n", item_index || !doc->forms.n ? "" : "\n", item.name,
		       item.meaning);
	vec_each(line, &doc->lines)
		printf("%s%s\n", *line ? "    " : "", line);
	printf("\n    In the tapset '%s'.\n", tapset->name);
}

static void print_contents(const struct tapset *tapset)
{
	printf("%s\n\n", tapset->headline);
	vec_each_ref(doc, &tapset->docs) {
		printf("    ");
		print_names(doc, "");
		printf(" - %s\n", doc->summary);
	}
}

static void print_markdown_text(const char *text)
{
	for (; *text; text++)
		printf(strchr("*_<[\\|", *text) ? "\\%c" : "%c", *text);
}

static void print_markdown_doc(const struct doc *doc)
{
	printf("- ");
	if (!doc->forms.n)
		print_names(doc, "`");
	vec_each(form, &doc->forms)
		printf("%s`%s`", form_index ? ", " : "",
		       starts_with(form, "function ") ? strchr(form, ' ') + 1 : form);
	printf(": ");
	print_markdown_text(doc->summary);
	putchar('.');
	vec_each(line, &doc->lines) {
		printf("%s", *line ? " " : "");
		print_markdown_text(line);
	}
	putchar('\n');
	vec_each(item, &doc->items) {
		printf("  - `%s`: ", item.name);
		print_markdown_text(item.meaning);
		putchar('\n');
	}
}

static void print_markdown(const struct tapsets *tapsets)
{
	puts("# Tapset reference\n\n`sonde doc --markdown` makes this from the tapsets' comments.");
	vec_each_ref(tapset, tapsets) {
		printf("\n## %s\n\n", tapset->name);
		print_markdown_text(tapset->headline);
		puts("\n");
		vec_each_ref(doc, &tapset->docs)
			print_markdown_doc(doc);
	}
}

static void print_index(const struct tapsets *tapsets)
{
	vec_each(tapset, tapsets)
		printf("%-16s %s\n", tapset.name, tapset.headline);
	puts("\n'sonde doc NAME' describes a tapset, a function or an alias. NAME may be a glob.");
}

/* A comment on "syscall.*" answers to "syscall.read" as well. */
static bool answers_to(const struct doc *doc, const char *pattern, struct suggestions *near)
{
	vec_each(name, &doc->names) {
		if (!fnmatch(pattern, name, 0) || !fnmatch(pattern, name + (*name == '@'), 0) ||
		    !fnmatch(name, pattern, 0))
			return true;
		suggest(near, name);
	}
	return false;
}

static int print_matches(struct arena *arena, const struct tapsets *tapsets, const char *pattern,
			 unsigned int *shown)
{
	struct suggestions near = { .wanted = pattern };
	unsigned int before = *shown;
	struct failure why;

	vec_each_ref(tapset, tapsets) {
		vec_each_ref(doc, &tapset->docs) {
			if (!answers_to(doc, pattern, &near))
				continue;
			printf("%s", (*shown)++ ? "\n" : "");
			print_doc(tapset, doc);
		}
	}
	vec_each_ref(tapset, tapsets) {
		suggest(&near, tapset->name);
		if (!streq(tapset->name, pattern))
			continue;
		printf("%s", (*shown)++ ? "\n" : "");
		print_contents(tapset);
	}
	if (*shown > before)
		return 0;
	failure_set(&why, "no tapset describes '%s'", pattern);
	failure_set_remedy(&why, "%s",
			   suggestions_text(&near, arena) ?: "'sonde doc' lists the tapsets");
	failure_report(&why);
	return 1;
}

int show_docs(struct arena *arena, const struct options *options)
{
	struct tapsets tapsets = {};
	unsigned int shown = 0;
	int status = 0;

	if (load_tapsets(arena, options, &tapsets))
		return 1;
	if (options->markdown)
		print_markdown(&tapsets);
	else if (!options->translate.args.n)
		print_index(&tapsets);
	vec_each(pattern, &options->translate.args)
		status |= print_matches(arena, &tapsets, pattern, &shown);
	return status;
}
