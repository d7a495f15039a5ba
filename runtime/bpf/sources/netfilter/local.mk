runtime_bpf_libbpfhost_a_SOURCES += \
	runtime/bpf/common/netfilter.h \
	runtime/bpf/sources/netfilter/netfilter.c \
	runtime/bpf/sources/netfilter/nftables.c runtime/bpf/sources/netfilter/nftables.h
