// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/process_files.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/probed.h"
#include "translator/providers/provider.h"

/* The kernel's limits on a script's first line, and on scripts that interpret scripts. */
#define MAX_INTERPRETER_LINE 256
#define MAX_INTERPRETERS 4

int process_point_pid(const struct point *point, struct failure *why)
{
	const struct node *arg = point_component(point, "process")->arg;

	if (!arg || arg->kind != NODE_NUMBER)
		return 0;
	if (arg->number <= 0 || arg->number > INT32_MAX)
		return fail(why, "there is no process %" PRId64, arg->number);
	return (int)arg->number;
}

/* The program that a script names after "#!", looking through env; or NULL. */
static const char *interpreter_of(struct arena *arena, const char *name)
{
	struct mapped_file file;
	autoclose int fd = process_find_file(arena, 0, name, &file) ?:
				   probed_open_head(file.path, MAX_INTERPRETER_LINE);
	char line[MAX_INTERPRETER_LINE + 1] = "", *rest, *word;

	if (fd < 0 || pread(fd, line, MAX_INTERPRETER_LINE, 0) < 0 || !starts_with(line, "#!"))
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	word = strtok_r(line + strlen("#!"), " \t", &rest);
	if (word && streq(basename(word), "env"))
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (*word == '-' || strchr(word, '=')));
	return word ? arena_strdup(arena, word) : NULL;
}

static struct object *open_program(const struct provider_env *env, const char *name,
				   struct failure *why)
{
	struct object *program =
		debuginfo_program(env->debuginfo, name, process_target_pid(env), why);

	/* Other targets may be in other containers. */
	vec_each(pid, &env->target->pids)
		if (!program && pid_index)
			program = debuginfo_program(env->debuginfo, name, pid, why);
	for (int i = 0; !program && i < MAX_INTERPRETERS; i++) {
		name = interpreter_of(env->arena, name);
		if (!name)
			break;
		program = debuginfo_program(env->debuginfo, name, process_target_pid(env), why);
	}
	return program;
}

struct object *process_target(const struct provider_env *env, int pid, struct failure *why)
{
	if (pid || process_target_pid(env))
		return debuginfo_process(env->debuginfo, pid ?: process_target_pid(env), why);
	if (env->target->program)
		return open_program(env, env->target->program, why);
	failure_set(why,
		    "'process' without a path or a pid stands for the target, but there is none");
	failure_set_remedy(why, "give one with -c or -x, or write process(\"PATH\")");
	return NULL;
}

/*
 * Containers of one image each see its files on a device of their own. The kernel's probes are on
 * the file beneath, so one for each container would count every hit several times.
 */
static bool is_same_beneath(const struct object *a, const struct object *b)
{
	struct file_status left, right;

	return streq(a->build_id ?: "", b->build_id ?: "") && !probed_status(a->path, &left) &&
	       !probed_status(b->path, &right) && (uint32_t)left.inode == (uint32_t)right.inode &&
	       left.size == right.size &&
	       (left.is_on_overlay || right.is_on_overlay || left.device == right.device);
}

static void add_once(const struct provider_env *env, struct objects *objects, struct object *object)
{
	bool probes_beneath = backend_can(env->backend, SONDE_CAN_PROBE_KERNEL) &&
			      (env->target->is_cgroup || env->target->pids.n > 1);

	vec_each(known, objects)
		if (known == object || (probes_beneath && is_same_beneath(known, object)))
			return;
	vec_push(env->arena, objects, object);
}

/* A glob that covers lib64 means wherever libraries are, which on Debian is elsewhere. */
static void glob_multiarch(struct arena *arena, const struct cpu *cpu, const char *pattern,
			   struct strings *paths)
{
	const char *name = strrchr(pattern, '/');
	const char *folder = name ? arena_strndup(arena, pattern, name - pattern) : "";

	if (!fnmatch(folder, "/lib64", FNM_PATHNAME) ||
	    !fnmatch(folder, "/usr/lib64", FNM_PATHNAME))
		probed_list(arena, ASK_MATCHES,
			    arena_printf(arena, "%s%s", cpu->multiarch_folder, name), paths);
}

