// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell who is running. */
#include "runtime/bpf/inside/tasks.h"

#define TASK_COMM_LEN 16
/* An xarray's node is tagged so, and has this many slots. */
#define NODE_TAG 2
#define NODE_SLOTS 64
#define MAX_PID (4 * 1024 * 1024)

#define AGENT_LEVEL (CONSTANT("is_in_first_pid_namespace") ? 0 : RESULT_OF(find_own_pid_level))
#define AGENT_NAMESPACE RESULT_OF(find_own_pid_namespace)

static u64 number_at(u64 pid, u64 level)
{
	return pid + OFFSET_OF(pid, numbers) + level * SIZE_OF(upid, );
}

static u64 namespace_of(u64 pid)
{
	return FIELD(number_at(pid, FIELD(pid, pid, level)), upid, ns);
}

ENTRY(find_own_pid_level, u64 key UNUSED)
{
	context->words[0] = FIELD(CURRENT(thread_pid), pid, level);
}

ENTRY(find_own_pid_namespace, u64 key UNUSED)
{
	context->words[0] = namespace_of(CURRENT(thread_pid));
}

/* pid is 0 in the last moments of a task. */
static s64 translate(u64 pid, u64 global)
{
	if (FIELD(pid, pid, level) < (u64)AGENT_LEVEL ||
	    FIELD(number_at(pid, AGENT_LEVEL), upid, ns) != (u64)AGENT_NAMESPACE)
		return -(s64)global;
	return (s64)FIELD(number_at(pid, AGENT_LEVEL), upid, nr);
}

static u64 shared_pid(u64 task, s64 type)
{
	return peek(FIELD(task, task_struct, signal) + OFFSET_OF(signal_struct, pids) + type * 8,
		    8);
}

static s64 shared_id(u64 task, s64 type)
{
	u64 pid = shared_pid(task, type), global = FIELD(number_at(pid, 0), upid, nr);

	return AGENT_LEVEL ? translate(pid, global) : (s64)global;
}

s64 process_id_of(u64 task)
{
	u64 global = FIELD(task, task_struct, tgid);

	return AGENT_LEVEL ? translate(shared_pid(task, ENUMERATOR(PIDTYPE_TGID)), global) :
			     (s64)global;
}

static OUT_OF_LINE s64 thread_id_of(u64 task)
{
	u64 global = FIELD(task, task_struct, pid);

	return AGENT_LEVEL ? translate(FIELD(task, task_struct, thread_pid), global) : (s64)global;
}

s64 sonde_p_pid(struct sonde_ctx *c)
{
	return !AGENT_LEVEL && is_current(c) ? (s64)CURRENT(tgid) : process_id_of(hit_task(c));
}

s64 sonde_p_tid(struct sonde_ctx *c)
{
	return !AGENT_LEVEL && is_current(c) ? (s64)CURRENT(pid) : thread_id_of(hit_task(c));
}

/* 0 for a task that has been released. */
static u64 parent_of(struct sonde_ctx *c)
{
	return HIT_FIELD(c, thread_pid) ? HIT_FIELD(c, real_parent) : 0;
}

s64 sonde_p_ppid(struct sonde_ctx *c)
{
	return parent_of(c) ? process_id_of(parent_of(c)) : 0;
}

s64 sonde_p_pgrp(struct sonde_ctx *c)
{
	return shared_id(hit_task(c), ENUMERATOR(PIDTYPE_PGID));
}

s64 sonde_p_sid(struct sonde_ctx *c)
{
	return shared_id(hit_task(c), ENUMERATOR(PIDTYPE_SID));
}

s64 sonde_p_uid(struct sonde_ctx *c)
{
	return (s64)FIELD(HIT_FIELD(c, cred), cred, uid);
}

s64 sonde_p_euid(struct sonde_ctx *c)
{
	return (s64)FIELD(HIT_FIELD(c, cred), cred, euid);
}

s64 sonde_p_gid(struct sonde_ctx *c)
{
	return (s64)FIELD(HIT_FIELD(c, cred), cred, gid);
}

s64 sonde_p_egid(struct sonde_ctx *c)
{
	return (s64)FIELD(HIT_FIELD(c, cred), cred, egid);
}

s64 sonde_p_utime(struct sonde_ctx *c)
{
	return (s64)HIT_FIELD(c, utime);
}

s64 sonde_p_stime(struct sonde_ctx *c)
{
	return (s64)HIT_FIELD(c, stime);
}

static OUT_OF_LINE void copy_name(struct sonde_ctx *c, char *out, u64 task)
{
	char name[TASK_COMM_LEN] = "";

	if (task)
		bpf_read_kernel_string(name, sizeof(name), task + OFFSET_OF(task_struct, comm));
	sonde_string_copy(c, out, name);
}

/* Its last byte is always a NUL. */
void sonde_p_execname(struct sonde_ctx *c, char *out)
{
	u64 name[2];

	if (THE_RUN->script->limits[SONDE_MAXSTRINGLEN] < TASK_COMM_LEN || !is_current(c)) {
		copy_name(c, out, hit_task(c));
		return;
	}
	name[0] = bpf_task_field(OFFSET_OF(task_struct, comm), sizeof(u64));
	name[1] =
		end_in(name[0]) ? 0 : bpf_task_field(OFFSET_OF(task_struct, comm) + 8, sizeof(u64));
	memcpy(out, name, sizeof(name));
}

