// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/guest.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "lib/subprocess.h"
#include "machine/guest/proxy.h"
#include "machine/guest/supervisor.h"
#include "machine/linux/packages.h"

int guest_check(struct arena *arena, const struct cpu *cpu, struct failure *why)
{
	const struct cpu_guest *guest = cpu->guest;
	const char *init = boot_init_program(arena);

	if (!find_program(arena, guest->qemu_program)) {
		failure_set(why, "a guest needs %s, which is not installed", guest->qemu_program);
		return remedy(why, "install it: %s",
			      package_install_command(arena, "%s", guest->qemu_package));
	}
	if (!file_exists(init)) {
		failure_set(why, "a guest needs %s, which is missing", init);
		return remedy(why, "build or install Sonde again");
	}
	return 0;
}

bool guest_has_kvm(const struct cpu *cpu)
{
	return cpu == cpu_native() && !access("/dev/kvm", R_OK | W_OK) &&
	       cpu->guest->can_virtualize();
}

static int prepare(struct arena *arena, const struct kernel *kernel, enum boot_style style,
		   struct boot *boot, struct failure *why)
{
	if (guest_check(arena, kernel->cpu, why) || boot_prepare(arena, kernel, style, boot, why))
		return -1;
	log_verbose(1, "Booting Linux %s in a guest", kernel->release);
	return 0;
}

/* Goes through a descriptor of the folder, whose path may be too long for an address. */
static struct sockaddr_un guest_address(int folder, const struct kernel *kernel)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder,
		 kernel->release);
	return address;
}

/* Whoever serves the guest sees our environment and makes up our results, so it must be us. */
static bool is_ours(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static int join_running_guest(const char *path, const struct kernel *kernel)
{
	autoclose int folder = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = guest_address(folder, kernel);

	if (folder < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) || !is_ours(fd))
		return -1;
	return take_fd(&fd);
}

/* The child dies with us, and holds back the signals that a proxy passes on. */
static pid_t fork_helper(void)
{
	sigset_t signals = proxy_signals(), before;
	pid_t parent = getpid(), pid;

	sigprocmask(SIG_BLOCK, &signals, &before);
	pid = fork();
	if (pid) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		return pid;
	}
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(GUEST_FAILED);
	for (int number = 1; number < NSIG; number++)
		if (signal(number, SIG_DFL) == SIG_IGN && number == SIGHUP)
			signal(number, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	return 0;
}

/*
 * Moves the descriptors to new numbers, and closes all others but stderr: a child that does not
 * exec would otherwise keep its parent's pipes from ever ending.
 */
static void keep_only(int *fds, int count)
{
	int first = STDERR_FILENO + 1, next;

	for (int i = 0; i < count; i++)
		first = MAX(first, fds[i] + 1);
	closefrom(first);
	next = first;
	for (int i = 0; i < count; i++)
		if (fds[i] >= 0)
			fds[i] = dup3(fds[i], next++, O_CLOEXEC);
	for (int fd = 0; fd < first; fd++)
		if (fd != STDERR_FILENO)
			close(fd);
}

/* The supervisor has a process group of its own, to go on while the job is suspended. */
static pid_t start_supervisor(const struct boot *boot, int *connection)
{
	struct failure why;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	pid = fork_helper();
	if (pid) {
		close_fd(&ends[1]);
		*connection = ends[0];
		return pid;
	}
	setpgid(0, 0);
	signal(SIGTTOU, SIG_IGN);
	keep_only(&ends[1], 1);
	if (supervise_one(boot, ends[1], &why))
		failure_report(&why);
	_exit(0);
}

/* Without a connection to a running guest, boots one. */
static int run_proxy(const struct boot *boot, int connection, const char *const *argv,
		     const int fds[GUEST_FDS])
{
	int kept[GUEST_FDS + 1], status;
	pid_t supervisor = connection < 0 ? start_supervisor(boot, &connection) : 0;
	struct failure why;

	if (supervisor < 0) {
		failure_set_errno(&why, "cannot start a guest");
		failure_report(&why);
		return GUEST_FAILED;
	}
	memcpy(kept, fds, GUEST_FDS * sizeof(*fds));
	kept[GUEST_FDS] = connection;
	keep_only(kept, ARRAY_SIZE(kept));
	status = proxy_command(kept[GUEST_FDS], argv, kept);
	if (supervisor)
		subprocess_wait(supervisor);
	return status;
}

pid_t guest_start(const struct kernel *kernel, const char *const *argv, const int fds[GUEST_FDS],
		  struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	autoclose int connection = join_running_guest(getenv("SONDE_GUESTS"), kernel);
	struct boot boot;
	pid_t pid;

	if (connection < 0 && prepare(&arena, kernel, BOOT_QUICK, &boot, why))
		return -1;
	pid = fork_helper();
	if (!pid)
		_exit(run_proxy(&boot, connection, argv, fds));
	return pid < 0 ? fail_errno(why, "cannot start a guest") : pid;
}

/* Only our own user may connect, since the guest reads files with our rights. */
static int listen_in(const char *path, const struct kernel *kernel, struct failure *why)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	autoclose int folder = -1;
	autoclose int rival = -1;
	struct sockaddr_un address;

	if (!folder_create(path, 0700))
		folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || flock(folder, LOCK_EX))
		return fail_errno(why, "cannot use the folder %s", path);
	rival = join_running_guest(path, kernel);
	if (rival >= 0)
		return fail(why, "%s already has a guest with Linux %s", path, kernel->release);
	address = guest_address(folder, kernel);
	unlink(address.sun_path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    chmod(address.sun_path, 0600) || listen(fd, SOMAXCONN))
		return fail_errno(why, "cannot listen in %s", path);
	return take_fd(&fd);
}

int guest_serve(const struct kernel *kernel, const char *folder, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	autoclose int listener = -1;
	struct boot boot;

	if (prepare(&arena, kernel, BOOT_FAITHFUL, &boot, why))
		return -1;
	listener = listen_in(folder, kernel, why);
	if (listener < 0)
		return -1;
	signal(SIGPIPE, SIG_IGN);
	dprintf(STDOUT_FILENO, "%s/%s\n", folder, kernel->release);
	return supervise_many(&boot, listener, why);
}
