// SPDX-License-Identifier: GPL-2.0
/* Runs passes 1 and 2, as `sonde -p2` does, and puts what they say in the protocol's terms. */
#include "cli/lsp/analysis.h"
#include "cli/lsp/answers.h"

/* This is no fault of a script that is meant for -c or -x. */
#define NO_TARGET "stands for the target, but there is none"

enum severity {
	SEVERITY_ERROR = 1,
	SEVERITY_WARNING,
	SEVERITY_INFORMATION,
};

static json_t *diagnostic_json(json_t *range, enum severity severity, const char *message)
{
	return json_pack("{so si ss so}", "range", range, "severity", severity, "source", "sonde",
			 "message", text_json(message));
}

static json_t *failure_json(json_t *range, enum severity severity, const struct failure *why)
{
	autofree char *message =
		xasprintf("%s%s%s", why->cause, why->remedy[0] ? "\nhelp: " : "", why->remedy);

	return diagnostic_json(range, severity, message);
}

json_t *failure_diagnostics(const struct failure *why)
{
	struct position start = {};

	return json_pack("[o]", failure_json(range_json(start, start), SEVERITY_ERROR, why));
}

/* An argument that was made up, in a place or right after it; or NULL. */
static const struct loc *guess_near(const struct analysis *analysis, struct loc loc)
{
	if (!is_in_document(analysis, loc))
		return NULL;
	vec_each_ref(guess, &analysis->guesses)
		if (guess->offset + guess->len > loc.offset &&
		    guess->offset <= loc.offset + loc.len)
			return guess;
	return NULL;
}

static json_t *guess_json(const struct analysis *analysis, struct loc guess)
{
	autofree char *message = xasprintf(
		"the script is checked only in part, since %.*s is not known\n"
		"help: give examples of its arguments at its top, as in: # args: vfs_read 10",
		guess.len, guess.source->text + guess.offset);

	return diagnostic_json(loc_range(analysis, guess), SEVERITY_INFORMATION, message);
}

static void add_related(const struct analysis *analysis, const struct remark *remark,
			json_t *related)
{
	json_t *location = loc_location(analysis, remark->loc);

	if (location)
		json_array_append_new(related, json_pack("{soso}", "location", location, "message",
							 text_json(remark->message)));
}

static enum severity severity_of(const struct remark *remark)
{
	if (strstr(remark->message, HEADERS_NOT_COMPILED) || strstr(remark->message, NO_TARGET))
		return SEVERITY_INFORMATION;
	return streq(remark->severity, "error") ? SEVERITY_ERROR : SEVERITY_WARNING;
}

/* What is wrong in a tapset is shown where a note leads into the document, or else at its start. */
static struct loc place_in_document(const struct analysis *analysis, const struct remark *first,
				    const struct remark *end)
{
	for (const struct remark *remark = first; remark < end; remark++)
		if (is_in_document(analysis, remark->loc))
			return remark->loc;
	return (struct loc){ .source = analysis->source };
}

/* For an error or a warning, with the help and the notes that follow it. */
static json_t *remarks_json(const struct analysis *analysis, const struct remark *first,
			    const struct remark *end)
{
	struct loc place = place_in_document(analysis, first, end);
	const struct loc *guess = guess_near(analysis, first->loc);
	json_t *related, *diagnostic;
	uint32_t line, column;
	STRBUF(message);

	if (guess)
		return guess_json(analysis, *guess);
	related = json_array();
	if (first->loc.source && !is_in_document(analysis, first->loc)) {
		loc_position(analysis->arena, first->loc, &line, &column);
		strbuf_addf(&message, "%s:%u:%u: ", first->loc.source->name, line, column);
		add_related(analysis, first, related);
	}
	strbuf_adds(&message, first->message);
	for (const struct remark *remark = first + 1; remark < end; remark++) {
		if (remark->loc.source)
			add_related(analysis, remark, related);
		else
			strbuf_addf(&message, "\n%s: %s", remark->severity, remark->message);
	}
	if (strstr(first->message, NO_TARGET))
		strbuf_adds(
			&message,
			"\nhelp: to have the rest checked, start the script with: # options: -c PROGRAM");
	diagnostic = diagnostic_json(loc_range(analysis, place), severity_of(first), message.data);
	if (json_array_size(related))
		json_object_set(diagnostic, "relatedInformation", related);
	json_decref(related);
	return diagnostic;
}

static bool adds_to_last(const struct remark *remark)
{
	return streq(remark->severity, "help") || streq(remark->severity, "note");
}

static void add_remarks(const struct analysis *analysis, json_t *diagnostics)
{
	const struct remark *remarks = analysis->remarks.v;

	for (uint32_t first = 0, end; first < analysis->remarks.n; first = end) {
		for (end = first + 1; end < analysis->remarks.n && adds_to_last(&remarks[end]);)
			end++;
		json_array_append_new(diagnostics,
				      remarks_json(analysis, remarks + first, remarks + end));
	}
}

static void tell_of_cut(const struct diag *diag, json_t *diagnostics)
{
	struct position start = {};
	struct failure why;

	if (diag->errors <= MAX_DIAGNOSTICS && diag->warnings <= MAX_DIAGNOSTICS)
		return;
	failure_set(&why, "more than %d %s; the rest are not shown", MAX_DIAGNOSTICS,
		    diag->errors > MAX_DIAGNOSTICS ? "errors" : "warnings");
	json_array_append_new(diagnostics,
			      failure_json(range_json(start, start), SEVERITY_INFORMATION, &why));
}

/* A file without a probe is a tapset, or a script that is not finished. Neither is at fault. */
static int add_probe(struct analysis *analysis)
{
	static const char text[] = "probe never {}";
	struct failure unused;

	return program_parse(analysis->program,
			     source_create(analysis->arena, "<editor>", text, strlen(text),
					   ORIGIN_SCRIPT, &unused));
}

static void check(struct analysis *analysis)
{
	const struct unit *unit = analysis_parse(analysis, false);

	if (!unit || analysis->diag.errors || (!unit->probes.n && add_probe(analysis)))
		return;
	program_elaborate(analysis->program);
}

json_t *diagnose(const struct job *job, const struct document *document)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct settings *settings;
	struct analysis analysis;
	struct failure why;
	json_t *diagnostics;

	if (analysis_init(&analysis, &arena, job, document, &why))
		return failure_diagnostics(&why);
	do
		check(&analysis);
	while (analysis_give_way(&analysis));

	diagnostics = json_array();
	settings = &analysis.settings;
	if (settings->fault.source)
		json_array_append_new(diagnostics,
				      failure_json(loc_range(&analysis, settings->fault),
						   SEVERITY_WARNING, &settings->why));
	add_remarks(&analysis, diagnostics);
	tell_of_cut(&analysis.diag, diagnostics);
	return diagnostics;
}
