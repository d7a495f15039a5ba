// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/init/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "lib/file.h"

#define PORT_CHECK_US 2000

void die(const char *format, ...)
{
	int error = errno;
	va_list args;

	va_start(args, format);
	fprintf(stderr, "init: cannot %s: %s\n", xvasprintf(format, args), strerror(error));
	va_end(args);
	tcdrain(STDERR_FILENO);
	reboot(RB_AUTOBOOT);
	_exit(1);
}

static void load_drivers(void)
{
	for (unsigned int i = 0;; i++) {
		autofree char *name = xasprintf(INITRAMFS_MODULE, i);
		autoclose int fd = open(name, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return;
		if (syscall(SYS_finit_module, fd, "", 0))
			die("load the driver %s", name);
	}
}

static int try_mount(const char *type, const char *target, const char *options)
{
	mkdir(target, 0755);
	return mount(type, target, type, 0, options);
}

static void must_mount(const char *type, const char *target, const char *options)
{
	if (try_mount(type, target, options))
		die("mount %s on %s", type, target);
}

/* With cache=mmap, 9p reads ahead, yet keeps nothing of a file once the overlay lets go of it. */
static void enter_root(void)
{
	mkdir("/host", 0755);
	if (mount(ROOT_TAG, "/host", "9p", MS_RDONLY,
		  "trans=virtio,version=9p2000.L,msize=512000,cache=mmap,access=any"))
		die("mount the host's files");
	must_mount("tmpfs", "/changes", NULL);
	mkdir("/changes/upper", 0755);
	mkdir("/changes/work", 0755);
	must_mount("overlay", "/new",
		   "lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work");
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") || chdir("/"))
		die("enter the host's files");
}

/* /dev is the guest's own, but for /dev/shm, where people keep ordinary files. */
static void mount_dev(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "/proc/self/fd/0", "/dev/stdin" },
		{ "/proc/self/fd/1", "/dev/stdout" },
		{ "/proc/self/fd/2", "/dev/stderr" },
	};
	autoclose int shm = open_tree(AT_FDCWD, "/dev/shm", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	must_mount("devtmpfs", "/dev", NULL);
	try_mount("devpts", "/dev/pts", NULL);
	mkdir("/dev/shm", 01777);
	move_mount(shm, "", AT_FDCWD, "/dev/shm", MOVE_MOUNT_F_EMPTY_PATH);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (symlink(links[i][0], links[i][1]))
			die("create %s", links[i][1]);
}

static void mount_kernel_views(void)
{
	must_mount("proc", "/proc", NULL);
	must_mount("sysfs", "/sys", NULL);
	mount_dev();
	/* A kernel may have been built without these. */
	try_mount("debugfs", "/sys/kernel/debug", NULL);
	try_mount("tracefs", "/sys/kernel/tracing", NULL);
	try_mount("cgroup2", "/sys/fs/cgroup", NULL);
}

static void raise_loopback(void)
{
	autoclose int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	if (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request))
		die("bring up the loopback interface");
}

/* The port appears a moment after its driver, and is connected a moment after that. */
static int open_port(void)
{
	struct pollfd port = { .events = POLLOUT };
	glob_t found;

	while (glob("/dev/vport*p1", 0, NULL, &found))
		usleep(PORT_CHECK_US);
	while ((port.fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(PORT_CHECK_US);
	if (port.fd < 0)
		die("open %s", found.gl_pathv[0]);
	globfree(&found);
	while (poll(&port, 1, -1) < 0 || port.revents & POLLHUP)
		usleep(PORT_CHECK_US);
	return port.fd;
}

int system_start(void)
{
	umask(0);
	load_drivers();
	enter_root();
	mount_kernel_views();
	raise_loopback();
	return open_port();
}

/* Where the host has this release installed, its folder is already in place. */
static void link_modules(const char *modules)
{
	autofree char *path = NULL;
	struct utsname system;

	uname(&system);
	path = xasprintf("/lib/modules/%s", system.release);
	if (folder_create("/lib/modules", 0755) || (symlink(modules, path) && errno != EEXIST))
		die("create %s", path);
}

void system_set_up(const struct setup *setup)
{
	static const char name[] = "sonde-guest";
	struct timespec now = { .tv_sec = setup->seconds, .tv_nsec = setup->nanoseconds };

	if (clock_settime(CLOCK_REALTIME, &now) || sethostname(name, strlen(name)))
		die("set the time and the host name");
	if (setup->modules[0])
		link_modules(setup->modules);
}

/* A remount changes nothing here, but drops the unused entries of this one file system. */
void system_refresh(void)
{
	mount(NULL, "/", NULL, MS_REMOUNT, NULL);
}
