// SPDX-License-Identifier: GPL-2.0
#include "console/report/lock_frames.h"

#include <fnmatch.h>

/* Names are globs. None may match what a user would call a function of their own. */
static const char *const program_functions[] = {
	"syscall",
	"futex",
	"futex_wait",
	"futex_wake",
	"sys_futex",
	"pthread_mutex_*",
	"pthread_rwlock_*",
	"pthread_cond_*",
	"__pthread_*",
	"___pthread_*",
	"__lll_*",
	"__futex_*",
	"__gthread_*",
	"std::__glibcxx_rwlock_*",
	"mtx_*lock",
	"cnd_*wait",
	"std::*mutex*::*",
	"std::*_lock<*>::*",
	"std::lock_guard<*>::*",
	"std::condition_variable*",
	"std::_V2::condition_variable*",
	"std::sync::*",
	"std::sys::*futex*",
	"std::sys::sync::*",
	"std::sys::unix::locks::*",
	"<std::sync::*",
	"<std::sys::*",
	"core::ptr::drop_in_place*",
	"core::mem::drop*",
	"sync.*",
	"internal/sync.*",
	"runtime.deferreturn",
	"*.deferwrap[0-9]*",
	"lock_api::*",
	"parking_lot*::*",
	"absl::*Mutex*::*",
	"absl::*synchronization_internal::*",
	"boost::*mutex*::*",
	"boost::*_lock<*>::*",
	"uv_mutex_*",
	"uv_rwlock_*",
	"uv_cond_*",
	"g_mutex_*",
	"g_rec_mutex_*",
	"g_rw_lock_*",
	"CRYPTO_THREAD_*lock",
	NULL,
};

static const char *const program_objects[] = { "*/libc.so*", "*/libc-2.*", "*/libpthread*",
					       "*/libgcc_s.so*", NULL };

/* DWARF gives an inlined function no namespace, so those of the standard libraries go by file. */
static const char *const program_files[] = {
	"*/include/*c++/*", "*/library/std/src/*", "*/library/core/src/*", "*/lock_api-*", NULL,
};

static const char *const kernel_functions[] = {
	"*mutex_lock*",	  "__mutex_*",	     "mutex_unlock",   "ww_mutex_*",
	"__ww_mutex_*",	  "rt_mutex_*",	     "__rt_mutex_*",   "rt_spin_*",
	"rt_read_*",	  "rt_write_*",	     "rtlock_*",       "rwbase_*",
	"__rwbase_*",	  "rwsem_*",	     "down",	       "down_*",
	"__down*",	  "___down*",	     "up_read",	       "up_write",
	"__up_read",	  "__up_write",	     "percpu_down_*",  "__percpu_down_*",
	"percpu_rwsem_*", "*queued_*_lock*", "_raw_*",	       "__raw_*",
	"do_raw_*",	  "raw_spin_*",	     "spin_lock*",     "trace_contention_*",
	"__traceiter_*",  "__bpf_trace_*",   "bpf_trace_run*", NULL,
};

static const struct {
	const char *function;
	struct futex_use use;
} futex_users[] = {
	{ "*Mutex*::lock_contended", { FUTEX_OF_LOCK, "mutex", 0 } },
	{ "*RwLock*::read_contended", { FUTEX_OF_LOCK, "rwlock", 0 } },
	{ "*RwLock*::write_contended", { FUTEX_OF_LOCK, "rwlock", 4 } },
	{ "*sync.(\\*Mutex).lockSlow", { FUTEX_OF_LOCK, "mutex", 4 } },
	{ "sync.(\\*RWMutex).Lock", { FUTEX_OF_LOCK, "rwlock", 8 } },
	{ "sync.(\\*RWMutex).RLock", { FUTEX_OF_LOCK, "rwlock", 12 } },
	{ "parking_lot::raw_*lock*", { FUTEX_OF_LOCK, "futex", 0 } },
	{ "absl::*Mutex::LockSlow*", { FUTEX_OF_LOCK, "futex", 0 } },
	{ "g_mutex_lock*", { FUTEX_OF_LOCK, "mutex", 0 } },
	{ "*Cond[vV]ar*::[wW]ait*", { .purpose = FUTEX_OF_CONDITION } },
	{ "*::Parker*::park*", { .purpose = FUTEX_OF_CONDITION } },
	{ "std::thread::*park*", { .purpose = FUTEX_OF_CONDITION } },
	{ "*::Once*::call*", { .purpose = FUTEX_OF_CONDITION } },
	{ "*std::__atomic_wait*", { .purpose = FUTEX_OF_CONDITION } },
	{ "*__platform_wait*", { .purpose = FUTEX_OF_CONDITION } },
	{ "std::__atomic_futex_*", { .purpose = FUTEX_OF_CONDITION } },
	{ "LinuxWaitBarrier::wait", { .purpose = FUTEX_OF_CONDITION } },
	{ "g_cond_wait*", { .purpose = FUTEX_OF_CONDITION } },
};

static bool is_among(const char *name, const char *const *globs)
{
	for (; name && *globs; globs++)
		if (!fnmatch(*globs, name, 0))
			return true;
	return false;
}

static bool is_in_lock(const struct frame *frame, bool is_user)
{
	const char *const *functions = is_user ? program_functions : kernel_functions;

	/* A function that has left by a jump is given by its start, whatever is inlined there. */
	if (frame->inlined && frame->symbol && !frame->offset)
		return true;
	if (is_among(frame->inlined ?: frame->symbol, functions))
		return true;
	if (!is_user)
		return is_among(frame->symbol, functions);
	return is_among(frame->object, program_objects) || is_among(frame->file, program_files);
}

struct lock_user find_lock_user(const struct stack *stack)
{
	struct lock_user user = {};

	vec_each(level, &stack->levels) {
		if (level.frame->is_cut)
			break;
		if (!is_in_lock(level.frame, stack->is_user)) {
			user.frame = level.frame;
			break;
		}
		user.callee = level.frame;
	}
	return user;
}

/* A condition takes its mutex again, so the innermost function that is known decides. */
struct futex_use find_futex_use(const struct stack *stack)
{
	vec_each(level, &stack->levels) {
		const char *name = level.frame->inlined ?: level.frame->symbol;

		for (size_t i = 0; name && i < ARRAY_SIZE(futex_users); i++)
			if (!fnmatch(futex_users[i].function, name, 0))
				return futex_users[i].use;
	}
	return (struct futex_use){};
}
