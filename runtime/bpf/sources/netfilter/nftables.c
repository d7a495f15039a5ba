// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/netfilter/nftables.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

#include "lib/util.h"

struct batch {
	char data[1024] __attribute__((__aligned__(NLMSG_ALIGNTO)));
	struct nlmsghdr *last;
};

struct mnl_socket *nftables_open(void)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC);

	if (!socket || !mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID))
		return socket;
	mnl_socket_close(socket);
	return NULL;
}

static char *end_of(struct batch *batch)
{
	return batch->last ? mnl_nlmsg_get_payload_tail(batch->last) : batch->data;
}

static struct nlmsghdr *add_message(struct batch *batch, u16 type, u16 flags, u8 family)
{
	struct nlmsghdr *message = batch->last = mnl_nlmsg_put_header(end_of(batch));
	struct nfgenmsg *head = mnl_nlmsg_put_extra_header(message, sizeof(*head));

	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	*head = (struct nfgenmsg){ family, NFNETLINK_V0, htons(NFNL_SUBSYS_NFTABLES) };
	return message;
}

static struct nlmsghdr *add_request(struct batch *batch, u16 type, u16 flags, u8 family)
{
	return add_message(batch, NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_CREATE | flags, family);
}

static void add_table(struct batch *batch, const char *table, u8 family)
{
	struct nlmsghdr *message = add_request(batch, NFT_MSG_NEWTABLE, 0, family);

	mnl_attr_put_strz(message, NFTA_TABLE_NAME, table);
	mnl_attr_put_u32(message, NFTA_TABLE_FLAGS, htonl(NFT_TABLE_F_OWNER));
}

static void add_chain(struct batch *batch, const char *table, const char *name,
		      union sonde_hook hook)
{
	struct nlmsghdr *message = add_request(batch, NFT_MSG_NEWCHAIN, NLM_F_ACK, hook.family);
	struct nlattr *nest;

	mnl_attr_put_strz(message, NFTA_CHAIN_TABLE, table);
	mnl_attr_put_strz(message, NFTA_CHAIN_NAME, name);
	mnl_attr_put_strz(message, NFTA_CHAIN_TYPE, "filter");
	nest = mnl_attr_nest_start(message, NFTA_CHAIN_HOOK);
	mnl_attr_put_u32(message, NFTA_HOOK_HOOKNUM, htonl(hook.number));
	mnl_attr_put_u32(message, NFTA_HOOK_PRIORITY, htonl(hook.priority));
	mnl_attr_nest_end(message, nest);
}

/* The kernel has answered by the time that the batch is sent. Its first error is the cause. */
static int read_answers(struct mnl_socket *socket)
{
	char answer[2 * sizeof(struct batch)] __attribute__((__aligned__(NLMSG_ALIGNTO)));
	int error = 0;
	ssize_t size;

	while ((size = recv(mnl_socket_get_fd(socket), answer, sizeof(answer), MSG_DONTWAIT)) > 0)
		if (!error && mnl_cb_run(answer, size, 0, 0, NULL, NULL) == MNL_CB_ERROR)
			error = errno;
	errno = error;
	return error ? -1 : 0;
}

int nftables_add_chain(struct mnl_socket *socket, const char *name, union sonde_hook hook)
{
	autofree char *table = xasprintf("sonde_%u", mnl_socket_get_portid(socket));
	struct batch batch = {};

	add_message(&batch, NFNL_MSG_BATCH_BEGIN, 0, AF_UNSPEC);
	add_table(&batch, table, hook.family);
	add_chain(&batch, table, name, hook);
	add_message(&batch, NFNL_MSG_BATCH_END, 0, AF_UNSPEC);
	if (mnl_socket_sendto(socket, batch.data, end_of(&batch) - batch.data) < 0)
		return -1;
	return read_answers(socket);
}
