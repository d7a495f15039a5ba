// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/user.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/proc.h"

int try_shared_memory(struct failure *why)
{
	autoclose int fd = memfd_create("sonde", MFD_CLOEXEC);

	if (fd >= 0)
		return 0;
	failure_set_errno(why, "cannot get shared memory");
	return remedy(why, "allow memfd_create() in this sandbox");
}

/* Returns 0 or an errno. The target has our code, so writing a byte of it back does no harm. */
static int seize_and_patch(pid_t target)
{
	autofree char *path = xasprintf("/proc/%d/mem", target);
	const void *code = seize_and_patch;
	autoclose int fd = -1;

	if (ptrace(PTRACE_SEIZE, target, NULL, NULL))
		return errno;
	fd = open(path, O_RDWR | O_CLOEXEC);
	return fd < 0 || pwrite(fd, code, 1, (off_t)code) < 0 ? errno : 0;
}

static pid_t start_target(bool willing)
{
	pid_t parent = getpid(), target = fork();

	if (target)
		return target > 0 && waitpid(target, NULL, WUNTRACED) == target ? target : -1;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (willing)
		prctl(PR_SET_PTRACER, parent);
	if (getppid() == parent)
		raise(SIGSTOP);
	_exit(0);
}

/* The tracer is the target's sibling, as in a run. Returns 0 or an errno. */
static int trace_sibling(bool willing)
{
	pid_t target = start_target(willing), tracer;
	int status = 0, error;

	if (target < 0)
		return errno;
	tracer = fork();
	if (!tracer)
		_exit(seize_and_patch(target));
	if (tracer < 0 || waitpid(tracer, &status, 0) < 0)
		error = errno;
	else
		error = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	kill(target, SIGKILL);
	waitpid(target, NULL, 0);
	return error;
}

/* Yama forbids it from a certain scope on. */
static int try_ptrace(bool willing, const char *whom, struct failure *why)
{
	int allowed_scope = willing, error = trace_sibling(willing);
	long scope = kernel_setting("yama/ptrace_scope");

	if (!error)
		return 0;
	failure_set(why, "cannot trace and patch %s: %s", whom, strerror(error));
	if (error == EIO)
		return remedy(why, "boot the kernel with proc_mem.force_override=ptrace");
	if (scope > allowed_scope)
		return remedy(why, "the sysctl kernel.yama.ptrace_scope is %ld; set it to %d",
			      scope, allowed_scope);
	return remedy(why, "allow ptrace() in this sandbox, and run Sonde outside any debugger");
}

int try_tracing(struct failure *why)
{
	return try_ptrace(true, "a command of our own", why);
}

int try_attaching(struct failure *why)
{
	return try_ptrace(false, "a running process", why);
}
