# SPDX-License-Identifier: GPL-2.0
# What the translator makes of kernels that the suite does not boot, from a stand-in for their image.
# shellcheck disable=SC2016 # the scripts' variables are not the shell's

# make_kernel RELEASE [OPTION...]: a build folder named kernel, with the options of vmlinux.S.
make_kernel() {
	local major minor

	IFS=. read -r major minor _ <<<"$1"
	rm -rf kernel
	mkdir -p kernel/{include/{config,generated},arch/x86/boot}
	echo "#define UTS_RELEASE \"$1\"" >kernel/include/generated/utsrelease.h
	gcc -nostdlib -static -Wl,--build-id,-e,0,--section-start=.rodata=0xffffffff82000000 -s \
		-DLINUX=$((major * 100 + minor)) "${@:2}" -o vmlinux "$SOURCE/testsuite/fixtures/vmlinux.S"
	cp vmlinux kernel/arch/x86/boot/bzImage
}

# little_endian NUMBER: prints its four bytes.
little_endian() {
	printf '%b' "$(printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24)))"
}

# pack_image COMMAND...: makes a bzImage of vmlinux. Its payload starts with the second sector.
pack_image() {
	{ "$@" <vmlinux && little_endian "$(stat -c %s vmlinux)"; } >payload
	{
		head -c $((0x202)) /dev/zero && printf HdrS && head -c $((0x248 - 0x206)) /dev/zero
		little_endian 80 && little_endian "$(stat -c %s payload)"
		cat payload
	} >kernel/arch/x86/boot/bzImage
}

elaborate() {
	run sonde -r ./kernel -p2 -e "$1"
}

test_each_layout_of_symbols() {
	local release per_cpu

	for release in 6.1.0 6.4.0 6.15.0 7.0.0; do
		make_kernel $release
		elaborate 'probe begin { println(@var("visits"), &@var("counter")) }'
		expect_status 0
		per_cpu='__anchor\(0\) \+ 50331712'
		[[ $release != 6.[14].0 ]] || per_cpu=64
		expect_match stdout "__per_cpu\($per_cpu, __cpu\(\)\).*, __anchor\(0\) \+ 33554440\)"
	done
}

test_names_after_lto_and_kcfi() {
	make_kernel 7.3.0
	run sonde -r ./kernel -L 'kernel.function("*[nd]")'
	expect_stdout 'kernel.function("plain") $amount:int' 'kernel.function("promoted") $amount:int' \
		'kernel.function("twin")'
	elaborate 'probe kernel.function("twin") { println(1) }'
	expect_equal "$(grep -c '^kernel.function("twin")' stdout)" 2
	elaborate 'probe kernel.function("twin") { println($amount) }'
	expect_match stderr "BTF does not say which of the functions named 'twin'"
	elaborate 'probe kernel.function("counter") { println(1) }'
	expect_match stderr "no function named 'counter'"
}

# Only plain has the prefix that lets it be called through a pointer.
test_prototype_that_clang_may_have_changed() {
	make_kernel 7.3.0
	echo CONFIG_CC_IS_CLANG=y >kernel/.config
	elaborate 'probe kernel.function("plain") { println($amount) }'
	expect_status 0
	elaborate 'probe kernel.function("promoted") { println($amount) }'
	expect_match stderr "error: clang may have dropped or moved 'amount'"
	elaborate 'probe kernel.function("promoted").return { println($return) }'
	expect_match stderr "error: clang may have dropped or moved 'return'"
}

test_tracepoint_by_its_name_in_the_source() {
	make_kernel 7.3.0
	run sonde -r ./kernel -l 'kernel.trace("bare")'
	expect_stdout 'kernel.trace("bare_tp")'
}

test_unknown_kind_of_type_needs_a_layout() {
	make_kernel 7.3.0 -DWITHOUT_LAYOUT
	elaborate 'probe kernel.function("promoted") { println($amount) }'
	expect_status 1
	expect_match stderr 'the BTF of the kernel is damaged, or of a newer kind'
}

test_what_an_image_lacks_is_named() {
	local script

	make_kernel 6.12.0 -DWITHOUT_BTF -DWITHOUT_VARIABLES
	for script in 'kernel.function("promoted") { println($amount) }' \
		'kernel.trace("bare") { println($amount) }' 'begin { println(@cast(0, "file")->f_mode) }'; do
		elaborate "probe $script"
		expect_match stderr 'error: .*the kernel has no BTF \(CONFIG_DEBUG_INFO_BTF\)'
	done
	elaborate 'probe begin { println(@var("visits")) }'
	expect_match stderr 'error: .*built without CONFIG_KALLSYMS_ALL'
}

test_old_kernel_is_refused() {
	local release option

	for release in 5.15.0-91-generic 6.0.19; do
		make_kernel $release
		for option in -p2 -p4; do
			run sonde -r ./kernel $option -e 'probe kernel.function("plain") { println(1) }'
			expect_status 1
			expect_match stderr "error: kernel $release is too old: Sonde needs Linux 6.1 or later$"
		done
	done
}

# These headers have no .config, only what kbuild makes of it.
test_missing_options_are_named() {
	make_kernel 6.12.0
	touch kernel/{Makefile,Module.symvers,include/generated/autoconf.h}
	printf 'CONFIG_%s=y\n' MODULES MODULE_UNLOAD KALLSYMS KRETPROBES TRACEPOINTS PERF_EVENTS PROC_FS SYSFS \
		>kernel/include/config/auto.conf
	run sonde -r ./kernel -p4 -e 'probe begin { println(1) }'
	expect_status 1
	expect_match stderr 'error: kernel 6.12.0 was built without CONFIG_KPROBES, CONFIG_UPROBES, which'
}

# reads_image COMMAND...
reads_image() {
	need "$1"
	make_kernel 6.12.0
	pack_image "$@"
	run sonde -r ./kernel -l 'kernel.function("plain")'
	expect_stdout 'kernel.function("plain")'
	truncate -s -20 kernel/arch/x86/boot/bzImage
	run sonde -r ./kernel -l 'kernel.function("plain")'
	expect_match stderr "bzImage' is truncated or damaged$"
}

test_image_in_bzip2() {
	reads_image bzip2 -9
}

test_image_in_lz4() {
	reads_image lz4 -l -9
}

test_image_in_lzma() {
	reads_image xz --format=lzma
}

test_image_in_lzo() {
	reads_image lzop -9
}