static int open_matches(const struct provider_env *env, const char *pattern,
			struct objects *programs, struct failure *why)
{
	struct strings paths = {};

	probed_list(env->arena, ASK_MATCHES, pattern, &paths);
	glob_multiarch(env->arena, env->kernel->cpu, pattern, &paths);
	vec_each(path, &paths) {
		struct object *program = debuginfo_program(
			env->debuginfo,
			arena_printf(env->arena, "%s%s", strchr(path, '/') ? "" : "./", path),
			process_target_pid(env), why);

		if (program)
			add_once(env, programs, program);
	}
	if (programs->n)
		return 0;
	failure_set(why, "no program or library matches '%s'", pattern);
	return strchr(pattern, '/') ? -1 : remedy(why, "a wildcard is not looked up in PATH");
}

static int open_programs(const struct provider_env *env, const char *path, int pid,
			 struct objects *programs, struct failure *why)
{
	struct object *program =
		path ? open_program(env, path, why) : process_target(env, pid, why);

	if (!program)
		return path && is_glob(path) ? open_matches(env, path, programs, why) : -1;
	vec_push(env->arena, programs, program);
	return 0;
}

/* The file that this translation is for, if it is of that kind and name; or NULL. */
static struct object *new_file(const struct provider_env *env, const char *pattern, bool is_library)
{
	struct failure ignored;
	struct object *file =
		env->target->new_file ?
			debuginfo_mapped_file(env->debuginfo, env->target->new_file, 0, &ignored) :
			NULL;

	return file && file->is_library == is_library && object_goes_by(file, pattern) ? file :
											 NULL;
}

static void add_program(const struct provider_env *env, struct object *program, const char *pattern,
			struct objects *programs)
{
	if (program && object_goes_by(program, pattern))
		add_once(env, programs, program);
}

void process_target_programs(const struct provider_env *env, const char *pattern,
			     struct objects *programs)
{
	struct failure ignored;

	add_program(env, process_target(env, 0, &ignored), pattern, programs);
	vec_each(pid, &env->target->pids)
		add_program(env, process_target(env, pid, &ignored), pattern, programs);
	vec_each(name, &env->target->likely_programs)
		add_program(env, open_program(env, name, &ignored), pattern, programs);
	add_program(env, new_file(env, pattern, false), pattern, programs);
}

static struct library_hints hints_for(const struct provider_env *env,
				      const struct process_file *file)
{
	const struct target_facts *target = env->target;
	struct library_hints hints = { .preloads = target->preloads,
				       .folders = target->library_path };
	struct failure ignored;

	if (file->pid)
		vec_push(env->arena, &hints.processes, file->pid);
	vec_each(pid, &target->pids)
		if (!file->pid && process_target(env, pid, &ignored) == file->program)
			vec_push(env->arena, &hints.processes, pid);
	hints.only_mapped = hints.processes.n;
	if (!hints.only_mapped && !target->program && env->kernel && env->kernel->running &&
	    !env->listing)
		processes_running(env->arena, file->program->path, &hints.processes);
	return hints;
}

int process_file_libraries(const struct provider_env *env, const struct process_file *file,
			   const char *pattern, struct objects *libraries, struct failure *why)
{
	const struct library_hints hints = hints_for(env, file);

	return object_libraries(file->program, &hints, pattern, libraries, why);
}

/* Returns -1 only for what is worse than finding none. */
static int add_libraries_of(const struct provider_env *env, const struct process_file *file,
			    const char *pattern, struct objects *libraries, struct failure *why)
{
	struct objects found = {};

	if (process_file_libraries(env, file, pattern, &found, why) == LIBRARY_UNREADABLE)
		return -1;
	vec_each(library, &found)
		add_once(env, libraries, library);
	return 0;
}

int process_target_libraries(const struct provider_env *env, const char *pattern,
			     struct objects *libraries, struct failure *why)
{
	struct objects programs = {};

