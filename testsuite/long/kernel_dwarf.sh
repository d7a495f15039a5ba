# SPDX-License-Identifier: GPL-2.0
# The kernel's own DWARF, from Debian's -dbg package.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# fetch FOLDER RELEASE: keeps vmlinux and brd of the package.
fetch() {
	[[ ! -d $1 ]] || return 0
	apt-get download "linux-image-$2-dbg" >&2
	mkdir -p "$1.new"
	dpkg-deb --fsys-tarfile ./*.deb |
		tar -x -C "$1.new" --strip-components=4 --wildcards '*/boot/vmlinux-*' '*/brd.ko'
	mv "$1.new" "$1"
}

setup() {
	local release

	release=$(kernel_file release)
	export SONDE_DEBUGINFO_PATH=$BUILD/kernel-debuginfo/$release
	mkdir -p "$BUILD/kernel-debuginfo"
	{
		flock 9
		fetch "$SONDE_DEBUGINFO_PATH" "$release"
	} 9>"$SONDE_DEBUGINFO_PATH.lock"
	sonde -r "$KERNEL" -l 'kernel.function("vfs_read")' >/dev/null # indexes it
}

READ='dd if=greeting bs=77 count=1 status=none of=/dev/null'

test_statements_and_inlined_functions() {
	echo hello >greeting
	trace -c "$READ" '
		global inside, sizes, results, hits
		function is_ours(file) {
			return kernel_string(@cast(file, "file")->f_path.dentry->d_name.name) == "greeting"
		}
		probe kernel.function("vfs_read") { if (is_ours($file)) inside[tid()] = $file }
		probe kernel.function("vfs_read").return { delete inside[tid()] }
		probe kernel.statement("vfs_read@fs/read_write.c:*") {
			if (!(tid() in inside)) next
			hits++
			if (@defined($file) && $file != inside[tid()]) println("another file at ", pp())
			sizes[@choose_defined($count, 77)]++
			results[@choose_defined($ret, 0)]++
		}
		probe kernel.function("new_sync_read").inline {
			if (tid() in inside) println($len, " ", $filp == inside[tid()])
		}
		probe end {
			foreach (size in sizes) println("size ", size)
			foreach (result+ in results) println("result ", result)
			println(hits > 5)
		}'
	expect_output '77 1' 'size 77' 'result 0' 'result 6' 1
}

test_only_a_users_own_point_is_told_of_inlined_copies() {
	run translate -W -p2 -e 'probe vfs.open.return { println(ret) }'
	expect_status 0
	expect_stderr
	run translate -p2 -e 'probe kernel.function("vfs_open").return { println($return) }'
	expect_match stderr "warning: 'vfs_open' is also inlined in"
}

test_globals_and_file_statics() {
	trace -c 'echo 4242 >/proc/sys/fs/lease-break-time; cat /proc/sys/fs/lease-break-time;
		echo 45 >/proc/sys/fs/lease-break-time' '
		probe kernel.function("proc_sys_read") {
			if (execname() == "cat" && !$iocb->ki_pos)
				println(@var("lease_break_time@fs/locks.c"), " ", @var("avenrun")[0] >= 0, " ",
					@var("runqueues@kernel/sched/core.c")->cpu == cpu())
		}'
	expect_status 0
	expect_match stdout '^4242 1 1$'
}

# BTF has nothing on brd_alloc.isra.0.
test_clone_in_a_module() {
	trace -c 'modprobe brd rd_nr=3 rd_size=1024 && rmmod brd' '
		probe module("brd").function("brd_alloc") { println($i, " ", $rd_nr) }'
	expect_output '0 3' '1 3' '2 3'
}

# Prints each function's name and the types of its variables, where there are any.
list_types() {
	sonde -r "$KERNEL" -L 'kernel.function("*").return' 2>/dev/null |
		sed -E -n 's/^kernel.function\("([^@"]*)[^ ]* /\1 /; s/\$[A-Za-z0-9_]+://gp' | sort -u
}

# A few prototypes in BTF are those of a namesake.
test_btf_agrees_with_dwarf() {
	local all differing

	list_types >dwarf
	SONDE_DEBUGINFO_PATH='' list_types >btf
	all=$(wc -l <btf)
	differing=$(comm -13 dwarf btf | tee /dev/stderr | wc -l)
	((all > 30000 && differing * 500 < all)) || fail "$differing of $all functions differ"
}

test_every_statement_of_a_subsystem_builds() {
	run sonde -r "$KERNEL" -p4 -e 'probe kernel.statement("*@fs/read_write.c:*") { println($$vars) }'
	expect_status 0
}
