# SPDX-License-Identifier: GPL-2.0
# The aliases of files, disks, memory, interrupts and terminals.

# shellcheck disable=SC2119 # expect_output reads here-documents
# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_every_variable_resolves() {
	local absent='(phys_segments|hw_segments|dead|timeout|wq_thread)' # docs/tapsets.md says why

	sonde -r "$KERNEL" -L '{vfs,ioblock,ioblock_trace,ioscheduler,ioscheduler_trace,scsi,vm}.**,
		{irq_handler,softirq,workqueue,tty,netdev,socket,tcp,udp,ipmib,tcpmib,linuxmib}.**,
		{netfilter,nfs,nfsd,sunrpc}.**' >listed
	! kernel_has CC_IS_CLANG || sed -i '/^...\.disconnect /s/ flags:long//' listed
	sed -E -e '/\.entries /d' -e '/^nfsd.write /s/ v(ec|len):long//g' \
		-e 's/ \$.*//' -e "s/ $absent:long//g" -e 's/ (\w+):\w+/, \1/g' \
		-e 's/^([^,]*)(.*)/probe \1 { println(0\2) }/' listed | sort -u >all.stp
	(($(wc -l <all.stp) > 200)) || fail 'too few aliases are listed'
	run sonde -r "$KERNEL" -p2 all.stp
	expect_status 0
	expect_stderr
}

