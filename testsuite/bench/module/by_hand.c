// SPDX-License-Identifier: GPL-2.0
/*
 * The least that each job of `hits` can cost on 6.1: a latency histogram without any checks, and
 * empty handlers for the others.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>

static char *job = "", *program = "";
static unsigned long offset;
module_param(job, charp, 0);
module_param(program, charp, 0);
module_param(offset, ulong, 0);

static DEFINE_PER_CPU(u64[65], buckets);
static struct tracepoint *sys_enter;
static struct path path;

static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	return 0;
}

static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(u64 *)instance->data = ktime_get_mono_fast_ns();
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	this_cpu_inc(buckets[fls64(ktime_get_mono_fast_ns() - *(u64 *)instance->data)]);
	return 0;
}

static void on_sys_enter(void *data, struct pt_regs *regs, long number)
{
}

static int on_user_call(struct uprobe_consumer *self, struct pt_regs *regs)
{
	return 0;
}

static int on_user_return(struct uprobe_consumer *self, unsigned long start, struct pt_regs *regs)
{
	return 0;
}

static struct kprobe kprobe = { .symbol_name = "__do_sys_getppid", .pre_handler = on_hit };
static struct kretprobe kretprobe = {
	.kp.symbol_name = "__do_sys_getppid",
	.entry_handler = on_call,
	.handler = on_return,
	.data_size = sizeof(u64),
};
static struct uprobe_consumer consumer = { .handler = on_user_call, .ret_handler = on_user_return };

static void find_sys_enter(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sys_enter"))
		sys_enter = tracepoint;
}

static int __init by_hand_init(void)
{
	if (!strcmp(job, "count"))
		return register_kprobe(&kprobe);
	if (!strcmp(job, "latency"))
		return register_kretprobe(&kretprobe);
	if (!strcmp(job, "names")) {
		for_each_kernel_tracepoint(find_sys_enter, NULL);
		return tracepoint_probe_register(sys_enter, on_sys_enter, NULL);
	}
	return kern_path(program, LOOKUP_FOLLOW, &path) ?:
		       uprobe_register(d_inode(path.dentry), offset, &consumer);
}

static void __exit by_hand_exit(void)
{
	if (!strcmp(job, "count")) {
		unregister_kprobe(&kprobe);
	} else if (!strcmp(job, "latency")) {
		unregister_kretprobe(&kretprobe);
	} else if (!strcmp(job, "names")) {
		tracepoint_probe_unregister(sys_enter, on_sys_enter, NULL);
		tracepoint_synchronize_unregister();
	} else {
		uprobe_unregister(d_inode(path.dentry), offset, &consumer);
		path_put(&path);
	}
}

module_init(by_hand_init);
module_exit(by_hand_exit);
MODULE_DESCRIPTION("What Sonde's benchmarks compare with");
MODULE_LICENSE("GPL");
