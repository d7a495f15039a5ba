# SPDX-License-Identifier: GPL-2.0
# needs-bpf: a module needs what these machines lack
# timeout: 900
# BPF where no module can be had, and what it refuses.
# shellcheck disable=SC2016 # the guest's shell expands these

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly READS='global n
	probe kernel.function("vfs_read") { if (pid() == target() && $count == 77) n++ }
	probe end { println(n) }'
export READER='dd if=/dev/zero of=/dev/null bs=77 count=5 status=none'

# As guest_shell, in a guest of its own that is locked down, has no compiler, and leaves the choice to Sonde.
as_new_user() {
	kernel_has SECURITY_LOCKDOWN_LSM || skip 'this kernel cannot be locked down'
	private_guest
	{
		cat <<-'EOF'
			unset SONDE_RUNTIMES
			export SONDE_CACHE=/tmp/cache
			mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
			expect_match /sys/kernel/security/lockdown '\[integrity\]'
			mount -t tmpfs none /lib/modules
			for tool in /usr/bin/{cc,gcc,clang,as,ld,make}; do mount --bind /dev/null "$(realpath "$tool")"; done
		EOF
		cat
	} >steps
	SONDE_GUEST_APPEND="${SONDE_GUEST_APPEND-} lockdown=integrity" guest_shell <steps
}

test_a_new_user_needs_no_option() {
	cp "$SOURCE"/examples/{syscall-errors,read-latency}.stp .
	as_new_user <<-'EOF'
		works() {
			run sonde "${@:2}"
			cat stderr >&2
			expect_status 0
			expect_match stdout "$1"
		}
		works 'openat.*ENOTDIR' syscall-errors.stp ENOTDIR -c 'cat /dev/null/x 2>/dev/null; true'
		works '\|@' read-latency.stp -c "$READER"
		works '^ +5 +[0-9.]+ [num]?s' latency read_zero -c "$READER"
		works '^read in libc' latency read -c "$READER"
		works read_zero calls read_zero -c "$READER"
		works read_zero profile -c 'dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none'
		works task-clock stat read_zero -c "$READER"
		works '' mem -c "$READER"
		works '' top -T 1
		works BPF doctor
	EOF
	expect_status 0
}

test_what_needs_a_module_is_refused_with_the_reason() {
	local script

	for script in 'probe procfs("x").{read, write} {}' 'function f() %{ %} probe begin { f() }' \
		'probe begin { set_kernel_long(0, 0) }'; do
		trace -g "$script"
		expect_status 1
		expect_match stderr '^<input>:1:[0-9]+: error: .*needs? the kernel( or user)? runtime'
	done
}

test_a_script_that_is_too_large_is_refused_with_its_place() {
	local i

	{
		for i in {1..300}; do
			echo "function f$i(n) { return n > $i ? f$i(n / 2) + f$i(n / 3) : n }"
		done
		echo "probe kernel.function(\"vfs_read\") { println(0 $(printf '+ f%s(pid()) ' {1..300})) }"
	} >large.stp
	run sonde --vm="$KERNEL" -c true large.stp
	expect_status 1
	expect_match stderr 'large.stp:301:[0-9]+ is too large for BPF'
	expect_match stderr 'split the script'
	expect_no_match stderr 'R[0-9]+=|processed [0-9]+ insns'
}

test_a_saved_script_runs_with_its_settings() {
	save reads "global size probe begin { println(size) } $READS"
	run sonde --vm="$KERNEL" reads.bo size=3 -c "$READER"
	expect_output 3 5
}

# Whatever the bytes have become, the run ends by itself and the kernel is not upset.
test_a_damaged_saved_script_does_no_harm() {
	local start size step

	save reads "$READS"
	read -r start size < <(readelf -SW reads.bo | sed -n 's/.* \.sonde\.code *[A-Z]* *[0-9a-f]* \([0-9a-f]*\) \([0-9a-f]*\) .*/\1 \2/p')
	for step in 0 1 2 3 4 5; do
		cp reads.bo "damaged$step.bo"
		printf '\377\377\377' | dd "of=damaged$step.bo" bs=1 seek=$((0x$start + 0x$size * step / 6)) conv=notrunc status=none
	done
	guest_shell <<-'EOF'
		for file in damaged*.bo; do
			run sonde "$file" -c "$READER"
			((status <= 1)) || fail "$file: the exit status is $status"
			expect_no_match stderr 'signal|Segmentation'
		done
		run sonde damaged0.bo -c true
		expect_status 1
	EOF
	expect_status 0
}

test_files_are_read_and_written() {
	cat >work <<-'EOF'
		cd /var/tmp/systemtap-root/files
		stat -c '%a %n' said a/b/long a/sink
		echo hello >a/sink
		cat said said
		wc -c <a/b/long
		cat a/short; echo
		head -c 150 /dev/zero | tr '\0' x | dd of=a/sink bs=150 iflag=fullblock status=none
		cat said __prometheus
		echo one >a/sink; echo two >a/sink
	EOF
	trace -m files -DMAXSTRINGLEN=64 -c 'sh work' '
		global said, reads, disks
		probe procfs("said").read { $value = "lost"; $value = sprint(++reads, " "); $value .= said }
		probe procfs("a/b/long").umask(0040).read { for (i = 0; i < 1000; i++) $value .= "0123456789" }
		probe procfs("a/short").read.maxsize(5) { $value = "abc"; $value .= "def"; $value .= "ghi" }
		probe procfs("a/sink").umask(0).write { said = sprint(said, strlen($value), "\n") }
		probe prometheus { disks["sda"] = 12; @prometheus_dump_array1(disks, "reads", "disk") }
		probe end { print(said) }'
	expect_status 0
	expect_stdout '400 said' '404 a/b/long' '222 a/sink' '1 6' '2 6' 10000 abcd '3 6' 63 63 24 \
		'reads{disk="sda"} 12' 6 63 63 24 4 4
	expect_match stderr 'files are in /var/tmp/systemtap-root/files$'
	expect_match stderr '1 read of a procfs file cut short'
	in_guest test ! -e /var/tmp/systemtap-root/files
}

test_readers_at_once_each_get_a_whole_text() {
	trace -w -m many -c 'for i in $(seq 20); do cat /var/tmp/systemtap-root/many/f & done | uniq -c | xargs' \
		'probe procfs("f").read { $value = "whole\n" }'
	expect_output '20 whole'
}

test_the_files_of_a_killed_run_go_with_the_next() {
	save killed 'probe procfs("f").read { $value = "x" } probe begin { println("armed") }'
	guest_shell <<-'EOF'
		start sonde killed.bo
		eventually grep -q armed stdout
		agent=$(pgrep -P "$pid" -x sonde-agent)
		kill -KILL "$agent" "$pid"
		finish 2>/dev/null
		eventually is_gone "$agent"
		sonde -w killed.bo -c 'cat /var/tmp/systemtap-root/killed/f; echo; ls /var/tmp/systemtap-root'
	EOF
	expect_output armed x killed
}
