// SPDX-License-Identifier: GPL-2.0
/* Compiles a program, has the kernel take it, and puts a refusal in the user's terms. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/bpf/runtime.h"

#define MAX_PARAMS 5
#define LOG_SIZE (16 * MIB - 1)
/* How often a function of the library may be in a chain of calls. */
#define LIBRARY_NESTING 8
/* The kernel's own code for it, which the C library does not know. */
#define ENOTSUPP 524

static VEC(int) programs;

bool *handlers_create(void)
{
	BPF_LOCKED;

	return arena_array(&bpf_arena, bool, THE_SCRIPT->n_handlers + 1);
}

void handlers_add_site(bool *handlers, const struct sonde_site *site)
{
	if (site->handler < THE_SCRIPT->n_handlers)
		handlers[site->handler] = true;
	if (site->entry_handler < THE_SCRIPT->n_handlers)
		handlers[site->entry_handler] = true;
}

/* The verifier learns from BTF which subprograms to verify alone, and that they take numbers. */
static struct {
	int fd;
	u32 local, global[MAX_PARAMS + 1];
} types;

static u32 add_function_type(struct btf *btf, int number, u32 n_params,
			     enum btf_func_linkage linkage)
{
	static const char *const names[MAX_PARAMS] = { "a", "b", "c", "d", "e" };
	int prototype = btf__add_func_proto(btf, number);

	for (u32 i = 0; i < n_params; i++)
		btf__add_func_param(btf, names[i], number);
	return btf__add_func(btf, "sonde", linkage, prototype);
}

static int load_types(struct failure *why)
{
	struct btf *btf = types.fd ? NULL : btf__new_empty();
	int number;

	if (types.fd)
		return 0;
	number = btf ? btf__add_int(btf, "long", sizeof(long), BTF_INT_SIGNED) : -1;
	for (u32 i = 0; number > 0 && i <= MAX_PARAMS; i++)
		types.global[i] = add_function_type(btf, number, i, BTF_FUNC_GLOBAL);
	if (number > 0)
		types.local = add_function_type(btf, number, 0, BTF_FUNC_STATIC);
	if (number < 0 || btf__load_into_kernel(btf))
		return fail_errno(why, "cannot describe the BPF runtime's functions to the kernel");
	types.fd = btf__fd(btf);
	return 0;
}

static struct bpf_func_info *describe_subprograms(struct arena *arena, const struct bpf_code *code)
{
	struct bpf_func_info *rows = arena_array(arena, struct bpf_func_info, code->subprograms.n);

	vec_each(subprogram, &code->subprograms)
		rows[subprogram_index] = (struct bpf_func_info){
			subprogram.start,
			subprogram.is_global ? types.global[subprogram.n_params] : types.local,
		};
	return rows;
}

/* Returns the map, which the program holds from its loading on; or 0 if there is no need. */
static int store_texts(struct bpf_code *code)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_RDONLY_PROG);
	int fd;

	if (!code->texts.n)
		return 0;
	fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_texts", sizeof(u32), code->texts.n, 1,
			    &options);
	if (fd >= 0 &&
	    (bpf_map_update_elem(fd, &(u32){ 0 }, code->texts.v, 0) || bpf_map_freeze(fd)))
		close_fd(&fd);
	vec_each(use, &code->text_uses)
		code->instructions.v[use].imm = fd;
	return fd;
}

static int try_load(struct arena *arena, const struct program_request *request,
		    const struct bpf_code *code, char *log, u32 log_level)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = request->attach_type,
		    .prog_btf_fd = types.fd, .prog_flags = request->flags,
		    .attach_btf_id = request->attach_btf_id,
		    .attach_btf_obj_fd = request->attach_btf_fd,
		    .func_info = describe_subprograms(arena, code),
		    .func_info_cnt = code->subprograms.n,
		    .func_info_rec_size = sizeof(struct bpf_func_info), .log_buf = log,
		    .log_size = log ? LOG_SIZE : 0, .log_level = log_level);

	return bpf_prog_load(request->type, "sonde", "GPL", code->instructions.v,
			     code->instructions.n, &options);
}

