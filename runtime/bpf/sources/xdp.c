// SPDX-License-Identifier: GPL-2.0
/* Sites on the network devices of the agent's namespace. */
#include "runtime/bpf/common/xdp.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "runtime/abi/verdicts.h"
#include "runtime/bpf/sources/source.h"

static struct site_groups groups;
static struct xdp_groups *devices;

static u64 devices_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return sizeof(*devices) + sites.n * sizeof(*devices->v);
}

static int prepare_devices(struct site_list sites)
{
	vec_each(site, &sites)
		if (site->param[0] != SONDE_N_XDP_ARGUMENTS)
			return source_fail(site, "the site is damaged");
	devices = heap_alloc(devices_need(bpf_run, sites));
	if (!devices)
		return source_fail(NULL, "not enough memory to arm the probes");
	if (groups_create(&groups, sites, false))
		return -1;
	groups_fix(&groups);
	vec_each_ref(group, &groups) {
		const char *name = site_text(group_site(group)->symbol);
		const u32 index = if_nametoindex(name);

		if (*name && !index)
			return source_fail(group_site(group), "there is no network device '%s'",
					   name);
		devices->v[devices->n++] = (struct xdp_group){ index, group };
	}
	return 0;
}

static int load(void)
{
	bool *handlers = handlers_create();
	const struct program_request request = {
		{ ENTRY_HIT, "on_xdp", (u64)devices, .answer = ANSWER_FOR_XDP,
		  .gives_address = true, .handlers = handlers },
		.type = BPF_PROG_TYPE_XDP,
		.attach_type = BPF_XDP,
	};
	struct failure why;
	int program;

	vec_each_ref(group, &groups)
		handlers_add_group(handlers, group);
	program = program_load(&request, &why);
	return program < 0 ? source_fail_with(group_site(groups.v), &why) : program;
}

/* The group that names a device or, if it is up, that which is for all; or NULL. */
static const struct site_group *group_for(const struct ifaddrs *device)
{
	const struct site_group *found = NULL;

	vec_each_ref(group, &groups) {
		const char *name = site_text(group_site(group)->symbol);

		if (streq(name, device->ifa_name))
			return group;
		if (!*name && device->ifa_flags & IFF_UP)
			found = group;
	}
	return found;
}

static const char *explain(int error)
{
	if (error == EPERM)
		return "that takes CAP_NET_ADMIN";
	return error == EBUSY || error == EEXIST ? "it has an XDP program already" :
						   strerror(error);
}

/* A device has one entry for itself, with a hardware address or none, and one for each address. */
static int attach(int program, const struct ifaddrs *device)
{
	const struct site_group *group = group_for(device);
	int link;

	if (!group || (device->ifa_addr && device->ifa_addr->sa_family != AF_PACKET))
		return 0;
	link = bpf_link_create(program, (int)if_nametoindex(device->ifa_name), BPF_XDP, NULL);
	if (link < 0)
		return source_fail(group_site(group), "cannot attach to the network device %s: %s",
				   device->ifa_name, explain(errno));
	keep_attachment(link);
	return 0;
}

static int arm_devices(void)
{
	const int program = load();
	struct ifaddrs *all;
	int status = 0;

	if (program < 0)
		return -1;
	if (getifaddrs(&all))
		return source_fail(NULL, "cannot list the network devices: %m");
	for (const struct ifaddrs *device = all; device && !status; device = device->ifa_next)
		status = attach(program, device);
	freeifaddrs(all);
	return status;
}

const struct event_source xdp_source = {
	.id = SONDE_SOURCE_XDP,
	.need = devices_need,
	.prepare = prepare_devices,
	.arm = arm_devices,
};
