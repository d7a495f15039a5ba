// SPDX-License-Identifier: GPL-2.0
#include "cli/run/new_files.h"

#include "cli/run/script.h"
#include "lib/log.h"
#include "translator/providers/function_sites.h"

static bool is_new_to(const struct file_watch *watch, const struct object *file,
		      const char *identity)
{
	vec_each(known, &watch->known)
		if (streq(known, identity))
			return false;
	return watch->is_for_libraries == file->is_library &&
	       object_goes_by(file, watch->pattern) &&
	       (!watch->function || object_defines((struct object *)file, watch->function));
}

static bool may_match(const struct job *job, const struct object *file)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *identity = file_identity(&arena, file->path, file->build_id);

	vec_each_ref(watch, &job->watches)
		if (is_new_to(watch, file, identity))
			return true;
	return false;
}

static void warn_if_wanted(const struct job *job, const char *path)
{
	vec_each(watch, &job->watches)
		if (!starts_with(path, "/memfd:") &&
		    file_goes_by(path, basename(path), watch.pattern)) {
			log_warning("cannot probe '%s': it is gone, or is another build here",
				    path);
			return;
		}
}

static int translate_with(const struct job *job, const struct object *file,
			  struct translation *translation)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct translate_options options = job->translate;
	struct diag diag = { .arena = &arena, .out = stderr, .hide_warnings = true };
	struct program *program;
	int status;

	options.target.new_file = &(struct mapped_file){ .name = file->name, .path = file->path };
	program = program_create(&arena, &diag, &options);
	status = parse_script(&arena, job, program) ?:
			 program_elaborate(program) ?:
						      program_emit(program, translation);
	program_destroy(program);
	return status;
}

int find_sites_in_new_file(void *context, const char *path, const struct object *file,
			   bool is_replacement, struct strbuf *manifest, struct failure *why)
{
	const struct job *job = context;
	struct translation translation __cleanup(translation_deinit) = {};

	if (!file && is_replacement)
		return fail(why, "'%s' has been replaced by a file that cannot be read here", path);
	if (!file)
		warn_if_wanted(job, path);
	if (!file || (!is_replacement && !may_match(job, file)))
		return 0;
	log_verbose(1, "Looking for sites in %s", path);
	if (translate_with(job, file, &translation))
		return fail(why, "the target has mapped '%s', where the script cannot be used",
			    path);
	strbuf_add(manifest, translation.manifest.data, translation.manifest.len);
	if (streq(translation.code.data, job->running_code))
		return 0;
	failure_set(
		why,
		"the target has mapped '%s', where the script needs other code than it was compiled to",
		path);
	return remedy(why, "name that file in a probe point, as in process(\"%s\")", path);
}
