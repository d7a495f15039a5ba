# SPDX-License-Identifier: GPL-2.0
# The values of the kernel's variables, from each source of types and locations.
# shellcheck disable=SC2119 # use_driver takes settings, not the arguments of its caller

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# trace_driver PROBES: loads fixture.ko under these probes and some more.
trace_driver() {
	trace -c 'insmod fixture.ko && echo values 7 >/proc/fixture && rmmod fixture' "$1"'
		probe module("./fixture.ko").function("fixture_values") {
			printf("%d %d %d %d %d %d\n", $small, $pair->first, $pair->second, $sample->level,
			       $sample->pairs[1].second, $last)
			printf("%d %s\n", $sample->task->pid == tid(), kernel_string($sample->task->comm))
			printf("%d %d\n", @var("FIXTURE_LOW"), @var("fixture_visits"))
		}
		probe module("./fixture.ko").function("fixture_values").return { println($return$) }'
}

test_driver_by_dwarf() {
	use_driver
	trace_driver '
		probe module("./fixture.ko").statement("fixture_steps@fixture.c+3") { println($i, $count) }
		probe module("./fixture.ko").function("pass_values") { println(@var("total")->counter) }'
	expect_output 03 13 23 3 '-7 7 -8 -5 4 -9' '1 sh' '-5 1' '{.first=-8, .second=-9}'
}

test_driver_by_btf() {
	need pahole
	use_driver
	in_guest cat /sys/kernel/btf/vmlinux >base.btf
	LLVM_OBJCOPY=objcopy pahole -J --btf_base base.btf fixture.ko
	strip -g fixture.ko
	trace_driver ''
	expect_output '-7 7 -8 -5 4 -9' '1 sh' '-5 1' '{.first=-8, .second=-9}'
}

test_kernel_by_btf() {
	echo hello >greeting
	trace -c 'dd if=greeting bs=77 count=1 status=none of=/dev/null &&
		modprobe brd rd_nr=1 rd_size=1024 &&
		dd if=/dev/zero of=/dev/ram0 bs=8192 seek=3 count=1 oflag=direct status=none; rmmod brd' '
		probe kernel.function("vfs_read").return {
			if (@entry(kernel_string($file->f_path.dentry->d_name.name)) != "greeting") next
			println(@entry($count), " ", $return, " ", @var("PIDTYPE_SID"))
			println(@var("runqueues")->cpu == cpu(), " ", kernel_string(@var("init_task")->comm))
		}
		probe module("brd").function("brd_submit_bio") {
			if (execname() == "dd")
				println($bio->bi_iter.bi_sector, " ", $bio->bi_iter.bi_size, " ",
					kernel_string($bio->bi_bdev->bd_disk->disk_name))
		}'
	expect_output '77 6 3' '1 swapper/0' '48 8192 ram0'
}

# Linux 6.1 also has an inlined function of this name, which takes a struct kmem_cache.
test_btf_of_a_namesake_is_not_believed() {
	translate -L 'kernel.function("kmem_cache_release").call' >listed
	expect_match listed kmem_cache_release
	expect_no_match listed 'struct kmem_cache'
}
