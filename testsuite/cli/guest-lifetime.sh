# SPDX-License-Identifier: GPL-2.0
# How guests end. Each test boots its own, and none depends on the kernel, so one kernel will do.

setup() {
	KERNEL=default
	need_guest
	private_guest
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

# child_of PID [GENERATIONS]
child_of() {
	local pid=$1 n

	for ((n = 0; n < ${2:-1}; n++)); do
		pid=$(pgrep -P "$pid") || return
	done
	echo "$pid"
}

start_idle_guest() {
	start sonde-guest run "$KERNEL" sh -c 'echo ready; sleep 1000'
	eventually test -s stdout
	qemu=$(child_of "$pid" 3)
	expect_match "/proc/$qemu/comm" '^qemu'
}

test_killed_caller_leaves_nothing() {
	start_idle_guest
	kill -KILL "$pid"
	eventually is_gone "$qemu"
	expect_equal "$(ls -A tmp)" ''
}

test_signal_during_boot_ends_it() {
	start sonde-guest run "$KERNEL" echo too late
	eventually child_of "$pid" 3
	kill -TERM "$pid"
	finish
	expect_status 143
	expect_stdout
}

test_hang_is_noticed() {
	# With one CPU, a real-time loop above init leaves nobody to answer.
	export SONDE_GUEST_PATIENCE=3 SONDE_GUEST_CPUS=1
	export SONDE_GUEST_APPEND=rcupdate.rcu_cpu_stall_suppress=1
	run in_guest sh -c 'echo -1 >/proc/sys/kernel/sched_rt_runtime_us
		chrt -p 1 1; exec chrt 99 sh -c "while :; do :; done"'
	expect_status 125
	expect_match stderr '^sonde: error: the guest hung; its log:$'
	expect_match stderr 'RIP: '
}

test_qemu_complaints_are_shown() {
	SONDE_GUEST_QEMU=-no-such-option run in_guest true
	expect_status 125
	expect_match stderr '^sonde: error: the guest did not boot; its log:$'
	expect_match stderr 'no-such-option: invalid option'
}

test_boot_that_ends_without_a_word_has_a_log() {
	SONDE_GUEST_APPEND='loglevel=0 rdinit=/none' run in_guest true
	expect_status 125
	expect_match stderr '^sonde: error: the guest did not boot; its log:$'
	expect_match stderr 'Linux version '
	expect_match stderr 'Kernel panic'
}

test_kernel_that_cannot_be_a_guest_is_refused() {
	mkdir -p own/include/generated own/arch/x86/boot
	echo '#define UTS_RELEASE "9.9"' >own/include/generated/utsrelease.h
	cp "$(kernel_file image)" own/arch/x86/boot/bzImage
	sed -e 's/=m$/=y/' -e '/^CONFIG_\(9P_FS\|DEVTMPFS\)=/d' "$(kernel_file config)" >own/.config
	run sonde-guest run ./own true
	expect_status 125
	expect_stderr \
		'sonde: error: kernel 9.9 cannot be a guest, since it lacks CONFIG_DEVTMPFS CONFIG_9P_FS' \
		'  help: build it with each set to y, or name another kernel'
}

# As on Fedora and Arch: no apt, and the image among modules that are compressed in some other way.
test_installed_kernel_is_the_default_without_apt() {
	local release from to module

	need gzip unshare xz
	unshare -rm true || skip 'there are no mount namespaces here'
	release=$(kernel_file release) from=$(kernel_file modules) to=lib/modules/$release
	mkdir -p "$to" lib/modules/99.1.0-leftover bin
	cp "$(kernel_file image)" "$to/vmlinuz"
	cp "$from/modules.order" "$to"
	ln -s "$(kernel_file build)" "$to/build"
	(cd "$from" && find kernel/{drivers/{virtio,char},net/9p,fs/{9p,netfs,fscache,overlayfs}} \
		-name '*.ko*' 2>/dev/null) | while read -r module; do
		mkdir -p "$to/${module%/*}"
		xz -dcf "$from/$module" | gzip -1 >"$to/${module%.xz}.gz"
	done
	ln -s "$(type -P qemu-system-x86_64)" "$(type -P uname)" bin
	private_cache
	run unshare -rm sh -ec '
		if [ -d /lib/modules ]; then mount --bind lib/modules /lib/modules
		else mount -t overlay -o "lowerdir=$PWD/lib:/lib/" overlay /lib/ || exit 77; fi
		PATH=$BUILD:$PWD/bin exec sonde-guest run default uname -r'
	((status != 77)) || skip '/lib/modules cannot be replaced here'
	expect_stdout "$release"
}

test_served_guest_reports_bugs_and_comes_back() {
	export SONDE_GUESTS=$PWD/guests
	sonde-guest serve "$KERNEL" >socket 2>console &
	eventually test -s socket
	run sonde-guest serve "$KERNEL"
	expect_match stderr 'already has a guest'

	run in_guest sh -c 'touch mark; echo "<4>WARNING: made up" >/dev/kmsg'
	expect_status 125
	expect_match stderr "^sonde: error: the guest's kernel reported a bug; its log:$"
	expect_match stderr 'WARNING: made up'
	in_guest test -e mark

	run in_guest sh -c 'echo c >/proc/sysrq-trigger'
	expect_status 125
	in_guest test ! -e mark
}
