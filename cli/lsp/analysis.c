// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/analysis.h"

#include <ctype.h>

#include "lib/log.h"
#include "lib/paths.h"

#define BOM "\xef\xbb\xbf"
#define MAX_GUESSED_ARGUMENTS 100

static const char *refuse_headers(__maybe_unused struct arena *arena,
				  __maybe_unused const struct kernel *kernel, const char *headers,
				  struct failure *why)
{
	failure_set(why, "%s is not checked: " HEADERS_NOT_COMPILED, headers);
	return NULL;
}

struct span analysis_tokens(const struct analysis *analysis, struct source *source)
{
	struct arena *arena = analysis->arena;
	struct diag diag = { .arena = arena, .out = stderr };
	struct lang lang = { .arena = arena,
			     .diag = &diag,
			     .guru = true,
			     .args = analysis->settings.translate.args };
	struct input in = { .lang = &lang, .arena = arena, .diag = &diag, .source = source };
	struct token *kept;
	TOKENS(tokens);

	lex(&in, &tokens);
	form_words(&in, &tokens);
	kept = arena_array(arena, struct token, tokens.n + 2) + 1;
	for (uint32_t i = 0; i < tokens.n; i++)
		kept[i] = tokens.v[i];
	kept[tokens.n].loc = (struct loc){ source, source->len, 0 };
	return (struct span){ kept, kept + tokens.n };
}

/* Else a script that takes arguments would not get past the lexer. */
static void guess_arguments(struct analysis *analysis)
{
	struct span tokens = analysis_tokens(analysis, analysis->source);
	struct strings *args = &analysis->settings.translate.args;

	for (const struct token *token = tokens.at; token < tokens.end; token++) {
		const char *text = analysis->source->text + token->loc.offset;
		unsigned long number;

		if (token->kind != T_JUNK || !strchr("$@", text[0]) ||
		    !isdigit((unsigned char)text[1]))
			continue;
		number = strtoul(text + 1, NULL, 10);
		if (!number || number > MAX_GUESSED_ARGUMENTS)
			continue;
		vec_push(analysis->arena, &analysis->guesses, token->loc);
		while (args->n < number)
			vec_push(analysis->arena, args, "1");
	}
}

static bool is_below(const char *path, const char *folder)
{
	autofree char *file = realpath(path, NULL), *top = realpath(folder, NULL);

	return file && top && starts_with(file, top) && file[strlen(top)] == '/';
}

static bool is_tapset(const struct analysis *analysis)
{
	const char *path = analysis->source->name;

	vec_each(folder, &analysis->settings.translate.tapset_folders)
		if (is_below(path, folder))
			return true;
	return is_below(path, arena_printf(analysis->arena, "%s/tapset", data_folder()));
}

int analysis_init(struct analysis *analysis, struct arena *arena, const struct job *job,
		  const struct document *document, struct failure *why)
{
	struct settings *settings = &analysis->settings;
	const char *text = strbuf_str(&document->text);

	*analysis = (struct analysis){
		.arena = arena,
		.document = document,
		.source = source_create(arena, uri_to_path(arena, document->uri) ?: document->uri,
					text, document->text.len, ORIGIN_SCRIPT, why),
		.has_bom = starts_with(text, BOM),
	};
	if (!analysis->source)
		return -1;
	settings_read(arena, job, analysis->source, settings);
	settings->translate.compile_headers = refuse_headers;
	analysis->is_tapset = is_tapset(analysis);
	guess_arguments(analysis);
	/* A key that is pressed must not start a download. */
	unsetenv("DEBUGINFOD_URLS");
	return 0;
}

int analysis_insert(struct analysis *analysis, uint32_t offset, const char *text)
{
	const struct source *old = analysis->source;
	const char *all = arena_printf(analysis->arena, "%.*s%s%s", offset, old->text, text,
				       old->text + offset);
	struct failure unused;
	struct source *source =
		source_create(analysis->arena, old->name, all, strlen(all), old->origin, &unused);

	if (!source)
		return -1;
	analysis->source = source;
	return 0;
}

static void keep_remark(void *context, struct loc loc, const char *severity, const char *message)
{
	struct analysis *analysis = context;

	vec_push(analysis->arena, &analysis->remarks,
		 { loc, severity, arena_strdup(analysis->arena, message) });
}

struct unit *analysis_parse(struct analysis *analysis, bool keeps_broken)
{
	struct translate_options *options = &analysis->settings.translate;
	struct program *program;

	analysis->diag = (struct diag){
		.arena = analysis->arena,
		.out = stderr,
		.listener = keep_remark,
		.context = analysis,
		.hide_warnings = log_hide_warnings,
		.warnings_fail = analysis->settings.warnings_fail,
	};
	analysis->remarks.n = 0;
	program = analysis->program = program_create(analysis->arena, &analysis->diag, options);
	/* A tapset may hold embedded C without -g. */
	program->lang.guru |= analysis->is_tapset;
	program->lang.args_used = analysis->guesses.n ? options->args.n : 0;
	if (!keeps_broken && ends_with(analysis->source->name, ".stpm")) {
		parse_macros(&program->lang, analysis->source);
		return NULL;
	}
	program->lang.keeps_broken = keeps_broken;
	program_parse(program, analysis->source);
	program->lang.keeps_broken = false;
	return program->script.n ? program->script.v[0] : NULL;
}

bool analysis_give_way(struct analysis *analysis)
{
	const struct backend **current = &analysis->settings.translate.backend;
	uint64_t lacks = analysis->program ? program_lacks(analysis->program) : 0;

	vec_each(backend, &analysis->settings.backends) {
		if (lacks && backend > *current && backend_can(backend, lacks)) {
			*current = backend;
			return true;
		}
	}
	return false;
}

uint32_t analysis_offset(const struct analysis *analysis, struct position position)
{
	position.character -= analysis->has_bom && !position.line && position.character;
	return position_offset(analysis->source->text, analysis->source->len, position);
}

bool is_in_document(const struct analysis *analysis, struct loc loc)
{
	return is_in(loc, ORIGIN_SCRIPT) && streq(loc.source->name, analysis->source->name);
}

static struct position position_in(const struct analysis *analysis, struct loc loc, size_t offset)
{
	struct position position = offset_position(loc.source->text, MIN(offset, loc.source->len));

	position.character += analysis->has_bom && !position.line && is_in_document(analysis, loc);
	return position;
}

json_t *loc_range(const struct analysis *analysis, struct loc loc)
{
	return range_json(position_in(analysis, loc, loc.offset),
			  position_in(analysis, loc, loc.offset + loc.len));
}

json_t *loc_location(const struct analysis *analysis, struct loc loc)
{
	json_t *uri = NULL;

	if (is_in_document(analysis, loc))
		uri = json_string(analysis->document->uri);
	else if (loc.source)
		uri = path_to_uri(loc.source->name);
	return uri ? json_pack("{soso}", "uri", uri, "range", loc_range(analysis, loc)) : NULL;
}