test_files_memory_and_terminals() {
	use_fixtures resources
	cat >workload <<-'EOF'
		set -e
		modprobe brd rd_nr=1 rd_size=4096
		modprobe ext4
		mkfs.ext4 -q -O ^has_journal /dev/ram0
		mount /dev/ram0 /mnt
		./resources /mnt/data
		sync /mnt/data
		rm /mnt/data
		umount /mnt
		rmmod brd
	EOF
	trace -c 'unshare --mount sh workload' "$NOTES"'
		global inode, objects
		@define mine %( (execname() == "resources") %)
		@define ours %( (address >> 20 == 0x500) %)
		probe vfs.open.return {
			if (!@mine || devname != "ram0") next
			inode = ino
			note(sprintd(" ", pathname, MAJOR(dev), MINOR(dev), ret))
		}
		@define say(text) %( if (devname == "ram0" && inode && ino == inode) note(@text) %)
		probe vfs.{read,readv} { @say(sprintd(" ", pos, bytes_to_read)) }
		probe vfs.{write,writev} { @say(sprintd(" ", pos, bytes_to_write)) }
		probe vfs.{read,readv}.return { @say(sprintf("%d %d [%s]", pos, bytes_read, error_str)) }
		probe vfs.{write,writev}.return { @say(sprintd(" ", pos, bytes_written, retstr)) }
		probe vfs.*_page_cache { @say(sprint(index)) }
		probe ioblock.request, ioblock_trace.end { @say(sprintd(" ", bio_rw_str(rw), size, vcnt)) }

		probe vm.{mmap,munmap} { if (@mine && @ours) note(sprintf("%x %d", address, length)) }
		probe vm.brk { if (@mine && length == 77 * 4096) note(name) }
		probe vm.pagefault { if (@mine && @ours) note(sprintf("%x %d", address, write_access)) }
		probe vm.pagefault.return {
			if (@mine && @ours)
				note(sprint(vm_fault_contains(fault_type, VM_FAULT_MINOR),
					vm_fault_contains(fault_type, VM_FAULT_MAJOR)))
		}
		probe vm.write_shared { if (@mine && @ours) note(sprintf("%x", address)) }
		probe vm.write_shared_copy { if (@mine && @ours) note(sprintf("%x %d", address, zero)) }
		probe vm.kmalloc {
			if (!@mine || bytes_req != @cast_sizeof("tty_struct") || caller_function != "alloc_tty_struct") next
			note(sprintd(" ", gfp_flag_name, bytes_alloc >= bytes_req))
			objects[ptr] = 1
		}
		probe vm.kmem_cache_alloc {
			if (!@mine || bytes_req < @cast_sizeof("vm_area_struct") || caller_function != "vm_area_alloc") next
			note(sprintd(" ", gfp_flag_name, bytes_alloc >= bytes_req))
			objects[ptr] = 2
		}
		probe vm.kfree { if (objects[ptr] == 1) note(name) }
		probe vm.kmem_cache_free { if (objects[ptr] == 2) note(name) }

		probe tty.{open,release} { if (@mine && isdigit(file_name)) note(sprint(file_flags & 3)) }
		probe tty.init { if (@mine) note(sprintf("%s %s [%s]", name, driver_name, module)) }
		probe tty.ioctl { if (@mine && cmd == 0x5414) note(sprint(isdigit(name))) }
		probe tty.resize { note(sprintd(" ", substr(name, 0, 3), old_row, old_col, new_row, new_col)) }
		probe tty.poll { if (@mine && wait_key & 1) note(sprint(isdigit(file_name))) }
		probe tty.{read,write} { if (@mine) note(sprintd(" ", driver_name, nr, text_str(buffer))) }
		probe tty.receive { if (driver_name == "pty_slave") note(sprintd(" ", count, text_str(cp), id)) }'
	expect_output <<-'EOF'
		ioblock.request W 1024 1
		ioblock_trace.end W 1024 1
		tty.init ptm pty_master []
		tty.ioctl 1
		tty.open 2
		tty.poll 1
		tty.read pty_slave 20 typed\n
		tty.receive 6 typed\n 0
		tty.release 2
		tty.resize pts 0 0 31 97
		tty.write pty_master 6 typed\n
		vfs.add_to_page_cache 0
		vfs.open.return /mnt/data 1 0 0
		vfs.read 0 8
		vfs.read 3 64
		vfs.read.return 0 0 [EFAULT]
		vfs.read.return 3 50 []
		vfs.readv 40 43
		vfs.readv.return 40 13 []
		vfs.remove_from_page_cache 0
		vfs.write 0 10
		vfs.write.return 0 10 10
		vfs.writev 10 43
		vfs.writev.return 10 43 43
		vm.brk brk
		vm.kfree kfree
		vm.kmalloc GFP_KERNEL_ACCOUNT|__GFP_ZERO 1
		vm.kmem_cache_alloc GFP_KERNEL 1
		vm.kmem_cache_free kmem_cache_free
		vm.mmap 50000000 12288
		vm.munmap 50000000 12288
		vm.pagefault 50000001 0
		vm.pagefault 50000002 1
		vm.pagefault 50000003 1
		vm.pagefault.return 10
		vm.write_shared 50000000
		vm.write_shared_copy 50000000 0
		vm.write_shared_copy 50000000 1
	EOF
}

