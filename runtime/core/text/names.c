// SPDX-License-Identifier: GPL-2.0
/*
 * The names of numbers that Linux gives out. The tables hold characters rather than pointers, so
 * that loading a module has nothing to relocate in them.
 */
#include "runtime/core/base.h"
#include "runtime/core/core.h"

typedef const char name_t[17];

/* clang-format off */
static name_t errno_names[] = {
	[1] = "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
	[10] = "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST",
	"EXDEV", "ENODEV",
	[20] = "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
	"ENOSPC", "ESPIPE",
	[30] = "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG", "ENOLCK",
	"ENOSYS", "ENOTEMPTY",
	[40] = "ELOOP",
	[42] = "ENOMSG", "EIDRM", "ECHRNG", "EL2NSYNC", "EL3HLT", "EL3RST", "ELNRNG", "EUNATCH",
	[50] = "ENOCSI", "EL2HLT", "EBADE", "EBADR", "EXFULL", "ENOANO", "EBADRQC", "EBADSLT",
	[59] = "EBFONT",
	[60] = "ENOSTR", "ENODATA", "ETIME", "ENOSR", "ENONET", "ENOPKG", "EREMOTE", "ENOLINK",
	"EADV", "ESRMNT",
	[70] = "ECOMM", "EPROTO", "EMULTIHOP", "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ",
	"EBADFD", "EREMCHG", "ELIBACC",
	[80] = "ELIBBAD", "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART", "ESTRPIPE",
	"EUSERS", "ENOTSOCK", "EDESTADDRREQ",
	[90] = "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT",
	"EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT", "EADDRINUSE", "EADDRNOTAVAIL",
	[100] = "ENETDOWN", "ENETUNREACH", "ENETRESET", "ECONNABORTED", "ECONNRESET", "ENOBUFS",
	"EISCONN", "ENOTCONN", "ESHUTDOWN", "ETOOMANYREFS",
	[110] = "ETIMEDOUT", "ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH", "EALREADY", "EINPROGRESS",
	"ESTALE", "EUCLEAN", "ENOTNAM", "ENAVAIL",
	[120] = "EISNAM", "EREMOTEIO", "EDQUOT", "ENOMEDIUM", "EMEDIUMTYPE", "ECANCELED", "ENOKEY",
	"EKEYEXPIRED", "EKEYREVOKED", "EKEYREJECTED",
	[130] = "EOWNERDEAD", "ENOTRECOVERABLE",
};

static name_t signal_names[] = {
	[1] = "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL",
	[10] = "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP",
	[20] = "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO/POLL",
	[30] = "PWR", "SYS", "RTMIN",
};

static name_t family_names[] = {
	[0] = "UNSPEC", "LOCAL", "INET", "AX25", "IPX", "APPLETALK", "NETROM", "BRIDGE", "ATMPVC",
	"X25",
	[10] = "INET6", "ROSE", "DECNET", "NETBEUI", "SECURITY", "KEY", "NETLINK", "PACKET", "ASH",
	"ECONET",
	[20] = "ATMSVC",
	[22] = "SNA", "IRDA", "PPPOX", "WANPIPE", "LLC",
	[30] = "TIPC", "BLUETOOTH", "IUCV", "RXRPC",
};

static name_t protocol_names[] = {
	[0] = "IP", "ICMP", "IGMP", "GGP", "IPENCAP", "ST", "TCP", "CBT", "EGP", "IGP",
	[10] = "BBN-RCC", "NVP", "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP", "MUX", "DCN",
	[20] = "HMP", "PRM", "XNS-IDP", "TRUNK-1", "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP",
	"ISO-TP4",
	[30] = "NETBLT", "MFE-NSP", "MERIT-INP", "SEP", "3PC", "IDPR", "XTP", "DDP", "IDPR-CMTP",
	"TP++",
	[40] = "IL", "IPV6", "SDRP", "IPV6-ROUTE", "IPV6-FRAG", "IDRP", "RSVP", "GRE", "MHRP",
	"BNA",
	[50] = "IPV6-CRYPT", "IPV6-AUTH", "I-NLSP", "SWIPE", "NARP", "MOBILE", "TLSP", "SKIP",
	"IPV6-ICMP", "IPV6-NONXT",
	[60] = "IPV6-OPTS",
	[62] = "CFTP",
	[64] = "SAT-EXPAK", "KRYPTOLAN", "RVD", "IPPC",
	[69] = "SAT-MON",
	[70] = "VISA", "IPCV", "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND", "WB-MON",
	"WB-EXPAK",
	[80] = "ISO-IP", "VMTP", "SECURE-VMTP", "VINES", "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP",
	"OSPF",
	[90] = "SPRITE-RPC", "LARP", "MTP", "AX.25", "IPIP", "MICP", "SCC-SP", "ETHERIP", "ENCAP",
	[100] = "GMTP", "IFMP", "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N", "IPCOMP", "SNP",
	[110] = "COMPAQ-PEER", "IPX-IN-IP", "VRRP", "PGM",
	[115] = "L2TP", "DDX", "IATP", "STP", "SRP",
	[120] = "UTI", "SMP", "SM", "PTP", "ISIS", "FIRE", "CRTP", "CRDUP", "SSCOPMCE", "IPLT",
	[130] = "SPS", "PIPE", "SCTP", "FC", "RSVP-E2E-IGNORE", "Mobility-Header", "UDPLite",
	"MPLS-IN-IP",
};

/* clang-format on */

/* A number without a name gives "". */
#define NAME_PRIMITIVE(kind)                                                                 \
	void sonde_p_##kind##_name(struct sonde_ctx *c, char *out, s64 n)                    \
	{                                                                                    \
		sonde_string_copy(c, out,                                                    \
				  (u64)n < ARRAY_SIZE(kind##_names) ? kind##_names[n] : ""); \
	}

NAME_PRIMITIVE(errno)
NAME_PRIMITIVE(signal)
NAME_PRIMITIVE(family)
NAME_PRIMITIVE(protocol)
