# SPDX-License-Identifier: GPL-2.0
# timeout: 900
# Sonde on the probed machine itself, where files are missing or are not those of what runs.
# shellcheck disable=SC2119 # use_driver takes settings, not the arguments of its caller
# shellcheck disable=SC2016 # the scripts' variables are not the shell's

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# Compiles the runtime here, which the guest would take minutes for.
setup() {
	sonde -r "$KERNEL" -p4 -e 'probe oneshot { println(1) }' >/dev/null
	HEADERS=$(kernel_file build)
	export HEADERS
}

# in_container: as guest_shell, but where the kernel has no files except its headers, and no
# tracefs or debugfs. $tree is its folder of modules.
in_container() {
	cat - >inside
	guest_shell <<-'EOF'
		export tree=/lib/modules/$(uname -r)
		exec unshare -m bash -euc '
			source "$SOURCE/testsuite/lib.sh"
			umount -R /sys/kernel/tracing /sys/kernel/debug
			mount -t tmpfs none /lib/modules
			[[ ! -d /boot ]] || mount -t tmpfs none /boot
			[[ ! -e $HEADERS/vmlinux ]] || mount --bind /dev/null "$HEADERS/vmlinux"
			mkdir "$tree" && ln -s "$HEADERS" "$tree/build"
			source inside'
	EOF
}

# As use_driver, but with BTF and without DWARF. kbuild makes the BTF if the headers have the kernel's.
use_driver_with_btf() {
	need pahole
	if [[ -e $HEADERS/vmlinux ]]; then
		LLVM_OBJCOPY=objcopy use_driver CONFIG_DEBUG_INFO_BTF_MODULES=y
	else
		use_driver
		in_guest cat /sys/kernel/btf/vmlinux >base.btf
		LLVM_OBJCOPY=objcopy pahole -J --btf_base base.btf fixture.ko
	fi
	strip -g fixture.ko
}

# Uses a function, a tracepoint with its system, and both kinds of variable.
write_kernel_script() {
	cat >kernel.stp <<-'EOF'
		probe kernel.function("vfs_rea[d]*") {
			if (pid() == target() && @choose_defined($count, 0) == 77)
				println(@var("runqueues")->cpu == cpu(), " ", kernel_string(@var("init_task")->comm))
		}
		probe kernel.trace("sched:sched_process_ex[i]t") { if (pid() == target()) println($$system) }
	EOF
	export READER='dd if=/dev/zero of=/dev/null bs=77 count=1 status=none'
}

test_kernel_without_its_files() {
	local name

	write_kernel_script
	in_container <<-'EOF'
		sonde kernel.stp -c "$READER" >output
		expect_file output '1 swapper/0' sched
		run sonde -p2 -e 'probe kernel.function("notify_die") { println(1) }'
		expect_match stderr "on the kernel's kprobe blacklist"
		expect_no_match /proc/mounts tracefs
		sonde -l 'kprobe.function("[a-e]*")'
	EOF
	expect_status 0
	sort -u stdout >running
	sonde -r "$KERNEL" -l 'kprobe.function("[a-e]*")' | sort -u >by-image
	expect_match by-image '"do_exit"'
	expect_equal "$(comm -13 running by-image)" ''
	# Assembly code puts itself on the blacklist without a symbol, and is left to the kernel.
	for name in $(comm -23 running by-image); do
		run sonde -r "$KERNEL" -p2 -e "probe $name { println(1) }"
		expect_match stderr "on the kernel's kprobe blacklist"
	done
}

test_image_of_another_build_is_passed_over() {
	echo 'int vfs_read(void) { return 0; }' >other.c
	gcc -nostdlib -static -Wl,--build-id,-e,vfs_read -o other other.c
	in_container <<-'EOF'
		cp other "$tree/vmlinuz"
		sonde -L 'kernel.function("vfs_write")' | grep -o '$count'
	EOF
	expect_output '$count'
}

# Without CAP_SYS_ADMIN, tracefs cannot be mounted.
test_kernel_that_shows_little() {
	write_kernel_script
	private_guest
	in_container <<-'EOF'
		refuses() {
			run sonde -p2 -e "probe $1"
			expect_match stderr "$2"
		}
		echo 2 >/proc/sys/kernel/kptr_restrict
		if [[ -e /proc/kcore ]]; then
			sonde kernel.stp -c "$READER" >output
			expect_file output '1 swapper/0' sched
			mount --bind /dev/null /proc/kcore
		fi
		sonde() { setpriv --bounding-set=-sys_admin sonde "$@"; }
		sonde -p2 -e 'probe kernel.function("vfs_read") { println($count) }' >/dev/null
		sonde -l 'kernel.trace("sched:sched_switch")'
		refuses 'kernel.function("*getppid") { println(1) }' 'are aliases: /proc/kallsyms hides'
		refuses 'begin { println(@var("jiffies")) }' 'help: .*kptr_restrict=1'
		refuses 'kernel.trace("sched:*") { println(1) }' 'cannot tell which tracepoints'
		refuses 'kernel.trace("sched_switch") { println($$system) }' 'tracefs tells the system'
	EOF
	expect_output 'kernel.trace("sched_switch")'
}