	process_target_programs(env, "*", &programs);
	/* Backwards, so that a failure speaks of the first. */
	for (uint32_t i = programs.n; i--;)
		if (add_libraries_of(env, &(struct process_file){ .program = programs.v[i] },
				     pattern, libraries, why))
			return -1;
	return 0;
}

static int add_libraries(const struct provider_env *env, struct process_file file, bool of_target,
			 const char *pattern, struct process_files *files, struct failure *why)
{
	const char *head = file.head;
	struct objects libraries = {};

	if (of_target ? process_target_libraries(env, pattern, &libraries, why) :
			add_libraries_of(env, &file, pattern, &libraries, why))
		return -1;
	/* A path may lead to libraries that the program opens later. */
	if (is_glob(pattern) && strchr(pattern, '/'))
		open_matches(env, pattern, &libraries, why);
	if (new_file(env, pattern, true))
		add_once(env, &libraries, new_file(env, pattern, true));
	vec_each(library, &libraries) {
		file.object = library;
		file.head = arena_printf(env->arena, "%s.%s", head,
					 component_text(env->arena, "library", library->name));
		vec_push(env->arena, files, file);
	}
	return 0;
}

static int find_programs(const struct provider_env *env, const char *path, int pid,
			 const char *of_target, struct objects *programs, struct failure *why)
{
	if (!of_target)
		return open_programs(env, path, pid, programs, why);
	if (!process_target(env, 0, why))
		return -1;
	process_target_programs(env, of_target, programs);
	failure_set(why, "the target runs no program that matches '%s'", of_target);
	return 0;
}

int process_files_find(struct provider_env *env, const struct point *point, const char *of_target,
		       struct process_files *files, struct failure *why)
{
	const struct component *library = point_component(point, "library");
	const struct node *arg = point_component(point, "process")->arg;
	const char *path = arg && arg->kind == NODE_STRING ? arg->text : NULL;
	int pid = process_point_pid(point, why);
	struct objects programs = {};

	if (point_component(point, "debuginfod") && !*(getenv("DEBUGINFOD_URLS") ?: "")) {
		failure_set(why, "no debuginfod server is named");
		return remedy(why, "set DEBUGINFOD_URLS, or write the point without 'debuginfod.'");
	}
	if (pid < 0 || find_programs(env, path, pid, of_target, &programs, why))
		return -1;
	vec_each(program, &programs) {
		struct process_file file = {
			.object = program,
			.program = program,
			.head = pid ? arena_printf(env->arena, "process(%d)", pid) :
				      component_text(env->arena, "process", program->name),
			.pid = pid,
			.only_in_program = library && path && !program->is_library,
		};

		if (!library)
			vec_push(env->arena, files, file);
		else if (add_libraries(env, file, !arg, library->arg->text, files, why))
			return -1;
	}
	files->from_glob = files->n > 1 || of_target || (library && is_glob(library->arg->text));
	files->lack_match = !files->n;
	return files->n ? 0 : -1;
}

void process_file_confine(const struct process_file *file, struct site *site)
{
	site->param[SONDE_PARAM_PID] = file->pid;
	site->symbol = file->only_in_program ? file->program->path : NULL;
}

struct site *process_file_site(struct provider_env *env, const struct process_file *file,
			       const struct place *place, const char *tail, struct failure *why)
{
	struct site *site = arena_new(env->arena, struct site);

	site->source = SONDE_SOURCE_UPROBE;
	site->point = arena_printf(env->arena, "%s.%s", file->head, tail);
	site->function = place->function;
	site->object = place->object->path;
	site->build_id = place->object->build_id;
	site->place = place;
	process_file_confine(file, site);
	return object_file_offset(place->object, place->address, &site->offset, why) ? NULL : site;
}

const char *process_files_title(struct arena *arena, const struct process_files *files)
{
	return files->n == 1 ? object_title(files->v->object) :
			       arena_printf(arena, "any of these %u files", files->n);
}
