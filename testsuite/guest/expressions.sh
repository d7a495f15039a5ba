# SPDX-License-Identifier: GPL-2.0
# What a script can say about the kernel's data.
# shellcheck disable=SC2016

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_kernel_types() {
	echo words >file
	trace -c 'dd if=file of=/dev/null bs=77 count=1 status=none' '
		probe kernel.function("vfs_read").return {
			if (pid() != target() || $count != 77) next
			file = @entry($file)
			println(kernel_string(file->f_path->dentry->d_name->name), " ", $return)
			printf("%c %d %d\n", @entry($buf)[1], @entry($pos ? $pos[0] : -1), @entry($pos)[0])
			println(@cast(file, "file", "kernel<linux/fs.h>")->f_inode->i_size)
			println(@module_offsetof("kernel<linux/ipmi.h>", "ipmi_ipmb_addr", lun))
		}'
	expect_output 'file 6' 'o 0 6' 6 7
}

test_listing() {
	run sonde -r "$KERNEL" -L 'kernel.function("vfs_read").return'
	sed -i 's|@[^"]*fs/read_write\.c:[0-9]*||' stdout # known only of a kernel with DWARF
	expect_output 'kernel.function("vfs_read").return $return:ssize_t $file:struct file* $buf:char* $count:size_t $pos:loff_t*'
}
