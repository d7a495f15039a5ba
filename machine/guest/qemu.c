// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/qemu.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "lib/subprocess.h"
#include "machine/guest/guest.h"
#include "machine/guest/protocol.h"

enum {
	LOG,
	PORT,
	MONITOR,
	N_CHANNELS
};

/* clang-format off */
static const char *const devices[] = {
	"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-m", "2G",
	"-chardev", "socket,id=log,fd=3",
	"-chardev", "socket,id=port,fd=4",
	"-chardev", "socket,id=monitor,fd=5",
	"-mon", "monitor",
	"-device", "virtio-serial-pci,max_ports=2",
	"-device", "virtserialport,chardev=port",
	"-fsdev", "local,id=root,path=/,readonly=on,security_model=none,multidevs=remap",
	"-device", ("virtio-9p-pci,fsdev=root,mount_tag=" ROOT_TAG),
	NULL,
};
/* clang-format on */

/*
 * Only warnings and worse reach the console. Whatever the kernel cannot get over ends QEMU. An
 * oops does not, so that what was printed can be passed on. The last two only save time.
 */
static const char kernel_arguments[] =
	"loglevel=5 panic=-1 softlockup_panic=1 sysctl.kernel.panic_on_rcu_stall=1 "
	"cryptomgr.notests init_on_alloc=0";

int guest_setting(const char *variable, int usual)
{
	const char *text = getenv(variable);
	char *end;
	long value;

	if (!text || !*text)
		return usual;
	value = strtol(text, &end, 10);
	if (!*end && value > 0 && value <= INT_MAX)
		return value;
	log_warning("ignoring %s=%s, which is not a positive number", variable, text);
	return usual;
}

static void add_all(struct arena *arena, struct strings *argv, const char *const *words)
{
	for (; *words; words++)
		vec_push(arena, argv, *words);
}

static const char *command_line(struct arena *arena, const struct boot *boot)
{
	const struct cpu_guest *guest = boot->kernel->cpu->guest;
	STRBUF(line);

	strbuf_adds(&line, guest->kernel_arguments);
	if (guest->shortcut && *kernel_config(arena, boot->kernel, guest->shortcut_option))
		strbuf_addf(&line, " %s", guest->shortcut);
	strbuf_addf(&line, " %s %s", kernel_arguments, getenv("SONDE_GUEST_APPEND") ?: "");
	if (boot->verbose)
		strbuf_addf(&line, " loglevel=7 %s", guest->early_console);
	return strbuf_copy(&line, arena);
}

static const char *const *arguments(struct arena *arena, const struct boot *boot)
{
	char *extra = arena_strdup(arena, getenv("SONDE_GUEST_QEMU") ?: ""), *word;
	const char *cpus = arena_printf(arena, "%d", guest_setting("SONDE_GUEST_CPUS", 2));
	const char *append = command_line(arena, boot);
	const struct cpu *cpu = boot->kernel->cpu;
	/* Only the emulator can count instructions. */
	const bool use_kvm = !strstr(extra, "-icount") && guest_has_kvm(cpu);
	const char *chosen[] = { "-smp",	  cpus,	     "-kernel", boot->image, "-initrd",
				 boot->initramfs, "-append", append,	NULL };
	struct strings argv = {};

	vec_push(arena, &argv, cpu->guest->qemu_program);
	add_all(arena, &argv, use_kvm ? cpu->guest->with_kvm : cpu->guest->emulated);
	add_all(arena, &argv, devices);
	add_all(arena, &argv, chosen);
	while ((word = strsep(&extra, " \t\n")))
		if (*word)
			vec_push(arena, &argv, word);
	vec_push(arena, &argv, NULL);
	return argv.v;
}

static pid_t spawn(const struct boot *boot, const int channels[N_CHANNELS], struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct command command = {
		.argv = arguments(&arena, boot),
		.fds = { -1, channels[LOG], channels[LOG], channels[LOG], channels[PORT],
			 channels[MONITOR] },
		.n_fds = 3 + N_CHANNELS,
		.own_group = true,
	};

	return subprocess_start(&command, why);
}

int qemu_start(struct qemu *qemu, const struct boot *boot, struct failure *why)
{
	int *ours[] = { [LOG] = &qemu->log, [PORT] = &qemu->port, [MONITOR] = &qemu->monitor };
	int theirs[N_CHANNELS], made, ends[2];

	*qemu = (struct qemu){ .pid = -1, .log = -1, .port = -1, .monitor = -1 };
	for (made = 0; made < N_CHANNELS; made++) {
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends))
			break;
		*ours[made] = ends[0];
		theirs[made] = ends[1];
	}
	qemu->pid = made == N_CHANNELS ? spawn(boot, theirs, why) :
					 fail_errno(why, "cannot run %s",
						    boot->kernel->cpu->guest->qemu_program);
	while (made--)
		close(theirs[made]);
	if (qemu->pid > 0)
		return 0;
	qemu_stop(qemu);
	return -1;
}

void qemu_interrupt(const struct qemu *qemu)
{
	write_all(qemu->monitor, "nmi\n", 4);
}

void qemu_stop(struct qemu *qemu)
{
	if (qemu->pid > 0) {
		kill(qemu->pid, SIGKILL);
		subprocess_wait(qemu->pid);
	}
	close_fd(&qemu->log);
	close_fd(&qemu->port);
	close_fd(&qemu->monitor);
}