test_disks_and_interrupts() {
	local handler=vring_interrupt result=1

	# On a real-time kernel, the first handler only wakes a thread.
	! kernel_has PREEMPT_RT || handler=irq_default_primary_handler result=2
	allow_in_kernel_log 'scsi_debug: trim poll_queues' 'Power-on or device reset occurred'
	# BPF can attach to a module's tracepoints only once that has started.
	! on_bpf || in_guest modprobe sd_mod
	# The disk has one partition, which starts at sector 32.
	cat >workload <<-'EOF'
		set -e
		modprobe -a sd_mod mq-deadline
		modprobe scsi_debug dev_size_mb=8 num_parts=1
		until test -b /dev/sda1; do sleep 0.1; done
		echo mq-deadline >/sys/block/sda/queue/scheduler
		dd if=/dev/zero of=/dev/sda1 bs=1536 seek=10 count=1 oflag=direct status=none
		dd if=/dev/sda1 of=/dev/null bs=1536 skip=10 count=1 iflag=direct status=none
		# Readahead plugs the queue, as a direct transfer need not.
		dd if=/dev/sda1 of=/dev/null bs=4096 skip=100 count=1 status=none
		until rmmod scsi_debug 2>/dev/null; do sleep 0.1; done
	EOF
	trace -c 'sh workload' "$NOTES"'
		global request, works
		probe ioblock.request, ioblock_trace.request {
			if (size == 1536)
				note(sprintd(" ", devname, bdevname(bdev_contains), p_start_sect, sector, bio_rw_num(rw) == BIO_READ))
		}
		probe ioblock.end { if (size == 1536) note(sprintd(" ", devname, bio_rw_str(rw), bytes_done, error)) }
		probe ioscheduler.{elv_add_request,elv_completed_request}, ioscheduler.elv_next_request.return,
		      ioscheduler_trace.elv_issue_request {
			if (rq && rq->__data_len == 1536 && bio_rw_num(rq_flags)) {
				note(sprintd(" ", elevator_name, disk_major, disk_minor))
				request = rq
			}
		}
		probe ioscheduler_trace.plug { if (execname() == "dd") note(sprint(rq_queue != 0)) }
		probe scsi.ioentry { if (req_addr == request) note(sprintd(" ", disk_major, device_state_str)) }
		probe scsi.iodispatching {
			if (request_bufflen == 1536) note(sprintd(" ", channel, dev_id, lun, data_direction_str))
		}
		probe scsi.iodone { if (req_addr == request && data_direction == 1) note(device_state_str) }
		probe scsi.iocompleted { if (goodbytes == 1536) note(data_direction_str) }
		probe scsi.ioexecute { if (request_bufflen == 36) note(sprintd(" ", data_direction_str, timeout >= 20 && timeout <= 60, retries)) }
		probe scsi.set_state { if (state_str == "CANCEL") note(old_state_str) }

		probe irq_handler.entry {
			if (kernel_string(dev_name) =~ "^virtio.*requests") note(sprintd(" ", symname(handler), irq == action->irq))
		}
		probe irq_handler.exit { if (ret && kernel_string(dev_name) =~ "^virtio.*requests") note(sprint(ret)) }
		probe softirq.{entry,exit} { if (vec_nr == 1) note(symname(action)) }
		probe workqueue.insert { if (symname(work_func) == "async_run_entry_fn") works[work] = 1 }
		probe workqueue.execute { if (work in works) note(substr(task_execname(wq_thread), 0, 7)) }'
	expect_output <<-EOF
		ioblock.end sda1 R 1536 0
		ioblock.end sda1 W 1536 0
		ioblock.request sda1 sda 32 30 0
		ioblock.request sda1 sda 32 30 1
		ioblock_trace.request sda1 sda 32 62 0
		ioblock_trace.request sda1 sda 32 62 1
		ioscheduler.elv_add_request mq-deadline 8 0
		ioscheduler.elv_completed_request mq-deadline 8 0
		ioscheduler.elv_next_request.return mq-deadline 8 0
		ioscheduler_trace.elv_issue_request mq-deadline 8 0
		ioscheduler_trace.plug 1
		irq_handler.entry $handler 1
		irq_handler.exit $result
		scsi.iocompleted FROM_DEVICE
		scsi.iocompleted TO_DEVICE
		scsi.iodispatching 0 0 0 FROM_DEVICE
		scsi.iodispatching 0 0 0 TO_DEVICE
		scsi.iodone RUNNING
		scsi.ioentry 8 RUNNING
		scsi.ioexecute FROM_DEVICE 1 3
		scsi.set_state RUNNING
		softirq.entry run_timer_softirq
		softirq.exit run_timer_softirq
		workqueue.execute kworker
	EOF
}

test_the_path_of_a_file_that_is_written() {
	trace -c 'dd if=/dev/zero of=/tmp/copy count=1 status=none' \
		'probe vfs.write, vfs.write.return { if (pid() == target()) println(pathname) }'
	expect_output /tmp/copy /tmp/copy
}
