// SPDX-License-Identifier: GPL-2.0
/*
 * Node's flags cannot go in NODE_OPTIONS. With them V8 also opens a log in the current folder, or
 * writes that to stdout if it cannot, and only the command line can send the log elsewhere.
 */
#include "lib/jit/launch.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/jit/writer.h"
#include "lib/probed.h"
#include "lib/proc.h"

#define LOG_FLAG "--logfile=+" /* a temporary file that has no name */
#define ALL_NODE_FLAGS NODE_FLAGS " --no-logfile-per-isolate " LOG_FLAG
#define HIDER "hide-flags.cjs"
#define ALL_JVM_FLAGS JVM_TOLERANCE " " JVM_FLAGS

#define MS 1000000ULL
#define KEEP_NS (30000 * MS) /* after its end, by when a process's map has been read */
#define PARTING_MS 1000	     /* for a JVM that is still writing its last map */
#define MAX_NEW_PIDS 4096

struct relative {
	struct relative *next;
	pid_t pid;
	int pidfd;
	unsigned int kind; /* once it has been seen to run such a program */
	bool map_is_ours;
	struct writer writer; /* if so */
	uint64_t ended_ns;
};

static const char *const node_names[] = { "node", "nodejs" };

/*
 * A program may hand process.execArgv to a Worker, which takes no flags of V8. So this takes them
 * out of sight, and gives them to the nodes that would have inherited them.
 */
static const char hider[] =
	"const ours = [...'" ALL_NODE_FLAGS " --require'.split(' '), __filename];\n"
	"const at = process.execArgv.indexOf(ours[0]);\n"
	"if (at >= 0) process.execArgv.splice(at, ours.length);\n"
	"const child = require('child_process').ChildProcess.prototype, spawn = child.spawn;\n"
	"child.spawn = function (how) {\n"
	"	if (how.file === process.execPath && require('fs').existsSync(__filename) &&\n"
	"	    !how.args.some(word => /^--(prof|perf|log|(experimental-)?permission)/.test(word)))\n"
	"		how.args.splice(1, 0, ...ours);\n"
	"	return spawn.call(this, how);\n"
	"};\n";

/* A node with flags for profiling, logging or a sandbox is left as it is, here and below. */
static const char stand_in[] =
	"#!/bin/sh\n"
	"sonde_node=$(\n"
	"	set -f; IFS=:; rest=\n"
	"	for folder in $PATH; do\n"
	"		case $folder in */sonde-node-*) ;; *) rest=${rest:+$rest:}$folder ;; esac\n"
	"	done\n"
	"	PATH=$rest; command -v \"${0##*/}\"\n"
	") || { echo \"${0##*/}: not found\" >&2; exit 127; }\n"
	"for sonde_word do\n"
	"	case $sonde_word in\n"
	"	--prof* | --perf* | --log* | --*permission) exec \"$sonde_node\" \"$@\" ;;\n"
	"	-*) ;;\n"
	"	*) break ;;\n"
	"	esac\n"
	"done\n"
	"exec \"$sonde_node\" " ALL_NODE_FLAGS " --require \"${0%/*}/" HIDER "\" \"$@\"\n";

static bool has_own_flags(char **argv)
{
	while (*++argv && **argv == '-')
		if (starts_with(*argv, "--prof") || starts_with(*argv, "--perf") ||
		    starts_with(*argv, "--log") || ends_with(*argv, "permission"))
			return true;
	return false;
}

/* All the programs of a JDK start a JVM, with the help of one library. */
unsigned int jit_kind_of(const char *program)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *path = probed_string(&arena, ASK_REAL_PATH, program);
	int folder_len = path ? (int)(basename(path) - path) : 0;

	if (!path)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(node_names); i++)
		if (streq(basename(path), node_names[i]))
			return JIT_NODE;
	return probed_exists(arena_printf(&arena, "%.*s../lib/libjli.so", folder_len, path)) ?
		       JIT_JVM :
		       0;
}

static char *create_stand_ins(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	char folder[] = "/tmp/sonde-node-XXXXXX";
	const char *hider_path;

	if (!mkdtemp(folder))
		return NULL;
	hider_path = arena_printf(&arena, "%s/" HIDER, folder);
	if (file_write(hider_path, hider, strlen(hider), 0600) || chmod(hider_path, 0644)) {
		tree_remove(folder);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(node_names); i++) {
		const char *path = arena_printf(&arena, "%s/%s", folder, node_names[i]);

		if (probed_string(&arena, ASK_PROGRAM, node_names[i]) &&
		    !file_write(path, stand_in, strlen(stand_in), 0600))
			chmod(path, 0755);
	}
	chmod(folder, 0755);
	return xstrdup(folder);
}