test_driver_whose_file_is_gone() {
	local event=(8)

	use_driver ccflags-y='-g -DONE_MORE_BYTE'
	mv fixture.ko other-build
	use_driver_with_btf
	cat >driver.stp <<-'EOF'
		probe module("fixture").function("fixture_val*") {
			printf("%d %d %d\n", $small, $sample->pairs[1].second, @var("fixture_visits"))
			println(@cast(&@var("total"), "atomic_long_t")->counter, " ",
				@cast($sample, "fixture_sample", "fixture")->level)
		}
		probe module("fixture").function("fixture_values").return { println($return$) }
		probe kernel.trace("fixture_event") { println($g) }
	EOF
	if on_bpf; then # it has no way to a tracepoint without a trace event
		sed -i /fixture_event/d driver.stp
		event=()
	fi
	in_container <<-'EOF'
		insmod fixture.ko && trap 'rmmod fixture' EXIT
		mkdir "$tree/updates" && xz -c other-build >"$tree/updates/fixture.ko.xz"
		cp driver.stp "$tree" && cd "$tree"
		sonde driver.stp -c 'echo values 7 >/proc/fixture; echo event 8 >/proc/fixture'
		sonde calls fixture_double --format=json -c 'echo oddly 1 >/proc/fixture' >report
		expect_match report 'fixture_double'
	EOF
	expect_output '-7 4 1' '3 -5' '{.first=-8, .second=-9}' "${event[@]}"
}

test_btf_for_another_kernel_is_not_believed() {
	need pahole
	use_driver
	compile gcc other fib.c
	pahole --btf_encode_detached=other.btf other
	LLVM_OBJCOPY=objcopy pahole -J --btf_base other.btf fixture.ko
	strip -g fixture.ko
	run translate -p2 -e 'probe module("./fixture.ko").function("fixture_step") { println($amount) }'
	expect_match stderr "the BTF of module 'fixture' was made for another build of the kernel"
}

# Only the file has the DWARF that a statement needs.
test_file_of_a_loaded_driver_is_known_by_its_build() {
	use_driver ccflags-y='-g -DONE_MORE_BYTE'
	mv fixture.ko other-build
	use_driver
	in_container <<-'EOF'
		find_line() { sonde -l 'module("fixture").statement("fixture_steps@fixture.c+3")'; }
		insmod fixture.ko && trap 'rmmod fixture' EXIT
		mkdir "$tree"/{updates,extra} && cp other-build "$tree/updates/fixture.ko"
		find_line >/dev/null
		gzip -c fixture.ko >"$tree/extra/fixture.ko.gz"
		cd "$tree"
		find_line >/dev/null
		rm extra/fixture.ko.gz
		run find_line
		expect_match stderr 'help: .*SONDE_DEBUGINFO_PATH'
		SONDE_DEBUGINFO_PATH=$OLDPWD find_line >/dev/null
	EOF
	expect_output
}

test_tracepoints_of_a_loaded_driver_have_their_system() {
	in_guest modprobe kyber-iosched
	in_container <<-'EOF'
		sonde -L 'module("kyber-iosched").trace("kyber:*throttled")' | cut -d' ' -f1-2
	EOF
	in_guest modprobe -r kyber-iosched
	expect_output 'module("kyber-iosched").trace("kyber:kyber_throttled") $dev:dev_t'
}

test_watchpoint_by_name_in_a_position_independent_program() {
	gcc -O2 -pie -fPIE -o t -x c - <<-'EOF'
		#include <stdio.h>
		#include <unistd.h>
		volatile int counter;
		int main(void) {
			puts("ready");
			fflush(stdout);
			while (access("gate", F_OK)) usleep(10000);
			counter = 1; counter = 2; counter = 3;
			return 0;
		}
	EOF
	guest_shell <<-'EOF'
		./t >ready &
		target=$!
		eventually test -s ready
		start sonde -x "$target" -e 'global n probe process.data("counter").write { n++ } probe begin { println("armed") }'
		eventually grep -q armed stdout
		touch gate
		wait "$target"
		interrupt
		cat stdout && cat stderr >&2
	EOF
	expect_output armed n=3
}

test_fields_come_from_tracefs_without_the_image() {
	export POINT='kernel.trace("block:block_rq_issue"), kernel.trace("sock:inet_sock_set_state")'

	in_container <<-'EOF'
		mount -t tracefs none /sys/kernel/tracing
		sonde -p2 -e "probe $POINT { print(\$\$fields) }" | grep -o '__field[a-z_]*([0-9, ]*)'
	EOF
	expect_status 0
	expect_match stdout '^__field_text'
	translate -p2 -e "probe $POINT { print(\$\$fields) }" | grep -o '__field[a-z_]*([0-9, ]*)' | expect_stdout
}
