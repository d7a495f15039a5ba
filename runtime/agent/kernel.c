// SPDX-License-Identifier: GPL-2.0
/* Loads a module into the running kernel, and removes those that no run uses any more. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/linux/loadable.h"
#include "machine/linux/module_image.h"
#include "runtime/agent/encodings.h"
#include "runtime/agent/loader.h"

/*
 * An open control file keeps its module from being removed. Between loading and opening nothing
 * tells a new module from a forgotten one, so agents load and remove under this lock.
 */
#define LOCK_FILE "/run/sonde.lock"

static char name[MODULE_NAME_SIZE];
static int control_fd = -1;

/* Returns a descriptor that holds the lock, or -1 where there can be none. */
static int lock_modules(void)
{
	int fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && flock(fd, LOCK_EX))
		close_fd(&fd);
	return fd;
}

/* Fails with EWOULDBLOCK for a module that is in use. */
static int remove_module(const char *module)
{
	return (int)syscall(SYS_delete_module, module, O_NONBLOCK);
}

static void remove_inert_modules(void)
{
	glob_t files;

	if (glob(SONDE_CONTROL_PREFIX "*", GLOB_NOSORT, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++)
		remove_module(files.gl_pathv[i] + strlen(SONDE_CONTROL_PREFIX));
	globfree(&files);
}

static int explain_signature(bool is_signed, struct failure *why)
{
	if (!is_signed) {
		failure_set(why, "this kernel takes only signed modules");
		return remedy(why, SIGN_THE_MODULE);
	}
	failure_set(why, "the kernel does not accept the module's signature: it does not trust the "
			 "key, or the module was changed after it was signed");
	return remedy(why, "sign it with an enrolled key, by --sign-module; `sonde doctor "
			   "--sign-module` looks for one, and explains the enrolment");
}

static int explain_refusal(int error, bool is_signed, struct failure *why)
{
	if (modules_loadable(is_signed, why))
		return -1;
	switch (error) {
	case EEXIST:
		failure_set(why, "a module named %s is loaded already", name);
		return remedy(why, "a signed module cannot be renamed: wait for its other run to "
				   "end, or run the script itself with --sign-module and no -m");
	case ENOKEY:
	case ENOPKG:
	case EKEYREJECTED:
	case EBADMSG:
		return explain_signature(is_signed, why);
	case EPERM:
		if (signatures_enforced())
			return explain_signature(is_signed, why);
		failure_set(why,
			    "the kernel forbids this module, as it does when it is locked down");
		return remedy(why, "`dmesg` tells by which rule; " SIGN_THE_MODULE);
	case ENOMEM:
		failure_set(why, "the kernel has too little memory to load the module");
		return remedy(why, "free some memory, and try again");
	case ENOEXEC:
	case EINVAL:
	case ENOENT:
		failure_set(why, "the module does not fit this kernel: %s", strerror(error));
		return remedy(why,
			      "build it against the headers of this very kernel; `dmesg` tells "
			      "what differs");
	default:
		failure_set(why, "the kernel refused the module: %s", strerror(error));
		return remedy(why, "`dmesg` may tell more, and so may the log of a security module "
				   "such as SELinux");
	}
}

static int open_control_file(struct failure *why)
{
	autofree char *path = xasprintf(SONDE_CONTROL_PREFIX "%s", name);

	control_fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (control_fd < 0) {
		failure_set_errno(why, "cannot open %s", path);
		remove_module(name);
	}
	return control_fd;
}

static int kernel_load(const void *original, size_t size, struct failure *why)
{
	autoclose int lock = lock_modules();
	STRBUF(image);

	strbuf_add(&image, original, size);
	if (lock >= 0)
		remove_inert_modules();
	if (module_rename(&image, RENAME_IF_TAKEN, name, why))
		return -1;
	if (syscall(SYS_init_module, image.data, image.len, ""))
		return explain_refusal(errno, module_is_signed(&image), why);
	return open_control_file(why);
}

static int kernel_control(const struct sonde_header *message)
{
	if (write(control_fd, message, message->size) < 0)
		return -1;
	if (message->type == SONDE_MESSAGE_SITES)
		return encodings_send(control_fd, (const void *)message);
	return 0;
}

static ssize_t kernel_read(void *buffer, size_t size)
{
	ssize_t len = read(control_fd, buffer, size);

	return len < 0 && errno == EAGAIN ? 0 : len;
}

static void kernel_abandon(void)
{
	close_fd(&control_fd);
}

static int kernel_unload(struct failure *why)
{
	autoclose int lock __maybe_unused = lock_modules();

	close_fd(&control_fd);
	if (!remove_module(name) || errno == ENOENT)
		return 0;
	failure_set_errno(why, "cannot remove the module %s", name);
	return remedy(why, "its probes are disarmed; `rmmod %s` or the next run removes it", name);
}

const struct loader kernel_loader = {
	.load = kernel_load,
	.control = kernel_control,
	.read = kernel_read,
	.abandon = kernel_abandon,
	.unload = kernel_unload,
};
