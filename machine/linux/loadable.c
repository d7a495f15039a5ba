// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/loadable.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/proc.h"

#define USE_A_GUEST "run the script in a guest with --vm"
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU /* its inode */

/* A setting that this kernel lacks has no text. */
static bool setting_has(const char *path, const char *text)
{
	STRBUF(value);

	return !file_read(path, &value, 4096) && strstr(strbuf_str(&value), text);
}

/* An empty image is never loaded, and is looked at only once the caller has been let in. */
static bool may_load(void)
{
	return syscall(SYS_init_module, "", 0UL, "") && errno != EPERM && errno != EACCES &&
	       errno != ENOSYS;
}

static bool is_locked_down(void)
{
	return setting_has("/sys/kernel/security/lockdown", "[integrity]") ||
	       setting_has("/sys/kernel/security/lockdown", "[confidentiality]");
}

bool signatures_enforced(void)
{
	return is_locked_down() || setting_has("/sys/module/module/parameters/sig_enforce", "Y");
}

static int unsigned_loadable(struct failure *why)
{
	if (!signatures_enforced())
		return 0;
	failure_set(why, "this kernel %stakes only signed modules",
		    is_locked_down() ? "is locked down, as under Secure Boot, and " : "");
	return remedy(why, SIGN_THE_MODULE);
}

int modules_loadable(bool is_signed, struct failure *why)
{
	if (!file_exists("/proc/modules")) {
		failure_set(why, "this kernel has no support for modules");
		return remedy(why, USE_A_GUEST);
	}
	if (kernel_setting("modules_disabled")) {
		failure_set(why,
			    "the loading of modules is switched off (kernel.modules_disabled)");
		return remedy(why, "only a reboot switches it on again; or " USE_A_GUEST);
	}
	if (may_load())
		return is_signed ? 0 : unsigned_loadable(why);
	if (geteuid()) {
		failure_set(why, "loading a module takes root's privileges");
		return remedy(why, "use sudo, or " USE_A_GUEST);
	}
	failure_set(why, "root may not load modules here: this takes CAP_SYS_MODULE, which a "
			 "container usually lacks");
	return remedy(why, "run Sonde outside the container, or " USE_A_GUEST);
}

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct stat namespace;

	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != FIRST_USER_NAMESPACE)
		return false;
	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static int check_bpf_capabilities(struct failure *why)
{
	bool has_bpf = has_capability(CAP_BPF), has_perfmon = has_capability(CAP_PERFMON);

	if ((has_bpf && has_perfmon) || has_capability(CAP_SYS_ADMIN))
		return 0;
	failure_set(why, "loading BPF takes %s, which this process lacks",
		    has_bpf	? "CAP_PERFMON" :
		    has_perfmon ? "CAP_BPF" :
				  "CAP_BPF and CAP_PERFMON");
	return remedy(why, "%s, or " USE_A_GUEST,
		      geteuid() ? "use sudo" : "run Sonde outside the container");
}

int bpf_loadable(struct failure *why)
{
	if (check_bpf_capabilities(why))
		return -1;
	/* There is no such command, so all that can come of it is the kind of the refusal. */
	if (syscall(SYS_bpf, -1, NULL, 0) &&
	    (errno == ENOSYS || errno == EPERM || errno == EACCES)) {
		failure_set_errno(why, "this kernel, or a seccomp filter, allows no BPF");
		return remedy(why, USE_A_GUEST);
	}
	if (!file_exists(KERNEL_BTF)) {
		failure_set(why, "this kernel does not describe its types in " KERNEL_BTF);
		return remedy(why, "it takes CONFIG_DEBUG_INFO_BTF; or " USE_A_GUEST);
	}
	if (setting_has("/sys/kernel/security/lockdown", "[confidentiality]")) {
		failure_set(why, "this kernel is locked down so that BPF may not read its memory");
		return remedy(why, "boot it with lockdown=integrity, or " USE_A_GUEST);
	}
	return 0;
}