static pid_t read_last_pid(void)
{
	const char *last;
	STRBUF(text);

	file_read("/proc/loadavg", &text, 256);
	last = strrchr(strbuf_str(&text), ' ');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* Node would abort if it could not write its map. */
void jit_launch_init(struct jit_launch *launch, unsigned int kinds)
{
	*launch = (struct jit_launch){ .kinds = access("/tmp", W_OK) ? 0 : kinds };
	if (launch->kinds & JIT_NODE)
		launch->folder = create_stand_ins();
}

static void put_first(const char *variable, const char *value, char separator)
{
	const char *old = getenv(variable);
	autofree char *both = old && *old ? xasprintf("%s%c%s", value, separator, old) : NULL;

	setenv(variable, both ?: value, true);
}

char **jit_launch_apply(const struct jit_launch *launch, const char *program, char **argv)
{
	static char flags[] = ALL_NODE_FLAGS " --require";
	static struct arena arena;
	static VEC(char *) words;

	if (launch->kinds & JIT_JVM)
		put_first("JAVA_TOOL_OPTIONS", ALL_JVM_FLAGS, ' ');
	if (launch->folder && getenv("PATH"))
		put_first("PATH", launch->folder, ':');
	if (!launch->folder || jit_kind_of(program) != JIT_NODE || has_own_flags(argv))
		return argv;
	vec_push(&arena, &words, *argv);
	for (char *rest = flags; rest;)
		vec_push(&arena, &words, strsep(&rest, " "));
	vec_push(&arena, &words, arena_printf(&arena, "%s/" HIDER, launch->folder));
	do
		vec_push(&arena, &words, *++argv);
	while (*argv);
	return words.v;
}

static void adopt(struct jit_launch *launch, pid_t pid, int pidfd)
{
	struct relative *relative = xzalloc(sizeof(*relative));

	*relative = (struct relative){ .next = launch->family, .pid = pid, .pidfd = pidfd };
	launch->family = relative;
}

void jit_launch_follow(struct jit_launch *launch, pid_t child)
{
	if (!launch->kinds)
		return;
	allow_many_files();
	launch->last_pid = read_last_pid();
	adopt(launch, child, (int)syscall(SYS_pidfd_open, child, 0));
}

/* The id of a thread gives no descriptor. */
static void adopt_if_related(struct jit_launch *launch, pid_t pid)
{
	autoclose int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	const long parent = pidfd < 0 ? -1 : task_status(pid, "PPid", 0);
	const struct relative *relative = launch->family;

	while (relative && relative->pid != parent)
		relative = relative->next;
	if (relative)
		adopt(launch, pid, take_fd(&pidfd));
}

/* Ids are given out in order, and start again from low ones when they run out. */
static void adopt_newborn(struct jit_launch *launch)
{
	const pid_t last = read_last_pid();
	pid_t pid = launch->last_pid;

	if (last < pid) {
		for (int i = 1; i <= MAX_NEW_PIDS; i++)
			adopt_if_related(launch, pid + i);
		pid = 0;
	}
	for (pid = MAX(pid, last - MAX_NEW_PIDS); pid < last;)
		adopt_if_related(launch, ++pid);
	launch->last_pid = last;
}

static bool wants_map_itself(const struct writer *writer, unsigned int kind)
{
	const char *flag = kind == JIT_NODE ? "--perf-basic-prof" : "+DumpPerfMapAtExit";
	const unsigned int ours = kind == JIT_NODE ? writer_count(writer, "cmdline", LOG_FLAG) : 1;

	return writer_count(writer, "cmdline", flag) + writer_count(writer, "environ", flag) > ours;
}

static void examine(const struct jit_launch *launch, struct relative *relative)
{
	autofree char *program = xasprintf("/proc/%d/exe", relative->pid);

	relative->kind = jit_kind_of(program) & launch->kinds;
	if (!relative->kind)
		return;
	writer_init(&relative->writer, relative->pid, 0);
	writer_identify(&relative->writer);
	relative->map_is_ours = !wants_map_itself(&relative->writer, relative->kind);
}

static bool has_ended(const struct relative *relative, int patience_ms)
{
	return relative->pidfd < 0 ||
	       poll(&(struct pollfd){ .fd = relative->pidfd, .events = POLLIN }, 1, patience_ms) >
		       0;
}

static void drop(struct relative **link)
{
	struct relative *relative = *link;

	if (relative->map_is_ours)
		writer_remove_map(&relative->writer);
	if (relative->kind)
		writer_deinit(&relative->writer);
	close_fd(&relative->pidfd);
	*link = relative->next;
	free(relative);
}

void jit_launch_look(struct jit_launch *launch, void (*found)(void *context, pid_t pid),
		     void *context)
{
	const uint64_t now = monotonic_ns();

	if (!launch->family || now < launch->next_look_ns)
		return;
	launch->next_look_ns = now + JIT_LOOK_MS * MS / 2;
	adopt_newborn(launch);
	for (struct relative **link = &launch->family, *relative; (relative = *link);) {
		if (!relative->ended_ns && has_ended(relative, 0)) {
			relative->ended_ns = now;
			close_fd(&relative->pidfd);
		}
		if (!relative->ended_ns && !relative->kind) {
			examine(launch, relative);
			if (relative->kind)
				found(context, relative->pid);
		}
		if (relative->ended_ns &&
		    now - relative->ended_ns >= (relative->kind ? KEEP_NS : 0))
			drop(link);
		else
			link = &relative->next;
	}
}

static void remove_stand_ins(const char *folder)
{
	for (size_t i = 0; i < ARRAY_SIZE(node_names); i++) {
		autofree char *path = xasprintf("%s/%s", folder, node_names[i]);

		unlink(path);
	}
}

/* Each new Worker of a node that lives on loads the hider again. */
void jit_launch_deinit(struct jit_launch *launch)
{
	int patience_ms = PARTING_MS;
	bool node_lives_on = false;

	while (launch->family) {
		if (launch->family->kind && !has_ended(launch->family, patience_ms)) {
			node_lives_on |= launch->family->kind == JIT_NODE;
			patience_ms = 0;
		}
		drop(&launch->family);
	}
	if (launch->folder && node_lives_on)
		remove_stand_ins(launch->folder);
	else if (launch->folder)
		tree_remove(launch->folder);
	free(launch->folder);
}