static int refuse_size(const struct bpf_code *code, const char *cause, struct failure *why)
{
	autofree char *copy = xstrdup(cause);

	failure_set(why, "the %s%s is too large for BPF on this kernel: %s",
		    code->largest ? "probe at " : "script", code->largest ?: "", copy);
	errno = E2BIG;
	return remedy(why, "split the script, have fewer probes share a place, or use the kernel "
			   "runtime");
}

/* The verifier's log is for Sonde's developers, who name a file for it. */
static int explain_refusal(struct arena *arena, const struct program_request *request,
			   const struct bpf_code *code, struct failure *why)
{
	const char *path = getenv("SONDE_VERIFIER_LOG");
	autofree char *log = xzalloc(LOG_SIZE);
	int error = errno;
	autoclose int fd __maybe_unused = try_load(arena, request, code, log, path ? 1 : 4);

	if (path)
		file_write(path, log, strlen(log), 0600);
	if (error == E2BIG || strstr(log, "too complex"))
		return refuse_size(code, "the verifier gives up on it", why);
	if (error == ENOMEM) {
		failure_set(why, "the kernel has too little memory to load the script");
		errno = error;
		return remedy(why, "free some memory, and try again");
	}
	if (!log[0] || strstr(log, "processed 0 insns") || error == ENOTSUPP) {
		failure_set(why, "the kernel takes no BPF program there: %s",
			    strerror(error == ENOTSUPP ? ENOTSUP : error));
		errno = ENOTSUP;
		return -1;
	}
	failure_set(why, "internal error: the kernel rejects the BPF that Sonde made for %s (%s)",
		    code->largest ?: request->entry.function, strerror(error));
	errno = EINVAL;
	return remedy(why,
		      "this is Sonde's fault: please report it, with the script and `uname -r`");
}

static bool fits_stack(const struct bpf_code *code)
{
	u64 nesting = THE_SCRIPT->flags & SONDE_RECURSES ? THE_SCRIPT->limits[SONDE_MAXNESTING] : 0;

	return sizeof(struct context) + code->stack_size + nesting * code->script_frame +
		       (u64)LIBRARY_NESTING * code->library_frame <=
	       bpf_linkage.context_size;
}

void programs_add(int fd)
{
	BPF_LOCKED;

	vec_push(&bpf_arena, &programs, fd);
}

static bool keeps_to_shards(const struct entry *entry)
{
	for (u32 i = 0; entry->handlers && i < THE_SCRIPT->n_handlers; i++)
		if (entry->handlers[i] && THE_SCRIPT->handlers[i].cpu_locks == SONDE_LOCK_ALL_CPUS)
			return false;
	return entry->kind == ENTRY_HIT;
}

int program_load(const struct program_request *request, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct entry entry = request->entry;
	struct bpf_code code = {};
	int fd, texts;
	BPF_LOCKED;

	entry.keeps_to_shards = keeps_to_shards(&entry);
	if (load_types(why) || bpf_compile(&arena, &bpf_linkage, &entry, &code, why)) {
		errno = EINVAL;
		return code.is_too_large ? refuse_size(&code, why->cause, why) : -1;
	}
	if (!fits_stack(&code))
		return refuse_size(&code, "its calls take too much stack", why);
	texts = store_texts(&code);
	if (texts < 0)
		return fail_errno(why, "cannot give the kernel the BPF runtime's texts");
	fd = try_load(&arena, request, &code, NULL, 0);
	if (fd < 0)
		fd = explain_refusal(&arena, request, &code, why);
	else
		programs_add(fd);
	if (texts)
		close_fd(&texts);
	return fd;
}

u64 programs_count_misses(void)
{
	u64 misses = 0;
	BPF_LOCKED;

	vec_each(fd, &programs) {
		struct bpf_prog_info info = {};

		if (!bpf_obj_get_info_by_fd(fd, &info, &(u32){ sizeof(info) }))
			misses += info.recursion_misses;
	}
	return misses;
}
