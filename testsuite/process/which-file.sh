# SPDX-License-Identifier: GPL-2.0
# Probes go into the files that a process really maps, however it came to map them.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# build_work TO FACTOR
build_work() {
	mkdir -p "$(dirname "$1")"
	compile gcc "$1" meant/work.c -shared -fPIC -Wl,-soname,libwork.so.1 "-DFACTOR=$2"
}

# A program whose own search path leads to a library with the factor 3.
build_caller() {
	build_work usual/libwork.so.1 3
	compile gcc caller meant/work.c -DMAIN usual/libwork.so.1 "-Wl,-rpath,$PWD/usual"
}

readonly SUM='global sum probe process.library("libwork.so.1").function("work").return { sum += $return }'

test_a_preloaded_allocator() {
	compile gcc ticks meant/ticks.c
	compile gcc liballoc.so meant/allocator.c -shared -fPIC
	ask latency malloc --no-calibration -c 'LD_PRELOAD=./liballoc.so ./ticks'
	holds 'map(select(.object | endswith("/liballoc.so")).count) == [10]'
}

test_a_library_that_a_script_chooses() {
	build_caller
	build_work 'other place/libwork.so.1' 5
	printf '#!/bin/sh\nLD_LIBRARY_PATH="$PWD/other place" exec ./caller\n' >start
	chmod +x start
	trace -c ./start 'global sum
		probe process("./caller").library("libwork.so.1").function("work").return { sum += $return }'
	expect_output sum=50
}

test_a_copy_for_the_hardware_on_user() {
	build_caller
	build_work usual/glibc-hwcaps/x86-64-v2/libwork.so.1 7
	ldd caller | grep -q glibc-hwcaps || skip 'the dynamic linker does not choose that copy here'
	trace -c ./caller "$SUM"
	expect_output sum=70
}

test_a_library_is_known_by_its_soname_on_user() {
	build_caller
	build_work renamed.so 11
	trace -c 'LD_PRELOAD=./renamed.so ./caller' "$SUM"
	expect_output sum=110
}

test_a_library_that_is_loaded_later() {
	build_work plugins/one.so 2
	compile gcc loader meant/work.c -DLOADS
	trace -c './loader plugins/one.so' 'global sum
		probe process.library("one.so").function("work").return { sum++ }'
	expect_output sum=10
	ask latency work --no-calibration -c './loader plugins/one.so'
	holds 'map(.count) == [10]'
}

test_musl_on_user() {
	need musl-gcc
	compile musl-gcc ticks meant/ticks.c
	ask latency malloc --no-calibration -c ./ticks
	holds 'map(.count) == [10]'
}

test_programs_in_front() {
	local command commands=('env A=1 ./ticks' ./start)

	compile gcc ticks meant/ticks.c
	printf '#!/bin/sh\nprogram=tic\n"./${program}ks"\n' >start
	chmod +x start
	! on_user_runtime || commands+=('nice -n 1 timeout 100 ./ticks' 'cd . && sh -c ./ticks')
	for command in "${commands[@]}"; do
		ask latency tick --no-calibration -c "$command"
		holds 'map(.count) == [10]'
	done
}

test_a_library_that_was_replaced() {
	local runtime

	runtime=$(by_runtime user kernel)
	! on_bpf || runtime=bpf
	build_caller
	build_work new.so 5
	guest_shell <<-EOF
		LD_LIBRARY_PATH=usual ./caller gate >ready &
		target=\$!
		eventually test -s ready
		mv new.so usual/libwork.so.1
		start sonde --runtime=$runtime -x "\$target" \\
			-e 'probe begin { println("armed") } $SUM'
		eventually eval 'grep -q armed stdout || is_gone "\$pid"'
		touch gate
		wait "\$target"
		interrupt
		cat stdout && cat stderr >&2
		exit "\$status"
	EOF
	if on_user_runtime && ((EUID)); then
		expect_status 1
		expect_match stderr 'only root can read that copy'
	else
		expect_output armed sum=30
	fi
}

test_a_build_id_in_no_segment() {
	local at count

	compile gcc ticks meant/ticks.c
	at=$(od -An -j32 -N8 -tu8 ticks) count=$(od -An -j56 -N2 -tu2 ticks)
	for (( ; count--; at += 56)); do
		(($(od -An -j"$((at))" -N4 -tu4 ticks) != 4)) ||
			dd if=/dev/zero of=ticks bs=1 seek="$((at))" count=4 conv=notrunc status=none
	done
	trace -c ./ticks 'global n probe process.function("tick") { n++ }'
	expect_output n=10
}

test_two_targets() {
	build_caller
	save both 'global n probe begin { println("armed") } probe process("./caller").end { n++ }
		global sum probe process("usual/libwork.so.1").function("work").return { sum += $return }'
	guest_shell <<-'EOF'
		for name in a b c; do
			./caller gate >"$name" &
			targets+=($!)
			eventually test -s "$name"
		done
		start sonde "both.$SAVED" -x "${targets[0]}" -x "${targets[1]}"
		eventually grep -q armed stdout
		touch gate
		wait "${targets[@]}"
		interrupt
		cat stdout && cat stderr >&2
		exit "$status"
	EOF
	expect_output armed n=2 sum=60
}

test_a_command_with_two_targets_on_user() {
	local name targets=()

	build_caller
	for name in a b; do
		./caller gate >"$name" &
		targets+=(-x $!)
		eventually test -s "$name"
	done
	start sonde latency main --runtime=user --no-calibration -T 0.1 "${targets[@]}"
	finish
	touch gate
	expect_status 0
}