void sonde_p_pexecname(struct sonde_ctx *c, char *out)
{
	copy_name(c, out, parent_of(c));
}

static u64 first_task_of(u64 pid, s64 type)
{
	u64 link = pid ? peek(pid + OFFSET_OF(pid, tasks) + type * 8, 8) : 0;

	return link ? link - OFFSET_OF(task_struct, pid_links) - type * SIZE_OF(hlist_node, ) : 0;
}

/* A thread runs on for a moment after its release, and may have outlasted its leader by then. */
void sonde_p_sample_process(struct sonde_ctx *c, char *out)
{
	s64 type = ENUMERATOR(PIDTYPE_TGID);

	copy_name(c, out,
		  HIT_FIELD(c, thread_pid) ? HIT_FIELD(c, group_leader) :
					     first_task_of(shared_pid(hit_task(c), type), type));
}

s64 sonde_p_task(struct sonde_ctx *c)
{
	return (s64)hit_task(c);
}

s64 sonde_p_in_kernel_thread(struct sonde_ctx *c)
{
	return !!(HIT_FIELD(c, flags) & PF_KTHREAD);
}

s64 sonde_p_agent_pid(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("agent_pid");
}

ENTRY(find_own_uid, u64 key UNUSED)
{
	context->words[0] = FIELD(CURRENT(cred), cred, uid);
}

s64 sonde_p_agent_uid(struct sonde_ctx *c UNUSED)
{
	return RESULT_OF(find_own_uid);
}

s64 sonde_p_is_nested(struct sonde_ctx *c UNUSED)
{
	return AGENT_LEVEL != 0;
}

static u64 find_task_in(u64 namespace, u64 id)
{
	u64 entry = id < MAX_PID ? FIELD(namespace, pid_namespace, idr.idr_rt.xa_head) : 0;

	if (entry % 4 == NODE_TAG && id >> FIELD(entry - NODE_TAG, xa_node, shift) >= NODE_SLOTS)
		return 0;
	for (u32 depth = 0; entry % 4 == NODE_TAG && depth < 8; depth++) {
		u64 node = entry - NODE_TAG,
		    slot = (id >> FIELD(node, xa_node, shift)) % NODE_SLOTS;

		entry = peek(node + OFFSET_OF(xa_node, slots) + slot * 8, 8);
	}
	return first_task_of(entry % 4 ? 0 : entry, ENUMERATOR(PIDTYPE_PID));
}

u64 find_task(s64 id)
{
	if (id < 0 && AGENT_LEVEL)
		return find_task_in(FIELD(number_at(CURRENT(thread_pid), 0), upid, ns), -(u64)id);
	return find_task_in(AGENT_NAMESPACE, id);
}

s64 sonde_p_find_task(struct sonde_ctx *c UNUSED, s64 id)
{
	return (s64)find_task(id);
}

s64 sonde_p_find_local_task(struct sonde_ctx *c UNUSED, s64 id)
{
	return (s64)find_task_in(namespace_of(CURRENT(thread_pid)), id);
}

s64 sonde_p_console_pid_ns(struct sonde_ctx *c UNUSED)
{
	return AGENT_NAMESPACE;
}

/* Of the process with an id, or of the agent for 0: its pid namespace, and then its user one. */
ENTRY(find_namespaces, s64 id)
{
	u64 task = id ? find_task(id) : bpf_current_task();

	context->words[0] = namespace_of(FIELD(task, task_struct, thread_pid));
	context->words[1] = FIELD(FIELD(task, task_struct, real_cred), cred, user_ns);
}

s64 sonde_p_target_pid_ns(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("target_pid_ns");
}

s64 sonde_p_target_user_ns(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("target_user_ns");
}

u64 program_of(u64 mm)
{
	u64 file = mm ? FIELD(mm, mm_struct, exe_file) : 0;

	return file ? FIELD(file, file, f_inode) : 0;
}

bool filter_matches_current(const struct process_filter *filter)
{
	return filter_matches(filter, bpf_current_task(),
			      filter->program ? program_of(CURRENT(mm)) : 0);
}

/* Of the file that the agent has open under a number. */
ENTRY(find_inode, u64 fd)
{
	u64 files = FIELD(FIELD(CURRENT(files), files_struct, fdt), fdtable, fd);

	context->words[0] = FIELD(peek(files + fd * 8, 8), file, f_inode);
}

/* Only the current memory can be read. A child that is being forked has a copy of it. */
static bool has_current_memory(struct sonde_ctx *c)
{
	return HIT_FIELD(c, mm) == CURRENT(mm) ||
	       (HIT_FIELD(c, flags) & PF_FORKNOEXEC && parent_of(c) == bpf_current_task());
}

struct host_range host_process_strings(struct sonde_ctx *c, enum host_strings which)
{
	u64 mm = CURRENT(mm);

	if (!mm || CURRENT(flags) & PF_KTHREAD || !has_current_memory(c))
		return (struct host_range){};
	if (which == HOST_ARGUMENTS)
		return (struct host_range){ FIELD(mm, mm_struct, arg_start),
					    FIELD(mm, mm_struct, arg_end) };
	return (struct host_range){ FIELD(mm, mm_struct, env_start),
				    FIELD(mm, mm_struct, env_end) };
}
